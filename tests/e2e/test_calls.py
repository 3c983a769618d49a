"""Scalars, prepared data, offsets, loops, images and structs are checked as strictly as buffers."""

import call_workloads as workloads
import numpy as np
import pytest
from call_workloads import COMPACTION, GATED, PICTURE, PIXEL, SMOOTHING, write

SEARCH = ("--search=exhaustive", "--timeout=60s")


def verdicts(hone, folder, *options):
    """Each mode's status and the first line of its detail."""
    hone.env["HONE_RACE_CHECK"] = "on"
    result = hone("tune", folder, *SEARCH, *options)
    if not options:
        assert result["best"]["verification"]["race_check"]["result"] == "RACE_CHECK_RESULT_PASSED"
    return {
        mode: (trial["status"].removeprefix("TRIAL_STATUS_"), trial["detail"].partition("\n")[0])
        for mode, trial in hone.by_mode(folder, *options).items()
    }


def check(found, expected):
    assert set(found) == set(expected)
    for mode, (status, text) in expected.items():
        assert found[mode][0] == status, found
        assert text in found[mode][1], found


def test_ignoring_an_argument_or_writing_to_a_constant_fails(hone, tmp_path):
    folder = write(tmp_path / "w", *GATED, [0, 1, 3, 5, 6, 8, 9])
    expected = {
        0: ("OK", ""),
        1: ("WRONG_RESULT", "y["),
        3: ("WRONG_RESULT", "y["),
        5: ("INPUT_MODIFIED", "the input w["),
        6: ("INPUT_MODIFIED", "the prepared buffer count"),
        8: ("OUT_OF_BOUNDS", "it wrote places["),
        9: ("LAUNCH_FAILED", "count[1] gives prepared buffer places an extent of -4"),
    }
    check(verdicts(hone, folder), expected)
    assert float(hone("best", folder)["best"]["prepare_time"][:-1]) > 0
    assert "preparing" in hone.run("best", folder).stdout


@pytest.mark.parametrize(
    ("mode", "text"),
    [
        (2, "y["),
        (4, "y["),
        (7, "y["),
        (10, "may only read a prepared buffer"),
        (14, "y["),
        (15, "y["),
    ],
)
def test_a_fault_that_one_check_may_miss_never_wins(hone, tmp_path, mode, text):
    hone.env["HONE_RACE_CHECK"] = "on"
    folder = write(tmp_path / "w", *GATED, [mode], {"n = 1000": "n = 20000"})
    assert text in hone.fails(1, "tune", folder, *SEARCH)


@pytest.mark.parametrize("options", [[], ["--objective=end-to-end"]])
def test_an_unordered_output_must_keep_every_row_whole(hone, tmp_path, options):
    found = verdicts(hone, write(tmp_path / "w", *COMPACTION, range(5)), *options)
    wrong = ("WRONG_RESULT", "with the rows sorted")
    check(found, {0: ("OK", ""), 1: ("OK", ""), 2: wrong, 3: wrong, 4: wrong})


def test_an_output_that_is_always_empty_is_refused(hone, tmp_path):
    folder = write(tmp_path / "w", *COMPACTION, edits={"uniform(-1, 1)": "uniform(-2, -1)"})
    assert "the valid part of buffer roots is empty" in hone.fails(1, "tune", folder, *SEARCH)


def test_a_partial_output_must_keep_what_the_reference_leaves(hone, tmp_path):
    found = verdicts(hone, write(tmp_path / "w", *SMOOTHING, range(4)))
    expected = {
        0: ("OK", ""),
        1: ("WRONG_RESULT", "it wrote v[0], which the reference leaves untouched"),
        2: ("WRONG_RESULT", "v[501]"),
        3: ("WRONG_RESULT", "v["),
    }
    check(found, expected)


@pytest.mark.parametrize("options", [[], ["--objective=end-to-end"]])
def test_images_and_structs_are_compared_without_their_padding(hone, tmp_path, options):
    found = verdicts(hone, write(tmp_path / "w", *PICTURE, [0, 1, 2, 4, 5, 6]), *options)
    expected = {
        0: ("OK", ""),
        1: ("OK", ""),
        2: ("WRONG_RESULT", "target[3]"),
        4: ("WRONG_RESULT", "target[12]"),
        5: ("WRONG_RESULT", "pixels.span.high[2]"),
        6: ("WRONG_RESULT", "pixels.weights[1]"),
    }
    check(found, expected)


@pytest.mark.parametrize("workload", [GATED, SMOOTHING, PICTURE])
def test_a_profile_has_all_its_records(hone, tmp_path, workload):
    folder = write(tmp_path / "w", *workload)
    hone("tune", folder, *SEARCH)
    profile = hone("profile", folder)
    assert int(profile["execution_stats"]["device_stores"]) > 0
    assert profile["timings"]["compute_ms"] > 0


@pytest.mark.parametrize(
    ("old", "new", "text"),
    [
        ('gain = "float" }', 'gain = "double" }', "that type has 8 bytes, but Settings has 16"),
        ('"float[2]"', '"float[9]"', "that type has 48 bytes, but [structs.Pixel] has 80"),
        ('tint = { type = "float4"', 'tint = { type = "float2"', "give it the type float4"),
        ('"sampler(clamp_to_edge, nearest)"', '"int(0)"', "pass sampler(...)"),
        (', image = "rgba"', "", "give that `image = true`"),
    ],
)
def test_an_argument_of_another_type_is_named(hone, tmp_path, old, new, text):
    folder = write(tmp_path / "w", *PICTURE, edits={old: new})
    assert text in hone.fails(1, "tune", folder, *SEARCH)


