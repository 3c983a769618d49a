"""A program that ships with an exported header, and no daemon."""

import subprocess
from pathlib import Path

from conftest import BUILD

PROGRAM = Path(__file__).with_name("shipped.c")


def test_a_c_program_runs_exported_plans_without_the_daemon(hone, tmp_path):
    hone("init", tmp_path / "row_sums")
    result = hone("tune", tmp_path / "row_sums", "--size=rows=37,cols=512", "--trials=2")
    best, driver = result["best"], result["study"]["device"]["driver_version"]
    header = tmp_path / "tuned.h"
    done = hone.run("export", "--header", header, "--workload=row_sums", "--prefix=app")
    assert done.returncode == 0, done.stderr
    assert hone.run("stop").returncode == 0

    flags = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", f"-I{tmp_path}"]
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
    libhone = [f"-I{here}/../../client/cpp/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib"]
    sources = [f"{program}.o", here / "libhone_runner.cc"]
    subprocess.run(["c++", *libhone, *sources, "-lhone", "-lOpenCL", "-o", program], check=True)
    assert subprocess.check_output([program], env=hone.env, text=True, timeout=300) == output
