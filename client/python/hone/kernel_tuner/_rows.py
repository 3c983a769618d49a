"""Trials as Kernel Tuner's rows. Times are in milliseconds."""

import statistics
from collections.abc import Sequence
from datetime import UTC, datetime

from hone._reading import Record
from hone.kernel_tuner._launch import Config, evaluate
from hone.kernel_tuner.util import get_config_string

TIMINGS = ("framework_time", "strategy_time", "compile_time", "verification_time", "benchmark_time")


def add_metrics(row: Record, metrics: Config) -> Record:
    for name, metric in metrics.items():
        row[name] = evaluate(metric, row)
    return row


def _timestamp_text(moment: Record) -> str:
    return str(datetime.fromtimestamp(moment["seconds"] + moment["nanos"] / 1e9, UTC))


def make_row(
    trial: Record, config: Config, iterations: int, answer_digest: str | None, metrics: Config
) -> Record:
    """A candidate that is known to be wrong has no time, so that no script can pick it."""
    status, has_answer = trial["status"], answer_digest is not None
    samples = [1000 * it["time"] for it in trial["samples"] if (it["time"] or 0) > 0]
    # Without an answer, an output that differs from the others' need not be wrong.
    is_usable = status in ("ok", "uncheckable") or (status == "wrong_result" and not has_answer)
    row = dict(config)
    if samples and (is_usable or not has_answer):
        times = samples[-iterations:]
        row |= {"time": statistics.fmean(times), "times": times}
    if not (samples and is_usable):
        row["__error__"] = (
            "CompilationFailedConfig" if status == "build_failed" else "RuntimeFailedConfig"
        )
    row |= dict.fromkeys(TIMINGS, 0.0) | {
        "compile_time": 1000 * (trial["build_time"] or 0.0),
        "verification_time": 1000 * (trial["check_time"] or 0.0),
        "benchmark_time": sum(samples, 0.0),
        "timestamp": _timestamp_text(trial["end_time"]),
        "checked": status == "ok" and trial["caller_digest"] == answer_digest,
        "detail": trial["detail"],
    }
    if is_usable and not row["checked"]:
        reasons = {"ok": "", "wrong_result": "; its output differs from the first candidate's"}
        reason = reasons.get(status, ", since a kernel that does nothing would pass on this data")
        row["detail"] = f"not checked against {'this' if has_answer else 'an'} answer{reason}"
    return add_metrics(row, metrics) if "time" in row else row


def row_text(row: Record, columns: Sequence[str]) -> str:
    shown = [get_config_string(row, columns, {"time": "ms"})]
    if "__error__" in row:
        shown.append(f"{row['__error__']}: {row.get('detail', '')}".partition("\n")[0])
    return ", ".join(shown)


def total_timings(rows: Sequence[Record], elapsed_ms: float) -> Record:
    """Builds overlap, and stored trials take no time, so these can exceed the elapsed time."""
    totals = {f"total_{name}": sum(row.get(name, 0.0) for row in rows) for name in TIMINGS}
    return totals | {"overhead_time": max(0.0, elapsed_ms - sum(totals.values()))}
