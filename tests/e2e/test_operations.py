"""The configuration file, status, metrics, doctor and backups."""

import re
import shutil
import signal
import socket
import sqlite3
import stat
import subprocess
import urllib.request
from contextlib import closing
from pathlib import Path

import pytest
from applications import ROOT
from conftest import Hone, eventually, read_until
from workloads import write


def scrape(hone):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(hone("status")["metrics_url"]) as response:
        lines = [line for line in response.read().decode().splitlines() if line[0] != "#"]
    pairs = (re.sub(r',name="[^"]*"', "", line).rsplit(" ", 1) for line in lines)
    return {name: float(value) for name, value in pairs}


def test_a_flag_beats_a_variable_which_beats_the_file(hone, tmp_path):
    hone.home.mkdir()
    text = '\ufeff# Ours\r\nshared_socket = "file.sock"\r\nsandbox = false\r\nidle_time = 0.5\r\n'
    (hone.home / "honed.toml").write_text(text + 'sandbox_read = ["a", "b"]\r\nmetrics = ""\r\n')
    hone("start")
    assert hone("status")["addresses"][0] == f"unix:{hone.home}/file.sock"
    assert "NOT files" in hone.run("status").stdout
    hone("stop")
    hone.env["HONE_SHARED_SOCKET"] = "variable.sock"
    hone.run("start", cwd=tmp_path)
    assert hone("status")["addresses"][0] == f"unix:{tmp_path}/variable.sock"
    hone("stop")
    with hone.start("--shared-socket", tmp_path / "flag.sock", program="honed") as daemon:
        assert f"unix:{tmp_path}/flag.sock" in daemon.stderr.readline()
        daemon.send_signal(signal.SIGHUP)
        read_until(daemon, "hangup_ignored")
        daemon.terminate()
    assert list(tmp_path.rglob("*.sock")) == []


def test_a_bad_configuration_names_its_line(hone):
    hone.home.mkdir()
    for line, cause in [
        ("idle-time = 3", 'honed.toml:2: unknown key "idle-time"; did you mean "idle_time"?'),
        ("builders = 0", "honed.toml:2: --builders: Value 0 not in range"),
        ("idle_time = nan", "honed.toml:2: --idle-time: must be a number"),
        ("builders = [1, 2]", "honed.toml:2: expected a string, a number"),
        ("sandbox = 'perhaps'", "honed.toml:2: "),
        ("listen = 0.0.0.0:7878", "honed.toml:2: "),
        ("config = 'other.toml'", 'unknown key "config"'),
        ("metrics = '0.0.0.0:9464'", "loopback only"),
        ("socket_group = 'users'", "needs shared-socket"),
    ]:
        (hone.home / "honed.toml").write_text(f"# Ours\n{line}\n")
        assert cause in hone.fails(1, "start")
    assert "honed cannot start" in hone.run("doctor").stdout
    hone.env["HONE_CONFIG"] = str(hone.home / "absent.toml")
    assert "absent.toml: No such file" in hone.fails(1, "start")


def test_the_manual_lists_every_setting_and_its_remote_access_works(hone):
    page = (ROOT / "docs/guides/operations.md").read_text()
    with hone.start("--help", program="honed") as daemon:
        flags = re.findall(r"^  --([\w-]+) .*Env:", daemon.stdout.read(), re.M)
    assert [flag for flag in flags if f"`{flag.replace('-', '_')}`" not in page] == ["config"]

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    script = re.search(r"```sh\n(openssl.*?)```", page, re.S)[1].replace("7878", port)
    hone.home.mkdir()
    environment = hone.env | {"PATH": f"{hone.bin}:{hone.env['PATH']}"}
    said = subprocess.check_output(["sh", "-ec", script], cwd=hone.home, env=environment, text=True)
    assert f"localhost:{port}" in said


def test_status_and_metrics_count_what_happened(hone, tmp_path):
    assert "is not running" in hone.fails(1, "status")
    hone.env["HONE_METRICS"] = "127.0.0.1:0"
    twice = write(tmp_path / "twice", mode1="y[i + 70000] = 1; y[-1] = 0;")
    hone("best", twice)
    hone("tune", twice)
    for _ in range(2):
        hone("best", twice)
    hone.fails(2, "best", "absent")
    metrics = scrape(hone)
    queries = {"tuned": 2, "default": 1, "error": 1, "pinned": 0}
    assert {key: metrics[f'hone_queries_total{{provenance="{key}"}}'] for key in queries} == queries
    assert metrics['hone_query_duration_seconds_bucket{le="+Inf"}'] == 4
    assert metrics["hone_query_duration_seconds_sum"] > 0
    assert metrics['hone_trials_total{status="ok"}'] == 2
    assert sum(count for name, count in metrics.items() if name.startswith("hone_trials")) == 3
    assert metrics["hone_worker_restarts_total"] >= 1
    assert 0 < metrics['hone_device_utilization_ratio{device="0"}'] < 1

    stuck = write(tmp_path / "stuck", mode1="for (volatile int go = 1; go;) {}")
    for n in (64, 128, 256):
        hone("tune", stuck, "--size", f"n={n}", "--timeout", "5m", "--detach")
    eventually(lambda: scrape(hone)['hone_device_busy{device="0"}'] == 1)
    assert scrape(hone)['hone_queued_jobs{device="0"}'] == 2
    text = hone.run("status").stdout
    assert re.search(r"queries +2 tuned, 1 default, 1 error\n", text)
    assert "busy, 2 jobs queued" in text
    second = Hone(
        tmp_path / "second", {"HONE_METRICS": hone("status")["metrics_url"].split("/")[2]}
    )
    assert "the port is taken" in second.fails(1, "start")


