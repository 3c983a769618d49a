"""Translates Kernel Tuner's description of a kernel, its arguments and its grid."""

import dataclasses
import math
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hone._errors import BadInputError, require_type
from hone._tune.entry_point import as_list
from hone._tune.kernel_source import is_cuda, read_source_file
from hone._tune.problem import Extent, Formula, Problem
from hone._tune.space import Params, first_source

Config = Mapping[str, Any]

_BLOCK_SIZE_NAMES = ("block_size_x", "block_size_y", "block_size_z")
_GRID_SIZE_NAMES = ("grid_size_x", "grid_size_y", "grid_size_z")
_DEFAULT_BLOCK = (256, 1, 1)


def evaluate(given: Any, config: Config) -> Any:
    """Kernel Tuner defines a script's strings as Python, which runs here as the script does."""
    if isinstance(given, str):
        return eval(given, {"np": np}, dict(config))
    return given(dict(config)) if callable(given) else given


def is_column_major(array: object) -> bool:
    return (
        isinstance(array, np.ndarray) and array.flags.f_contiguous and not array.flags.c_contiguous
    )


def as_in_memory(array: Any) -> Any:
    """Kernel Tuner gives a kernel an array's memory as it lies."""
    return array.T if is_column_major(array) else array


def as_given(output: Any, argument: Any) -> Any:
    """Undoes `as_in_memory` for an output of this argument."""
    return output.T if is_column_major(argument) else output


def _is_file_name(source: object) -> bool:
    is_one_name = isinstance(source, str) and not re.search(r"[(){};\n]", source)
    return is_one_name or isinstance(source, os.PathLike)


def _text_of(source: Any) -> str:
    if _is_file_name(source):
        return read_source_file(Path(source))
    require_type("kernel_source", source, str, "source text, a file's name or a function")
    return str(source).removeprefix("\ufeff")


def _extent(given: Any) -> Extent:
    """A script's function takes a dict, whatever it calls that."""
    return (lambda hone_config: given(hone_config)) if callable(given) else given


def _shared_bytes(smem_args: Config | None) -> Extent | None:
    if not smem_args:
        return None
    if not isinstance(smem_args, Mapping) or "size" not in smem_args:
        raise BadInputError('smem_args must be a dict with a "size"')
    return _extent(smem_args["size"])


def _device_options(options: Sequence[str]) -> list[str]:
    """Leaves out nvcc's options for the host, and the architecture, which is the device's own."""
    unused = r"(?<!\S)--?(arch|gpu-architecture|gencode|Xcompiler|compiler-options|ccbin)[= ]+\S+"
    return [re.sub(unused, "", " ".join(map(str, as_list(options)))).strip()]


def _flatten(divisors: Any) -> list[Any]:
    if isinstance(divisors, Iterable) and not isinstance(divisors, str):
        return [divisor for item in divisors for divisor in _flatten(item)]
    return [divisors]


class _Grid:
    def __init__(
        self,
        problem_size: Any,
        grid_div: Sequence[Any],
        block_size_names: Sequence[str] | None,
        tune_params: Config,
    ) -> None:
        names = [*(block_size_names or ())]
        if len(names) > 3:
            raise BadInputError("block_size_names has more than three names")
        if not names and not {*_BLOCK_SIZE_NAMES} & {*tune_params}:
            upper = [name.upper() for name in _BLOCK_SIZE_NAMES]
            names = upper if {*upper} & {*tune_params} else []
        self.block_names = [*names, *_BLOCK_SIZE_NAMES[len(names) :]]
        self.block = [
            name if name in tune_params else default
            for name, default in zip(self.block_names, _DEFAULT_BLOCK, strict=True)
        ]
        self._divisors = [
            _flatten(own) if own is not None else [name] * (name in tune_params)
            for name, own in zip(self.block_names, grid_div, strict=True)
        ]
        if callable(problem_size):
            self._sizes = [_size_along(problem_size, axis) for axis in range(3)]
        else:
            self._sizes = _padded(problem_size)

    def work_items(self) -> list[Formula]:
        return [
            Formula(
                f"ceil_div(int({{}}), 1{' * int({})' * len(divisors)}) * {block}",
                [*map(_extent, (size, *divisors))],
            )
            for size, divisors, block in zip(self._sizes, self._divisors, self.block, strict=True)
        ]

    def block_counts(self, config: Config) -> list[int]:
        return [
            -(
                -int(evaluate(size, config))
                // math.prod(int(evaluate(it, config)) for it in divisors)
            )
            for size, divisors in zip(self._sizes, self._divisors, strict=True)
        ]


