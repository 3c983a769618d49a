"""Programs that use the Python package on CUDA. Each runs in a process of its own."""

import os
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import hone
import hone.cuda

SIZES = {"rows": 8, "cols": 256}
X = np.random.default_rng(0).random((8, 256), np.float32)
SUMS = X.sum(axis=1)


def same(got, want):
    np.testing.assert_allclose(got, want, rtol=1e-4)


def start(ordinal=0):
    import driver_api

    driver_api.use_device(ordinal)
    arrays = {"x": driver_api.Array(X), "sums": driver_api.Array(0 * SUMS)}
    return driver_api, hone.cuda.Client(ordinal), arrays


def runs_at_once_and_follows_the_winner(folder):
    assert "libcuda" not in Path("/proc/self/maps").read_text()
    api, client, arrays = start()
    assert client.run(folder, SIZES, arrays).provenance == "reference"
    same(arrays["sums"].get(), SUMS)
    assert client.tune(folder, SIZES).provenance == "tuned"
    arrays["sums"].set(0 * SUMS)
    stream = api.Stream()
    for _ in range(3):
        assert client.run(folder, SIZES, arrays, stream).provenance == "tuned"
    stream.wait()
    same(arrays["sums"].get(), SUMS)
    same(client.compute(folder, SIZES, {"x": X})["sums"], SUMS)
    assert client.prepare(folder, SIZES, {}).run(arrays).provenance == "tuned"
    assert "libnvrtc" not in Path("/proc/self/maps").read_text()


def a_graph_keeps_its_plan_and_its_scratch(folder):
    api, client, arrays = start()
    stream = api.Stream()
    with stream.capturing() as first:
        assert client.run(folder, SIZES, arrays, stream).provenance == "reference"
        # Meanwhile the client's own thread loads the winner, and unloads what it replaces.
        client.tune(folder, SIZES)
    with stream.capturing() as second:
        assert client.run(folder, SIZES, arrays, stream).provenance == "tuned"
    same(arrays["sums"].get(), 0)
    for _ in range(4):
        client.run(folder, SIZES, arrays, stream)
    with stream.capturing():
        client.run(folder, SIZES, arrays, stream)
        time.sleep(0.6)  # That thread now reads those runs' times.
    stream.wait()
    client.close()
    for factor, graph in enumerate((first, second), 2):
        arrays["x"].set(factor * X)
        graph.replay()
        same(arrays["sums"].get(), factor * SUMS)


def bad_arrays_are_refused(folder):
    api, client, arrays = start()
    large = api.Array(np.zeros((16, 512), np.float32))
    flat = api.Array(np.zeros(4096, np.float32))
    for changed, cause in [
        ({"x": X}, "must be an array on a GPU"),
        ({"x": api.Array(X.astype(np.float16))}, "holds float16, but must hold float32"),
        ({"x": large}, r"has the shape \[16, 512\], but must have \[8, 256\]"),
        ({"x": large[:8, :256]}, "is strided"),
        ({"x": flat[1:2049]}, "not aligned to 128 bytes"),
        ({"x": flat[:2048], "sums": flat[1024:1032]}, "share memory"),
    ]:
        with pytest.raises(hone.BadInputError, match=cause):
            client.run(folder, SIZES, arrays | changed)
    for stream, cause in [("main", "must be a CUDA stream"), (2, "per-thread")]:
        with pytest.raises(hone.BadInputError, match=cause):
            client.run(folder, SIZES, arrays, stream)
    with pytest.raises(hone.Error, match="there is no CUDA device 9"):
        hone.cuda.Client(9)
    with pytest.raises(hone.Error, match="OpenCL"):
        client.lookup("sgemm")
    if (child := os.fork()) == 0:
        with pytest.raises(hone.RefusedError, match="child of a fork"):
            client.run(folder, SIZES, arrays)
        os._exit(7)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7


def offsets_scalars_and_constants(folder):
    api, client, _ = start()
    values = np.arange(300, dtype=np.float32)
    x, y = api.Array(values), api.Array(np.zeros(256, np.float32))
    client.tune(folder)
    operation = client.prepare(folder, {}, {"x": x[5:261]})
    operation.run({"y": y, "factor": -1.5})
    same(y.get(), -1.5 * values[5:261])


def cards_are_matched_by_uuid(folder):
    """This process sees the daemon's two cards in the other order."""
    api, client, arrays = start(0)
    elsewhere = api.use_device(1)
    client.tune(folder, SIZES)
    client.run(folder, SIZES, arrays)
    assert api.current_context() == elsewhere
    with pytest.raises(hone.BadInputError, match="another context or device"):
        client.run(folder, SIZES, arrays | {"x": api.Array(X)})
    with pytest.raises(hone.BadInputError, match="not of this client's context"):
        client.run(folder, SIZES, arrays, api.Stream())
    api.use_device(0)
    same(arrays["sums"].get(), SUMS)


