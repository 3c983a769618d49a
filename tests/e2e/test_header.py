"""A program that ships with an exported header, and no daemon."""

import subprocess
from pathlib import Path

import numpy as np
from call_workloads import GATED, PICTURE, SMOOTHING, gated, smoothed, write
from conftest import BUILD

PROGRAM = Path(__file__).with_name("shipped.c")
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
LIBHONE = [
    f"-I{PROGRAM.parent}/../../client/cpp/include",
    f"-L{BUILD}/lib",
    f"-Wl,-rpath,{BUILD}/lib",
]


def test_a_c_program_runs_exported_plans_without_the_daemon(hone, tmp_path):
    hone("init", tmp_path / "row_sums")
    result = hone("tune", tmp_path / "row_sums", "--size=rows=37,cols=512", "--trials=2")
    best, driver = result["best"], result["study"]["device"]["driver_version"]
    header = tmp_path / "tuned.h"
    done = hone.run("export", "--header", header, "--workload=row_sums", "--prefix=app")
    assert done.returncode == 0, done.stderr
    assert hone.run("stop").returncode == 0

    flags = ["-std=c99", *STRICT, f"-I{tmp_path}"]
    subprocess.run(["cc", *flags, PROGRAM, "-lOpenCL", "-o", tmp_path / "shipped"], check=True)
    output = subprocess.check_output([tmp_path / "shipped"], env=hone.env, text=True, timeout=300)
    params = " ".join(f"{name}={value}" for name, value in sorted(best["params"].items()))
    winner = f"{best['strategy']} [{params}] under '{driver}'"
    assert output.splitlines() == [
        f"tuned {winner}: 0 wrong",
        "reference reference [] under '': 0 wrong",
        f"neighbor {winner}: 0 wrong",
    ]

    # libhone's runner gives the same sums, and refuses the same buffers.
    here, program = Path(__file__).parent, tmp_path / "both"
    subprocess.run(
        ["cc", *flags, "-DWITH_LIBHONE", "-c", PROGRAM, "-o", f"{program}.o"], check=True
    )
    sources = [f"{program}.o", here / "libhone_runner.cc"]
    subprocess.run(["c++", *LIBHONE, *sources, "-lhone", "-lOpenCL", "-o", program], check=True)
    assert subprocess.check_output([program], env=hone.env, text=True, timeout=300) == output


def test_a_header_and_libhone_pass_every_kind_of_argument_alike(hone, tmp_path):
    for k, workload in enumerate([GATED, SMOOTHING, PICTURE]):
        hone("tune", write(tmp_path / str(k), *workload), "--timeout=60s")
    header, program = tmp_path / "tuned.h", tmp_path / "calls"
    assert hone.run("export", "--header", header, "--prefix=app").returncode == 0
    as_c = [
        "-std=c99",
        "-fsyntax-only",
        "-include",
        "CL/cl.h",
        "-DCL_TARGET_OPENCL_VERSION=300",
        "-xc",
    ]
    subprocess.run(["cc", *STRICT, *as_c, header], check=True)
    sources = [f"-I{tmp_path}", PROGRAM.with_name("calls.cc"), "-lhone", "-lOpenCL"]
    subprocess.run(["c++", "-std=c++17", *STRICT, *LIBHONE, *sources, "-o", program], check=True)

    output = subprocess.check_output([program], env=hone.env, text=True, timeout=300)
    assert (
        subprocess.check_output([program, "libhone"], env=hone.env, text=True, timeout=300)
        == output
    )
    lines = output.splitlines()
    assert lines[:4] == ["listed", "scalar alpha is missing", "same", "same"]
    y, v, painted, pixels = (np.array(line.split(), "f4") for line in lines[4:])
    w, x, y0, v0 = (np.arange(1003, dtype="f4") % period - 2 for period in (5, 7, 3, 11))
    np.testing.assert_allclose(y, np.r_[y0[:3], gated(w[1:1001], x[2:1002], y0[3:], 2.5, True)])
    np.testing.assert_allclose(v, np.r_[v0[0], smoothed(x[:1000], 4), v0[1001]])
    assert (painted.reshape(-1, 4) == [1, 2, 3, 4]).all()
    assert (pixels.reshape(-1, 12)[:, 9:11] == [-3, -4]).all()
