"""T1 inputs, and results as T4 and CSV."""

import csv
import gzip
import json
from importlib.metadata import distribution

import grpc
import jsonschema
import numpy as np
import pytest
from workloads import write

KERNEL = """\
#include "factor.h"
__kernel void add(__global float* y, __global const int* x) {
  const int i = get_global_id(0);
#ifdef kernel_tuner
  if (grid_size_x != get_num_groups(0)) return;
#endif
  y[i] += FACTOR * x[i] + WRONG;
}
"""


def validate(document, schema):
    """Against the published schema, which Kernel Tuner's package ships."""
    path = distribution("kernel_tuner").locate_file(f"kernel_tuner/schema/{schema}")
    jsonschema.validate(document, json.loads(path.read_text()))


def write_t1(folder, **changes):
    """y += 2x on 128 elements, which only WRONG = 0 gets right."""
    vector = {"MemoryType": "Vector", "Size": 128}
    raw = {"FillType": "BinaryRaw", "DataSource": "x.bin", "AccessType": "ReadOnly"}
    document = {
        "ConfigurationSpace": {
            "TuningParameters": [
                {"Name": "block_size_x", "Type": "uint", "Values": "[32]"},
                {"Name": "WRONG", "Type": "int", "Values": "[1, 0]"},
            ]
        },
        "KernelSpecification": {
            "Language": "OpenCL",
            "KernelName": "add",
            "KernelFile": "src/add.cl",
            "GlobalSize": {"X": "128"},
            "LocalSize": {"X": "block_size_x"},
            "Arguments": [
                {"Name": "y", "Type": "float", "FillType": "Constant", "FillValue": 5, **vector},
                {"Type": "int32", **vector, **raw},
            ],
            "ReferenceArguments": [
                {"Name": "r", "TargetName": "y", "FillType": "Generator", "DataSource": "5 + 2*i"}
            ],
            **changes,
        },
    }
    validate(document, "T1/1.0.0/input-schema.json")
    (folder / "src").mkdir(parents=True)
    (folder / "src/add.cl").write_text(KERNEL)
    (folder / "src/factor.h").write_text("#define FACTOR 2\n")
    np.arange(128, dtype=np.int32).tofile(folder / "x.bin")
    (folder / "add.json").write_text(json.dumps(document, indent=1), encoding="utf-8-sig")
    return folder / "add.json"


def test_a_t1_file_tunes_and_converts_to_the_same_study(hone, tuner, tmp_path, monkeypatch):
    file = write_t1(tmp_path / "t1")
    tuned = hone("tune", file)
    assert tuned["best"]["params"] == {"block_size_x": "32", "WRONG": "0"}
    assert "KTT's dialect" in hone.run("best", "add.json", cwd=file.parent).stderr
    monkeypatch.chdir(file.parent)
    assert tuner.best("add.json").params == tuned["best"]["params"]

    folder = tmp_path / "converted"
    hone("convert", file, folder)
    assert hone("best", folder)["best"] == tuned["best"]
    hone("convert", file, file.parent)
    (folder / "workload.toml").write_text("mine")
    assert "exists already" in hone.fails(2, "convert", file, folder)
    assert (folder / "workload.toml").read_text() == "mine"


def test_kernel_tuners_dialect_and_the_override_reach_the_daemon(hone, tmp_path):
    file = write_t1(tmp_path / "t1", ProblemSize=[128], GlobalSize={"X": "64"})
    hone("best", file, "--dialect=ktt")
    hone("stop")
    assert hone("best", "add")["best"]["plan"]["launches"][0]["global_size"] == ["64"]
    assert hone("tune", file)["best"]["plan"]["launches"][0]["global_size"] == ["128"]
    assert "only to a T1 file" in hone.fails(2, "best", "sgemm", "--dialect=kt")


