"""What a person types, and what they read."""

import os
import pty
import subprocess

import numpy as np
import pytest
from workloads import REFERENCE_TABLE, RIGHT, write


def test_init_writes_an_example_that_tunes(hone, tmp_path):
    assert "hone tune ./row_sums" in hone.run("init", cwd=tmp_path).stdout
    assert "exists already" in hone.fails(2, "init", tmp_path / "row_sums")
    done = hone.run("tune", "row_sums", "--trials=3", "--size=rows=37", "--seed=1", cwd=tmp_path)
    assert "no GPU" in done.stderr
    assert done.stderr.count("  trial ") == 3
    assert "\x1b" not in done.stderr
    for text in ("winner", "median", "GFLOP/s", "GB/s", "speed-up", "trial limit", "█"):
        assert text in done.stdout


def test_init_names_the_workload_after_its_folder(hone, tmp_path):
    assert hone("init", f"{tmp_path}/my-blur/")["name"] == "my-blur"
    assert hone("check", tmp_path / "my-blur")["workload"]["name"] == "my-blur"


def test_progress_is_live_on_a_terminal(hone, tmp_path):
    ours, theirs = pty.openpty()
    command = [hone.bin / "hone", "tune", write(tmp_path / "w", "y[i] = 0;")]
    done = subprocess.run(
        command, env={**hone.env, "TERM": "xterm"}, stdout=subprocess.PIPE, stderr=theirs, text=True
    )
    assert "\r\x1b[K" in os.read(ours, 1 << 16).decode()
    assert "1 WRONG_RESULT, modes MODE=1" in done.stdout
    assert "WRONG_RESULT: 1 trial\n  modes MODE=1" in hone.run("trials", "twice").stdout


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["tune"], "WORKLOAD is required"),
        (["tun", "sgemm"], 'did you mean "tune"?'),
        (["tune", "sgem"], 'did you mean "sgemm"?'),
        (["tune", "gone/"], "there is no file"),
        (["tune", "sgemm", "--size=m"], "NAME=VALUE"),
        (["tune", "sgemm", "--size=m=-4"], "negative"),
        (["tune", "sgemm", "--size=m=1.5"], "whole number"),
        (["tune", "sgemm", "--size=m=2**64"], "overflows"),
        (["tune", "sgemm", "--size=m=2**40,n=2**40"], "overflows"),
        (["tune", "reduce", "--size=n=2**40"], "memory"),
        (["tune", "sgemm", "--budget=soon"], "such as"),
        (["tune", "sgemm", "--seed=-1"], "whole number"),
        (["best", "sgemm", "--device=tpu"], 'no device matches "tpu"'),
    ],
)
def test_bad_usage(hone, args, message):
    assert message in hone.fails(2, *args)


def test_checking_a_manifest_needs_no_daemon(hone, tmp_path):
    assert hone("check", write(tmp_path / "w"))["candidate_count"] == "3"
    write(tmp_path / "w", edits={"local =": "locl ="})
    assert 'workload.toml:27: unknown key "locl"' in hone.fails(2, "tune", tmp_path / "w")
    assert not hone.home.exists()


def test_files_as_windows_saves_them_in_folders_as_people_name_them(hone, tmp_path):
    folder = write(tmp_path / "mes noyaux é", "y[i] = TWICE(x[i]);")
    (folder / "en tête").mkdir()
    (folder / "en tête/twice.h").write_text(
        '#pragma once\n#include "twice.h"\n#define TWICE(a) (2 * (a))\nenum { kOnce };\n'
    )
    source = folder / "candidate.cl"
    source.write_text('#include "en tête/twice.h"\n' * 2 + source.read_text())
    for path in (path for path in folder.rglob("*") if path.is_file()):
        path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    result = hone("tune", folder / "workload.toml")
    assert (result["best"]["params"], result["job"]["failures"]) == ({"MODE": "1"}, [])


