"""Strategies that have a target, on PoCL and on a stand-in for NVIDIA's driver."""

import base64
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl
import pytest
from api import Api
from conftest import BUILD, Hone
from workloads import MANIFEST, write

HERE = Path(__file__).parent
# The mark is a string, which only the finished code has emptied.
RIGHT_ONCE_FINISHED = "y[i] = sizeof(HONE_SM_90A) == 1 ? 2 * x[i] : 0;"
MODES = MANIFEST[MANIFEST.index("[[strategies]]") :]
TARGETED = MODES.replace('"modes"', '"targeted"\ntarget = "sm_90a"').replace("[0, 1, 2]", "[1]")
STRATEGIES = {MODES: MODES.replace("[0, 1, 2]", "[2]") + TARGETED}
CLIENT = """
import sys, numpy as np, pyopencl as cl, hone
queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()))
sizes = {"n": int(sys.argv[1])}
x = np.arange(sizes["n"], dtype="f4")
with hone.Client(queue.context, trust_ranges=True, warm=True) as client:
    assert (client.compute(queue, "twice", sizes, {"x": x})["y"] == 2 * x).all()
    print(client.lookup("twice", sizes).strategy)
"""


@pytest.fixture(scope="session")
def hopper_driver(tmp_path_factory: pytest.TempPathFactory) -> str:
    library = tmp_path_factory.mktemp("hopper") / "hopper_driver.so"
    sources = [HERE / "hopper_driver.c", "-lOpenCL"]
    subprocess.run(["cc", "-shared", "-fPIC", *sources, "-o", library], check=True)
    return str(library)


@pytest.fixture
def hopper(hone: Hone, hopper_driver: str) -> Hone:
    hone.env |= {"LD_PRELOAD": hopper_driver, "PYTHONPATH": str(BUILD / "python")}
    return hone


def tune(hone: Hone, folder: Path, *options: str, body: str = RIGHT_ONCE_FINISHED) -> Any:
    return hone("tune", write(folder / "w", body, edits=STRATEGIES), "--warm", *options)


def targeted_trial(hone: Hone) -> Any:
    trials = hone("trials", "twice", "--warm")["trials"]
    return next(trial for trial in trials if trial["strategy"] == "targeted")


def python(hone: Hone, *arguments: object) -> str:
    command = [sys.executable, *map(str, arguments)]
    return subprocess.check_output(command, env=hone.env, text=True, timeout=120)


def run_header(hone: Hone, folder: Path, n: int) -> str:
    """Runs the exported plan for that size, checks its output, and says what it was."""
    macros = ["-DPLAN=hone_twice_plan", f"-DSIZES=(hone_twice_sizes){{{n}}}"]
    flags = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-I.", *macros]
    subprocess.run(["cc", *flags, HERE / "run_exported.c", "-lOpenCL"], cwd=folder, check=True)
    (x := np.arange(n, dtype="f4")).tofile(folder / "x.bin")
    shown = subprocess.check_output(["./a.out", "Hopper"], cwd=folder, env=hone.env, text=True)
    np.testing.assert_array_equal(np.fromfile(folder / "y.bin", "f4"), 2 * x)
    return shown.strip()


def test_on_another_device_it_fails_to_build_and_the_others_compete(
    hone: Hone, tmp_path: Path
) -> None:
    assert tune(hone, tmp_path)["best"]["strategy"] == "modes"
    trial = targeted_trial(hone)
    assert trial["status"] == "TRIAL_STATUS_BUILD_FAILED"
    assert 'sm_90a; give the strategy the constraint "device.compute_capability' in trial["detail"]
    hone.run("try", "twice", "--strategy=targeted", "--out", tmp_path / "out")
    with pytest.raises(subprocess.CalledProcessError):
        python(hone, tmp_path / "out/repeat.py")


@pytest.mark.parametrize(("fault", "cause"), [("not_ptx", "is not PTX"), ("refuses", "refuses")])
def test_likewise_on_a_driver_where_the_step_fails(
    hopper: Hone, tmp_path: Path, fault: str, cause: str
) -> None:
    hopper.env["HOPPER_FAULT"] = fault
    assert tune(hopper, tmp_path)["best"]["strategy"] == "modes"
    trial = targeted_trial(hopper)
    assert (trial["status"], cause in trial["detail"]) == ("TRIAL_STATUS_BUILD_FAILED", True)


