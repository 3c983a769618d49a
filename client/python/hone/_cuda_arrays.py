"""Reads other libraries' CUDA arrays and streams. It imports none of those libraries."""

import ctypes
import math
import sys
from collections.abc import Iterable
from ctypes import POINTER, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from typing import Any

import numpy as np

from hone._errors import BadInputError
from hone._layouts import Layout

ALIGNMENT_BYTES = 128  # What libhone asks of a pointer.
_DLPACK_CUDA_DEVICES = (2, 13)  # A GPU's memory, and managed memory.
_DLPACK_DEFAULT_STREAM = 1
_DLPACK_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
_DLPACK_TYPES = {6: "bool", 10: "float8_e4m3fn", 12: "float8_e5m2"}

_pointer_in = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Tensor(ctypes.Structure):
    """As DLPack's DLTensor."""

    _fields_ = (
        ("data", c_uint64),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("rank", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


def _is_torch_tensor(given: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(given, torch.Tensor)


def stream_of(given: Any, arrays: Iterable[object], device: int) -> int:
    """The handle of a stream, or with None that of the current one of the arrays' library."""
    if given is None:
        for each in arrays:
            if _is_torch_tensor(each):
                return int(sys.modules["torch"].cuda.current_stream(device).cuda_stream)
            if (cupy := sys.modules.get("cupy")) and isinstance(each, cupy.ndarray):
                return int(cupy.cuda.get_current_stream(device).ptr)
        return 0
    if hasattr(given, "__cuda_stream__"):
        return int(given.__cuda_stream__()[1])
    handle = getattr(given, "cuda_stream", getattr(given, "ptr", given))
    if isinstance(handle, int) and not isinstance(handle, bool) and 0 <= handle < 1 << 64:
        return handle
    raise BadInputError(f"the stream must be a CUDA stream or its handle, not {given!r}")


def _check_elements(layout: Layout, type_name: str, shape: tuple[int, ...]) -> None:
    if layout.dtype.names:  # No tensor holds structs, so any with their bytes will do.
        bits = "".join(filter(str.isdigit, type_name.partition("_")[0])) or "8"
        if (size_bytes := math.prod(shape) * int(bits) // 8) != layout.size_bytes:
            raise layout.bad(f"has {size_bytes} bytes, but must have {layout.size_bytes}")
        return
    wanted = layout.narrow_float.name if layout.narrow_float else layout.dtype.name
    if type_name.startswith("complex") and f"float{int(type_name[7:]) // 2}" == wanted:
        type_name, shape = wanted, (*shape, 2)
    if {"bool": "uint8"}.get(type_name, type_name) != wanted:
        raise layout.bad(f"holds {type_name}, but must hold {wanted}")
    try:
        layout.check_array(layout.dtype, shape)
    except BadInputError:
        raise layout.bad(
            f"has the shape {list(shape)}, but must have {list(layout.shape)}"
        ) from None


def _is_in_c_order(shape: list[int], strides: list[int]) -> bool:
    return all(
        extent == 1 or stride == math.prod(shape[k + 1 :])
        for k, (extent, stride) in enumerate(zip(shape, strides, strict=True))
    )


def _read_dlpack(layout: Layout, given: Any, stream: int) -> int:
    if not hasattr(given, "__dlpack__") or given.__dlpack_device__()[0] not in _DLPACK_CUDA_DEVICES:
        hint = "; `compute` takes NumPy arrays" if isinstance(given, np.ndarray) else ""
        raise layout.bad(f"must be an array on a GPU, not {type(given).__name__}{hint}")
    # The producer makes the stream wait for its own work. The capsule frees what it holds.
    capsule = given.__dlpack__(stream=stream or _DLPACK_DEFAULT_STREAM)
    tensor = _Tensor.from_address(_pointer_in(capsule, b"dltensor"))
    shape = tensor.shape[: tensor.rank]
    if (key := (tensor.code, tensor.bits, tensor.lanes, *shape)) not in layout.accepted_tensors:
        type_name = (
            _DLPACK_TYPES.get(tensor.code)
            or f"{_DLPACK_KINDS.get(tensor.code, 'unknown')}{tensor.bits}"
        )
        _check_elements(
            layout, type_name, (*shape, tensor.lanes) if tensor.lanes > 1 else (*shape,)
        )
        layout.accepted_tensors.add(key)
    if tensor.strides and not _is_in_c_order(shape, tensor.strides[: tensor.rank]):
        raise layout.bad(
            "is strided, but plans are checked only in C order; pass a contiguous copy"
        )
    return int(tensor.data + tensor.byte_offset)


def start_of(layout: Layout, given: Any, stream: int) -> int:
    """Checks an array, and gives the address of its first element."""
    if _is_torch_tensor(given):  # Its own methods take a tenth of DLPack's time.
        if (key := (given.dtype, given.shape)) not in layout.accepted_tensors:
            _check_elements(layout, str(given.dtype).removeprefix("torch."), (*given.shape,))
            layout.accepted_tensors.add(key)
        if not given.is_cuda:
            raise layout.bad(f"must be on a GPU, not on {given.device}")
        if not given.is_contiguous() or given.is_conj() or given.is_neg():
            raise layout.bad(
                "is strided, but plans are checked only in C order; pass .contiguous()"
            )
        return int(given.data_ptr())
    return _read_dlpack(layout, given, stream)


def split_offset(layout: Layout, start: int) -> tuple[int, int]:
    """An aligned pointer for the kernel, and the number of items from there to the data."""
    if not layout.takes_offset:
        return start, 0
    item_bytes = layout.item.itemsize
    offset = next(
        (k for k in range(ALIGNMENT_BYTES) if (start - k * item_bytes) % ALIGNMENT_BYTES == 0), 0
    )
    return start - offset * item_bytes, offset