def test_a_decimal_comma_locale_changes_nothing(hone, tmp_path):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE"], check=True)
    hone.env.update(LOCPATH=str(tmp_path), LC_ALL="de_DE")
    code = "y[i] = x[i] * (EPS == 0.5 || EPS == 1e-9 ? 2 : 0);"
    folder = write(tmp_path / "w", code, edits={"[0, 1, 2]": "[1]\nEPS = [0.5, 1e-9]"})
    assert hone("tune", folder)["job"]["failures"] == []
    assert [t["params"]["EPS"] for t in hone("trials", folder)["trials"]] == ["0.5", "1e-09"]


def test_real_data_comes_from_npy_files(hone, tmp_path):
    edits = {
        "n = 65533": "n = 3000000",
        'fill = "uniform(-1, 1)"': 'file = "x.npy"',
        'role = "out"': 'role = "out"\nexpected = "y.npy"',
        REFERENCE_TABLE: "",
        "[0, 1, 2]": "[1]",
    }
    folder = write(tmp_path / "w", edits=edits)
    x = np.arange(3_000_000, dtype=np.float32)
    np.save(folder / "x.npy", x)
    np.save(folder / "y.npy", (2 * x).astype(">f4"))
    assert hone("tune", folder)["best"]["reference"] == "REFERENCE_KIND_EXPECTED"
    assert "never resized" in hone.fails(2, "best", folder, "--size=n=5")
    np.save(folder / "x.npy", x + 1000)
    assert hone("best", folder)["best"]["provenance"] == "PROVENANCE_DEFAULT"
    assert "y[0] is 2000 but should be 0" in hone.fails(1, "tune", folder)


def test_a_tree_sum_passes_against_a_serial_sum_with_its_error_reported(hone, tmp_path):
    serial = "if (i) return; float s = 0; for (int k = 0; k < 1000000; ++k) s += x[k]; *y = s;"
    tree = (
        "if (i) return; float s = 0; for (int k = 0; k < n; k += 1000) {"
        " float t = 0; for (int j = 0; j < 1000; ++j) t += x[k + j]; s += t; } *y = s;"
    )
    edits = {
        "n = 65533": "n = 1000000",
        "uniform(-1, 1)": "uniform(0, 1)",
        '["n"]\nrole = "out"': '[1]\nrole = "out"',
        "[0, 1, 2]": "[1]",
    }
    folder = write(tmp_path / "w", tree, reference=serial, edits=edits)
    accuracy = hone("tune", folder, "--seed=1")["best"]["accuracy"]
    assert accuracy["worst_error"] > 0
    assert 0 < accuracy["worst_error_over_tolerance"] < 1


def test_each_size_and_cache_mode_keeps_its_own_winner(hone, tmp_path):
    slow_when_large = "for (volatile int s = 0; s < n / 16; s++) {}" + RIGHT
    folder = write(tmp_path / "w", slow_when_large, edits={"[0, 1, 2]": "[2, 1]"})
    for n in (256, 16384):
        hone("tune", folder, f"--size=n={n}", "--warm")
    winners = [hone("best", folder, f"--size=n={n}", "--warm")["best"] for n in (256, 16384)]
    assert [best["params"]["MODE"] for best in winners] == ["1", "2"]
    assert hone("best", folder, "--size=n=256")["best"]["provenance"] == "PROVENANCE_DEFAULT"


def test_replay_runs_the_searcher_on_a_recorded_space(hone, tmp_path):
    times = {(a, b): 1 + abs(a - 13) + abs(b - 4) for a in range(20) for b in range(20)}
    space = tmp_path / "space.csv"
    space.write_text("a,b,time_ms\n" + "".join(f"{a},{b},{t}\n" for (a, b), t in times.items()))
    runs = hone("replay", space, "--trials=60", "--seeds=2")["runs"]
    assert [len(set(run["rows"])) for run in runs] == [60, 60]
    assert all(13 * 20 + 4 in run["rows"] for run in runs)
    assert hone("replay", space, "--trials=60", "--seed=1", "--seeds=1")["runs"] == runs[1:]
    warm = hone.run("replay", space, "--history", space, "--trials=10", "--seeds=2").stdout
    assert "10      1.000" in warm
