#!/usr/bin/env python3
"""Tunes the CUDA built-ins, and times their operations beside PyTorch's calls on the same data.

`linear` is also tuned over one range, and timed at sizes that the search never saw.

Needs PyTorch, the `hone` package and an NVIDIA GPU.
"""

import argparse
import os
import random
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from harness import (
    Hone,
    fresh_hone,
    make_parser,
    print_range_ratios,
    print_table,
    size_flags,
    tune_range,
)
from peers import timed_on_cuda

from hone import cuda

Sizes = dict[str, int]
Calls = dict[str, Callable[[], Any]]

CASES: dict[str, tuple[str, Sizes]] = {
    "4096": ("linear", dict.fromkeys("mnk", 4096)),
    "8192": ("linear", dict.fromkeys("mnk", 8192)),
    "rms_norm": ("rms_norm", {"rows": 16384, "cols": 4096}),
}
SPANS = ["--size=m=1..8192", "--size=n=4096..14336:10240", "--size=k=4096..14336:10240"]
WEIGHTS = [(4096, 4096), (14336, 4096), (4096, 14336)]
WARM_UPS = 10


def random_tensor(*shape: int) -> Any:
    return (2 * torch.rand(shape, device="cuda") - 1).bfloat16()


def require_close(got: Any, want: Any, what: str) -> None:
    if not torch.allclose(got.float(), want, rtol=8e-3, atol=1e-3 * float(want.abs().mean())):
        raise SystemExit(f"{what} disagrees with PyTorch in floats")


def linear_calls(client: cuda.Client, sizes: Sizes) -> Calls:
    m, n, k = (sizes[name] for name in "mnk")
    x, w, bias, y = random_tensor(m, k), random_tensor(n, k), random_tensor(n), random_tensor(m, n)
    operation = client.prepare("linear", sizes, {"w": w})
    calls: Calls = {
        "Hone": lambda: operation.run({"x": x, "bias": bias, "y": y}),
        "cuBLAS": lambda: torch.nn.functional.linear(x, w, bias),
    }
    calls["Hone"]()
    require_close(y, torch.nn.functional.linear(x.float(), w.float(), bias.float()), str(sizes))
    return calls


def rms_norm_calls(client: cuda.Client, sizes: Sizes) -> Calls:
    shape = sizes["rows"], sizes["cols"]
    x, weight, y = random_tensor(*shape), random_tensor(shape[1]), random_tensor(*shape)
    arguments = {"x": x, "weight": weight, "y": y, "eps": 1e-5}
    client.run("rms_norm", sizes, arguments)
    require_close(y, torch.rms_norm(x.float(), shape[1:], weight.float(), 1e-5), "rms_norm")
    return {
        "Hone": lambda: client.run("rms_norm", sizes, arguments),
        "a copy": lambda: y.copy_(x),
        "PyTorch": lambda: torch.rms_norm(x, shape[1:], weight, 1e-5),
    }


def device_times(calls: Calls, rounds: int) -> dict[str, float]:
    """Median seconds from a cold cache, over rounds in which the calls take turns."""
    for call in [*calls.values()] * WARM_UPS:
        call()
    peers = [timed_on_cuda(name, call) for name, call in calls.items()]
    samples = [[peer.sample() for peer in peers] for _ in range(rounds)]
    return dict(zip(calls, map(statistics.median, zip(*samples, strict=True)), strict=True))


@contextmanager
def quiet_hone(args: argparse.Namespace) -> Iterator[Hone]:
    """Its daemon does nothing unasked, which would disturb the timings."""
    with fresh_hone(args.hone) as hone:
        hone.environment["HONE_BACKGROUND_SHARE"] = "0"
        os.environ["HONE_HOME"] = hone.environment["HONE_HOME"]
        yield hone


def time_case(args: argparse.Namespace, workload: str, sizes: Sizes) -> list[str]:
    with quiet_hone(args) as hone:
        start = time.monotonic()
        best = hone("tune", workload, *size_flags(sizes), f"--budget={args.budget}")["best"]
        tuning = time.monotonic() - start
        with cuda.Client() as client:
            make_calls = linear_calls if workload == "linear" else rms_norm_calls
            times = device_times(make_calls(client, sizes), args.rounds)
    ours = times.pop("Hone")
    return [
        f"`{workload}` {'×'.join(map(str, sizes.values()))}",
        f"`{best['strategy']}`",
        f"{tuning:.0f} s",
        f"{1e6 * ours:,.1f}",
        ", ".join(f"{it / ours:.3f}× {name} ({1e6 * it:,.1f})" for name, it in times.items()),
    ]


def unseen_sizes(seen: list[Sizes], count: int) -> Iterator[Sizes]:
    """Evenly on a logarithmic scale of m, as far as the search has left small ones unseen."""
    rng, taken = random.Random(0), [*seen]
    while len(taken) < len(seen) + count:
        n, k = WEIGHTS[len(taken) % len(WEIGHTS)]
        if (sizes := {"m": round(8192 ** rng.random()), "n": n, "k": k}) not in taken:
            taken.append(sizes)
            yield sizes


def time_range(args: argparse.Namespace) -> None:
    with quiet_hone(args) as hone:
        summary = tune_range(hone, "linear", SPANS, args.budget)["range"]
        seen = [{name: int(it) for name, it in row["sizes"].items()} for row in summary["sizes"]]
        ratios, trusted_count = [], 0
        with cuda.Client(allow_unchecked=True) as client:
            for sizes in unseen_sizes(seen, args.sizes):
                calls = linear_calls(client, sizes)
                times, choice = device_times(calls, 7), calls["Hone"]()
                ratios.append(times["cuBLAS"] / times["Hone"])
                trusted_count += choice.checked_in_range
                print(*sizes.values(), choice.strategy, *choice.params.values(), end=" ")
                print(f"{ratios[-1]:.2f}×", flush=True)
    print_range_ratios(ratios, trusted_count)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=[*CASES, "range"], default=[*CASES, "range"])
    parser.add_argument("--budget", default="60s", help="for each tune")
    parser.add_argument("--rounds", type=int, default=25, help="of timing a winner")
    parser.add_argument("--sizes", type=int, default=60, help="how many unseen ones to time")
    args = parser.parse_args()

    print(torch.cuda.get_device_name(), flush=True)
    if rows := [time_case(args, *CASES[name]) for name in args.only if name in CASES]:
        print_table([["workload", "winner", "whole tune", "µs", "against peers (µs)"], *rows])
    if "range" in args.only:
        time_range(args)


if __name__ == "__main__":
    main()