def test_a_vulkan_file_is_counted_but_not_run(hone, api, tmp_path):
    file = write_t1(tmp_path / "t1", Language="Vulkan")
    assert hone("check", file)["candidate_count"] == "2"
    assert "Hone runs OpenCL and CUDA only" in hone.fails(2, "tune", file)
    assert "Hone runs OpenCL and CUDA only" in hone.fails(2, "convert", file, tmp_path / "out")
    chunks = [{"path": "a.json", "content": file.read_bytes()}]
    api("RegisterWorkload", manifest_path="a.json", chunks=chunks)
    assert api("CheckWorkload", workload="add").candidate_count == 2
    with pytest.raises(grpc.RpcError, match="Hone runs OpenCL and CUDA only"):
        api("GetBest", study={"workload": "add"})


def test_a_study_exports_as_t4_and_csv_that_replay_alike(hone, tmp_path):
    edits = {'"modes"': '"=1+1"', "MODE = [0, 1, 2]": 'MODE = [1, 2]\nstatus = ["-a,b"]'}
    study = ("--workload", write(tmp_path / "w", mode1="y[i] = 0;", edits=edits), "--size=n=99")
    table, t4 = tmp_path / "s.csv", tmp_path / "s.json"
    assert "no trials" in hone.fails(1, "export", table, "--csv", *study)
    assert "add --csv" in hone.fails(2, "export", table)
    median = hone("tune", *study[1:])["best"]["profile"]["median_time"]
    time_ms = pytest.approx(1e3 * float(median.removesuffix("s")))
    hone("export", table, "--csv", *study)
    hone("export", t4, "--t4", *study)

    document = json.loads(t4.read_text())
    validate(document, "T4/1.0.0/results-schema.json")
    results = {result["invalidity"]: result for result in document["results"]}
    assert results["correctness"]["status"] == "WRONG_RESULT"
    assert results["correct"]["configuration"] == {"MODE": 2, "status": "-a,b"}
    assert results["correct"]["measurements"] == [{"name": "time", "value": time_ms, "unit": "ms"}]

    rows = {row["status"]: row for row in csv.DictReader(table.read_text().splitlines())}
    assert (rows["ok"]["strategy"], rows["ok"]["param:status"]) == ("'=1+1", "'-a,b")
    assert (float(rows["ok"]["time_ms"]), rows["wrong_result"]["time_ms"]) == (time_ms, "")

    packed = tmp_path / "s.json.gz"
    packed.write_bytes(gzip.compress(t4.read_bytes()))
    assert hone("replay", packed) == hone("replay", table)
    assert hone.run("replay", table, "--history", packed).stderr == ""


def test_another_tuners_results_guide_a_real_search_and_a_replay(hone, tmp_path):
    folder = write(tmp_path / "w", edits={"MODE = [0, 1, 2]": 'MODE = "range(1000)"'})
    results = [
        {
            "configuration": {"MODE": mode, "fixed": 1},
            "times": {"runtimes": [1 + abs(mode - 617)]},
            "invalidity": "correct",
        }
        for mode in range(1000)
    ]
    past = tmp_path / "past.json.gz"
    past.write_bytes(gzip.compress(json.dumps({"results": results}).encode()))
    hone("tune", folder, "--size=n=99", "--trials=3", "--seed=1", "--history", past)
    assert any(abs(mode - 617) < 10 for mode in hone.by_mode(folder, "--size=n=99"))

    space = tmp_path / "space.csv"
    space.write_text("mode,time_ms\n" + "".join(f"{m},{1 + abs(m - 617)}\n" for m in range(1000)))
    for run in hone("replay", space, "--history", past, "--trials=2", "--seeds=2")["runs"]:
        assert any(abs(row - 617) < 10 for row in run["rows"])

    space.write_text("other,time_ms\n1,1\n")
    again = ("tune", folder, "--size=n=99", "--trials=0", "--history", space)
    assert "space.csv is not used" in hone.run(*again).stderr
    assert "only the model search" in hone.fails(2, *again, "--search=random")
