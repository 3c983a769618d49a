"""Calls those of libhone's functions that give a plan."""

import json
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, TypeVar

import pyopencl as cl

from hone import _native
from hone._errors import UncheckedError
from hone._results import Choice, Provenance

CHECK_POLL_INTERVAL_S = 0.05
T = TypeVar("T")


@dataclass(frozen=True)
class Run:
    """A run that has been enqueued."""

    event: cl.Event  # Completes when the run has ended.
    choice: Choice


def in_background(call: Callable[[], T]) -> Future[T]:
    """Makes the call on a thread that does not delay the program's exit."""
    ended = Future[T]()

    def run() -> None:
        try:
            ended.set_result(call())
        except Exception as error:
            ended.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return ended


def interruptibly(call: Callable[[], T]) -> T:
    """Makes a long call into libhone on another thread, since Python cannot interrupt C."""
    return in_background(call).result()


def awaiting_check(call: Callable[[], T], check_wait: float) -> T:
    """Calls again while the plan awaits its check, for up to `check_wait` seconds."""
    start = time.monotonic()
    while True:
        try:
            return call()
        except UncheckedError:
            if time.monotonic() - start >= check_wait:
                raise
        time.sleep(CHECK_POLL_INTERVAL_S)


class PlanSource:
    """A study or an operation of libhone's, with the plan that it last gave."""

    def __init__(self, address: int, check_wait: float) -> None:
        self.address = address
        self.described: dict[str, Any] = {}
        self._check_wait = check_wait
        self._plan: tuple[int, Choice | None] = (0, None)  # With its serial number.

    def call(self, function: Any, client: int, *arguments: int | bytes) -> Choice:
        number, choice = self._plan
        result = function(client, self.address, number, *arguments)
        if result == number and choice:
            return choice
        try:
            return self._read_plan(result)
        except UncheckedError:
            return awaiting_check(
                lambda: self._read_plan(function(client, self.address, 0, *arguments)),
                self._check_wait,
            )

    def _read_plan(self, result: int) -> Choice:
        serial_number = _native.checked(result)
        self.described = plan = json.loads(_native.text())
        sizes = {it["name"]: it["size_bytes"] for it in plan["buffers"]}
        described = plan["checked"], plan["strategy"], plan["params"]
        choice = Choice(Provenance(plan["provenance"]), *described, sizes, plan["checked_in_range"])
        self._plan = (serial_number, choice)
        return choice
