"""Tunes a kernel on a program's own arrays, in one call."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from hone._connection import Connection, OnProgress, Search, showing, tune_options
from hone._errors import RefusedError
from hone._tune.problem import Constraint, Extent, Grid, Problem, Source
from hone._tune.tuned_kernel import TunedKernel
from hone._tune.tuning import Tuning


def as_list(given: Any) -> list[Any]:
    """One string or function stands for a list of it."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return [*given]
    return [given]


def _hints(tuning: Tuning) -> Iterator[str]:
    """What a program can change, where every candidate may have failed for how it was called."""
    statuses = tuning.trial_statuses()
    if "input_modified" in statuses:
        yield "If the kernel may change that array, name it in scratch=[...]."
    buffers = tuning.description.checks.buffers
    unset = [name for name, buffer in buffers.items() if buffer.role == "out"]
    if unset and "wrong_result" in statuses:
        yield (
            f"{', '.join(unset)} started as garbage. If the kernel adds to an output or leaves "
            "some of it alone, pass zeros for it, or pass an array that the answer function takes."
        )


def tune(
    source: Source,
    arguments: Mapping[str, Any] | Sequence[Any],
    *,
    global_size: Grid,
    local_size: Grid | None = None,
    shared_bytes: Extent | None = None,
    symbols: Mapping[str, Any] | None = None,
    params: Mapping[str, Iterable[Any]] | None = None,
    constraints: Constraint | Iterable[Constraint] = (),
    answer: Any = None,
    compare: Callable[..., Any] | None = None,
    generator: Callable[..., Mapping[str, Any]] | None = None,
    outputs: str | Iterable[str] = (),
    scratch: str | Iterable[str] = (),
    atol: float | None = None,
    rtol: float | None = None,
    kernel: str | None = None,
    options: str | Iterable[str] = (),
    flops: int | str | None = None,
    budget: float | None = None,
    trials: int | None = None,
    timeout: float | None = None,
    seed: int | None = None,
    search: Search = "model",
    device: str | int = "",
    warm: bool = False,
    progress: bool | OnProgress = True,
) -> TunedKernel:
    """Finds the fastest candidate that gives the right answer, and returns it as a function.

    Functions take what they need by name. An exception in one is raised here, and fails no
    candidate. An interrupt cancels the job and keeps what it measured. No array is changed.

    Args:
        source: OpenCL C or CUDA, a file's path, or a function of the parameters that gives either.
        arguments: NumPy arrays and scalars, by the kernel's names or in its order. An output that
            has an answer may be left out. A string is as in a manifest: "local(4 * WG)".
        global_size: The work-items in up to three dimensions, rounded up to `local_size`. Each is a
            number, an expression, or a function of the parameters and scalars.
        shared_bytes: In CUDA, the dynamic shared memory: a number, an expression or a function.
        symbols: In CUDA, an array for each `__constant__` variable. A call may replace them.
        params: Each macro's values.
        constraints: Expressions or functions that are true for a valid candidate.
        answer: The right outputs, or a function of the arguments that computes them: an array, a
            tuple or a dict. Without it or `compare`, the candidates must agree with each other.
        compare: `compare(got, want)` says whether the outputs are right, instead of the tolerances.
        generator: `generator(rng)` gives a dict of new input arrays, for checking a winner.
        outputs: The names of the outputs, where the kernel and the answer leave that unclear.
        scratch: The names of arrays that the kernel may change, and that are not checked.
        kernel: Which of the source's kernels to tune. A template is named as in "scale<T, 4>".
        options: Build options.
        flops: The useful work of a run, for GFLOP/s.
        budget: The seconds to search for: 30, unless `trials` is given or the search is exhaustive.
        trials: The most candidates to try, with those that are stored.
        timeout: The seconds that one build or one run may take: 10.
        device: An index, "gpu", "cpu" or part of a name; by default the first GPU, if there is one.
        warm: Whether to time without flushing the device's caches.
        progress: Whether to show a line on standard error, or a function to give it to.
    """
    problem = Problem(
        source,
        arguments,
        {} if params is None else params,
        global_size,
        local_size,
        as_list(constraints),
        kernel,
        as_list(options),
        answer,
        compare,
        generator,
        as_list(outputs),
        as_list(scratch),
        atol,
        rtol,
        flops,
        shared_bytes=shared_bytes,
        symbols=symbols or {},
    )
    bounds = tune_options(budget, trials, timeout, seed, search)
    tuning = Tuning(problem, Connection(device, warm))
    try:
        with showing(progress) as show:
            result = tuning.run(bounds, show)
    except RefusedError as error:
        for hint in _hints(tuning):
            error.add_note(hint)
        raise
    return TunedKernel(tuning, result)
