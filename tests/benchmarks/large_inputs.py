#!/usr/bin/env python3
"""Times the handling of large spaces, beside Kernel Tuner, and of large buffers, beside NumPy.

Needs NumPy and Kernel Tuner.
"""

import json
import tempfile
import time
from datetime import datetime
from pathlib import Path

import numpy as np
from harness import Hone, fresh_hone, make_parser, print_table, wall_time
from kernel_tuner.searchspace import Searchspace

SOURCE = "__kernel void copy(__global const float* x, __global float* y) { *y = *x; }\n"
MANIFEST = """\
name = "large"
sizes = {{ n = {n} }}
buffers.x = {{ type = "float", shape = ["n"], role = "in", fill = "{fill}" }}
buffers.y = {{ type = "float", shape = [1], role = "out" }}
[[strategies]]
name = "copy"
source = "copy.cl"
constraints = {constraints}
launches = [{{ kernel = "copy", global = [1], local = [1], args = ["x", "y"] }}]
[strategies.params]
"""


def write_workload(
    folder: Path, params: dict[str, str], constraints: list[str], n: int = 1, fill: str = "1"
) -> Path:
    head = MANIFEST.format(n=n, fill=fill, constraints=json.dumps(constraints))
    lines = [f"{name} = {json.dumps(values)}\n" for name, values in params.items()]
    (folder / "copy.cl").write_text(SOURCE)
    (folder / "workload.toml").write_text(head + "".join(lines))
    return folder


def t1_row(hone: Hone, folder: Path, path: Path) -> list[str]:
    space = json.loads(path.read_text())["ConfigurationSpace"]
    params = {each["Name"]: each["Values"] for each in space["TuningParameters"]}
    constraints = [each["Expression"] for each in space["Conditions"]]
    write_workload(folder, params, constraints)
    count = int(hone("check", folder)["candidate_count"])
    ours = wall_time(lambda: hone("check", folder), 9)

    # T1's lists are Python, which Kernel Tuner evaluates too: use only files that you trust.
    lists = {name: eval(text) for name, text in params.items()}
    if (peer_count := Searchspace(lists, constraints, 1024).size) != count:
        raise SystemExit(f"{path}: Hone counts {count} and Kernel Tuner {peer_count}")
    theirs = wall_time(lambda: Searchspace(lists, constraints, 1024), 5)
    ratio = f"Kernel Tuner {theirs * 1e3:.0f} ms: {theirs / ours:.1f}×"
    return [f"count {path.stem}: {count:,} candidates", f"{ours * 1e3:.0f} ms", ratio]


def divisors_row(hone: Hone, folder: Path) -> list[str]:
    params = dict.fromkeys(["LS", "WPT"], "range(1, 2**20 + 1)")
    write_workload(folder, params, ["n % WPT == 0", "(n // WPT) % LS == 0"], n=2**20)
    count = hone("check", folder)["candidate_count"]
    taken = wall_time(lambda: hone("check", folder), 3)
    return [f"find {count} candidates among 2⁴⁰ pairs", f"{taken * 1e3:.0f} ms", ""]


def sampled_row(hone: Hone, folder: Path) -> list[str]:
    params = dict.fromkeys("ABCDEFGHIJ", "range(10)")
    write_workload(folder, params, [f"({' + '.join(params)}) % 10 == 7"])
    count = int(hone("check", folder)["candidate_count"])
    start = time.time()
    hone("tune", folder, "--trials=20")
    first = datetime.fromisoformat(hone("trials", folder)["trials"][0]["end_time"]).timestamp()
    status = Path(f"/proc/{hone.last_logged('started')['pid']}/status").read_text()
    peak_mib = int(status.split("VmHWM:")[1].split()[0]) / 1024
    figure = f"{first - start:.1f} s; the daemon peaks at {peak_mib:.0f} MiB"
    return [f"end the first trial among {count:,} candidates", figure, ""]


def fill_row(hone: Hone, folder: Path) -> list[str]:
    hone("tune", write_workload(folder, {}, [], 2**28, "uniform(-1, 1)"))
    # A job generates its inputs twice: to search, and to recheck the finalists.
    ours = hone.last_logged("job_time")["generating_s"] / 2
    theirs = wall_time(lambda: np.random.default_rng().random(2**28, dtype=np.float32), 3)
    ratio = f"NumPy, to host memory, {theirs:.2f} s: {theirs / ours:.1f}×"
    return ["generate 1 GiB of floats onto the device", f"{ours:.2f} s", ratio]


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("t1", nargs="*", type=Path, help="T1 files whose spaces to count")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, fresh_hone(args.hone) as hone:
        folder = Path(name)
        rows = [t1_row(hone, folder, path) for path in args.t1]
        rows += [each(hone, folder) for each in (divisors_row, sampled_row, fill_row)]
    print_table([["task", "Hone", "peer"], *rows])


if __name__ == "__main__":
    main()
