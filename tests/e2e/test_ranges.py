"""Ranges, portfolios and selectors, with the real programs."""

import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest
from conftest import Hone, eventually, read_until
from test_report import BROWSER, Page
from workloads import REFERENCE_TABLE, RIGHT, write

from hone import Client, Provenance

SPAN = "--size=n=4096..16384:64"
# MODE 1 is the fastest, but wrong at one size that is not in SPAN's steps.
WRONG_AT_ONE_SIZE = f"if (n == 8191 && i == 8190) y[i] = 7; else {RIGHT}"


def best(hone, n):
    return hone("best", "twice", f"--size=n={n}", "--no-tune")["best"]


@pytest.fixture(scope="module")
def archive(tmp_path_factory, pocl):
    folder = tmp_path_factory.mktemp("range")
    hone = Hone(folder / "home", pocl)
    tuned = hone("tune", write(folder / "w", WRONG_AT_ONE_SIZE), SPAN, "--keep=2", "--budget=4s")
    assert tuned["range"]["spans"]["n"] == {"low": "4096", "high": "16384", "step": "64"}
    assert hone.run("export", folder / "range.hone").returncode == 0
    hone("stop")
    return folder / "range.hone"


@pytest.fixture
def queue(tuner):
    return cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))


def compute(client, queue, n):
    x = np.arange(n, dtype=np.float32)
    np.testing.assert_array_equal(client.compute(queue, "twice", {"n": n}, {"x": x})["y"], 2 * x)
    return client.lookup("twice", {"n": n})


def test_an_archive_carries_the_selector_and_forget_deletes_it(hone, archive):
    assert hone("import", archive)["range_count"] == "1"
    assert hone("import", archive)["range_count"] == "0"
    answer = best(hone, 16384)
    assert (answer["provenance"], answer["params"]) == ("PROVENANCE_SELECTED", {"MODE": "1"})
    assert (answer["checked"], answer["checked_in_range"]) == (False, True)
    assert not best(hone, 8191)["checked_in_range"] and not best(hone, 16448)["checked_in_range"]
    hone("forget", "twice")
    assert hone("import", archive)["range_count"] == "1"


def test_an_archive_replaces_only_a_portfolio_that_it_covers(hone, archive, tmp_path):
    folder = write(tmp_path / "w", WRONG_AT_ONE_SIZE)
    hone("tune", folder, "--size=n=4096..4160:64", "--budget=1s")
    assert hone("import", archive)["range_count"] == "1"
    assert best(hone, 16384)["checked_in_range"]
    hone("forget", "twice")
    hone("tune", folder, "--size=n=64..128:64", "--budget=1s")
    added = hone("import", archive)
    assert added["range_count"] == "0" and "keep their portfolios" in added["notice"]


def test_a_race_that_needs_large_sizes_keeps_a_candidate_out(hone, tmp_path):
    del hone.env["HONE_RACE_CHECK"]
    racy = f"if (i >= 256 && i < n && y[i - 256] == 0.123f) y[i] = 0; else {RIGHT}"
    tuned = hone("tune", write(tmp_path / "w", racy), "--size=n=1..2000", "--budget=4s")
    assert {"MODE": "1"} not in [member["params"] for member in tuned["range"]["members"]]
    assert best(hone, 1501)["params"] != {"MODE": "1"}


def test_a_trusted_plan_is_checked_while_the_range_is_searched(hone, archive, queue):
    hone("import", archive)
    with Client(queue.context, trust_ranges=True) as client:
        compute(client, queue, 40000)
        eventually(lambda: compute(client, queue, 12352).checked)


def test_a_member_never_runs_where_it_is_wrong_and_then_loses_its_trust(hone, archive, queue):
    hone("import", archive)
    with Client(queue.context) as client:
        assert compute(client, queue, 8191).provenance == Provenance.REFERENCE
        eventually(lambda: compute(client, queue, 8191).strategy == "modes")
        assert compute(client, queue, 8191).params != {"MODE": "1"}
        eventually(lambda: compute(client, queue, 16384).params == {"MODE": "1"})
    assert best(hone, 16384)["checked"] and not best(hone, 16384)["checked_in_range"]
    assert "WRONG_RESULT at n=8191" in str(hone("report", "twice")["range"]["members"])


def test_a_client_that_trusts_ranges_needs_no_daemon_at_new_sizes(hone, archive, queue):
    hone("import", archive)
    with Client(queue.context, trust_ranges=True, start_daemon=False) as client:
        assert compute(client, queue, 4096).checked_in_range
        (daemon,) = hone.processes("honed")
        os.kill(daemon, signal.SIGSTOP)
        try:
            choice = compute(client, queue, 12352)
        finally:
            os.kill(daemon, signal.SIGCONT)
        assert (choice.provenance, choice.params) == (Provenance.SELECTED, {"MODE": "1"})
        assert (choice.checked, choice.checked_in_range) == (False, True)
        eventually(lambda: compute(client, queue, 12352).checked)

        # A size between the steps is not trusted, and its failure ends the trust everywhere.
        assert not compute(client, queue, 8191).checked_in_range
        eventually(lambda: compute(client, queue, 8191).strategy == "modes")
        sizes = iter(range(12416, 16384, 64))

        def is_distrusted():
            choice = compute(client, queue, next(sizes))
            return choice.checked or choice.params != {"MODE": "1"}

        eventually(is_distrusted)


