"""Tuning from a script or a notebook."""

import os
from collections.abc import Generator, Iterable, Mapping
from contextlib import closing
from typing import Self

from hone import _native
from hone._authoring import (
    Attempt,
    CheckReport,
    Comparison,
    read_attempt,
    read_check_report,
    read_comparison,
)
from hone._connection import (
    ANY_PLAN_VERSION,
    Connection,
    OnProgress,
    Search,
    Sizes,
    showing,
    tune_options,
)
from hone._errors import BadInputError, require_type
from hone._explanation import Explanation
from hone._native import Workload
from hone._reading import Record, read_best, read_explanation, read_job, read_portfolio, read_trials
from hone._results import Best, Job, Objective, Portfolio, Table, Trial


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
        self._connection = Connection(device, warm, objective)

    def tune(
        self,
        workload: Workload,
        sizes: Sizes = None,
        *,
        budget: float | None = None,
        trials: int | None = None,
        timeout: float | None = None,
        seed: int | None = None,
        search: Search = "model",
        early_stop: bool = True,
        retry_failed: bool = False,
        reference: str = "",
        progress: bool | OnProgress = True,
    ) -> Best:
        """Tunes as `hone tune` does, with times in seconds, and returns the winner.

        Progress goes to a line on standard error, to a function, or nowhere. An interrupt cancels
        the job and keeps what it measured.
        """
        options = {
            **tune_options(budget, trials, timeout, seed, search),
            "no_early_stop": not early_stop,
            "retry_failed": bool(retry_failed),
        }
        with showing(progress) as show:
            result = self._connection.tune(
                workload, sizes, show, options=options, reference=reference
            )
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
        options = tune_options(budget, trials, timeout, seed)
        with showing(progress) as show:
            result = self._connection.tune(
                workload, fixed, show, options=options, range=described | {"keep": keep}
            )
        return read_portfolio(result["range"])

    def best(self, workload: Workload, sizes: Sizes = None, *, tune: bool = True) -> Best:
        """Answers at once. With `tune`, a study that lacks a winner gets a background job."""
        answer = self._connection.call(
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
            self._connection.stream("WatchBest", workload, sizes, plan_version=ANY_PLAN_VERSION)
        ) as answers:
            yield from map(read_best, answers)

    def trials(self, workload: Workload, sizes: Sizes = None) -> Table[Trial]:
        """The finished trials: the best first, and the failures last."""
        return read_trials(self._connection.call("ListTrials", workload, sizes))

    def profile(
        self,
        workload: Workload,
        sizes: Sizes = None,
        *,
        trial_id: int | None = None,
        refresh: bool = False,
    ) -> Explanation:
        """Explains the answer, or another trial that passed. The first time, it measures."""
        explained = self._connection.call(
            "GetProfile", workload, sizes, trial_id=trial_id, refresh=bool(refresh)
        )
        return read_explanation(explained)

    def pin(self, workload: Workload, sizes: Sizes = None, *, trial_id: int | None = None) -> Best:
        """Fixes the answer to a trial, once it is verified; by default, to the answer now."""
        return read_best(self._connection.call("Pin", workload, sizes, trial_id=trial_id))

    def unpin(self, workload: Workload, sizes: Sizes = None) -> Best:
        """Removes the study's pin, if it has one."""
        return read_best(self._connection.call("Unpin", workload, sizes))

    def try_candidate(
        self,
        workload: Workload,
        sizes: Sizes = None,
        *,
        trial_id: int | None = None,
        strategy: str = "",
        params: Mapping[str, object] | None = None,
        seed: int | None = None,
        timeout: float | None = None,
        with_files: bool = False,
    ) -> Attempt:
        """Builds and checks one candidate, as `hone try` does. A failure is a result."""
        texts = {
            name: str(int(it) if isinstance(it, bool) else it)
            for name, it in (params or {}).items()
        }
        responses = self._connection.stream(
            "Try",
            workload,
            sizes,
            trial_id=trial_id,
            strategy=strategy,
            params=texts,
            options=tune_options(None, None, timeout, seed),
            with_files=bool(with_files),
        )
        with closing(responses):
            return read_attempt(responses)

    def test(
        self,
        workload: Workload,
        sizes: Mapping[str, int | range] | Iterable[Mapping[str, float]] | None = None,
        *,
        seed: int | None = None,
        timeout: float | None = None,
    ) -> CheckReport:
        """Checks a spread of the candidates, as `hone test` does, at sizes as for `tune_range`."""
        fixed, described = _describe_range({} if sizes is None else sizes)
        *_, last = self._connection.stream(
            "Test",
            workload,
            fixed,
            range=described if any(described.values()) else None,
            options=tune_options(None, None, timeout, seed),
        )
        return read_check_report(last["result"])

    def compare(
        self,
        old: Workload,
        new: Workload,
        sizes: Sizes = None,
        *,
        max_slowdown: float = 0.05,
        budget: float | None = None,
        trials: int | None = None,
        timeout: float | None = None,
    ) -> Comparison:
        """Times the best of two versions, as `hone compare` does. Either may be an archive."""
        old_version, new_version = (
            {"workloads": [os.fsdecode(_native.encode_workload(it))]} for it in (old, new)
        )
        *_, last = self._connection.stream(
            "Compare",
            old_version=old_version,
            new_version=new_version,
            selector=self._connection.selector(sizes),
            options=tune_options(budget, trials, timeout, None),
            max_slowdown=str(float(max_slowdown)),
        )
        return read_comparison(last["result"])

    def jobs(self, *, ended: bool = False) -> Table[Job]:
        """The running and queued jobs of all devices, and with `ended` the last that ended."""
        return Table(
            map(read_job, self._connection.call("ListJobs", with_ended=bool(ended))["jobs"])
        )

    def cancel(self, job_id: int) -> Job:
        """Ends a job; what it measured is kept."""
        return read_job(self._connection.call("CancelJob", job_id=job_id)["job"])

    def close(self) -> None:
        """Ends the calls under way, and fails all later ones."""
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
