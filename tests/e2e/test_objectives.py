"""The end-to-end objective with its bands, and the energy objective."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest
from applications import ROOT, SMOOTH
from workloads import RIGHT, write

from hone import Client

END_TO_END = ("--objective", "end-to-end")


def with_bands(counts):
    return {"[reference]": f'[bands]\nsize = "n"\ncounts = {counts}\n[reference]'}


def by_bands(hone, *study):
    return {int(t["params"]["bands"]): t for t in hone("trials", *study, *END_TO_END)["trials"]}


def test_uneven_bands_with_a_halo_match_the_whole_in_a_study_of_their_own(hone, tmp_path):
    tuned = hone("tune", SMOOTH, *END_TO_END)
    assert tuned["study"]["objective"] == "OBJECTIVE_END_TO_END"
    assert len(tuned["best"]["plan"]["bands"]) == int(tuned["best"]["params"]["bands"])
    statuses = {count: trial["status"] for count, trial in by_bands(hone, SMOOTH).items()}
    assert statuses == dict.fromkeys((1, 2, 7), "TRIAL_STATUS_OK")
    assert ", end to end" in hone.run("best", SMOOTH, *END_TO_END).stdout

    hone("export", tmp_path / "archive")
    hone("stop")
    shutil.rmtree(hone.home)
    hone("import", tmp_path / "archive")
    for size, provenance in (("rows=101", "TUNED"), ("rows=110", "NEIGHBOR")):
        study = ("best", SMOOTH, "--size", size)
        assert hone(*study, *END_TO_END)["best"]["provenance"].endswith(provenance)
        assert hone(*study, "--warm")["best"]["provenance"].endswith("DEFAULT")


def test_stages_are_timed_in_a_trials_own_bands_or_else_in_one(hone):
    hone("tune", SMOOTH, *END_TO_END)
    hone("pin", SMOOTH, *END_TO_END, "--trial", by_bands(hone, SMOOTH)[7]["id"])
    hone("tune", SMOOTH)
    for objective, bands in ((END_TO_END, 7), ((), 1)):
        stages = hone("profile", SMOOTH, *objective)["timings"]
        assert stages["bands"] == bands
        assert stages["upload_ms"] > 0
        assert 0 < stages["kernel_ms"] < stages["upload_ms"] + stages["compute_ms"]


def test_a_halo_that_is_too_short_is_a_wrong_result(hone, tmp_path):
    manifest = shutil.copytree(SMOOTH, tmp_path / "smooth") / "workload.toml"
    manifest.write_text(manifest.read_text().replace('halo = "reach"', 'halo = "reach - 1"'))
    assert hone("tune", manifest, *END_TO_END)["best"]["params"] == {"bands": "1"}
    trials = by_bands(hone, manifest)
    assert {trials[2]["status"], trials[7]["status"]} == {"TRIAL_STATUS_WRONG_RESULT"}
    assert trials[2]["detail"].startswith("x[245] is ")  # The last row before the seam.
    assert "the halo in [bands] is too short" in trials[2]["detail"]


@pytest.mark.parametrize(
    ("fault", "status"),
    [
        ("if (i == 0) y[n] = 1;", "OUT_OF_BOUNDS"),
        ("((__global float*)x)[i] = 0;", "INPUT_MODIFIED"),
    ],
)
def test_each_band_is_guarded(hone, tmp_path, fault, status):
    edits = with_bands([3]) | {"[0, 1, 2]": "[2, 1]", "65533": "192"}
    folder = write(tmp_path / "w", mode1=RIGHT + fault, edits=edits)
    hone("tune", folder, *END_TO_END)
    assert hone.by_mode(folder, *END_TO_END)[1]["status"] == f"TRIAL_STATUS_{status}"


def test_large_bands_at_odd_addresses_are_copied_exactly(tuner, tmp_path):
    x = np.random.default_rng(0).random(400_003, np.float32)
    edits = with_bands([2]) | {
        "[0, 1, 2]": "[1]",
        "65533": str(x.size),
        'fill = "uniform(-1, 1)"': 'file = "x.npy"',
        'role = "out"': 'role = "out"\nexpected = "y.npy"',
    }
    folder = write(tmp_path / "w", mode1=RIGHT, edits=edits)
    np.save(folder / "x.npy", x)
    np.save(folder / "y.npy", 2 * x)
    y = np.zeros_like(x)
    with Client(cl.Context(cl.get_platforms()[0].get_devices()[:1])) as client:
        # With no reference, this waits until the worker's own run has matched the expected data.
        assert client.run_on_host(folder, {}, {"x": x, "y": y}).params["bands"] == "2"
    np.testing.assert_array_equal(y, 2 * x)


def test_conv2d_cuts_an_image_that_is_longer_than_its_result(hone, tmp_path):
    manifest = shutil.copytree(ROOT / "kernels/conv2d", tmp_path / "conv2d") / "workload.toml"
    manifest.write_text(manifest.read_text().replace("[bands]", "[bands]\ncounts = [3]"))
    best = hone("tune", manifest, "--size", "rows=50,cols=32", *END_TO_END, "--trials", 1)["best"]
    assert best["checked"]
    images = [int(band["slices"][0]["size_bytes"]) for band in best["plan"]["bands"]]
    assert images == [4 * (rows + 6) * 38 for rows in (16, 17, 17)]


def test_data_beyond_the_largest_allocation_runs_in_bands(hone, tmp_path):
    hone.env["POCL_MEMORY_LIMIT"] = "1"
    n = int(hone("devices")["devices"][0]["max_allocation_bytes"]) // 8 + 1
    edits = with_bands([8]) | {
        "[0, 1, 2]": "[1]",
        "65533": str(n),
        'shape = ["n"]\nrole = "in"': 'shape = [1]\nrole = "in"',
        "uniform(-1, 1)": "3",
        'role = "out"': 'role = "inout"\nfill = "i"',
    }
    body = "y[i] *= x[0];"
    folder = write(tmp_path / "w", mode1=body, right=body, edits=edits, element="long")
    assert "--objective end-to-end" in hone.run("tune", folder).stderr
    done = hone.run("tune", folder, *END_TO_END)
    assert "bands=8" in done.stdout, done.stderr
    assert "the reference runs in bands too: 2 of them" in done.stdout


def test_energy_is_refused_at_once_without_a_counter(hone):
    for command in ("tune", "best"):
        assert "has no energy counter" in hone.fails(1, command, SMOOTH, "--objective", "energy")
    assert hone.idle()


def test_energy_is_the_counters_power_over_a_runs_time(hone, tmp_path):
    source = Path(__file__).with_name("steady_nvml.c")
    subprocess.run(
        ["cc", "-shared", "-fPIC", source, "-o", tmp_path / "libnvidia-ml.so.1"], check=True
    )
    hone.env["LD_LIBRARY_PATH"] = str(tmp_path)
    study = (SMOOTH, "--objective", "energy")
    profile = hone("tune", *study)["best"]["profile"]
    assert profile["energy"]["watts"] == pytest.approx(150, rel=0.2)
    assert "J a run" in hone.run("best", *study).stdout
