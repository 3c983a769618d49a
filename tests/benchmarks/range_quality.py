#!/usr/bin/env python3
"""Replays the range search on recorded tables, and scores it on the third that it never saw.

The score is the best time at a size over the time of the chosen candidate. Needs no packages.
"""

import csv
import random
import statistics
import tempfile
from pathlib import Path

from harness import Hone, make_parser, print_table


def write_rows(path: Path, rows: list[list[str]]) -> Path:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def score_split(
    hone: Hone, table: Path, folder: Path, seed: int, cells: int
) -> tuple[float, float]:
    """The geometric mean and the fifth percentile."""
    with table.open(newline="") as file:
        header, *rows = csv.reader(file)
    size_count = sum(heading.startswith("size:") for heading in header)
    random.Random(seed).shuffle(rows)
    unseen, seen = rows[: len(rows) // 3], rows[len(rows) // 3 :]
    valid = [
        row[:size_count] + ["1" if cell else "" for cell in row[size_count:]] for row in unseen
    ]
    files = (
        write_rows(folder / "seen.csv", [header, *seen]),
        write_rows(folder / "ask.csv", [header, *valid]),
    )
    options = f"--trials={cells}", f"--seed={seed}", "--seeds=1"
    (run,) = hone("replay", files[0], "--ask", files[1], *options)["runs"]
    scores = sorted(
        min(map(float, filter(None, row[size_count:]))) / float(row[size_count + choice])
        for row, choice in zip(unseen, run["choices"], strict=True)
    )
    return statistics.geometric_mean(scores), statistics.quantiles(
        scores, n=20, method="inclusive"
    )[0]


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("tables", type=Path, nargs="+")
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--cells", type=int, default=4000)
    args = parser.parse_args()
    rows = [["table", "mean", "fifth percentile", "lowest split's mean"]]
    with tempfile.TemporaryDirectory() as folder:
        hone = Hone(args.hone, folder)
        for table in args.tables:
            splits = [
                score_split(hone, table, Path(folder), k, args.cells) for k in range(args.splits)
            ]
            means, fifths = zip(*splits, strict=True)
            figures = statistics.fmean(means), statistics.fmean(fifths), min(means)
            rows.append([table.stem, *(f"{figure:.3f}" for figure in figures)])
    print_table(rows)


if __name__ == "__main__":
    main()
