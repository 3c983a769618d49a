"""`hone.tune`, and what it returns."""

import re
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import eventually
from tuned_scripts import (
    ALSO_RIGHT,
    IGNORES_ALPHA,
    OFF_BY_ONE,
    RIGHT,
    RIGHT_ONLY_FOR_SMALL_VALUES,
    SCALE,
    UNBUILDABLE,
    N,
    numbers,
    statuses,
    tune_scale,
)

from hone import BadInputError, Provenance, RefusedError, tune
from hone import __path__ as package

pytestmark = pytest.mark.usefixtures("tuner")
ROOT = Path(__file__).parents[2]


def test_the_examples_in_the_readme_and_the_guide_run(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(package[0]).parent))
    readme, guide = (
        re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
        for page in ("README.md", "docs/guides/python.md")
    )
    assert len([line for line in readme[0].splitlines() if line]) <= 10
    command = [sys.executable, "-c", "\n".join([readme[0], *guide])]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, timeout=300)
    assert done.returncode == 0, done.stderr
    assert "checked on one data set" in done.stdout
    assert " tried, 0 failed; best " in done.stderr


def test_only_right_candidates_pass_and_the_result_shows_them():
    kernel = tune_scale([OFF_BY_ONE, UNBUILDABLE, np.int64(RIGHT)], flops="x.size")
    assert statuses(kernel) == {
        RIGHT: "ok",
        OFF_BY_ONE: "wrong_result",
        UNBUILDABLE: "build_failed",
    }
    assert kernel.params == {"MODE": RIGHT}
    assert kernel.best.profile.gflops > 0
    assert "best: MODE=0\n" in repr(kernel)
    assert "<td>wrong_result</td>" in kernel._repr_html_()
    frame = pd.DataFrame(kernel.trials)
    assert (frame.MODE.dtype.kind, frame.median_time.dtype.kind) == ("i", "f")
    assert frame.MODE[frame.median_time.idxmin()] == RIGHT
    assert ":6:" in frame.detail[frame.MODE == UNBUILDABLE].item()


def test_text_stays_text_in_a_notebook():
    kernel = tune_scale([RIGHT], params={"MODE": [RIGHT], "UNUSED": ["a<b>c"]})
    assert kernel.params["UNUSED"] == "a<b>c"
    assert "a<b>c" not in kernel._repr_html_()


def test_a_second_run_only_confirms_the_winner():
    def run(**options):
        events = []
        kernel = tune_scale(x=numbers(seed=len(options)), progress=events.append, **options)
        return len(kernel.trials), events[-1].new_trial_count

    assert run(trials=1) == (1, 1)
    assert run(trials=1, seed=5) == (1, 0)
    assert run(trials=2) == (2, 1)


@pytest.mark.parametrize("as_function", [False, True])
def test_another_answer_withdraws_the_winner_and_clears_the_rejected(as_function):
    def run(factor):
        answer = (lambda x: factor * x) if as_function else factor * numbers()
        arguments = {"x": numbers(), "alpha": 3, "n": N}
        return tune_scale([RIGHT, IGNORES_ALPHA], arguments=arguments, answer=answer)

    assert statuses(run(3)) == {RIGHT: "ok", IGNORES_ALPHA: "wrong_result"}
    assert statuses(run(2)) == {RIGHT: "wrong_result", IGNORES_ALPHA: "ok"}
    with pytest.raises(RefusedError):
        run(5)


def test_new_data_has_the_rivals_timed_and_checked_again():
    source = """kernel void work(global const float* x, global float* y) {
      float v = fabs(x[get_global_id(0)]);
      for (int k = 0; (x[0] > 0) == SLOW_IF_POSITIVE && k < 3000; ++k) v = sqrt(v * v);
      y[get_global_id(0)] = SLOW_IF_POSITIVE == 2 ? x[get_global_id(0)] : v;
    }"""
    for x, best in (numbers(), {0, 2}), (-numbers(), {1}), (numbers(seed=1), {0}):
        params = {"SLOW_IF_POSITIVE": [0, 1, 2]}
        kernel = tune(source, [x], answer=np.abs, params=params, global_size=N, progress=False)
        assert kernel.params["SLOW_IF_POSITIVE"] in best
    assert kernel.trials[-1]["status"] == "wrong_result"


def test_a_looser_comparison_retries_what_it_had_rejected():
    def run(rtol):
        arguments = [numbers(), None, 2.01, N]
        options = {"answer": lambda x: 2.01 * x, "arguments": arguments}
        return tune_scale(
            [RIGHT, IGNORES_ALPHA], compare=lambda a, b: np.allclose(a, b, rtol), **options
        )

    assert [statuses(run(it))[IGNORES_ALPHA] for it in (1e-4, 1e-2)] == ["wrong_result", "ok"]


