"""Runs the job behind `tune_kernel`, and collects its rows."""

import dataclasses
from collections.abc import Callable
from contextlib import suppress

from hone._connection import Connection
from hone._errors import RefusedError
from hone._reading import Record
from hone._tune.description import Description
from hone._tune.problem import Problem
from hone._tune.space import Params
from hone._tune.tuning import Tuning
from hone.kernel_tuner._cache import Cache
from hone.kernel_tuner._launch import Config
from hone.kernel_tuner._rows import add_metrics, make_row
from hone.kernel_tuner._strategy import Objective, Strategy

# So many of a cache's best rows are checked and timed again, since only a trial can win.
RETRIED_ROW_COUNT = 8


class NoResultError(RefusedError, RuntimeError):
    """No candidate ran and passed. Kernel Tuner raises a RuntimeError then."""


class _InputModifiedError(Exception):
    """The first candidate has changed an array that has no answer."""


class Job:
    def __init__(
        self,
        connection: Connection,
        strategy: Strategy,
        objective: Objective,
        metrics: Config,
        show: Callable[[Record], None],
    ) -> None:
        self._connection, self._strategy, self._objective = connection, strategy, objective
        self._metrics, self._show = metrics, show
        self._shown_ids: set[int] = set()
        self._has_answer = False

    def run(self, problem: Problem, cache: Cache | None) -> tuple[list[Record], Record]:
        """Gives all the rows, and the best."""
        self._has_answer = bool(problem.outputs)
        skipped: list[Record] = []
        if cache and not cache.is_empty():
            problem, skipped = self._without_cached(problem, cache)
        tuning, failure = self._tune(problem)
        listed = tuning.list_trials()
        rows = {trial["id"]: self._row(tuning, trial) for trial in listed["trials"]}
        for trial_id, row in rows.items():
            self._show_once(trial_id, row)
        best = None if failure and self._has_answer else self._pick_best(tuning, rows, listed)
        if best is None:
            raise NoResultError(str(failure or "no candidate has passed"))
        return self._in_order(tuning.description.params, [*skipped, *rows.values()]), best

    def _without_cached(self, problem: Problem, cache: Cache) -> tuple[Problem, list[Record]]:
        """Gives the problem that is left, and the cached rows of the other valid candidates."""
        valid: list[Config] = []

        def note_valid(hone_config: Config) -> bool:
            valid.append(hone_config)
            return True

        Description(dataclasses.replace(problem, constraints=[*problem.constraints, note_valid]))
        # The first candidate stays, as the one that others are compared with.
        found = [row for config in valid[1:] if (row := cache.find(config))]
        timed = [add_metrics(row, self._metrics) for row in found if "time" in row]
        retried = {*map(cache.key_of, sorted(timed, key=self._objective.cost)[:RETRIED_ROW_COUNT])}
        skipped = {key: row for row in found if (key := cache.key_of(row)) not in retried}

        def is_left(hone_config: Config) -> bool:
            return cache.key_of(hone_config) not in skipped

        return dataclasses.replace(problem, constraints=[*problem.constraints, is_left]), [
            *skipped.values()
        ]

    def _tune(self, problem: Problem) -> tuple[Tuning, RefusedError | None]:
        tuning = Tuning(problem, self._connection)
        checks = tuning.description.checks
        parameters = checks.arguments.parameters
        unchecked = [
            name
            for name, it in checks.buffers.items()
            if it.role == "in" and not parameters[name].is_const
        ]
        options = self._strategy.options(tuning.count_candidates)
        options["time_rejected"] = not self._has_answer or self._strategy.search != "model"

        def follow(event: Record) -> None:
            if trial := event["trial"]:
                if unchecked and trial["status"] == "input_modified" and not event["leader"]:
                    raise _InputModifiedError
                # An event has no samples, so the row of a rejected trial that is timed waits.
                if profile := trial["profile"]:
                    trial["samples"] = [{"time": profile["avg_time"]}]
                if profile or self._has_answer:
                    self._show_once(trial["id"], self._row(tuning, trial))

        try:
            tuning.run(options, follow)
            return tuning, None
        except (RefusedError, _InputModifiedError) as error:
            if isinstance(error, _InputModifiedError) or (
                unchecked and "input_modified" in tuning.trial_statuses()
            ):
                return self._tune(dataclasses.replace(problem, scratch=unchecked))
            if not (self._has_answer or problem.compare or tuning.list_trials()["trials"]):
                # No candidate can define the output, so each is rejected, and then timed.
                return self._tune(dataclasses.replace(problem, compare=lambda got, want: False))
            return tuning, error

    def _row(self, tuning: Tuning, trial: Record) -> Record:
        config = tuning.description.params.values_of(trial["params"])
        digest = tuning.description.checks.digest if self._has_answer else None
        return make_row(trial, config, self._strategy.iterations, digest, self._metrics)

    def _show_once(self, trial_id: int, row: Record) -> None:
        if trial_id not in self._shown_ids:
            self._shown_ids.add(trial_id)
            self._show(row)

    def _pick_best(self, tuning: Tuning, rows: dict[int, Record], listed: Record) -> Record | None:
        usable = [it for it, row in rows.items() if "__error__" not in row]
        ranked = sorted(usable, key=lambda it: self._objective.cost(rows[it]))
        all_competed = self._has_answer or all(
            it["status"] == "ok" for it in listed["trials"] if it["id"] in usable
        )
        if self._objective.is_speed and listed["winner_trial_id"] in rows and all_competed:
            return rows[listed["winner_trial_id"]]
        if not self._has_answer:
            timed = [rows[it] for it in ranked] or [row for row in rows.values() if "time" in row]
            return min(timed, key=self._objective.cost, default=None)
        for trial_id in ranked:
            with suppress(RefusedError):
                tuning.verify(trial_id)
                return rows[trial_id]
            (trial,) = (it for it in tuning.list_trials()["trials"] if it["id"] == trial_id)
            rows[trial_id] = self._row(tuning, trial)
        return None

    def _in_order(self, params: Params, rows: list[Record]) -> list[Record]:
        """As tried, or for an exhaustive search as the values are written."""
        if self._strategy.search != "exhaustive":
            return rows
        return sorted(
            rows,
            key=lambda row: [values.index(row[name]) for name, values in params.values.items()],
        )