def test_structs_come_from_a_file_with_any_padding(hone, tmp_path):
    packed = np.dtype([(name, PIXEL[name]) for name in PIXEL.names])
    values = np.zeros((24, 40), packed)
    values["weights"] = np.random.default_rng(0).uniform(size=(24, 40, 2))
    fill = PICTURE[0].partition('"inout"\npixels.')[2].partition("\n")[0]
    folder = write(tmp_path / "w", *PICTURE, edits={fill: 'file = "pixels.npy"'})
    studies = set()
    for dtype in (packed, PIXEL, PIXEL.newbyteorder()):
        np.save(folder / "pixels.npy", values.astype(dtype))
        studies.add(hone("best", folder)["study"]["id"])
    assert len(studies) == 1
    np.save(folder / "pixels.npy", values[["bright", "colour"]])
    assert "do not have the fields of Pixel" in hone.fails(2, "check", folder)
    values.dtype.names = ["weights", "colour", "low", "high", "bright"]
    np.save(folder / "pixels.npy", values)
    assert "do not have the fields of Pixel" in hone.fails(2, "check", folder)


def test_the_fourth_lane_is_padding_if_the_reference_takes_three(hone, tmp_path):
    manifest = """
name = "lanes"
[buffers]
y = { type = "float", shape = [64, 4], role = "inout", fill = "uniform(1, 2)" }
[reference]
source = "kernels.cl"
launches = [{ kernel = "twice", global = [64], args = ["y"] }]
[[strategies]]
name = "same"
source = "kernels.cl"
params = { MODE = $MODES }
launches = [{ kernel = "twice", global = [64], args = ["y"] }]
"""
    source = """
#if MODE < 0
kernel void twice(global $TYPE* y) { y[get_global_id(0)] *= 2; }
#else
kernel void twice(global float4* y) { y[get_global_id(0)] *= (float4)(2, 2, 2 + MODE, 7); }
#endif
"""
    three = write(tmp_path / "three", manifest, source.replace("$TYPE", "float3"), [0, 1])
    check(verdicts(hone, three), {0: ("OK", ""), 1: ("WRONG_RESULT", "y[2]")})
    four = write(tmp_path / "four", manifest, source.replace("$TYPE", "float4"))
    assert "y[3]" in hone.fails(1, "tune", four, *SEARCH)


def test_each_dataset_is_a_study_and_together_they_are_a_range(hone, tmp_path):
    folder = workloads.with_datasets(tmp_path / "w")
    twin = hone("tune", folder, "--dataset=twin", *SEARCH)["study"]
    assert (twin["dataset"], twin["sizes"]) == ("twin", {"n": "700"})
    large = hone("best", folder, "--size=n=700")["study"]
    assert large["dataset"] == "large"
    assert large["id"] != twin["id"]
    assert 'did you mean "twin"' in hone.fails(2, "best", folder, "--dataset=twins")
    assert "no dataset of gated has these sizes" in hone.fails(2, "tune", folder, "--size=n=5")

    elsewhere = hone("best", folder, "--size=n=5")
    assert not elsewhere["best"]["checked"]
    assert not elsewhere["best"]["checked_in_range"]
    assert elsewhere["stand_in"]["plan"]["launches"][0]["kernel"] == "plain"
    assert len(hone("tune", folder, "--timeout=60s")["range"]["sizes"]) == 2
    assert hone("best", folder, "--size=n=5")["best"]["checked_in_range"]

    archive = tmp_path / "all.hone"
    hone("export", archive)
    hone("forget", "gated")
    hone("import", archive)
    assert hone("best", "gated", "--dataset=twin")["best"]["provenance"] == "PROVENANCE_TUNED"


def test_a_winner_must_pass_on_every_dataset_of_its_sizes(hone, tmp_path):
    folder = workloads.with_datasets(tmp_path / "w", [13])
    np.save(folder / "twin.npy", np.full(700, 7, "f4"))
    assert "on dataset twin, " in hone.fails(1, "tune", folder, "--dataset=large", *SEARCH)
    hone("tune", folder, "--dataset=small", *SEARCH)


def test_a_client_that_is_too_old_gets_the_reference_or_a_refusal(hone, api, tmp_path):
    launch = (
        'launches = [{ kernel = "keep", global = ["n"], args = ["x", "count", "roots", "places"'
    )
    manifest, source = COMPACTION
    head, _, tail = manifest.rpartition(launch)
    source = source.replace("places) {", "places\n#if MODE >= 0\n, global int* unused\n#endif\n) {")
    hone("tune", write(tmp_path / "w", f'{head}{launch}, "null"{tail}', source), *SEARCH)
    study = {"workload": "compaction"}
    assert api("GetBest", study=study, plan_version=1).best.plan.version == 1
    old = api("GetBest", study=study)
    assert not old.HasField("best")
    assert len(old.stand_in.plan.launches[0].arguments) == 4
    assert "upgrade" in old.notices[-1]
    with pytest.raises(Exception, match="too old for the best plan of spmv; upgrade"):
        api("GetBest", study={"workload": "spmv"})
