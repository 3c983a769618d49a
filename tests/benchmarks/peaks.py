#!/usr/bin/env python3
"""The peaks that Hone measures on the default GPU, beside the same ceilings through PyOpenCL."""

from ceilings import measure_ceilings
from harness import fresh_hone, make_parser, print_table, wall_time
from stopwatch import Stopwatch


def main() -> None:
    with fresh_hone(make_parser(__doc__).parse_args().hone) as hone:
        study = ["transpose", "--size=rows=64,cols=64"]
        hone("tune", *study, "--trials=1")
        took = wall_time(lambda: hone("profile", *study), 1)
        profile = hone("profile", *study)
    peaks, name = profile["peaks"], profile["study"]["device"]["name"]
    ours = {key.removesuffix("_gbps"): peaks[key] for key in peaks if key.endswith("_gbps")}
    for peak in peaks["arithmetic"]:
        ours[peak["precision"].removeprefix("PRECISION_").lower()] = peak["gflops"]
    other = measure_ceilings(Stopwatch(name))
    theirs = {"read": other.read, "copy": other.copy, "float": other.floats, "tensor": other.halves}
    rows = [["GB/s or GFLOP/s", "Hone", "through PyOpenCL"]]
    for key, rate in ours.items():
        beside = (
            f"{theirs[key] / 1e9:,.0f}: {rate * 1e9 / theirs[key] - 1:+.1%}"
            if key in theirs
            else ""
        )
        rows.append([key, f"{rate:,.1f}", beside])
    print(f"{name}; the first profile took {took:.1f} s\n")
    print_table(rows)


if __name__ == "__main__":
    main()
