"""Digests a program's functions and data, so that the daemon can tell when they have changed."""

import functools
import hashlib
import sys
import types
from collections.abc import Iterator, Mapping
from numbers import Number
from typing import Any

import numpy as np

from hone._tune.data_types import pieces

MOST_DEPTH = 32
MOST_OBJECTS = 100_000


def _is_library(thing: object) -> bool:
    module = sys.modules.get(getattr(thing, "__module__", None) or "")
    path = getattr(module, "__file__", None) or ""
    is_standard = (
        module is not None and module.__name__.partition(".")[0] in sys.stdlib_module_names
    )
    return is_standard or "site-packages" in path or "dist-packages" in path


def _names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names_in(constant)


def _used_by(function: types.FunctionType) -> Iterator[object]:
    """Its code, and the values that it can reach by name, in its own modules too."""
    yield function.__code__
    yield function.__defaults__, function.__kwdefaults__
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:
            continue  # The variable has no value yet.
    names = [*_names_in(function.__code__)]
    for name in names:
        yield (value := function.__globals__.get(name))
        if isinstance(value, types.ModuleType):
            yield from (vars(value).get(member) for member in names)


class Digest:
    """One digest of the code in some objects, and one that adds their arrays and other values."""

    def __init__(self, *things: object) -> None:
        self._code = hashlib.sha256()
        self._data = hashlib.sha256()
        self._seen: dict[int, object] = {}  # Keeps each alive, so that no other gets its id.
        self._add(things, 0)
        self.code = self._code.hexdigest()[:32]
        self.whole = self.code + self._data.hexdigest()[:32]

    def _add(self, thing: Any, depth: int) -> None:
        if isinstance(thing, Number | str | bytes | np.generic | None):
            self._data.update(repr(thing).encode(errors="replace") + b"\0")
        elif id(thing) not in self._seen and depth < MOST_DEPTH and len(self._seen) < MOST_OBJECTS:
            self._seen[id(thing)] = thing
            for part in self._parts(thing):
                self._add(part, depth + 1)

    def _parts(self, thing: Any) -> Iterator[object]:
        """Digests what is the thing's own, and gives the things that it holds."""
        if isinstance(thing, np.ndarray):
            yield str(thing.dtype), thing.shape
            if thing.size and not thing.dtype.hasobject:
                for piece in pieces(np.asarray(thing), thing.dtype):
                    self._data.update(piece.data)
        elif isinstance(thing, types.CodeType):
            constants = [it for it in thing.co_consts if isinstance(it, Number | str | tuple)]
            self._code.update(
                thing.co_code + ascii((thing.co_names, thing.co_varnames, constants)).encode()
            )
            yield thing.co_consts
        elif isinstance(thing, Mapping):
            yield from thing.items()
        elif isinstance(thing, list | tuple):
            yield from thing
        elif isinstance(thing, set | frozenset):
            yield sorted(map(repr, thing))
        elif isinstance(thing, functools.partial):
            yield thing.func, thing.args, thing.keywords
        elif isinstance(thing, types.MethodType):
            yield thing.__func__, thing.__self__
        elif isinstance(thing, types.FunctionType) and not _is_library(thing):
            yield from _used_by(thing)
        elif isinstance(thing, type) and not _is_library(thing):
            yield thing.__bases__, [it for it in vars(thing).values() if callable(it)]
        elif not _is_library(type(thing)):
            yield type(thing), getattr(thing, "__dict__", None)
        elif callable(thing):
            self._code.update(ascii(getattr(thing, "__name__", type(thing).__name__)).encode())
            yield getattr(thing, "__wrapped__", None)
