"""Writes a problem's parameters, constraints, grid and source as a manifest's strategy."""

import itertools
import math
import os
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np

from hone import _native
from hone._errors import BadInputError, require_type
from hone._reading import Record
from hone._tune.functions import Function, takes_one_dict
from hone._tune.kernel_source import Includes, read_source_file
from hone._tune.problem import Extent, Formula, Grid, Problem, Source
from hone._tune.tables import MOST_ROWS, Literal, Rows, Tables
from hone._tune.workload_folder import WorkloadFiles

MOST_VARIANT_BYTES = 16 << 20
MOST_SOURCE_TRIES = 1000


def _literal(name: str, value: Any) -> Literal:
    if isinstance(value, Integral | np.bool_):
        return int(value)
    if isinstance(value, Real) and not math.isfinite(value):
        raise BadInputError(f"parameter {name} has the value {value}, which is no macro's")
    return float(str(value)) if isinstance(value, float | np.floating) else str(value)


class Params:
    """Each parameter's distinct values, as the program gave them and as a manifest has them."""

    def __init__(self, given: Mapping[str, Iterable[Any]]) -> None:
        require_type("params", given, Mapping, "a dict of lists")
        self._by_literal: dict[str, dict[Literal, Any]] = {}
        for name, values in given.items():
            require_type("a parameter's name", name, str, "a string")
            if isinstance(values, str | bytes) or not isinstance(values, Iterable):
                raise BadInputError(f"parameter {name} needs a list of values, not {values!r}")
            own = self._by_literal[name] = {}
            for count, value in enumerate(values):
                if count >= MOST_ROWS:
                    raise BadInputError(f"parameter {name} has more than {MOST_ROWS:,} values")
                own.setdefault(
                    _literal(name, value), value.item() if isinstance(value, np.generic) else value
                )
            if not own:
                raise BadInputError(f"parameter {name} has no values")
        self.literals = {name: [*own] for name, own in self._by_literal.items()}
        self.values = {name: [*own.values()] for name, own in self._by_literal.items()}

    def literals_of(self, texts: Mapping[str, str]) -> dict[str, Literal]:
        """From the macros' texts, as the daemon gives them."""
        return {
            name: text
            if (text := texts[name]) in own
            else int(text)
            if text.lstrip("-").isdigit()
            else float(text)
            for name, own in self._by_literal.items()
        }

    def values_of(self, texts: Mapping[str, str]) -> dict[str, Any]:
        return {name: self._by_literal[name][it] for name, it in self.literals_of(texts).items()}


