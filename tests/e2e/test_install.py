"""Hone from its tarball, its wheels and a git URL, outside the checkout."""

import os
import re
from pathlib import Path

import pytest
from applications import MARKED
from installations import (
    HAS_COUNTER,
    LAUNCHER,
    ROOT,
    SAME_OPTIONS,
    install_in_new_environment,
    libraries_from_the_host,
    pack,
    publish,
    run,
    unpack_and_move,
    wheel_environment,
)
from workloads import write

BASIC_LIBRARIES = {"libc", "libm", "libresolv", "libgcc_s", "libstdc++"}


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
            assert libraries_from_the_host(file, prefix) <= BASIC_LIBRARIES, file

    hone.bin = prefix / "bin"
    hone.env["HONE_RACE_CHECK"] = "on"
    best = hone("tune", write(tmp_path / "w"), "--trials=2", "--search=exhaustive")["best"]
    assert (best["provenance"], best["params"]) == ("PROVENANCE_TUNED", {"MODE": "1"})
    assert (best["evidence"]["race_check"]["result"] == "RACE_CHECK_RESULT_PASSED") == HAS_COUNTER
    assert hone("check", "sgemm")["workload"]["built_in"]


@pytest.fixture(scope="module")
def from_git(url, tmp_path_factory):
    folder = tmp_path_factory.mktemp("from_git")
    environment = wheel_environment(folder / "build")
    return install_in_new_environment(folder / "venv", f"git+{url}", env=environment)


def tunes_with_a_race_check(programs, hone):
    hone.bin = programs
    hone.env |= {"HONE_RACE_CHECK": "on", "PATH": os.defpath}
    best = hone("tune", "reduce", "--size=n=4096", "--trials=2")["best"]
    assert best["evidence"]["race_check"]["result"] == "RACE_CHECK_RESULT_PASSED"
    hone("stop")

    script = (
        "import hone, numpy, pyopencl as cl, ssl\n"
        "queue = cl.CommandQueue(cl.create_some_context(False))\n"
        "client, x = hone.Client(queue.context), numpy.ones(4096, 'f')\n"
        "(total,) = client.compute(queue, 'reduce', {'n': x.size}, {'x': x}).values()\n"
        "print(total.item(), hone.Tuner().best('reduce', {'n': x.size}).provenance)"
    )
    assert run(programs / "python", "-c", script, env=hone.env, cwd="/") == "4096.0 tuned\n"
    daemon = Path(f"/proc/{hone.processes('honed')[0]}/exe").readlink()
    assert daemon.is_relative_to(programs.parent)
    assert (daemon.parents[1] / "py.typed").exists()


@pytest.mark.skipif(not HAS_COUNTER, reason="the build has no race checker")
def test_pip_builds_it_from_a_git_url(from_git, hone):
    tunes_with_a_race_check(from_git, hone)


@pytest.mark.skipif(not HAS_COUNTER, reason="the build has no race checker")
def test_the_two_wheels_bring_their_libraries(hone, tmp_path):
    run(ROOT / "dev", "wheels", tmp_path / "dist", env=wheel_environment(tmp_path / "build"))
    counter, tuner = sorted((tmp_path / "dist").iterdir())
    assert (counter.stat().st_size < 100e6, tuner.stat().st_size < 40e6) == (True, True)

    venv = tmp_path / "over there"
    programs = install_in_new_environment(venv, "--find-links", tmp_path / "dist", "hone-tuner")
    (package,) = venv.glob("lib/*/site-packages/hone")
    for file in [*package.glob("bin/*"), package / "lib/libhone.so.2"]:
        assert libraries_from_the_host(file, venv) <= {*BASIC_LIBRARIES, "libz"}, file
    tunes_with_a_race_check(programs, hone)
    assert "libhone_layer" in hone.run("run", "--", "sh", "-c", "echo $OPENCL_LAYERS").stdout


def test_the_tutorial_works_with_pip(from_git, hone, tmp_path):
    """Saves each file that the page names, runs its commands, and looks for the output shown."""
    environment = hone.env | {"PATH": f"{from_git}{os.pathsep}{os.environ['PATH']}"}
    folder = tmp_path / "empty"
    folder.mkdir()

    page = (ROOT / "docs/tutorials/first-workload.md").read_text()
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
    """With the lines of docs/guides/install.md. Hone is linked anew, from this build's objects."""
    (lines,) = re.findall(
        r"```cmake\n(include\(FetchContent.*?)```",
        (ROOT / "docs/guides/install.md").read_text(),
        re.S,
    )
    build = tmp_path / "build"
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.25)\n"
        "project(Application LANGUAGES CXX)\n"
        f'add_executable(app "{ROOT}/tests/client/application.cc")\n'
        f'set(CMAKE_CXX_COMPILER_LAUNCHER "{LAUNCHER}")\n'
        + re.sub(r"GIT_TAG \S+?\)", "GIT_TAG main)", lines.replace(" URL", f" {url}"))
    )
    run("cmake", "-GNinja", "-S", tmp_path, "-B", build, *SAME_OPTIONS)
    run("cmake", "--build", build, "--target", "app")
    assert not (build / "CPackConfig.cmake").exists()

    hone.bin = build / "_deps/hone-build/bin"
    assert (hone.bin / "hone-counter").exists() == HAS_COUNTER
    assert run(build / "app", MARKED, env=hone.env) == "reference 42\n"
    assert (hone.bin / "honed").samefile(f"/proc/{hone.processes('honed')[0]}/exe")
    hone("tune", MARKED, "--size=n=1", "--trials=1")
    assert run(build / "app", MARKED, env=hone.env).startswith("tuned 42")