def _padded(problem_size: Any) -> list[Any]:
    sizes = as_list(problem_size)
    if not 1 <= len(sizes) <= 3:
        raise BadInputError(f"problem_size must have one to three dimensions, not {len(sizes)}")
    return [*sizes, 1, 1][:3]


def _size_along(problem_size: Callable[[Config], Any], axis: int) -> Callable[[Config], Any]:
    return lambda config: evaluate(_padded(problem_size(config))[axis], config)


@dataclass(frozen=True)
class Launch:
    """The fields are the arguments of `tune_kernel`."""

    kernel_name: str
    kernel_source: Any
    problem_size: Any
    arguments: Sequence[Any]
    tune_params: Config
    grid_div: Sequence[Any]
    block_size_names: Sequence[str] | None
    compiler_options: Sequence[str] | None
    defines: Config | None
    smem_args: Config | None
    cmem_args: Config | None

    def is_cuda(self) -> bool:
        return is_cuda(first_source(self.as_problem(most_threads=1), Params(self.tune_params)))

    def as_problem(self, most_threads: int) -> Problem:
        """It has no answer, and only the constraint that a block fits the device."""
        require_type("arguments", self.arguments, list | tuple, "a list")
        require_type("tune_params", self.tune_params, Mapping, "a dict")
        for name in self.tune_params:
            if name in (*_GRID_SIZE_NAMES, "time", self.kernel_name) or str(name).startswith(
                "nvml_"
            ):
                raise BadInputError(f"Hone cannot tune a parameter called {name}")
        grid = _Grid(self.problem_size, self.grid_div, self.block_size_names, self.tune_params)
        require_type("cmem_args", constants := self.cmem_args or {}, Mapping, "a dict")
        source, *others = as_list(self.kernel_source)
        plain = Problem(
            (lambda hone_config: _text_of(source(hone_config)))
            if callable(source)
            else _text_of(source),
            [*map(as_in_memory, self.arguments)],
            self.tune_params,
            grid.work_items(),
            grid.block,
            [f"{' * '.join(map(str, grid.block))} <= {most_threads}"],
            self.kernel_name,
            _device_options(self.compiler_options or ()),
            include_folders=[Path(it).parent for it in (source, *others) if _is_file_name(it)],
            shared_bytes=_shared_bytes(self.smem_args),
            symbols={name: as_in_memory(it) for name, it in constants.items()},
        )
        text = first_source(plain, Params(self.tune_params))
        for name in ("smem_args", "cmem_args"):
            if getattr(self, name) and not is_cuda(text):
                raise BadInputError(f"Hone cannot honour the argument {name} in OpenCL")
        return dataclasses.replace(
            plain, source=self._with_macros(plain.source, grid, "grid_size_" in text)
        )

    def _with_macros(self, source: Any, grid: _Grid, uses_grid_size: bool) -> Any:
        def text(hone_config: Config) -> str:
            lines = self._macro_lines(hone_config, grid, uses_grid_size)
            return "\n".join([*lines, source(hone_config) if callable(source) else source])

        return text if callable(source) or uses_grid_size or self.defines is not None else text({})

    def _macro_lines(self, config: Config, grid: _Grid, uses_grid_size: bool) -> list[str]:
        """What must follow the parameters' own macros, for those of Kernel Tuner."""
        if self.defines is None:
            macros = dict(zip(grid.block_names, grid.block, strict=True)) | {"kernel_tuner": 1}
            if uses_grid_size:
                macros.update(zip(_GRID_SIZE_NAMES, grid.block_counts(config), strict=True))
            lines = [
                f"#define {name} {it}"
                for name, it in macros.items()
                if name not in self.tune_params
            ]
            return [*lines, "#line 1"]
        lines = [f"#undef {name}" for name in self.tune_params]
        for name, given in self.defines.items():
            if not (isinstance(name, str) and name.isidentifier()):
                raise BadInputError(f"defines has {name!r}, which is no macro's name")
            value = given(dict(config)) if callable(given) else given
            if isinstance(given, str):
                value = re.sub(r"\w+", lambda word: str(config.get(word[0], word[0])), given)
            lines.append(f"#define {name} {value}".replace("\n", "\\\n"))
        return [*lines, "#line 1"]
