#!/usr/bin/env python3
"""Runs whole default tunes with this build of Hone and with another, in turns, each with no daemon
and cold build caches. The winners are timed again by one independent stopwatch.

Needs NumPy and PyOpenCL.
"""

import argparse
import statistics
import time
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from harness import Json, fresh_hone, make_parser, print_table, seconds, size_flags
from stopwatch import Stopwatch

SIZES = {
    "gpu": {
        "sgemm": {"m": 4096, "n": 4096, "k": 4096},
        "softmax": {"rows": 16384, "cols": 16384},
        "conv2d": {"rows": 8192, "cols": 8192, "taps": 7},
    },
    "cpu": {
        "sgemm": {"m": 512, "n": 512, "k": 512},
        "softmax": {"rows": 1024, "cols": 1024},
        "conv2d": {"rows": 1024, "cols": 1024, "taps": 7},
    },
}
CLOSE = 1.02


@dataclass(frozen=True)
class Tune:
    """Its times are in seconds from the start of the command."""

    first_trial: float
    close_to_best: float  # When a trial's first sample came within CLOSE of the best such.
    whole: float
    trial_count: int
    plan: Json


def tune(args: argparse.Namespace, program: Path, workload: str, seed: int) -> Tune:
    study = [workload, *size_flags(SIZES[args.device][workload]), f"--device={args.device}"]
    with fresh_hone(program) as hone:
        start = time.time()
        result = hone("tune", *study, f"--seed={seed}")
        whole = time.time() - start
        trials = hone("trials", *study)["trials"]
    timed = {
        datetime.fromisoformat(trial["end_time"]).timestamp() - start: seconds(sample["time"])
        for trial in trials
        for sample in trial["samples"][:1]
    }
    close = min(end for end, taken in timed.items() if taken <= CLOSE * min(timed.values()))
    print(f"{program}: {workload}, seed {seed}: {len(trials)} trials, {whole:.1f} s", flush=True)
    return Tune(min(timed), close, whole, len(trials), result["best"]["plan"])


def time_winners(watch: Stopwatch, tunes: list[Tune], rounds: int) -> list[float]:
    plan = tunes[0].plan
    shared = {
        each["name"]: watch.random_buffer(int(each["size_bytes"])) for each in plan["buffers"]
    }
    return watch.device_times([watch.load_plan(each.plan, shared)[0] for each in tunes], rounds)


def describe(tunes: list[Tune], winners: list[float]) -> list[str]:
    median = statistics.median
    return [
        f"{median(each.first_trial for each in tunes):.2f} s",
        f"{median(each.close_to_best for each in tunes):.1f} s",
        f"{median(each.whole for each in tunes):.1f} s",
        f"{median(each.trial_count for each in tunes):.0f}",
        f"{1e6 * median(winners):,.1f} µs",
        f"{max(winners) / min(winners) - 1:.2%}",
    ]


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("baseline", type=Path, help="the other build's hone")
    parser.add_argument("--device", choices=SIZES, default="gpu")
    parser.add_argument("--only", nargs="+", choices=SIZES["gpu"], default=SIZES["gpu"])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--rounds", type=int, default=25, help="of timing the winners")
    args = parser.parse_args()

    with fresh_hone(args.hone) as hone:
        kind = f"DEVICE_TYPE_{args.device.upper()}"
        device = next(each for each in hone("devices")["devices"] if each["type"] == kind)
    print(f"{device['name']}, driver {device['driver_version']}")
    programs = {"this": args.hone, "baseline": args.baseline}
    tunes: dict[tuple[str, str], list[Tune]] = {}
    for workload in args.only:
        for seed in range(args.seeds):
            for build in list(programs)[:: -1 if seed % 2 else 1]:
                tunes.setdefault((workload, build), []).append(
                    tune(args, programs[build], workload, seed)
                )

    watch = Stopwatch(device["name"])  # Only now, since an open GPU is quicker to open again.
    rows = [
        ["workload", "build", "first trial", "within 2%", "whole", "trials", "winner", "spread"]
    ]
    for workload in args.only:
        ours, theirs = (tunes[workload, build] for build in programs)
        winners = time_winners(watch, ours + theirs, args.rounds)
        rows.append([workload, "this", *describe(ours, winners[: args.seeds])])
        rows.append([workload, "baseline", *describe(theirs, winners[args.seeds :])])
    print_table(rows)


if __name__ == "__main__":
    main()
