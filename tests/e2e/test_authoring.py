"""`hone try`, `hone test` and `hone compare`, and the same from Python."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import call_workloads
import numpy as np
import pytest

MANIFEST = """
name = "tiled"
sizes = { rows = 8, n = 256 }
buffers.x = { type = "float", shape = ["rows", "n"], role = "in", fill = "uniform(1, 2)" }
buffers.y = { type = "float", shape = ["rows", "n"], role = "out" }
reference.source = "plain.cl"
reference.launches = [{ kernel = "twice", global = ["rows * n"], args = ["x", "y"] }]
[[strategies]]
name = "tiles"
source = "tiles.cl"
params = { TILE = $TILES, WG = $GROUPS }
[[strategies.launches]]
kernel = "twice"
global = ["ceil_div(n, TILE)", "rows"]
local = ["WG", 1]
args = ["x", "y", "int(n)"]
"""
PLAIN = """kernel void twice(global const float* x, global float* y) {
  y[get_global_id(0)] = 2 * x[get_global_id(0)];
}"""
TILES = """kernel void twice(global const float* x, global float* y, int n) {
  const int first = get_global_id(0) * TILE, row = get_global_id(1) * n;
  $FIRST
  for (int k = first; k < min(first + TILE, n); ++k) y[row + k] = 2 * x[row + k];
}"""
SKIPS_A_PARTIAL_TILE = "if (TILE == 16 && first > 0 && first + TILE > n) return;"
DELAY = "for (volatile int k = 0; k < %d; ++k) {}"


def write(folder, first="", tiles=(4, 16), groups=(1,), edits=None):
    manifest = MANIFEST.replace("$TILES", str([*tiles])).replace("$GROUPS", str([*groups]))
    for old, new in (edits or {}).items():
        manifest = manifest.replace(old, new)
    folder.mkdir(exist_ok=True)
    (folder / "workload.toml").write_text(manifest)
    (folder / "plain.cl").write_text(PLAIN)
    (folder / "tiles.cl").write_text(TILES.replace("$FIRST", first))
    return folder


def finds_a_fault(hone, *arguments):
    done = hone.run(*arguments, "--json")
    assert done.returncode == 1, done.stderr
    return json.loads(done.stdout)


def repeat(hone, folder):
    command = [sys.executable, folder / "repeat.py"]
    return subprocess.run(command, env=hone.env, capture_output=True, text=True, timeout=120)


def test_a_failure_comes_with_the_command_that_repeats_it_on_its_inputs(hone, tmp_path):
    folder = write(tmp_path / "a b", SKIPS_A_PARTIAL_TILE)
    tuned = hone.run("tune", folder, "--size=n=40", "--warm").stdout
    first_error = re.search(r"y\[32\] is \S+ but (should be \S+)", tuned)[1]
    (_, *command) = shlex.split(re.search(r"\((hone try .*)\)", tuned)[1])
    shown = hone.run(*command)
    assert (shown.returncode, first_error in shown.stdout) == (1, True)
    assert "64 of 320 elements wrong, within [all][32..39]" in shown.stdout
    listed = hone.run("trials", folder, "--size=n=40", "--warm").stdout
    assert shlex.join(["hone", "try", str(folder), *command[2:]]) in listed

    prints = 'if (first + row == 0) printf("starts at %d\\n", n); 1 == 2;'
    write(folder, prints + SKIPS_A_PARTIAL_TILE)
    edited = finds_a_fault(hone, "try", folder, *command[2:])
    assert (edited["printed"], first_error in edited["trial"]["detail"]) == ("starts at 40\n", True)
    assert edited["study"]["cache_mode"] == "CACHE_MODE_WARM"
    assert hone("try", write(folder), *command[2:])["trial"]["status"] == "TRIAL_STATUS_OK"
    assert (
        hone("best", "tiled", "--size=n=40", "--warm")["best"]["provenance"] == "PROVENANCE_TUNED"
    )


def test_try_names_what_it_cannot_find(hone, tmp_path):
    folder = write(tmp_path / "w", "no such thing;")
    assert "tiles.cl:3" in finds_a_fault(hone, "try", folder, "--param=TILE=16")["trial"]["detail"]
    assert 'did you mean "TILE"' in hone.fails(2, "try", folder, "--param=TILES=16")
    assert 'did you mean "tiles"' in hone.fails(2, "try", folder, "--strategy=tile")
    assert "TILE has no value 5" in hone.fails(2, "try", folder, "--param=TILE=5")
    assert "no trial 99" in hone.run("try", folder, "--trial=99").stderr
    assert "one of tiled, not of reduce" in hone.fails(2, "try", "reduce", "--trial=1")


def test_a_kernel_that_prints_without_end_is_cut_short(hone, tmp_path):
    folder = write(tmp_path / "w", 'for (int k = 0; k < 100; ++k) printf("%20d\\n", k);')
    assert 1000 < len(hone("try", folder)["printed"]) <= 256 << 10


def test_out_writes_what_repeats_the_run_and_replaces_only_its_own(hone, tmp_path):
    folder, out = write(tmp_path / "w", SKIPS_A_PARTIAL_TILE), tmp_path / "out"
    candidate = [folder, "--size=n=40", "--param=TILE=16", "--out"]
    finds_a_fault(hone, "try", *candidate, out)
    x, got, want = (np.load(out / f"{name}.npy") for name in ("x", "y.got", "y.want"))
    assert np.array_equal(want, 2 * x) and np.array_equal(got[:, :32], want[:, :32])
    again = repeat(hone, out)
    assert (again.returncode, again.stdout) == (
        1,
        "y: 64 of 320 elements are wrong, the first at [0, 32]\n",
    )

    write(folder, "*(volatile global int*)(size_t)n = 0;")
    assert finds_a_fault(hone, "try", *candidate, out)["trial"]["status"] == "TRIAL_STATUS_CRASHED"
    assert sorted(it.name for it in out.glob("y.[gw]*")) == ["y.want.npy"]
    assert "not from an earlier try" in hone.fails(2, "try", *candidate, folder)
    (out / "kernel.cl").write_text("// Edited.")
    assert "kernel.cl has changed" in hone.fails(2, "try", *candidate, out)


@pytest.mark.parametrize("workload", ["GATED", "PICTURE"])
def test_the_script_passes_every_kind_of_argument(workload, hone, tmp_path):
    folder = call_workloads.write(tmp_path / "w", *getattr(call_workloads, workload))
    hone("try", folder, "--out", tmp_path / "out")
    again = repeat(hone, tmp_path / "out")
    assert again.returncode == 0, again.stdout + again.stderr
    outputs = [*(tmp_path / "out").glob("*.again.npy")]
    assert outputs
    for path in outputs:
        assert np.array_equal(np.load(path), np.load(str(path).replace("again", "got")))


def test_a_test_shrinks_a_failure_and_skips_what_the_device_cannot_run(hone, tmp_path):
    folder = write(tmp_path / "w", SKIPS_A_PARTIAL_TILE, groups=(1, 1 << 20))
    assert hone("test", folder)["passed"]
    for path, cause in ("no/report.xml", "cannot write"), ("w/workload.toml", "add --force"):
        refused = hone.run("test", folder, "--junit", tmp_path / path)
        assert (
            refused.returncode != 0 and cause in refused.stderr and "passed" not in refused.stdout
        )
    report = tmp_path / "report.xml"
    result = finds_a_fault(hone, "test", folder, "--size=n=1..5000,rows=2..9", "--junit", report)
    found = {
        tuple(it["trial"]["params"][name] for name in ("TILE", "WG")): it
        for it in result["candidates"]
    }
    assert {key: it["result"] for key, it in found.items()} == {
        ("4", "1"): "RESULT_PASSED",
        ("16", "1"): "RESULT_FAILED",
        ("4", "1048576"): "RESULT_SKIPPED",
        ("16", "1048576"): "RESULT_SKIPPED",
    }
    failure = found["16", "1"]
    assert failure["sizes"] == {"n": "17", "rows": "2"}
    assert found["4", "1"]["passed_size_count"] >= 64
    again = finds_a_fault(hone, "try", folder, "--trial", failure["trial"]["id"])
    assert again["outputs"][0]["wrong_indices"] == ["all", "16"]
    suite = ElementTree.parse(report).find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["4", "1", "2"]
    assert "hone try " in suite.find("testcase/failure").text
    assert hone("trials", folder)["trials"] == hone("history", folder)["promotions"] == []

    (tmp_path / "sizes.csv").write_text("n\n32\n100\n48\n")
    listed = finds_a_fault(
        hone, "test", folder, "--sizes", tmp_path / "sizes.csv", "--junit", report
    )
    assert [it["sizes"]["n"] for it in listed["candidates"] if it["sizes"]] == ["100"]


def test_a_test_fails_for_a_race_or_a_reference_and_changes_no_name(hone, tmp_path):
    hone.env["HONE_RACE_CHECK"] = "on"
    winner = hone("tune", write(tmp_path / "good", tiles=[4]))
    racy = write(tmp_path / "racy", "if (first == 4) ((volatile global float*)y)[row];", tiles=[4])
    if winner["best"]["evidence"]["race_check"]["result"] == "RACE_CHECK_RESULT_PASSED":
        assert not finds_a_fault(hone, "test", racy)["passed"]
    (racy / "plain.cl").write_text("no such thing;")
    assert "the reference failed" in finds_a_fault(hone, "test", racy)["errors"][0]
    assert hone("best", "tiled")["study"]["workload"] == winner["study"]["workload"]


def test_a_test_has_the_values_that_only_some_sizes_give(hone, tmp_path):
    edits = {"[4, 16]": '"[n, n + 1]"'}
    folder = write(tmp_path / "w", "if (TILE == 3) return;", edits=edits)
    result = finds_a_fault(hone, "test", folder, "--size=n=1..6")
    assert result["size_count"] == 6
    assert [it["sizes"]["n"] for it in result["candidates"] if it["sizes"]] == ["2"]


def test_every_dataset_is_tested_and_the_workload_can_then_be_compared(hone, tmp_path):
    sets = "".join(f'datasets.{name}.files.x = "{name}.npy"\n' for name in ("plus", "minus"))
    edits = {', fill = "uniform(1, 2)"': "", "reference.source": sets + "reference.source"}
    folder = write(tmp_path / "w", "if (TILE == 16 && x[0] < 0) return;", edits=edits)
    x = np.random.default_rng(0).uniform(1, 2, (8, 256)).astype("f4")
    np.save(folder / "plus.npy", x)
    np.save(folder / "minus.npy", -x)
    _, failed = sorted(
        finds_a_fault(hone, "test", folder)["candidates"], key=lambda it: it["result"], reverse=True
    )
    assert failed["trial"]["detail"].startswith("on dataset minus, ")
    assert (
        finds_a_fault(hone, "try", folder, "--trial", failed["trial"]["id"])["study"]["dataset"]
        == "minus"
    )
    assert finds_a_fault(hone, "try", folder, "--param=TILE=16")["study"]["dataset"] == "minus"
    hone("try", folder, "--param=TILE=16", "--dataset=plus")
    hone("try", folder, "--param=TILE=4", "--out", tmp_path / "passed")
    assert np.array_equal(np.load(tmp_path / "passed/x.npy"), x)
    assert hone("compare", folder, folder, "--max-slowdown=50%")["passed"]


def test_compare_fails_only_for_a_slowdown_and_stores_no_winner(hone, tmp_path):
    old, slow = (write(tmp_path / str(it), DELAY % it, tiles=[16]) for it in (2000, 20000))
    assert hone("compare", old, old, "--max-slowdown=50%")["passed"]
    result = finds_a_fault(hone, "compare", old, slow)
    assert 2 < result["lower"] <= result["ratio"] <= result["upper"]
    assert hone("history", old)["promotions"] == []
    write(slow, "return;")
    said = hone.fails(1, "compare", old, slow)
    assert "the new version: no candidate of tiled passed" in said
    finds_a_fault(hone, *re.search(r"\(hone (try .*)\)", said)[1].split())
    assert "write a percentage" in hone.fails(2, "compare", old, old, "--max-slowdown=0.1")


def test_compare_takes_an_archives_pin_and_versions_with_other_buffers(hone, tmp_path):
    old = write(tmp_path / "old", f"if (TILE == 4) {DELAY % 5000}")
    hone("tune", old)
    (slow,) = (it for it in hone("trials", old)["trials"] if it["params"]["TILE"] == "4")
    hone("pin", old, "--trial", slow["id"])
    hone("export", tmp_path / "old.hone")
    hone("forget", "tiled")
    new = write(tmp_path / "new", edits={"uniform(1, 2)": "uniform(2, 3)"})
    result = hone("compare", tmp_path / "old.hone", new)
    assert (result["old_version"]["trial"]["params"]["TILE"], result["upper"] < 0.5) == ("4", True)
    assert hone("best", old)["best"]["provenance"] == "PROVENANCE_DEFAULT"
    assert "not a file that `hone export` wrote" in hone.fails(2, "compare", old / "plain.cl", new)


@pytest.mark.parametrize("edit", [{"first": "// Edited.\n;"}, {"edits": {"(1, 2)": "(2, 3)"}}])
def test_tune_says_when_an_edit_has_retired_a_pin(edit, hone, tmp_path):
    folder = write(tmp_path / "w")
    hone("tune", folder)
    hone("pin", folder)
    assert "retired the pin" not in hone.run("tune", folder).stderr
    assert "retired the pin on trial" in hone.run("tune", write(folder, **edit)).stderr


def test_the_guide_works(hone, tmp_path):
    page = (Path(__file__).parents[2] / "docs/guides/debugging.md").read_text()
    programs = os.pathsep.join(
        [str(hone.bin), str(Path(sys.executable).parent), os.environ["PATH"]]
    )
    for language, text in re.findall(r"```(\w+)\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
        if language == "python":
            (tmp_path / "sums.py").write_text(text)
        elif language == "sh":
            done = subprocess.run(
                ["sh", "-ec", text],
                cwd=tmp_path,
                env=hone.env | {"PATH": programs},
                capture_output=True,
                text=True,
                timeout=300,
            )
            assert done.returncode == 0, done.stdout + done.stderr
        else:
            assert text.strip() in done.stdout
    assert ElementTree.parse(tmp_path / "hone.xml").find("testsuite").get("failures") == "0"


def test_the_same_from_python(tuner, tmp_path):
    folder = write(tmp_path / "w", SKIPS_A_PARTIAL_TILE)
    assert tuner.test(folder).passed
    (failure,) = tuner.test(folder, {"n": range(1, 100)}).failures
    assert failure.sizes == {"n": 17, "rows": 8}
    attempt = tuner.try_candidate(folder, trial_id=failure.trial.id, with_files=True)
    assert (attempt.passed, attempt.wrong_indices) == (False, {"y": ("all", "16")})
    assert np.array_equal(attempt.array("y.want"), 2 * attempt.array("x"))
    attempt.save(tmp_path / "out")
    assert (tmp_path / "out/repeat.py").exists()
    assert tuner.try_candidate(folder, params={"TILE": 16}).passed
    comparison = tuner.compare(folder, write(tmp_path / "slow", DELAY % 20000))
    assert not comparison.passed and comparison.new_score > comparison.old_score
