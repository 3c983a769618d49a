#!/usr/bin/env python3
"""Times an unmodified program alone and under `hone run`, in alternating runs.

The program is plain_app, on the first GPU. The script measures the time added to a launch, the gain
for a naive transpose, and the cost for a stencil that has nothing to gain. The daemon has its
default share of the device. Needs no packages.
"""

import json
import statistics
import subprocess
import time
from typing import NamedTuple

from harness import Hone, Json, fresh_hone, make_parser, print_table


class Run(NamedTuple):
    launch_s: float  # As the program measures it.
    wall_s: float
    checksum: str
    driver_s: float  # For `launch` alone.
    report: Json


def run(hone: Hone, arguments: list[object], layered: bool) -> Run:
    command = [str(hone.client_program("plain_app")), *map(str, arguments)]
    if layered:
        command = [str(hone.program), "run", "--json", "--", *command]
    start = time.perf_counter()
    done = subprocess.run(command, env=hone.environment, capture_output=True, text=True)
    wall_s = time.perf_counter() - start
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(command)} failed:\n{done.stderr[-2000:]}")
    printed = (done.stderr if layered else done.stdout).splitlines()[0]
    launch_s, checksum, driver_s, *_ = *printed.split(), "nan"
    report = json.loads(done.stdout) if layered else {}
    return Run(float(launch_s), wall_s, checksum, float(driver_s), report)


def settle(hone: Hone, arguments: list[object], patience_s: float) -> tuple[Run, float]:
    """Runs it once under `hone run`, and waits for the daemon to tune what that registered."""
    start = time.monotonic()
    first = run(hone, arguments, layered=True)
    if not any(launch["workload"] for launch in first.report["launches"]):
        raise SystemExit(f"nothing was registered:\n{json.dumps(first.report, indent=2)}")
    while hone("jobs")["jobs"] and time.monotonic() - start < patience_s:
        time.sleep(0.5)
    took_s = time.monotonic() - start
    if hone("jobs")["jobs"]:
        print(f"({arguments[0]}: tuning was cut off after {patience_s:.0f} s)", flush=True)
        hone("cancel", "--all")
    return first, took_s


def compare(hone: Hone, arguments: list[object], rounds: int) -> tuple[list[Run], list[Run]]:
    runs: dict[bool, list[Run]] = {False: [], True: []}
    for k in range(rounds):
        for layered in (k % 2 == 0, k % 2 != 0):
            runs[layered].append(run(hone, arguments, layered))
    if len({each.checksum for each in runs[False] + runs[True]}) != 1:
        raise SystemExit(f"{arguments[0]} gave different results")
    return runs[False], runs[True]


def choice(report: Json) -> str:
    launch = report["launches"][0]
    state: str = launch["state"].removeprefix("LAUNCH_STATE_").lower().replace("_", " ")
    return "x".join(launch["local_size"]) or f"the driver's ({state})"


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--size", type=int, help="of the grids [8192 on a GPU, or else 512]")
    parser.add_argument("--launches", type=int, help="in a run [4000 on a GPU, or else 500]")
    parser.add_argument("--rounds", type=int, default=11, help="at least 2 [11]")
    parser.add_argument("--patience", type=float, default=90, help="seconds for a tuning [90]")
    args = parser.parse_args()
    with fresh_hone(args.hone) as hone:
        devices = hone("devices")["devices"]
        gpus = [device for device in devices if "GPU" in device["type"]]
        size = args.size or (8192 if gpus else 512)
        launches = args.launches or (4000 if gpus else 500)
        print(f"On {(gpus or devices)[0]['name']}; {launches} launches a run\n")

        rows = [["kernel", "work-group", "alone", "`hone run`", "speed-up", "whole process"]]
        rows[0] += ["first run", "tuned in"]
        for kernel in ("transpose", "stencil"):
            arguments = [kernel, size, launches]
            first, took_s = settle(hone, arguments, args.patience)
            alone, layered = compare(hone, arguments, args.rounds)
            before, after = (statistics.median(r.launch_s for r in x) for x in (alone, layered))
            wall = statistics.median(r.wall_s for r in alone)
            rows.append([f"{kernel} {size}²", choice(layered[-1].report)])
            rows[-1] += [f"{before * 1e6:,.0f} µs", f"{after * 1e6:,.0f} µs"]
            ratios = [a.wall_s / b.wall_s for a, b in zip(alone, layered, strict=True)]
            low, middle, high = statistics.quantiles(ratios, n=4, method="inclusive")
            rows[-1] += [f"{before / after:.3f}×", f"{middle:.3f}× ({low:.3f} to {high:.3f})"]
            rows[-1] += [f"{wall / first.wall_s:.3f}×", f"{took_s:.0f} s"]
        print_table(rows)

        arguments = ["launch", 2, 20_000]
        settle(hone, arguments, args.patience)
        alone, layered = compare(hone, arguments, args.rounds)
        for name, runs in ("alone", alone), ("under `hone run`", layered):
            added = sorted(r.launch_s * 1e9 for r in runs)
            print(
                f"\nSetting three arguments and enqueueing {name} adds"
                f" {statistics.median(added):,.0f} ns ({added[0]:,.0f} to {added[-1]:,.0f}) to the"
                f" driver's {statistics.median(r.driver_s for r in runs) * 1e9:,.0f} ns."
            )
        for notice in layered[-1].report["notices"]:
            print(f"Note: {notice}.")


if __name__ == "__main__":
    main()
