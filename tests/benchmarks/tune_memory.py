#!/usr/bin/env python3
"""Gives each process's peak memory while `hone.tune` works on large arrays, against their size.

The arrays are two inputs and the answer. Needs NumPy and the `hone` package.
"""

import os
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
from harness import fresh_hone, make_parser, print_table

import hone

SOURCE = """kernel void add(global const float* a, global const float* b, global float* c) {
  c[get_global_id(0)] = a[get_global_id(0)] + b[get_global_id(0)];
}"""


def note_peaks(home: str, peak_bytes: dict[str, int]) -> None:
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):
            is_own = entry.name == str(os.getpid())
            if is_own or f"HONE_HOME={home}\0".encode() in (entry / "environ").read_bytes():
                name = "the script" if is_own else (entry / "comm").read_text().strip()
                peak = int((entry / "status").read_text().split("VmHWM:")[1].split()[0]) << 10
                peak_bytes[name] = max(peak, peak_bytes.get(name, 0))


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--mebibytes", type=int, default=1024)
    args = parser.parse_args()

    count = (args.mebibytes << 20) // 12 // 256 * 256
    a, b = np.random.default_rng(0).random((2, count), np.float32)
    peak_bytes: dict[str, int] = {}
    ended = threading.Event()

    def watch() -> None:
        while not ended.wait(0.05):
            note_peaks(os.environ["HONE_HOME"], peak_bytes)

    with fresh_hone(args.hone) as command:
        os.environ["HONE_HOME"] = command.environment["HONE_HOME"]
        threading.Thread(target=watch, daemon=True).start()
        hone.tune(
            SOURCE,
            [a, b],
            answer=a + b,
            global_size="a.size",
            local_size="WG",
            params={"WG": [64, 256]},
            device=args.device,
        )
        note_peaks(os.environ["HONE_HOME"], peak_bytes)
        ended.set()
    rows = [
        [name, f"{peak >> 20:,}", f"{peak / (3 * a.nbytes):.2f}×"]
        for name, peak in peak_bytes.items()
    ]
    print_table([["process", "peak, MiB", "of the arrays"], *rows])


if __name__ == "__main__":
    main()
