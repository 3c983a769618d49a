"""The comparison rejects decoys, and a candidate is checked as an application uses it."""

import numpy as np
import pytest
from test_faults import INOUT, SCRATCH, expect_fault
from workloads import REFERENCE_TABLE, RIGHT, write

UPDATE = "y[i] -= 5e-5f * x[i];"
OBJECTIVES = pytest.mark.parametrize("objective", ["time", "end-to-end"])


def stating(tolerance, edits=None):
    edits = edits or {'role = "out"': 'role = "out"'}
    return {old: f"{new}\n{tolerance}" for old, new in edits.items()}


def winner(hone, folder, *flags):
    return int(hone("tune", folder, "--search=exhaustive", *flags)["best"]["params"]["MODE"])


# Each is the right kernel, with a gap for a wrong factor, and the output's size.
UNEVEN_OUTPUTS = {
    "mostly_a_sentinel": ("y[i] = x[i] > -0.5f ? FLT_MAX : {} * (100 + x[i]);", 65533),
    "a_modest_sentinel": ("y[i] = x[i] > -0.5f ? -9999 : {} * (3 + x[i]);", 65533),
    "a_single_hit": ("y[i] = i != 700001 ? FLT_MAX : {} * (100 + x[i]);", 1000003),
    "one_kind_of_hit": ("y[i] = x[i] > -0.5f ? FLT_MAX : {} * 100;", 65533),
    "two_orders": ("y[i] = x[i] > -0.5f ? 1e30f * (2 + x[i]) : {} * (100 + x[i]);", 65533),
}


@pytest.mark.parametrize("name", UNEVEN_OUTPUTS)
def test_the_default_tolerance_dwarfs_no_part_of_the_output(hone, tmp_path, name):
    code, n = UNEVEN_OUTPUTS[name]
    right = code.format("1.0f")
    edits = {"n = 65533": f"n = {n}", "[0, 1, 2]": "[2, 1]"}
    folder = write(tmp_path / "w", code.format("1.01f"), code.format("1.000001f"), right, edits)
    assert winner(hone, folder) == 2
    assert hone.by_mode(folder)[1]["status"] == "TRIAL_STATUS_WRONG_RESULT"


# The default tolerance is 0.02 here, which these signals are within, just at, and just outside of.
@pytest.mark.parametrize("signal", [0.005, 0.01, 0.011, 0.06])
@pytest.mark.parametrize("data", ['fill = "uniform(-1, 1)"', 'file = "x.npy"'])
def test_a_large_offset_does_not_hide_a_small_signal(hone, tmp_path, signal, data):
    code = f"y[i] = i < 3000 ? 1 : 100 + {{}} * {signal}f * x[i];"
    edits = {'fill = "uniform(-1, 1)"': data, "[0, 1, 2]": "[2, 1]"}
    folder = write(tmp_path / "w", *map(code.format, ["1.3f", "1.000001f", "1.0f"]), edits)
    np.save(folder / "x.npy", np.linspace(-1, 1, 65533, dtype=np.float32))
    assert winner(hone, folder) == 2
    assert "was tightened" in hone.by_mode(folder)[1]["detail"]


def test_a_small_signal_is_not_hidden_by_offsets_that_differ(hone, tmp_path):
    code = "y[i] = 100 + i % 2 + {} * 0.03f * x[i];"
    folder = write(tmp_path / "w", *map(code.format, ["1.3f", "1.000001f", "1.0f"]))
    assert winner(hone, folder) == 2


def with_offsets(folder, mode1, right, before="[buffers.y]", edits=None):
    """Adds an input b from 100 to 200, which the kernels take after x."""
    table = '[buffers.b]\ntype = "float"\nshape = ["n"]\nrole = "in"\n'
    added = {before: f'{table}fill = "uniform(100, 200)"\n{before}', '"y", "x"': '"y", "x", "b"'}
    return write(folder, mode1, right, edits=added | (edits or {}), more=", __global float* b")


@OBJECTIVES
@pytest.mark.parametrize("before", ["[buffers.x]", "[buffers.y]"])
@pytest.mark.parametrize("wrong", ["y[i] = b[i];", "y[i] = b[i] + 0.01f * x[n - 1 - i];"])
def test_a_weak_input_is_not_hidden_by_a_strong_one(hone, tmp_path, objective, before, wrong):
    folder = with_offsets(tmp_path / "w", wrong, "y[i] = b[i] + 0.01f * x[i];", before=before)
    assert winner(hone, folder, "--objective", objective) == 2
    assert "was tightened" in hone.by_mode(folder, "--objective", objective)[1]["detail"]


