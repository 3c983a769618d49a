#!/usr/bin/env python3
"""Has Hone check random SGEMM candidates, and then only builds the same ones on all of the host's
cores. Both start with cold build caches, and take turns, since a host's speed varies. It also says
how the trials' time was spent, which shows whether the builders or the device bound the rate.

Needs NumPy and PyOpenCL.
"""

import argparse
import multiprocessing
import os
import statistics
import tempfile
import time
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime
from pathlib import Path
from threading import Barrier

import pyopencl as cl
from gemm_space import GemmSpace
from harness import CACHE_VARIABLES, Json, fresh_hone, make_parser, print_table, seconds, size_flags
from stopwatch import STREAMING_SOURCE, find_device


def build_all(device_name: str, sources: Iterable[str], ready: Barrier) -> float:
    """The builds a second of one process, once all have loaded their compilers."""
    platform, device = find_device(device_name)
    context = cl.Context([cl.get_platforms()[platform].get_devices()[device]])
    cl.Program(context, f"{STREAMING_SOURCE}// {os.getpid()}").build()
    ready.wait()
    start = time.monotonic()
    built = [cl.Program(context, source).build() for source in sources]
    return len(built) / (time.monotonic() - start)


def bare_rate(device_name: str, sources: list[str]) -> float:
    count = len(os.sched_getaffinity(0))
    spawning = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as cache, spawning.Manager() as manager:
        os.environ.update(dict.fromkeys(CACHE_VARIABLES, cache), PYOPENCL_NO_CACHE="1")
        ready = manager.Barrier(count)
        with ProcessPoolExecutor(count, spawning) as pool:
            rates = [
                pool.submit(build_all, device_name, sources[k::count], ready) for k in range(count)
            ]
            return sum(rate.result() for rate in rates)


def mean_milliseconds(trials: list[Json]) -> dict[str, float]:
    """For each step of a trial. Builds run side by side, and the others one after another."""
    steps = {
        "build, ms": [trial.get("build_time") for trial in trials],
        "check, ms": [trial.get("check_time") for trial in trials],
        "samples' kernels, ms": [it["time"] for trial in trials for it in trial["samples"]],
    }
    return {
        name: 1e3 * sum(map(seconds, filter(None, times))) / len(trials)
        for name, times in steps.items()
    }


def measure(args: argparse.Namespace, seed: int) -> dict[str, float]:
    """One turn of Hone and one of the bare builds. Rates are in candidates a second."""
    with fresh_hone(args.hone) as hone, tempfile.TemporaryDirectory() as folder:
        kind = f"DEVICE_TYPE_{args.device.upper()}"
        device = next(each for each in hone("devices")["devices"] if each["type"] == kind)
        space = GemmSpace(args.hone, args.size, device)
        space.write_workload(Path(folder))
        study = [folder, *size_flags(dict.fromkeys("mnk", args.size)), f"--device={args.device}"]
        search = [f"--trials={args.trials}", "--search=random", "--budget=10m", f"--seed={seed}"]
        job = hone("tune", *study, *search)["job"]
        trials = hone("trials", *study)["trials"]
    ends = [datetime.fromisoformat(trial["end_time"]).timestamp() for trial in trials]
    interval = (max(ends) - min(ends)) / (len(ends) - 1)
    bare = bare_rate(device["name"], [space.source_of(trial["params"]) for trial in trials])
    print(f"{device['name']}: round {seed + 1} of {args.rounds}", flush=True)
    return {
        "bare rate": bare,
        "checked rate": 1 / interval,
        "ratio from the first trial": 1 / interval / bare,
        "ratio from the job's start": len(ends) / seconds(job["search_time"]) / bare,
        **mean_milliseconds(trials),
    }


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--device", choices=["gpu", "cpu"], default="gpu")
    parser.add_argument("--size", type=int, default=4096, help="a multiple of 256")
    parser.add_argument("--trials", type=int, default=400)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()

    rounds = [measure(args, seed) for seed in range(args.rounds)]
    medians = {name: statistics.median(each[name] for each in rounds) for name in rounds[0]}
    rows = [*enumerate(rounds, 1), ("median", medians)]
    print_table(
        [["round", *medians]]
        + [[str(name), *(f"{value:.2f}" for value in row.values())] for name, row in rows]
    )


if __name__ == "__main__":
    main()