def test_a_scalar_of_the_other_sign_needs_checks_of_its_own():
    source = SCALE.replace(": alpha)", ": fabs(alpha))")
    arguments = [numbers(), None, 2, N]
    kernel = tune(
        source,
        arguments,
        answer=lambda x, alpha: alpha * x,
        params={"MODE": [RIGHT]},
        global_size=N,
        progress=False,
    )
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")

        def has_given_up():
            assert np.array_equal(kernel(numbers(), None, -2, N), -2 * numbers())
            return said

        eventually(has_given_up)
    assert "runs in the kernel's place" in str(said[0].message)


def test_a_generator_and_a_varied_scalar_catch_what_one_data_set_hides():
    for modes in [RIGHT_ONLY_FOR_SMALL_VALUES], [IGNORES_ALPHA]:
        with pytest.raises(RefusedError, match="wrong"):
            tune_scale(modes, generator=lambda rng: {"x": rng.uniform(1, 20, N).astype("f4")})
    kernel = tune_scale([RIGHT], generator=lambda rng, n: {"x": rng.random(n, "f4")})
    assert re.search(r"checked on \d+ data sets", repr(kernel))


def test_a_function_may_compare():
    def compare(got, want, x):
        return want is None and np.array_equal(np.sort(got), np.sort(2 * x))

    arguments = [numbers(), np.zeros(N, "f4"), 2, N]
    kernel = tune_scale([OFF_BY_ONE, RIGHT], arguments=arguments, answer=None, compare=compare)
    assert statuses(kernel) == {RIGHT: "ok", OFF_BY_ONE: "wrong_result"}
    with pytest.raises(BadInputError, match="accepts a kernel that writes only zeros"):
        tune_scale(compare=lambda got, want: got.shape == want.shape)
    with pytest.raises(BadInputError, match="must be True or False, not NoneType"):
        tune_scale(compare=lambda got, want: np.testing.assert_allclose(got, want))


def test_without_an_answer_the_candidates_must_agree():
    arguments = [numbers(), np.zeros(N, "f4"), 3, N]
    assert "not checked against an answer" in repr(tune_scale(arguments=arguments, answer=None))
    with pytest.raises(RefusedError):
        tune_scale([RIGHT, IGNORES_ALPHA], arguments=[*arguments[:2], 4, N], answer=None)


def test_functions_may_give_the_constraints_the_grid_and_the_source(tmp_path):
    (tmp_path / "headers").mkdir()
    (tmp_path / "headers/step.h").write_text("\ufeff#define NEXT(k) (k + 1)\r\n")
    generated = []

    def source(params):
        generated.append((params["PER"], params["WG"]))
        body = "".join(
            f"out[{params['PER']} * k + {j}] = NEXT(in[{params['PER']} * k + {j}]);"
            for j in range(params["PER"])
        )
        return f"""#include "step.h"
          kernel void next(global const T* in, global T* out, int len) {{
            const int k = get_global_id(0); {body} }}"""

    x = np.arange(N, dtype="i4")
    kernel = tune(
        source,
        {"in": x, "len": N},
        params={"PER": [4, 1, 2, 3], "WG": [8, 16], "T": ["int"]},
        constraints=["PER * WG != 32", lambda len, PER: len % PER == 0],
        global_size=lambda len, PER: len // PER,
        local_size=lambda params: (params["WG"],),
        answer=lambda in_: in_ + 1,
        options=f"-I {tmp_path}/headers",
        progress=False,
    )
    valid = {(4, 16), (1, 8), (1, 16), (2, 8)}
    assert {(row["PER"], row["WG"]) for row in kernel.trials if row["status"] == "ok"} == valid
    assert set(generated[1:]) == valid
    eventually(lambda: (kernel(x[:64], len=64) == x[1:65]).all() and kernel.choice.params)


def test_a_call_runs_python_until_a_plan_is_checked_at_its_sizes():
    with tune_scale(arguments=[numbers(), np.zeros(N, "f4"), 2, N]) as kernel:
        assert np.array_equal(kernel(numbers(), alpha=0.5, n=N), numbers() / 2)
        assert kernel.choice.provenance == Provenance.TUNED
        x = numbers(100)
        with pytest.raises(BadInputError, match="but y has"):
            kernel(x, np.zeros(N, "f4"), 4, 100)
        assert np.array_equal(kernel(x, None, 4, 100), 4 * x)
        assert kernel.choice.provenance == Provenance.REFERENCE

        def runs_a_plan():
            x[:] = np.roll(x, 1)
            assert np.array_equal(kernel(x, None, 4, 100), 4 * x)
            return kernel.choice.params

        eventually(runs_a_plan)
        with pytest.raises(BadInputError, match="n is 50, which is not the extent"):
            kernel(x, None, 4, 50)
        with pytest.raises(BadInputError, match="x holds float64, but must hold float32"):
            kernel(np.ones(N), None, 4, N)
        with pytest.raises(BadInputError, match="alpha is missing"):
            kernel(x, n=100)


