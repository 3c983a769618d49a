"""Other libraries' versions of the built-in workloads, timed as the stopwatch times Hone's."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
import pyopencl as cl
from harness import Json
from stopwatch import FLUSH_BYTES, Stopwatch

ROW_MAJOR, NO_TRANSPOSE = 101, 111
HEAD_START_CYCLES = 1_000_000


@dataclass
class Peer:
    name: str
    sample: Callable[[], float]  # One device time in seconds, warmed up, from a cold cache.
    result: Callable[[], Any]  # Its output, as a NumPy array.


def cuda_peer(workload: str, inputs: Json) -> Peer:
    """The usual call for a workload on an NVIDIA GPU. `inputs` are NumPy arrays by name."""
    torch, cupy = import_module("torch"), import_module("cupy")
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    calls: dict[str, tuple[str, Callable[..., Any]]] = {
        "sgemm": ("cuBLAS", torch.mm),
        "hgemm": ("cuBLAS", torch.mm),
        "reduce": ("CuPy", lambda x: cupy.asarray(x).sum()),
        "scan": ("PyTorch", lambda x: torch.cumsum(x, 0)),
        "transpose": ("PyTorch", lambda x: x.t().contiguous()),
        "softmax": ("PyTorch", lambda x: torch.softmax(x, 1)),
        "histogram": ("PyTorch", lambda x: torch.bincount(x, minlength=256)),
        "conv2d": ("PyTorch", lambda x, w: torch.conv2d(x[None, None], w[None, None])),
    }
    name, call = calls[workload]
    tensors = [torch.from_numpy(values).cuda() for values in inputs.values()]
    return timed_on_cuda(name, lambda: call(*tensors))


def cusparse_peer(matrix: Json, x: Any, y: Any, alpha: float, beta: float) -> Peer:
    """Updates its own copy of `y` in place at each call. `matrix` has the CSR arrays by name."""
    torch = import_module("torch")
    arrays = (torch.from_numpy(matrix[name]) for name in ("row_start", "column", "value"))
    a = torch.sparse_csr_tensor(*arrays, size=(y.size, x.size)).cuda()
    x, y = torch.from_numpy(x).cuda(), torch.from_numpy(y).cuda()
    return timed_on_cuda("cuSPARSE", lambda: y.addmv_(a, x, beta=beta, alpha=alpha))


def cold_cuda_timer(call: Callable[[], Any]) -> Callable[[], float]:
    """A function that gives the device's seconds for one call, from a cold cache."""
    torch = import_module("torch")
    filler = torch.rand(FLUSH_BYTES // 4, device="cuda")

    def once() -> float:
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        torch.cuda._sleep(HEAD_START_CYCLES)  # The host queues the rest meanwhile.
        filler.sum()
        start.record()
        call()
        end.record()
        torch.cuda.synchronize()
        return float(start.elapsed_time(end)) / 1e3

    return once


def timed_on_cuda(name: str, call: Callable[[], Any]) -> Peer:
    torch, once = import_module("torch"), cold_cuda_timer(call)

    def sample() -> float:
        once()
        return once()

    return Peer(name, sample, lambda: torch.as_tensor(call()).cpu().numpy())


def clblast_peer(library: str, watch: Stopwatch, buffers: Json, sizes: dict[str, int]) -> Peer:
    """CLBlast's SGEMM as shipped, on the OpenCL buffers `a` and `b`."""
    clblast = ctypes.CDLL(library)
    size, pointer = ctypes.c_size_t, ctypes.c_void_p
    m, n, k = (size(sizes[name]) for name in "mnk")
    product = np.zeros((m.value, n.value), np.float32)
    a, b, c = buffers["a"], buffers["b"], watch.upload(product)
    queue = ctypes.pointer(pointer(watch.queue.int_ptr))
    shape = [ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, m, n, k]

    def call(function: str, *arguments: object) -> None:
        if status := getattr(clblast, function)(*shape, *arguments):
            raise SystemExit(f"{function} gave {status}")

    needed = size()
    layouts = size(0), k, size(0), n, size(0), n
    call("CLBlastSGemmTempBufferSize", *layouts, queue, ctypes.byref(needed))
    spare = cl.Buffer(watch.context, cl.mem_flags.READ_WRITE, max(needed.value, 16))

    def run() -> list[Any]:
        # CLBlast's event covers only the last of its kernels, so a marker gives the start.
        start, end = cl.enqueue_marker(watch.queue), pointer()
        call(
            "CLBlastSgemmWithTempBuffer",
            *(ctypes.c_float(1), pointer(a.int_ptr), size(0), k, pointer(b.int_ptr), size(0), n),
            *(ctypes.c_float(0), pointer(c.int_ptr), size(0), n),
            *(queue, ctypes.byref(end), pointer(spare.int_ptr)),
        )
        return [start, cl.Event.from_int_ptr(end.value or 0, retain=False)]

    def result() -> Any:
        run()
        cl.enqueue_copy(watch.queue, product, c)
        return product

    result()  # The first call builds the kernels.
    return Peer("CLBlast", lambda: watch.device_times([run], 1)[0], result)
