"""Checks what libhone cannot see of the application's values: their types, shapes and order."""

import math
import re
import struct
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray
from pyopencl.array import Array

from hone._errors import BadInputError
from hone._narrow_floats import NARROW_FLOATS


def _numbers_in(dtype: np.dtype[Any], start: int = 0) -> Iterator[tuple[int, np.dtype[Any]]]:
    """The offset and the type of each number in a record."""
    if dtype.names and dtype.fields:
        for name in dtype.names:
            yield from _numbers_in(dtype.fields[name][0], start + dtype.fields[name][1])
    elif dtype.subdtype:
        for k in range(math.prod(dtype.shape)):
            yield from _numbers_in(dtype.base, start + k * dtype.base.itemsize)
    else:
        yield start, dtype


def _record_dtype(record: dict[str, Any]) -> np.dtype[Any]:
    fields = record["fields"]
    return np.dtype(
        {
            "names": [it["name"] or "lanes" for it in fields],
            "formats": [(it["dtype"], (it["count"],) if it["count"] > 1 else ()) for it in fields],
            "offsets": [it["offset_bytes"] for it in fields],
            "itemsize": record["size_bytes"],
        }
    )


class Layout:
    """One of a workload's buffers or scalars at a study's sizes, from libhone's description."""

    def __init__(self, described: dict[str, Any], kind: str) -> None:
        self.kind = kind  # "buffer" or "scalar".
        self.name: str = described["name"]
        self.role: str = described["role"]  # "in", "out" or "inout".
        self.size_bytes: int = described["size_bytes"]
        self.is_constant: bool = described["constant"]
        self.is_partial: bool = described["partial"]
        self.takes_offset: bool = described["takes_offset"]
        self.image: list[int] | None = described["image"]  # The channels' order and type.
        self.on_buffer: bool = described.get("on_buffer", False)
        # An array of vectors has their lanes as its last extent, and one of structs has records.
        self.dtype: np.dtype[Any] = np.dtype(described["dtype"])
        self.element_shape: tuple[int, ...] = (*described["shape"],)  # A struct counts as bytes.
        self.shape = self.element_shape
        record = described["record"]
        self.item = _record_dtype(record) if record else self.dtype
        self.item_shape = self.shape[:-1] if record else self.shape
        self.type_name: str = record["name"] if record else described["type"]
        if record and record["fields"][0]["name"]:
            self.dtype, self.shape = self.item, self.item_shape
        # A struct's members as the manifest has them, which may each be several fields.
        names = (re.split(r"[.[]", it["name"])[0] for it in record["fields"]) if record else ()
        self._members = [*dict.fromkeys(names)]
        self._item_dtypes = {self.item}  # Those that are known to have the layout of `item`.
        self._accepted = {(self.dtype, self.shape)}
        # For a float that NumPy lacks, `dtype` is that of its bits.
        self.narrow_float = NARROW_FLOATS.get(described["type"])
        self.accepted_tensors: set[object] = set()  # The types and shapes that have been checked.

    def bad(self, why: str) -> BadInputError:
        return BadInputError(f"{self.kind} {self.name} {why}")

    def _is_item(self, dtype: np.dtype[Any]) -> bool:
        if dtype not in self._item_dtypes:
            has_fields = {*_numbers_in(self.item)} <= {*_numbers_in(dtype)}
            shared = [name for name in dtype.names or () if name in self._members]
            in_order = shared == sorted(shared, key=self._members.index)
            if dtype.itemsize != self.item.itemsize or not has_fields or not in_order:
                return False
            self._item_dtypes.add(dtype)
        return True

    def check_array(self, dtype: np.dtype[Any], shape: tuple[int, ...]) -> None:
        """An array may also be flat, and extents of 1 do not count."""
        if (dtype, shape) in self._accepted:
            return
        is_item = self._is_item(dtype)
        wanted = self.item_shape if is_item else self.shape
        extents = [extent for extent in shape if extent != 1]
        allowed = ([extent for extent in wanted if extent != 1], [math.prod(wanted)])
        if not (is_item or dtype == self.dtype) or extents not in allowed:
            raise self.bad(f"is {dtype}{list(shape)}, but must be {self.dtype}{list(self.shape)}")
        self._accepted.add((dtype, shape))

    def memory_of(self, given: object) -> tuple[int, int]:
        """The cl_mem and the first element of a PyOpenCL array, buffer, or buffer and offset."""
        offset = 0
        if isinstance(given, Array):
            self.check_array(given.dtype, given.shape)
            offset, rest = divmod(given.offset, self.item.itemsize)
            if not given.flags.c_contiguous or rest or (offset and not self.takes_offset):
                start = "at an element" if self.takes_offset else "where its memory does"
                raise self.bad(f"must be in C order and start {start}; pass a copy")
            given = given.base_data
        elif isinstance(given, tuple) and len(given) == 2:
            given, offset = given
            if isinstance(given, Array):
                raise self.bad("is an array with an offset; pass a slice of the array")
            if not isinstance(offset, int | np.integer) or not 0 <= offset < 1 << 63:
                raise self.bad(f"has the offset {offset!r}, which is not an element's index")
        if not isinstance(given, cl.MemoryObjectHolder):
            hint = "; `compute` takes NumPy arrays" if isinstance(given, np.ndarray) else ""
            raise self.bad(f"must be a PyOpenCL buffer or array, not {type(given).__name__}{hint}")
        return given.int_ptr, offset

    def host_array(self, given: object) -> NDArray[Any]:
        if not isinstance(given, np.ndarray):
            raise self.bad(f"must be a NumPy array, not {type(given).__name__}")
        self.check_array(given.dtype, given.shape)
        if not given.flags.c_contiguous:
            raise self.bad("must be in C order; pass a copy")
        if self.role != "in" and not given.flags.writeable:
            raise self.bad("is an output, but read-only")
        return given

    def packer(self) -> Callable[[Any], bytes]:
        """A function that gives a scalar's bytes, or raises one of PACKING_ERRORS."""
        if self.narrow_float and not self.item.names:
            return self.narrow_float.pack
        if not self.item.names:
            pack_number = struct.Struct(_number_format(self.item)).pack
            if self.item.kind == "f":
                return pack_number
            return lambda value: pack_number(bool(value) if type(value) is np.bool_ else value)
        numbers = [(at, struct.Struct(_number_format(it))) for at, it in _numbers_in(self.item)]

        def pack(value: Any) -> bytes:
            if isinstance(value, np.ndarray | np.void) and value.dtype.names:
                if value.size == 1 and self._is_item(value.dtype):
                    return bytes(value.tobytes())
                value = {name: value[name] for name in value.dtype.names}
            if isinstance(value, Mapping):
                if value.keys() != {*self._members}:
                    raise ValueError("it has other members")
                value = [value[name] for name in self._members]
            packed = bytearray(self.size_bytes)
            for (at, number), each in zip(numbers, _flatten(value), strict=True):
                number.pack_into(packed, at, each)
            return bytes(packed)

        return pack


PACKING_ERRORS = (struct.error, OverflowError, TypeError, ValueError)


def _number_format(dtype: np.dtype[Any]) -> str:
    return "=" + {"l": "q", "L": "Q"}.get(dtype.char, dtype.char)


def _flatten(value: Any) -> list[Any]:
    if isinstance(value, np.ndarray | np.void) and value.dtype.names:
        # PyOpenCL's vectors of three lanes have a field for their padding.
        value = [value[name] for name in value.dtype.names if not name.startswith("padding")]
    elif isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [number for part in value for number in _flatten(part)]
    return [value]
