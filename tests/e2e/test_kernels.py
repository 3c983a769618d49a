"""The OpenCL built-ins are right at awkward sizes, and their checks notice a dropped element.

This covers the strategies that run on a CPU. tests/benchmarks/sweep_spaces.py covers a GPU's.
"""

import re
import shutil
from pathlib import Path
from typing import Any

import pytest

KERNELS = Path(__file__).parents[2] / "kernels"

# Ones, primes, and sizes that allow wide accesses but fill no tile.
SIZES = {
    "conv2d": ["rows=1,cols=1,taps=1", "rows=37,cols=131,taps=2", "rows=35,cols=132,taps=3"],
    "heat": ["rows=1,cols=1,steps=1", "rows=131,cols=277,steps=19"],
    "hgemm": ["m=1,n=1,k=1", "m=37,n=53,k=101", "m=33,n=68,k=44"],
    "histogram": ["n=1", "n=100003", "n=40000,distinct=1"],
    "reduce": ["n=1", "n=100003"],
    "scan": ["n=1", "n=100003"],
    "sgemm": ["m=1,n=1,k=1", "m=37,n=53,k=101", "m=33,n=68,k=44"],
    "softmax": ["rows=1,cols=1", "rows=37,cols=331", "rows=5,cols=100"],
    "spmv": ["rows=1,cols=1,nnz=1", "rows=1009,cols=70001,nnz=100003", "rows=5003,cols=7,nnz=131"],
    "transpose": ["rows=1,cols=1", "rows=67,cols=131", "rows=132,cols=36"],
}

# Sizes with long sums, and a statement of the reference with the condition under which to skip it.
DROPS = {
    "conv2d": ("rows=4,cols=4,taps=15", "sum +=", "i + j == 0"),
    "heat": ("rows=64,cols=64,steps=64", "to[at] =", "at == 2080"),
    "hgemm": ("m=4,n=4,k=4096", "sums[i] +=", "p == 7"),
    "histogram": ("n=2**20", "++counts", "i == 7"),
    "reduce": ("n=2**22", "sum +=", "i == 100000"),
    "scan": ("n=2**22", "sum += x[i];\n  sums", "i == 7"),
    "sgemm": ("m=4,n=4,k=65536", "sums[i] +=", "p == 7"),
    "softmax": ("rows=4,cols=16384", "sum = next", "col == 7"),
    "spmv": ("rows=64,cols=4096,nnz=65536", "sum = total", "k == 32768"),
    "transpose": ("rows=64,cols=64", "y[", "row + col == 0"),
}


def test_every_built_in_is_covered() -> None:
    assert set(SIZES) == set(DROPS) == {each.parent.name for each in KERNELS.glob("*/*.cl")}


@pytest.mark.parametrize("workload", SIZES)
def test_sampled_candidates_pass(hone: Any, workload: str) -> None:
    for sizes in SIZES[workload]:
        study = [workload, f"--size={sizes}"]
        counts = hone("check", *study, "--device=cpu")["strategies"]
        valid = {count["strategy"] for count in counts if int(count["candidate_count"]) > 0}
        assert len(valid) >= 3
        # After the default, the strategies take turns.
        search = [f"--trials={len(valid) + 1}", "--search=random", "--seed=1", "--timeout=60s"]
        assert hone("tune", *study, *search)["job"]["failures"] == [], sizes
        assert {trial["strategy"] for trial in hone("trials", *study)["trials"]} == valid


@pytest.mark.parametrize("workload", DROPS)
def test_a_dropped_element_fails(hone: Any, tmp_path: Path, workload: str) -> None:
    sizes, statement, condition = DROPS[workload]
    folder = shutil.copytree(KERNELS / workload, tmp_path / workload)
    head = (folder / "workload.toml").read_text().partition("[[strategies]]")[0]
    found = re.search(r'\[reference\]\nsource = "(.*)"\n((?s:.*))', head)
    assert found
    source = (folder / found[1]).read_text()
    assert source.count(statement) == 1
    (folder / "drops.cl").write_text(source.replace(statement, f"if (!({condition})) {statement}"))
    launches = found[2].replace("[reference.", "[strategies.")
    strategy = f'[[strategies]]\nname = "drops"\nsource = "drops.cl"\n{launches}'
    (folder / "workload.toml").write_text(head + strategy)

    study = [folder, f"--size={sizes}"]
    assert hone.run("tune", *study, "--seed=1", "--timeout=60s").returncode == 1
    statuses = [trial["status"] for trial in hone("trials", *study)["trials"]]
    assert statuses == ["TRIAL_STATUS_WRONG_RESULT"]
