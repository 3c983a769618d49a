"""The .deb package, installed by dpkg into a root of its own."""

import grp
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import eventually
from installations import HAS_COUNTER, needs, pack, run
from workloads import write

pytestmark = needs("dpkg-shlibdeps", "systemd-analyze")
UNIT = "lib/systemd/system/honed.service"


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    (only,) = pack("DEB", tmp_path_factory.mktemp("deb")).glob("*.deb")
    return only


def dpkg(root, *arguments):
    forced = "--force-depends,not-root,script-chrootless,bad-path,unsafe-io"
    run("dpkg", f"--root={root}", f"--log={root}/dpkg.log", forced, *arguments)


@pytest.fixture
def root(deb, tmp_path):
    root = tmp_path / "root"
    (root / "var/lib/dpkg").mkdir(parents=True)
    dpkg(root, "--install", deb)
    return root


def test_it_depends_on_the_libraries_that_it_links(deb):
    depends = run("dpkg-deb", "--field", deb, "Depends")
    for wanted in ("libc6", "libgrpc++", "libprotobuf", "libsqlite3", "ocl-icd-libopencl1"):
        assert wanted in depends
    assert not re.search(r"-dev\b", depends)
    assert ("liboclgrind" in depends) == HAS_COUNTER


def test_it_takes_the_place_of_a_separate_package_of_the_counter(deb, tmp_path):
    old, root = tmp_path / "old", tmp_path / "root"
    for folder in (old / "DEBIAN", old / "usr/bin", root / "var/lib/dpkg"):
        folder.mkdir(parents=True)
    (old / "DEBIAN").chmod(0o755)
    (old / "usr/bin/hone-counter").touch()
    (old / "DEBIAN/control").write_text(
        "Package: hone-counter\nVersion: 0.1.0\nArchitecture: all\nMaintainer: A\nDescription: B\n"
    )
    run("dpkg-deb", "--build", old)
    dpkg(root, "--install", old.with_suffix(".deb"))
    dpkg(root, "--install", deb)
    assert "hone-counter" not in run("dpkg-query", f"--root={root}", "--show")
    assert os.access(root / "usr/bin/hone-counter", os.X_OK) == HAS_COUNTER


def test_the_user_is_made_and_settings_and_results_outlive_the_package(deb, root):
    assert re.search(r"^hone:.*:/var/lib/hone:.*nologin$", (root / "etc/passwd").read_text(), re.M)
    assert re.search(r"^render:.*\bhone$", (root / "etc/group").read_text(), re.M)
    settings, results = root / "etc/hone/honed.toml", root / "var/lib/hone/hone.db"
    settings.write_text("builders = 1\n")
    results.parent.mkdir()
    results.touch()

    dpkg(root, "--install", deb)
    dpkg(root, "--remove", "hone")
    assert settings.read_text() == "builders = 1\n"
    assert not (root / "usr/bin/hone").exists()
    dpkg(root, "--purge", "hone")
    assert results.exists()
    assert not settings.exists()


def test_systemd_accepts_the_unit_and_finds_it_hardened(root, tmp_path):
    unit = tmp_path / "honed.service"
    unit.write_text((root / UNIT).read_text().replace("=/usr/bin/", f"={root}/usr/bin/"))
    said = run("systemd-analyze", "verify", "--man=no", "--recursive-errors=no", unit)
    assert said == ""
    run("systemd-analyze", "security", "--offline=yes", "--threshold=25", unit)


def test_the_service_tunes_with_its_settings_and_under_its_filter(root, hone, tmp_path):
    socket, settings = tmp_path / "s", root / "etc/hone/honed.toml"
    shipped = settings.read_text().replace("/run/hone/honed.sock", str(socket))
    settings.write_text(shipped.replace('"hone"', f'"{grp.getgrgid(os.getgid()).gr_name}"'))
    (start,) = re.findall(r"^ExecStart=(.*)", (root / UNIT).read_text(), re.M)
    command = [f"{root}{word}" if word[0] == "/" else word for word in shlex.split(start)]
    # With a cache of its own, PoCL must compile and link under the filter.
    environment = {**hone.env, "HONE_RACE_CHECK": "on"}
    del environment["POCL_CACHE_DIR"]
    confined = [sys.executable, Path(__file__).with_name("confined.py"), root / UNIT]

    hone.bin = root / "usr/bin"
    hone.env |= {"HONE_ADDRESS": f"unix:{socket}", "HONE_HOME": str(tmp_path / "a user's")}
    with subprocess.Popen([*confined, *command], env=environment, cwd="/") as service:
        try:
            eventually(lambda: service.poll() is not None or hone.run("status").returncode == 0)
            best = hone("tune", write(tmp_path / "w"), "--trials=2", "--search=exhaustive")["best"]
            workers = hone.processes("hone-worker")
            assert workers
            assert all("Seccomp:\t2" in Path(f"/proc/{pid}/status").read_text() for pid in workers)
        finally:
            service.terminate()
    assert service.returncode == 0
    assert (best["provenance"], best["params"]) == ("PROVENANCE_TUNED", {"MODE": "1"})
    assert (best["evidence"]["race_check"]["result"] == "RACE_CHECK_RESULT_PASSED") == HAS_COUNTER
