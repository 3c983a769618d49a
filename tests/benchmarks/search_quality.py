#!/usr/bin/env python3
"""Scores Hone's search on recorded spaces, beside random search.

The score is the optimum's time over the best time found after N trials, averaged over spaces and
seeds. SPACES holds a folder for each kernel, with a CSV file for each device.
"""

import argparse
import random
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Literal

from harness import Hone, Json

BUDGETS = (10, 25, 50, 100)
HISTORY_ROWS = 200


def replay(hone: Hone, space: Path, trial_count: int, seed: int, *flags: str) -> Json:
    options = [f"--trials={trial_count}", "--seeds=1", f"--seed={seed}", *flags]
    run: Json = hone("replay", space, *options)["runs"][0]
    return run


@cache
def searched_rows(hone: Hone, space: Path, seed: int) -> list[int]:
    """The rows that a cold search tries. Its seed differs from that of the run that it informs."""
    return [int(row) for row in replay(hone, space, HISTORY_ROWS, seed + 1000)["rows"]]


@dataclass(frozen=True)
class Setting:
    """One row of the table."""

    label: str
    search: str = "model"
    in_flight: int = 1
    history: Literal["random", "searched"] | None = None


SETTINGS = (
    Setting("random", search="random"),
    Setting("model, cold"),
    Setting("model, cold, 16 in flight", in_flight=16),
    Setting("model, after random trials", history="random"),
    Setting("model, after random trials, 16 in flight", in_flight=16, history="random"),
    Setting("model, after searches", history="searched"),
    Setting("model, after searches, 16 in flight", in_flight=16, history="searched"),
)


def write_history(hone: Hone, space: Path, setting: Setting, seed: int, folder: Path) -> list[Path]:
    """Writes some rows of the same kernel on each other device into `folder`."""
    paths = []
    for other in sorted(set(space.parent.glob("*.csv")) - {space}):
        header, *rows = other.read_text(encoding="utf-8").splitlines()
        if setting.history == "searched":
            sample = [rows[row] for row in searched_rows(hone, other, seed)]
        else:
            rng = random.Random(f"{space.name} {other.name} {seed}")
            sample = rng.sample(rows, min(HISTORY_ROWS, len(rows)))
        path = folder / other.name
        path.write_text("\n".join([header, *sample]), encoding="utf-8")
        paths.append(path)
    return paths


def score(hone: Hone, space: Path, setting: Setting, seed: int) -> list[float]:
    """Returns one run's score at each budget."""
    flags = ["--search", setting.search, "--in-flight", str(setting.in_flight)]
    with tempfile.TemporaryDirectory() as folder:
        if setting.history:
            for path in write_history(hone, space, setting, seed, Path(folder)):
                flags += ["--history", str(path)]
        fractions = replay(hone, space, max(BUDGETS), seed, *flags)["fraction_of_optimum"]
    return [float(fractions[:budget][-1]) for budget in BUDGETS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spaces", type=Path, metavar="SPACES")
    parser.add_argument("hone", type=Path, metavar="HONE", help="the hone program")
    parser.add_argument("--seeds", type=int, default=20, help="runs for each space")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    args = parser.parse_args()
    spaces = sorted(args.spaces.glob("*/*.csv"))
    if not spaces:
        parser.error(f"{args.spaces} holds no KERNEL/DEVICE.csv")
    if args.seeds < 1:
        parser.error("--seeds must be at least 1")
    seeds = range(args.seed, args.seed + args.seeds)

    print("| search |", " | ".join(map(str, BUDGETS)), "|")
    print("|---" * (1 + len(BUDGETS)) + "|")
    with tempfile.TemporaryDirectory() as home:
        hone = Hone(args.hone.absolute(), home)
        for setting in SETTINGS:
            runs = [score(hone, s, setting, seed) for s in spaces for seed in seeds]
            scores = (f"{fmean(column):.3f}" for column in zip(*runs, strict=True))
            print(f"| {setting.label} |", " | ".join(scores), "|", flush=True)


if __name__ == "__main__":
    main()
