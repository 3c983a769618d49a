"""hone profile: every record measured once, stored, and carried by an archive."""

import subprocess
import sys

import pytest
from applications import Application
from conftest import BUILD, Hone
from workloads import write

COST = {"[buffers.x]": '[cost]\nflops = "n"\nbytes = "8 * n"\n[buffers.x]'}


def seconds(duration):
    return float(duration.removesuffix("s"))


def check_both_libraries(hone, profile, tmp_path):
    """Here, since measuring the peaks is slow."""
    efficiency = profile["roofline"]["efficiency"]
    application = Application(
        [BUILD / "libexec/hone/client_driver", "{}"], tmp_path / "log", hone.env
    )
    explained = application.ask("explain", "twice")
    assert application.end() == 0
    assert explained["figures"]["roofline.efficiency"] == efficiency
    assert explained["figures"]["best.profile.median_time"] == pytest.approx(
        seconds(profile["best"]["profile"]["median_time"])
    )
    assert explained["words"]["roofline.bound"] == "memory"
    assert explained["findings"] == profile["findings"]

    script = (
        "import hone; p = hone.Tuner().profile('twice');"
        "print(p.roofline.efficiency, p.roofline.bound, p.device_stats.kernel_launches)"
    )
    environment = {**hone.env, "PYTHONPATH": str(BUILD / "python")}
    said = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert said.split() == [str(efficiency), "memory", profile["device_stats"]["kernel_launches"]]


def test_a_profile_is_measured_once_compared_and_shipped(hone, pocl, tmp_path):
    folder = write(tmp_path / "w", edits=COST)
    untuned = hone("profile", folder)["best"]
    assert (untuned["provenance"], untuned["checked"]) == ("PROVENANCE_DEFAULT", True)

    job = hone("tune", folder)["job"]["device_stats"]
    samples = sum(len(trial["samples"]) for trial in hone("trials", folder)["trials"])
    assert int(job["kernel_launches"]) > samples - 2
    assert 0 < job["gpu_utilization"] < 100

    profile = hone("profile", folder)
    peaks, point, totals = profile["peaks"], profile["roofline"], profile["device_stats"]
    assert min(peaks[name] for name in peaks if name.endswith("gbps")) > 0
    rate = 8 * 65533 / seconds(profile["best"]["profile"]["median_time"])
    ceiling = 1e9 * max(peaks["read_gbps"], peaks["copy_gbps"])
    assert (point["bound"], point["arithmetic_intensity"]) == ("BOUND_MEMORY", 1 / 8)
    assert point["efficiency"] == pytest.approx(100 * rate / ceiling)
    assert point["bytes_source"] == "COST_SOURCE_MANIFEST"
    assert int(totals["kernel_launches"]) > int(job["kernel_launches"])
    assert totals["memory_bandwidth_utilization"] > 0
    assert profile["findings"][0].startswith("memory-bound at")

    jobs = hone("jobs", "--all")
    assert hone("profile", folder) == profile
    assert hone("jobs", "--all") == jobs

    check_both_libraries(hone, profile, tmp_path)

    slow = hone.by_mode(folder)[0]["id"]
    compared = hone("profile", folder, "--versus", slow)
    assert compared["speedup_over_other"]["verdict"] == "VERDICT_FASTER"
    assert compared["other"]["roofline"]["efficiency"] < point["efficiency"]
    assert compared["peaks"] == peaks
    assert f"Findings for trial {slow}" in hone.run("profile", folder, "--versus", slow).stdout
    assert "itself" in hone.fails(2, "profile", folder, "--trial", slow, "--versus", slow)
    assert "no trial 99" in hone.fails(2, "profile", folder, "--trial=99")

    hone("export", tmp_path / "all.hone")
    other = Hone(tmp_path / "other", pocl)
    try:
        other("import", tmp_path / "all.hone")
        imported = other("profile", "twice")
        assert imported["device_stats"]["kernel_launches"] == "0"
        assert {**imported, "device_stats": totals} == {
            **hone("profile", folder),
            "device_stats": totals,
        }
    finally:
        other.run("stop")
