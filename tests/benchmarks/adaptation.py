#!/usr/bin/env python3
"""Shows an application getting faster, and what background tuning costs one that is fast already.

The application is the C++ example, which keeps the default device busy. The daemon has its default
share of the device. Needs no packages.
"""

import csv
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from harness import Hone, fresh_hone, make_parser, print_table, size_flags


class Reading(NamedTuple):
    seconds: float  # When the interval ended.
    length_s: float
    gflops: float
    plan: str


@contextmanager
def example(hone: Hone, size: int) -> Iterator[Iterator[Reading]]:
    """Runs the example for as long as its readings are taken."""

    def readings(lines: Iterator[str]) -> Iterator[Reading]:
        next(lines, "")
        since = 0.0
        for line in lines:
            now, gflops, plan = line.strip().split(maxsplit=2)
            yield Reading(float(now), float(now) - since, float(gflops), plan)
            since = float(now)
        raise SystemExit("the example has ended")

    command = [str(hone.client_program("sgemm_loop")), str(size), "3600"]
    with subprocess.Popen(command, env=hone.environment, stdout=subprocess.PIPE, text=True) as app:
        try:
            yield readings(iter(app.stdout or ()))
        finally:
            app.terminate()


def take(readings: Iterator[Reading], seconds: float) -> list[Reading]:
    taken = [next(readings)]
    while sum(reading.length_s for reading in taken) < seconds:
        taken.append(next(readings))
    return taken


def throughput(readings: list[Reading]) -> float:
    return statistics.fmean([r.gflops for r in readings], [r.length_s for r in readings])


def show_speed_over_time(hone: Hone, size: int, seconds: float, path: Path) -> None:
    with example(hone, size) as readings:
        taken = take(readings, seconds)
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("seconds", "gflops", "plan")])
        csv.writer(file).writerows((r.seconds, r.gflops, r.plan) for r in taken)
    rows = [["from", "GFLOP/s", "plan"]]
    for plan, group in groupby(taken, lambda reading: reading.plan):
        run = list(group)
        # A plan's first interval began under the one before it.
        speed = throughput(run[1:] or run)
        rows.append([f"{run[0].seconds:.1f} s", f"{speed:,.1f}", plan])
    print_table(rows)


def background_trials(hone: Hone) -> int:
    jobs = hone("jobs", "--all")["jobs"]
    return sum(job["new_trial_count"] for job in jobs if "REQUEST" not in job["origin"])


def show_slowdown(hone: Hone, size: int, seconds: float) -> None:
    study = ["sgemm", *size_flags(dict.fromkeys("mnk", size))]
    hone("tune", *study, "--budget=4s")
    hone("pin", *study)
    # Too far from each other and from the pinned study to share a winner.
    others = [
        ["transpose", *size_flags({"rows": 2 * size, "cols": 2 * size})],
        ["sgemm", *size_flags({"m": size // 16, "n": size, "k": size})],
        ["reduce", *size_flags({"n": 4 * size * size})],
    ]
    with example(hone, size) as readings:
        take(readings, 2)
        before = take(readings, 0.1 * seconds)
        for other in others:
            hone("best", *other)
        burst = take(readings, 0.4 * seconds)
        burst_trials = background_trials(hone)
        steady = take(readings, 0.4 * seconds)
        steady_trials = background_trials(hone) - burst_trials
        if not (jobs := hone("jobs")["jobs"]):
            print("The background ran out of work, so the steady state understates its cost.")
        for job in jobs:
            hone("cancel", job["id"])
        take(readings, 1)
        after = take(readings, 0.1 * seconds)

    alone = throughput(before + after)
    phases = [
        ("none, before", before, 0),
        ("the first seconds", burst, burst_trials),
        ("steady", steady, steady_trials),
        ("none, after", after, 0),
    ]
    rows = [["background tuning", "length", "trials", "GFLOP/s", "slowdown", "worst interval"]]
    for name, taken, trial_count in phases:
        speed, worst = throughput(taken), min(reading.gflops for reading in taken)
        length = f"{sum(reading.length_s for reading in taken):.0f} s"
        losses = [f"{1 - speed / alone:.1%}", f"{1 - worst / alone:.1%}"]
        rows.append([name, length, str(trial_count), f"{speed:,.1f}", *losses])
    print_table(rows)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--size", type=int, help="of the matrices [4096 on a GPU, or else 256]")
    parser.add_argument(
        "--seconds", type=float, default=60, help="of the second part; the first takes half [60]"
    )
    parser.add_argument("--skip-first", action="store_true", help="run only the second part")
    parser.add_argument("--csv", type=Path, default=Path("adaptation.csv"))
    args = parser.parse_args()
    start = time.monotonic()
    with fresh_hone(args.hone) as hone:
        devices = hone("devices")["devices"]
    gpus = [device for device in devices if "GPU" in device["type"]]
    size = args.size or (4096 if gpus else 256)
    print(f"sgemm {size}³ on {(gpus or devices)[0]['name']}\n")
    if not args.skip_first:
        with fresh_hone(args.hone) as hone:
            show_speed_over_time(hone, size, args.seconds / 2, args.csv)
        print(f"\nEvery reading is in {args.csv}\n")
    with fresh_hone(args.hone) as hone:
        show_slowdown(hone, size, args.seconds)
    print(f"\nTook {time.monotonic() - start:.0f} s.")


if __name__ == "__main__":
    main()
