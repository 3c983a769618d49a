#!/usr/bin/env python3
"""Tunes `spmv` on six matrices and `heat` on a grid, and times each winner beside a peer.

The peers are cuSPARSE on an NVIDIA GPU, and for `heat` one copy of the grid for each step. Needs
NumPy, PyOpenCL and the `hone` package, and on an NVIDIA GPU, PyTorch.
"""

import argparse
import os
import shutil
import statistics
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyopencl as cl
from harness import Hone, Json, fresh_hone, make_parser, print_table, seconds, size_flags
from peers import cusparse_peer
from sparse_matrices import MATRICES
from stopwatch import Stopwatch

import hone

ALPHA, BETA, STEPS = 0.75, -0.5, 64


def tune(args: argparse.Namespace, daemon: Hone, *study: object) -> Json:
    result = daemon(
        "tune", *study, f"--device={args.device}", f"--budget={args.budget}", "--seed=1"
    )
    print(
        result["best"]["strategy"], result["best"]["params"], result["job"]["failures"], flush=True
    )
    best: Json = result["best"]
    return best


def sampler(watch: Stopwatch, operation: hone.Operation, arguments: Json) -> Callable[[], float]:
    if operation.lookup().provenance != "tuned":
        raise SystemExit("the operation does not run the winner")
    queue = watch.queue
    return lambda: watch.device_times(
        [lambda: [cl.enqueue_marker(queue), operation.run(queue, arguments).event]], 1
    )[0]


def medians(samplers: list[Callable[[], float]], rounds: int) -> list[float]:
    samples = [[sample() for sample in samplers] for _ in range(rounds)]
    return [statistics.median(each) for each in zip(*samples, strict=True)]


def with_dataset(
    args: argparse.Namespace, folder: Path, matrix: Json, sizes: dict[str, int]
) -> Path:
    shutil.copytree(args.hone.resolve().parents[1] / "share/hone/kernels/spmv", folder)
    with (folder / "workload.toml").open("a") as manifest:
        for name, values in matrix.items():
            np.save(folder / f"{name}.npy", values)
        print("[datasets.matrix]", file=manifest)
        print(
            *(f"sizes.{name} = {value}" for name, value in sizes.items()), sep="\n", file=manifest
        )
        print(*(f'files.{name} = "{name}.npy"' for name in matrix), sep="\n", file=manifest)
    return folder


def time_spmv(
    args: argparse.Namespace, daemon: Hone, watch: Stopwatch, kind: str
) -> tuple[Json, list[float]]:
    matrix = MATRICES[kind](args.nonzeros)
    rows = matrix["row_start"].size - 1
    sizes = {"rows": rows, "cols": rows, "nnz": matrix["value"].size}
    folder = with_dataset(args, Path(daemon.environment["HONE_HOME"], "spmv"), matrix, sizes)
    best = tune(args, daemon, folder)

    x, y = np.random.default_rng(0).uniform(-1, 1, (2, rows)).astype(np.float32)
    sums = np.add.reduceat(
        matrix["value"].astype(float) * x[matrix["column"]], matrix["row_start"][:-1]
    )
    constants = {name: watch.upload(values) for name, values in matrix.items()}
    operation = hone.Client(watch.context).prepare(
        watch.queue, folder, sizes, constants, frozen=True
    )
    arguments = {"x": watch.upload(x), "y": watch.upload(y), "alpha": ALPHA, "beta": BETA}
    ours = np.empty_like(y)
    cl.enqueue_copy(
        watch.queue, ours, arguments["y"], wait_for=[operation.run(watch.queue, arguments).event]
    )
    peers = [cusparse_peer(matrix, x, y, ALPHA, BETA)] if "NVIDIA" in watch.device.vendor else []
    for result in (ours, *(peer.result() for peer in peers)):
        np.testing.assert_allclose(result, ALPHA * sums + BETA * y, rtol=1e-3, atol=1e-2)
    return best, medians(
        [sampler(watch, operation, arguments), *(peer.sample for peer in peers)], args.rounds
    )


def time_heat(args: argparse.Namespace, daemon: Hone, watch: Stopwatch) -> tuple[Json, list[float]]:
    sizes = {"rows": args.side, "cols": args.side, "steps": STEPS}
    best = tune(args, daemon, "heat", *size_flags(sizes))
    u, v = (watch.random_buffer(4 * args.side**2) for _ in range(2))
    operation = hone.Client(watch.context).prepare(watch.queue, "heat", sizes, {}, frozen=True)

    def copies() -> float:
        return watch.device_times(
            [lambda: [cl.enqueue_copy(watch.queue, v, u) for _ in range(STEPS)]], 1
        )[0]

    return best, medians(
        [sampler(watch, operation, {"u": u, "v": v, "dt": 0.2}), copies], args.rounds
    )


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--device", choices=["gpu", "cpu"], default="gpu")
    parser.add_argument(
        "--only", nargs="+", choices=[*MATRICES, "heat"], default=[*MATRICES, "heat"]
    )
    parser.add_argument("--nonzeros", type=int, default=20_000_000)
    parser.add_argument("--side", type=int, default=8192, help="of the grid")
    parser.add_argument("--budget", default="60s", help="for each tune")
    parser.add_argument("--rounds", type=int, default=25, help="of timing")
    args = parser.parse_args()

    with fresh_hone(args.hone) as daemon:
        kind = f"DEVICE_TYPE_{args.device.upper()}"
        watch = Stopwatch(
            next(it["name"] for it in daemon("devices")["devices"] if it["type"] == kind)
        )
    print(watch.device.name)
    rows, ratios = [["case", "winner", "preparing, µs", "a run, µs", "against the peer"]], []
    for case in args.only:
        with fresh_hone(args.hone) as daemon:
            daemon.environment["HONE_BACKGROUND_SHARE"] = "0"
            os.environ["HONE_HOME"] = daemon.environment["HONE_HOME"]
            best, (ours, *peer) = (
                time_heat(args, daemon, watch)
                if case == "heat"
                else time_spmv(args, daemon, watch, case)
            )
        times = (f"{1e6 * each:,.1f}" for each in (seconds(best.get("prepare_time", "0s")), ours))
        rows.append(
            [case, f"`{best['strategy']}`", *times, "".join(f"{it / ours:.2f}×" for it in peer)]
        )
        print(rows[-1], flush=True)
        ratios += [each / ours for each in peer if case != "heat"]
    print_table(rows)
    if ratios:
        print(f"\nspmv's geometric mean: {statistics.geometric_mean(ratios):.2f}× cuSPARSE")


if __name__ == "__main__":
    main()