SCALE = """
__constant__ float factors[2];
template <typename T>
__global__ void __launch_bounds__(BLOCK) scale(T* __restrict__ y, const T* x, int n) {
  extern __shared__ float tile[];
  const int i = blockIdx.x * BLOCK + threadIdx.x;
  tile[threadIdx.x] = i < n ? x[i] : 0;
  if (i < n) y[i] = tile[threadIdx.x] * factors[BLOCK == 128 ? 0 : i % 2];
}"""
ROW, FACTORS = X[0, :200].copy(), np.array([2, 3], np.float32)
SCALED = ROW * np.resize(FACTORS, 200)


def tune_takes_cuda_source():
    tuned = hone.tune(
        SCALE,
        {"x": ROW, "n": 200},
        kernel="scale<float>",
        global_size="n",
        local_size="BLOCK",
        shared_bytes=lambda BLOCK: 4 * BLOCK,
        symbols={"factors": FACTORS},
        params={"BLOCK": [32, 128]},
        answer=lambda x, factors: x * np.resize(factors, len(x)),
        progress=False,
    )
    assert [(it["BLOCK"], it["status"]) for it in tuned.trials] == [
        (32, "ok"),
        (128, "wrong_result"),
    ]
    same(tuned(x=ROW, n=200, factors=2 * FACTORS), 2 * SCALED)
    same(tuned(x=ROW, n=200), SCALED)
    assert tuned.choice.provenance == "tuned"


def tune_knows_the_types_of_cpp():
    source = """#include <stdint.h>
    __global__ void axpy(const float* x, float* y, bool flip, size_t n, long long a, int16_t b) {
      const size_t i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) y[i] += (flip ? -x[i] : x[i]) * (a + b);
    }"""
    arguments = {"x": ROW, "y": SCALED, "flip": True, "n": 200, "a": 4, "b": 3}
    tuned = hone.tune(
        source,
        arguments,
        global_size="n",
        local_size="BLOCK",
        params={"BLOCK": [32]},
        answer=lambda x, y, flip, a, b: y + (-x if flip else x) * (a + b),
        progress=False,
    )
    same(tuned(**arguments), SCALED - 7 * ROW)
    assert tuned.choice.provenance == "tuned"


def tune_takes_narrow_floats():
    from ml_dtypes import bfloat16

    source = """__global__ void negate(const unsigned short* x, unsigned short* y) {
      y[threadIdx.x] = WRONG ? x[threadIdx.x] : x[threadIdx.x] ^ 0x8000;
    }"""
    x = ROW.astype(bfloat16)
    tuned = hone.tune(
        source,
        {"x": x, "y": np.zeros_like(x)},
        global_size=200,
        local_size=200,
        params={"WRONG": [0, 1]},
        answer=lambda x: -x,
        progress=False,
    )
    assert [it["status"] for it in tuned.trials] == ["ok", "wrong_result"]
    got = tuned(x=x, y=np.zeros_like(x))
    assert got.dtype == bfloat16 and (got == -x).all()


def plain_runs_and_operations_get_their_own_plans(folder):
    api, client, _ = start()
    w, x = api.Array(X[0]), api.Array(X[:2])
    arrays = {"x": x, "y": api.Array(0 * X[:2])}
    assert client.tune(folder).strategy == "direct"
    assert client.run(folder, {}, arrays | {"w": w}).strategy == "direct"
    operation = client.prepare(folder, {}, {"w": w})
    assert operation.run(arrays).strategy == "ready"
    same(arrays["y"].get(), 2 * X[0] * X[:2])

    # What was prepared serves other sizes too, as a forbidden change of the constant shows.
    hone.Tuner().tune(folder, {"rows": 8}, progress=False)
    w.set(0 * X[0])
    arrays = {"x": api.Array(X), "y": api.Array(0 * X)}
    assert client._at_sizes(operation, {"rows": 8}).run(arrays).strategy == "ready"
    same(arrays["y"].get(), 2 * X[0] * X)
    with pytest.raises(hone.BadInputError, match="w would have another shape"):
        client._at_sizes(operation, {"n": 64})


def kernel_tuner_scripts_run():
    from hone.kernel_tuner import run_kernel, tune_kernel

    arguments = [np.zeros_like(ROW), ROW, np.int32(200)]
    common = {
        "block_size_names": ["BLOCK"],
        "cmem_args": {"factors": FACTORS},
        "smem_args": {"size": "4 * BLOCK"},
        "quiet": True,
    }
    rows, environment = tune_kernel(
        "scale<float>",
        SCALE,
        200,
        arguments,
        {"BLOCK": [32, 128]},
        answer=[SCALED, None, None],
        lang="cupy",
        compiler_options=["-arch=sm_80", "-Xcompiler", "-fPIC", "-Wno-deprecated-gpu-targets"],
        **common,
    )
    assert ["time" in row for row in rows] == [True, False]
    assert environment["best_config"]["BLOCK"] == 32 and environment["compute_capability"]
    same(run_kernel("scale<float>", SCALE, 200, arguments, {"BLOCK": 32}, **common)[0], SCALED)


