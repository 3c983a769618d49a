"""What a program asks `hone.tune` to tune, as it gave it."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, SupportsIndex

from hone._tune.functions import AnyFunction


@dataclass(frozen=True)
class Formula:
    """An expression in which each `{}` stands for one of the parts."""

    template: str
    parts: Sequence["Extent"]


Source = str | os.PathLike[str] | Callable[..., str]
Extent = SupportsIndex | str | AnyFunction | Formula
Grid = Extent | Sequence[Extent]
Constraint = str | AnyFunction


@dataclass(frozen=True)
class Problem:
    """The fields are the arguments of `hone.tune`."""

    source: Source
    arguments: Mapping[str, Any] | Sequence[Any]
    params: Mapping[str, Iterable[Any]]
    global_size: Grid
    local_size: Grid | None = None
    constraints: Sequence[Constraint] = ()
    kernel: str | None = None
    options: Sequence[str] = ()
    answer: Any = None
    compare: AnyFunction | None = None
    generator: AnyFunction | None = None
    outputs: Sequence[str | int] = ()  # Names or positions, as in `scratch`.
    scratch: Sequence[str | int] = ()
    atol: float | None = None
    rtol: float | None = None
    flops: int | str | None = None
    include_folders: Sequence[Path] = ()
    shared_bytes: Extent | None = None
    symbols: Mapping[str, Any] = field(default_factory=dict)
