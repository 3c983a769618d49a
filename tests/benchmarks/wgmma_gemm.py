#!/usr/bin/env python3
"""Checks each candidate of wgmma_gemm.cl, and times it beside cuBLAS on an H100 or H200.

Needs NumPy, PyOpenCL, PyTorch and CuPy.
"""

import argparse
import itertools
import math
import re
import statistics
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl
from harness import print_table
from peers import cuda_peer
from stopwatch import Run, Stopwatch

SOURCE = Path(__file__).with_suffix(".cl")
HOPPER_MARK = b"//sm_90a "
MAX_LOCAL_BYTES = 227 << 10  # What Hopper gives a group. OpenCL reports 48 KiB.
MAP_BYTES = 384  # Of scratch, for each group.
GUARD_ROWS = 128  # Behind c, where no candidate may write.
# Less than a block, ragged edges, and many blocks for each group with fewer slices than panels.
AWKWARD_SIZES = [(1, 8, 8), (67, 72, 200), (1000, 1000, 1000), (4099, 3080, 72), (257, 264, 16392)]


@dataclass(frozen=True)
class Candidate:
    BM: int
    BN: int
    STAGES: int
    BAND: int

    def __str__(self) -> str:
        return " ".join(f"{name}={value}" for name, value in asdict(self).items())

    def local_bytes(self) -> int:
        return 128 * self.STAGES * (self.BM + self.BN) + 2 * self.BM * min(self.BN, 128) + 2048


def space(wide: bool) -> list[Candidate]:
    """The wide space has every shape of block; the other, those that suit large products."""
    values = (
        [(64, 128), (64, 128, 256), (2, 3, 4, 5, 8), (1, 3, 16)]
        if wide
        else [(128,), (128, 256), (3, 4), (8, 16)]
    )
    candidates = itertools.starmap(Candidate, itertools.product(*values))
    return [each for each in candidates if each.local_bytes() <= MAX_LOCAL_BYTES]


def find_hopper() -> str:
    for platform in cl.get_platforms():
        for device in platform.get_devices():
            is_nvidia = "cl_nv_device_attribute_query" in device.extensions
            if is_nvidia and device.compute_capability_major_nv == 9:
                return str(device.name.strip())
    raise SystemExit("PyOpenCL sees no Hopper GPU; is NVIDIA's driver in OCL_ICD_VENDORS?")


def retarget(ptx: bytes) -> bytes:
    """Gives a program Hopper's own target, and uncomments the instructions that need it."""
    ptx, count = re.subn(rb"^\.target sm_90\b", b".target sm_90a", ptx, flags=re.MULTILINE)
    if count != 1:
        raise SystemExit("the driver's program binary is not PTX for sm_90")
    return ptx.replace(HOPPER_MARK, b"")


def build(watch: Stopwatch, candidate: Candidate) -> Any:
    options = [f"-D{name}={value}" for name, value in asdict(candidate).items()]
    (ptx,) = cl.Program(watch.context, SOURCE.read_text()).build(options).binaries
    return cl.Kernel(cl.Program(watch.context, [watch.device], [retarget(ptx)]).build(), "wgmma")


