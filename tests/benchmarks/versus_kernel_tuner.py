#!/usr/bin/env python3
"""Tunes one SGEMM kernel with Hone and with Kernel Tuner: same space and device, checking on in
both, cold build caches. Every reported candidate is re-timed by one independent stopwatch.

Hone tunes a manifest, and then runs Kernel Tuner's own script with the import changed.
With --cuda, the kernel is respelt as CUDA, and Kernel Tuner and the stopwatch use CuPy.

Needs NumPy, PyOpenCL, Kernel Tuner and the `hone` package, and Matplotlib for --plot.
"""

import argparse
import importlib
import json
import math
import multiprocessing
import os
import random
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from cuda_space import CudaGemmSpace, CudaStopwatch
from gemm_space import GemmSpace, Params
from harness import CACHE_VARIABLES, Json, fresh_hone, make_parser, print_table, seconds, size_flags
from stopwatch import Stopwatch, find_device

OURS, THEIRS = "hone.kernel_tuner", "kernel_tuner"
# A speed counts as reached at this part of it, so that a tick of the clock decides nothing.
TIE = 0.999


@dataclass
class Tune:
    """One run of a tuner. Its clock starts when the tuner does."""

    tuner: str
    seed: int
    candidates: int
    checked: int
    search_seconds: float
    leaders: list[tuple[float, Params]]  # Each candidate that led, with when it took the lead.
    winner: Params
    curve: list[tuple[float, float]] = field(default_factory=list)  # The leaders' GFLOP/s.
    gflops: float = 0

    def __post_init__(self) -> None:
        first, last = self.leaders[0][0], self.leaders[-1][0]
        print(
            f"{self.tuner}, seed {self.seed}: {self.checked} in {self.search_seconds:.1f} s; "
            f"the first ended at {first:.2f} s, and the best at {last:.1f} s",
            flush=True,
        )

    def rate(self) -> float:
        return self.checked / self.search_seconds

    def seconds_to(self, gflops: float) -> float:
        return next((when for when, speed in self.curve if speed >= TIE * gflops), math.inf)


def find_leaders(trials: list[tuple[float, float, Params]]) -> list[tuple[float, Params]]:
    """From each trial's end, time and parameters."""
    leaders, best = [], math.inf
    for when, taken, params in sorted(trials, key=lambda trial: trial[0]):
        if taken < best:
            best = taken
            leaders.append((when, params))
    return leaders


def run_hone(args: argparse.Namespace, space: GemmSpace, seed: int) -> Tune:
    def numbers(params: dict[str, str]) -> Params:
        return {name: int(text) for name, text in params.items()}

    with tempfile.TemporaryDirectory() as folder, fresh_hone(args.hone) as hone:
        space.write_workload(Path(folder))
        study = [folder, *size_flags(dict.fromkeys("mnk", args.size)), f"--device={args.device}"]
        start = time.time()
        result = hone("tune", *study, f"--budget={args.hone_seconds}s", f"--seed={seed}")
        trials = hone("trials", *study)["trials"]

    def clock(stamp: str) -> float:
        return datetime.fromisoformat(stamp).timestamp() - start

    def first_score(trial: Json) -> float:
        """As the search saw it: the median of two samples, or of three if those disagreed."""
        samples = [each for each in trial["samples"] if each["phase"] == "PHASE_SEARCH"]
        return statistics.median(seconds(sample["time"]) for sample in samples[:3])

    timed = [
        (clock(trial["end_time"]), first_score(trial), numbers(trial["params"]))
        for trial in trials
        if "profile" in trial
    ]
    job = result["job"]
    searched = clock(job["start_time"]) + seconds(job["search_time"])
    count, winner = int(result["study"]["candidate_count"]), numbers(result["best"]["params"])
    return Tune("Hone", seed, count, len(timed), searched, find_leaders(timed), winner)


