"""The daemon's life: starting, stopping, being killed, and its files."""

import json
import os
import random
import re
import resource
import shutil
import signal
import sqlite3
import stat
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest
from conftest import BUILD, eventually, read_until
from workloads import HANG, RIGHT, write

MANY_MODES = {"[0, 1, 2]": '"range(10)"'}


def query(hone, sql):
    with closing(sqlite3.connect(hone.home / "hone.db")) as database:
        return database.execute(sql).fetchall()


def start_hanging(hone, folder):
    """Returns once MODE 1, which never ends, is the trial under way."""
    client = hone.start("tune", write(folder, HANG), "--search=exhaustive", "--timeout=1h")
    read_until(client, "trial 1 ")
    running = "SELECT params FROM trials WHERE status IS NULL"
    eventually(lambda: query(hone, running) == [('{"MODE":"1"}',)])
    return client


def test_the_winner_and_every_sample_survive_a_restart(hone, tmp_path):
    folder = write(tmp_path / "w")
    before = hone("best", folder)["best"]
    assert (before["provenance"], before["checked"]) == ("PROVENANCE_DEFAULT", False)
    assert "profile" not in before
    tuned = hone("tune", folder)["best"]
    trials = hone("trials", folder)
    hone("stop")
    assert hone.processes("honed") == hone.processes("hone-worker") == []
    shutil.rmtree(folder)
    assert hone("best", "twice")["best"] == tuned
    assert hone("trials", "twice") == trials
    final = [s for s in hone.by_mode("twice")[1]["samples"] if s["phase"] == "PHASE_FINAL"]
    assert tuned["profile"]["sample_count"] == len(final) >= 8
    assert "gflops" not in tuned["profile"]


def test_after_kill_9_nothing_is_left_running_and_the_job_resumes(hone, tmp_path):
    folder = write(tmp_path / "w", RIGHT + "y[(long)n << 30] = 1;", edits=MANY_MODES)
    client = hone.start("tune", folder, "--search=exhaustive")
    read_until(client, "trial 5 ")
    os.kill(hone.processes("honed")[0], signal.SIGKILL)
    assert "lost honed" in client.communicate()[1]
    eventually(lambda: hone.processes("hone-worker") == [])

    kept = hone.by_mode(folder)
    assert len(kept) >= 5
    assert kept[1]["status"] == "TRIAL_STATUS_CRASHED"
    eventually(hone.idle)
    (job,) = hone("jobs", "--all")["jobs"]
    assert job["state"] == "JOB_STATE_DONE"
    assert len(hone.by_mode(folder)) == 10
    assert hone("best", folder)["best"]["provenance"] == "PROVENANCE_TUNED"
    assert hone.by_mode(folder)[1] == kept[1]


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGTERM, 0), (signal.SIGKILL, -9)])
def test_a_hanging_kernel_delays_neither_queries_nor_the_end(hone, tmp_path, stop, status):
    daemon = hone.start(program="honed")
    read_until(daemon, '"started"')
    client = start_hanging(hone, tmp_path / "w")
    assert hone("best", "twice")["best"]["provenance"] == "PROVENANCE_DEFAULT"
    daemon.send_signal(stop)
    assert daemon.wait() == status
    assert client.wait() == 1
    eventually(lambda: hone.processes("hone-worker") == [])
    assert all(json.loads(line)["event"] for line in daemon.stderr)
    assert 1 not in hone.by_mode("twice")


def test_fifty_kills_lose_no_acknowledged_trial_and_leave_no_worker(hone, tmp_path):
    # Each size is a new study, but its candidates are built already, so trials come quickly.
    folder = write(tmp_path / "w", edits={**MANY_MODES, "65533": "64"})
    hone("tune", folder)
    moments = random.Random(1)
    acknowledged = set()
    for size in range(1, 51):
        hone("cancel", "--all")
        client = hone.start("tune", "twice", f"--size=n={size}", "--search=exhaustive")
        (daemon,) = hone.processes("honed")
        if size % 2:
            read_until(client, "preparing")
        else:
            read_until(client, "  trial ")
            acknowledged.add((size, 0))
        time.sleep(moments.expovariate(1 / 0.02))
        os.kill(daemon, signal.SIGKILL)
        modes = re.findall(r"trial \d+ .* MODE=(\d+)", client.stderr.read())
        acknowledged |= {(size, int(mode)) for mode in modes}
        client.communicate()
        eventually(lambda: hone.processes("hone-worker") == hone.processes("honed") == [])
    assert query(hone, "PRAGMA integrity_check") == [("ok",)]
    stored = query(
        hone,
        "SELECT sizes ->> 'n', CAST(params ->> 'MODE' AS INT) FROM trials"
        " JOIN studies ON studies.id = study_id WHERE status = 1",
    )
    assert len(acknowledged) >= 25
    assert acknowledged <= set(stored)


