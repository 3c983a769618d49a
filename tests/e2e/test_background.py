"""Instant answers, and the tuning that follows them."""

import random
from pathlib import Path

import grpc
import pytest
from conftest import eventually
from workloads import RIGHT, write


@pytest.fixture
def hone(hone):
    hone.env["HONE_BACKGROUND_SHARE"] = "100"
    return hone


def sized(n):
    return {"workload": "twice", "sizes": {"n": n}}


def report(api, study, best, count, factor):
    time = {"nanos": int(best.profile.median_time.ToNanoseconds() * factor)}
    batch = {
        "study": study,
        "trial_id": best.trial_id,
        "call_count": count,
        "times": [time] * count,
    }
    return api("ReportTimings", reports=[batch]).receipts[0]


def test_a_watcher_sees_a_miss_checked_and_then_tuned(hone, api, tmp_path):
    api.register(write(tmp_path / "w"))
    assert not api("GetBest", study=sized(65533), no_tune=True).best.checked
    assert hone.idle()
    answers = api("WatchBest", study=sized(65533))
    first = next(answers)
    assert (first.best.checked, first.stand_in.plan.launches[0].kernel) == (False, "reference")
    last = next(answer for answer in answers if answer.best.HasField("evidence"))
    assert (last.best.params["MODE"], last.HasField("stand_in")) == ("1", False)
    assert last.revision != first.revision
    answers.cancel()
    eventually(hone.idle)
    (promotion,) = hone("history", "twice")["promotions"]
    assert (promotion["origin"], promotion["params"]) == ("JOB_ORIGIN_MISS", {"MODE": "1"})
    assert "× over the default" in hone.run("history", "twice").stdout


def test_a_flood_of_sizes_is_answered_by_a_few_jobs_within_the_constraints(hone, api, tmp_path):
    even_only = {
        "[strategies.params]": 'constraints = ["MODE != 1 or n % 2 == 0"]\n[strategies.params]'
    }
    hone("tune", write(tmp_path / "w", edits=even_only), "--size=n=65536")
    hone("tune", "twice", "--size=n=7", "--detach")
    sizes = random.Random(1).sample(range(1000, 100_000), 1000)
    for n in sizes:
        best = api("GetBest", study=sized(n)).best
        assert best.plan.launches[0].arguments[2].scalar.integer == n
        assert n % 2 == 0 or best.params["MODE"] != "1"
    assert len(hone("jobs")["jobs"]) <= 9
    assert "miss" in hone.run("jobs").stdout
    hone("cancel", "--all")
    assert hone.idle()


def test_a_neighbors_winner_that_is_wrong_here_is_never_called_checked(hone, api, tmp_path):
    folder = write(tmp_path / "w", "if (i < n / 512 * 512) " + RIGHT)
    assert hone("tune", folder, "--size=n=65536")["best"]["params"] == {"MODE": "1"}
    answers = api("WatchBest", study=sized(65500))
    first = next(answers).best
    assert (first.params["MODE"], first.checked, first.neighbor_sizes) == ("1", False, {"n": 65536})
    assert next(answer for answer in answers if answer.best.checked).best.params["MODE"] != "1"
    answers.cancel()
    assert hone.by_mode("twice", "--size=n=65500")[1]["status"] == "TRIAL_STATUS_WRONG_RESULT"


def test_a_lasting_shift_retunes_once_and_an_outlier_does_not(hone, api, tmp_path):
    hone("tune", write(tmp_path / "w"))
    study = sized(65533)
    answer = api("GetBest", study=study)
    assert not report(api, study, answer.best, 50, 1).drifted
    receipt = report(api, study, answer.best, 1, 100)
    assert (receipt.drifted, receipt.revision, receipt.error) == (False, answer.revision, "")
    assert hone.idle()
    assert report(api, study, answer.best, 50, 2).drifted
    eventually(hone.idle)
    assert not report(api, study, answer.best, 50, 2).drifted
    origins = [promotion["origin"] for promotion in hone("history", "twice")["promotions"]]
    assert origins == ["JOB_ORIGIN_REQUEST", "JOB_ORIGIN_DRIFT"]
    assert hone("best", "twice")["best"]["live_profile"]["sample_count"] == 151
    assert "no trial" in report(api, sized(5), answer.best, 1, 1).error


def test_a_sweep_is_queued_resumes_after_a_stop_and_then_frees_the_device(hone, tmp_path):
    hone.env["HONE_IDLE_TIME"] = "0.2"
    folder = write(tmp_path / "w")
    jobs = hone("tune", folder, "--sweep=n=[2**k for k in range(6, 9)]", "--trials=1", "--detach")[
        "jobs"
    ]
    assert [job["study"]["sizes"]["n"] for job in jobs] == ["64", "128", "256"]
    assert hone("cancel", jobs[1]["id"])["jobs"][0]["state"] == "JOB_STATE_CANCELLED"
    hone("stop")
    eventually(hone.idle)
    states = {job["id"]: job["state"] for job in hone("jobs", "--all")["jobs"]}
    assert [states[job["id"]][10:] for job in jobs] == ["DONE", "CANCELLED", "DONE"]
    eventually(lambda: hone.processes("hone-worker") == [])
    results = hone("tune", folder, "--sweep=n=64,256", "--trials=0")["results"]
    assert [result["study"]["sizes"]["n"] for result in results] == ["64", "256"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tune", "reduce", "--sweep=n"], "NAME=LIST"),
        (["tune", "reduce", "--sweep=n=range(1000)"], "1 to 256"),
        (["tune", "reduce", "--sweep=n=1.5"], "whole number"),
        (["tune", "reduce", "--sweep=n=1,2", "--size=n=3"], "given twice"),
        (["cancel"], "--all"),
        (["cancel", "12"], "no job 12"),
    ],
)
def test_bad_usage_names_its_cause(hone, arguments, message):
    assert message in hone.fails(2, *arguments)


def test_watchers_are_bounded_and_those_that_vanish_leave_nothing(hone, api):
    def watch():
        answers = api("WatchBest", study={"workload": "reduce"}, no_tune=True)
        next(answers)
        return answers

    def threads():
        return len(list(Path(f"/proc/{daemon}/task").iterdir()))

    watchers = [watch() for _ in range(256)]
    with pytest.raises(grpc.RpcError) as refusal:
        watch()
    assert refusal.value.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    assert api("GetBest", study={"workload": "reduce"}, no_tune=True).best.strategy
    (daemon,) = hone.processes("honed")
    assert threads() > len(watchers)
    api.channel.close()
    eventually(lambda: threads() < 50)
