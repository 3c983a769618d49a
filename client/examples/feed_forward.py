#!/usr/bin/env python3
"""A transformer's feed-forward block in PyTorch, with Hone's `rms_norm` and `linear` as operators.

It serves batches of changing size and gets faster as it runs. Every output is compared with the
same block in floats, and the speed with that of eager PyTorch. Needs an NVIDIA GPU since Ampere.
"""

import argparse
import random
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import torch.nn.functional as functional

from hone.torch import Operator

WIDTH, HIDDEN, EPS = 4096, 14336, 1e-5
TOLERANCE = 0.01  # Of an output's norm. Rounding to bfloat16 between the steps takes about 0.004.
REPORT_SECONDS = 5

Layer = Callable[[Any], Any]


def feed_forward(norm: Layer, gate: Layer, up: Layer, down: Layer, x: Any) -> Any:
    normal = norm(x)
    return down(functional.silu(gate(normal)) * up(normal))


def with_torch(scale: Any, weights: list[tuple[Any, Any]]) -> Layer:
    norm = partial(functional.rms_norm, normalized_shape=[WIDTH], weight=scale, eps=EPS)
    layers = [partial(functional.linear, weight=w, bias=bias) for w, bias in weights]
    return partial(feed_forward, norm, *layers)


def with_hone(scale: Any, weights: list[tuple[Any, Any]]) -> Layer:
    rms_norm, linear = Operator("rms_norm"), Operator("linear")

    def layer(w: Any, bias: Any) -> Layer:
        prepared = linear.prepare(w=w)
        return lambda x: prepared(x, bias)

    return partial(feed_forward, lambda x: rms_norm(x, scale, EPS), *(layer(*it) for it in weights))


def serve(block: Layer, batches: list[tuple[Any, Any]]) -> tuple[list[float], float]:
    """Runs the batches in random orders for a while. Gives each one's mean milliseconds, and the
    worst error."""
    times: list[list[float]] = [[] for _ in batches]
    marks = [torch.cuda.Event(enable_timing=True) for _ in range(len(batches) + 1)]
    worst, end = 0.0, time.monotonic() + REPORT_SECONDS
    while time.monotonic() < end:
        outputs = {}
        marks[0].record()
        for turn, k in enumerate(random.sample(range(len(batches)), len(batches))):
            outputs[k] = block(batches[k][0])
            marks[turn + 1].record()
        torch.cuda.synchronize()
        for turn, k in enumerate(outputs):
            times[k].append(marks[turn].elapsed_time(marks[turn + 1]))
        errors = [(got - batches[k][1]).norm() / batches[k][1].norm() for k, got in outputs.items()]
        if not (error := float(torch.stack(errors).max())) <= TOLERANCE:
            raise SystemExit(f"an output is off by {error:.2%}")
        worst = max(worst, error)
    return [statistics.mean(each) for each in times], worst


def random_tensor(*shape: int, deviation: float = 1) -> Any:
    return (deviation * torch.randn(shape, device="cuda")).bfloat16()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=75)
    parser.add_argument("--batches", type=int, default=32, help="from 1 to 4,096 tokens each")
    args = parser.parse_args()

    random.seed(0)
    scale = 1 + random_tensor(WIDTH, deviation=0.1)
    weights = [
        (random_tensor(n, k, deviation=k**-0.5), random_tensor(n, deviation=0.1))
        for n, k in ((HIDDEN, WIDTH), (HIDDEN, WIDTH), (WIDTH, HIDDEN))
    ]
    exact = with_torch(scale.float(), [(w.float(), bias.float()) for w, bias in weights])
    inputs = [random_tensor(round(4096 ** random.random()), WIDTH) for _ in range(args.batches)]
    batches = [(x, exact(x.float())) for x in inputs]

    eager = with_torch(scale, weights)
    serve(eager, batches)  # The GPU's clock settles meanwhile.
    eager_times, error = serve(eager, batches)
    print(f"eager PyTorch: {sum(eager_times):.2f} ms for all, with errors up to {error:.2%}")

    start = time.monotonic()
    block = with_hone(scale, weights)
    while time.monotonic() - start < args.seconds:
        times, error = serve(block, batches)
        ratios = [theirs / ours for theirs, ours in zip(eager_times, times, strict=True)]
        print(
            f"until {time.monotonic() - start:3.0f} s: {sum(eager_times) / sum(times):.3f}× eager "
            f"for all, {statistics.geometric_mean(ratios):.3f}× in the batches' geometric mean, "
            f"with errors up to {error:.2%}",
            flush=True,
        )


if __name__ == "__main__":
    with torch.no_grad():
        main()
