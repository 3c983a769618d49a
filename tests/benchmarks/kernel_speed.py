#!/usr/bin/env python3
"""Tunes the built-in workloads, and times each winner beside its peers on the same device.

Needs NumPy, PyOpenCL and CLBlast's shared library, and on an NVIDIA GPU, PyTorch and CuPy.
"""

import argparse
import json
import math
import statistics
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl
from ceilings import Ceilings, measure_ceilings
from harness import Json, fresh_hone, make_parser, print_table, seconds, size_flags
from peers import Peer, clblast_peer, cuda_peer
from stopwatch import Stopwatch

TYPES = {"FLOAT": np.float32, "HALF": np.float16, "UCHAR": np.uint8, "UINT": np.uint32}
READ_ONLY = ("reduce", "histogram")  # Their roof is the read bandwidth, not the copy's.


@dataclass
class Case:
    workload: str
    label: str
    sizes: dict[str, int]

    def __str__(self) -> str:
        return f"{self.workload} {self.label}"


def gemm(workload: str, m: int, n: int, k: int) -> Case:
    return Case(workload, f"{m}³" if m == n == k else f"{m}×{n}×{k}", {"m": m, "n": n, "k": k})


CASES = {
    "gpu": [
        gemm("sgemm", 4096, 4096, 4096),
        gemm("sgemm", 1024, 1024, 1024),
        gemm("sgemm", 1000, 1000, 1000),
        gemm("sgemm", 64, 4096, 4096),
        gemm("sgemm", 256, 256, 65536),
        gemm("hgemm", 4096, 4096, 4096),
        Case("reduce", "2²⁸", {"n": 2**28}),
        Case("scan", "2²⁸", {"n": 2**28}),
        Case("transpose", "16384²", {"rows": 16384, "cols": 16384}),
        Case("softmax", "16384²", {"rows": 16384, "cols": 16384}),
        Case("softmax", "262144×128", {"rows": 262144, "cols": 128}),
        Case("histogram", "2²⁸ uniform", {"n": 2**28, "distinct": 256}),
        Case("histogram", "2²⁸ all equal", {"n": 2**28, "distinct": 1}),
        Case("conv2d", "8192², 7×7", {"rows": 8192, "cols": 8192, "taps": 7}),
    ],
    "cpu": [
        gemm("sgemm", 1024, 1024, 1024),
        gemm("hgemm", 512, 512, 512),
        Case("reduce", "2²⁴", {"n": 2**24}),
        Case("scan", "2²²", {"n": 2**22}),
        Case("transpose", "2048²", {"rows": 2048, "cols": 2048}),
        Case("softmax", "1024²", {"rows": 1024, "cols": 1024}),
        Case("histogram", "2²² uniform", {"n": 2**22, "distinct": 256}),
        Case("conv2d", "1024², 7×7", {"rows": 1024, "cols": 1024, "taps": 7}),
    ],
}


def tune(args: argparse.Namespace, case: Case) -> Json:
    """What `hone tune` prints, with the default candidate and the trials added."""
    study = [case.workload, *size_flags(case.sizes), f"--device={args.device}"]
    with fresh_hone(args.hone) as hone:
        default = hone("best", *study)["best"]
        result = hone("tune", *study, f"--budget={args.budget}", f"--seed={args.seed}")
        trials = hone("trials", *study)["trials"]
    best, job = result["best"], result["job"]
    params = " ".join(f"{name}={value}" for name, value in sorted(best["params"].items()))
    failures = [(group["status"], group["count"]) for group in job["failures"]]
    print(f"{case}: {best['strategy']} {params}; {job['stop_reason']}; failures: {failures}")
    return {**result, "default": default, "trials": trials}


def make_array(layout: Json, case: Case, random: np.random.Generator) -> Any:
    """Random contents for an input, and zeros for an output."""
    shape = tuple(map(int, layout["shape"]))
    kind = TYPES[layout["type"].removeprefix("ELEMENT_TYPE_")]
    if layout["role"] != "BUFFER_ROLE_IN":
        return np.zeros(shape, kind)
    if kind is np.uint8:
        return random.integers(0, case.sizes["distinct"], shape, np.uint8)
    values = random.random(shape, np.float32)
    values -= 0.5
    return values.astype(kind, copy=False)


def require_agreement(case: Case, ours: Any, peer: Peer) -> None:
    """A loose test that the peer computes the same thing; Hone's own check is the strict one."""
    stride = ours.size // 1_000_003 | 1
    mine, theirs = (each.reshape(-1)[::stride].astype(float) for each in (ours, peer.result()))
    if not np.linalg.norm(mine - theirs) <= 1e-3 * np.linalg.norm(theirs):
        raise SystemExit(f"{case}: Hone and {peer.name} disagree")


