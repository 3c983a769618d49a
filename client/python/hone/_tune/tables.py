"""Turns a function of the parameters into an expression that looks its values up in a table."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hone._errors import BadInputError
from hone._tune.functions import AnyFunction, Function, takes_one_dict

Literal = int | float | str
# A row for each candidate, with the position of each parameter's value.
Rows = NDArray[np.uint32]

MOST_ROWS = 1 << 21  # As in a list of a manifest's expression.


def _position(name: str, values: Sequence[Literal]) -> str:
    """An expression for the position of the parameter's value."""
    numbers: Sequence[Any] = values
    if all(isinstance(it, int) for it in values):
        step = numbers[1] - numbers[0]
        if all(later - earlier == step for earlier, later in itertools.pairwise(numbers)):
            return f"({name} - {numbers[0]}) // {step}"
    is_ordered = not any(isinstance(it, str) for it in values)

    def choose(positions: list[int]) -> str:
        if len(positions) == 1:
            return str(positions[0])
        low, high = positions[: len(positions) // 2], positions[len(positions) // 2 :]
        test = f"< {values[high[0]]!r}" if is_ordered else f"in {[values[k] for k in low]!r}"
        return f"({choose(low)} if {name} {test} else {choose(high)})"

    return choose(sorted(range(len(values)), key=lambda k: numbers[k] if is_ordered else k))


class Tables:
    """Calls functions on the valid candidates, and keeps their values.

    Args:
        literals: The values of `params` as a manifest has them.
        list_rows: Gives the candidates that the written constraints allow, or None for too many.
    """

    def __init__(
        self,
        params: Mapping[str, Sequence[Any]],
        literals: Mapping[str, Sequence[Literal]],
        scalars: Mapping[str, Any],
        list_rows: Callable[[], Rows | None],
    ) -> None:
        self.arrays: dict[str, NDArray[np.float64]] = {}
        self.taken_scalars: set[str] = set()
        self._names = [*params]
        self._values = [*params.values()]
        self._literals = [*literals.values()]
        self._scalars = scalars
        self._list_rows: Callable[[], Rows | None] | None = list_rows
        self._rows: Rows | None = None

    def constraint(self, function: AnyFunction) -> str:
        """Later functions are not called on the candidates that this one rules out."""
        columns, rows, results, of_valid = self._evaluate("a constraint", function, bool)
        allowed = np.array(results)
        if not allowed.any():
            raise BadInputError("the constraints rule out every candidate")
        if self._rows is not None:
            self._rows = self._rows[allowed[of_valid]]
        return f"{self._look_up(columns, rows, allowed)} == 1"

    def expressions(
        self, role: str, function: AnyFunction, as_numbers: Callable[[Any], Sequence[float]]
    ) -> list[str]:
        """An expression for each of the numbers that `as_numbers` makes of a result."""
        columns, rows, numbers, _ = self._evaluate(role, function, as_numbers)
        if len({*map(len, numbers)}) > 1:
            raise BadInputError(f"{role} must give every candidate as many numbers")
        return [self._look_up(columns, rows, own) for own in np.array(numbers, float).T]

    def _evaluate(
        self, role: str, given: AnyFunction, convert: Callable[[Any], Any]
    ) -> tuple[list[int], Rows, list[Any], NDArray[np.intp]]:
        """Gives the parameters that it takes, their distinct rows, and each row's result.

        The last item has the position among those rows of each valid candidate.
        """
        known = [*self._names, *self._scalars]
        function: Callable[[dict[str, Any]], Any] = given
        taken, scalars = self._names, {}
        if not (callable(given) and takes_one_dict(given, known)):
            function = named = Function(role, given, known)
            taken = named.taken
            scalars = {name: value for name, value in self._scalars.items() if name in taken}
            self.taken_scalars |= {*scalars}
        columns = [k for k, name in enumerate(self._names) if name in taken]
        rows, of_valid = self._distinct_rows(role, columns)
        listed = [(self._names[column], self._values[column]) for column in columns]
        results = [
            convert(
                function(
                    scalars
                    | {name: values[k] for (name, values), k in zip(listed, row, strict=True)}
                )
            )
            for row in map(np.ndarray.tolist, rows)
        ]
        return columns, rows, results, of_valid

    def _distinct_rows(self, role: str, columns: list[int]) -> tuple[Rows, NDArray[np.intp]]:
        if self._list_rows:
            self._rows, self._list_rows = self._list_rows(), None
        if self._rows is None:
            counts = [len(self._values[column]) for column in columns]
            total = self._require_few(role, columns)
            return np.indices(counts, np.uint32).reshape(len(counts), total).T, np.arange(0)
        if len(columns) == len(self._names):
            return self._rows, np.arange(len(self._rows))
        rows, of_valid = np.unique(self._rows[:, columns], axis=0, return_inverse=True)
        return rows, of_valid.reshape(-1)

    def _require_few(self, role: str, columns: list[int]) -> int:
        total = math.prod(len(self._values[column]) for column in columns)
        if total > MOST_ROWS:
            raise BadInputError(
                f"{role} depends on {', '.join(self._names[k] for k in columns)}, whose {total:,} "
                f"combinations exceed the limit of {MOST_ROWS:,} for a function; write it as a "
                "string, or as functions that each name fewer parameters"
            )
        return total

    def _look_up(self, columns: list[int], rows: Rows, numbers: NDArray[Any]) -> str:
        def flat_index(kept: list[int]) -> NDArray[np.uint64]:
            index = np.zeros(len(rows), np.uint64)
            for column in kept:
                index = (
                    index * np.uint64(len(self._values[column])) + rows[:, columns.index(column)]
                )
            return index

        # The table leaves out each parameter that makes no difference.
        kept = columns
        for column in columns:
            others = [other for other in kept if other != column]
            _, first, group = np.unique(flat_index(others), return_index=True, return_inverse=True)
            if (numbers[first][group] == numbers).all():
                kept = others
        if not kept:
            return repr(int(numbers[0]) if numbers[0] % 1 == 0 else float(numbers[0]))
        name = f"hone_table_{len(self.arrays)}"
        self.arrays[name] = np.zeros(self._require_few("a function", kept))
        self.arrays[name][flat_index(kept)] = numbers
        index = ""
        for column in kept:
            position = _position(self._names[column], self._literals[column])
            index = f"({index}) * {len(self._values[column])} + {position}" if index else position
        return f"{name}[{index}]"