def test_an_error_names_the_line_of_the_source(hopper: Hone, tmp_path: Path) -> None:
    tune(hopper, tmp_path, body="y[i] = missing;")
    assert "candidate.cl:5:" in targeted_trial(hopper)["detail"]


@pytest.mark.parametrize(("kib", "status"), [(226, "OK"), (228, "LAUNCH_FAILED")])
def test_it_has_the_targets_local_memory(
    hopper: Hone, tmp_path: Path, kib: int, status: str
) -> None:
    body = f"volatile __local int big[{kib} * 256]; big[get_local_id(0)] = i; {RIGHT_ONCE_FINISHED}"
    tune(hopper, tmp_path, body=body)
    assert targeted_trial(hopper)["status"] == f"TRIAL_STATUS_{status}"


def test_every_route_runs_the_finished_code_or_nothing(
    hopper: Hone, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    del hopper.env["HONE_RACE_CHECK"]
    best = tune(hopper, tmp_path)["best"]
    assert (best["strategy"], best["plan"]["version"]) == ("targeted", 3)
    assert "target sm_90a" in best["verification"]["race_check"]["reason"]

    binary = hopper("best", "twice", "--warm", "--binary")["best"]["plan"]["binary"]
    assert b".target sm_90a" in base64.b64decode(binary["code"])
    assert python(hopper, "-c", CLIENT, 65533) == "targeted\n"

    hopper("try", "twice", "--strategy=targeted", "--out", tmp_path / "out")
    assert "y: 0 of 65533 elements are wrong" in python(hopper, tmp_path / "out/repeat.py")

    assert hopper.run("export", "--header", tmp_path / "tuned.h").returncode == 0
    assert run_header(hopper, tmp_path, 65533) == "tuned targeted from a binary"

    with hopper.connect() as channel:
        study = {"workload": "twice", "cache_mode": "CACHE_MODE_WARM"}
        for version in (0, 2):
            old = Api(channel)("GetBest", study=study, plan_version=version, with_binaries=True)
            assert not old.HasField("best") and "upgrade" in old.notices[-1]
            assert old.stand_in.plan.launches[0].kernel == "reference"

    monkeypatch.setenv("OCL_ICD_VENDORS", hopper.env["OCL_ICD_VENDORS"])
    context = cl.Context(cl.get_platforms()[0].get_devices())
    with pytest.raises(cl.RuntimeError, match="HONE_SM_90A"):
        cl.Program(context, best["plan"]["source"]).build()


def test_a_portfolios_member_runs_its_finished_code(hopper: Hone, tmp_path: Path) -> None:
    tune(hopper, tmp_path, "--size=n=16384..32768:64", "--budget=2s")
    assert hopper.run("export", "--header", tmp_path / "tuned.h").returncode == 0
    assert run_header(hopper, tmp_path, 40000) == "selected targeted from a binary"
    assert python(hopper, "-c", CLIENT, 20032) == "targeted\n"


def test_a_header_made_without_the_device_leaves_it_out_and_says_so(
    hopper: Hone, pocl: dict[str, str], tmp_path: Path
) -> None:
    tune(hopper, tmp_path)
    hopper("export", tmp_path / "all.hone")
    hopper("tune", "twice", "--warm", "--size=n=64", "--trials=1")
    hopper("export", tmp_path / "more.hone")
    other = Hone(tmp_path / "other", pocl)
    try:
        other("import", tmp_path / "all.hone")
        assert "cannot be made here" in other.fails(1, "export", "--header")
        other("import", tmp_path / "more.hone")
        done = other.run("export", "--header", tmp_path / "tuned.h")
    finally:
        other.run("stop")
    assert done.returncode == 0 and "this machine has no Hopper with driver" in done.stderr
    assert run_header(hopper, tmp_path, 65533) == "neighbor modes from source"


def test_hgemm_offers_wgmma_only_where_it_is_right(hopper: Hone) -> None:
    def count(sizes: str) -> int:
        counts = hopper("check", "hgemm", f"--size={sizes}", "--device=gpu")["strategies"]
        return next(int(it["candidate_count"]) for it in counts if it["strategy"] == "wgmma")

    assert [count(it) for it in ("m=1,n=8,k=8", "m=8,n=12,k=8", "m=8,n=8,k=12")] == [78, 0, 0]
