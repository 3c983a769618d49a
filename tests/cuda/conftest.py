"""These tests run on a fake driver, or with HONE_TEST_DEVICE=gpu on a GPU.

No kernel here hangs or leaves its guards, so they are safe on a GPU.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

HERE = Path(__file__).parent
BUILD = Path(os.environ.get("HONE_BUILD", HERE.parents[1] / "build"))
ON_GPU = os.environ.get("HONE_TEST_DEVICE") == "gpu"
WHEELS = Path(sysconfig.get_path("purelib"), "nvidia/cu13")
PYTHON_PATH = os.pathsep.join([str(BUILD / "python"), str(HERE), os.environ.get("PYTHONPATH", "")])
sys.path.insert(0, str(BUILD / "python"))

needs_gpu = pytest.mark.skipif(not ON_GPU, reason="it needs a GPU, and HONE_TEST_DEVICE=gpu")
needs_fake = pytest.mark.skipif(ON_GPU, reason="it needs the fake driver")


def plain(value):
    """Makes Protobuf's JSON short to compare: TRIAL_STATUS_OK becomes "ok"."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, str) and (name := re.fullmatch(r"(TRIAL_STATUS|LANGUAGE)_(\w+)", value)):
        return name[2].lower()
    return value


class Hone:
    """The real command line, with a home of its own."""

    def __init__(self, home, environment):
        self.env = {**os.environ, **environment, "HONE_HOME": str(home)}

    def run(self, *args):
        command = [BUILD / "bin/hone", *map(str, args)]
        return subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=300)

    def __call__(self, *args):
        done = self.run(*args, "--json")
        assert done.returncode == 0, done.stderr
        return plain(json.loads(done.stdout))

    def fails(self, *args):
        done = self.run(*args)
        assert done.returncode != 0, done.stdout
        return done.stderr

    def python(self, script, *args, **environment):
        """Runs a program in a process of its own, since a driver reads the environment once."""
        done = subprocess.run(
            [sys.executable, HERE / script, *map(str, args)],
            env=self.env | {"PYTHONPATH": PYTHON_PATH} | environment,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="session")
def driver(tmp_path_factory):
    """The environment in which Hone finds the driver and NVRTC. Only a real GPU has OpenCL too."""
    vendors = tmp_path_factory.mktemp("vendors")
    environment = {"OCL_ICD_VENDORS": str(vendors)}
    if ON_GPU:
        (vendors / "nvidia.icd").write_text("libnvidia-opencl.so.1\n")
        return environment
    prefix = tmp_path_factory.mktemp("fake")
    folder = prefix / "lib"
    shutil.copytree(HERE / "fake", folder)
    (builtins,) = WHEELS.glob("lib/libnvrtc-builtins.so.*")
    (folder / builtins.name).symlink_to(builtins)
    # The workers may read only the folders that they are told of.
    (prefix / "include").symlink_to(WHEELS / "include")
    texts = {
        "REAL_NVRTC": WHEELS / "lib/libnvrtc.so.13",
        "REAL_BUILTINS": builtins,
        "OWN_FOLDER": folder,
    }
    command = ["c++", "-std=c++20", "-shared", "-fPIC", f"-I{WHEELS}/include"]
    command += [f'-D{name}="{text}"' for name, text in texts.items()]
    builds = [
        subprocess.Popen([*command, folder / source, "-o", folder / name, f"-Wl,-soname,{soname}"])
        for source, name, soname in (
            ("driver.cc", "libcuda.so.580.1", "libcuda.so.1"),
            ("nvrtc.cc", "libnvrtc.so.13", "libfake-nvrtc.so"),
        )
    ]
    assert [build.wait() for build in builds] == [0, 0]
    (folder / "libcuda.so.1").symlink_to("libcuda.so.580.1")
    return environment | {
        "LD_LIBRARY_PATH": f"{folder}:{WHEELS}/lib",
        "HONE_NVRTC": str(folder),
        "CUDA_VISIBLE_DEVICES": "0,1",
        "HONE_BUILDERS": "2",
    }


@pytest.fixture(scope="session")
def hone(tmp_path_factory, driver):
    """One daemon serves most tests, so that Hone's own kernels are built once."""
    hone = Hone(tmp_path_factory.mktemp("home"), driver | {"HONE_BACKGROUND_SHARE": "100"})
    yield hone
    hone.run("stop")


@pytest.fixture
def another_hone(tmp_path, driver):
    hone = Hone(tmp_path / "home", driver)
    yield hone
    hone.run("stop")


@pytest.fixture
def compiler(tmp_path):
    """The command line with the real NVRTC, and no driver."""
    found = {} if ON_GPU else {"HONE_NVRTC": "", "VIRTUAL_ENV": sys.prefix}
    hone = Hone(tmp_path / "home", found | {"CUDA_VISIBLE_DEVICES": ""})
    yield hone
    hone.run("stop")
