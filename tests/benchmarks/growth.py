#!/usr/bin/env python3
"""How Hone's memory, time and files grow with the job, from a usual size to ten times that.

Memory is a process's peak, less that of one with nothing to do. Needs GNU time.
"""

import itertools
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from harness import Hone, fresh_hone, make_parser, print_table

MIB = 1 << 20
Figures = dict[str, float]

MANIFEST = """\
name = "scale"
sizes = {{ n = {count} }}
buffers.x = {{ type = "float", shape = ["n"], role = "in", {contents} }}
buffers.y = {{ type = "float", shape = [1024], role = "out" }}
[reference]
source = "scale.cl"
launches = [{{ kernel = "scale", global = [1024], args = ["y", "x"] }}]
[[strategies]]
name = "plain"
source = "scale.cl"
launches = [{{ kernel = "scale", global = [1024], args = ["y", "x"] }}]
{more}
"""
SOURCE = """\
kernel void scale(global float* y, global const float* x) {
  y[get_global_id(0)] = 2 * x[get_global_id(0)];
}
"""


def write_workload(folder: Path, data_mib: int = 0, more: str = "") -> Path:
    count = max(1024, data_mib * MIB // 4)
    contents = 'file = "x.npy"' if data_mib else 'fill = "uniform(1, 2)"'
    if data_mib:
        np.save(folder / "x.npy", np.random.default_rng(0).random(count, np.float32))
    (folder / "workload.toml").write_text(
        MANIFEST.format(count=count, contents=contents, more=more)
    )
    (folder / "scale.cl").write_text(SOURCE)
    return folder


def daemon_peak_mib(hone: Hone) -> float:
    hone("start")
    status = Path(f"/proc/{hone('status')['process_id']}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def command_peak_mib(hone: Hone, *arguments: object) -> float:
    # A child of this process would count its memory too.
    command = ["/usr/bin/time", "--format=%M", str(hone.program), *map(str, arguments)]
    done = subprocess.run(command, env=hone.environment, capture_output=True, check=True)
    return int(done.stderr.split()[-1]) / 1024


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def replay(hone: Hone, folder: Path, rows: list[str]) -> Figures:
    header = "strategy," + ",".join(f"p{k}" for k in range(rows[0].count(",") - 1)) + ",time_ms"
    (folder / "least.csv").write_text(f"{header}\n{rows[0]}\n")
    (folder / "space.csv").write_text("\n".join([header, *rows, ""]))
    least = command_peak_mib(hone, "replay", folder / "least.csv")
    start = time.perf_counter()
    peak = command_peak_mib(hone, "replay", folder / "space.csv", "--trials=1000", "--seeds=1")
    return {
        "the file, MiB": (folder / "space.csv").stat().st_size / MIB,
        "memory, MiB": peak - least,
        "seconds": time.perf_counter() - start,
    }


def table_rows(strategy_count: int, row_count: int) -> list[str]:
    choices = list(itertools.islice(itertools.product((1, 2, 4, 16), repeat=10), row_count))
    times = iter(np.random.default_rng(0).uniform(1, 9, strategy_count * row_count))
    return [
        f"s{strategy},{','.join(map(str, choice))},{next(times):.4f}"
        for strategy in range(strategy_count)
        for choice in choices
    ]


def csv_rows(hone: Hone, folder: Path, factor: int) -> Figures:
    return replay(hone, folder, table_rows(1, 69_000 * factor))


def strategies(hone: Hone, folder: Path, factor: int) -> Figures:
    return replay(hone, folder, table_rows(25 * factor, 2000))


def data(hone: Hone, folder: Path, factor: int) -> Figures:
    workload = write_workload(folder, data_mib=20 * factor)
    idle = daemon_peak_mib(hone)
    hone("tune", workload)
    return {
        "the data, MiB": 20 * factor,
        "the daemon's memory, MiB": daemon_peak_mib(hone) - idle,
        "a query, seconds": min(timed(lambda: hone("best", "scale")) for _ in range(5)),
    }


def versions(hone: Hone, folder: Path, factor: int) -> Figures:
    workload = write_workload(folder, data_mib=100)
    for edit in range(2 * factor):
        (folder / "scale.cl").write_text(f"{SOURCE}// Edit {edit}\n")
        hone("best", workload, "--no-tune")
    hone("export", folder / "all.hone", "--all")
    hone("stop")
    idle = daemon_peak_mib(hone)
    time.sleep(70)  # The first sweep of old results comes after a minute.
    return {
        "versions beside 100 MiB": 2 * factor,
        "the idle daemon's memory, MiB": daemon_peak_mib(hone) - idle,
        "the whole archive, MiB": (folder / "all.hone").stat().st_size / MIB,
    }


def header(hone: Hone, folder: Path, factor: int) -> Figures:
    values = ", ".join(f'{name} = "range({round(50 * factor ** (1 / 3))})"' for name in "ABC")
    more = f'params = {{ {values} }}\nconstraints = ["(A + B + C) % 7 != 1 + n % 5"]'
    workload = write_workload(folder, more=more)
    for size in range(1024, 1034):
        count = hone("tune", workload, f"--size=n={size}", "--trials=1")["study"]["candidate_count"]
    return {
        "candidates at each of 10 sizes": int(count),
        "seconds": min(timed(lambda: hone("export", folder / "h.h", "--header")) for _ in range(3)),
    }


CASES = {case.__name__: case for case in (csv_rows, strategies, data, versions, header)}


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    options = parser.parse_args()
    os.environ["HONE_BACKGROUND_SHARE"] = "0"
    rows = [("case", "figure", "usual", "ten times", "ratio")]
    for name in options.only:
        figures = []
        for factor in 1, 10:
            with tempfile.TemporaryDirectory() as folder, fresh_hone(options.hone) as hone:
                figures.append(CASES[name](hone, Path(folder), factor))
        for figure, usual in figures[0].items():
            large = figures[1][figure]
            rows.append((name, figure, f"{usual:.3g}", f"{large:.3g}", f"{large / usual:.1f}"))
    print_table(rows)


if __name__ == "__main__":
    main()