def test_a_weak_input_is_not_hidden_by_a_scalar(hone, tmp_path):
    scalar = '[scalars.s]\ntype = "float"\nfill = "uniform(1, 2)"\n[reference]\n'
    edits = {"[reference]\n": scalar, '"y", "x"': '"y", "x", "s"'}
    code = "y[i] = s * (100 + i % 100 + {} * x[i]);"
    folder = write(
        tmp_path / "w", code.format("0.0f"), code.format("0.01f"), edits=edits, more=", float s"
    )
    assert winner(hone, folder) == 2


# MODE 1 is off by half of the default tolerance or less, and by more than a tightened one.
@pytest.mark.parametrize(
    ("signal", "n"), [(1e-4, 65533), (0.01, 16)], ids=["too_weak_to_show", "few_outputs"]
)
def test_a_weak_input_does_not_always_tighten(hone, tmp_path, signal, n):
    right = f"y[i] = b[i] + {signal}f * x[i];"
    edits = {"n = 65533": f"n = {n}", "[0, 1, 2]": "[1]"}
    assert (
        winner(hone, with_offsets(tmp_path / "w", right + "y[i] += 0.01f;", right, edits=edits))
        == 1
    )


# The bias stands out from the rounding of the shortest sum, and is lost in that of the longest.
@pytest.mark.parametrize("terms", [32768, 65536, 131072, 262144])
def test_a_long_sum_with_a_bias_may_be_taken_in_another_order(hone, tmp_path, terms):
    loop = f"s = 0; for (int k = 0; k < {terms}; k++) s += x[k * 64 + i]; y[i] = s + b[i] / 100;"
    edits = {
        "n = 65533": "n = 64",
        'x]\ntype = "float"\nshape = [': f'x]\ntype = "float"\nshape = [{terms}, ',
        "uniform(-1, 1)": "uniform(0, 0.5)",
    }
    folder = with_offsets(tmp_path / "w", "double " + loop, "float " + loop, edits=edits)
    for seed in range(1, 5):
        done = hone.run("try", folder, "--param", "MODE=1", "--seed", seed)
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("n", [1, 16])
def test_a_few_sums_keep_room_for_their_rounding(hone, tmp_path, n):
    # Other inputs are at most 6 times outside the tolerance, and MODE 1 is 0.7 of it off.
    code = "y[i] = 100 + 0.06f * x[i] + {};"
    edits = {"n = 65533": f"n = {n}", "[0, 1, 2]": "[1]"}
    folder = write(tmp_path / "w", code.format("0.014f"), code.format(0), edits=edits)
    assert winner(hone, folder, "--seed", 1) == 1


def test_the_rounding_in_a_constant_output_is_not_taken_for_a_signal(hone, tmp_path):
    edits = {'fill = "uniform(-1, 1)"': 'file = "x.npy"', "[0, 1, 2]": "[1]"}
    folder = write(tmp_path / "w", "y[i] = 1;", "y[i] = 1 + 5e-6f * x[i];", edits=edits)
    np.save(folder / "x.npy", np.linspace(-1, 1, 65533, dtype=np.float32))
    assert winner(hone, folder) == 1


@OBJECTIVES
@pytest.mark.parametrize("wrong", ["", "y[i] -= 4e-5f * x[i];"])
def test_an_inout_buffer_is_judged_by_its_change(hone, tmp_path, objective, wrong):
    folder = write(tmp_path / "w", wrong, "y[i] = fma(-5e-5f, x[i], y[i]);", UPDATE, INOUT)
    assert winner(hone, folder, "--objective", objective) == 2


@pytest.mark.parametrize("step", [5e-5, 1.2e-4, 3e-4])
def test_a_default_rtol_beside_a_stated_atol_is_tightened(hone, tmp_path, step):
    wrong, right = (f"y[i] -= {share} * {step}f * x[i];" for share in ("0.7f", "1"))
    folder = write(tmp_path / "w", wrong, right, edits=stating("atol = 1e-7", INOUT))
    expect_fault(hone, folder, "WRONG_RESULT", "was tightened")


@pytest.mark.parametrize(
    ("right", "edits", "message"),
    [
        (RIGHT, stating("atol = 5"), "writes only zeros; lower its atol"),
        (UPDATE, stating("rtol = 1e-3", INOUT), "does nothing; lower its rtol"),
    ],
)
def test_a_stated_tolerance_without_teeth_is_refused(hone, tmp_path, right, edits, message):
    error = hone.fails(1, "tune", write(tmp_path / "w", right, right, edits=edits))
    assert "workload.toml:" in error
    assert f"the tolerance of buffer y would pass a kernel that {message}" in error


@pytest.mark.parametrize(
    ("code", "edits"), [("y[i] = 0;", None), ("y[i] = 7;", None), (";", INOUT)]
)
def test_constant_outputs_and_idle_references_are_not_refused(hone, tmp_path, code, edits):
    assert winner(hone, write(tmp_path / "w", code, code, edits=edits)) == 1


