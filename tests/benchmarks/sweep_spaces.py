#!/usr/bin/env python3
"""Checks random candidates of every built-in strategy at awkward sizes, and lists the failures."""

from collections import Counter

from harness import fresh_hone, make_parser, print_table

# Ones, primes, sizes that allow wide accesses but fill no tile, and long sums.
SIZES = {
    "sgemm": [
        "m=1,n=1,k=1",
        "m=1,n=4,k=1",
        "m=257,n=263,k=131",
        "m=131,n=260,k=1009",
        "m=67,n=36,k=65540",
    ],
    "hgemm": [
        "m=1,n=1,k=1",
        "m=1,n=8,k=8",
        "m=257,n=263,k=131",
        "m=1153,n=264,k=1000",
        "m=131,n=136,k=65544",
    ],
    "reduce": ["n=1", "n=4099", "n=16777259"],
    "scan": ["n=1", "n=4099", "n=2**16", "n=67108879"],
    "transpose": ["rows=1,cols=1", "rows=257,cols=1031", "rows=1028,cols=260"],
    "softmax": [
        "rows=1,cols=1",
        "rows=1031,cols=100",
        "rows=67,cols=1031",
        "rows=67,cols=12004",
        "rows=3,cols=1000003",
    ],
    "heat": ["rows=1,cols=1,steps=1", "rows=1031,cols=257,steps=19", "rows=3,cols=4099,steps=64"],
    "spmv": [
        "rows=1,cols=1,nnz=1",
        "rows=1009,cols=70001,nnz=1000003",
        "rows=100003,cols=7,nnz=4099",
    ],
    "histogram": ["n=1", "n=4099", "n=16777259", "n=16777259,distinct=1"],
    "conv2d": [
        "rows=1,cols=1,taps=7",
        "rows=257,cols=1031,taps=7",
        "rows=131,cols=516,taps=4",
        "rows=131,cols=516,taps=11",
        "rows=67,cols=68,taps=1",
    ],
}


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--only", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--trials", type=int, default=200, help="the most at each size")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    search = [f"--trials={args.trials}", "--search=random", f"--seed={args.seed}", "--timeout=60s"]
    rows = [["workload", "sizes", "trials by strategy", "failed"]]
    failures = 0
    with fresh_hone(args.hone) as hone:
        for workload in args.only:
            trials = []
            for sizes in SIZES[workload]:
                study = [workload, f"--size={sizes}", f"--device={args.device}"]
                hone("tune", *study, *search)
                trials += [{**each, "sizes": sizes} for each in hone("trials", *study)["trials"]]
            failed = [trial for trial in trials if trial["status"] != "TRIAL_STATUS_OK"]
            for trial in failed:
                keys = "sizes", "strategy", "params", "status", "detail"
                print(workload, *(trial[key] for key in keys), flush=True)
            counts = Counter(trial["strategy"] for trial in trials)
            tried = ", ".join(f"{name} {count}" for name, count in sorted(counts.items()))
            rows.append([workload, str(len(SIZES[workload])), tried, str(len(failed))])
            failures += len(failed)
    print_table(rows)
    raise SystemExit(1 if failures else 0)


if __name__ == "__main__":
    main()
