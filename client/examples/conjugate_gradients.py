#!/usr/bin/env python3
"""Solves Poisson's equation on a square grid by conjugate gradients, with the built-in `spmv`.

The matrix is prepared once, and the daemon finds a winner for it. Each solve keeps to one plan, so
that its rounding stays the same, and the next solve takes the best one that is known by then.
"""

import argparse
import time
from collections.abc import Callable

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray
from pyopencl.array import Array, empty, to_device, zeros_like

import hone

TOLERANCE = 1e-4
DOT_SOURCE = """
kernel void partial_sums(global const float* a, global const float* b, global float* sums, int n) {
  float sum = 0;
  for (int k = get_global_id(0); k < n; k += get_global_size(0)) sum += a[k] * b[k];
  sums[get_global_id(0)] = sum;
}
"""

Dot = Callable[[Array, Array], np.float32]


def make_dot(queue: cl.CommandQueue) -> Dot:
    kernel = cl.Program(queue.context, DOT_SOURCE).build().partial_sums
    sums = empty(queue, 4096, np.float32)

    def dot(a: Array, b: Array) -> np.float32:
        kernel(queue, sums.shape, None, a.data, b.data, sums.data, np.int32(a.size))
        return np.float32(sums.get().sum())

    return dot


def laplacian(side: int) -> dict[str, NDArray[np.int32] | NDArray[np.float32]]:
    """The five-point stencil's matrix, in CSR form."""
    y, x = np.divmod(np.arange(side * side), side)
    present = np.stack([y > 0, x > 0, x >= 0, x < side - 1, y < side - 1], axis=1)
    columns = (y * side + x)[:, None] + [-side, -1, 0, 1, side]
    values = np.broadcast_to([-1, -1, 4, -1, -1], present.shape)
    return {
        "row_start": np.r_[0, present.sum(axis=1).cumsum()].astype(np.int32),
        "column": columns[present].astype(np.int32),
        "value": values[present].astype(np.float32),
    }


def solve(queue: cl.CommandQueue, matrix: hone.Operation, dot: Dot, b: Array) -> tuple[Array, int]:
    """Gives x with A x = b, and the number of iterations."""
    x, product, residual, direction = zeros_like(b), zeros_like(b), b.copy(), b.copy()
    first = squared = dot(b, b)
    for iteration in range(b.size):
        if squared <= TOLERANCE**2 * first:
            return x, iteration
        matrix.run(queue, {"x": direction, "y": product, "alpha": 1, "beta": 0})
        step = squared / dot(direction, product)
        x += step * direction
        residual -= step * product
        squared, before = dot(residual, residual), squared
        direction = residual + squared / before * direction
    raise SystemExit("the solver does not converge")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("side", type=int, nargs="?", default=512)
    parser.add_argument("solves", type=int, nargs="?", default=20)
    args = parser.parse_args()

    devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
    context = cl.Context([max(devices, key=lambda device: device.type & cl.device_type.GPU)])
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    constants = {name: to_device(queue, values) for name, values in laplacian(args.side).items()}
    sizes = {"rows": args.side**2, "cols": args.side**2, "nnz": constants["value"].size}
    matrix = hone.Client(context).prepare(
        queue, "spmv", sizes, constants, frozen=True, tune_on_constants=True
    )

    dot = make_dot(queue)
    random = np.random.default_rng(0)
    print("iterations  seconds  residual  plan")
    for _ in range(args.solves):
        b = to_device(queue, random.standard_normal(args.side**2, np.float32))
        plan = matrix.refresh()
        start = time.monotonic()
        x, iterations = solve(queue, matrix, dot, b)
        seconds = time.monotonic() - start

        rest = b.copy()
        matrix.run(queue, {"x": x, "y": rest, "alpha": -1, "beta": 1})
        residual = np.sqrt(dot(rest, rest) / dot(b, b))
        print(f"{iterations:10} {seconds:8.3f} {residual:9.1e}  {plan}", flush=True)


if __name__ == "__main__":
    main()
