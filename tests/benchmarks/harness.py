"""What the benchmarks share: a hone with a home of its own, and an independent stopwatch."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Json = dict[str, Any]
CACHE_VARIABLES = ("POCL_CACHE_DIR", "CUDA_CACHE_PATH")


def make_parser(description: str | None) -> argparse.ArgumentParser:
    """A parser with --hone, which defaults to the installed tree that holds this file."""
    parser = argparse.ArgumentParser(description=description)
    here = Path(__file__).resolve()
    found = [here.parents[3] / "bin/hone", here.parents[2] / "build/bin/hone"]
    default = next((path for path in found if path.exists()), shutil.which("hone"))
    parser.add_argument("--hone", type=Path, default=default, required=default is None)
    return parser


def seconds(duration: str) -> float:
    """A Protobuf JSON duration."""
    return float(duration.removesuffix("s"))


def size_flags(sizes: dict[str, int]) -> list[str]:
    return [f"--size={name}={value}" for name, value in sizes.items()]


class Hone:
    def __init__(self, program: Path, home: str) -> None:
        self.program = program
        self.environment = {k: v for k, v in os.environ.items() if k not in CACHE_VARIABLES}
        self.environment["HONE_HOME"] = home

    def __call__(self, *arguments: object) -> Json:
        command = [str(self.program), *map(str, arguments), "--json"]
        done = subprocess.run(command, env=self.environment, capture_output=True, check=False)
        if done.returncode != 0:
            raise SystemExit(f"{' '.join(command)} failed:\n{done.stderr.decode()[-2000:]}")
        result: Json = json.loads(done.stdout)
        return result

    def client_program(self, name: str) -> Path:
        """One of the programs that come with libhone."""
        return self.program.resolve().parents[1] / "libexec/hone" / name

    def last_logged(self, event: str) -> Json:
        lines = Path(self.environment["HONE_HOME"], "honed.log").read_text().splitlines()
        entry: Json = next(e for e in map(json.loads, reversed(lines)) if e["event"] == event)
        return entry


@contextmanager
def fresh_hone(program: Path) -> Iterator[Hone]:
    """No daemon, no results and no cached builds."""
    with tempfile.TemporaryDirectory() as home:
        hone = Hone(program, home)
        try:
            yield hone
        finally:
            hone("stop")


def tune_range(hone: Hone, workload: str, spans: Sequence[str], budget: str) -> Json:
    """Tunes over the spans, which are options, and prints what that took."""
    start = time.monotonic()
    tuned = hone("tune", workload, *spans, f"--budget={budget}")
    job, summary = tuned["job"], tuned["range"]
    print(
        f"{tuned['study']['device']['name']}: {job['new_trial_count']} candidates and "
        f"{summary['cell_count']} timings at {len(summary['sizes'])} sizes in "
        f"{job['search_time']}, "
        f"{len(summary['members'])} members, {time.monotonic() - start:.0f} s with the checks",
        flush=True,
    )
    return tuned


def print_range_ratios(ratios: Sequence[float], trusted_count: int) -> None:
    print(
        f"{statistics.geometric_mean(ratios):.3f}× cuBLAS in the geometric mean, from "
        f"{min(ratios):.2f}× to {max(ratios):.2f}×; {trusted_count} were checked in range"
    )


def wall_time(action: Callable[[], object], repeats: int) -> float:
    """The median, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """As Markdown; the first row is the header."""
    print("| " + " | ".join(rows[0]) + " |\n" + "|---" * len(rows[0]) + "|")
    for row in rows[1:]:
        print("| " + " | ".join(row) + " |", flush=True)
