#!/usr/bin/env python3
"""GetBest beside an empty gRPC call, start-up time and memory, with many studies stored."""

import json
import re
import subprocess
import time
from collections import Counter
from pathlib import Path

from harness import Hone, Json, fresh_hone, make_parser, print_table, wall_time

# The workload with the longest answer gets a row of its own.
LONGEST = ("sgemm", "m", 100)


def load(hone: Hone, *arguments: object) -> str:
    program = hone.program.resolve().parents[1] / "libexec/hone/query_load"
    command = [str(part) for part in (program, *arguments)]
    return subprocess.check_output(command, env=hone.environment, text=True)


def row(hone: Hone, label: str, workload: str, size: str, studies: int) -> list[str]:
    result: Json = json.loads(load(hone, "ask", workload, size, studies))
    empty, best = result["empty_s"], result["best_s"]
    return [
        label,
        f"{best * 1e6:.0f} µs to {empty * 1e6:.0f}: {best / empty:.2f}×",
        f"{result['in_turn']:.2f}×",
        f"{result['best_rate']:,.0f} to {result['empty_rate']:,.0f}: "
        f"{result['empty_rate'] / result['best_rate']:.2f}×",
        f"{result['first_s'] * 1e3:.2f} ms",
    ]


def peak_megabytes(hone: Hone) -> float:
    status = Path(f"/proc/{hone.last_logged('started')['pid']}/status").read_text()
    return max(map(int, re.findall(r"Vm(?:HWM|RSS):\s*(\d+)", status))) * 1024 / 1e6


def flood(hone: Hone, workload: str, size: str, count: int) -> None:
    hone("start")
    result: Json = json.loads(load(hone, "flood", workload, size, count))
    stored = sum(file.stat().st_size for file in Path(hone.environment["HONE_HOME"]).glob("*.db*"))
    states = Counter(job["state"] for job in hone("jobs")["jobs"])
    print(
        f"{count:,} sizes of {workload}: an empty call {result['empty_s'] * 1e6:.0f} µs, a known "
        f"size {result['best_s'] / result['empty_s']:.2f}×, a new size "
        f"{result['first_s'] / result['empty_s']:.2f}×; the daemon peaked at "
        f"{peak_megabytes(hone):.0f} MB; database {stored / 1e6:.1f} MB; {dict(states)}"
    )


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--studies", type=int, default=10_000, help="of 500 samples each")
    parser.add_argument("--flood", type=int, metavar="SIZES", help="ask once at each instead")
    args = parser.parse_args()
    if args.flood:
        with fresh_hone(args.hone) as hone:
            flood(hone, "reduce", "n", args.flood)
        return
    kernels = args.hone.resolve().parents[1] / "share/hone/kernels"
    many = ("transpose", "rows", args.studies)
    with fresh_hone(args.hone) as hone:
        print(hone("best", "transpose", "--no-tune")["study"]["device"]["name"])
        for workload, size, count in (many, LONGEST):
            hone("start")
            load(hone, "fill", kernels / workload, size, count)
        start = wall_time(lambda: hone("start"), 1)
        first = wall_time(lambda: hone("best", "transpose", "--size=rows=1024"), 1)
        miss = wall_time(lambda: hone("best", "transpose", "--size=rows=1001", "--no-tune"), 1)
        rows = [
            [
                "GetBest, to an empty call",
                "median in blocks",
                "in turn",
                "calls a second",
                "a study's first call",
            ]
        ]
        rows.append(row(hone, f"{args.studies:,} studies", *many))
        rows.append(row(hone, "the longest answers", *LONGEST))
        megabytes = peak_megabytes(hone)

        hone("tune", "sgemm", "--budget=10m", "--no-early-stop", "--detach")
        while hone("jobs")["jobs"][0]["new_trial_count"] == 0:
            time.sleep(0.1)
        rows.append([*row(hone, "while the device tunes", *many)[:4], ""])
        assert hone("jobs")["jobs"][0]["state"] == "JOB_STATE_RUNNING"
        print_table(rows)
        stored = Path(hone.environment["HONE_HOME"], "hone.db").stat().st_size
        print(f"\ndatabase {stored / 1e6:.0f} MB; start-up {start * 1e3:.0f} ms; ", end="")
        print(f"first answer, which finds the devices, {first * 1e3:.0f} ms; ", end="")
        print(f"first miss {miss * 1e3:.0f} ms")
        print(
            f"the daemon peaked at {megabytes:.0f} MB, and {peak_megabytes(hone):.0f} while tuning"
        )


if __name__ == "__main__":
    main()
