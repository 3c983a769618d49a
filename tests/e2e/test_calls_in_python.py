"""The Python client passes every kind of argument, and prepares once for an operation."""

import subprocess
import sys
from functools import partial

import call_workloads as workloads
import numpy as np
import pyopencl as cl
import pyopencl.cltypes
import pytest
from applications import ROOT
from call_workloads import GATED, PICTURE, PIXEL, SMOOTHING, gated, smoothed, write
from conftest import BUILD, eventually
from pyopencl.array import to_device

N = 1000


@pytest.fixture
def queue(tuner):
    return cl.CommandQueue(cl.create_some_context(interactive=False))


@pytest.fixture
def client(queue):
    from hone import Client

    with Client(queue.context) as client:
        yield client


def check_gated(queue, run, w, n=N):
    """`run` takes the arguments other than the weights. Both vectors are rows of a matrix."""
    x, y = np.random.default_rng(1).uniform(-1, 1, (2, 3, n)).astype("f4")
    on_device = to_device(queue, y)
    ran = run({"x": to_device(queue, x)[2], "y": on_device[1], "alpha": 0.25, "negate": True})
    y[1] = gated(w, x[2], y[1], 0.25, True)
    np.testing.assert_allclose(on_device.get(), y, atol=1e-6)
    return ran.choice


def weights(n=N):
    return np.random.default_rng(7).uniform(-1, 1, n).astype("f4")


def test_an_operation_follows_winners_unless_it_is_frozen(queue, client, tuner, tmp_path):
    folder = write(tmp_path / "w", *GATED, [0, 11])
    w = weights()
    constants = {"w": (to_device(queue, np.r_[w[:3], w]).data, 3)}
    tuner.tune(folder, progress=False, timeout=60)
    ids = {trial.params["MODE"]: trial.id for trial in tuner.trials(folder)}
    tuner.pin(folder, trial_id=ids["0"])
    following = client.prepare(queue, folder, {}, constants)
    frozen = client.prepare(queue, folder, {}, constants, frozen=True)
    plain = check_gated(queue, lambda it, w=constants: client.run(queue, folder, {}, it | w), w)
    assert plain.params == {"MODE": "0"}
    del constants
    client.close()

    def mode_of(operation):
        return check_gated(queue, lambda it: operation.run(queue, it), w).params["MODE"]

    assert mode_of(following) == mode_of(frozen) == "0"
    tuner.pin(folder, trial_id=ids["11"])
    eventually(lambda: mode_of(following) == "11")
    assert mode_of(frozen) == frozen.lookup().params["MODE"] == "0"
    assert frozen.refresh().params["MODE"] == mode_of(frozen) == "11"


def test_an_operation_that_cannot_prepare_runs_the_reference(queue, client, tuner, tmp_path):
    folder = write(tmp_path / "w", *GATED, [12])
    tuner.tune(folder, progress=False, timeout=60)
    for first, provenance in [(1, "tuned"), (7, "reference")]:
        w = weights()
        w[0] = first
        run = partial(client.prepare(queue, folder, {}, {"w": to_device(queue, w)}).run, queue)
        assert check_gated(queue, run, w).provenance == provenance


def test_a_callers_constants_get_a_winner_of_their_own(queue, client, tuner, hone, tmp_path):
    folder = workloads.with_datasets(tmp_path / "w")
    w = weights(555)
    constants = {"w": to_device(queue, w)}
    plain = client.prepare(queue, folder, {"n": 555}, constants)
    own = client.prepare(queue, folder, {"n": 555}, constants, tune_on_constants=True)

    def provenance(operation):
        return check_gated(queue, lambda it: operation.run(queue, it), w, 555).provenance

    eventually(lambda: provenance(own) == "tuned")
    assert provenance(plain) == "reference"
    assert hone("check", "gated")["workload"]["datasets"] == ["small", "large", "twin"]
    hone("export", tmp_path / "all.hone")
    assert w.tobytes()[:64] not in (tmp_path / "all.hone").read_bytes()


def test_a_plan_that_passed_on_all_data_is_trusted_at_other_sizes(queue, tuner, tmp_path):
    from hone import Client

    folder = workloads.with_datasets(tmp_path / "w")
    w = weights(41)

    def run():
        with Client(queue.context, trust_ranges=True) as client:
            constants = {"w": to_device(queue, w)}
            return check_gated(
                queue, lambda it: client.run(queue, folder, {"n": 41}, it | constants), w, 41
            )

    for dataset in ("small", "large", "twin"):
        assert run().provenance == "reference"
        tuner.tune(folder, dataset, progress=False, timeout=60)
    assert run().checked_in_range


