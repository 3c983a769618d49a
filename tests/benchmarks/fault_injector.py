"""The kinds of outside fault, and the orders for fault_injector.c that bring them about."""

import errno
import mmap
import os
import random
import shutil
import signal
import struct
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

# As in fault_injector.c.
WORKER, DAEMON, COMMAND = 1, 2, 4
ALLOCATION, WRITE, RENAME, DEVICE_CALL = 1, 2, 4, 8
ANY_CALL = ALLOCATION | WRITE | RENAME | DEVICE_CALL
ORDER = struct.Struct("6i")


@dataclass(frozen=True)
class Scene:
    """Where a fault has struck."""

    home: Path
    victim: int
    seconds: float  # For which it is to last.


def resume_later(scene: Scene) -> None:
    time.sleep(scene.seconds)
    os.kill(scene.victim, signal.SIGCONT)


def starve(scene: Scene) -> None:
    """Leaves the victim only the idle time of one core, and keeps that core busy."""
    core = {min(os.sched_getaffinity(0))}
    for thread in Path(f"/proc/{scene.victim}/task").iterdir():
        os.sched_setaffinity(int(thread.name), core)
        os.sched_setscheduler(int(thread.name), os.SCHED_IDLE, os.sched_param(0))
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as spinner:
        os.sched_setaffinity(spinner.pid, core)
        time.sleep(scene.seconds)
        spinner.kill()
    for thread in Path(f"/proc/{scene.victim}/task").iterdir():
        os.sched_setaffinity(int(thread.name), os.sched_getaffinity(0))
        os.sched_setscheduler(int(thread.name), os.SCHED_OTHER, os.sched_param(0))


def remove_cache(scene: Scene) -> None:
    shutil.rmtree(scene.home / "cache", ignore_errors=True)


def remove_socket(scene: Scene) -> None:
    (scene.home / "honed.sock").unlink(missing_ok=True)


@dataclass(frozen=True)
class Kind:
    name: str
    processes: int
    calls: int = ANY_CALL
    errors: tuple[int, ...] = (0,)
    signals: tuple[int, ...] = (0,)
    then: Callable[[Scene], None] | None = None


DISK_ERRORS = (errno.ENOSPC, errno.EIO)
ENDINGS = (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP)
KINDS = (
    Kind("a worker's allocation fails", WORKER, ALLOCATION, errors=(errno.ENOMEM,)),
    Kind("the daemon's allocation fails", DAEMON, ALLOCATION, errors=(errno.ENOMEM,)),
    Kind("a worker is killed", WORKER, signals=ENDINGS),
    Kind("the daemon is killed", DAEMON, signals=ENDINGS[:2]),
    Kind("a worker is stopped", WORKER, signals=(signal.SIGSTOP,), then=resume_later),
    Kind("a worker is starved", WORKER, then=starve),
    Kind("a worker's write fails", WORKER, WRITE, errors=DISK_ERRORS),
    Kind("a worker's rename fails", WORKER, RENAME, errors=DISK_ERRORS),
    Kind("the daemon's write fails", DAEMON, WRITE, errors=DISK_ERRORS),
    Kind("the cache is removed", WORKER, then=remove_cache),
    Kind("the socket is removed", WORKER, then=remove_socket),
    Kind("an export's write or rename fails", COMMAND, WRITE | RENAME, errors=DISK_ERRORS),
)


class Injector:
    """Strikes the processes that are started with `environment`."""

    def __init__(self, library: Path, home: Path, folder: Path) -> None:
        self.home = home
        path = folder / "order"
        path.write_bytes(bytes(ORDER.size))
        with path.open("r+b") as file:
            self.order = mmap.mmap(file.fileno(), ORDER.size)
        self.environment = {"LD_PRELOAD": str(library), "FAULT_ORDER": str(path)}

    def arm(self, kind: Kind, countdown: int, rng: random.Random) -> None:
        """Has the matching call with that number struck."""
        effect = rng.choice(kind.errors), rng.choice(kind.signals)
        ORDER.pack_into(self.order, 0, 0, kind.processes, kind.calls, *effect, 0)
        struct.pack_into("i", self.order, 0, countdown)

    def victim(self) -> int:
        return int(ORDER.unpack_from(self.order)[-1])

    def finish(self, kind: Kind, seconds: float) -> bool:
        """Withdraws the order, or does the rest of its fault. Says whether it has struck."""
        struct.pack_into("i", self.order, 0, 0)
        time.sleep(0.01)  # A call may just have counted down.
        if self.victim() and kind.then:
            with suppress(FileNotFoundError, PermissionError, ProcessLookupError):
                kind.then(Scene(self.home, self.victim(), seconds))
        return self.victim() != 0
