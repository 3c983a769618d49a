#!/usr/bin/env python3
"""What bands gain for conv2d from host to host, and what a run of it costs in energy."""

import re
import tempfile
from pathlib import Path
from shutil import copytree

from harness import Hone, Json, fresh_hone, make_parser, print_table, seconds, size_flags

END_TO_END = "--objective=end-to-end"


def write_alone(source: Path, target: Path, best: Json, counts: list[int]) -> Path:
    """A copy of the workload with only the winner's kernel, in these band counts."""
    manifest = copytree(source, target) / "workload.toml"
    head, *strategies = manifest.read_text().split("[[strategies]]\n")
    strategy = next(s for s in strategies if s.startswith(f'name = "{best["strategy"]}"'))
    for name, value in best["params"].items():
        strategy = re.sub(rf"(?m)^{name} = \[.*$", f"{name} = [{value}]", strategy)
    head = head.replace("[bands]\n", f"[bands]\ncounts = {counts}\n")
    head = head.replace('name = "conv2d"', f'name = "{target.name}"')
    manifest.write_text(f"{head}[[strategies]]\n{strategy}")
    return manifest


def candidate_text(best: Json) -> str:
    return " ".join([best["strategy"], *(f"{k}={v}" for k, v in sorted(best["params"].items()))])


def median_ms(owner: Json) -> float:
    return 1e3 * seconds(owner["profile"]["median_time"])


def measure(hone: Hone, label: str, *study: object) -> tuple[list[str], float]:
    """Times a study's one candidate afresh, in final rounds."""
    best = hone("tune", *study)["best"]
    row = [label, best["params"]["bands"], f"{median_ms(best):.2f}"]
    row.append(str(best["profile"]["sample_count"]))
    try:
        stages = hone("profile", *study)["timings"]
    except (SystemExit, KeyError):
        stages = {}
    names = ("upload_ms", "compute_ms", "kernel_ms")
    return row + [f"{stages[n]:.2f}" if n in stages else "" for n in names], median_ms(best)


def compare_bands(hone: Hone, flags: list[str], budget: float) -> None:
    best = hone("tune", "conv2d", *flags, END_TO_END, f"--budget={budget}s")["best"]
    print(f"End to end, the winner is {candidate_text(best)}: {median_ms(best):.2f} ms")
    by_count: dict[int, list[float]] = {}
    for trial in hone("trials", "conv2d", *flags, END_TO_END)["trials"]:
        if trial.get("profile"):
            by_count.setdefault(int(trial["params"]["bands"]), []).append(median_ms(trial))
        else:
            print(f"{candidate_text(trial)}: {trial['status']}: {trial['detail']}")
    fastest = (f"{count}: {min(times):.2f} ms" for count, times in sorted(by_count.items()))
    print(f"The fastest trial by band count: {', '.join(fastest)}\n", flush=True)

    if best["params"]["bands"] == "1":
        print("No band count beat the unbanded run.\n")
        return
    source = hone.program.resolve().parents[1] / "share/hone/kernels/conv2d"
    rows = [["run", "bands", "median ms", "samples", "upload_ms", "compute_ms", "kernel_ms"]]
    medians = []
    with tempfile.TemporaryDirectory() as folder:
        for label, count in (("tuned", int(best["params"]["bands"])), ("unbanded", 1)):
            manifest = write_alone(source, Path(folder, label), best, [count])
            row, median = measure(hone, label, manifest, *flags, END_TO_END)
            rows.append(row)
            medians.append(median)
    print_table(rows)
    print(f"\nTuned bands take {medians[0] / medians[1]:.2f}x the unbanded time.\n", flush=True)


def report_energy(hone: Hone, flags: list[str], budget: float) -> None:
    answer = hone("best", "conv2d", *flags, "--no-tune")
    if not answer["study"]["device"]["has_energy_counter"]:
        print(f"{answer['study']['device']['name']} has no energy counter.")
        return
    tuned = hone("tune", "conv2d", *flags, "--objective=energy", f"--budget={budget}s")
    best, job = tuned["best"], tuned["job"]
    energy = best["profile"]["energy"]
    print(
        f"For energy, the winner of {job['trial_count']} trials is {candidate_text(best)}:\n"
        f"{energy['median_joules']:.4g} J a run ({energy['min_joules']:.4g} to "
        f"{energy['max_joules']:.4g} in {best['profile']['sample_count']} samples) "
        f"of {median_ms(best):.3f} ms, so {energy['watts']:.0f} W"
    )


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--side", type=int, default=8192, help="the result's rows and columns")
    parser.add_argument("--budget", type=float, default=10, help="seconds of search, end to end")
    parser.add_argument("--energy-budget", type=float, default=4, help="seconds; 0 leaves it out")
    arguments = parser.parse_args()
    flags = size_flags({"rows": arguments.side, "cols": arguments.side})
    with fresh_hone(arguments.hone) as hone:
        hone.environment["HONE_BACKGROUND_SHARE"] = "0"
        compare_bands(hone, flags, arguments.budget)
        if arguments.energy_budget > 0:
            report_energy(hone, flags, arguments.energy_budget)


if __name__ == "__main__":
    main()