def script_process(
    module: str, space: GemmSpace, device_name: str, strategy: str, seed: int, limit: float
) -> Tune:
    from kernel_tuner.searchspace import Searchspace

    tune_kernel = importlib.import_module(module).tune_kernel
    n = space.size
    a, b = np.random.default_rng(seed).uniform(-1, 1, (2, n, n)).astype(np.float32)
    answer = [None, None, a @ b, None, None, None]
    names = ["WG_N", "WG_M"]
    count = Searchspace(space.values, space.restrictions, 1024, block_size_names=names).size
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002 - Kernel Tuner draws from the global generator.
    start = time.time()
    platform, device = find_device(device_name) if space.lang == "OpenCL" else (0, 0)
    results, environment = tune_kernel(
        "blocked",
        space.source,
        (n, n),
        [a, b, np.zeros_like(a), *[np.int32(n)] * 3],
        space.values,
        restrictions=space.restrictions,
        block_size_names=names,
        grid_div_x=["WG_N", "TN"],
        grid_div_y=["WG_M", "TM"],
        answer=answer,
        atol=1e-6 * n,
        lang=space.lang,
        platform=platform,
        device=device,
        strategy=strategy,
        strategy_options={"time_limit": limit, "max_fevals": count},
        quiet=True,
        seed=seed,
    )
    searched = time.time() - start
    distinct = {
        tuple(int(result[name]) for name in space.values): result
        for result in reversed(results)
        if isinstance(result.get("time"), float | np.floating)
    }
    timed = [
        (
            datetime.fromisoformat(result["timestamp"]).timestamp() - start,
            float(result["time"]),
            dict(zip(space.values, values, strict=True)),
        )
        for values, result in distinct.items()
    ]
    leaders = find_leaders(timed)
    winner = {name: int(environment["best_config"][name]) for name in space.values}
    tuner = strategy if module == THEIRS else OURS
    return Tune(tuner, seed, int(count), len(timed), searched, leaders, winner)


def run_script(
    args: argparse.Namespace, module: str, space: GemmSpace, name: str, strategy: str, seed: int
) -> Tune:
    """In a process of its own, since drivers read their caches' places only once."""
    with tempfile.TemporaryDirectory() as cache, fresh_hone(args.hone) as hone:
        saved = os.environ.copy()
        os.environ.update(
            dict.fromkeys(CACHE_VARIABLES, cache), PYOPENCL_NO_CACHE="1", CUPY_CACHE_DIR=cache
        )
        os.environ["HONE_HOME"] = hone.environment["HONE_HOME"]
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            limit = args.seconds if module == THEIRS else args.hone_seconds
            tune = process.submit(
                script_process, module, space, name, strategy, seed, limit
            ).result()
        os.environ.clear()
        os.environ.update(saved)
    return tune


def retime(space: GemmSpace, watch: Any, tunes: list[Tune], rounds: int) -> None:
    """Sets each tune's curve and speed, from the same interleaved rounds."""
    buffers = [watch.random_buffer(4 * space.size**2) for _ in "abc"]
    every = [params for tune in tunes for params in (tune.winner, *dict(tune.leaders).values())]
    distinct = {frozenset(params.items()): params for params in every}
    runs = [space.load(watch, params, buffers) for params in distinct.values()]
    times = dict(zip(distinct, watch.device_times(runs, rounds), strict=True))

    def gflops(params: Params) -> float:
        return float(2 * space.size**3 / times[frozenset(params.items())] / 1e9)

    for tune in tunes:
        tune.curve = [(when, gflops(params)) for when, params in tune.leaders]
        tune.gflops = gflops(tune.winner)


def report(every: list[Tune], theirs: list[Tune], sides: list[list[Tune]]) -> None:
    target = statistics.median(tune.gflops for tune in theirs)
    rows = [["tuner", "seed", "checked", "seconds", "a second", "GFLOP/s", f"at {target:,.1f} by"]]
    for tune in every:
        figures = f"{tune.search_seconds:.1f}", f"{tune.rate():.2f}", f"{tune.gflops:,.1f}"
        reached = f"{tune.seconds_to(target):.1f} s".replace("inf s", "never")
        rows.append([tune.tuner, str(tune.seed), str(tune.checked), *figures, reached])
    print_table(rows)
    median = statistics.median
    # Each of Kernel Tuner's runs is held to its own result.
    took = [tune.seconds_to(tune.gflops) for tune in theirs]
    print(f"\nKernel Tuner reaches its final speeds after a median of {median(took):.1f} s")
    for side in sides:
        rates = [median(tune.rate() for tune in each) for each in (side, theirs)]
        reach = median(tune.seconds_to(target) for tune in side)
        speeds = [tune.gflops for tune in side]
        print(
            f"{side[0].tuner} checks {rates[0] / rates[1]:.1f}× as many candidates a second, and "
            f"reaches their median in {reach:.1f} s: {median(took) / reach:.1f}× sooner. "
            f"Its {len(side)} winners lie within {max(speeds) / min(speeds) - 1:.1%}"
        )


