"""What earlier releases stored is still read whole, and their clients still work."""

import json
import shutil
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from conftest import BUILD
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from release.daemon import fixture_daemon
from release.protocol import compile_protocol, promises

ROOT = Path(__file__).parents[2]
RELEASES = sorted(path.parent for path in ROOT.glob("tests/release/*/protocol.binpb"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
each_store = pytest.mark.parametrize("kept", ["hone.db", "results.hone"])


def test_this_version_has_fixtures(hone):
    assert hone.run("--version").stdout.strip() in [folder.name for folder in RELEASES]


@contextmanager
def daemon_with(release, kept, folder, **device):
    home = folder / "home"
    home.mkdir(0o700)
    if kept == "hone.db":
        shutil.copyfile(release / kept, home / kept)
    with fixture_daemon(BUILD, home, release / "protocol.binpb", **device) as daemon:
        if kept == "results.hone":
            daemon.hone("import", release / kept)
        yield daemon


def questions(release, *calls):
    asked = map(json.loads, (release / "answers.jsonl").read_text().splitlines())
    return [each for each in asked if each["call"] in calls]


def cut_to(now, then):
    """`now` without the fields, and the lists' last items, that it has gained since `then`."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: cut_to(now[key], then[key]) for key in then if key in now}
    if isinstance(now, list) and isinstance(then, list):
        return [cut_to(*pair) for pair in zip(now, then, strict=False)]
    return now


def pick(message, *keys):
    return {key: message[key] for key in keys if key in message}


def count_facts(records):
    trials = [record["trial"]["trial"] for record in records if "trial" in record]
    return {
        "trials": len(trials),
        "samples": sum(len(trial.get("samples", [])) for trial in trials),
        "promotions": sum("promotion" in record for record in records),
        "pins": sum("pinned_trial_id" in record for record in records),
    }


def count_rows(path):
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as database:
        return {
            table: database.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
            for table in ("trials", "samples", "promotions", "pins")
        }


CHOICE = ("trial_id", "strategy", "params", "provenance")
TRIAL = ("id", "strategy", "params", "status", "detail", "build_time", "end_time", "samples")
# Of each call's answer, what was stored and not what is derived from it.
FACTS = {
    "GetBest": lambda answer: pick(answer["best"], *CHOICE, "plan"),
    "GetProfile": lambda answer: pick(answer, "execution_stats", "peaks", "timings"),
    "ListJobs": lambda answer: answer.get("jobs", [])[::-1],
    "ListPromotions": lambda answer: sorted(
        answer["promotions"], key=lambda each: each["evidence"]["promote_time"]
    ),
    "ListTrials": lambda answer: [pick(trial, *TRIAL) for trial in answer["trials"]],
    "ListWinners": lambda answer: [pick(each, *CHOICE, "sizes") for each in answer["winners"]],
    "ListWorkloads": lambda answer: answer["workloads"],
}


@each_release
@each_store
def test_stored_results_are_read_whole(release, kept, tmp_path):
    with daemon_with(release, kept, tmp_path) as daemon:
        # Nothing has been asked yet, so no winner has taken a further check.
        daemon.hone("export", tmp_path / "again.hone", "--all")
        records = daemon.client.records(release / "results.hone")
        again = daemon.client.records(tmp_path / "again.hone")
        for k, record in enumerate(again):
            # A repeated file has no content, but a field that the release does not know.
            if set(record.get("file", {})) == {"path"} and records[k] in again[:k]:
                again[k] = records[k]
        for record in records:  # A median follows from the samples, and its form has changed.
            record.get("trial", {}).pop("median_time", None)
        assert cut_to(again, records) == records
        assert count_facts(again) == count_rows(release / "hone.db")

        for asked in questions(release, *FACTS):
            call, request = asked["call"], asked["request"]
            if kept == "results.hone" and call == "ListJobs":  # An archive has none.
                continue
            then, now = (
                FACTS[call](each) for each in (asked["answer"], daemon.answer(call, request))
            )
            assert cut_to(now, then) == then, (call, request)


@each_release
@each_store
def test_another_device_of_that_name_is_served_none_of_them(release, kept, tmp_path):
    with daemon_with(release, kept, tmp_path, compute_units=3) as daemon:
        for asked in questions(release, "GetBest"):
            best = daemon.answer("GetBest", asked["request"])["best"]
            assert (best["provenance"], best.get("checked")) == ("PROVENANCE_DEFAULT", None)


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
