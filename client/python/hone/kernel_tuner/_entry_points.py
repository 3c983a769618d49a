"""The two functions, with Kernel Tuner's parameters in its order."""

import dataclasses
import os
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from hone._connection import tune_options
from hone._errors import BadInputError, RefusedError, require_type
from hone._reading import Record
from hone._tune.entry_point import as_list
from hone._tune.space import Params
from hone._tune.tuning import Tuning
from hone.kernel_tuner._cache import Cache
from hone.kernel_tuner._device import open_device
from hone.kernel_tuner._job import Job, NoResultError
from hone.kernel_tuner._launch import Launch, as_given
from hone.kernel_tuner._rows import row_text, total_timings
from hone.kernel_tuner._strategy import TIMEOUT_S, Objective, Strategy
from hone.kernel_tuner._verification import with_verification

CUDA_LANGS = ("CUDA", "CUPY", "NVCUDA", "PYCUDA")


def _is_cuda(lang: str | None, launch: Launch) -> bool:
    found = launch.is_cuda()
    if lang is not None and found != (str(lang).upper() in CUDA_LANGS):
        raise BadInputError(f"lang={lang!r}, but kernel_source is {'CUDA' if found else 'OpenCL'}")
    return found


def _refuse_others(lang: str | None, **others: object) -> None:
    if lang is not None and str(lang).upper() not in ("OPENCL", *CUDA_LANGS):
        raise BadInputError(f"Hone cannot honour lang={lang!r}; it runs only OpenCL and CUDA")
    for name, value in others.items():
        if value:
            raise BadInputError(f"Hone cannot honour the argument {name}")


def tune_kernel(
    kernel_name: str,
    kernel_source: Any,
    problem_size: Any,
    arguments: Sequence[Any],
    tune_params: Mapping[str, Any],
    grid_div_x: Any = None,
    grid_div_y: Any = None,
    grid_div_z: Any = None,
    restrictions: Any = None,
    answer: Sequence[Any] | None = None,
    atol: float = 1e-6,
    verify: Callable[..., Any] | None = None,
    verbose: bool = False,
    lang: str | None = None,
    device: int = 0,
    platform: int = 0,
    smem_args: Any = None,
    cmem_args: Any = None,
    texmem_args: Any = None,
    compiler: str | None = None,
    compiler_options: Sequence[str] | None = None,
    defines: Mapping[str, Any] | None = None,
    log: Any = None,
    iterations: int | None = None,
    block_size_names: Sequence[str] | None = None,
    quiet: bool = False,
    strategy: str | None = None,
    strategy_options: Mapping[str, Any] | None = None,
    cache: str | os.PathLike[str] | None = None,
    metrics: Mapping[str, Any] | None = None,
    simulation_mode: bool = False,
    parallel: Any = None,
    observers: Any = None,
    objective: str | None = None,
    objective_higher_is_better: bool | None = None,
    objectives: Any = None,
    seed: int | None = None,
) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """Tunes as Kernel Tuner does, and returns a row for each candidate and the environment.

    A row also has `checked`, which says whether it passed against `answer` or `verify`, and a
    `detail`. A wrong candidate gets a row with `__error__`, and the search goes on. The
    environment's `best_config` is the confirmed winner, which need not have the least `time`.
    """
    start = time.perf_counter()
    _refuse_others(
        lang,
        texmem_args=texmem_args,
        compiler=compiler,
        log=log,
        simulation_mode=simulation_mode,
        parallel=parallel,
        observers=observers,
        objectives=objectives,
    )
    require_type("metrics", metrics := metrics or {}, Mapping, "a dict")
    params = Params(tune_params).values
    searcher = Strategy(strategy, strategy_options, iterations, seed)
    ranking = Objective(objective, objective_higher_is_better, metrics, params)
    if searcher.search == "model" and not ranking.is_speed:
        raise BadInputError(
            f"Hone's search follows the time, so objective {ranking.name} needs the strategy "
            "brute_force or random_sample"
        )
    grid_div = grid_div_x, grid_div_y, grid_div_z
    launch = Launch(
        kernel_name,
        kernel_source,
        problem_size,
        arguments,
        params,
        grid_div,
        block_size_names,
        compiler_options,
        defines,
        smem_args,
        cmem_args,
    )
    chosen = open_device(_is_cuda(lang, launch), platform, device)
    problem = with_verification(
        launch.as_problem(chosen.most_threads), arguments, answer, atol, verify
    )
    problem = dataclasses.replace(
        problem, constraints=[*problem.constraints, *as_list(restrictions or ())]
    )
    cached = (
        Cache(cache, chosen.name, kernel_name, problem_size, params, ranking.name)
        if cache
        else None
    )

    def say(text: str) -> None:
        if not quiet:
            print(text, flush=True)

    columns = [*params, "time", *metrics]

    def show(row: Record) -> None:
        say(row_text(row, columns))
        if verbose and "__error__" in row:
            print(row["detail"])

    say(f"Using: {chosen.name}")
    if not problem.outputs:
        say("There is no answer, so no result is checked against one.")
    rows, best = Job(chosen.connection, searcher, ranking, metrics, show).run(problem, cached)
    if cached:
        cached.write(rows)
    say(f"\nBEST PERFORMING CONFIGURATION FOR OBJECTIVE {ranking.name}:\n{row_text(best, columns)}")
    return rows, {
        **chosen.environment,
        "iterations": searcher.iterations,
        "compiler_options": compiler_options or [],
        "best_config": best,
        **total_timings(rows, 1000 * (time.perf_counter() - start)),
    }


