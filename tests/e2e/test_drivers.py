"""Drivers with odd habits, and machines with several devices."""

import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import eventually
from workloads import HANG, MANIFEST, RIGHT, write

TWO_MODES = {"[0, 1, 2]": "[2, 1]"}


@pytest.fixture(scope="session")
def odd_driver(tmp_path_factory):
    library = tmp_path_factory.mktemp("odd") / "odd_driver.so"
    source = Path(__file__).with_name("odd_driver.c")
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library], check=True)
    return str(library)


def median_seconds(trial):
    return float(trial["profile"]["median_time"].removesuffix("s"))


def doubts_the_clock(hone):
    return "profiling clock is wrong" in hone.run("doctor").stdout


@pytest.mark.parametrize("habit", ["stuck_clock", "slow_clock", "instant_launch"])
def test_a_useless_clock_gives_way_to_the_hosts(hone, tmp_path, odd_driver, habit):
    hone.env |= {"LD_PRELOAD": odd_driver, "ODD_DRIVER": habit}
    folder = write(tmp_path / "w", edits=TWO_MODES)
    assert hone("tune", folder)["best"]["params"] == {"MODE": "1"}
    # No CPU counts to 100 in memory 65,533 times any sooner.
    assert median_seconds(hone.by_mode(folder)[2]) > 1e-4
    assert doubts_the_clock(hone)


def test_a_sound_clock_is_kept(hone):
    assert not doubts_the_clock(hone)


@pytest.mark.parametrize(("vendor", "counts"), [("AMD", False), ("Intel", False), ("Arm", True)])
def test_gaps_count_unless_they_are_the_hosts(hone, tmp_path, odd_driver, vendor, counts):
    hone.env |= {"LD_PRELOAD": odd_driver, "ODD_DRIVER": "late_launch", "ODD_GPU_VENDOR": vendor}
    launch = MANIFEST[MANIFEST.index("[[strategies.launches]]") :]
    folder = write(tmp_path / "w", edits={"[0, 1, 2]": "[1]", launch: 2 * launch})
    assert (median_seconds(hone("tune", folder, "--warm")["best"]) >= 1) == counts


def test_nvidias_driver_is_timed_by_its_clock_without_user_events(hone, tmp_path, odd_driver):
    hone.env |= {
        "LD_PRELOAD": odd_driver,
        "ODD_DRIVER": "no_user_events",
        "ODD_GPU_VENDOR": "NVIDIA",
    }
    folder = write(tmp_path / "w", edits=TWO_MODES)
    assert hone("tune", folder, "--warm")["best"]["params"] == {"MODE": "1"}
    assert not doubts_the_clock(hone)


def test_a_crash_is_not_blamed_on_the_launch_after_it(hone, tmp_path, odd_driver):
    hone.env |= {"LD_PRELOAD": odd_driver, "ODD_DRIVER": "quick_crash", "ODD_GPU_VENDOR": "NVIDIA"}
    launch = MANIFEST[MANIFEST.index("[[strategies.launches]]") :]
    first = launch.replace("local = [64]", 'local = ["16 * MODE"]')
    folder = write(tmp_path / "w", edits={"[0, 1, 2]": "[1, 2]", launch: first + launch})
    assert hone("tune", folder, "--warm")["best"]["params"] == {"MODE": "1"}
    assert hone.by_mode(folder, "--warm")[2]["status"] == "TRIAL_STATUS_CRASHED"


def test_an_overrun_is_seen_where_sub_buffers_are_bounded(hone, tmp_path, odd_driver):
    hone.env |= {"LD_PRELOAD": odd_driver, "ODD_DRIVER": "bounded", "ODD_GPU_VENDOR": "Intel"}
    folder = write(tmp_path / "w", RIGHT + "if (i == 0) y[n] = 1;", edits=TWO_MODES)
    hone("tune", folder, "--warm")
    assert hone.by_mode(folder, "--warm")[1]["status"] == "TRIAL_STATUS_OUT_OF_BOUNDS"


