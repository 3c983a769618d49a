#!/usr/bin/env python3
"""Hone's joules for a run of its winner, against a 5 s run of that plan after 1 s of warm-up."""

import ctypes
import shutil
import tempfile
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import Hone, Json, fresh_hone, make_parser, print_table, size_flags
from stopwatch import Run, Stopwatch

WARM_UP_SECONDS = 1
WINDOW_SECONDS = 5
RUNS_QUEUED = 32


class Counter:
    """NVML's total energy, for one GPU."""

    def __init__(self, index: int) -> None:
        self.library = ctypes.CDLL("libnvidia-ml.so.1")
        self.gpu = ctypes.c_void_p()
        if self.library.nvmlInit_v2() or self.library.nvmlDeviceGetHandleByIndex_v2(
            index, ctypes.byref(self.gpu)
        ):
            raise SystemExit(f"NVML has no GPU {index}")

    def joules(self) -> float:
        millijoules = ctypes.c_uint64()
        if self.library.nvmlDeviceGetTotalEnergyConsumption(self.gpu, ctypes.byref(millijoules)):
            raise SystemExit("the GPU has no energy counter")
        return millijoules.value / 1000

    def step_after(self, seconds: float) -> tuple[float, float]:
        """The time and the joules of the counter's first step after that long."""
        time.sleep(seconds)
        stale = self.joules()
        while (joules := self.joules()) == stale:
            time.sleep(0.0005)
        return time.perf_counter(), joules


def long_run(stopwatch: Stopwatch, run: Run, counter: Counter) -> tuple[float, float]:
    """The watts, and the joules of one run."""
    run()[-1].wait()
    queued = deque(run() for _ in range(RUNS_QUEUED))
    ends = []
    with ThreadPoolExecutor(1) as watcher:
        first = watcher.submit(counter.step_after, WARM_UP_SECONDS)
        last = watcher.submit(counter.step_after, WINDOW_SECONDS)
        while not last.done():
            queued.append(run())
            stopwatch.queue.flush()
            queued.popleft()[-1].wait()
            ends.append(time.perf_counter())
    stopwatch.queue.finish()
    (start, before), (end, after) = first.result(), last.result()
    within = [each for each in ends if start <= each <= end]
    watts = (after - before) / (end - start)
    return watts, watts * (within[-1] - within[0]) / (len(within) - 1)


def write_winner_alone(source: Path, target: Path, best: Json) -> Path:
    """A copy of the workload whose only candidate is `best`."""
    manifest = shutil.copytree(source, target) / "workload.toml"
    head, *strategies = manifest.read_text().split("[[strategies]]\n")
    strategy = next(s for s in strategies if s.startswith(f'name = "{best["strategy"]}"'))
    lines = strategy.splitlines()
    for k, line in enumerate(lines):
        name = line.partition(" =")[0]
        if name in best["params"]:
            value = best["params"][name]
            lines[k] = f"{name} = [{value if value.isdigit() else repr(value)}]"
    manifest.write_text(f"{head}[[strategies]]\n" + "\n".join(lines))
    return manifest


def compare(hone: Hone, name: str, flags: list[str], budget: float, counter: Counter) -> list[str]:
    # A search for time finds a hungry kernel far sooner than one for energy.
    fastest = hone("tune", name, *flags, f"--budget={budget}s")["best"]
    source = hone.program.resolve().parents[1] / "share/hone/kernels" / name
    with tempfile.TemporaryDirectory() as folder:
        manifest = write_winner_alone(source, Path(folder, name), fastest)
        tuned = hone("tune", manifest, *flags, "--objective=energy")
    energy = tuned["best"]["profile"]["energy"]

    stopwatch = Stopwatch(tuned["study"]["device"]["name"])
    run, _buffers = stopwatch.load_plan(tuned["best"]["plan"])
    watts, joules = long_run(stopwatch, run, counter)
    figures = [f"{energy['watts']:.0f}", f"{watts:.0f}", f"{energy['median_joules']:.4g}"]
    return [name, *figures, f"{joules:.4g}", f"{energy['median_joules'] / joules:.3f}"]


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--budget", type=float, default=6, help="seconds of search for each kernel")
    parser.add_argument("--gpu", type=int, default=0, help="NVML's index of Hone's default device")
    parser.add_argument("--side", type=int, default=4096, help="of sgemm; transpose has 4 times it")
    arguments = parser.parse_args()
    side = arguments.side
    studies = {
        "sgemm": {"m": side, "n": side, "k": side},
        "transpose": {"rows": 4 * side, "cols": 4 * side},
    }
    counter = Counter(arguments.gpu)
    rows = [["workload", "Hone's W", "long run's W", "Hone's J", "long run's J", "ratio"]]
    with fresh_hone(arguments.hone) as hone:
        hone.environment["HONE_BACKGROUND_SHARE"] = "0"
        for name, sizes in studies.items():
            rows.append(compare(hone, name, size_flags(sizes), arguments.budget, counter))
    print_table(rows)


if __name__ == "__main__":
    main()
