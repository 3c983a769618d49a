"""Hopper's own instructions: hgemm's `wgmma` through OpenCL, and the tensor peak."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from conftest import BUILD, PYTHON_PATH, Hone, needs_fake, needs_gpu
from manifests import DOUBLING, write
from numpy.typing import NDArray

ROOT = Path(__file__).parents[2]
# Ragged edges, and more blocks than compute units.
M, N, K = 2051, 2312, 328
STUDY = ["wgmma_alone", f"--size=m={M},n={N},k={K}"]
# No Hopper GPU exceeds this with `mma.sync`, and each does with `wgmma`.
LEAST_GFLOPS_PER_UNIT = 5400
CLIENT = """
import sys, numpy as np, pyopencl as cl, hone
devices = (it for platform in cl.get_platforms() for it in platform.get_devices())
queue = cl.CommandQueue(cl.Context([next(it for it in devices if sys.argv[1] in it.name)]))
a, b = np.load("a.npy"), np.load("b.npy")
sizes = {"m": a.shape[0], "n": b.shape[1], "k": a.shape[1]}
with hone.Client(queue.context) as client:
    client.compute(queue, "wgmma_alone", sizes, {"a": a, "b": b})["c"].tofile("c.bin")
    print(client.lookup("wgmma_alone", sizes).strategy)
