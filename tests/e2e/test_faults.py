"""A faulty candidate gets a status that names its fault, and the next one is not blamed."""

import pytest
from workloads import HANG, REFERENCE_TABLE, RIGHT, write

INOUT = {'role = "out"': 'role = "inout"\nfill = "uniform(1, 2)"'}
SCRATCH = {
    "[[strategies.launches]]": '[strategies.scratch.s]\ntype = "float"\nshape = ["n"]\n'
    "[[strategies.launches]]",
    '"x", "int(n)"': '"x", "int(n)", "s"',
}
DOUBLINGS = "".join(f"\n#define A{k + 1} A{k} A{k}" for k in range(50))

FAULTS = {
    "wrong": ("y[i] = 3 * x[i];", "WRONG_RESULT", "y[0] is"),
    "unwritten": ("if (i < n / 2) " + RIGHT, "WRONG_RESULT", "y[32766]"),
    "nan": ("y[i] = i == 7 ? NAN : 2 * x[i];", "WRONG_RESULT", "y[7] is nan"),
    "needs_zeros": ("y[i] += 2 * x[i];", "WRONG_RESULT", "y[0] is"),
    "multiplies_old_by_zero": ("y[i] = 0 * y[i] + 2 * x[i];", "WRONG_RESULT", "nan"),
    "max_with_old": ("y[i] = fmax(y[i], 2 * x[i]);", "WRONG_RESULT", "should be"),
    "near_miss": ("y[i] = 2.002f * x[i];", "WRONG_RESULT", "near miss"),
    "overrun": (RIGHT + "if (i < 4) y[n + i] = 1;", "OUT_OF_BOUNDS", "y[65533]"),
    "underrun": (RIGHT + "if (i == 0) y[-1] = 1;", "OUT_OF_BOUNDS", "y[-1]"),
    "copies_a_guard": (RIGHT + "if (i == 0) y[n] = x[n];", "OUT_OF_BOUNDS", "y[65533]"),
    "clobbers_input": (RIGHT + "((__global float*)x)[i] = 0;", "INPUT_MODIFIED", "x[0]"),
    "wild_write": (RIGHT + "if (i == 0) y[(long)n << 30] = 1;", "CRASHED", "SIGSEGV"),
    "build_error": ("y[i] = undeclared;", "BUILD_FAILED", "candidate.cl:5:"),
    "local_too_big": (
        "__local volatile float t[4 << 20]; t[i] = x[i]; y[i] = 2 * t[i];",
        "LAUNCH_FAILED",
        "local memory",
    ),
}


def expect_fault(hone, folder, status, detail, *flags):
    assert hone("tune", folder, "--search=exhaustive", *flags)["best"]["params"] == {"MODE": "2"}
    trials = hone.by_mode(folder)
    assert trials[0]["status"] == "TRIAL_STATUS_OK"
    assert trials[1]["status"] == "TRIAL_STATUS_" + status
    assert detail in trials[1]["detail"]
    assert "profile" not in trials[1]


@pytest.mark.parametrize("name", FAULTS)
def test_fault(hone, tmp_path, name):
    code, status, detail = FAULTS[name]
    expect_fault(hone, write(tmp_path / name, code), status, detail)


def test_launch_that_never_ends(hone, tmp_path):
    expect_fault(hone, write(tmp_path / "w", HANG), "TIMED_OUT", "a launch", "--timeout=3s")


def test_build_that_never_ends(hone, tmp_path):
    folder = write(tmp_path / "w", f"\n#define A0{DOUBLINGS}\nA50")
    expect_fault(hone, folder, "TIMED_OUT", "the build", "--timeout=3s")


def test_build_that_eats_memory(hone, tmp_path):
    hone.env["HONE_WORKER_MEMORY"] = "500"
    folder = write(tmp_path / "w", f"\n#define A0 ;{DOUBLINGS}\n#define F(a) a\nF(A50)")
    expect_fault(hone, folder, "CRASHED", "memory cap of 500 MiB", "--timeout=100s")


def test_compiling_between_launches_is_not_timed(hone, tmp_path):
    # From a cold cache, PoCL compiles each launch that no builder has tried as it comes to it.
    del hone.env["POCL_CACHE_DIR"]
    launch = '[[strategies.launches]]\nkernel = "candidate"\nglobal = [{}]\n{}\n'
    arguments = 'args = ["y", "x", "int(n)"]'
    second = {arguments: f"{arguments}\n" + launch.format(7, arguments), "n = 65533": "n = 4093"}
    folder = write(tmp_path / "w", edits=second)
    assert hone("tune", folder, "--search=exhaustive")["best"]["params"] == {"MODE": "1"}


def test_work_group_too_big(hone, tmp_path):
    folder = write(tmp_path / "w", edits={"[64]": '["8192 if MODE == 1 else 64"]'})
    expect_fault(hone, folder, "LAUNCH_FAILED", "work-group of 8192")


