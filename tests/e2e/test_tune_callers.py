"""What becomes of a job when the program that called `hone.tune` fails or leaves."""

import signal
import subprocess
import sys
import traceback
from pathlib import Path

import numpy as np
import pytest
from conftest import eventually
from tuned_scripts import N, numbers, statuses, tune_scale

from hone import __path__ as package

pytestmark = pytest.mark.usefixtures("tuner")

# Its second comparison never returns.
STUCK = """
import itertools, threading
import numpy as np
from tuned_scripts import tune_scale
count = itertools.count()
def compare(got, want):
    if got.any() and next(count) == 1:
        print("stuck", flush=True)
        threading.Event().wait()
    return np.array_equal(got, want)
tune_scale(compare=compare, search="exhaustive")
"""


class OwnError(Exception):
    pass


@pytest.mark.parametrize("role", ["answer", "compare", "generator"])
def test_an_exception_reaches_the_caller_and_fails_no_candidate(role, tuner):
    calls = []
    fine = {
        "answer": lambda x, alpha: alpha * x,
        "compare": lambda got, want: np.allclose(got, want),
        "generator": lambda rng: {"x": rng.random(N, "f4")},
    }

    def breaks_later(result):
        calls.append(result)
        if len(calls) == 4:
            raise OwnError("mine")
        return result

    broken = {
        "answer": lambda x, alpha: breaks_later(fine["answer"](x, alpha)),
        "compare": lambda got, want: breaks_later(fine["compare"](got, want)),
        "generator": lambda rng: breaks_later(fine["generator"](rng)),
    }
    with pytest.raises(OwnError, match="mine") as raised:
        tune_scale(**{role: broken[role]})
    assert traceback.extract_tb(raised.value.__traceback__)[-1].name == "breaks_later"
    assert {trial.status for trial in tuner.trials("py-scale")} == {"ok"}
    assert not tuner.best("py-scale").checked
    assert {*statuses(tune_scale(**{role: fine[role]})).values()} == {"ok"}


def test_an_answer_cannot_change_the_callers_inputs():
    def answer(x, alpha):
        x *= alpha
        return x

    with pytest.raises(ValueError, match="read-only"):
        tune_scale(x=(x := numbers()), answer=answer)
    assert np.array_equal(x, numbers()) and x.flags.writeable
    with pytest.raises(ValueError, match="read-only"):
        tune_scale(answer=2 * x, compare=lambda got, want: np.subtract(want, got, want).any())


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_caller_that_ends_leaves_its_trials_and_no_job(ending, hone, tuner, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", f"{Path(package[0]).parent}:{Path(__file__).parent}")
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [sys.executable, "-c", STUCK], stdout=pipe, stderr=pipe, text=True
    ) as caller:
        assert caller.stdout.readline() == "stuck\n"
        caller.send_signal(ending)
        assert caller.wait(60) == -ending
    eventually(hone.idle)
    assert [trial.status for trial in tuner.trials("py-scale")] == ["ok"]
    assert not tuner.best("py-scale").checked and hone.idle()
    assert "not attached" in hone.run("tune", "py-scale").stderr


def test_an_exception_in_the_background_reaches_the_next_call():
    def answer(x, alpha):
        if x.size != N and alpha != 1:
            raise OwnError
        return alpha * x

    kernel = tune_scale(answer=answer)
    with pytest.raises(OwnError):
        eventually(lambda: kernel(numbers(8), alpha=1, n=8) is None)