def split_options(options: Iterable[str]) -> tuple[str, list[Path]]:
    """Gives the options that the driver gets, and the folders that `-I` names."""
    kept, folders = [], []
    for option in options:
        require_type("each build option", option, str, "a string")
    lexer = shlex.shlex(" ".join(options), posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""
    try:
        for word in lexer:
            if word.startswith("-I"):
                folders.append(Path(word[2:] or next(lexer, ".")))
            else:
                name, equals, value = word.partition("=")
                kept.append(f'{name}{equals}"{value}"' if " " in value else word)
    except ValueError as error:
        raise BadInputError(f"cannot read the build options: {error}") from None
    return " ".join(kept), folders


def _source_text(source: Source, includes: Includes) -> str:
    if isinstance(source, os.PathLike):
        return includes.gather(read_source_file(Path(source)), Path(source).parent)
    if not isinstance(source, str):
        raise BadInputError(f"the source must be a string or a path, not {type(source).__name__}")
    return includes.gather(source.removeprefix("\ufeff"))


def _includes_of(problem: Problem) -> Includes:
    return Includes([*split_options(problem.options)[1], *problem.include_folders, Path()])


def first_source(problem: Problem, params: Params) -> str:
    """Some candidate's source with its includes, from which to read the kernel's signature."""
    includes, source = _includes_of(problem), problem.source
    if callable(source):
        takes_dict = takes_one_dict(source, params.values)
        generate = source if takes_dict else Function("source", source, params.values)
        errors = []
        # Constraints may name the kernel's arguments, so the valid candidates are not known yet.
        for values in itertools.islice(
            itertools.product(*params.values.values()), MOST_SOURCE_TRIES
        ):
            try:
                source = generate(dict(zip(params.values, values, strict=True)))
                break
            except Exception as error:
                errors.append(error)
        else:
            raise errors[0]
    return "\n".join([_source_text(source, includes), *includes.files.values()])


class Space:
    """A strategy without its kernel's name and arguments, and the files that it names.

    Args:
        scalars: What a function may take besides the parameters.
        name_sizes: Rewrites an expression of the program's as one of a manifest.
    """

    def __init__(
        self,
        problem: Problem,
        params: Params,
        sizes: Mapping[str, int],
        scalars: Mapping[str, Any],
        name_sizes: Callable[[str], str],
        language: str,
    ) -> None:
        self._name_sizes = name_sizes
        written = [name_sizes(it) for it in problem.constraints if isinstance(it, str)]
        strategy: Record = {
            "name": "kernel",
            "source": "kernel.cu" if language == "cuda" else "kernel.cl",
            "options": split_options(problem.options)[0],
            "constraints": written,
            "params": params.literals,
        }
        self._tables = tables = Tables(
            params.values, params.literals, scalars, lambda: _list_rows(strategy, sizes, language)
        )
        tabulated = [tables.constraint(it) for it in problem.constraints if not isinstance(it, str)]
        self.grid = {"global": self._grid("global_size", problem.global_size)}
        if problem.local_size is not None:
            self.grid["local"] = self._grid("local_size", problem.local_size)
        self.shared = []  # The launch's argument for dynamic shared memory, if it has any.
        if language != "cuda" and (problem.symbols or problem.shared_bytes is not None):
            raise BadInputError("shared_bytes and symbols are for CUDA, and the source is OpenCL")
        if problem.shared_bytes is not None:
            self.shared = [
                f"local(max(1, {self._extents('shared_bytes', problem.shared_bytes)[0]}))"
            ]
        includes = _includes_of(problem)
        variant, source = self._variants(problem.source, includes)
        self.strategy = strategy | {"constraints": written + tabulated} | variant
        self.texts = {strategy["source"]: source} | includes.files
        self.tables = tables.arrays
        self.taken_scalars = tables.taken_scalars

    def _grid(self, role: str, grid: Grid) -> list[str]:
        if isinstance(grid, list | tuple) or (isinstance(grid, np.ndarray) and grid.ndim):
            return [text for extent in grid for text in self._extents(role, extent)]
        return self._extents(role, grid)  # type: ignore[arg-type]

    def _extents(self, role: str, extent: Extent) -> list[str]:
        def as_numbers(result: Any) -> Sequence[float]:
            numbers = np.atleast_1d(result)
            if (
                numbers.ndim > 1
                or numbers.dtype.kind not in "iuf"
                or not np.isfinite(numbers).all()
            ):
                raise BadInputError(f"{role} must be made of numbers, not {result!r}")
            return [*numbers]

        if isinstance(extent, str):
            return [self._name_sizes(extent)]
        if isinstance(extent, Formula):
            return [extent.template.format(*(self._extents(role, it)[0] for it in extent.parts))]
        if callable(extent):
            return self._tables.expressions(role, extent, as_numbers)
        return [str(int(it) if it % 1 == 0 else it) for it in as_numbers(extent)]

    def _variants(self, source: Source, includes: Includes) -> tuple[Record, str]:
        if not callable(source):
            return {}, _source_text(source, includes)
        positions: dict[str, int] = {}
        total_bytes = 0

        def position_of(given: Any) -> list[int]:
            nonlocal total_bytes
            if (text := _source_text(given, includes)) not in positions:
                if (total_bytes := total_bytes + len(text)) > MOST_VARIANT_BYTES:
                    raise BadInputError(
                        "the distinct sources that the function gives exceed the limit of 16 MiB; "
                        "let macros make some of the differences"
                    )
                positions[text] = len(positions)
            return [positions[text]]

        (variant,) = self._tables.expressions("source", source, position_of)
        return {"variant": variant} if len(positions) > 1 else {}, "\n#pragma hone variant\n".join(
            positions
        )


def _list_rows(strategy: Record, sizes: Mapping[str, int], language: str) -> Rows | None:
    """Has libhone list the candidates that the strategy's constraints allow."""
    launch = {"kernel": "unused", "global": [1], "args": ["hone_output"]}
    manifest = {
        "name": "listing",
        "language": language,
        "sizes": sizes,
        "buffers": {"hone_output": {"type": "int", "shape": [1], "role": "out"}},
        "strategies": [strategy | {"launches": [launch]}],
    }
    most_rows = min(MOST_ROWS, math.prod(map(len, strategy["params"].values())))
    rows = np.empty((most_rows, len(strategy["params"])), np.uint32)
    with WorkloadFiles(manifest, {strategy["source"]: ""}).in_temporary_folder() as path:
        count = _native.checked(
            _native.list_candidates(os.fsencode(path), rows.ctypes.data, most_rows)
        )
    return rows[:count] if count <= most_rows else None
