"""The `blocked` strategy respelt as CUDA, and a stopwatch for it through CuPy."""

import re
import statistics
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gemm_space import GemmSpace, Params
from harness import Json

SPELLINGS = {
    r"__attribute__\(\(reqd_work_group_size\(WG_N, WG_M, 1\)\)\)": "__launch_bounds__(WG_N * WG_M)",
    r"__global ": "",
    r"__kernel": 'extern "C" __global__',
    r"__local float4": "__shared__ float4",
    r"__local ": "",
    r"\brestrict\b": "__restrict__",
    r"\binline\b": "__device__ inline",
    r"\(float4\)0": "float4{}",
    r"\(float4\)\(": "make_float4(",
    r"barrier\(CLK_LOCAL_MEM_FENCE\)": "__syncthreads()",
    r"get_global_id\((\d)\)": r"(get_group_id(\1) * blockDim.\1 + get_local_id(\1))",
    r"get_local_id\((\d)\)": r"threadIdx.\1",
    r"get_group_id\((\d)\)": r"(size_t)blockIdx.\1",
    r"(Idx|Dim)\.0": r"\1.x",
    r"(Idx|Dim)\.1": r"\1.y",
    r"(Idx|Dim)\.2": r"\1.z",
}
VSTORE = """__device__ inline void vstore4(float4 quad, int k, float* to) {
  to[4 * k] = quad.x, to[4 * k + 1] = quad.y, to[4 * k + 2] = quad.z, to[4 * k + 3] = quad.w;
}
"""


def respell(source: str) -> str:
    for pattern, replacement in SPELLINGS.items():
        source = re.sub(pattern, replacement, source)
    return VSTORE + source


class CudaStopwatch:
    """As Stopwatch."""

    def __init__(self) -> None:
        import cupy

        self.cupy = cupy
        self._zeros = cupy.zeros(64 << 20, cupy.float32)

    def random_buffer(self, size_bytes: int) -> Any:
        return self.cupy.asarray(
            np.random.default_rng(0).uniform(-1, 1, size_bytes // 4).astype("f")
        )

    def device_times(self, runs: Sequence[Callable[[], object]], rounds: int) -> list[float]:
        """Each run's median seconds, over interleaved rounds with cold caches."""
        cuda = self.cupy.cuda
        times: list[list[float]] = [[] for _ in runs]
        for _ in range(rounds + 1):
            for run, own in zip(runs, times, strict=True):
                start, end = cuda.Event(), cuda.Event()
                self._zeros.sum()
                start.record()
                run()
                end.record()
                end.synchronize()
                own.append(cuda.get_elapsed_time(start, end) / 1000)
        return [statistics.median(own[1:]) for own in times]


class CudaGemmSpace(GemmSpace):
    lang = "cupy"

    def __init__(self, hone: Path, size: int, device: Json) -> None:
        # Static shared memory ends at 48 KiB, whatever the device has.
        super().__init__(hone, size, device | {"local_memory_bytes": 48 << 10})
        self.source = respell(self.source)

    def write_workload(self, folder: Path) -> None:
        super().write_workload(folder)
        for name in ("blocked", "reference"):
            (folder / f"{name}.cu").write_text(respell((folder / f"{name}.cl").read_text()))
        manifest = folder / "workload.toml"
        text = manifest.read_text().replace('.cl"', '.cu"').replace('"sgemm"', '"sgemm_cuda"')
        manifest.write_text(
            'language = "cuda"\n' + text.replace("device.local_mem_size", str(48 << 10))
        )

    def load(self, watch: Any, params: Params, buffers: list[Any]) -> Any:
        macros = "".join(f"#define {name} {value}\n" for name, value in params.items())
        kernel = watch.cupy.RawKernel(macros + self.source, "blocked")
        block = params["WG_N"], params["WG_M"]
        grid = self.size // params["TN"] // block[0], self.size // params["TM"] // block[1]
        return lambda: kernel(grid, block, (*buffers, *[np.int32(self.size)] * 3))
