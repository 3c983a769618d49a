"""Checks the application's buffers against what a plan needs."""

import difflib
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray
from pyopencl.array import Array

from hone._errors import BadInputError
from hone._protocol import Message, enum_word

# That of the widest OpenCL type. A CPU's driver uses a host pointer as it is.
ALIGNMENT = 128
DTYPES = {
    "char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4",
    "long": "i8", "ulong": "u8", "half": "f2", "float": "f4", "double": "f8",
}  # fmt: skip


def _host_address(memory: Any) -> int:
    return int(memory.get_host_array((1,), np.dtype("u1")).ctypes.data)


def _place(memory: cl.MemoryObjectHolder) -> tuple[int | None, int]:
    """Its allocation, which for a sub-buffer is its parent, and where it starts there.

    The host's memory counts as one allocation, None.
    """
    parent: Any = memory.get_info(cl.mem_info.ASSOCIATED_MEMOBJECT)
    allocation, start = (memory, 0) if parent is None else (parent, memory.offset)
    if allocation.flags & cl.mem_flags.USE_HOST_PTR:
        return None, _host_address(allocation) + start
    return allocation.int_ptr, start


def dtype_of(message: Message) -> np.dtype[Any]:
    """Of a Buffer or a Scalar."""
    return np.dtype(DTYPES[enum_word(message, "type")])


@dataclass(frozen=True)
class Layout:
    """One of a workload's buffers, at a study's sizes."""

    name: str
    role: str
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    size_bytes: int

    @staticmethod
    def read(buffer: Message) -> "Layout":
        role = enum_word(buffer, "role")
        return Layout(buffer.name, role, dtype_of(buffer), tuple(buffer.shape), buffer.size_bytes)

    def bad(self, why: str) -> BadInputError:
        return BadInputError(f"buffer {self.name} {why}")

    def check_array(self, dtype: np.dtype[Any], shape: tuple[int, ...]) -> None:
        """An array may also be flat, and extents of 1 do not count."""
        extents = [extent for extent in shape if extent != 1]
        allowed = ([extent for extent in self.shape if extent != 1], [math.prod(self.shape)])
        if dtype != self.dtype or extents not in allowed:
            raise self.bad(f"is {dtype}{list(shape)}, but must be {self.dtype}{list(self.shape)}")

    def memory_of(self, given: object, context: cl.Context) -> cl.MemoryObjectHolder:
        if isinstance(given, Array):
            self.check_array(given.dtype, given.shape)
            if not given.flags.c_contiguous or given.offset != 0:
                raise self.bad("must be in C order and start where its memory does; pass a copy")
            given = given.base_data
        if not isinstance(given, cl.MemoryObjectHolder):
            hint = "; `compute` takes NumPy arrays" if isinstance(given, np.ndarray) else ""
            raise self.bad(f"must be a PyOpenCL buffer or array, not {type(given).__name__}{hint}")
        if given.context != context:
            raise self.bad("belongs to another context")
        if given.size < self.size_bytes:
            needed = f"{self.dtype}{list(self.shape)} needs {self.size_bytes}"
            raise self.bad(f"has {given.size} bytes, but {needed}")
        if self.role != "in" and given.flags & cl.mem_flags.READ_ONLY:
            raise self.bad("is an output, but READ_ONLY")
        if self.role != "out" and given.flags & cl.mem_flags.WRITE_ONLY:
            raise self.bad("is an input, but WRITE_ONLY")
        allocation, start = _place(given)
        if allocation is None and start % ALIGNMENT != 0:
            raise self.bad(f"has host memory that is not aligned to {ALIGNMENT} bytes")
        return given

    def bytes_of(self, given: object) -> NDArray[np.uint8]:
        """A flat view of a NumPy array."""
        if not isinstance(given, np.ndarray):
            raise self.bad(f"must be a NumPy array, not {type(given).__name__}")
        self.check_array(given.dtype, given.shape)
        if not given.flags.c_contiguous:
            raise self.bad("must be in C order; pass a copy")
        if self.role != "in" and not given.flags.writeable:
            raise self.bad("is an output, but read-only")
        return np.asarray(given).reshape(-1).view(np.uint8)


def check_names(given: Collection[str], needed: Sequence[str], kind: str = "buffer") -> None:
    for name in given:
        if name not in needed:
            near = difflib.get_close_matches(name, needed, n=1)
            hint = f'did you mean "{near[0]}"?' if near else f"expected {', '.join(needed)}"
            raise BadInputError(f'unknown {kind} "{name}"; {hint}')
    for name in needed:
        if name not in given:
            raise BadInputError(f"{kind} {name} is missing")


def _sharing_error(a: Layout, b: Layout) -> BadInputError:
    return BadInputError(
        f"buffers {a.name} and {b.name} share memory, "
        "but plans are checked only with outputs of their own"
    )


def bind(
    layouts: Sequence[Layout], buffers: Mapping[str, object], context: cl.Context
) -> dict[str, cl.MemoryObjectHolder]:
    check_names(buffers, [layout.name for layout in layouts])
    memory = {layout.name: layout.memory_of(buffers[layout.name], context) for layout in layouts}
    places = [(layout, *_place(memory[layout.name])) for layout in layouts]
    for (a, a_allocation, a_start), (b, b_allocation, b_start) in combinations(places, 2):
        if (
            a_allocation == b_allocation
            and a_start < b_start + b.size_bytes
            and b_start < a_start + a.size_bytes
            and {a.role, b.role} != {"in"}
        ):
            raise _sharing_error(a, b)
    return memory


def bind_host(layouts: Sequence[Layout], buffers: Mapping[str, object]) -> list[NDArray[np.uint8]]:
    """The bytes of each buffer, in the plan's order."""
    check_names(buffers, [layout.name for layout in layouts])
    memory = [layout.bytes_of(buffers[layout.name]) for layout in layouts]
    for (a, a_bytes), (b, b_bytes) in combinations(zip(layouts, memory, strict=True), 2):
        if {a.role, b.role} != {"in"} and np.may_share_memory(a_bytes, b_bytes):
            raise _sharing_error(a, b)
    return memory
