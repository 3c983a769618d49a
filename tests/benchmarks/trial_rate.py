#!/usr/bin/env python3
"""Has Hone check random SGEMM candidates, and then only builds the same ones on all of the host's
cores. Both start with cold build caches. It also says how the trials' time was spent, which shows
whether the builders or the device bound the rate.

Needs NumPy and PyOpenCL.
"""

import multiprocessing
import os
import tempfile
import time
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime
from pathlib import Path
from threading import Barrier

import pyopencl as cl
from gemm_space import GemmSpace
from harness import CACHE_VARIABLES, Json, fresh_hone, make_parser, seconds, size_flags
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
        "its build": [trial.get("build_time") for trial in trials],
        "its check": [trial.get("check_time") for trial in trials],
        "its samples' kernels": [it["time"] for trial in trials for it in trial["samples"]],
    }
    return {
        name: 1e3 * sum(map(seconds, filter(None, times))) / len(trials)
        for name, times in steps.items()
    }


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--device", choices=["gpu", "cpu"], default="gpu")
    parser.add_argument("--size", type=int, default=4096, help="a multiple of 256")
    parser.add_argument("--trials", type=int, default=400)
    args = parser.parse_args()

    with fresh_hone(args.hone) as hone, tempfile.TemporaryDirectory() as folder:
        kind = f"DEVICE_TYPE_{args.device.upper()}"
        device = next(each for each in hone("devices")["devices"] if each["type"] == kind)
        space = GemmSpace(args.hone, args.size, device)
        space.write_workload(Path(folder))
        study = [folder, *size_flags(dict.fromkeys("mnk", args.size)), f"--device={args.device}"]
        search = [f"--trials={args.trials}", "--search=random", "--budget=10m", "--seed=0"]
        job = hone("tune", *study, *search)["job"]
        trials = hone("trials", *study)["trials"]
    ends = [datetime.fromisoformat(trial["end_time"]).timestamp() for trial in trials]
    interval = (max(ends) - min(ends)) / (len(ends) - 1)
    bare = bare_rate(device["name"], [space.source_of(trial["params"]) for trial in trials])
    print(f"{device['name']}: {bare:.1f} bare builds a second")
    for name, rate in (
        ("from the first trial's end", 1 / interval),
        ("from the job's start", len(ends) / seconds(job["search_time"])),
    ):
        print(f"{rate:.1f} checked candidates a second {name}: {rate / bare:.2f} of that")
    print(f"A trial ended every {1e3 * interval:.1f} ms")
    for name, mean in mean_milliseconds(trials).items():
        print(f"{mean:.1f} ms for {name}, in the mean")


if __name__ == "__main__":
    main()
