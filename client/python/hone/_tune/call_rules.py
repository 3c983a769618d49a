"""Refuses a call of a tuned kernel whose result its checks would not cover."""

from hone._errors import BadInputError
from hone._tune.checks import Checks
from hone._tune.data_types import numbers_of
from hone._tune.kernel_arguments import Values


def require_covered(checks: Checks, values: Values) -> None:
    arrays = [name for name, buffer in checks.buffers.items() if buffer.is_given]
    if missing := [name for name in (*arrays, *checks.arguments.scalars) if name not in values]:
        raise BadInputError(f"argument {missing[0]} is missing")
    for name, buffer in checks.buffers.items():
        if buffer.start is not None and name in values and not (values[name] == buffer.start).all():
            raise BadInputError(
                f"the kernel was checked only with {name} starting as {buffer.start}; leave {name} "
                "out of the call, or tune with an answer function that takes it"
            )
    for name in checks.arguments.scalars:
        if name not in (checks.answer_takes or ()):
            _require_same_meaning(checks, name, values)


def _require_same_meaning(checks: Checks, scalar: str, values: Values) -> None:
    """The answer does not take this scalar, so it may change only as an array's extent does."""
    tuned = checks.case.values[scalar]
    follows_arrays = checks.answer_takes is not None and scalar in checks.size_scalars
    if follows_arrays and (extents := _extents_equal_to(checks, scalar, checks.case.values)):
        if extents.isdisjoint(_extents_equal_to(checks, scalar, values)):
            raise BadInputError(
                f"{scalar} is {values[scalar]}, which is not the extent of an array as it was in "
                f"tuning; let the answer function take {scalar}"
            )
    elif repr(numbers_of(values[scalar])) != repr(numbers_of(tuned)):
        raise BadInputError(
            f"{scalar} must stay {tuned}, unless the answer is a function that takes it and every "
            "input array"
        )


def _extents_equal_to(checks: Checks, scalar: str, values: Values) -> set[tuple[str, int]]:
    return {
        (name, k)
        for name, buffer in checks.buffers.items()
        if buffer.is_given
        for k, extent in enumerate((*values[name].shape, values[name].size))
        if extent == values[scalar]
    }
