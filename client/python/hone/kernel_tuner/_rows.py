"""Trials as Kernel Tuner's rows. Times are in milliseconds."""

import statistics
from collections.abc import Iterable, Sequence

from hone._reading import Record
from hone.kernel_tuner._launch import Config, evaluate

TIMINGS = ("framework_time", "strategy_time", "compile_time", "verification_time", "benchmark_time")


def add_metrics(row: Record, metrics: Config) -> Record:
    for name, metric in metrics.items():
        row[name] = evaluate(metric, row)
    return row


def make_row(
    trial: Record, config: Config, iterations: int, has_answer: bool, metrics: Config
) -> Record:
    """A candidate that is known to be wrong has no time, so that no script can pick it."""
    status = trial["status"]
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
        "timestamp": trial["end_time"],
        "checked": has_answer and status == "ok",
        "detail": trial["detail"] or ("" if has_answer else "not checked against an answer"),
    }
    return add_metrics(row, metrics) if "time" in row else row


def row_text(row: Record, columns: Iterable[str]) -> str:
    def cell(name: str) -> str:
        value = f"{row[name]:.3f}" if isinstance(row[name], float) else row[name]
        return f"{name}={value}{'ms' if name == 'time' else ''}"

    shown = [cell(name) for name in columns if name in row]
    if "__error__" in row:
        shown.append(f"{row['__error__']}: {row.get('detail', '')}".partition("\n")[0])
    return ", ".join(shown)


def total_timings(rows: Sequence[Record], elapsed_ms: float) -> Record:
    """Builds overlap, and stored trials take no time, so these can exceed the elapsed time."""
    totals = {f"total_{name}": sum(row.get(name, 0.0) for row in rows) for name in TIMINGS}
    return totals | {"overhead_time": max(0.0, elapsed_ms - sum(totals.values()))}
