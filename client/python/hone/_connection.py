"""Calls the daemon's methods, for the studies of one device."""

import json
import math
import operator
import sys
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from numbers import Real
from typing import Literal, get_args

from hone import _native
from hone._errors import BadInputError, Error
from hone._native import Workload
from hone._reading import Record, read_progress
from hone._results import Objective, Progress

Sizes = Mapping[str, int] | str | None
Search = Literal["model", "random", "exhaustive"]
OnProgress = Callable[[Progress], object]
# Takes a hone.v1.JobProgress.
OnEvent = Callable[[Record], object]

ANY_PLAN_VERSION = 2**31 - 1  # For a caller that runs no plans.


def _time_option(name: str, time: float | None) -> str | None:
    if time is not None and not (isinstance(time, Real) and math.isfinite(time)):
        raise BadInputError(f"{name} must be a finite number of seconds")
    return None if time is None else f"{float(time):.9f}s"


def tune_options(
    budget: float | None,
    trials: int | None,
    timeout: float | None,
    seed: int | None,
    search: Search = "model",
) -> Record:
    """A hone.v1.TuneOptions."""
    if search not in get_args(Search):
        raise BadInputError(f"search must be model, random or exhaustive, not {search!r}")
    return {
        "budget": _time_option("budget", budget),
        "timeout": _time_option("timeout", timeout),
        "trial_limit": trials,
        "seed": seed,
        "search": f"SEARCH_METHOD_{search.upper()}",
    }


@contextmanager
def showing(progress: bool | OnProgress) -> Iterator[OnEvent]:
    """Sends a job's progress to a line on standard error, to a function, or nowhere."""
    if progress is not True:
        yield lambda event: progress(read_progress(event)) if callable(progress) else None
        return
    try:
        yield lambda event: print(
            f"\r{read_progress(event)!r:<99}", end="", file=sys.stderr, flush=True
        )
    finally:
        print(file=sys.stderr)


class Connection:
    """Starts the daemon when a call needs it. Safe from any thread."""

    def __init__(self, device: str | int, warm: bool, objective: Objective = "time") -> None:
        _native.objective_number(objective)
        self.device = str(device)
        self.warm = warm
        self._study = {
            "device": self.device,
            "cache_mode": "CACHE_MODE_WARM" if warm else "CACHE_MODE_COLD",
            "objective": f"OBJECTIVE_{objective.upper().replace('-', '_')}",
        }
        self.address = _native.Handle(_native.read_address, _native.free_address)
        self._closed = False

    def selector(self, sizes: Sizes) -> Record:
        """A hone.v1.StudySelector, without the workload."""
        if isinstance(sizes, str):
            return {**self._study, "dataset": sizes}
        return {**self._study, "sizes": _native.whole_sizes(sizes or {})}

    def stream(
        self, method: str, workload: Workload | None = None, sizes: Sizes = None, **request: object
    ) -> Generator[Record, None, None]:
        """The responses to a call of hone.v1.Hone. Closing the generator cancels the call."""
        if workload is not None:
            request["study"] = self.selector(sizes)
        try:
            text = json.dumps(request, default=operator.index)
        except TypeError as error:
            raise BadInputError(f"bad argument to {method}: {error}") from None
        self._require_open()
        call = _native.Handle(
            _native.start_call,
            _native.end_call,
            *(self.address.address, method.encode(), text.encode()),
            _native.encode_workload(workload or ""),
        )
        try:
            while True:
                self._require_open()
                if _native.checked(_native.next_response(call.address)):
                    if (response := json.loads(_native.text())) is None:
                        return
                    yield response
        finally:
            call.free()

    def call(
        self, method: str, workload: Workload | None = None, sizes: Sizes = None, **request: object
    ) -> Record:
        (response,) = self.stream(method, workload, sizes, **request)
        return response

    def tune(self, workload: Workload, sizes: Sizes, show: OnEvent, **request: object) -> Record:
        """Runs a job, and gives its result."""
        with closing(self.stream("Tune", workload, sizes, **request)) as events:
            for event in events:
                if event["progress"]:
                    show(event["progress"])
        result: Record = event["result"]
        return result

    def close(self) -> None:
        """Ends the calls under way, and fails all later ones."""
        self._closed = True

    def _require_open(self) -> None:
        if self._closed:
            raise Error("this connection to honed has been closed")