def test_the_doctor_finds_what_is_wrong_with_drivers_and_permissions(hone, tmp_path):
    vendors = shutil.copytree(hone.env["OCL_ICD_VENDORS"], tmp_path / "vendors")
    (vendors / "gone.icd").write_text("libgone.so.1\n")
    (vendors / "windows.icd").write_text("libpocl.so.2\r\n")
    hone.home.mkdir()
    hone.home.chmod(0o755)
    hone.env["OCL_ICD_VENDORS"] = str(vendors)
    done = hone.run("doctor")
    assert done.returncode == 0, done.stdout
    for line in [
        r"ok .*pocl.icd: loads libpocl",
        r"ok +device 0: .* builds and runs a kernel",
        r"warning .*gone.icd: libgone.so.1: cannot open",
        r"warning .*windows.icd: .* carriage return",
        r"warning .*home: open to all users",
    ]:
        assert re.search(f"^{line}", done.stdout, re.M), done.stdout
    hone("stop")
    (vendors / "pocl.icd").unlink()
    done = hone.run("doctor")
    assert done.returncode == 1
    assert re.search(r"^problem +devices: there is no OpenCL device", done.stdout, re.M)


@pytest.mark.parametrize(
    ("vendors", "libraries"),
    [
        ("vendors", "libgone.so.1::libpocl.so.2"),
        ("none", "libgone.so.1:libpocl.so.2"),
        ("none", "libgone.so.1:lib/libpocl.so.2"),
        ("vendors", "libgone.so.1"),
        ("vendors/pocl.icd", "libgone.so.1"),
        ("libpocl.so.2", "libgone.so.1"),
    ],
)
def test_finds_each_driver_once_beside_ocl_icd_filenames(hone, tmp_path, vendors, libraries):
    shutil.copytree(hone.env["OCL_ICD_VENDORS"], tmp_path / "vendors")
    (tmp_path / "lib").symlink_to(next(Path("/usr/lib").glob("*/libpocl.so.2")).parent)
    hone.env |= {"OCL_ICD_VENDORS": vendors, "OCL_ICD_FILENAMES": libraries}
    printed = hone.run("doctor", cwd=tmp_path).stdout
    assert re.findall(r"^ok +device (\d)", printed, re.M) == ["0"], printed
    assert re.search(r"^warning .*OCL_ICD_FILENAMES.*libgone.so.1: cannot open", printed, re.M)


def test_a_backup_made_while_tuning_restores_the_answers(hone, tmp_path):
    twice = write(tmp_path / "twice")
    best = hone("tune", twice)["best"]
    hone("tune", twice, "--sweep", "n=range(64, 4096, 64)", "--detach")
    copy = tmp_path / "copy.db"
    hone("backup", copy)
    assert not hone.idle()
    assert stat.S_IMODE(copy.stat().st_mode) == 0o600
    with closing(sqlite3.connect(f"file:{copy}?mode=ro", uri=True)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert [path.name for path in tmp_path.glob("**/*.db?*") if path.parent != hone.home] == []
    assert not list(hone.home.glob("*backup*"))
    assert "workload itself" in hone.fails(
        2, "export", twice / "workload.toml", "--workload", twice
    )
    assert "database itself" in hone.fails(2, "backup", hone.home / "hone.db")
    assert "cannot write" in hone.fails(1, "backup", tmp_path / "absent/copy.db")

    page = (ROOT / "docs/guides/operations.md").read_text()
    script = re.search(r"```sh\n(home=.*?)```", page, re.S)[1].replace("FILE", str(copy))
    environment = hone.env | {"PATH": f"{hone.bin}:{hone.env['PATH']}"}
    for _ in range(2):
        subprocess.run(["sh", "-c", script], env=environment, check=True)
    assert len(list(hone.home.glob("old.*/hone.db"))) == 2
    restored = hone("best", "twice")["best"]
    assert (restored["params"], restored["profile"]) == (best["params"], best["profile"])