def cupy_arrays_run_on_their_stream(folder):
    import cupy

    client = hone.cuda.Client()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        arrays = {"x": cupy.asarray(X), "sums": cupy.zeros(8, cupy.float32)}
        stream.begin_capture()
        client.run(folder, SIZES, arrays)
        graph = stream.end_capture()
        same(arrays["sums"].get(), 0)
        graph.launch(stream)
        same(arrays["sums"].get(), SUMS)


def an_operator_runs_eagerly_compiled_and_captured(folder):
    import torch
    from torch.fx.experimental.proxy_tensor import make_fx

    from hone.torch import Operator

    row_sums = Operator(folder)
    x = torch.from_numpy(X).cuda()
    same(row_sums(x).cpu(), SUMS)
    assert row_sums.tune(x=x).provenance == "tuned"
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        captured = row_sums(2 * x)
    x *= 2
    graph.replay()
    same(captured.cpu(), 4 * SUMS)
    backend = os.environ.get("HONE_TEST_TORCH_BACKEND", "inductor")
    compiled = torch.compile(
        lambda x: row_sums(x + x) * 0.25, fullgraph=True, dynamic=True, backend=backend
    )
    same(compiled(x).cpu(), SUMS)
    same(compiled(x[:5]).cpu(), SUMS[:5])
    for traced in (torch.jit.trace(lambda x: row_sums(x), x), make_fx(lambda x: row_sums(x))(x)):
        same(traced(3 * x).cpu(), 6 * SUMS)
    with pytest.raises(hone.BadInputError, match="is strided"):
        row_sums(x.T.contiguous().T)
    with pytest.raises(hone.BadInputError, match="no backward pass"):
        row_sums(x.clone().requires_grad_())


def a_prepared_operator_keeps_its_weights():
    import copy

    import torch

    from hone.torch import Operator

    x, w, bias = (torch.randn(it, device="cuda").bfloat16() for it in ((40, 512), (264, 512), 264))
    linear, given = Operator("linear"), w.clone()
    layer = linear.prepare(w=given)
    given.mul_(2)

    def check(function, x):
        want = torch.nn.functional.linear(x.float(), w.float(), bias.float())
        torch.testing.assert_close(function(x, bias).float(), want, rtol=0.01, atol=0.01)

    for batch in (x, x.view(5, 8, 512), x[0], x[:0]):
        check(layer, batch)
        check(lambda x, bias: linear(x, w, bias), batch)
    layer.tune(x[:3], bias)
    tuner = hone.Tuner()
    sizes = {"m": 3, "n": 264, "k": 512}
    streaming = next(it for it in tuner.trials("linear", sizes) if it.strategy == "streaming")
    tuner.pin("linear", sizes, trial_id=streaming.id)
    assert layer.tune(x[:3], bias).strategy == "streaming"

    # More layers than PyTorch would compile one by one.
    compiled = torch.compile(lambda layer, x, bias: layer(x, bias), fullgraph=True, dynamic=True)
    for other in [copy.deepcopy(layer) for _ in range(10)]:
        check(partial(compiled, other), x[:3])
        assert other.choice.strategy == "streaming"
    check(partial(compiled, layer), x.view(5, 8, 512))
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        captured = layer(x[:7], bias)
    graph.replay()
    check(lambda x, bias: captured, x[:7])

    with pytest.raises(hone.BadInputError, match="constant = true: w"):
        linear.prepare(bias=bias)
    with pytest.raises(hone.BadInputError, match="no backward pass"):
        linear.prepare(w=torch.nn.Parameter(w))
    with pytest.raises(hone.BadInputError, match="another shape"):
        layer(x[:3, :256].contiguous(), bias)


def an_operator_changes_a_tensor_in_place(folder):
    import torch

    from hone.torch import Operator

    add = Operator(folder)

    def added(x):
        y = x.clone()
        add(x, y, 0.5)
        return y

    x = torch.arange(256, dtype=torch.bfloat16, device="cuda") % 16
    backend = os.environ.get("HONE_TEST_TORCH_BACKEND", "inductor")
    for function in (added, torch.compile(added, fullgraph=True, backend=backend)):
        assert torch.equal(function(x), 1.5 * x)
    with pytest.raises(hone.BadInputError, match="share memory"):
        add(x, x, 0.5)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
