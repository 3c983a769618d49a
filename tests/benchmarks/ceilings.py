"""The rates that bound a workload on a GPU, measured with kernels that do nothing else."""

from dataclasses import dataclass

import numpy as np
import pyopencl as cl
from stopwatch import Stopwatch

BUFFER_BYTES = 1 << 30
GROUP = 256
STEPS = 8192
SUMS = 16
ARITHMETIC_SOURCE = """
__kernel void floats(__global float* out, float x, float y) {
  float sums[SUMS];
  #pragma unroll
  for (int s = 0; s < SUMS; ++s) sums[s] = get_global_id(0) + s;
  #pragma unroll 16
  for (int step = 0; step < STEPS; ++step) {
    #pragma unroll
    for (int s = 0; s < SUMS; ++s) sums[s] = sums[s] * x + y;
  }
  #pragma unroll
  for (int s = 1; s < SUMS; ++s) sums[0] += sums[s];
  out[get_global_id(0)] = sums[0];
}

#if TENSOR_CORES
__kernel void halves(__global float* out, float x, float y) {
  float sums[SUMS][4] = {{0}}, total = 0;
  const uint a = as_uint(x) + get_global_id(0), b = as_uint(y) + get_global_id(0);
  for (int step = 0; step < STEPS; ++step) {
    #pragma unroll
    for (int s = 0; s < SUMS; ++s) {
      asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                   "{%0, %1, %2, %3}, {%4, %4, %4, %4}, {%5, %5}, {%0, %1, %2, %3};"
                   : "+f"(sums[s][0]), "+f"(sums[s][1]), "+f"(sums[s][2]), "+f"(sums[s][3])
                   : "r"(a), "r"(b + s));
    }
  }
  #pragma unroll
  for (int s = 0; s < 4 * SUMS; ++s) total += sums[s / 4][s % 4];
  out[get_global_id(0)] = total;
}
#endif
"""


@dataclass
class Ceilings:
    """Bytes or operations a second. A copy counts the bytes read and those written."""

    read: float
    copy: float
    floats: float
    halves: float  # With `mma.sync` on NVIDIA's tensor cores; elsewhere as for floats.


def measure_ceilings(watch: Stopwatch) -> Ceilings:
    tensor_cores = "NVIDIA" in watch.device.vendor
    items = 8 * GROUP * watch.device.max_compute_units
    macros = {"STEPS": STEPS, "SUMS": SUMS, "TENSOR_CORES": int(tensor_cores)}
    options = [f"-D{name}={value}" for name, value in macros.items()]
    program = cl.Program(watch.context, ARITHMETIC_SOURCE).build(options)
    arguments = watch.random_buffer(4 * items), np.float32(0.5), np.float32(0.25)

    def rate(name: str, flops_per_sum: int) -> float:
        kernel = cl.Kernel(program, name)
        times = watch.device_times(
            [lambda: [kernel(watch.queue, (items,), (GROUP,), *arguments)]], 5
        )
        return float(flops_per_sum * SUMS * STEPS * items / times[0])

    floats = rate("floats", 2)
    halves = rate("halves", 2 * 16 * 8 * 16 // 32) if tensor_cores else floats
    return Ceilings(*watch.peak_bandwidths(BUFFER_BYTES), floats, halves)
