"""Tuning from a script or a notebook."""

import math
import sys
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from numbers import Real
from typing import Any, Literal

from hone._daemon import Connection, Daemon, selector
from hone._errors import BadInputError
from hone._explanation import Explanation, read_explanation
from hone._manifest import Workload, is_path, read_bundle
from hone._protocol import Message, duration
from hone._reading import read_best, read_job, read_progress, read_trial
from hone._results import Best, Job, Objective, Progress, Table, Trial

Sizes = Mapping[str, int] | None
OnProgress = Callable[[Progress], object]


def _time_option(name: str, time: float | None) -> dict[str, int] | None:
    if time is not None and not (isinstance(time, Real) and math.isfinite(time)):
        raise BadInputError(f"{name} must be a finite number of seconds")
    return None if time is None else duration(round(time * 1e9))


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
    defaults.
    """

    def __init__(
        self, device: str | int = "", *, warm: bool = False, objective: Objective = "time"
    ) -> None:
        self._device = str(device)
        self._warm = warm
        self._objective = objective
        self._daemon = Daemon()

    def _call(self, name: str, **fields: object) -> Message:
        return self._daemon.use(
            lambda connection: connection.call(name, may_wait=False, **fields), may_start=True
        )

    def _aim(
        self, workload: Workload, sizes: Sizes, *, keep_name: bool = True
    ) -> tuple[Connection, dict[str, Any]]:
        """A live connection, and the study's selector."""
        bundle = read_bundle(workload) if is_path(workload) else None

        def aim(connection: Connection) -> tuple[Connection, dict[str, Any]]:
            connection.call("GetDevice", device=self._device)
            name = connection.register(bundle, keep_name=keep_name) if bundle else str(workload)
            return connection, selector(
                name, sizes or {}, self._device, self._warm, self._objective
            )

        return self._daemon.use(aim, may_start=True)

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
            "budget": _time_option("budget", budget),
            "trial_limit": trials,
            "timeout": _time_option("timeout", timeout),
            "seed": seed,
            "search": f"SEARCH_METHOD_{search.upper()}",
            "no_early_stop": not early_stop,
            "retry_failed": retry_failed,
        }
        options = {name: value for name, value in options.items() if value is not None}
        connection, study = self._aim(workload, sizes, keep_name=False)

        def follow(show: OnProgress | Literal[False]) -> Best:
            call = connection.stream("Tune", study=study, options=options, reference=reference)
            with closing(call) as events:
                for event in events:
                    if show and event.HasField("progress"):
                        show(read_progress(event.progress))
            return read_best(event.result)

        if progress is not True:
            return follow(progress)
        with _status_line() as show:
            return follow(show)

    def best(self, workload: Workload, sizes: Sizes = None, *, tune: bool = True) -> Best:
        """Answers at once. With `tune`, a study that lacks a winner gets a background job."""
        connection, study = self._aim(workload, sizes)
        answer = connection.call("GetBest", study=study, no_tune=not tune, with_live_profile=True)
        return read_best(answer)

    def watch(self, workload: Workload, sizes: Sizes = None) -> Generator[Best, None, None]:
        """Yields the answer, and then each new one, until the caller stops."""
        connection, study = self._aim(workload, sizes)
        with closing(connection.stream("WatchBest", study=study)) as answers:
            yield from map(read_best, answers)

    def trials(self, workload: Workload, sizes: Sizes = None) -> Table[Trial]:
        """The finished trials: the best first, and the failures last."""
        connection, study = self._aim(workload, sizes)
        found: Table[Trial] = Table()
        token = ""
        while True:
            page = connection.call("ListTrials", study=study, page_size=1000, page_token=token)
            found.extend(map(read_trial, page.trials))
            if not (token := page.next_page_token):
                break
        found.sort(key=_score)
        return found

    def profile(
        self,
        workload: Workload,
        sizes: Sizes = None,
        *,
        trial_id: int | None = None,
        refresh: bool = False,
    ) -> Explanation:
        """Explains the answer, or another trial that passed. The first time, it measures."""
        connection, study = self._aim(workload, sizes)
        explained = connection.call(
            "GetProfile", may_wait=True, study=study, trial_id=trial_id, refresh=refresh
        )
        return read_explanation(explained)

    def pin(self, workload: Workload, sizes: Sizes = None, *, trial_id: int | None = None) -> Best:
        """Fixes the answer to a trial that passes its vetting; by default, to the answer now."""
        connection, study = self._aim(workload, sizes)
        return read_best(connection.call("Pin", study=study, trial_id=trial_id))

    def unpin(self, workload: Workload, sizes: Sizes = None) -> Best:
        """Removes the study's pin, if it has one."""
        connection, study = self._aim(workload, sizes)
        return read_best(connection.call("Unpin", study=study))

    def jobs(self, *, ended: bool = False) -> Table[Job]:
        """The running and queued jobs of all devices, and with `ended` the last that ended."""
        return Table(map(read_job, self._call("ListJobs", with_ended=ended).jobs))

    def close(self) -> None:
        """Ends the connection and the calls under way, as collection also does."""
        self._daemon.close()

    def cancel(self, job_id: int) -> Job:
        """Ends a job; what it measured is kept."""
        return read_job(self._call("CancelJob", job_id=job_id).job)