def plot(path: Path, title: str, limit: float, ours: list[Tune], theirs: list[Tune]) -> None:
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(figsize=(7, 3.6), layout="constrained")
    sides = (ours, "#0b6bcb", "Hone"), (theirs, "#d9730d", f"Kernel Tuner, {theirs[0].tuner}")
    for tunes, color, label in sides:
        for tune in tunes:
            times, speeds = zip(*tune.curve, (tune.search_seconds, tune.gflops), strict=True)
            name = label if tune is tunes[0] else None
            axes.step(times, speeds, where="post", color=color, alpha=0.75, label=name)
            axes.plot(times[-1], speeds[-1], "o", color=color, markersize=4)
    axes.set(title=title, xlabel="wall time (s)", ylabel="best so far (GFLOP/s)")
    axes.set_xlim(0, limit * 1.05)
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=130)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--device", choices=["gpu", "cpu"], default="gpu")
    parser.add_argument("--size", type=int, default=4096, help="a multiple of 256")
    parser.add_argument("--seconds", type=float, default=60, help="Kernel Tuner's budget")
    parser.add_argument("--hone-seconds", type=float, default=60, help="Hone's budget")
    parser.add_argument("--seeds", type=int, default=3, help="for Kernel Tuner's best strategy")
    parser.add_argument("--hone-seeds", type=int, default=5)
    parser.add_argument("--script-seeds", type=int, default=3, help=f"for {OURS}")
    parser.add_argument("--rounds", type=int, default=15, help="of re-timing")
    parser.add_argument(
        "--strategies",
        nargs="+",
        default=["bayes_opt", "genetic_algorithm", "dual_annealing"],
        help="each runs once, and the one with the fastest winner goes on",
    )
    parser.add_argument("--cuda", action="store_true")
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--record", type=Path, help="where to write every run as JSON")
    args = parser.parse_args()

    with fresh_hone(args.hone) as hone:
        kind = f"DEVICE_TYPE_{args.device.upper()}"
        device = next(
            each
            for each in hone("devices")["devices"]
            if each["type"] == kind and (each["platform"] == "CUDA") == args.cuda
        )
    name = device["name"]
    space = (CudaGemmSpace if args.cuda else GemmSpace)(args.hone, args.size, device)
    ours = [run_hone(args, space, seed) for seed in range(args.hone_seeds)]
    scripts = [
        run_script(args, OURS, space, name, args.strategies[0], seed)
        for seed in range(args.script_seeds)
    ]
    heats = [run_script(args, THEIRS, space, name, each, 0) for each in args.strategies]
    if heats[0].candidates != ours[0].candidates:
        raise SystemExit(f"the spaces differ: {ours[0].candidates} and {heats[0].candidates}")
    watch = CudaStopwatch() if args.cuda else Stopwatch(name)
    retime(space, watch, heats, 3)
    best, *others = sorted(heats, key=lambda tune: -tune.gflops)
    theirs = [best]
    for seed in range(1, args.seeds):
        theirs.append(run_script(args, THEIRS, space, name, best.tuner, seed))
    every = ours + scripts + theirs + others
    retime(space, watch, every, args.rounds)

    title = f"SGEMM {args.size}³, {ours[0].candidates:,} candidates, {name}"
    print(title + "\n")
    report(every, theirs, [side for side in (ours, scripts) if side])
    if args.record:
        args.record.write_text(json.dumps([asdict(tune) for tune in every]))
    if args.plot:
        plot(args.plot, title, args.seconds, ours, theirs)


if __name__ == "__main__":
    main()
