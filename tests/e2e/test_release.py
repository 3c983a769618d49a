"""What earlier releases stored is still read whole, and their clients still work."""

import json
import shutil
from pathlib import Path

import pytest
from conftest import BUILD
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from release.daemon import fixture_daemon
from release.protocol import compile_protocol, promises

ROOT = Path(__file__).parents[2]
RELEASES = sorted(path.parent for path in ROOT.glob("tests/release/*/protocol.binpb"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def test_this_version_has_fixtures(hone):
    assert hone.run("--version").stdout.strip() in [folder.name for folder in RELEASES]


@each_release
@pytest.mark.parametrize("kept", ["hone.db", "results.hone"])
def test_stored_results_are_read_whole(release, kept, tmp_path):
    home = tmp_path / "home"
    home.mkdir(0o700)
    if kept == "hone.db":
        shutil.copyfile(release / kept, home / kept)
    with fixture_daemon(BUILD, home, release / "protocol.binpb") as daemon:
        if kept == "results.hone":
            daemon.hone("import", release / kept)
        daemon.hone("export", tmp_path / "again.hone")
        records = daemon.client.records(release / "results.hone")
        assert daemon.client.records(tmp_path / "again.hone") == records

        for line in (release / "answers.jsonl").read_text().splitlines():
            then = json.loads(line)
            now = daemon.answer(then["call"], then["request"])
            if kept == "results.hone":  # An archive has neither jobs nor the device's totals.
                for answer in (then["answer"], now):
                    answer.pop("jobs", None)
                    answer.pop("device_stats", None)
            assert now == then["answer"], (then["call"], then["request"])


@each_release
def test_the_protocol_keeps_its_promises(release, tmp_path):
    then = FileDescriptorSet.FromString((release / "protocol.binpb").read_bytes())
    now = compile_protocol(ROOT / "proto", tmp_path / "now.binpb")
    assert sorted(promises(then) - promises(now)) == []


SAMPLE = """\
syntax = "proto3";
package hone.v1;
service S { rpc Get(A) returns (stream B); }
message A { int32 n = 1; map<string, int64> m = 2; oneof k { E e = 3; } optional bool o = 4; }
message B {}
enum E { E_NONE = 0; E_ONE = 1; }
"""


@pytest.mark.parametrize(
    ("old", "new", "breaks"),
    [
        ("int32 n = 1;", "", True),
        ("n = 1", "n = 9", True),
        ("int32 n", "int64 n", True),
        ("int32 n", "int32 count", True),
        ("int32 n", "repeated int32 n", True),
        ("n = 1", 'n = 1 [json_name = "N"]', True),
        ("optional bool", "bool", True),
        ("string, int64", "string, double", True),
        ("oneof k { E e = 3; }", "E e = 3;", True),
        ("E_ONE = 1", "E_ONE = 2", True),
        ("E_ONE", "E_FIRST", True),
        ("rpc Get", "rpc Fetch", True),
        ("stream B", "B", True),
        ("stream B", "stream A", True),
        ("B {}", "B { int32 added = 1; } message C {}", False),
        ("E_ONE = 1;", "E_ONE = 1; E_TWO = 2;", False),
        ("{ rpc", "{ rpc Put(A) returns (B); rpc", False),
    ],
)
def test_a_break_is_told_from_an_addition(old, new, breaks, tmp_path):
    def promised(text):
        (tmp_path / "hone/v1").mkdir(parents=True, exist_ok=True)
        (tmp_path / "hone/v1/sample.proto").write_text(text)
        return promises(compile_protocol(tmp_path, tmp_path / "sample.binpb"))

    assert old in SAMPLE
    assert bool(promised(SAMPLE) - promised(SAMPLE.replace(old, new))) == breaks
