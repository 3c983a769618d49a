"""The protocol's rules: codes, pages, limits and streams."""

import re
from itertools import pairwise
from pathlib import Path

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from workloads import HANG, write

Code = grpc.StatusCode


def test_health(api):
    for service in ("", "hone.v1.Hone"):
        request = health_pb2.HealthCheckRequest(service=service)
        reply = health_pb2_grpc.HealthStub(api.channel).Check(request)
        assert reply.status == health_pb2.HealthCheckResponse.SERVING


def test_every_field_has_a_comment():
    files = list((Path(__file__).parents[2] / "proto/hone/v1").glob("*.proto"))
    assert files
    for path in files:
        for above, line in pairwise(path.read_text().splitlines()):
            if re.search(r" = \d+;|^\s*(rpc|message|enum) ", line):
                assert above.strip().startswith("//"), f"{path.name}: {line}"


def test_status_codes(api, tmp_path):
    sgemm = {"workload": "sgemm"}
    elsewhere = write(tmp_path / "w") / "workload.toml"
    manifest_only = [{"path": "workload.toml", "content": elsewhere.read_bytes()}]
    cases = [
        (Code.NOT_FOUND, "GetBest", {"study": {"workload": "nothing"}}),
        (Code.NOT_FOUND, "GetDevice", {"device": "7"}),
        (Code.INVALID_ARGUMENT, "GetBest", {"study": {**sgemm, "sizes": {"m": -1}}}),
        (Code.OUT_OF_RANGE, "GetBest", {"study": {**sgemm, "sizes": {"m": 10**9}}}),
        (Code.INVALID_ARGUMENT, "ListTrials", {"study": sgemm, "page_token": "?"}),
        (Code.INVALID_ARGUMENT, "Tune", {"study": sgemm, "options": {"budget": {"seconds": -1}}}),
        (Code.INVALID_ARGUMENT, "RegisterWorkload", {"chunks": manifest_only}),
        (Code.INVALID_ARGUMENT, "RegisterWorkload", {"manifest_path": str(elsewhere)}),
        (Code.RESOURCE_EXHAUSTED, "GetBest", {"study": {"workload": "x" * (9 << 20)}}),
    ]
    for code, name, fields in cases:
        with pytest.raises(grpc.RpcError) as caught:
            list(api(name, **fields))
        assert caught.value.code() == code, (name, caught.value.details())


def test_lists_are_paged(api, tmp_path):
    study = {"workload": api.register(write(tmp_path / "w"))}
    list(api("Tune", study=study))
    pages = api.pages("ListTrials", study=study, page_size=2)
    assert [len(page.trials) for page in pages] == [2, 1]
    assert pages[0].trials[0].params == {"MODE": "0"}
    assert all(trial.samples for page in pages for trial in page.trials)
    names = [[w.name for w in page.workloads] for page in api.pages("ListWorkloads", page_size=3)]
    assert {len(page) for page in names[:-1]} == {3}
    listed = [name for page in names for name in page]
    assert listed == sorted(set(listed))
    assert {"reduce", "sgemm", "transpose", "twice"} <= set(listed)


def test_two_manifests_of_one_name_keep_their_own_answers(api, tmp_path):
    first = api.register(write(tmp_path / "a"))
    second = api.register(write(tmp_path / "b", edits={"[0, 1, 2]": "[0, 2]"}))
    for workload in (first, second):
        list(api("Tune", study={"workload": workload}))
    modes = [
        api("GetBest", study={"workload": workload}).best.params["MODE"]
        for workload in (first, second, "twice")
    ]
    assert modes == ["1", "2", "2"]


def test_many_clients_share_a_device_in_turn_and_equal_requests_share_a_job(api, tmp_path):
    hanging = {"workload": api.register(write(tmp_path / "hang", HANG))}
    blocker = api("Tune", study=hanging, options={"timeout": {"seconds": 3600}})
    next(blocker)
    workload = api.register(write(tmp_path / "w"))
    sizes = [*range(1001, 1008), *[1000] * 32]
    options = {"trial_limit": 2, "search": "SEARCH_METHOD_EXHAUSTIVE"}
    calls = [
        api("Tune", study={"workload": workload, "sizes": {"n": n}}, options=options) for n in sizes
    ]
    assert all(next(call).accepted.jobs_ahead > 0 for call in calls)
    blocker.cancel()

    jobs = [list(call)[-1].result.job for call in calls]
    assert len({job.job_id for job in jobs[7:]}) == 1
    spans = {
        (
            job.start_time.ToNanoseconds(),
            job.search_time.ToNanoseconds() + job.confirm_time.ToNanoseconds(),
        )
        for job in jobs
    }
    assert len(spans) == 8
    assert all(start + length <= later for (start, length), (later, _) in pairwise(sorted(spans)))
