"""Matches a program's right answers with a kernel's outputs."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hone._errors import BadInputError
from hone._tune.data_types import DataType, DType
from hone._tune.kernel_arguments import KernelArguments, Shape
from hone._tune.kernel_source import usable_name


def name_answers(
    answer: Any, parameters: Sequence[str], choices: Iterable[Sequence[str]]
) -> dict[str, Any]:
    """Each output's answer. Answers without names go to the first choice of the same length."""
    if answer is None:
        raise BadInputError("the answer function returned None; it must return the outputs")
    if isinstance(answer, Mapping):
        return {usable_name(name): value for name, value in answer.items()}
    is_list = isinstance(answer, list | tuple)
    if is_list and any(item is None for item in answer):
        if len(answer) != len(parameters):
            raise BadInputError(
                f"an answer with None in it needs an item for each of {', '.join(parameters)}"
            )
        return {name: it for name, it in zip(parameters, answer, strict=True) if it is not None}
    is_several = isinstance(answer, tuple) or (
        is_list and all(isinstance(it, np.ndarray) for it in answer)
    )
    answers = answer if is_several else [answer]
    for names in choices:
        if len(names) == len(answers):
            return dict(zip(names, answers, strict=True))
    raise BadInputError(
        f"the answer has {len(answers)} array(s), and it is not clear which of "
        f"{', '.join(parameters)} "
        "they are for; name the outputs with outputs=[...], or give a dict"
    )


def output_dtype(name: str, answer: NDArray[Any], arguments: KernelArguments) -> DType:
    """The type of an output for which the program gave no array."""
    dtype, _ = arguments.expected_dtype(name) or (answer.dtype, 1)
    if answer.dtype.kind == "c" and dtype.kind == "f":
        return np.result_type(dtype, np.complex64)
    return answer.dtype if answer.dtype.names else dtype


def fit_answer(name: str, answer: Any, kind: DataType, shape: Shape) -> NDArray[Any]:
    """The answer in the output's shape. Its numbers may still need converting."""
    fitted = np.asarray(answer)
    lanes = math.prod(kind.plain.shape)
    if lanes > 1 and fitted.dtype.kind in "biuf" and fitted.size == math.prod(shape) * lanes:
        fitted = np.ascontiguousarray(fitted, kind.plain.base).reshape(-1).view(kind.native)
    extents = [[it for it in own if it != 1] for own in (fitted.shape, shape)]
    is_flat = min(map(len, extents)) <= 1
    if fitted.size != math.prod(shape) or not (is_flat or extents[0] == extents[1]):
        raise BadInputError(
            f"the answer for {name} has the shape {fitted.shape}, but {name} has {shape}"
        )
    if not _converts(fitted, kind.native):
        raise BadInputError(
            f"the answer for {name} holds {fitted.dtype} values that {kind.native} cannot hold"
        )
    return fitted.reshape(shape)


def _converts(answer: NDArray[Any], dtype: DType) -> bool:
    if dtype.kind in "biu" and answer.dtype.kind == "f":
        return bool((np.trunc(answer) == answer).all())
    # An integer wraps around, as it does in a kernel.
    are_integers = dtype.kind in "biu" and answer.dtype.kind in "biu"
    if (
        dtype.names
        and answer.dtype.names
        and {*dtype.names} == {*answer.dtype.names}
        and dtype.names != answer.dtype.names
    ):
        return False  # NumPy would pair the fields by position.
    return are_integers or np.can_cast(answer.dtype, dtype, "same_kind")
