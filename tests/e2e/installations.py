"""The ways in which Hone reaches a machine, each outside the checkout."""

import os
import shutil
import subprocess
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
