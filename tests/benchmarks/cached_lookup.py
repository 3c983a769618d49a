#!/usr/bin/env python3
"""Times libhone's lookup of a plan that it has cached, with three sizes. Needs no packages.

With --new-sizes, it tunes a range, and times the choice of a plan at new sizes, in libhone and in
an exported header. That needs a C compiler.
"""

import subprocess
from pathlib import Path

from harness import Hone, fresh_hone, make_parser, print_table


def time_cached(hone: Hone) -> None:
    program = hone.client_program("cached_lookup")
    lines = subprocess.check_output([program], env=hone.environment, text=True).splitlines()
    rows = [[count, f"{time} ns"] for count, time in map(str.split, lines)]
    print_table([["cached studies", "median lookup"], *rows])


def time_new_sizes(hone: Hone) -> None:
    tuned = hone("tune", "sgemm", *(f"--size={name}=40..300" for name in "mnk"))
    print(f"{len(tuned['range']['members'])} members, {len(tuned['range']['sizes'])} timed sizes")
    folder = Path(hone.environment["HONE_HOME"])
    export = [str(hone.program), "export", "--header", str(folder / "tuned.h")]
    subprocess.run(export, env=hone.environment, check=True)
    source = Path(__file__).with_name("trusted_lookup.c")
    subprocess.run(["cc", "-O2", f"-I{folder}", source, "-o", folder / "lookup"], check=True)
    rows = [["at new sizes", "median", "checked in range"]]
    for name, program in (
        ("libhone", hone.client_program("cached_lookup")),
        ("header", folder / "lookup"),
    ):
        command = [program, tuned["study"]["device"]["name"]]
        time, share = subprocess.check_output(command, env=hone.environment, text=True).split()
        rows.append([name, f"{time} ns", f"{float(share):.1%}"])
    print_table(rows)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--new-sizes", action="store_true")
    args = parser.parse_args()
    with fresh_hone(args.hone) as hone:
        # No tuning, whose builds would take the cores and change the plans.
        hone.environment["HONE_BACKGROUND_SHARE"] = "0"
        (time_new_sizes if args.new_sizes else time_cached)(hone)


if __name__ == "__main__":
    main()
