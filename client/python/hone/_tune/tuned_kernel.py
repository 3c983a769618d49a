"""The result of `hone.tune`."""

import html
import os
import weakref
from collections import Counter
from pathlib import Path
from typing import Any, Self

from hone._errors import BadInputError
from hone._reading import Record, read_best, read_trials
from hone._results import Best, Choice, Trial, assignments, time_text
from hone._tune.kernel_runner import KernelRunner
from hone._tune.tuning import Tuning

SHOWN_TRIAL_COUNT = 10


def _check_text(best: Record) -> str:
    if best["reference"] != "caller":
        return "not checked against an answer; the candidates agree with each other"
    count = best["verification"]["data_set_count"] if best["verification"] else 1
    return f"checked on {'one data set' if count == 1 else f'{count} data sets'}"


class TunedKernel:
    """A kernel's winner and trials. Calling it runs the best plan known by then.

    Attributes:
        best: The winner when `hone.tune` returned, with its profile.
        params: That winner's values.
        trials: A row for each trial, the fastest first, as `pandas.DataFrame` takes them.
        choice: What the last call ran.
    """

    def __init__(self, tuning: Tuning, result: Record) -> None:
        self._description = tuning.description
        self._runner = KernelRunner(tuning)
        self._check_text = _check_text(result["best"])
        self._trials = read_trials(tuning.list_trials())
        self.best: Best = read_best(result)
        self.params: dict[str, Any] = self._description.params.values_of(self.best.params)
        self.trials: list[dict[str, Any]] = [*map(self._row, self._trials)]
        self.choice: Choice | None = None
        weakref.finalize(self, self._runner.close)

    def __call__(self, /, *arguments: Any, **named: Any) -> Any:
        """Takes the kernel's arguments, and returns a new array, or a tuple in the kernel's order.

        At sizes where no candidate has been checked yet, the answer function runs instead.
        """
        checks = self._description.checks
        outputs, self.choice = self._runner.run(checks.arguments.read(arguments, named))
        listed = [outputs[name] for name in checks.buffers if name in checks.outputs]
        return tuple(listed) if len(listed) > 1 else listed[0]

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes a workload that needs no Python, with the arrays as files and the winner first."""
        checks = self._description.checks
        if not checks.has_tuned_data():
            raise BadInputError(
                "an array has changed since it was tuned, so the answer no longer fits it"
            )
        case = checks.changed_case(checks.case, {})
        how = {buffer.check for buffer in checks.buffers.values()}
        expected = self._runner.run(case.values)[0] if how & {"verdicts", "scratch"} else {}
        if "answers" in how:
            expected |= checks.answers(case)
        self._description.with_data(case, expected, self.best.params).save(Path(folder))

    def close(self) -> None:
        """Ends the tuning in the background and frees the device, until the next call."""
        self._runner.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return "\n".join(self._summary())

    def _repr_html_(self) -> str:
        def line(tag: str, cells: list[Any]) -> str:
            return (
                "<tr>" + "".join(f"<{tag}>{html.escape(str(it))}</{tag}>" for it in cells) + "</tr>"
            )

        rows = [line("th", [*self.params, "median time", "samples"])]
        for trial in self._trials[:SHOWN_TRIAL_COUNT]:
            profile = trial.profile
            figures = (
                [time_text(profile.median_time), profile.sample_count]
                if profile
                else [trial.status, ""]
            )
            rows.append(line("td", [*(trial.params[name] for name in self.params), *figures]))
        title, *facts = map(html.escape, self._summary())
        return f"<p><b>{title}</b><br>{'<br>'.join(facts)}</p><table>{''.join(rows)}</table>"

    def _summary(self) -> list[str]:
        best = self.best
        speedup = (
            best.speedup_over_default
            and f", {best.speedup_over_default:.2f}× over the first candidate"
        )
        failures = Counter(trial.status for trial in self._trials if trial.status != "ok")
        counts = [f"{count} {status.replace('_', ' ')}" for status, count in failures.most_common()]
        return [
            f"{best.workload.removeprefix('py-')} on {best.device}",
            f"best: {assignments(best.params) or 'the only candidate'}",
            f"time: {best.profile}{speedup or ''}",
            self._check_text,
            ", ".join([f"{len(self._trials)} tried", *counts]),
        ]

    def _row(self, trial: Trial) -> dict[str, Any]:
        params = self._description.params.values_of(trial.params)
        figures = {
            "status": trial.status,
            "median_time": trial.profile and trial.profile.median_time,
            "std_dev": trial.profile and trial.profile.std_dev,
            "sample_count": len(trial.samples),
            "detail": trial.detail,
        }
        return params | {name + "_" * (name in params): it for name, it in figures.items()}
