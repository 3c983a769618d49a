#!/usr/bin/env python3
"""Runs an application that multiplies at many sizes in random order, from an empty home.

It shows how soon the calls get tuned plans, and the application's total time with and without
tuning. The `hone` package is the one that Python finds. Needs NumPy and PyOpenCL.
"""

import csv
import operator
import os
import random
import statistics
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyopencl as cl
from harness import Hone, Json, fresh_hone, make_parser, print_table, size_flags
from stopwatch import Stopwatch

import hone

Shape = tuple[int, int, int]
PAUSE_SECONDS = 0.002
LEAST_MICROSECONDS = 50
UNTUNED = (hone.Provenance.REFERENCE, hone.Provenance.DEFAULT)


@dataclass(frozen=True)
class Call:
    end: float  # In seconds from the start.
    shape: Shape
    device_seconds: float
    provenance: hone.Provenance


def read_best_times(table: Path) -> dict[Shape, float]:
    """The best time in seconds at each of a recorded table's sizes that is not tiny."""
    with table.open(newline="") as file:
        _, *rows = csv.reader(file)
    best = {(int(m), int(n), int(k)): min(map(float, filter(None, own))) for m, n, k, *own in rows}
    return {shape: time * 1e-6 for shape, time in best.items() if time >= LEAST_MICROSECONDS}


def open_device(daemon: Hone, shapes: list[Shape]) -> tuple[Stopwatch, Json]:
    """The default device, and buffers that are large enough for every shape."""
    devices = daemon("devices")["devices"]
    watch = Stopwatch(max(devices, key=lambda device: "GPU" in device["type"])["name"])
    most_bytes = 4 * max(max(m * k, k * n, m * n) for m, n, k in shapes)
    return watch, {name: watch.random_buffer(most_bytes) for name in "abc"}


def mark_start(watch: Stopwatch) -> Any:
    """A table has a GPU's own times, from cold caches. Two flushes also hide the host's latency."""
    if not watch.device.type & cl.device_type.GPU:
        return cl.enqueue_marker(watch.queue)
    watch.flush_caches()
    return watch.flush_caches()


def run_application(
    daemon: Hone, watch: Stopwatch, buffers: Json, shapes: list[Shape], seconds: float
) -> list[Call]:
    rng = random.Random(0)
    os.environ["HONE_HOME"] = daemon.environment["HONE_HOME"]
    calls: list[Call] = []
    start = time.monotonic()
    with hone.Client(watch.context) as client:
        while time.monotonic() - start < seconds:
            for shape in rng.sample(shapes, len(shapes)):
                sizes = dict(zip("mnk", shape, strict=True))
                client.lookup("sgemm", sizes)
                before = mark_start(watch)
                run = client.run(watch.queue, "sgemm", sizes, buffers)
                run.event.wait()
                taken = (run.event.profile.end - before.profile.end) * 1e-9
                calls.append(Call(time.monotonic() - start, shape, taken, run.choice.provenance))
                time.sleep(PAUSE_SECONDS)
    return calls


def time_alone(daemon: Hone, watch: Stopwatch, buffers: Json, shapes: list[Shape]) -> list[float]:
    """Times each size's plan as a table's were, on an idle device."""
    for job in daemon("jobs")["jobs"]:
        daemon("cancel", job["id"])
    runs = []
    for shape in shapes:
        flags = size_flags(dict(zip("mnk", shape, strict=True)))
        answer = daemon("best", "sgemm", *flags, "--no-tune")
        runs.append(watch.load_plan((answer.get("stand_in") or answer["best"])["plan"], buffers)[0])
    return watch.device_times(runs, rounds=5)


def describe_moment(calls: list[Call], moment: float, best: dict[Shape, float]) -> list[str]:
    """Goes by the last call at each size."""
    last = {call.shape: call for call in calls if call.end <= moment}.values()
    kinds = Counter(str(call.provenance) for call in last)
    speed = [best[call.shape] / call.device_seconds for call in last if call.shape in best]
    return [
        f"{moment:.0f} s",
        f"{statistics.geometric_mean(speed):.3f}" if speed else "",
        f"{1e3 * sum(call.device_seconds for call in last):.1f} ms",
        ", ".join(f"{count} {kind}" for kind, count in kinds.most_common()),
    ]


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--table", type=Path, help="recorded times [100 sizes from 40 to 300]")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--untuned-seconds", type=float, default=10, help="with tuning off")
    args = parser.parse_args()
    best = read_best_times(args.table) if args.table else {}
    rng = random.Random(1)
    shapes = list(best) or [
        (rng.randint(40, 300), rng.randint(40, 300), rng.randint(40, 300)) for _ in range(100)
    ]
    with fresh_hone(args.hone) as daemon:
        watch, buffers = open_device(daemon, shapes)
        print(f"{len(shapes)} sizes on {watch.device.name}")
        calls = run_application(daemon, watch, buffers, shapes, args.seconds)
        alone = time_alone(daemon, watch, buffers, list(best))
    moments = [
        moment for moment in (5, 10, 15, 20, 30, 45, 60, 90, 120, 180) if moment <= args.seconds
    ]
    header = ["after", "of the table's best", "a call at each size", "plans"]
    print_table([header, *(describe_moment(calls, moment, best) for moment in moments)])
    last_untuned = max(call.end for call in calls if call.provenance in UNTUNED)
    print(f"The last call on the reference or the default ended at {last_untuned:.1f} s.")
    if best:
        speed = statistics.geometric_mean(map(operator.truediv, best.values(), alone))
        print(f"Timed alone, the plans that it ended with reach {speed:.3f} of the table's best.")

    with fresh_hone(args.hone) as daemon:
        daemon.environment["HONE_BACKGROUND_SHARE"] = "0"
        daemon("start")
        untuned = run_application(daemon, watch, buffers, shapes, args.untuned_seconds)
    for name, own in (("on", [call for call in calls if call.end <= 60]), ("off", untuned)):
        print(
            f"With tuning {name}, a call and its pause took {1e3 * own[-1].end / len(own):.2f} ms."
        )


if __name__ == "__main__":
    main()