def test_inout_buffer_whose_old_value_is_forgotten(hone, tmp_path):
    folder = write(tmp_path / "w", RIGHT, right="y[i] += 2 * x[i];", edits=INOUT)
    expect_fault(hone, folder, "WRONG_RESULT", "y[0]")


@pytest.mark.parametrize(
    ("code", "status"),
    [
        ("s[i] += x[i]; y[i] = 2 * s[i];", "WRONG_RESULT"),
        (RIGHT + "s[i + 1] = 0;", "OUT_OF_BOUNDS"),
    ],
)
def test_scratch_is_poisoned_and_guarded(hone, tmp_path, code, status):
    folder = write(tmp_path / "w", code, edits=SCRATCH)
    source = folder / "candidate.cl"
    source.write_text(source.read_text().replace("int n)", "int n, __global float* s)"))
    expect_fault(hone, folder, status, "[")


def test_inout_buffers_are_restored_before_each_sample(hone, tmp_path):
    # Like a sort, MODE 1 is quick only on its own output.
    lazy = "for (volatile int s = 0; s < (y[i] > 0 ? 2000 : 0); s++) {} y[i] = -fabs(y[i]);"
    folder = write(tmp_path / "w", lazy, right="y[i] = -fabs(y[i]);", edits=INOUT)
    result = hone("tune", folder, "--size=n=8191")
    assert (result["best"]["params"], result["job"]["failures"]) == ({"MODE": "2"}, [])


def test_zeros_fail_at_any_scale_and_one_huge_value_loosens_nothing(hone, tmp_path):
    right = "y[i] = i == 0 ? 1e30f : 1e-20f * x[i];"
    folder = write(tmp_path / "w", "y[i] = i == 0 ? 1e30f : 0;", right)
    expect_fault(hone, folder, "WRONG_RESULT", "y[1] is 0")


def test_nan_and_infinity_match_only_themselves(hone, tmp_path):
    right = "y[i] = i == 3 ? NAN : i == 4 ? INFINITY : x[i];"
    folder = write(tmp_path / "w", "if (i != 3) y[i] = i == 4 ? FLT_MAX : x[i];", right)
    expect_fault(hone, folder, "WRONG_RESULT", "2 of 65533")


@pytest.mark.parametrize(
    ("element", "store", "error"),
    [
        ("uchar", "y[i] = x[i] + (i == 9) * {};", "1"),
        ("long", "y[i] = (x[i] << 54) + (i == 9) * {};", "1"),
        ("double", "y[i] = x[i] * (1 + (i == 9) * {});", "1e-8"),
        ("half", "vstore_half(vload_half(i, x) * (1 + (i == 9) * {}), i, y);", "0.5f"),
    ],
)
def test_each_type_has_its_own_tolerance(hone, tmp_path, element, store, error):
    edits = {"uniform(-1, 1)": "randint(50, 100)"}
    folder = write(tmp_path / "w", store.format(error), store.format(0), None, edits, element)
    expect_fault(hone, folder, "WRONG_RESULT", "y[9]")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ('"x"', "takes 3 arguments but the manifest passes 2"),
        ('"x", "float(n)"', '"int n" but the manifest passes a scalar float'),
        ('"local(64)", "int(n)"', '"__global float* x" but the manifest passes local memory'),
    ],
)
def test_arguments_are_checked_against_the_signature(hone, tmp_path, arguments, message):
    folder = write(tmp_path / "w", edits={'"x", "int(n)"': arguments})
    for command in ("tune", "best"):
        error = hone.fails(1, command, folder)
        assert "3 LAUNCH_FAILED" in error
        assert message in error


def test_candidates_that_agree_only_with_each_other(hone, tmp_path):
    folder = write(tmp_path / "w", reference="y[i] = x[i];")
    assert "agree with each other but not with the reference" in hone.fails(1, "tune", folder)


@pytest.mark.parametrize(
    ("reference", "message"),
    [("oops", "the reference failed (BUILD_FAILED)"), ("if (i) " + RIGHT, "every element")],
)
def test_a_broken_reference_is_blamed_itself(hone, tmp_path, reference, message):
    folder = write(tmp_path / "w", reference=reference)
    assert message in hone.fails(1, "tune", folder)
    assert hone("trials", folder)["trials"] == []


def test_without_a_reference_the_default_stands_in_and_every_answer_says_so(hone, tmp_path):
    folder = write(tmp_path / "w", "y[i] = 0;", edits={REFERENCE_TABLE: ""})
    expect_fault(hone, folder, "WRONG_RESULT", "y[0]")
    assert hone("best", folder)["best"]["reference"] == "REFERENCE_KIND_DEFAULT_CANDIDATE"
    assert "has no reference" in hone.run("best", folder).stdout
