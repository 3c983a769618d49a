"""The ways in which Hone reaches a machine, each outside the checkout."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from conftest import BUILD

ROOT = Path(__file__).parents[2]
HAS_COUNTER = (BUILD / "bin/hone-counter").exists()


def run(*command, **options):
    """Its standard output, after it has succeeded."""
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


# With these, another build of the same sources takes this build's objects, and only links.
LAUNCHER = f"{sys.executable};{Path(__file__).with_name('reused_object.py')};{BUILD}"
SAME_OPTIONS = [
    f"-D{option}"
    for option in re.findall(
        r"^(?:CMAKE_(?:BUILD_TYPE|CXX_FLAGS|CXX_COMPILER|\w+_LINKER_FLAGS)|HONE_(?!BUILD_)\w+):.*",
        (BUILD / "CMakeCache.txt").read_text(),
        re.MULTILINE,
    )
]


def wheel_environment(build):
    return {
        **os.environ,
        "CMAKE_CXX_COMPILER_LAUNCHER": LAUNCHER,
        "CMAKE_ARGS": shlex.join(SAME_OPTIONS),
        "SKBUILD_CMAKE_BUILD_TYPE": re.search(r"BUILD_TYPE:\w+=(\S*)", " ".join(SAME_OPTIONS))[1],
        "SKBUILD_BUILD_DIR": str(build),
    }


def install_in_new_environment(folder, *arguments, **options):
    """Gives its bin/. It sees the tests' packages, so pip needs no index."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    (site,) = folder.glob("lib/*/site-packages")
    (site / "tests.pth").write_text(sysconfig.get_path("purelib"))
    pip = [folder / "bin/python", "-m", "pip", "--disable-pip-version-check", "--no-cache-dir"]
    run(*pip, "install", "--no-index", "--no-build-isolation", *arguments, **options)
    return folder / "bin"


def libraries_from_the_host(file, prefix):
    found = re.findall(r"(\S+)\.so\S* => (.*)", run("ldd", file))
    return {name for name, place in found if not place.startswith(str(prefix))}


def pack(generator, folder):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", folder)
    return folder


def unpack_and_move(tarball, prefix):
    folder = prefix.with_name("unpacked")
    folder.mkdir()
    run("tar", "-xf", tarball, "-C", folder)
    (top,) = folder.iterdir()
    return top.rename(prefix)


def publish(repository):
    """Commits the working tree to a new repository, and gives its URL."""
    repository.mkdir()
    environment = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    run(*git, "init", "-q", "-b", "main", repository, env=environment)
    git += [f"--git-dir={repository}/.git", f"--work-tree={ROOT}"]
    run(*git, "add", "--all", cwd=ROOT, env=environment)
    run(*git, "commit", "-qm", "All", cwd=ROOT, env=environment)
    return repository.as_uri()


def needs(*programs):
    missing = [name for name in programs if not shutil.which(name)]
    return pytest.mark.skipif(bool(missing), reason=f"{missing} not installed")