"""


@pytest.fixture(scope="module")
def hopper(tmp_path_factory: pytest.TempPathFactory, driver: dict[str, str]) -> Iterator[Hone]:
    environment = driver | {"PYTHONPATH": PYTHON_PATH}
    environment |= {"HONE_BACKGROUND_SHARE": "0", "HONE_RACE_CHECK": "off"}
    hone = Hone(tmp_path_factory.mktemp("home"), environment)
    try:
        if all(it["compute_capability"] != 90 for it in hone("devices")["devices"]):
            pytest.skip("it needs a Hopper GPU")
        yield hone
    finally:
        hone.run("stop")


@pytest.fixture(scope="module")
def tuned(hopper: Hone, tmp_path_factory: pytest.TempPathFactory) -> Any:
    """The result of tuning a copy of hgemm that has no other strategy."""
    folder = shutil.copytree(ROOT / "kernels/hgemm", tmp_path_factory.mktemp("kernels") / "hgemm")
    head, *strategies = (folder / "workload.toml").read_text().split("[[strategies]]")
    (wgmma,) = (it for it in strategies if 'name = "wgmma"' in it)
    head = head.replace('name = "hgemm"', f'name = "{STUDY[0]}"')
    (folder / "workload.toml").write_text(f"{head}[[strategies]]{wgmma}")
    return hopper("tune", folder, STUDY[1], "--search=random", "--seed=1", "--trials=24")


@pytest.fixture
def product(tmp_path: Path) -> NDArray[np.float32]:
    """Writes the inputs to `tmp_path`, and gives the right output."""
    random = np.random.default_rng(1)
    a, b = (random.uniform(-1, 1, shape).astype("f2") for shape in ((M, K), (K, N)))
    for name, values in (("a", a), ("b", b)):
        np.save(tmp_path / f"{name}.npy", values)
        values.tofile(tmp_path / f"{name}.bin")
    return a.astype("f4") @ b.astype("f4")


def output_of(hone: Hone, folder: Path, *command: object) -> str:
    words = list(map(str, command))
    done = subprocess.run(
        words, cwd=folder, env=hone.env, capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def check_output(folder: Path, product: NDArray[np.float32]) -> None:
    got = np.fromfile(folder / "c.bin", "f2").reshape(M, N).astype("f4")
    np.testing.assert_allclose(got, product, rtol=1e-3, atol=1e-3)


def tensor_gflops_per_unit(profile: Any) -> float:
    peaks = {it["precision"]: it["gflops"] for it in profile["peaks"]["arithmetic"]}
    return float(peaks["PRECISION_TENSOR"] / profile["study"]["device"]["compute_units"])


@needs_gpu
def test_each_candidate_passes(hopper: Hone, tuned: Any) -> None:
    trials = hopper("trials", *STUDY)["trials"]
    assert [(it["params"], it["detail"]) for it in trials if it["status"] != "ok"] == []
    assert len(trials) >= 12 and tuned["best"]["checked"]


@needs_gpu
def test_the_python_client_runs_the_winner(
    hopper: Hone, tuned: Any, product: NDArray[np.float32], tmp_path: Path
) -> None:
    device = tuned["study"]["device"]["name"]
    assert output_of(hopper, tmp_path, sys.executable, "-c", CLIENT, device) == "wgmma"
    check_output(tmp_path, product)


@needs_gpu
def test_an_exported_header_runs_the_winner(
    hopper: Hone, tuned: Any, product: NDArray[np.float32], tmp_path: Path
) -> None:
    done = hopper.run("export", "--header", tmp_path / "tuned.h", "--workload", STUDY[0])
    assert done.returncode == 0 and "left out" not in done.stderr, done.stderr
    compiler = ["g++", "-xc", "-I.", "-idirafter", "/usr/local/cuda/include"]
    probe = [*compiler, "-E", "-include", "CL/cl.h", "/dev/null"]
    if subprocess.run(probe, capture_output=True).returncode != 0:
        pytest.skip("it needs CL/cl.h; name the folder that holds CL/ in CPATH")
    # A bundle has OpenCL's loader among its libraries.
    loader = [f"-L{BUILD}/lib/hone", f"-Wl,-rpath,{BUILD}/lib/hone", "-l:libOpenCL.so.1"]
    macros = [f"-DPLAN=hone_{STUDY[0]}_plan", f"-DSIZES=(hone_{STUDY[0]}_sizes){{{K},{M},{N}}}"]
    output_of(hopper, tmp_path, *compiler, *macros, ROOT / "tests/e2e/run_exported.c", *loader)
    shown = output_of(hopper, tmp_path, "./a.out", tuned["study"]["device"]["name"])
    assert shown == "tuned wgmma from a binary"
    check_output(tmp_path, product)


@needs_gpu
def test_the_built_in_is_tried_and_repeated_at_less_than_a_block(
    hopper: Hone, tmp_path: Path
) -> None:
    tried = hopper("try", "hgemm", "--size=m=3,n=8,k=8", "--strategy=wgmma", "--out", tmp_path)
    assert tried["trial"]["params"] == {"BM": "128", "BN": "256", "STAGES": "3", "BAND": "8"}
    assert "c: 0 of 24 elements" in output_of(hopper, tmp_path, sys.executable, "repeat.py")


@needs_gpu
@pytest.mark.usefixtures("tuned")
def test_the_roofline_has_the_peak_of_wgmma_in_opencl(hopper: Hone) -> None:
    profile = hopper("profile", *STUDY)
    assert tensor_gflops_per_unit(profile) > LEAST_GFLOPS_PER_UNIT
    assert profile["roofline"]["precision"] == "PRECISION_TENSOR"


@needs_gpu
def test_the_roofline_has_the_peak_of_wgmma_in_cuda(hopper: Hone, tmp_path: Path) -> None:
    hopper("tune", folder := write(tmp_path / "doubling", DOUBLING))
    assert tensor_gflops_per_unit(hopper("profile", folder)) > LEAST_GFLOPS_PER_UNIT


@needs_gpu
@pytest.mark.parametrize("other", ["", "kernel void nothing(void) {}"])
def test_named_types_and_kernels_without_parameters_build(
    hopper: Hone, tmp_path: Path, other: str
) -> None:
    (tmp_path / "k.cl").write_text(f"""typedef float real; {other}
        kernel void k(global real* y, real a) {{ y[get_global_id(0)] = a; }}""")
    manifest = """name = "named"
        buffers.y = {type = "float", shape = [64], role = "out"}
        [[strategies]]
        name = "only"
        source = "k.cl"
        launches = [{kernel = "k", global = [64], args = ["y", "float(2)"]}]"""
    (tmp_path / "workload.toml").write_text(manifest)
    assert hopper("tune", tmp_path)["best"]["checked"]
    if not other:
        (tmp_path / "workload.toml").write_text(manifest.replace("float(2)", "int(2)"))
        assert "LAUNCH_FAILED" in hopper.fails("tune", tmp_path)


@needs_fake
def test_cudas_kernel_for_that_peak_compiles(compiler: Hone, tmp_path: Path) -> None:
    folder = write(
        tmp_path / "peak",
        (ROOT / "runtime/cuda/calibrate.cu").read_text(),
        kernel="in_warp_groups",
        args='"y", "int(1)", "float(1)"',
        strategy='options = "-DWGMMA"',
    )
    compiler("check", folder, "--compile", "sm_90a")
