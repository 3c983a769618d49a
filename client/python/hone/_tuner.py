"""Tuning from a script or a notebook."""

import json
import math
import operator
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext
from numbers import Real
from typing import Literal, Self

from hone import _native
from hone._errors import BadInputError, Error, require_type
from hone._explanation import Explanation
from hone._native import Workload
from hone._reading import (
    Record,
    read_best,
    read_explanation,
    read_job,
    read_portfolio,
    read_progress,
    read_trial,
)
from hone._results import Best, Job, Objective, Portfolio, Progress, Table, Trial

Sizes = Mapping[str, int] | str | None
ANY_PLAN_VERSION = 2**31 - 1  # A tuner runs no plans.
OnProgress = Callable[[Progress], object]


def _time_option(name: str, time: float | None) -> str | None:
    if time is not None and not (isinstance(time, Real) and math.isfinite(time)):
        raise BadInputError(f"{name} must be a finite number of seconds")
    return None if time is None else f"{float(time):.9f}s"


def _bounds(
    budget: float | None, trials: int | None, timeout: float | None, seed: int | None
) -> Record:
    times = {"budget": _time_option("budget", budget), "timeout": _time_option("timeout", timeout)}
    return {**times, "trial_limit": trials, "seed": seed}


def _describe_range(
    sizes: Mapping[str, int | range] | Iterable[Mapping[str, float]],
) -> tuple[Sizes, Record]:
    """Gives the sizes that have one value, and the hone.v1.Range of the rest."""
    if isinstance(sizes, Mapping):
        spans = {}
        for name, span in sizes.items():
            if isinstance(span, range):
                if not span:
                    raise BadInputError(f"the range of size {name} is empty")
                low, high = sorted((span[0], span[-1]))
                spans[name] = {"low": low, "high": high, "step": abs(span.step)}
                _native.whole_sizes({name: max(-low, high, abs(span.step))})
            elif isinstance(span, Iterable):
                raise BadInputError(
                    f"size {name} must be a number or a range; to list sizes, pass a list of dicts"
                )
        fixed = {name: value for name, value in sizes.items() if not isinstance(value, range)}
        return fixed, {"spans": spans}
    require_type("sizes", sizes, Iterable, "a dict or a list of dicts")
    listed = []
    for row in sizes:
        require_type("each of the listed sizes", row, Mapping, "a dict")
        own: Record = {name: value for name, value in row.items() if name != "calls"}
        listed.append({"sizes": _native.whole_sizes(own), "calls": float(row.get("calls", 1))})
    return None, {"listed": listed}


def _score(trial: Trial) -> float:
    return (trial.profile.median_joules or trial.profile.median_time) if trial.profile else math.inf


@contextmanager
def _status_line() -> Iterator[OnProgress]:
    try:
        yield lambda progress: print(f"\r{progress!r:<99}", end="", file=sys.stderr, flush=True)
    finally:
        print(file=sys.stderr)


