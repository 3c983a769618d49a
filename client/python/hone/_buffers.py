"""Checks what libhone cannot see of the application's arrays: their types, shapes and order."""

import difflib
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray
from pyopencl.array import Array

from hone._errors import BadInputError, require_type


@dataclass(frozen=True)
class Layout:
    """One of a workload's buffers, at a study's sizes."""

    name: str
    role: str  # "in", "out" or "inout".
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    size_bytes: int

    def bad(self, why: str) -> BadInputError:
        return BadInputError(f"buffer {self.name} {why}")

    def check_array(self, dtype: np.dtype[Any], shape: tuple[int, ...]) -> None:
        """An array may also be flat, and extents of 1 do not count."""
        if dtype == self.dtype and shape == self.shape:
            return
        extents = [extent for extent in shape if extent != 1]
        allowed = ([extent for extent in self.shape if extent != 1], [math.prod(self.shape)])
        if dtype != self.dtype or extents not in allowed:
            raise self.bad(f"is {dtype}{list(shape)}, but must be {self.dtype}{list(self.shape)}")

    def memory_of(self, given: object) -> int:
        """The cl_mem of a PyOpenCL buffer or array."""
        if isinstance(given, Array):
            self.check_array(given.dtype, given.shape)
            if not given.flags.c_contiguous or given.offset != 0:
                raise self.bad("must be in C order and start where its memory does; pass a copy")
            given = given.base_data
        if not isinstance(given, cl.MemoryObjectHolder):
            hint = "; `compute` takes NumPy arrays" if isinstance(given, np.ndarray) else ""
            raise self.bad(f"must be a PyOpenCL buffer or array, not {type(given).__name__}{hint}")
        return given.int_ptr

    def host_array(self, given: object) -> NDArray[Any]:
        if not isinstance(given, np.ndarray):
            raise self.bad(f"must be a NumPy array, not {type(given).__name__}")
        self.check_array(given.dtype, given.shape)
        if not given.flags.c_contiguous:
            raise self.bad("must be in C order; pass a copy")
        if self.role != "in" and not given.flags.writeable:
            raise self.bad("is an output, but read-only")
        return given


def check_names(given: Mapping[str, object], needed: Collection[str], kind: str = "buffer") -> None:
    require_type(f"the {kind}s", given, Mapping, "a dict, by name")
    for name in given:
        if name not in needed:
            near = difflib.get_close_matches(str(name), needed, n=1)
            hint = f'did you mean "{near[0]}"?' if near else f"expected {', '.join(needed)}"
            raise BadInputError(f'unknown {kind} "{name}"; {hint}')
    for name in needed:
        if name not in given:
            raise BadInputError(f"{kind} {name} is missing")
