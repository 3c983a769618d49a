#!/usr/bin/env python3
"""Times what an operation's `run` adds to the driver's own calls, in C++ and in Python.

The operation is a small `spmv` on its reference, which is one launch with seven arguments. Needs
NumPy, PyOpenCL and the `hone` package.
"""

import os
import statistics
import subprocess
import time
from collections.abc import Callable

import numpy as np
import pyopencl as cl
from harness import fresh_hone, make_parser, print_table
from pyopencl.array import zeros

import hone

ROWS, CALLS_IN_A_BLOCK, BLOCKS = 64, 20, 501


def nanoseconds_per_call(queue: cl.CommandQueue, call: Callable[[], object]) -> float:
    """The queue is held meanwhile, so that the device's work does not disturb the host."""
    gate = cl.UserEvent(queue.context)
    cl.enqueue_barrier(queue, wait_for=[gate])
    start = time.perf_counter_ns()
    for _ in range(CALLS_IN_A_BLOCK):
        call()
    taken = time.perf_counter_ns() - start
    gate.set_status(cl.command_execution_status.COMPLETE)
    queue.finish()
    return taken / CALLS_IN_A_BLOCK


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--device", choices=["gpu", "cpu"], default="gpu")
    args = parser.parse_args()
    kind = cl.device_type.GPU if args.device == "gpu" else cl.device_type.CPU
    device = next(d for p in cl.get_platforms() for d in p.get_devices() if d.type & kind)
    queue = cl.CommandQueue(cl.Context([device]))

    with fresh_hone(args.hone) as daemon:
        daemon.environment["HONE_BACKGROUND_SHARE"] = "0"
        daemon("start")
        os.environ["HONE_HOME"] = daemon.environment["HONE_HOME"]
        output = subprocess.check_output([daemon.client_program("operation_calls"), args.device])
        driver, in_cpp = map(float, output.split())

        constants = {
            name: zeros(queue, ROWS + 1, np.int32).data for name in ("row_start", "column", "value")
        }
        operation = hone.Client(queue.context).prepare(
            queue, "spmv", dict.fromkeys(("rows", "cols", "nnz"), ROWS), constants
        )
        x, y = (zeros(queue, ROWS, np.float32) for _ in range(2))
        on_buffers = {"x": x.data, "y": y.data, "alpha": 1.0, "beta": 0.0}
        on_arrays = on_buffers | {"x": x, "y": y}
        calls = [lambda: operation.run(queue, on_buffers), lambda: operation.run(queue, on_arrays)]
        blocks = [[nanoseconds_per_call(queue, call) for call in calls] for _ in range(BLOCKS)]

    print(f"{device.name}: the driver's own calls take {driver / 1e3:.2f} µs")
    times = [in_cpp, *map(statistics.median, zip(*blocks, strict=True))]
    names = ["C++", "Python, on buffers", "Python, on arrays"]
    rows = [
        [name, f"{(each - driver) / 1e3:.2f} µs", f"{each / driver:.2f}"]
        for name, each in zip(names, times, strict=True)
    ]
    print_table([["run", "adds", "to the driver's calls"], *rows])


if __name__ == "__main__":
    main()