def test_a_full_disk_gives_errors_and_loses_nothing(hone, tmp_path):
    folder = write(tmp_path / "w")
    best = hone("tune", folder)["best"]
    hone("export", tmp_path / "all.hone")
    (daemon,) = hone.processes("honed")
    resource.prlimit(daemon, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    assert "make room" in hone.fails(1, "tune", "twice", "--size=n=7")
    assert "make room" in hone.fails(1, "pin", "twice")
    assert "cannot hold the archive" in hone.fails(1, "import", tmp_path / "all.hone")
    assert hone("best", folder)["best"] == best
    resource.prlimit(daemon, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert hone("tune", "twice", "--size=n=7", "--trials=1")["best"]["checked"]
    hone("stop")
    assert hone("best", folder)["best"] == best
    assert hone.idle()


def test_ctrl_c_frees_the_device_and_keeps_what_was_measured(hone, tmp_path):
    client = start_hanging(hone, tmp_path / "w")
    client.send_signal(signal.SIGINT)
    assert "what was measured is kept" in client.communicate()[1]
    assert 0 in hone.by_mode("twice")
    assert hone("tune", "twice", "--trials=0")["best"]["provenance"] == "PROVENANCE_TUNED"


def test_a_worker_killed_from_outside_convicts_nobody(hone, tmp_path):
    def kill_workers():
        for worker in hone.processes("hone-worker"):
            with suppress(ProcessLookupError):
                os.kill(worker, signal.SIGKILL)

    slow = "for (volatile int s = 0; s < 3000; s++) {}" + RIGHT
    folder = write(tmp_path / "w", slow, edits={"[0, 1, 2]": "[1]"})
    client = hone.start("tune", folder)
    read_until(client, "trial 1 ")
    kill_workers()
    client.communicate()
    kill_workers()
    assert hone("tune", folder)["job"]["failures"] == []


def test_a_second_daemon_refuses_and_names_the_first(hone):
    hone("workloads")
    (first,) = hone.processes("honed")
    second = hone.start(program="honed")
    assert f"pid {first}" in second.communicate()[1]
    assert second.returncode == 1
    assert hone("devices")["devices"]


def test_clients_that_start_together_get_one_daemon(hone):
    clients = [hone.start("workloads") for _ in range(12)]
    assert [client.communicate()[1] for client in clients] == [""] * 12
    eventually(lambda: len(hone.processes("honed")) == 1)


def test_the_home_is_private_and_may_have_any_path(hone, tmp_path):
    hone.home = tmp_path / ("très long ?#% " * 10)
    hone.env["HONE_HOME"] = str(hone.home)
    hone("workloads")
    for path in (hone.home, hone.home / "honed.sock", hone.home / "hone.db"):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0


def test_a_damaged_database_is_reported_and_left_alone(hone):
    hone.home.mkdir()
    (hone.home / "hone.db").write_text("precious" * 1000)
    assert "hone.db is damaged" in hone.fails(1, "workloads")
    assert (hone.home / "hone.db").read_text() == "precious" * 1000


def test_without_a_device_it_says_how_to_get_one(hone, tmp_path):
    (tmp_path / "none").mkdir()
    hone.env["OCL_ICD_VENDORS"] = str(tmp_path / "none")
    assert "pocl-opencl-icd" in hone.fails(1, "tune", "sgemm")
    assert int(hone("check", "sgemm")["candidate_count"]) > 1000


def test_an_unregistered_nvidia_library_is_pointed_out(hone, tmp_path):
    library = tmp_path / "libnvidia-opencl.so.1"
    subprocess.run(["cc", "-shared", "-x", "c", "/dev/null", "-o", library], check=True)
    hone.env["LD_LIBRARY_PATH"] = str(tmp_path)
    assert "nvidia.icd" in hone.run("devices").stderr
    assert "nvidia.icd" in hone.fails(2, "best", "sgemm", "--device=gpu")


def test_the_build_cache_is_trimmed_to_its_limit_oldest_first(hone, tmp_path):
    hone.env["HONE_BUILD_CACHE"] = "3"
    builds = [hone.home / f"cache/pocl/AA/{age}/kernel.so" for age in range(4)]
    for age, path in enumerate(builds):
        path.parent.mkdir(parents=True)
        path.write_bytes(bytes(1 << 20))
        os.utime(path, (0, 1000 - age))
    hone("tune", write(tmp_path / "w"), "--trials=1")
    assert [path.exists() for path in builds] == [True, True, True, False]


def test_an_installed_tree_works_after_it_is_moved(hone, tmp_path):
    subprocess.run(["cmake", "--install", BUILD, "--prefix", tmp_path / "here"], check=True)
    hone.bin = (tmp_path / "here").rename(tmp_path / "over there") / "bin"
    assert hone("tune", "transpose", "--size=rows=33,cols=65", "--trials=2")["best"]["checked"]
    for program in hone.bin.iterdir():
        assert "blas" not in subprocess.check_output(["ldd", program], text=True).lower()
    assert "OpenCL" not in subprocess.check_output(["ldd", hone.bin / "honed"], text=True)


def test_stop_ends_a_daemon_that_is_not_listening_yet(hone):
    hone("start")
    hone("stop")
    with closing(sqlite3.connect(hone.home / "hone.db")) as holder:
        holder.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE;")
        daemon = hone.start(program="honed")
        eventually(lambda: f" {daemon.pid} " in Path("/proc/locks").read_text())
        stop = hone.start("stop")
        eventually(lambda: "nanosleep" in Path(f"/proc/{stop.pid}/wchan").read_text())
    assert (stop.wait(), daemon.wait()) == (0, 0)
