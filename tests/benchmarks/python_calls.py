#!/usr/bin/env python3
"""Times the host's share of the Python client's calls, beside PyOpenCL's own launch of a kernel.

The workload is a small `transpose`, so that the device keeps up. The `hone` package is the one that
Python finds. Needs NumPy and PyOpenCL.
"""

import os
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pyopencl as cl
from harness import fresh_hone, make_parser, print_table
from pyopencl.array import to_device

import hone

SIZES = {"rows": 64, "cols": 64}
CALLS_IN_A_BLOCK = 100


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--device", choices=["gpu", "cpu"], default="gpu")
    parser.add_argument("--rounds", type=int, default=100)
    args = parser.parse_args()
    kind = cl.device_type.GPU if args.device == "gpu" else cl.device_type.CPU
    device = next(d for p in cl.get_platforms() for d in p.get_devices() if d.type & kind)
    queue = cl.CommandQueue(cl.Context([device]))

    with fresh_hone(args.hone) as daemon:
        # No tuning, whose builds would take the cores and change the plans.
        daemon.environment["HONE_BACKGROUND_SHARE"] = "0"
        daemon("start")
        os.environ["HONE_HOME"] = daemon.environment["HONE_HOME"]
        with hone.Client(queue.context) as client:
            arrays = {
                name: to_device(queue, np.zeros(size_bytes // 4, np.float32))
                for name, size_bytes in client.lookup("transpose", SIZES).buffer_bytes.items()
            }
            buffers: dict[str, Any] = {name: array.base_data for name, array in arrays.items()}
            source = "kernel void copy(global float* x, global float* y) { *y = *x; }"
            kernel = cl.Kernel(cl.Program(queue.context, source).build(), "copy")
            calls: dict[str, Callable[[], object]] = {
                "PyOpenCL's launch": lambda: kernel(queue, (64,), None, *buffers.values()),
                "run, on buffers": lambda: client.run(queue, "transpose", SIZES, buffers),
                "run, on arrays": lambda: client.run(queue, "transpose", SIZES, arrays),
                "lookup": lambda: client.lookup("transpose", SIZES),
            }
            times: dict[str, list[float]] = {name: [] for name in calls}
            for _ in range(args.rounds):
                for name, call in calls.items():
                    start = time.perf_counter()
                    for _ in range(CALLS_IN_A_BLOCK):
                        call()
                    times[name].append((time.perf_counter() - start) / CALLS_IN_A_BLOCK)
                    queue.finish()

    medians = {name: statistics.median(each) for name, each in times.items()}
    peer = medians["PyOpenCL's launch"]
    print(f"{device.name}, with {hone.__file__}")
    rows = [[name, f"{1e6 * each:.1f} µs", f"{each / peer:.2f}"] for name, each in medians.items()]
    print_table([["call", "median", "to PyOpenCL's launch"], *rows])


if __name__ == "__main__":
    main()
