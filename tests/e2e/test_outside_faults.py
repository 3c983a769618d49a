"""Faults that are not a candidate's."""

import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from conftest import BUILD, eventually
from installations import ROOT, run
from workloads import write

ONE_MODE = {"[0, 1, 2]": "[1]"}


def test_a_fault_of_each_kind_loses_nothing_and_bars_nobody(pocl, monkeypatch):
    monkeypatch.setenv("OCL_ICD_VENDORS", pocl["OCL_ICD_VENDORS"])
    benchmark = ROOT / "tests/benchmarks/outside_faults.py"
    said = run(sys.executable, benchmark, f"--hone={BUILD}/bin/hone", "--faults=12", "--homes=2")
    assert said.count("| 1 |") == 12 and "; 0 violations" in said


@pytest.mark.parametrize("name", ["hone.db", "honed.sock", "honed.lock", "."])
def test_a_daemon_that_loses_a_file_gives_way_to_the_next(hone, tmp_path, name):
    hone("start")
    (first,) = hone.processes("honed")
    shutil.rmtree(hone.home) if name == "." else (hone.home / name).unlink()
    eventually(lambda: first not in hone.processes("honed"))
    best = hone("tune", write(tmp_path / "w", edits=ONE_MODE))["best"]
    hone("stop")
    assert hone("best", "twice")["best"] == best


def test_a_write_waits_for_another_programs_lock(hone, tmp_path):
    hone("start")
    with closing(sqlite3.connect(hone.home / "hone.db", isolation_level=None)) as database:
        database.execute("BEGIN IMMEDIATE")
        with hone.start("tune", write(tmp_path / "w", edits=ONE_MODE)) as tuning:
            with pytest.raises(subprocess.TimeoutExpired):
                tuning.wait(1)
            database.execute("COMMIT")
            assert "MODE=1" in tuning.communicate()[0]


def test_queries_are_answered_while_a_write_waits(hone):
    hone("best", "reduce", "--no-tune")
    with closing(sqlite3.connect(hone.home / "hone.db", isolation_level=None)) as database:
        database.execute("BEGIN IMMEDIATE")
        # Each queues a job, whose write would hold it for the 5 s that the daemon waits for a lock.
        start = time.monotonic()
        for n in (1 << 8, 1 << 10, 1 << 12):
            assert hone("best", "reduce", f"--size=n={n}")["best"]["plan"]
            assert hone("status")["devices"]
        assert time.monotonic() - start < 15


def test_closed_standard_descriptors_damage_no_file(hone, tmp_path):
    folder = write(tmp_path / "w", edits=ONE_MODE)
    script = '"$0" tune "$1" <&- >&- 2>&-; "$0" export "$2" <&- >&- 2>&-'
    archive = tmp_path / "all.hone"
    subprocess.run(["sh", "-c", script, hone.bin / "hone", folder, archive], env=hone.env)
    assert hone("best", folder)["best"]["provenance"] == "PROVENANCE_TUNED"
    assert set(hone("import", archive).values()) == {"0"}


def test_a_home_in_use_by_another_host_names_it(hone):
    hone("start")
    (hone.home / "honed.lock").write_text("node17\n")
    with hone.start(program="honed") as second:
        assert "host node17; set HONE_HOME" in second.communicate()[1]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root has capabilities to drop")
def test_workers_have_no_capabilities(hone, tmp_path):
    hone("tune", write(tmp_path / "w", edits=ONE_MODE))
    states = [Path(f"/proc/{id}/status").read_text() for id in hone.processes("hone-worker")]
    assert states and all("CapPrm:\t0000000000000000" in state for state in states)