def test_a_bad_argument_is_named(queue, client, tmp_path):
    from hone import BadInputError

    folder = write(tmp_path / "w", *GATED)
    w, x, y = (to_device(queue, weights()) for _ in range(3))
    operation = client.prepare(queue, folder, {}, {"w": w})
    right = {"x": x, "y": y, "alpha": 1.0, "negate": 0}
    for changes, text in [
        ({"alpha": None}, "scalar alpha is missing"),
        ({"alhpa": 1.0}, 'unknown scalar "alhpa"; did you mean "alpha"'),
        ({"alpha": x}, "scalar alpha has the type float, which cannot hold"),
        ({"negate": 0.5}, "scalar negate has the type int, which cannot hold 0.5"),
        ({"negate": 2**31}, "scalar negate has the type int"),
        ({"x": 1.0}, "buffer x must be a PyOpenCL buffer"),
        ({"x": (x.data, 1)}, "needs 4000 from element 1 on"),
        ({"y": w}, "buffers w and y share memory"),
        ({"w": w}, "w is constant, so the operation has it already"),
    ]:
        arguments = {name: it for name, it in (right | changes).items() if it is not None}
        with pytest.raises(BadInputError, match=text):
            operation.run(queue, arguments)
    with pytest.raises(BadInputError, match="buffer w is missing"):
        client.prepare(queue, folder, {}, {})
    with pytest.raises(BadInputError, match="heat has no input with constant = true"):
        client.prepare(queue, "heat", {}, {}, tune_on_constants=True)


def test_a_partial_output_keeps_its_ghost_cells(queue, client, tmp_path):
    folder = write(tmp_path / "w", *SMOOTHING)
    u, v = weights(), np.full(N + 2, 9, "f4")
    flags = cl.mem_flags.WRITE_ONLY | cl.mem_flags.COPY_HOST_PTR
    write_only = cl.Buffer(queue.context, flags, hostbuf=v)
    client.run(queue, folder, {"steps": 4}, {"u": to_device(queue, u), "v": write_only})
    cl.enqueue_copy(queue, v, write_only)
    np.testing.assert_allclose(v, np.r_[9, smoothed(u, 4), 9], rtol=1e-5)
    computed = client.compute(queue, folder, {"steps": 4}, {"u": u})["v"]
    np.testing.assert_array_equal(computed, np.r_[0, v[1:-1], 0])


@pytest.mark.parametrize("on_host", [False, True])
def test_images_structs_and_vectors_are_passed(queue, client, tmp_path, on_host):
    from hone import BadInputError

    folder = write(tmp_path / "w", *PICTURE)
    source = np.random.default_rng(3).integers(0, 256, (24, 40, 4), "u1")
    pixels = np.zeros((24, 40), PIXEL)
    pixels["weights"] = 1
    tint = cl.cltypes.make_float4(1, 2, 3, 4) if on_host else (1, 2, 3, 4)
    swapped = np.array((3.0, 2), [("gain", "f4"), ("shift", "i4")])
    settings = swapped if on_host else {"gain": 3, "shift": np.int32(2)}
    inputs = {"source": source, "pixels": pixels, "tint": tint, "settings": settings}
    if on_host:
        outputs = {"target": np.empty((24, 40, 4), "f4"), "pixels": pixels}
        client.run_on_host(folder, {}, inputs | outputs)
    else:
        outputs = client.compute(queue, folder, {}, inputs)
    shifted = source[:, np.minimum(np.arange(40) + 2, 39)] / 255 * [1, 2, 3, 4]
    np.testing.assert_allclose(outputs["target"], shifted, rtol=1e-5)
    pixels = outputs["pixels"].view(PIXEL)
    np.testing.assert_allclose(pixels["colour"], shifted[..., :3], rtol=1e-5)
    assert (pixels["high"] == 40).all()
    assert (pixels["weights"] == [1.5, 2]).all()

    buffer = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 1 << 20)
    with pytest.raises(
        BadInputError, match="source is no image, but must be a 40x24 image of CL_RGBA"
    ):
        client.run(
            queue, folder, {}, inputs | dict.fromkeys(("source", "target", "pixels"), buffer)
        )


def test_the_example_solves_its_equation(hone):
    command = [sys.executable, ROOT / "client/examples/conjugate_gradients.py", "20", "2"]
    environment = hone.env | {"PYTHONPATH": str(BUILD / "python")}
    rows = subprocess.check_output(command, env=environment, text=True, timeout=300).splitlines()[
        1:
    ]
    assert [float(row.split()[2]) < 2e-4 for row in rows] == [True, True]
