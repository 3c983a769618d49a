#!/usr/bin/env python3
"""Tunes the same random SGEMM candidates with this build of Hone and with another, in turns and
from cold build caches, and compares how many each checks in a second.

Needs NumPy and PyOpenCL.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

from gemm_space import GemmSpace
from harness import Json, fresh_hone, make_parser, print_table, seconds, size_flags


def tune(program: Path, folder: str, args: argparse.Namespace, seed: int) -> Json:
    """The job's summary."""
    study = [folder, *size_flags(dict.fromkeys("mnk", args.size)), f"--device={args.device}"]
    search = [f"--trials={args.trials}", "--search=random", "--no-early-stop", f"--seed={seed}"]
    with fresh_hone(program) as hone:
        job: Json = hone("tune", *study, *search)["job"]
    return job


def rate(job: Json) -> float:
    return int(job["new_trial_count"]) / seconds(job["search_time"])


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("baseline", type=Path, help="the other build's hone")
    parser.add_argument("--device", choices=["gpu", "cpu"], default="gpu")
    parser.add_argument("--size", type=int, default=4096)
    parser.add_argument("--trials", type=int, default=300)
    parser.add_argument("--seeds", type=int, default=4)
    args = parser.parse_args()

    with fresh_hone(args.hone) as hone:
        kind = f"DEVICE_TYPE_{args.device.upper()}"
        device = next(each for each in hone("devices")["devices"] if each["type"] == kind)
    print(f"{device['name']}, driver {device['driver_version']}")
    rows = [["seed", "checked a second", "the baseline's", "seconds to confirm", "the baseline's"]]
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        GemmSpace(args.hone, args.size, device).write_workload(Path(folder))
        for seed in range(args.seeds):
            programs = [args.hone, args.baseline]
            jobs = {
                each: tune(each, folder, args, seed) for each in programs[:: -1 if seed % 2 else 1]
            }
            pair = [jobs[each] for each in programs]
            ratios.append(rate(pair[0]) / rate(pair[1]))
            confirming = [f"{seconds(job['confirm_time']):.1f}" for job in pair]
            rows.append([str(seed), *(f"{rate(job):.1f}" for job in pair), *confirming])
    print_table(rows)
    print(f"\nchecked candidates a second: {statistics.geometric_mean(ratios):.3f}× the baseline's")


if __name__ == "__main__":
    main()