def time_case(args: argparse.Namespace, watch: Stopwatch, case: Case, tuned: Json) -> Json:
    """Median seconds for "Hone", "default" and each peer. Hone and the peers take turns."""
    random = np.random.default_rng(args.seed)
    layouts = tuned["best"]["plan"]["buffers"]
    arrays = {layout["name"]: make_array(layout, case, random) for layout in layouts}
    buffers = {name: watch.upload(values) for name, values in arrays.items()}
    output_name = next(each["name"] for each in layouts if each["role"] == "BUFFER_ROLE_OUT")
    output = arrays.pop(output_name)

    peers = [cuda_peer(case.workload, arrays)] if "NVIDIA" in watch.device.vendor else []
    if case.workload == "sgemm":
        peers.append(clblast_peer(args.clblast, watch, buffers, case.sizes))
    run, _ = watch.load_plan(tuned["best"]["plan"], buffers)
    run()
    cl.enqueue_copy(watch.queue, output, buffers[output_name])
    for peer in peers:
        require_agreement(case, output, peer)

    samplers: dict[str, Callable[[], float]] = {"Hone": lambda: watch.device_times([run], 1)[0]}
    samplers |= {peer.name: peer.sample for peer in peers}
    rounds = [[sample() for sample in samplers.values()] for _ in range(args.rounds)]
    times = dict(zip(samplers, map(statistics.median, zip(*rounds, strict=True)), strict=True))
    default, _ = watch.load_plan(tuned["default"]["plan"], buffers)
    return {**times, "default": watch.device_times([default], 3)[0]}


def useful_work(args: argparse.Namespace, case: Case) -> tuple[int, int]:
    """Operations and bytes, from the manifest's [cost], whose expressions are also Python's."""
    manifest = args.hone.resolve().parents[1] / "share/hone/kernels" / case.workload
    cost = tomllib.loads((manifest / "workload.toml").read_text())["cost"]
    flops, size_bytes = (eval(cost.get(key, "0"), dict(case.sizes)) for key in ("flops", "bytes"))
    return flops, size_bytes


def floor_time(case: Case, work: tuple[int, int], top: Ceilings) -> float:
    flops, size_bytes = work
    computing = flops / (top.halves if case.workload == "hgemm" else top.floats)
    moving = size_bytes / (top.read if case.workload in READ_ONLY else top.copy)
    return max(computing, moving)


def make_row(
    case: Case, tuned: Json, times: Json, work: tuple[int, int], top: Ceilings | None
) -> Json:
    flops, size_bytes = work
    amount, unit = (flops, "GFLOP/s") if flops > size_bytes else (size_bytes, "GB/s")
    ours, job = times["Hone"], tuned["job"]
    peers = [
        f"{times[name] / ours:.2f}× {name} ({amount / times[name] / 1e9:,.0f})"
        for name in times
        if name not in ("Hone", "default")
    ]
    return {
        "workload": f"`{case.workload}` {case.label}",
        "winner": f"`{tuned['best']['strategy']}`",
        "trials": f"{job['new_trial_count']} in {seconds(job['search_time']):.0f} s",
        "µs": f"{ours * 1e6:,.1f}",
        "rate": f"{amount / ours / 1e9:,.0f} {unit}",
        "against the peers": ", ".join(peers),
        "of the roofline": f"{floor_time(case, work, top) / ours:.0%}" if top else "",
        "over the default": f"{times['default'] / ours:,.1f}×",
    }


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--device", choices=CASES, default="gpu")
    parser.add_argument("--only", nargs="+", default=[""], help="beginnings of the rows' names")
    parser.add_argument("--budget", default="60s", help="for each tune")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=25, help="of timing")
    parser.add_argument("--clblast", default="libclblast.so.1")
    parser.add_argument("--record", type=Path, help="where to append each tune as a line of JSON")
    args = parser.parse_args()

    with fresh_hone(args.hone) as hone:
        kind = f"DEVICE_TYPE_{args.device.upper()}"
        device = next(each for each in hone("devices")["devices"] if each["type"] == kind)
    watch = Stopwatch(device["name"])
    print(f"{device['name']}, driver {device['driver_version']}")
    top = measure_ceilings(watch) if args.device == "gpu" else None
    if top:
        print(
            f"read {top.read / 1e9:,.0f} GB/s, copy {top.copy / 1e9:,.0f} GB/s, "
            f"floats {top.floats / 1e9:,.0f} GFLOP/s, halves {top.halves / 1e9:,.0f} GFLOP/s"
        )

    rows, other_shapes = [], []
    for case in CASES[args.device]:
        if not str(case).startswith(tuple(args.only)):
            continue
        tuned = tune(args, case)
        times = time_case(args, watch, case, tuned)
        rows.append(make_row(case, tuned, times, useful_work(args, case), top))
        print("  " + "; ".join(list(rows[-1].values())[2:]), flush=True)
        if case.workload == "sgemm" and "cuBLAS" in times and case is not CASES["gpu"][0]:
            other_shapes.append(times["cuBLAS"] / times["Hone"])
        if args.record:
            with args.record.open("a") as record:
                print(json.dumps({"case": str(case), "times": times, **tuned}), file=record)
    if not rows:
        parser.error("--only matches no row")
    print()
    print_table([list(rows[0]), *(list(row.values()) for row in rows)])
    if len(other_shapes) > 1:
        mean = math.prod(other_shapes) ** (1 / len(other_shapes))
        print(f"\nsgemm's {len(other_shapes)} smaller shapes: geometric mean {mean:.2f}× cuBLAS")


if __name__ == "__main__":
    main()
