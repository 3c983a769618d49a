"""The CUDA built-ins compile for Ampere and Hopper, and on a GPU are right at awkward sizes."""

import re
import shutil
from pathlib import Path

import pytest
from conftest import needs_gpu

KERNELS = Path(__file__).parents[2] / "kernels"
ON_ANY_GPU = {"linear": {"pipelined", "streaming"}, "rms_norm": {"two_passes", "registers"}}
ON_HOPPER = {"linear": {"persistent", "split_k"}, "rms_norm": {"clusters", "bulk_copies"}}


def test_every_built_in_is_covered():
    manifests = [it for it in KERNELS.glob("*/*.toml") if 'language = "cuda"' in it.read_text()]
    assert {it.parent.name for it in manifests} == set(ON_ANY_GPU)


@pytest.mark.parametrize("architecture", ["sm_80", "sm_90a"])
@pytest.mark.parametrize(("workload", "sizes"), [("linear", "m=9"), ("rms_norm", "cols=16384")])
def test_every_strategy_compiles(compiler, workload, sizes, architecture):
    checked = compiler("check", workload, f"--size={sizes}", "--compile", architecture)
    valid = {it["strategy"] for it in checked["strategies"] if int(it["candidate_count"]) > 0}
    hopper = ON_HOPPER[workload] if architecture == "sm_90a" else set()
    assert valid == ON_ANY_GPU[workload] | hopper
    assert not [notice for notice in checked["notices"] if "is skipped" in notice]


@pytest.mark.parametrize(
    ("workload", "sizes"),
    [("linear", "m=4096"), ("linear", "m=248"), ("linear", "k=7"), ("rms_norm", "cols=7")],
)
def test_the_tallest_tiles_and_unaligned_rows_compile(compiler, workload, sizes):
    checked = compiler("check", workload, f"--size={sizes}", "--compile", "sm_90a")
    assert "plans compile for sm_90a" in checked["notices"][-1]


@needs_gpu
@pytest.mark.parametrize(
    ("workload", "spans"),
    [
        ("linear", ["m=1..2100", "n=1..1100", "k=1..1100"]),
        ("linear", ["m=1..2100", "n=8..4200:8", "k=8..1100:8"]),
        ("hgemm", ["m=1..2100", "n=8..4200:8", "k=8..1100:8"]),
        ("rms_norm", ["rows=1..300", "cols=1..5000"]),
        ("rms_norm", ["rows=1..100", "cols=8..70000:8"]),
    ],
)
def test_a_spread_of_candidates_passes(hone, workload, spans):
    done = hone.run("test", workload, *(f"--size={span}" for span in spans))
    assert done.returncode == 0, done.stdout + done.stderr


ROUNDED = "float(__nv_bfloat16(sums[i][j]))"


# Sizes with long sums, and an edit of the reference that leaves something out or rounds too early.
@needs_gpu
@pytest.mark.parametrize(
    ("workload", "sizes", "old", "new"),
    [
        ("linear", "m=64,n=64,k=14336", "sums[i][j] +=", "if (start + s != 7) sums[i][j] +="),
        ("linear", "m=64,n=64,k=14336", " + float(bias[col])", ""),
        ("linear", "m=64,n=64,k=4096", "sums[i][j] +=", f"sums[i][j] = {ROUNDED} +"),
        ("rms_norm", "rows=64,cols=16384", "sum +=", "if (col < cols - 8) sum +="),
        ("rms_norm", "rows=64,cols=16384", "sum +=", "if (col >= 1024) sum +="),
        ("rms_norm", "rows=64,cols=4096", " + eps", ""),
    ],
)
def test_a_dropped_term_fails(hone, tmp_path, workload, sizes, old, new):
    folder = shutil.copytree(KERNELS / workload, tmp_path / workload)
    head = (folder / "workload.toml").read_text().partition("[[strategies]]")[0]
    source = (folder / "reference.cu").read_text()
    assert source.count(old) == 1
    (folder / "drops.cu").write_text(source.replace(old, new))
    launches = head[head.index("[[reference.") :].replace("[reference.", "[strategies.")
    strategy = f'[[strategies]]\nname = "drops"\nsource = "drops.cu"\n{launches}'
    head = re.sub(r'(?m)^name = ".*"', 'name = "drops"', head)
    (folder / "workload.toml").write_text(head + strategy)
    hone.fails("tune", folder, f"--size={sizes}")
    trials = hone("trials", folder, f"--size={sizes}")["trials"]
    assert [trial["status"] for trial in trials] == ["wrong_result"]
