"""libhone, with the real daemon."""

import subprocess

from applications import MARKED, ROOT
from client_scenarios import ClientScenarios
from conftest import BUILD


class TestCppClient(ClientScenarios):
    driver = (BUILD / "libexec/hone/client_driver",)
    example = (BUILD / "libexec/hone/sgemm_loop",)


def test_only_the_public_names_are_exported():
    command = ["nm", "--dynamic", "--defined-only", "--demangle", BUILD / "lib/libhone.so"]
    symbols = subprocess.check_output(command, text=True).splitlines()
    assert any("Client::Run" in symbol for symbol in symbols)
    others = [s for s in symbols if " hone_python_" not in s]
    assert [s for s in others if "hone::abi2::" not in s or "hone::library" in s] == []


def test_an_application_builds_and_runs_with_a_moved_installation(hone, tmp_path):
    subprocess.run(["cmake", "--install", BUILD, "--prefix", tmp_path / "here"], check=True)
    prefix = (tmp_path / "here").rename(tmp_path / "over there")
    build = tmp_path / "build"
    options = ["-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_CXX_STANDARD=17"]
    subprocess.run(["cmake", "-S", ROOT / "tests/client", "-B", build, *options], check=True)
    subprocess.run(["cmake", "--build", build], check=True)
    said = subprocess.check_output([build / "application", MARKED], env=hone.env, text=True)
    assert said == "reference 42\n"
    daemon = f"/proc/{hone.processes('honed')[0]}/exe"
    assert (prefix / "bin/honed").samefile(daemon)
