"""Hone from its tarball and from a git URL, outside the checkout."""

import os
import re
import sys
from pathlib import Path

import pytest
from applications import MARKED
from conftest import BUILD
from installations import HAS_COUNTER, ROOT, pack, publish, run, unpack_and_move
from workloads import write


@pytest.fixture(scope="module")
def tarball(tmp_path_factory):
    (only,) = pack("TGZ", tmp_path_factory.mktemp("tarball")).glob("*.tar.gz")
    return only


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    return publish(tmp_path_factory.mktemp("git") / "hone")


def test_the_tarball_brings_its_libraries_and_tunes_wherever_it_lies(tarball, hone, tmp_path):
    prefix = unpack_and_move(tarball, tmp_path / "over there")
    assert (prefix / "bin/hone-counter").exists() == HAS_COUNTER
    for file in [*prefix.glob("bin/*"), *prefix.glob("lib/*.so"), *prefix.glob("libexec/hone/*")]:
        if file.name != "plain_app":  # It stands for anyone's program, with the host's loader.
            found = re.findall(r"(\S+)\.so\S* => (.*)", run("ldd", file))
            hosts = {name for name, place in found if not place.startswith(str(prefix))}
            assert hosts <= {"libc", "libm", "libresolv", "libgcc_s", "libstdc++"}, file

    hone.bin = prefix / "bin"
    hone.env["HONE_RACE_CHECK"] = "on"
    best = hone("tune", write(tmp_path / "w"), "--trials=2", "--search=exhaustive")["best"]
    assert (best["provenance"], best["params"]) == ("PROVENANCE_TUNED", {"MODE": "1"})
    assert (best["evidence"]["race_check"]["result"] == "RACE_CHECK_RESULT_PASSED") == HAS_COUNTER
    assert hone("check", "sgemm")["workload"]["built_in"]


def test_the_tutorial_works_with_the_tarball_and_pip(tarball, url, hone, tmp_path):
    """Saves each file that the page names, runs its commands, and looks for the output shown."""
    prefix = unpack_and_move(tarball, tmp_path / "prefix")
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]
    run(sys.executable, "-m", "pip", "install", *offline, "-t", tmp_path / "site", f"git+{url}")
    path = os.pathsep.join([f"{prefix}/bin", str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = hone.env | {"PATH": path, "PYTHONPATH": str(tmp_path / "site")}
    folder = tmp_path / "empty"
    folder.mkdir()

    page = (ROOT / "docs/tutorial.md").read_text()
    blocks = re.findall(r"(?:as\s`(\S+)`:)?\n\n```(\w+)\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    assert len(blocks) == page.count("```") // 2
    for name, language, text in blocks:
        if language == "sh":
            said = run("sh", "-ec", text, cwd=folder, env=environment)
        elif language == "text":
            assert text.strip() in said
        else:
            (folder / name).write_text(text)
    assert "hone_blur_plan" in (folder / "blur_plans.h").read_text()
    assert {trial["status"] for trial in hone("trials", "blur")["trials"]} == {"TRIAL_STATUS_OK"}


def test_an_application_fetches_hone_and_runs_a_tuned_plan(url, hone, tmp_path):
    """With the lines of docs/install.md. Hone is linked anew, from this build's objects."""
    (lines,) = re.findall(
        r"```cmake\n(include\(FetchContent.*?)```", (ROOT / "docs/install.md").read_text(), re.S
    )
    build = tmp_path / "build"
    copies = [f"{ROOT}={build}/_deps/hone-src", f"{BUILD}={build}/_deps/hone-build"]
    launcher = [sys.executable, Path(__file__).with_name("reused_object.py"), *copies]
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.25)\n"
        "project(Application LANGUAGES CXX)\n"
        f'add_executable(app "{ROOT}/tests/client/application.cc")\n'
        f'set(CMAKE_CXX_COMPILER_LAUNCHER "{";".join(map(str, launcher))}")\n'
        + re.sub(r"GIT_TAG \S+?\)", "GIT_TAG main)", lines.replace(" URL", f" {url}"))
    )
    same = (
        r"^(?:CMAKE_(?:BUILD_TYPE|CXX_FLAGS|CXX_COMPILER|\w+_LINKER_FLAGS)|HONE_(?!BUILD_)\w+):.*"
    )
    options = re.findall(same, (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE)
    run("cmake", "-GNinja", "-S", tmp_path, "-B", build, *(f"-D{option}" for option in options))
    run("cmake", "--build", build, "--target", "app")
    assert not (build / "CPackConfig.cmake").exists()

    hone.bin = build / "_deps/hone-build/bin"
    assert (hone.bin / "hone-counter").exists() == HAS_COUNTER
    assert run(build / "app", MARKED, env=hone.env) == "reference 42\n"
    assert (hone.bin / "honed").samefile(f"/proc/{hone.processes('honed')[0]}/exe")
    hone("tune", MARKED, "--size=n=1", "--trials=1")
    assert run(build / "app", MARKED, env=hone.env).startswith("tuned 42")
