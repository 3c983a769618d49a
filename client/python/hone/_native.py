"""The C functions of libhone, which client/cpp/python_api.cc defines and explains."""

import ctypes
import operator
import os
import weakref
from collections.abc import Callable, Mapping
from ctypes import POINTER, c_bool, c_char_p, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any, NoReturn, get_args

from hone._errors import (
    BadInputError,
    Error,
    NoDaemonError,
    OpenClError,
    RefusedError,
    UncheckedError,
    require_type,
)
from hone._results import Objective

Workload = str | os.PathLike[str]

# The package is an installed tree of Hone too, with bin/, lib/ and share/.
PREFIX = Path(__file__).parent
# By the failing function's result.
ERRORS = dict(
    zip(
        range(-1, -6, -1),
        (BadInputError, NoDaemonError, UncheckedError, OpenClError, RefusedError),
        strict=True,
    )
)

_library = ctypes.CDLL(str(PREFIX / "lib/libhone.so.2"))


def _declare(name: str, *parameters: Any, result: Any = c_int64) -> Any:
    function = getattr(_library, f"hone_python_{name}")
    function.argtypes, function.restype = parameters, result
    return function


_text = _declare("text", result=c_char_p)
open_client = _declare(
    "open", c_void_p, c_void_p, c_void_p, c_bool, c_bool, c_bool, c_int64, c_bool
)
open_cuda_client = _declare("open_cuda", c_void_p, c_int64, c_bool, c_bool, c_bool, c_int64, c_bool)
close_client = _declare("close", c_void_p, result=None)
lookup = _declare("lookup", c_void_p, c_void_p, c_int64)
run = _declare("run", c_void_p, c_void_p, c_int64, c_void_p)
run_on_host = _declare("run_on_host", c_void_p, c_void_p, c_int64, c_void_p)
compute = _declare("compute", c_void_p, c_void_p, c_int64, c_void_p)
read_manifest = _declare("read_manifest", c_char_p)
describe = _declare("describe", c_void_p, c_void_p)
prepare = _declare("prepare", c_void_p, c_void_p, c_void_p, c_void_p, c_bool, c_bool)
resize_operation = _declare("resize_operation", c_void_p, c_void_p, c_void_p, c_void_p)
free_operation = _declare("free_operation", c_void_p, result=None)
run_operation = _declare("run_operation", c_void_p, c_void_p, c_int64, c_void_p)
refresh = _declare("refresh", c_void_p, c_void_p, c_int64, c_bool)
read_address = _declare("read_address", c_void_p)
free_address = _declare("free_address", c_void_p, result=None)
start_call = _declare("start_call", c_void_p, c_void_p, c_char_p, c_char_p, c_char_p)
next_response = _declare("next", c_void_p)
end_call = _declare("end_call", c_void_p, result=None)
attach = _declare("attach", c_void_p, c_void_p, c_char_p, c_char_p)
receive = _declare("receive", c_void_p, c_void_p)
send_piece = _declare("send_piece", c_void_p, c_int64, c_int64, c_void_p, c_size_t)
send_reply = _declare("send_reply", c_void_p, c_char_p, c_bool)
detach = _declare("detach", c_void_p, result=None)
free_attachment = _declare("free_attachment", c_void_p, result=None)
list_candidates = _declare("list_candidates", c_char_p, c_void_p, c_int64)


class Study(ctypes.Structure):
    """As PythonStudy."""

    _fields_ = (
        ("workload", c_char_p),
        ("objective", c_int64),
        ("size_count", c_int64),
        ("size_names", POINTER(c_char_p)),
        ("size_values", POINTER(c_int64)),
    )


class Names(ctypes.Structure):
    """As PythonNames."""

    _fields_ = (
        ("buffer_count", c_size_t),
        ("scalar_count", c_size_t),
        ("names", POINTER(c_char_p)),
        ("scalar_bytes", POINTER(c_size_t)),
    )


def text() -> str:
    """What the last call on this thread had to say."""
    return str(_text().decode(errors="replace"))


def checked(result: int) -> int:
    if result < 0:
        raise ERRORS.get(result, Error)(text())
    return result


class Handle:
    """Owns an object of libhone's, until `free` is called or the handle is collected."""

    def __init__(self, make: Any, free: Callable[[int], None], *arguments: object) -> None:
        made = c_void_p()
        checked(make(ctypes.byref(made), *arguments))
        self.address = made.value or 0
        self.free = weakref.finalize(self, free, self.address)
        # Other threads may still be using it then, and libhone stops its own threads at exit.
        self.free.atexit = False

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Client, Operation or Tuner cannot be copied or pickled; make a new one")


def encode(name: str) -> bytes:
    if not isinstance(name, str) or "\0" in name:
        raise BadInputError(f"{name!r} is not a valid name")
    return os.fsencode(name)


def encode_workload(workload: Workload) -> bytes:
    """A path object is never taken for a name."""
    if not isinstance(workload, os.PathLike):
        return encode(workload)
    path = os.fspath(workload)
    return encode(path if "/" in path else f"./{path}")


def whole_sizes(sizes: Mapping[str, int]) -> dict[str, int]:
    require_type("sizes", sizes, Mapping, "a dict")
    for name, value in sizes.items():
        if not hasattr(value, "__index__") or abs(operator.index(value)) >= 1 << 63:
            raise BadInputError(f"size {name} must be a whole number below 2^63, not {value!r}")
    return {name: operator.index(value) for name, value in sizes.items()}


def objective_number(objective: Objective) -> int:
    """As hone::Objective."""
    if objective not in (known := get_args(Objective)):
        raise BadInputError(f"unknown objective {objective!r}; expected {', '.join(known)}")
    return known.index(objective)
