#!/usr/bin/env python3
"""Times the host's side of a PyTorch operator: its first call, its first call at each new size, and
a steady call, beside a Triton kernel that does the same.

Needs PyTorch, Triton and the `hone` package.
"""

import os
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import triton
import triton.language as tl
from harness import fresh_hone, make_parser, print_table, wall_time

from hone.torch import Operator

SOURCE = """
__global__ void add(const float* x, const float* y, float* z, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) z[i] = x[i] + y[i];
}"""
LAUNCH = 'kernel = "add", global = ["n"], args = ["x", "y", "z", "int(n)"]'
MANIFEST = f"""
name = "add"
language = "cuda"
sizes.n = 4096
buffers.x = {{type = "float", shape = ["n"], role = "in", fill = "uniform(-1, 1)"}}
buffers.y = {{type = "float", shape = ["n"], role = "in", fill = "uniform(-1, 1)"}}
buffers.z = {{type = "float", shape = ["n"], role = "out"}}
reference = {{source = "add.cu", launches = [{{{LAUNCH}, local = [256]}}]}}
[[strategies]]
name = "plain"
source = "add.cu"
params.BLOCK = [128, 256]
launches = [{{{LAUNCH}, local = ["BLOCK"]}}]
"""


@triton.jit  # type: ignore[untyped-decorator]
def triton_kernel(x, y, z, n, block: tl.constexpr):  # type: ignore[no-untyped-def]
    i = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(z + i, tl.load(x + i, i < n) + tl.load(y + i, i < n), i < n)


def triton_add(x: Any, y: Any) -> Any:
    z, n = torch.empty_like(x), x.numel()
    triton_kernel[((n + 255) // 256,)](x, y, z, n, 256)
    return z


def host_seconds(function: Callable[[Any, Any], Any], x: Any) -> float:
    """The mean over fewer calls than the driver queues, so that none waits for the GPU."""
    count = 200
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(count):
        function(x, x)
    return (time.perf_counter() - start) / count


def main() -> None:
    args = make_parser(__doc__).parse_args()
    x = torch.rand(8192, device="cuda")
    with tempfile.TemporaryDirectory() as folder, fresh_hone(args.hone) as hone:
        Path(folder, "add.cu").write_text(SOURCE)
        Path(folder, "workload.toml").write_text(MANIFEST)
        os.environ["HONE_HOME"] = hone.environment["HONE_HOME"]
        hone("devices")
        start = time.perf_counter()
        add = Operator(folder)
        add(x, x)
        first = time.perf_counter() - start
        parts = iter([x[:n] for n in range(100, 8000, 200)])
        new_sizes = [wall_time(lambda: add(part := next(parts), part), 1) for _ in range(40)]
        add.tune(x, x)
        if not torch.equal(add(x, x), triton_add(x, x)):
            raise SystemExit("the results differ")
        functions = {"Hone": add, "Triton": triton_add, "torch.add": torch.add}
        rounds = [[host_seconds(each, x) for each in functions.values()] for _ in range(25)]
    rows = [["call", "the host's time"], ["The first, with a daemon running", f"{first:.2f} s"]]
    typical, worst = 1e3 * statistics.median(new_sizes), 1e3 * max(new_sizes)
    rows.append(["The first at a new size", f"{typical:.1f} ms, and {worst:.1f} ms at worst"])
    for name, times in zip(functions, zip(*rounds, strict=True), strict=True):
        rows.append([f"Steady, {name}", f"{1e6 * statistics.median(times):.1f} µs"])
    print_table(rows)


if __name__ == "__main__":
    main()
