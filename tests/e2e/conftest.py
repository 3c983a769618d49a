import json
import os
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import grpc
import pytest
from api import Api
from credentials import make_credentials

BUILD = Path(os.environ.get("HONE_BUILD", Path(__file__).parents[2] / "build"))
sys.path.insert(0, str(BUILD / "python"))
pytest.register_assert_rewrite("applications", "client_scenarios")


class Hone:
    """The real command line, with a home of its own and PoCL as its only driver."""

    def __init__(self, home, environment):
        self.home = home
        self.bin = BUILD / "bin"
        self.env = {**os.environ, **environment, "HONE_HOME": str(home)}
        self.env["HONE_BACKGROUND_SHARE"] = "0"  # The tests that want it turn it on.
        self.env["HONE_RACE_CHECK"] = "off"  # Likewise.

    def run(self, *args, cwd=None):
        command = [self.bin / "hone", *map(str, args)]
        return subprocess.run(
            command, env=self.env, cwd=cwd, capture_output=True, text=True, timeout=300
        )

    def __call__(self, *args):
        done = self.run(*args, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def fails(self, status, *args):
        done = self.run(*args)
        assert (done.returncode, done.stdout) == (status, ""), done.stderr
        return done.stderr

    def start(self, *args, program="hone"):
        command = [self.bin / program, *map(str, args)]
        pipe = subprocess.PIPE
        return subprocess.Popen(command, env=self.env, stdout=pipe, stderr=pipe, text=True)

    def connect(self):
        self("start")
        return grpc.insecure_channel(f"unix:{self.home}/honed.sock")

    def idle(self):
        return self("jobs")["jobs"] == []

    def by_mode(self, *study):
        return {int(trial["params"]["MODE"]): trial for trial in self("trials", *study)["trials"]}

    def processes(self, name):
        """The live processes of this name that belong to this home."""
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            try:
                ours = f"HONE_HOME={self.home}\0".encode() in (entry / "environ").read_bytes()
                if ours and (entry / "comm").read_text() == name + "\n":
                    found.append(int(entry.name))
            except OSError:
                continue
        return found


def eventually(condition):
    """For what another process does in its own time."""
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def read_until(process, text):
    for line in process.stderr:
        if text in line:
            return
    raise AssertionError(f"the output ended without {text!r}")


@pytest.fixture(scope="session")
def pocl(tmp_path_factory):
    """Some tests hang and crash on purpose, which must never happen on a GPU."""
    os.environ.pop("OCL_ICD_FILENAMES", None)
    vendors = tmp_path_factory.mktemp("vendors")
    (vendors / "pocl.icd").write_text("libpocl.so.2\n")
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    return {"OCL_ICD_VENDORS": str(vendors), "POCL_CACHE_DIR": str(BUILD / "test-kernel-cache")}


@pytest.fixture(scope="session")
def keys(tmp_path_factory):
    return make_credentials(tmp_path_factory.mktemp("keys"))


@pytest.fixture
def hone(tmp_path, pocl):
    hone = Hone(tmp_path / "home", pocl)
    yield hone
    hone.run("stop")


@pytest.fixture
def api(hone):
    with hone.connect() as channel:
        yield Api(channel)


@pytest.fixture
def tuner(hone, monkeypatch):
    """Points this process and its children at `hone`'s home, made too long for a socket address."""
    from hone import Tuner

    hone.home /= "long" * 30
    hone.env |= {"HONE_HOME": str(hone.home), "HONE_BACKGROUND_SHARE": "100"}
    for name, value in hone.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("PATH", str(hone.bin), prepend=os.pathsep)
    with closing(Tuner()) as tuner:
        yield tuner