class Product:
    """Random inputs on the device, and what a candidate must make of them."""

    def __init__(self, watch: Stopwatch, maps: Any, m: int, n: int, k: int) -> None:
        self.watch, self.sizes = watch, (m, n, k)
        random = np.random.default_rng(1)
        a, b = (random.uniform(-1, 1, shape).astype(np.float16) for shape in ((m, k), (k, n)))
        self.inputs = {"a": a, "b": b}
        self.expected = a.astype(np.float32) @ b.astype(np.float32)
        # As in kernels/hgemm/workload.toml.
        self.tolerance = 1e-3 * abs(self.expected) + 1e-8 * k**1.5 + 2e-7 * k + 1e-6
        self.output = np.zeros((m + GUARD_ROWS, n), np.float16)
        self.c = watch.upload(self.output)
        self.arguments = watch.upload(a), watch.upload(b), self.c, maps, *map(np.int32, self.sizes)

    def __str__(self) -> str:
        return "×".join(map(str, self.sizes))

    def launcher(self, candidate: Candidate, kernel: Any) -> Run:
        """Uses the fewest groups that need no more turns than one on every compute unit would."""
        m, n, _ = self.sizes
        blocks = math.ceil(m / candidate.BM) * math.ceil(n / candidate.BN)
        groups = math.ceil(blocks / math.ceil(blocks / self.watch.device.max_compute_units))
        items = 2 * candidate.BM + 128
        return lambda: [kernel(self.watch.queue, (groups * items,), (items,), *self.arguments)]

    def check(self, candidate: Candidate, kernel: Any) -> None:
        queue, poison = self.watch.queue, np.array([np.nan], np.float16)
        cl.enqueue_fill_buffer(queue, self.c, poison, 0, self.output.nbytes)
        self.launcher(candidate, kernel)()
        cl.enqueue_copy(queue, self.output, self.c)
        result, guard = self.output[:-GUARD_ROWS], self.output[-GUARD_ROWS:]
        if wrong := np.count_nonzero(~(abs(result - self.expected) <= self.tolerance)):
            raise SystemExit(f"{candidate} at {self}: {wrong} elements are wrong")
        if not np.isnan(guard).all():
            raise SystemExit(f"{candidate} at {self}: wrote past the end of c")


def compare(product: Product, kernels: dict[Candidate, Any], rounds: int) -> None:
    """Prints each candidate's median time beside that of cuBLAS, over rounds in turn."""
    peer = cuda_peer("hgemm", product.inputs)

    def race(candidates: list[Candidate]) -> dict[Candidate, tuple[float, float]]:
        samples: dict[Candidate, list[tuple[float, float]]] = {each: [] for each in candidates}
        for _, each in itertools.product(range(rounds), candidates):
            run = product.launcher(each, kernels[each])
            samples[each].append((product.watch.device_times([run], 1)[0], peer.sample()))
        return {
            each: (statistics.median(t for t, _ in pairs), statistics.median(t for _, t in pairs))
            for each, pairs in samples.items()
        }

    def row(label: str, ours: float, theirs: float) -> list[str]:
        rate = 2 * math.prod(product.sizes) / ours / 1e9
        ratio = f"{theirs / ours:.3f}× ({theirs * 1e6:,.1f} µs)"
        return [label, f"{ours * 1e6:,.1f}", f"{rate:,.0f}", ratio]

    times = race(list(kernels))
    ranked = sorted(times, key=times.__getitem__)
    rows = [row(str(each), *times[each]) for each in ranked[:8]]
    # The least of several medians is biased low, so the winner is timed afresh.
    rows.append(row("the first, again", *race(ranked[:1])[ranked[0]]))
    print()
    print_table([[str(product), "µs", "GFLOP/s", f"against {peer.name}"], *rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[4096], help="of square products")
    parser.add_argument("--rounds", type=int, default=25, help="of timing")
    parser.add_argument("--wide", action="store_true", help="try every shape of block")
    args = parser.parse_args()
    if any(size <= 0 or size % 8 for size in args.sizes):
        parser.error("--sizes must be positive multiples of 8")
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")

    watch = Stopwatch(find_hopper())
    print(f"{watch.device.name}, driver {watch.device.driver_version}")
    kernels = {candidate: build(watch, candidate) for candidate in space(args.wide)}
    maps = watch.random_buffer(MAP_BYTES * watch.device.max_compute_units)

    def checked_product(m: int, n: int, k: int) -> Product:
        product = Product(watch, maps, m, n, k)
        for candidate, kernel in kernels.items():
            product.check(candidate, kernel)
        return product

    for sizes in AWKWARD_SIZES:
        checked_product(*sizes)
    print(f"{len(kernels)} candidates are right at {len(AWKWARD_SIZES)} awkward sizes")
    for size in args.sizes:
        compare(checked_product(size, size, size), kernels, args.rounds)


if __name__ == "__main__":
    main()