class _HasRunError(Exception):
    """Ends the job with the outputs of its first run."""


def _end_job(got: Any, _: None) -> bool:
    raise _HasRunError(got)


def run_kernel(
    kernel_name: str,
    kernel_source: Any,
    problem_size: Any,
    arguments: Sequence[Any],
    params: Mapping[str, Any],
    grid_div_x: Any = None,
    grid_div_y: Any = None,
    grid_div_z: Any = None,
    lang: str | None = None,
    device: int = 0,
    platform: int = 0,
    smem_args: Any = None,
    cmem_args: Any = None,
    texmem_args: Any = None,
    compiler: str | None = None,
    compiler_options: Sequence[str] | None = None,
    defines: Mapping[str, Any] | None = None,
    block_size_names: Sequence[str] | None = None,
    quiet: bool = False,
    log: Any = None,
) -> list[Any]:
    """Runs one candidate once, in the daemon's worker, and returns what each argument holds."""
    _refuse_others(
        lang,
        texmem_args=texmem_args,
        compiler=compiler,
        log=log,
    )
    require_type("params", params, Mapping, "a dict")
    one_each = {name: [value] for name, value in params.items()}
    grid_div = grid_div_x, grid_div_y, grid_div_z
    launch = Launch(
        kernel_name,
        kernel_source,
        problem_size,
        arguments,
        one_each,
        grid_div,
        block_size_names,
        compiler_options,
        defines,
        smem_args,
        cmem_args,
    )
    chosen = open_device(_is_cuda(lang, launch), platform, device)
    if not quiet:
        print(f"Using: {chosen.name}")
    tuning = Tuning(
        dataclasses.replace(launch.as_problem(chosen.most_threads), compare=_end_job),
        chosen.connection,
    )
    checks = tuning.description.checks
    try:
        tuning.run(
            tune_options(None, None, TIMEOUT_S, None, "exhaustive") | {"retry_failed": True},
            lambda event: None,
        )
    except RefusedError as error:
        raise NoResultError(str(error)) from None
    except _HasRunError as ran:
        (got,) = ran.args
    outputs = got if len(checks.outputs) > 1 else {checks.outputs[0]: got}
    return [
        as_given(outputs[name], given)
        if name in outputs
        else given.copy("K")
        if isinstance(given, np.ndarray)
        else given
        for name, given in zip(checks.arguments.parameters, arguments, strict=not cmem_args)
    ]