class Tuner:
    """Tunes on one of the daemon's devices, and shows what is known. Starts the daemon if need be.

    `device` is an index, "gpu", "cpu" or part of a name; by default the first GPU, or else the
    first device. `warm` picks the studies that are timed without flushing the caches, and
    `objective` those that rank by "time", "end-to-end" time or "energy".

    A workload is a name, a manifest or its folder. Files are read at every call, so an edit takes
    effect at once, but only `tune` changes what a name means. Sizes that are left out have their
    defaults, and a dataset's name may stand for the sizes.
    """

    def __init__(
        self, device: str | int = "", *, warm: bool = False, objective: Objective = "time"
    ) -> None:
        _native.objective_number(objective)
        self._study = {
            "device": str(device),
            "cache_mode": "CACHE_MODE_WARM" if warm else "CACHE_MODE_COLD",
            "objective": f"OBJECTIVE_{objective.upper().replace('-', '_')}",
        }
        self._address = _native.Handle(_native.read_address, _native.free_address)
        self._closed = False

    def _stream(
        self, method: str, workload: Workload | None = None, sizes: Sizes = None, **request: object
    ) -> Generator[Record, None, None]:
        """The responses to a call of hone.v1.Hone. Closing the generator cancels the call."""
        if workload is not None:
            chosen = (
                {"dataset": sizes}
                if isinstance(sizes, str)
                else {"sizes": _native.whole_sizes(sizes or {})}
            )
            request["study"] = {**self._study, **chosen}
        try:
            text = json.dumps(request, default=operator.index)
        except TypeError as error:
            raise BadInputError(f"bad argument to {method}: {error}") from None
        self._require_open()
        call = _native.Handle(
            _native.start_call,
            _native.end_call,
            *(self._address.address, method.encode(), text.encode()),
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

    def _call(
        self, method: str, workload: Workload | None = None, sizes: Sizes = None, **request: object
    ) -> Record:
        (response,) = self._stream(method, workload, sizes, **request)
        return response

    def _require_open(self) -> None:
        if self._closed:
            raise Error("this connection to honed has been closed")

    def tune(
        self,
        workload: Workload,
        sizes: Sizes = None,
        *,
        budget: float | None = None,
        trials: int | None = None,
        timeout: float | None = None,
        seed: int | None = None,
        search: Literal["model", "random", "exhaustive"] = "model",
        early_stop: bool = True,
        retry_failed: bool = False,
        reference: str = "",
        progress: bool | OnProgress = True,
    ) -> Best:
        """Tunes as `hone tune` does, with times in seconds, and returns the winner.

        Progress goes to a line on standard error, to a function, or nowhere. An interrupt cancels
        the job and keeps what it measured.
        """
        if search not in ("model", "random", "exhaustive"):
            raise BadInputError(f"search must be model, random or exhaustive, not {search!r}")
        options = {
            **_bounds(budget, trials, timeout, seed),
            "search": f"SEARCH_METHOD_{search.upper()}",
            "no_early_stop": not early_stop,
            "retry_failed": bool(retry_failed),
        }

        result = self._follow(workload, sizes, progress, options=options, reference=reference)
        return read_best(result)

    def tune_range(
        self,
        workload: Workload,
        sizes: Mapping[str, int | range] | Iterable[Mapping[str, float]],
        *,
        keep: int | None = None,
        budget: float | None = None,
        trials: int | None = None,
        timeout: float | None = None,
        seed: int | None = None,
        progress: bool | OnProgress = True,
    ) -> Portfolio:
        """Tunes many sizes together, and returns the portfolio of at most `keep` members.

        `sizes` maps names to `range` objects or numbers, or else lists the sizes, each optionally
        with its `calls`.
        """
        fixed, described = _describe_range(sizes)
        options = _bounds(budget, trials, timeout, seed)
        result = self._follow(
            workload, fixed, progress, options=options, range=described | {"keep": keep}
        )
        return read_portfolio(result["range"])

    def _follow(
        self, workload: Workload, sizes: Sizes, progress: bool | OnProgress, **request: object
    ) -> Record:
        """Runs a job, and gives its result."""
        with (
            _status_line() if progress is True else nullcontext(progress) as show,
            closing(self._stream("Tune", workload, sizes, **request)) as events,
        ):
            for event in events:
                if callable(show) and event["progress"]:
                    show(read_progress(event["progress"]))
        result: Record = event["result"]
        return result

    def best(self, workload: Workload, sizes: Sizes = None, *, tune: bool = True) -> Best:
        """Answers at once. With `tune`, a study that lacks a winner gets a background job."""
        answer = self._call(
            "GetBest",
            workload,
            sizes,
            no_tune=not tune,
            with_live_profile=True,
            plan_version=ANY_PLAN_VERSION,
        )
        return read_best(answer)

    def watch(self, workload: Workload, sizes: Sizes = None) -> Generator[Best, None, None]:
        """Yields the answer, and then each new one, until the caller stops."""
        with closing(
            self._stream("WatchBest", workload, sizes, plan_version=ANY_PLAN_VERSION)
        ) as answers:
            yield from map(read_best, answers)

    def trials(self, workload: Workload, sizes: Sizes = None) -> Table[Trial]:
        """The finished trials: the best first, and the failures last."""
        found = self._call("ListTrials", workload, sizes)["trials"]
        return Table(sorted(map(read_trial, found), key=_score))

    def profile(
        self,
        workload: Workload,
        sizes: Sizes = None,
        *,
        trial_id: int | None = None,
        refresh: bool = False,
    ) -> Explanation:
        """Explains the answer, or another trial that passed. The first time, it measures."""
        explained = self._call(
            "GetProfile", workload, sizes, trial_id=trial_id, refresh=bool(refresh)
        )
        return read_explanation(explained)

    def pin(self, workload: Workload, sizes: Sizes = None, *, trial_id: int | None = None) -> Best:
        """Fixes the answer to a trial, once it is verified; by default, to the answer now."""
        return read_best(self._call("Pin", workload, sizes, trial_id=trial_id))

    def unpin(self, workload: Workload, sizes: Sizes = None) -> Best:
        """Removes the study's pin, if it has one."""
        return read_best(self._call("Unpin", workload, sizes))

    def jobs(self, *, ended: bool = False) -> Table[Job]:
        """The running and queued jobs of all devices, and with `ended` the last that ended."""
        return Table(map(read_job, self._call("ListJobs", with_ended=bool(ended))["jobs"]))

    def cancel(self, job_id: int) -> Job:
        """Ends a job; what it measured is kept."""
        return read_job(self._call("CancelJob", job_id=job_id)["job"])

    def close(self) -> None:
        """Ends the calls under way, and fails all later ones."""
        self._closed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
