"""Translates Kernel Tuner's `answer`, `atol` and `verify`."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hone._errors import BadInputError, require_type
from hone._tune.problem import Problem
from hone.kernel_tuner._launch import as_given, is_column_major

RELATIVE_TOLERANCE = 1e-5  # That of numpy.allclose, with which Kernel Tuner compares.


def array_positions(arguments: Sequence[Any]) -> list[int]:
    """PyOpenCL's vectors, which a kernel takes by value, are arrays without dimensions."""
    return [k for k, it in enumerate(arguments) if isinstance(it, np.ndarray) and it.ndim]


def _fitted(position: int, answer: Any, argument: Any) -> Any:
    if np.size(answer) != argument.size:
        raise BadInputError(
            f"answer[{position}] has {np.size(answer)} elements, but that argument has "
            f"{argument.size}"
        )
    fitted = np.reshape(answer, argument.shape)
    return fitted.T if is_column_major(argument) else fitted


def _all_close(atol: float, got: Any, want: Any) -> bool:
    """Hone itself compares integers exactly."""
    pairs = (
        zip(got.values(), want.values(), strict=True) if isinstance(got, dict) else [(got, want)]
    )
    return all(np.allclose(right, own, atol=atol, equal_nan=True) for own, right in pairs)


def with_verification(
    problem: Problem,
    arguments: Sequence[Any],
    answer: Sequence[Any] | None,
    atol: float,
    verify: Callable[..., Any] | None,
) -> Problem:
    outputs = array_positions(arguments)
    if answer is not None:
        require_type("answer", answer, list | tuple, "a list")
        if len(answer) != len(arguments):
            raise BadInputError(
                f"answer has {len(answer)} items, but there are {len(arguments)} arguments"
            )
        answered = [k for k in outputs if answer[k] is not None]
        if not answered and verify is None:
            return problem
        outputs = answered or outputs
    if verify is None:
        if answer is None:
            return problem
        fitted = tuple(_fitted(k, answer[k], arguments[k]) for k in outputs)
        problem = dataclasses.replace(problem, answer=fitted, outputs=outputs)
        has_integers = any(arguments[k].dtype.kind in "iu" for k in outputs)
        if has_integers and atol >= 1:
            return dataclasses.replace(problem, compare=functools.partial(_all_close, atol))
        if all(arguments[k].dtype.kind in "biu" for k in outputs):
            return problem
        return dataclasses.replace(problem, atol=atol, rtol=RELATIVE_TOLERANCE)
    keywords = {"atol": atol} if "atol" in inspect.signature(verify).parameters else {}

    def compare(got: Any, _: None) -> bool:
        results: list[Any] = [None] * len(arguments)
        for k, output in zip(outputs, got.values() if len(outputs) > 1 else [got], strict=True):
            results[k] = as_given(output, arguments[k])
        return bool(verify(answer, results, **keywords))

    return dataclasses.replace(problem, compare=compare, outputs=outputs)
