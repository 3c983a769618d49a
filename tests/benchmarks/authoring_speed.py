#!/usr/bin/env python3
"""Times `hone test` on the built-in workloads, each with no daemon and cold build caches. Then has
`hone compare` judge a kernel against a copy, and against one that does a tenth more work.

Needs no packages.
"""

import subprocess
import tempfile
import time
from pathlib import Path

from harness import Hone, fresh_hone, make_parser, print_table

MANIFEST = """name = "spin"
sizes.n = {n}
buffers.x = {{ type = "float", shape = ["n"], role = "in", fill = "uniform(0, 1)" }}
buffers.y = {{ type = "float", shape = ["n"], role = "out" }}
[[strategies]]
name = "spin"
source = "spin.cl"
params.WG = [128, 256]
launches = [{{ kernel = "spin", global = ["n"], local = ["WG"], args = ["x", "y"] }}]
"""
# The iteration has converged long before its end, so more steps change only the time.
SOURCE = """__kernel void spin(__global const float* x, __global float* y) {{
  const float own = x[get_global_id(0)];
  float sum = 0;
  for (int k = 0; k < {steps}; ++k) sum = 0.5f * sum + own;
  y[get_global_id(0)] = sum;
}}
"""


def time_test(hone: Hone, workload: str, device: str) -> str:
    start = time.monotonic()
    hone("test", workload, f"--device={device}")
    return f"{time.monotonic() - start:.1f} s"


def write_version(folder: Path, n: int, steps: int) -> Path:
    folder.mkdir()
    (folder / "workload.toml").write_text(MANIFEST.format(n=n))
    (folder / "spin.cl").write_text(SOURCE.format(steps=steps))
    return folder


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--device", choices=["gpu", "cpu"], default="gpu")
    parser.add_argument("--only", nargs="+", help="the workloads to test [all]")
    args = parser.parse_args()
    built_in = args.hone.resolve().parents[1] / "share/hone/kernels"
    rows = [["workload", "`hone test`"]]
    for workload in args.only or sorted(each.name for each in built_in.iterdir()):
        with fresh_hone(args.hone) as hone:
            rows.append([workload, time_test(hone, workload, args.device)])
    print_table(rows)

    n = 1 << (22 if args.device == "gpu" else 12)
    with fresh_hone(args.hone) as hone, tempfile.TemporaryDirectory() as folder:
        old = write_version(Path(folder, "old"), n, 1000)
        for steps in (1000, 1100):
            new = write_version(Path(folder, str(steps)), n, steps)
            command = [args.hone, "compare", old, new, f"--device={args.device}"]
            done = subprocess.run(command, env=hone.environment, capture_output=True, text=True)
            print(f"\n{steps} steps against 1000: exit status {done.returncode}\n{done.stdout}")


if __name__ == "__main__":
    main()
