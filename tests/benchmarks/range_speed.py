#!/usr/bin/env python3
"""Tunes `sgemm` over a range, and times the selector's choices against cuBLAS at unseen sizes.

Needs NumPy, PyOpenCL, PyTorch and an NVIDIA GPU.
"""

import math
import random
import statistics
from importlib import import_module

from harness import fresh_hone, make_parser, print_range_ratios, size_flags, tune_range
from peers import cold_cuda_timer
from stopwatch import Stopwatch

SPANS = {"m": (1, 8192, 1), "n": (768, 14336, 256), "k": (768, 8192, 256)}
ROUNDS = 5


def draw_sizes(rng: random.Random) -> dict[str, int]:
    """Evenly on a logarithmic scale."""
    return {
        name: low
        + (round(math.exp(rng.uniform(math.log(low), math.log(high)))) - low) // step * step
        for name, (low, high, step) in SPANS.items()
    }


def cublas_time(sizes: dict[str, int]) -> float:
    """The median in seconds, from a cold cache and without TF32."""
    torch = import_module("torch")
    torch.backends.cuda.matmul.allow_tf32 = False
    a, b = (torch.rand(sizes[x], sizes[y], device="cuda") * 2 - 1 for x, y in ("mk", "kn"))
    once = cold_cuda_timer(lambda: torch.mm(a, b))
    times = [once() for _ in range(ROUNDS + 1)]
    return statistics.median(times[1:])


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--budget", default="60s")
    parser.add_argument("--sizes", type=int, default=100)
    args = parser.parse_args()
    spans = [f"--size={name}={low}..{high}:{step}" for name, (low, high, step) in SPANS.items()]
    rng = random.Random(0)
    with fresh_hone(args.hone) as hone:
        tuned = tune_range(hone, "sgemm", spans, args.budget)
        watch = Stopwatch(tuned["study"]["device"]["name"])
        large = 4 * SPANS["m"][1] * SPANS["n"][1]
        buffers = {name: watch.random_buffer(large) for name in "abc"}
        ratios = []
        trusted_count = 0
        for _ in range(args.sizes):
            sizes = draw_sizes(rng)
            best = hone("best", "sgemm", *size_flags(sizes), "--no-tune")["best"]
            trusted_count += best["checked_in_range"]
            run, _ = watch.load_plan(best["plan"], buffers)
            ratios.append(cublas_time(sizes) / watch.device_times([run], ROUNDS)[0])
            print(sizes, best["strategy"], f"{ratios[-1]:.2f}×", flush=True)
    print_range_ratios(ratios, trusted_count)


if __name__ == "__main__":
    main()
