"""A daemon whose device is the same on every machine, and what of its answers must last."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import grpc

from .protocol import Client, Json

# These describe the machine that answers, or are wording made at the time of asking.
PASSING = {"device", "findings", "notices"}


@dataclass
class Daemon:
    program: Path
    environment: dict[str, str]
    client: Client

    def hone(self, *arguments: str | Path, check: bool = True) -> None:
        command = [self.program, *arguments]
        subprocess.run(command, env=self.environment, stdout=subprocess.DEVNULL, check=check)

    def answer(self, call: str, request: Json) -> Any:
        return _lasting(self.client.call(call, request))


def _lasting(value: Any) -> Any:
    if isinstance(value, list):
        return [_lasting(item) for item in value if not _is_built_in(item)]
    if isinstance(value, dict):
        return {key: _lasting(item) for key, item in value.items() if key not in PASSING}
    # Statistics are computed from the stored samples, and their last digits depend on the libm.
    return float(f"{value:.9g}") if isinstance(value, float) else value


def _is_built_in(value: Any) -> bool:
    return isinstance(value, dict) and "built_in" in value


@contextmanager
def fixture_daemon(
    build: Path, home: Path, descriptors: Path, compute_units: int = 2
) -> Iterator[Daemon]:
    """Runs the daemon of `build` on PoCL, with a client that knows only `descriptors`."""
    driver = home.with_name(f"{home.name}-driver")
    driver.mkdir()
    (driver / "pocl.icd").write_text("libpocl.so.2\n")
    source, library = Path(__file__).with_name("one_device.c"), driver / "one_device.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
    environment = {name: value for name, value in os.environ.items() if name[:5] != "HONE_"} | {
        "HONE_HOME": str(home),
        "HONE_BACKGROUND_SHARE": "0",
        "OCL_ICD_VENDORS": str(driver),
        "LD_PRELOAD": str(library),
        "FIXTURE_COMPUTE_UNITS": str(compute_units),
    }
    environment.pop("OCL_ICD_FILENAMES", None)
    with grpc.insecure_channel(f"unix:{home}/honed.sock") as channel:
        daemon = Daemon(build / "bin/hone", environment, Client(descriptors, channel))
        daemon.hone("start")
        try:
            yield daemon
        finally:
            daemon.hone("stop")
