"""Calls a program's own functions with the values that they name."""

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from hone._errors import BadInputError
from hone._tune.kernel_source import usable_name

AnyFunction = Callable[..., Any]


def _parameters(function: AnyFunction) -> list[inspect.Parameter] | None:
    try:
        return [*inspect.signature(function).parameters.values()]
    except ValueError:
        return None


def takes_one_dict(function: AnyFunction, names: Collection[str]) -> bool:
    """Whether it needs one argument, whose name is none of these."""
    needed = [it.name for it in _parameters(function) or () if _is_needed(it)]
    return len(needed) == 1 and usable_name(needed[0]) not in names


def _is_needed(parameter: inspect.Parameter) -> bool:
    variable = (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    return parameter.default is parameter.empty and parameter.kind not in variable


class Function:
    """A function, and the names of the values that it takes.

    Args:
        role: What errors call it.
        leading_count: How many arguments come first, whatever their names.
        in_order: What to pass, in order, if the function names none of `names`, as `np.add` does.
    """

    def __init__(
        self,
        role: str,
        function: AnyFunction,
        names: Collection[str],
        leading_count: int = 0,
        in_order: Sequence[str] = (),
    ) -> None:
        if not callable(function):
            raise BadInputError(f"{role} must be a function, not {type(function).__name__}")
        self._function = function
        self._positional: list[str] = []
        self._keywords: dict[str, str] = {}
        parameters = _parameters(function)
        rest = (parameters or [])[leading_count:]
        needed = [it.name for it in rest if _is_needed(it)]
        unknown = [name for name in needed if usable_name(name) not in names]
        takes_any = parameters is None or any(it.kind is it.VAR_POSITIONAL for it in rest)
        if in_order and unknown == needed and (takes_any or len(needed) == len(in_order)):
            self._positional = [*in_order]
            return
        if unknown:
            raise BadInputError(f"{role} takes {unknown[0]}, but can take only {', '.join(names)}")
        # NumPy's functions have optional parameters, such as `out`, that must stay unset.
        fills_optional = not (getattr(function, "__module__", None) or "").startswith("numpy")
        for parameter in rest:
            name = usable_name(parameter.name)
            if parameter.kind is parameter.VAR_KEYWORD and fills_optional:
                self._keywords |= {other: other for other in names if other not in self.taken}
            elif name not in names or not (_is_needed(parameter) or fills_optional):
                continue
            elif parameter.kind is parameter.POSITIONAL_ONLY:
                self._positional.append(name)
            else:
                self._keywords[parameter.name] = name

    @property
    def taken(self) -> list[str]:
        return [*self._positional, *self._keywords.values()]

    def __call__(self, values: Mapping[str, Any], *leading: Any) -> Any:
        keywords = {keyword: values[name] for keyword, name in self._keywords.items()}
        return self._function(*leading, *(values[name] for name in self._positional), **keywords)
