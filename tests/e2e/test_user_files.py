"""What commands replace, what they let out, and what they delete."""

import os
import signal
import sqlite3
import stat
from contextlib import closing

import numpy as np
import pytest
from conftest import Hone, eventually
from workloads import RIGHT, write

ONE_MODE = {"[0, 1, 2]": "[1]"}
STUDY = "--workload=twice"
WRITERS = {
    "archive": ["export"],
    "header": ["export", "--header"],
    "csv": ["export", "--csv", STUDY],
    "t4": ["export", "--t4", STUDY],
    "report": ["report", "twice", "--out"],
    "backup": ["backup"],
}


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def with_data(folder, seed=0, mode1=RIGHT):
    """Gives the bytes of the workload's data file."""
    write(folder, mode1, edits=ONE_MODE | {'fill = "uniform(-1, 1)"': 'file = "x.npy"'})
    data = np.random.default_rng(seed).random(65533, np.float32)
    np.save(folder / "x.npy", data)
    return data.tobytes()


def test_a_command_replaces_only_its_own_kind_and_keeps_the_mode(hone, tmp_path):
    folder = write(tmp_path / "w", edits=ONE_MODE)
    hone("tune", folder)
    files = {"manifest": folder / "workload.toml"}
    for kind, command in WRITERS.items():
        files[kind] = tmp_path / kind
        assert hone.run(*command, files[kind]).returncode == 0
    for kind, command in WRITERS.items():
        for file in (file for other, file in files.items() if other != kind):
            before = file.read_bytes()
            assert "--force" in hone.fails(2, *command, file)
            assert file.read_bytes() == before
        files[kind].chmod(0o600 if kind == "backup" else 0o640)
        before = mode(files[kind])
        assert hone.run(*command, files[kind]).returncode == 0
        assert mode(files[kind]) == before
    hone("export", files["csv"], "--force")
    assert files["csv"].read_bytes() == files["archive"].read_bytes()
    assert "database itself" in hone.fails(2, "export", hone.home / "hone.db", "--force")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_export_leaves_nothing(hone, tmp_path, number):
    hone("start")
    (daemon,) = hone.processes("honed")
    (folder := tmp_path / "out").mkdir()
    os.kill(daemon, signal.SIGSTOP)
    try:
        with hone.start("export", folder / "all.hone") as export:
            eventually(lambda: any(folder.iterdir()))
            export.send_signal(number)
    finally:
        os.kill(daemon, signal.SIGCONT)
    assert list(folder.iterdir()) == []


def test_an_archive_has_the_current_version_or_all_with_each_file_once(hone, pocl, tmp_path):
    folder = tmp_path / "w"
    old = with_data(folder, seed=1)
    hone("tune", folder)
    for edit in range(3):
        new = with_data(folder, mode1=f"{RIGHT} // edit {edit}\n")
        hone("tune", folder)
    current, whole = tmp_path / "current.hone", tmp_path / "whole.hone"
    hone("export", current)
    hone("export", whole, "--all")
    assert [current.read_bytes().count(part) for part in (old, new, b"// edit")] == [0, 1, 1]
    assert [whole.read_bytes().count(part) for part in (old, new, b"// edit")] == [1, 1, 3]
    assert mode(current) == mode(whole) == 0o600
    other = Hone(tmp_path / "other", pocl)
    try:
        assert other("import", whole)["workload_count"] == "4"
        other("export", tmp_path / "again.hone", "--all")
    finally:
        other.run("stop")
    assert (tmp_path / "again.hone").read_bytes() == whole.read_bytes()


def test_a_report_holds_no_source(hone, tmp_path):
    hone("tune", write(tmp_path / "w", f"const int secret_name = 0; {RIGHT}", edits=ONE_MODE))
    page = hone.run("report", "twice", "--out=-").stdout
    assert "twice" in page and "secret_name" not in page


def test_forgetting_leaves_no_trace_in_the_home(hone, tmp_path):
    data = with_data(tmp_path / "w", mode1=f"const int secret_name = 0; {RIGHT}")
    hone("tune", tmp_path / "w")
    hone("pin", "twice")
    hone("forget", "twice")
    for file in hone.home.glob("hone.db*"):
        assert not any(part in file.read_bytes() for part in (data[9000:9032], b"secret_name"))
    assert hone("trials", tmp_path / "w")["trials"] == []


def test_damage_to_a_stored_file_is_found_and_mended(hone, tmp_path):
    folder = write(tmp_path / "w", edits=ONE_MODE)
    best = hone("tune", folder)["best"]
    hone("stop")
    with closing(sqlite3.connect(hone.home / "hone.db")) as database, database:
        database.execute("UPDATE contents SET bytes = CAST(replace(bytes, '2 *', '3 *') AS BLOB)")
    assert "is damaged" in hone.fails(1, "best", "twice")
    assert hone("best", folder)["best"] == best == hone("best", "twice")["best"]