def test_the_header_has_the_selector_and_the_checks_so_far(hone, archive, tmp_path):
    hone.env["HONE_BACKGROUND_SHARE"] = "100"
    hone("import", archive)
    device = hone("best", "twice", "--size=n=16384")["study"]["device"]["name"]
    eventually(hone.idle)
    assert hone.run("export", "--header", tmp_path / "tuned.h").returncode == 0
    flags = ["-Wall", "-Wextra", "-pedantic", "-Werror", "-O2", f"-I{tmp_path}"]
    program, source = tmp_path / "ranged", Path(__file__).with_name("ranged.c")
    for compiler in ["cc", "-std=c99"], ["c++", "-std=c++11", "-xc++"]:
        subprocess.run([*compiler, *flags, source, "-o", program], check=True)
        said = subprocess.check_output([program, device, "16384", "16320", "16321"], text=True)
        assert said.splitlines() == [
            "MODE=1:10 MODE=1:10 MODE=1:10",
            ":10 MODE=1:01 MODE=1:01",
            ":10 :10 MODE=1:00",
        ]


@pytest.mark.skipif(not BROWSER, reason="chromium-headless-shell is not installed")
def test_the_report_draws_which_member_wins_where(hone, archive, tmp_path):
    hone("import", archive)
    assert (
        hone.run("report", "twice", "--size=n=8192", "--out", tmp_path / "r.html").returncode == 0
    )
    page = Page(tmp_path / "r.html")
    assert "MODE=1" in page.text["range"] and page.tags["range"].count("svg") == 2
    assert page.tags["range"].count("circle") > 30


def test_listed_sizes_get_exact_checks_even_without_a_reference(hone, tmp_path):
    (tmp_path / "sizes.csv").write_text("N;calls\r\n5.001;3\r\n7001;1\r\n", encoding="utf-8-sig")
    folder = write(tmp_path / "w", "y[i] = 3 * x[i];", edits={REFERENCE_TABLE: ""})
    done = hone.run("tune", folder, "--sizes", tmp_path / "sizes.csv")
    assert "fastest at" in done.stdout and "searching" in done.stderr, done.stderr
    for n in (5001, 7001):
        assert best(hone, n)["checked"] and best(hone, n)["params"] == {"MODE": "2"}


def test_clients_sizes_are_tuned_together_unasked(hone, queue, tuner, tmp_path):
    folder, sizes = write(tmp_path / "w"), range(5000, 8000, 250)
    with Client(queue.context) as client:

        def modes():
            return {client.lookup(folder, {"n": n}).params.get("MODE") for n in sizes}

        eventually(lambda: modes() == {"1"})
        eventually(hone.idle)
    assert best(hone, 5250)["provenance"] == "PROVENANCE_SELECTED"
    portfolio = tuner.tune_range(folder, {"n": range(5000, 9001, 1000)}, keep=1, progress=False)
    assert [(it.params, it.checked_in_range) for it in portfolio.members] == [({"MODE": "1"}, True)]


def test_a_range_job_survives_a_kill(hone, tmp_path):
    folder = write(tmp_path / "w")
    (job,) = hone("tune", folder, SPAN, "--budget=3s", "--detach")["jobs"]
    with hone.start("tune", folder, SPAN, "--budget=3s") as follower:
        read_until(follower, "3 candidates")
        os.kill(hone.processes("honed")[0], signal.SIGKILL)
    eventually(hone.idle)
    (ended,) = hone("jobs", "--all")["jobs"]
    assert (ended["id"], ended["state"]) == (job["id"], "JOB_STATE_DONE")
    assert best(hone, 16384)["checked_in_range"]


def test_a_bad_range_gets_a_clear_refusal(hone):
    for arguments, cause in [
        (["tune", "--size=n=9..8"], "n=9..8 is empty"),
        (["tune", "--size=n=.."], "write LOW..HIGH"),
        (["tune", "--size=n=1..9:0"], "at least 1"),
        (["tune", "--size=n=1..2**40"], "allocates at most"),
        (["tune", "--size=n=0..9"], "at n=0"),
        (["tune", "--size=x=1..9"], 'no size "x"'),
        (["tune", "--size=n=1..9", "--sweep=n=1,2"], "--sweep"),
        (["tune", "--keep=4"], "--keep needs a span"),
        (["best", "--size=n=1..9"], "takes one value"),
    ]:
        done = hone.run(arguments[0], "reduce", *arguments[1:])
        assert done.returncode != 0 and cause in done.stderr, done.stderr


def test_a_replay_chooses_for_the_asked_sizes(hone, tmp_path):
    header = "size:n,small T=1,large T=1,odd\n"
    rows = (f"{n},{n},{50 + n / 4},\n" for n in range(2, 400, 6))
    (tmp_path / "table.csv").write_text(header + "".join(rows))
    (tmp_path / "ask.csv").write_text(header + "9,1,1,1\n300,1,1,\n300,1,,\n7,,,1\n")
    arguments = tmp_path / "table.csv", "--ask", tmp_path / "ask.csv", "--trials=100", "--seeds=2"
    for run in hone("replay", *arguments)["runs"]:
        assert (sorted(run["portfolio"]), run["choices"]) == ([0, 1], [0, 1, 0, 2])