def test_on_data_that_shows_nothing_only_the_default_wins(hone, tmp_path):
    folder = write(tmp_path / "w", "y[i] = 0;", edits={'fill = "uniform(-1, 1)"': 'file = "x.npy"'})
    np.save(folder / "x.npy", np.zeros(65533, np.float32))
    shown = hone.run("tune", folder, "--search=exhaustive").stdout
    assert "winner      modes MODE=0" in shown
    assert "only the default candidate can win" in shown
    assert "one data set" in shown


@OBJECTIVES
def test_state_that_is_kept_in_scratch_shows_on_the_second_run(hone, tmp_path, objective):
    cached = "if (s[2 * i] != 1) { s[2 * i] = 1; s[2 * i + 1] = 2 * x[i]; } y[i] = s[2 * i + 1];"
    edits = {old: new.replace('["n"]', '["n", 2]') for old, new in SCRATCH.items()}
    folder = write(tmp_path / "w", cached, edits=edits)
    source = folder / "candidate.cl"
    source.write_text(source.read_text().replace("int n)", "int n, __global float* s)"))
    assert winner(hone, folder, "--objective", objective) == 2
    assert (
        "as the last run left them" in hone.by_mode(folder, "--objective", objective)[1]["detail"]
    )


@pytest.mark.parametrize(
    ("element", "fold"), [("uint", "min"), ("int", "max"), ("uchar", "min"), ("float", "fmin")]
)
def test_a_single_extreme_that_nothing_resets_fails(hone, tmp_path, element, fold):
    wrong = f"y[i] = i == 5 ? {fold}(y[i], x[i]) : x[i];"
    edits = {"uniform(-1, 1)": "randint(1, 9)"}
    assert winner(hone, write(tmp_path / "w", wrong, "y[i] = x[i];", None, edits, element)) == 2


def test_local_memory_starts_dirty(hone, tmp_path):
    wrong = "__local volatile float t[64]; y[i] = 2 * x[i] + t[get_local_id(0)];"
    folder = write(tmp_path / "w", wrong)
    expect_fault(hone, folder, "WRONG_RESULT", "should be")


def test_a_reference_that_has_failed_is_not_handed_out(hone, api, tmp_path):
    folder = write(tmp_path / "w", reference=RIGHT + "if (i == 0) y[-1] = 0;")
    assert "the reference failed (OUT_OF_BOUNDS)" in hone.fails(1, "tune", folder)
    answer = api("GetBest", study={"workload": "twice"})
    assert "OUT_OF_BOUNDS" in answer.failure
    assert not answer.HasField("best")
    assert not answer.HasField("stand_in")


def test_a_pin_takes_the_checks_that_a_winner_does(hone, tmp_path):
    # MODE 0 is right on the garbage that its first check starts with, and loses the final.
    right = "y[i] = MODE == 0 && i == 0 && y[0] == 0 ? 1 : 2 * x[i];"
    folder = write(tmp_path / "w", right=right, reference=RIGHT)
    assert winner(hone, folder) == 1
    trials = hone.by_mode(folder)
    assert "has now failed (WRONG_RESULT)" in hone.fails(
        1, "pin", folder, "--trial", trials[0]["id"]
    )
    assert (
        hone("pin", folder, "--trial", trials[2]["id"])["best"]["verification"]["recheck_count"]
        >= 6
    )


def test_without_a_reference_a_dispute_is_settled_by_naming_a_candidate(hone, tmp_path):
    edits = {REFERENCE_TABLE: "", "[0, 1, 2]": "[1, 0, 2]"}
    folder = write(tmp_path / "w", "y[i] = i == 9 ? 0 : 2 * x[i];", edits=edits)
    for command in ("tune", "best"):
        assert "2 candidates, where MODE is 0 or 2: y[9] is" in hone.fails(1, command, folder)
    assert "MODE has no value 3" in hone.fails(2, "tune", folder, "--reference", "MODE=3")
    assert 'did you mean "MODE"' in hone.fails(2, "tune", folder, "--reference", "MOD=0")
    assert winner(hone, folder, "--reference", "MODE=0") == 2

    # It is remembered across an edit, at other sizes, and in an archive.
    with (folder / "candidate.cl").open("a") as source:
        source.write("// edited\n")
    assert winner(hone, folder, "--size", "n=4099") == 2
    hone.run("export", tmp_path / "results.hone")
    hone("forget", "twice")
    hone("import", tmp_path / "results.hone")
    best = hone("best", folder, "--size", "n=4099")["best"]
    assert (best["reference"], best["params"]) == ("REFERENCE_KIND_NAMED_CANDIDATE", {"MODE": "2"})


def test_without_a_reference_a_default_that_leaves_outputs_unwritten_gives_way(hone, tmp_path):
    edits = {REFERENCE_TABLE: "", "[0, 1, 2]": "[1, 0, 2]"}
    assert winner(hone, write(tmp_path / "w", "if (i < n - 8) " + RIGHT, edits=edits)) == 2
