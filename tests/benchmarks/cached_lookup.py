#!/usr/bin/env python3
"""Times libhone's lookup of a plan that it has cached, with three sizes. Needs no packages."""

import subprocess

from harness import fresh_hone, make_parser, print_table


def main() -> None:
    args = make_parser(__doc__).parse_args()
    with fresh_hone(args.hone) as hone:
        # No tuning, whose builds would take the cores and change the plans.
        hone.environment["HONE_BACKGROUND_SHARE"] = "0"
        program = hone.client_program("cached_lookup")
        lines = subprocess.check_output([program], env=hone.environment, text=True).splitlines()
    rows = [[count, f"{time} ns"] for count, time in map(str.split, lines)]
    print_table([["cached studies", "median lookup"], *rows])


if __name__ == "__main__":
    main()
