"""The race check through compute-sanitizer."""

import shutil
from pathlib import Path

import pytest
from conftest import needs_fake, needs_gpu
from manifests import DOUBLING, INDEX, write

# With no barrier, a thread reads what another warp writes. The output is right either way.
RACING = f"""
__global__ void k(const float* x, float* y) {{
  __shared__ volatile int tile[64];
  {INDEX}
  tile[threadIdx.x] = i;
  for (int k = 0; k < 2000 * BARRIER; ++k) __syncthreads();
  y[i] = tile[63 - threadIdx.x] == -12345 ? 0 : 2 * x[i];
}}"""


@needs_gpu
@pytest.mark.skipif(not shutil.which("compute-sanitizer"), reason="it needs compute-sanitizer")
def test_a_race_with_the_right_output_loses(another_hone, tmp_path):
    another_hone.env["HONE_RACE_CHECK"] = "on"
    folder = write(tmp_path / "w", RACING, strategy="params.BARRIER = [0, 1]")
    best = another_hone("tune", folder)["best"]
    assert best["verification"]["race_check"]["result"] == "RACE_CHECK_RESULT_PASSED", best
    trials = another_hone("trials", folder)["trials"]
    (racing,) = [it for it in trials if it["status"] == "data_race"]
    assert racing["params"] == {"BARRIER": "0"}
    assert "k.cu:5" in racing["detail"] and "k.cu:7" in racing["detail"], racing["detail"]


def use_report(hone, tmp_path, report):
    """Stands in for the tool with a script that runs the worker, and then prints `report`. It
    leaves a line in the file `runs` of the workers' cache."""
    (tools := tmp_path / "tools").mkdir()
    lines = "".join(f"========= {line}\n" for line in report)
    script = tools / "compute-sanitizer"
    script.write_text(
        f"#!/bin/sh\necho >> $XDG_CACHE_HOME/runs\nshift 2\n\"$@\"\nprintf '{lines}'\n"
    )
    script.chmod(0o755)
    hone.env["PATH"] = f"{tools}:{hone.env['PATH']}"


def tune_with_report(hone, tmp_path, report):
    use_report(hone, tmp_path, report)
    folder = write(tmp_path / "w", DOUBLING)
    hone.run("tune", folder)
    return hone("trials", folder)["trials"][0]


SUMMARY = "RACECHECK SUMMARY: 1 hazard displayed"
RACE = [
    "Race reported between Write access at k(float *)+0x70 in /a/k.cu:5",
    "    and Read access at k(float *)+0x90 in /a/k.cu:7 [256 hazards]",
]


@needs_fake
def test_a_reported_race_fails_the_candidate(another_hone, tmp_path):
    trial = tune_with_report(another_hone, tmp_path, ["Error: " + RACE[0], RACE[1], SUMMARY])
    assert trial["status"] == "data_race"
    assert "a write at k.cu:5 and a read at k.cu:7" in trial["detail"]
    assert "found this in compute-sanitizer" in trial["detail"]


@needs_fake
@pytest.mark.parametrize(
    ("report", "result", "reason"),
    [
        (["Warning: " + RACE[0], RACE[1], SUMMARY], "PASSED", ""),
        (["Error: Device not supported", SUMMARY], "SKIPPED", "failed: Device not supported"),
    ],
)
def test_only_a_whole_run_passes(another_hone, tmp_path, report, result, reason):
    trial = tune_with_report(another_hone, tmp_path, report)
    check = trial["verification"]["race_check"]
    assert (trial["status"], check["result"]) == ("ok", f"RACE_CHECK_RESULT_{result}")
    assert reason in check["reason"]


STRIDING = f"""
__global__ void k(const float* x, float* y, int n) {{
  {INDEX}
  for (int k = i; k < n; k += 256) y[k] = 2 * x[k];
}}"""


def tune_striding(hone, tmp_path, flops):
    """`m` equals `n` and cannot shrink, so neither can `n` while it keeps all its properties."""
    folder = write(
        tmp_path / "w",
        STRIDING,
        args='"x", "y", "int(n)"',
        launch="global = [256]\nlocal = [64]",
        strategy='constraints = ["m == 16384"]',
        more=f'sizes.m = 16384\ncost.flops = "{flops}"',
        n=16384,
    )
    hone.run("tune", folder)
    return hone("trials", folder)["trials"][0]


@needs_fake
@pytest.mark.parametrize(("flops", "checked_n"), [("n", 16384), ("n * 10**7", 1024)])
def test_sizes_are_shrunk_only_until_the_tool_can_finish(another_hone, tmp_path, flops, checked_n):
    use_report(another_hone, tmp_path, [SUMMARY])
    check = tune_striding(another_hone, tmp_path, flops)["verification"]["race_check"]
    assert (check["result"], int(check["sizes"]["n"])) == ("RACE_CHECK_RESULT_PASSED", checked_n)
    (runs,) = Path(another_hone.env["HONE_HOME"]).rglob("runs")
    assert runs.read_text() == "\n"


@needs_fake
def test_a_race_counts_at_sizes_that_have_lost_a_property(another_hone, tmp_path):
    use_report(another_hone, tmp_path, ["Error: " + RACE[0], RACE[1], SUMMARY])
    assert tune_striding(another_hone, tmp_path, "n * 10**7")["status"] == "data_race"


@needs_fake
def test_several_checks_run_at_once(another_hone, tmp_path):
    use_report(another_hone, tmp_path, ["Error: " + RACE[0], RACE[1], SUMMARY])
    another_hone.env["HONE_BUILDERS"] = "6"
    manifest = write(tmp_path / "w", DOUBLING) / "workload.toml"
    strategy = "[[strategies]]" + manifest.read_text().partition("[[strategies]]")[2]
    others = [strategy.replace('"only"', f'"{name}"') for name in ("second", "third")]
    manifest.write_text(manifest.read_text() + "".join(others))
    another_hone.fails("test", manifest)
    assert [it["status"] for it in another_hone("trials", manifest)["trials"]] == ["data_race"] * 3