def test_amds_own_limit_on_work_groups_counts(hone, tmp_path, odd_driver):
    hone.env |= {"LD_PRELOAD": odd_driver, "ODD_DRIVER": "modest_groups"}
    folder = write(tmp_path / "w", edits=TWO_MODES | {"local = [64]": 'local = ["1024 * MODE"]'})
    assert hone("tune", folder)["best"]["params"] == {"MODE": "1"}
    assert "allows 1024 work-items" in hone.by_mode(folder)[2]["detail"]


def test_hones_own_kernels_keep_to_their_limit_on_work_groups(hone, tmp_path, odd_driver):
    hone.env |= {"LD_PRELOAD": odd_driver, "ODD_DRIVER": "small_kernels"}
    folder = write(tmp_path / "w", edits=TWO_MODES | {"local = [64]": "local = [16]"})
    assert hone("tune", folder)["best"]["params"] == {"MODE": "1"}
    assert "GB/s" in hone.run("profile", folder).stdout


def test_a_buffer_that_is_accepted_fits_with_its_guards(hone, tmp_path, odd_driver):
    hone.env |= {"LD_PRELOAD": odd_driver, "ODD_DRIVER": "small_buffers"}
    folder = write(tmp_path / "w", edits={"[0, 1, 2]": "[1]"})
    assert "and two guards" in hone.fails(2, "tune", folder, "--size=n=2**18")
    assert hone("tune", folder, "--size=n=2**18 - 2**14")["best"]["checked"]


def test_a_driver_in_a_hidden_folder_loads(hone, tmp_path):
    (library := tmp_path / "environment/lib/libown.so").parent.mkdir(parents=True)
    link = ["cc", "-shared", "-Wl,--no-as-needed", "-l:libpocl.so.2", "-o", library]
    subprocess.run(link, check=True)
    (vendors := tmp_path / "vendors").mkdir()
    (vendors / "own.icd").write_text(f"{library}\n")
    hone.env["OCL_ICD_VENDORS"] = str(vendors)
    assert "DEVICE_TYPE_CPU" in [device["type"] for device in hone("devices")["devices"]]


def test_a_newer_cpp_library_beside_a_driver_is_the_workers(hone, tmp_path):
    (folder := tmp_path / "environment/lib").mkdir(parents=True)
    link = ["cc", "-shared", "-Wl,--no-as-needed", "-l:libpocl.so.2", "-o", folder / "libown.so"]
    subprocess.run(link, check=True)
    newer = shutil.copy(
        next(Path("/usr/lib").glob("*/libstdc++.so.6")), folder / "libstdc++.so.6.9"
    )
    (folder / "libstdc++.so.6").symlink_to(newer)
    hone.env["OCL_ICD_VENDORS"] = str(folder / "libown.so")
    hone("tune", write(tmp_path / "w", edits={"[0, 1, 2]": "[1]"}))
    maps = Path(f"/proc/{hone.processes('hone-worker')[0]}/maps").read_text()
    assert {word for word in maps.split() if "libstdc++" in word} == {str(newer)}


def is_builder(process_id):
    variables = Path(f"/proc/{process_id}/environ").read_bytes().split(b"\0")
    return b"CUDA_DEVICE_MAX_CONNECTIONS=1" in variables


def is_stopped(process_id):
    return Path(f"/proc/{process_id}/stat").read_text().rpartition(")")[2].split()[0] == "T"


def test_only_builders_are_held_to_one_channel(hone, tmp_path):
    hone.env.pop("CUDA_DEVICE_MAX_CONNECTIONS", None)
    hone("tune", write(tmp_path / "w", edits={"[0, 1, 2]": "[1]"}))
    assert sorted(map(is_builder, hone.processes("hone-worker"))) == [False, True]


def test_another_devices_builders_pause_while_a_cpu_runs(hone, tmp_path):
    hone.env["POCL_DEVICES"] = "pthread pthread"
    hone("tune", write(tmp_path / "a", edits={"[0, 1, 2]": "[1]"}), "--device", 1)
    (builder,) = filter(is_builder, hone.processes("hone-worker"))
    hanging = write(tmp_path / "b", HANG, edits={"[0, 1, 2]": "[1]"})
    with hone.start("tune", hanging, "--device", 0, "--timeout", "100s") as tuning:
        try:
            eventually(lambda: is_stopped(builder))
        finally:
            tuning.terminate()
    eventually(lambda: not is_stopped(builder))
