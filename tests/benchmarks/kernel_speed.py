#!/usr/bin/env python3
"""Tunes the built-in workloads, and times each winner beside its peer on the same device.

Needs NumPy, PyOpenCL and CLBlast's shared library.
"""

import argparse
import ctypes
from collections.abc import Callable
from typing import Any

from harness import Json, fresh_hone, make_parser, print_table, seconds, size_flags, wall_time
from stopwatch import Stopwatch

ROW_MAJOR, NO_TRANSPOSE = 101, 111
CALLS_PER_SAMPLE = 5


def tune(args: argparse.Namespace, workload: str, sizes: dict[str, int], budget: str) -> Json:
    with fresh_hone(args.hone) as hone:
        flags = [*size_flags(sizes), f"--device={args.device}"]
        result = hone("tune", workload, *flags, f"--budget={budget}", "--seed=1")
        hone("stop")
        if hone("best", workload, *flags)["best"] != result["best"]:
            raise SystemExit("the answer changed across a restart")
    best, job = result["best"], result["job"]
    print(
        f"{workload} on {result['study']['device']['name']}: {best['strategy']} {best['params']}, "
        f"{best['profile']['median_time']}; {job['new_trial_count']} trials in "
        f"{job['search_time']}, {job['stop_reason']}; failures: "
        f"{[(group['status'], group['count']) for group in job['failures']]}",
        flush=True,
    )
    return result


def clblast_sgemm(library: str, watch: Stopwatch, buffers: Json, n: int) -> Callable[[], None]:
    sgemm = ctypes.CDLL(library).CLBlastSgemm
    size = ctypes.c_size_t

    def matrix(name: str) -> list[Any]:
        return [ctypes.c_void_p(buffers[name].int_ptr), size(0), size(n)]

    queue = ctypes.c_void_p(watch.queue.int_ptr)
    arguments = [ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, size(n), size(n), size(n)]
    arguments += [ctypes.c_float(1), *matrix("a"), *matrix("b"), ctypes.c_float(0), *matrix("c")]

    def call() -> None:
        if status := sgemm(*arguments, ctypes.byref(queue), None):
            raise SystemExit(f"CLBlastSgemm gave {status}")

    return call


def sgemm_rows(args: argparse.Namespace) -> list[list[str]]:
    n = args.gemm_size
    result = tune(args, "sgemm", {"m": n, "n": n, "k": n}, args.gemm_budget)
    watch = Stopwatch(result["study"]["device"]["name"])
    run, buffers = watch.load_plan(result["best"]["plan"])

    # CLBlast's event covers only the last of its kernels, so both go by the wall clock.
    def gflops(call: Callable[[], object]) -> float:
        def batch() -> None:
            for _ in range(CALLS_PER_SAMPLE):
                call()
            watch.queue.finish()

        batch()
        return float(2 * n**3 * CALLS_PER_SAMPLE / wall_time(batch, 11) / 1e9)

    ours, theirs = gflops(run), gflops(clblast_sgemm(args.clblast, watch, buffers, n))
    rate = result["job"]["new_trial_count"] / seconds(result["job"]["search_time"])
    return [
        [f"sgemm {n}³", f"{ours:,.0f} GFLOP/s", f"CLBlast {theirs:,.0f}", f"{ours / theirs:.2f}×"],
        ["checked sgemm candidates", f"{rate:.1f} a second", "", ""],
    ]


def bandwidth_rows(args: argparse.Namespace) -> list[list[str]]:
    side = args.side
    reduce = tune(args, "reduce", {"n": side**2}, args.budget)
    transpose = tune(args, "transpose", {"rows": side, "cols": side}, args.budget)
    watch = Stopwatch(reduce["study"]["device"]["name"])
    read, copy = watch.peak_bandwidths(4 * side**2)
    rows = []
    for result, passes, name, peak in ((reduce, 1, "read", read), (transpose, 2, "copy", copy)):
        run, _ = watch.load_plan(result["best"]["plan"])
        rate = passes * 4 * side**2 / watch.device_times([run], 25)[0]
        label = f"{result['study']['workload']['name']} of {4 * side**2 >> 20:,} MiB"
        rows.append(
            [label, f"{rate / 1e9:,.0f} GB/s", f"{name} {peak / 1e9:,.0f}", f"{rate / peak:.0%}"]
        )
    return rows


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--clblast", default="libclblast.so.1")
    parser.add_argument("--gemm-size", type=int, default=4096)
    parser.add_argument("--gemm-budget", default="60s")
    parser.add_argument("--side", type=int, default=16384, help="reduce takes its square")
    parser.add_argument("--budget", default="20s", help="for reduce and for transpose")
    args = parser.parse_args()
    print_table([["", "Hone", "peer", "ratio"], *sgemm_rows(args), *bandwidth_rows(args)])


if __name__ == "__main__":
    main()
