"""NumPy's types as a manifest names them, and arrays as kernels have them."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyopencl import cltypes

from hone._errors import BadInputError
from hone._narrow_floats import NARROW_FLOATS
from hone._tune.kernel_source import usable_name

DType = np.dtype[Any]

PIECE_BYTES = 1 << 20
_NUMBERS: dict[str, DType] = {
    name: np.dtype(getattr(cltypes, name))
    for name in ("char", "uchar", "short", "ushort", "int", "uint", "long", "ulong")
} | {"half": np.dtype("f2"), "float": np.dtype("f4"), "double": np.dtype("f8")}
_NUMBER_NAMES = {dtype: name for name, dtype in _NUMBERS.items()}
# What C++ and CUDA call the same types.
_OTHER_SPELLINGS = {
    "bool": "uchar",
    "__half": "half",
    "long long": "long",
    "ulong long": "ulong",
    "size_t": "ulong",
    "ptrdiff_t": "long",
} | {
    f"{sign}int{8 * _NUMBERS[name].itemsize}_t": f"{sign}{name}"
    for sign in ("", "u")
    for name in ("char", "short", "int", "long")
}
# By the names of ml_dtypes' types, which NumPy lacks.
_NARROW_FLOATS = {it.name: name for name, it in NARROW_FLOATS.items()}


@dataclass(frozen=True)
class DataType:
    name: str  # In a manifest.
    native: DType  # The caller's type, in this machine's byte order.
    plain: DType  # The same bytes as a number, an array of numbers or a struct of those.
    alignment_bytes: int
    has_floats: bool
    structs: dict[str, dict[str, str]] = field(default_factory=dict)  # Those that `name` needs.


def declared_type(type_name: str) -> tuple[DType, int] | None:
    """The number type and the count of lanes, if this is one of the language's own types."""
    text = re.sub(r"\b(short|long) int$", r"\1", type_name.removeprefix("signed "))
    text = "uint" if text == "unsigned" else text.replace("unsigned ", "u")
    text = _OTHER_SPELLINGS.get(text.removeprefix("std "), text)
    match = re.fullmatch(r"([a-z]+)(2|3|4|8|16)?", text)
    return (_NUMBERS[match[1]], int(match[2] or 1)) if match and match[1] in _NUMBERS else None


def _is_native(dtype: DType) -> bool:
    return (
        all(_is_native(dtype[name].base) for name in dtype.names) if dtype.names else dtype.isnative
    )


def _vector_type(native: DType, lane: DType, count: int) -> DataType:
    name = _NUMBER_NAMES[lane] if count == 1 else f"cl_{_NUMBER_NAMES[lane]}{count}"
    plain = lane if count == 1 else np.dtype((lane, native.itemsize // lane.itemsize))
    return DataType(name, native, plain, native.itemsize, lane.kind == "f")


def _struct_type(subject: str, native: DType, name: str) -> DataType:
    members: dict[str, str] = {}
    structs: dict[str, dict[str, str]] = {}
    formats, offsets = [], []
    end_bytes, alignment_bytes, has_floats = 0, 1, False
    fields: Any = native.fields
    for k, member in enumerate(native.names or ()):
        dtype, offset = fields[member][:2]
        item = data_type(subject, dtype.base, f"{name}_{k}")
        offsets.append(end_bytes + -end_bytes % item.alignment_bytes)
        if offset != offsets[-1]:
            raise BadInputError(
                f"{subject} has its field {member} at byte {offset}, but OpenCL puts it at "
                f"{offsets[-1]}; give the dtype align=True or offsets, and a vector a type "
                "of pyopencl.cltypes"
            )
        own_name = usable_name(member) if re.fullmatch(r"[A-Za-z_]\w*", member) else f"field_{k}"
        members[own_name] = f"{item.name}[{math.prod(dtype.shape)}]" if dtype.shape else item.name
        formats.append((item.plain, dtype.shape))
        structs |= item.structs
        end_bytes = offset + dtype.itemsize
        alignment_bytes = max(alignment_bytes, item.alignment_bytes)
        has_floats |= item.has_floats
    if native.itemsize != (size_bytes := end_bytes + -end_bytes % alignment_bytes):
        raise BadInputError(
            f"{subject} has records of {native.itemsize} bytes, but OpenCL's have {size_bytes}; "
            f"give the dtype align=True, or itemsize={size_bytes}"
        )
    layout = {"names": [*members], "formats": formats, "offsets": offsets, "itemsize": size_bytes}
    plain = np.dtype(layout)  # type: ignore[call-overload]
    return DataType(name, native, plain, alignment_bytes, has_floats, structs | {name: members})


def data_type(subject: str, dtype: DType, struct_name: str) -> DataType:
    """`subject` is for errors, and `struct_name` is the name to give if the type is a struct."""
    native = dtype if _is_native(dtype) else dtype.newbyteorder("=")
    if native in _NUMBER_NAMES:
        return _vector_type(native, native, 1)
    if name := _NARROW_FLOATS.get(native.name):
        return DataType(name, native, np.dtype(f"u{native.itemsize}"), native.itemsize, True)
    if native.kind == "b":
        return _vector_type(native, _NUMBERS["uchar"], 1)
    if native in (np.dtype("c8"), np.dtype("c16")):
        return _vector_type(native, np.finfo(native).dtype, 2)
    if native in cltypes.vec_type_to_scalar_and_count:
        lane, count = cltypes.vec_type_to_scalar_and_count[native]
        return _vector_type(native, np.dtype(lane), count)
    if native.names:
        return _struct_type(subject, native, struct_name)
    raise BadInputError(f"{subject} holds {dtype}, for which kernels have no type")


def pieces(array: NDArray[Any], dtype: DType) -> Iterator[NDArray[np.uint8]]:
    """The bytes of the array as that type, in row-major order. Each piece replaces the last."""
    count = max(1, PIECE_BYTES // dtype.itemsize)
    piece = np.zeros(min(count, array.size), dtype)  # So a struct's padding is always zeros.
    for values in np.nditer(array, ("external_loop", "buffered"), order="C", buffersize=count):
        part = piece[: np.size(values)]
        np.copyto(part, values, casting="unsafe")
        yield part.view(np.uint8)


def as_plain(array: NDArray[Any], kind: DataType) -> NDArray[Any]:
    """The array as a `.npy` file of a workload has it, with a last extent for a vector's lanes."""
    return np.ascontiguousarray(array, kind.native).view(kind.plain)


def from_plain(array: NDArray[Any], kind: DataType, shape: tuple[int, ...]) -> NDArray[Any]:
    return array.reshape(-1).view(np.uint8).view(kind.native).reshape(shape)


def numbers_of(value: Any) -> list[int | float]:
    """The numbers of a scalar, a vector or a struct, in order."""
    value = np.asarray(value)
    if value.shape:
        return [number for item in value for number in numbers_of(item)]
    if value.dtype.names:
        _, count = cltypes.vec_type_to_scalar_and_count.get(value.dtype, (None, None))
        return [number for name in value.dtype.names[:count] for number in numbers_of(value[name])]
    number = value.item()
    return [number.real, number.imag] if isinstance(number, complex) else [+number]