def test_calling_the_result_finishes_a_search_that_was_cut_short(tuner):
    kernel = tune_scale([RIGHT, ALSO_RIGHT, OFF_BY_ONE], trials=1)
    kernel(numbers(), alpha=1, n=N)
    eventually(lambda: len(tuner.trials("py-scale")) == 3)


def test_arrays_answer_only_for_their_own_sizes_and_scalars():
    kernel = tune_scale([RIGHT], answer=2 * numbers())
    assert np.array_equal(kernel(numbers(seed=1), alpha=2, n=N), 2 * numbers(seed=1))
    with pytest.raises(BadInputError, match="alpha must stay 2"):
        kernel(numbers(), alpha=3, n=N)
    with pytest.raises(BadInputError, match="checked only at the sizes that it was tuned at"):
        kernel(numbers(2 * N), alpha=2, n=N)


def test_a_saved_workload_needs_no_python_and_replaces_only_itself(hone, tmp_path):
    x = numbers()
    kernel = tune_scale([OFF_BY_ONE, RIGHT], x, answer=2 * x, constraints=lambda MODE: MODE != 1)
    folder = tmp_path / "saved"
    kernel.save(folder)
    kernel.save(folder)
    best = hone("tune", folder)["best"]
    assert (best["params"], best["is_default"]) == ({"MODE": "0"}, True)
    assert np.array_equal(np.load(folder / "y.expected.npy"), 2 * x)

    (folder / "kernel.cl").write_text("// Edited.")
    with pytest.raises(BadInputError, match="choose another folder"):
        kernel.save(folder)
    assert (folder / "kernel.cl").read_text() == "// Edited."
    x[0] = 0
    with pytest.raises(BadInputError, match="has changed"):
        kernel.save(tmp_path / "stale")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["home", "saved"]


BAD_INPUTS = [
    ({"constraints": "MODES > 0"}, '^in constraints: unknown name "MODES"; did you mean "MODE"'),
    ({"constraints": lambda MODE, other: True}, "a constraint takes other"),
    ({"constraints": lambda MODE: False}, "rule out every candidate"),
    ({"params": {"MODE": 1}}, "MODE needs a list"),
    ({"params": {"n": [1]}}, "n is both an argument and a parameter"),
    ({"global_size": "x.shape[1]"}, r"x.shape\[1\] is beyond"),
    ({"answer": lambda x, beta: x}, "answer takes beta"),
    ({"answer": lambda x: None}, "returned None"),
    ({"answer": None}, "y is missing, and no answer gives its shape"),
    ({"answer": numbers(), "generator": lambda rng: {}}, "must be a function of x"),
    ({"arguments": {"x": numbers(), "alpha": 2}}, "n is missing"),
    ({"arguments": {"x": numbers(), "alpha": 2, "n": 1.5}}, "n must be one int, not 1.5"),
    ({"arguments": {"x": numbers(), "alpha": 2, "n": 2**31}}, "n must be one int"),
    ({"arguments": {"z": numbers()}}, "no parameter z; it takes x, y, alpha, n"),
    ({"arguments": [[1.0], None, 2, 1]}, "x must be a NumPy array, not list"),
    ({"x": np.ones(N)}, r"x holds float64.*astype\(np.float32\)"),
    ({"x": numbers(0)}, "x is empty"),
    ({"arguments": [numbers(), numbers(3), 2, N]}, r"y has the shape \(256,\), but y has \(3,\)"),
    ({"scratch": "w"}, "scratch names w"),
]


def test_bad_input_is_named():
    for changes, complaint in BAD_INPUTS:
        with pytest.raises(BadInputError, match=complaint):
            tune_scale(**changes)


def test_a_file_name_or_a_choice_of_kernels_is_explained(tmp_path):
    with pytest.raises(BadInputError, match=r"pathlib\.Path"):
        tune("scale.cl", [], global_size=1)
    with pytest.raises(BadInputError, match="cannot read"):
        tune(tmp_path / "scale.cl", [], global_size=1)
    with pytest.raises(BadInputError, match="kernels scale, other; pass kernel=NAME"):
        tune(SCALE + "kernel void other(int n) {}", [], global_size=1)
