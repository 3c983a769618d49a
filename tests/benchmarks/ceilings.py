"""The rates that bound a workload on a GPU, measured with kernels that do nothing else."""

from contextlib import suppress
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
# Each 128 work-items multiply 64 x 16 by 16 x 256 halves, from one swizzled panel of local memory.
WGMMA_STEPS = 256
WGMMA_NAMES = ", ".join(f"%{k}" for k in range(128))
WGMMA_SUMS = ", ".join(f'"+f"(sums[{k}])' for k in range(128))
WGMMA_SOURCE = f"""
__kernel void halves(__global float* out, float x, float y) {{
  __local float memory[33 * 256];
  for (int k = get_local_id(0); k < 33 * 256; k += get_local_size(0)) memory[k] = x;
  asm volatile(HONE_SM_90A "fence.proxy.async.shared::cta;" ::: "memory");
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint start = ((uint)(size_t)memory + 1023) / 1024 * 1024;
  const ulong panel = 1UL << 62 | 64UL << 32 | 1 << 16 | start / 16 % (1 << 14);
  float sums[128] = {{0}}, total = 0;
  for (int step = 0; step < {WGMMA_STEPS}; ++step) {{
    asm volatile(HONE_SM_90A "wgmma.fence.sync.aligned;" ::: "memory");
    #pragma unroll
    for (int s = 0; s < {SUMS}; ++s) {{
      asm volatile(HONE_SM_90A "wgmma.mma_async.sync.aligned.m64n256k16.f32.f16.f16 "
                   "{{{WGMMA_NAMES}}}, %128, %128, 1, 1, 1, 0, 0;"
                   : {WGMMA_SUMS} : "l"(panel) : "memory");
    }}
    asm volatile(HONE_SM_90A "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                 : {WGMMA_SUMS} : : "memory");
  }}
  #pragma unroll
  for (int s = 0; s < 128; ++s) total += sums[s];
  out[get_global_id(0)] = total;
}}
"""


@dataclass
class Ceilings:
    """Bytes or operations a second. A copy counts the bytes read and those written."""

    read: float
    copy: float
    floats: float
    halves: float  # On NVIDIA's tensor cores, by `wgmma` or `mma.sync`; elsewhere as for floats.


def measure_ceilings(watch: Stopwatch) -> Ceilings:
    tensor_cores = "NVIDIA" in watch.device.vendor
    items = 8 * GROUP * watch.device.max_compute_units
    macros = {"STEPS": STEPS, "SUMS": SUMS, "TENSOR_CORES": int(tensor_cores)}
    options = [f"-D{name}={value}" for name, value in macros.items()]
    program = cl.Program(watch.context, ARITHMETIC_SOURCE).build(options)
    arguments = watch.random_buffer(4 * items), np.float32(0.5), np.float32(0.25)

    def rate(kernel: cl.Kernel, flops_per_sum: int, steps: int = STEPS) -> float:
        times = watch.device_times(
            [lambda: [kernel(watch.queue, (items,), (GROUP,), *arguments)]], 5
        )
        return float(flops_per_sum * SUMS * steps * items / times[0])

    floats = rate(program.floats, 2)
    halves = rate(program.halves, 2 * 16 * 8 * 16 // 32) if tensor_cores else floats
    if tensor_cores and watch.device.compute_capability_major_nv == 9:
        with suppress(cl.Error):
            wgmma = watch.build_for_hopper(WGMMA_SOURCE, "").halves
            halves = max(halves, rate(wgmma, 2 * 64 * 256 * 16 // 128, WGMMA_STEPS))
    return Ceilings(*watch.peak_bandwidths(BUFFER_BYTES), floats, halves)
