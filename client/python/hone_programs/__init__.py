"""The commands `hone` and `honed`. They are outside the package, whose imports are slow."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def _run(name: str) -> NoReturn:
    # Python ignores these, which the program would inherit.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(Path(__file__).parents[1] / "hone/bin" / name, sys.argv)


def hone() -> NoReturn:
    _run("hone")


def honed() -> NoReturn:
    _run("honed")
