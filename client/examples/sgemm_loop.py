#!/usr/bin/env python3
"""Multiplies two matrices again and again, and gets faster as the daemon tunes.

It runs on the first GPU, or else the first device. Twice a second, it prints its speed.
"""

import argparse
import time

import numpy as np
import pyopencl as cl
from pyopencl.array import empty_like, to_device

import hone


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", type=int, nargs="?", default=1024)
    parser.add_argument("seconds", type=float, nargs="?", default=60)
    args = parser.parse_args()
    n = args.size

    devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
    context = cl.Context([max(devices, key=lambda device: device.type & cl.device_type.GPU)])
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    a, b = (to_device(queue, np.ones((n, n), np.float32)) for _ in range(2))
    c = empty_like(a)

    client = hone.Client(context)
    start = since = time.monotonic()
    runs = 0
    print("seconds    GFLOP/s  plan")
    while since < start + args.seconds:
        run = client.run(queue, "sgemm", {"m": n, "n": n, "k": n}, {"a": a, "b": b, "c": c})
        run.event.wait()
        runs += 1
        if (now := time.monotonic()) < since + 0.5:
            continue

        if c[-1].get()[-1] != n:
            raise SystemExit("the product is wrong")
        gflops = 2e-9 * n**3 * runs / (now - since)
        print(f"{now - start:7.2f} {gflops:10.2f}  {run.choice}", flush=True)
        since, runs = time.monotonic(), 0


if __name__ == "__main__":
    main()
