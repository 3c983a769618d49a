"""Runs the job that tunes a problem."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from hone._connection import Connection, OnEvent
from hone._errors import Error, RefusedError
from hone._plans import in_background
from hone._reading import Record
from hone._tune.attachment import OfferedCases
from hone._tune.checks import Case
from hone._tune.description import Description
from hone._tune.problem import Problem

NO_TRIAL_LIMIT = 2**31 - 1


class Tuning:
    """A problem on one of the daemon's devices."""

    def __init__(self, problem: Problem, connection: Connection) -> None:
        # The daemon starts while the answer is computed.
        started = in_background(lambda: connection.call("ListDevices"))
        self.connection = connection
        try:
            self.description = Description(problem)
        finally:
            started.exception()
        started.result()
        language = f"LANGUAGE_{self.description.language.upper()}"
        self.device: Record = connection.call(
            "GetDevice", device=connection.device, language=language
        )["device"]
        # These two are known once `run` has begun.
        self.workload_id = ""
        self._bounds_text = ""

    def register(self, case: Case) -> Record:
        """Registers the version of the workload for this case, and gives its hone.v1.Study."""
        with self.description.with_caller(case, self._bounds_text).in_temporary_folder() as path:
            study: Record = self.connection.call("ListTrials", path)["study"]
        return study

    def count_candidates(self) -> int:
        return int(self.register(self.description.checks.case)["candidate_count"])

    def run(self, options: Record, show: OnEvent) -> Record:
        """Gives the job's result. A search that has ended before only has its winner confirmed.

        `options` is a hone.v1.TuneOptions, whose trial limit counts the stored trials too.
        """
        # Other bounds make another version of the workload, which has not been searched yet.
        bounds = ", ".join(f"{name}={it}" for name, it in options.items() if it and name != "seed")
        self._bounds_text = f"From hone.tune, with {bounds.lower()}"
        files = self.description.with_caller(self.description.checks.case, self._bounds_text)

        def run_job(trial_limit: int | None) -> Record:
            with self._offering_data() as caller_id:
                own = options | {"trial_limit": trial_limit, "caller_id": caller_id}
                return self.connection.tune(path, None, show, options=own)

        with files.in_temporary_folder() as path:
            stored = self.connection.call("ListTrials", path)
            self.workload_id = stored["study"]["workload"]["id"]
            limit = options["trial_limit"]
            has_no_bounds = limit is None and options["budget"] is None
            if has_no_bounds and options["search"] == "SEARCH_METHOD_EXHAUSTIVE":
                return run_job(NO_TRIAL_LIMIT)
            promotions = self.connection.call("ListPromotions", self.workload_id)["promotions"]
            if any(it["workload_id"] == self.workload_id for it in promotions):
                with suppress(RefusedError):
                    return run_job(0)
                stored = self.list_trials()
            # Without a winner, the answer may have been at fault, and those trials run again.
            has_winner = stored["winner_trial_id"] is not None
            spent = sum(has_winner or it["status"] != "wrong_result" for it in stored["trials"])
            return run_job(limit and max(0, limit - spent))

    def list_trials(self) -> Record:
        return self.connection.call("ListTrials", self.workload_id)

    def trial_statuses(self) -> set[str]:
        trials = self.list_trials()["trials"] if self.workload_id else []
        return {trial["status"] for trial in trials}

    def verify(self, trial_id: int) -> None:
        """Gives a trial the checks that a winner takes, and raises if it fails them."""
        pinned_id = self.list_trials()["pinned_trial_id"]
        with self._offering_data():
            try:
                self.connection.call("Pin", self.workload_id, trial_id=trial_id)
            finally:
                method, request = ("Pin", {"trial_id": pinned_id}) if pinned_id else ("Unpin", {})
                self.connection.call(method, self.workload_id, None, **request)

    @contextmanager
    def _offering_data(self) -> Iterator[int]:
        """Gives the caller's id. The program's exception replaces the error that it causes."""
        checks = self.description.checks
        with closing(OfferedCases(self.connection, checks)) as cases:
            try:
                yield cases.offer(self.workload_id, checks.case)
            except Error as error:
                cause = cases.take_error() or error
                raise cause from cause.__cause__
