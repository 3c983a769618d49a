"""From the daemon's responses, as libhone's PlainJson() gives them, to the package's results."""

import math
from dataclasses import fields
from typing import Any, TypeVar

from hone._errors import RefusedError
from hone._explanation import DeviceStats, ExecutionStats, Explanation, RooflinePoint, StageTimings
from hone._results import Best, Job, Member, Portfolio, Profile, Progress, Provenance, Table, Trial

Record = dict[str, Any]
T = TypeVar("T")


def _read(kind: type[T], record: Record, **others: object) -> T:
    """The dataclass with the record's fields of the same names, and with `others`."""
    names = (field.name for field in fields(kind))  # type: ignore[arg-type]
    return kind(**{name: others[name] if name in others else record[name] for name in names})


def _read_optional(kind: type[T], record: Record | None) -> T | None:
    if record is None:
        return None
    return _read(kind, record)


def _read_profile(profile: Record | None) -> Profile | None:
    if profile is None:
        return None
    energy = profile["energy"]
    return _read(Profile, profile, median_joules=energy and energy["median_joules"])


def read_best(response: Record) -> Best:
    """From any response with a study and a best."""
    study, best = response["study"], response["best"]
    if best is None:
        raise RefusedError(response["failure"])
    speedup = best["evidence"] and best["evidence"]["speedup_over_default"]
    return _read(
        Best,
        best,
        workload=study["workload"]["name"],
        sizes=study["sizes"],
        device=study["device"]["name"],
        provenance=Provenance(best["provenance"].replace("unspecified", "trial")),
        profile=_read_profile(best["profile"]),
        live_profile=_read_profile(best["live_profile"]),
        speedup_over_default=speedup and speedup["ratio"],
    )


def read_portfolio(summary: Record) -> Portfolio:
    winners = [size["member"] for size in summary["sizes"]]
    members = Table(
        _read(Member, each, win_count=winners.count(k), checked_in_range=bool(each["trust"]))
        for k, each in enumerate(summary["members"])
    )
    return Portfolio(members, len(winners), summary["mean_fraction_of_best"])


def read_trial(trial: Record) -> Trial:
    samples = tuple(sample["time"] or 0.0 for sample in trial["samples"])
    return _read(Trial, trial, profile=_read_profile(trial["profile"]), samples=samples)


def _score(trial: Trial) -> float:
    return (trial.profile.median_joules or trial.profile.median_time) if trial.profile else math.inf


def read_trials(response: Record) -> Table[Trial]:
    """The best first, and the failures last."""
    return Table(sorted(map(read_trial, response["trials"]), key=_score))


def read_progress(progress: Record) -> Progress:
    leader = progress["leader"] and read_trial(progress["leader"])
    return _read(Progress, progress, elapsed_time=progress["elapsed"] or 0.0, leader=leader)


def read_job(job: Record) -> Job:
    sizes = job["study"]["sizes"] if job["study"] else {}
    return _read(Job, job, workload=job["workload_name"], sizes=sizes, device=job["device_name"])


def read_explanation(response: Record) -> Explanation:
    stats = response["device_stats"]
    if stats is not None:
        stats |= {
            name: stats[name] or 0.0 for name in ("total_kernel_time", "memory_transfer_time")
        }
    return Explanation(
        best=read_best(response),
        timings=_read_optional(StageTimings, response["timings"]),
        device_stats=_read_optional(DeviceStats, stats),
        roofline=_read_optional(RooflinePoint, response["roofline"]),
        execution_stats=_read_optional(ExecutionStats, response["execution_stats"]),
        findings=tuple(response["findings"]),
        omissions=response["omissions"],
    )
