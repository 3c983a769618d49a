"""The Python package, with the real daemon."""

import os
import pickle
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest
from applications import MARKED, ROOT
from client_scenarios import ClientScenarios
from conftest import eventually
from pyopencl.array import to_device
from workloads import HANG, write

from hone import BadInputError, Client, Error, Provenance, Tuner


class TestPythonClient(ClientScenarios):
    driver = (sys.executable, ROOT / "tests/client/driver.py")
    example = (sys.executable, ROOT / "client/examples/sgemm_loop.py")


@pytest.fixture
def queue(tuner):
    return cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))


def thread_names():
    return [file.read_text().strip() for file in Path("/proc/self/task").glob("*/comm")]


def test_numpy_and_pyopencl_arrays(queue):
    x = np.arange(1024, dtype=np.float32)[::2]
    with Client(queue.context) as client:
        outputs = client.compute(queue, MARKED, {"n": np.int32(512)}, {"x": x})
        assert list(outputs) == ["y"]
        assert "hone" in thread_names()
        np.testing.assert_allclose(outputs["y"], 2 * x, atol=0.1)

        # The run waits for the input's events, and the output's reader waits for the run.
        source, target = (to_device(queue, np.zeros_like(x)) for _ in range(2))
        gate, other = cl.UserEvent(queue.context), cl.CommandQueue(queue.context)
        source.add_event(gate)
        client.run(queue, MARKED, {}, {"x": source, "y": target})
        cl.enqueue_copy(other, source.data, x.copy())
        gate.set_status(cl.command_execution_status.COMPLETE)
        np.testing.assert_allclose(target.get(other), 2 * x, atol=0.1)

        longer = to_device(queue, np.zeros(1024, np.float32))
        for bad, text in [(x, "`compute` takes"), (longer, r"\[512\]"), (longer[512:], "a copy")]:
            with pytest.raises(BadInputError, match=text):
                client.run(queue, MARKED, {}, {"x": bad, "y": target})
        with pytest.raises(BadInputError, match="is float64"):
            client.compute(queue, MARKED, {}, {"x": x.astype(float)})
        with pytest.raises(BadInputError, match="whole number"):
            client.lookup(MARKED, {"n": 1.5})
    assert "hone" not in thread_names()
    with pytest.raises(Error, match="closed"):
        client.lookup(MARKED)


def test_tuning_from_a_notebook(tuner, capsys):
    sizes = {"n": 500}
    assert not tuner.best(MARKED, sizes, tune=False).checked
    best = tuner.tune(MARKED, sizes, budget=20, seed=1)
    assert "tried" in capsys.readouterr().err
    assert (best.provenance, best.params, best.sizes) == (Provenance.TUNED, {"MODE": "2"}, sizes)
    assert "tuned staged MODE=2" in repr(best)
    assert best.profile.min_time <= best.profile.median_time
    assert best.profile.gflops is None

    trials = tuner.trials("marked", sizes)
    assert [trial.status for trial in trials] == ["ok", "ok", "wrong_result"]
    assert "MODE=3: wrong_result" in repr(trials).splitlines()[2]

    answers = tuner.watch(MARKED, sizes)
    assert next(answers).trial_id == trials[0].id
    assert tuner.pin(MARKED, sizes, trial_id=trials[1].id).provenance == "pinned"
    assert next(answers).params == {"MODE": "1"}
    assert tuner.unpin(MARKED, sizes).params == {"MODE": "2"}
    jobs = [(job.origin, job.state) for job in tuner.jobs(ended=True)]
    assert jobs == [("profile", "done"), ("request", "done")]  # The pin's checks, and the tuning.
    with pytest.raises(BadInputError):
        tuner.tune(MARKED, budget=-1)
    with pytest.raises(BadInputError, match="no device matches"):
        Tuner("nothing").best(MARKED)


def test_an_interrupt_cancels_the_job(tuner, tmp_path):
    def interrupt(progress):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tuner.tune(write(tmp_path / "w", HANG), timeout=3600, progress=interrupt)
    eventually(lambda: tuner.jobs(ended=True)[0].state == "cancelled")
    assert tuner.cancel(tuner.jobs(ended=True)[0].id).state == "cancelled"


def test_it_starts_its_own_daemon_whatever_the_path(tuner, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert tuner.jobs() == []


def test_arguments_of_the_wrong_type_are_refused_by_name(queue, tuner):
    with Client(queue.context) as client:
        x, y = (to_device(queue, np.zeros(512, np.float32)) for _ in range(2))
        for arguments, text in [
            ((None, MARKED, {}, {"x": x, "y": y}), "queue"),
            ((queue, MARKED, {}, {"x": x, "y": y}, [x.data]), "wait_for"),
            ((queue, MARKED, {"n": 1 << 64}, {}), "size n"),
            ((queue, MARKED, None, {"x": x, "y": y}), "sizes must be a dict"),
            ((queue, MARKED, {"n": [1]}, {"x": x, "y": y}), "size n"),
            ((queue, MARKED, {}, [x, y]), "arguments must be a dict"),
            ((queue, MARKED, {}, {"x": x, "y": y}, cl.enqueue_marker(queue)), "list of events"),
            ((queue, "a\0b", {}, {}), "not a valid name"),
        ]:
            with pytest.raises(BadInputError, match=text):
                client.run(*arguments)
    with pytest.raises(BadInputError, match="bad argument to Tune"):
        tuner.tune(MARKED, trials="many")
    with pytest.raises(BadInputError, match="context must be"):
        Client(queue)


def test_a_copy_is_refused(tuner):
    with pytest.raises(TypeError, match="cannot be copied"):
        pickle.dumps(tuner)


def start_script(hone, text):
    opening = f"""
import os, pyopencl as cl, hone
client = hone.Client(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
marked = {str(MARKED)!r}
"""
    environment = hone.env | {"PYTHONPATH": str(hone.bin.parent / "python")}
    return subprocess.Popen(
        [sys.executable, "-uc", opening + text], env=environment, stdout=subprocess.PIPE, text=True
    )


def test_a_forked_child_is_refused_and_its_parent_goes_on(hone):
    script = """
client.lookup(marked)
if os.fork() == 0:
    for call in (lambda: client.lookup(marked), lambda: hone.Tuner().jobs()):
        try:
            call()
        except hone.RefusedError as error:
            print(error)
    os._exit(0)
os.wait()
print(client.lookup(marked).checked)
"""
    said = start_script(hone, script).communicate(timeout=60)[0]
    assert said.count("child of a fork") == 2 and said.endswith("True\n")


def test_an_interrupt_ends_the_wait_for_a_silent_daemon(hone):
    script = """
import signal
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.alarm(1)
try:
    client.lookup(marked)
except KeyboardInterrupt:
    print("interrupted")
"""
    hone("start")
    (daemon,) = hone.processes("honed")
    os.kill(daemon, signal.SIGSTOP)
    try:
        process = start_script(hone, script)
        assert process.communicate(timeout=25)[0] == "interrupted\n" and process.returncode == 0
    finally:
        os.kill(daemon, signal.SIGCONT)
