"""Matches a program's arrays and scalars with a kernel's parameters."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray
from pyopencl import cltypes

from hone._errors import BadInputError, require_type
from hone._tune.data_types import DataType, DType, data_type, declared_type
from hone._tune.kernel_source import KernelParameter, usable_name

# Arrays, and scalars as Python's numbers or NumPy's records, by the names of the parameters.
Values = dict[str, Any]
Shape = tuple[int, ...]


def read_only(value: Any) -> Any:
    """A view through which an array cannot be changed. Anything else is given as it is."""
    if not isinstance(value, np.ndarray):
        return value
    view = value.view(np.ndarray)
    view.flags.writeable = False
    return view


def size_name(array: str, axis: int) -> str:
    return f"{array}_shape_{axis}"


def name_sizes(expression: str, shapes: Mapping[str, Shape]) -> str:
    """Replaces `x.shape[0]` and `x.size` in an expression with the names of sizes."""

    def replace(match: re.Match[str]) -> str:
        if (name := usable_name(match[1])) not in shapes:
            return match[0]
        extents = [size_name(name, axis) for axis in range(len(shapes[name]))]
        if match[2] is None:
            return f"({' * '.join(extents) or 1})"
        if -len(extents) <= int(match[2]) < len(extents):
            return extents[int(match[2])]
        raise BadInputError(f"{match[0]} is beyond the {len(extents)} dimensions of {name}")

    return re.sub(r"\b(\w+)\.(?:size\b|shape\[(-?\d+)\])", replace, expression)


class KernelArguments:
    """The types of a kernel's arguments, as the values that it is tuned on define them."""

    def __init__(
        self,
        parameters: Sequence[KernelParameter] | None,
        given: Mapping[str, Any] | Sequence[Any],
        symbols: Mapping[str, Any] | None = None,
    ) -> None:
        if not isinstance(given, Mapping):
            require_type("arguments", given, list | tuple, "a dict, a list or a tuple")
        if parameters is None:
            names = given if isinstance(given, Mapping) else [f"arg{k}" for k in range(len(given))]
            parameters = [KernelParameter(usable_name(name)) for name in names]
        self.parameters = {parameter.name: parameter for parameter in parameters}
        named = self._name((), given) if isinstance(given, Mapping) else self._name(given, {})
        # A symbol is an input after the kernel's own parameters, under a name of its own.
        self.symbols: dict[str, str] = {}
        require_type("symbols", symbols := symbols or {}, Mapping, "a dict of arrays")
        for variable, value in symbols.items():
            name = usable_name(str(variable).rpartition(":")[2])
            while name in self.parameters:
                name += "_"
            self.parameters[name] = KernelParameter(name, is_pointer=True, is_const=True)
            self.symbols[name] = variable
            named[name] = np.atleast_1d(value) if isinstance(value, np.generic) else value
        self.arrays: dict[str, DataType] = {}
        self.scalars: dict[str, DataType] = {}
        self.texts: dict[str, str] = {}  # Arguments that are written as in a manifest.
        self.omitted = [name for name in self.parameters if name not in named]
        for name, value in named.items():
            if isinstance(value, str | cl.LocalMemory):
                self.texts[name] = value if isinstance(value, str) else f"local({value.size})"
            elif self._is_array(name, value):
                self.arrays[name] = self.array_type(name, value.dtype)
        for name, value in named.items():
            if name not in self.arrays and name not in self.texts:
                self.scalars[name] = self._scalar_type(name, value)
        for name in self.omitted:
            parameter = self.parameters[name]
            if parameter.is_const or (
                not parameter.is_pointer and declared_type(parameter.type_name)
            ):
                raise BadInputError(f"argument {name} is missing")
        self.values = self._convert(named)

    def read(self, positional: Sequence[Any], keywords: Mapping[str, Any]) -> Values:
        """Another call's values, which must have the same types. Symbols may be left as tuned."""
        tuned = {name: self.values[name] for name in self.symbols}
        return self._convert(self._name((), tuned | self._name(positional, keywords)))

    def array_type(self, name: str, dtype: DType) -> DataType:
        kind = data_type(f"argument {name}", dtype, f"{name}_record")
        declared, _ = declared_type(self.parameters[name].type_name) or (None, 0)
        lane = kind.plain.base
        if declared is None or declared == lane or lane.names:
            return kind
        if {declared.kind, lane.kind} <= {"i", "u"} and declared.itemsize == kind.plain.itemsize:
            return dataclasses.replace(data_type(name, declared, ""), native=kind.native)
        if declared.kind == "u" and lane.itemsize <= declared.itemsize:
            return kind  # A kernel may take a float's bits, or narrow numbers packed in words.
        raise BadInputError(
            f"argument {name} holds {dtype}, but the kernel takes a pointer to "
            f"{self.parameters[name].type_name}; convert it with astype(np.{declared})"
            ", or pass its bytes with view()"
        )

    def expected_dtype(self, name: str) -> tuple[DType, int] | None:
        """The type and lanes that the kernel declares, or those of an array of the same typedef."""
        type_name = self.parameters[name].type_name
        alike = [it for it in self.arrays if self.parameters[it].type_name == type_name]
        return declared_type(type_name) or (
            (self.arrays[alike[0]].native, 1) if type_name and alike else None
        )

    def _name(self, positional: Sequence[Any], keywords: Mapping[str, Any]) -> Values:
        listed = ", ".join(self.parameters)
        if len(positional) > len(self.parameters):
            raise BadInputError(
                f"there are {len(positional)} arguments, but the kernel takes {listed}"
            )
        named = dict(zip(self.parameters, positional, strict=False))
        for keyword, value in keywords.items():
            if (name := usable_name(keyword)) not in self.parameters:
                raise BadInputError(f"the kernel has no parameter {keyword}; it takes {listed}")
            if name in named:
                raise BadInputError(f"argument {keyword} is given twice")
            named[name] = value
        return {name: named[name] for name in self.parameters if named.get(name) is not None}

    def _is_array(self, name: str, value: object) -> bool:
        parameter = self.parameters[name]
        if parameter.is_pointer:
            require_type(f"argument {name}", value, np.ndarray, "a NumPy array")
            return True
        if parameter.type_name.startswith("image"):
            raise BadInputError(f"argument {name} is an image, which only a manifest can describe")
        return (
            isinstance(value, np.ndarray)
            and value.ndim > 0
            and not declared_type(parameter.type_name)
        )

    def _scalar_type(self, name: str, value: Any) -> DataType:
        dtype: DType
        is_typed = isinstance(value, np.generic | np.ndarray)
        expected = self.expected_dtype(name)
        if expected and not (is_typed and not declared_type(self.parameters[name].type_name)):
            dtype, lanes = expected
            if lanes > 1:
                dtype = np.dtype(getattr(cltypes, f"{data_type(name, dtype, '').name}{lanes}"))
        elif is_typed:
            dtype = value.dtype
        elif isinstance(value, Real):
            dtype = np.dtype(np.int32 if isinstance(value, Integral) else np.float32)
        else:
            raise BadInputError(
                f"argument {name} must be a NumPy array or a number, not {type(value).__name__}"
            )
        return data_type(f"argument {name}", dtype, f"{name}_record")

    def _convert(self, named: Values) -> Values:
        values = {}
        for name, value in named.items():
            if name in self.scalars:
                values[name] = _convert_scalar(name, value, self.scalars[name])
            elif name in self.arrays:
                values[name] = _convert_array(name, value, self.arrays[name])
        return values


def _convert_array(name: str, value: Any, kind: DataType) -> NDArray[Any]:
    require_type(f"argument {name}", value, np.ndarray, "a NumPy array")
    if isinstance(value, np.ma.MaskedArray):
        raise BadInputError(
            f"argument {name} has a mask, which no kernel sees; pass {name}.filled()"
        )
    if not np.can_cast(value.dtype, kind.native, "equiv"):
        raise BadInputError(f"argument {name} holds {value.dtype}, but must hold {kind.native}")
    if value.size == 0:
        raise BadInputError(f"argument {name} is empty, and OpenCL has no empty buffers")
    view: NDArray[Any] = read_only(value)
    return view


def _convert_scalar(name: str, value: Any, kind: DataType) -> Any:
    dtype = kind.native
    try:
        if dtype.names and kind.plain.shape and not np.asarray(value).dtype.names:
            _, count = cltypes.vec_type_to_scalar_and_count[dtype]
            lanes = np.zeros(kind.plain.shape, kind.plain.base)
            lanes[:count] = (value.real, value.imag) if np.iscomplexobj(value) else value
            return lanes.view(dtype)[0]
        if isinstance(value, np.generic | np.ndarray) and not dtype.names:
            value = value.item()
        if dtype.kind in "iu" and value != int(value):
            raise ValueError("it is not whole")
        with np.errstate(over="raise"):
            converted = np.array(value, dtype).reshape(())
    except (TypeError, ValueError, ArithmeticError):
        raise BadInputError(
            f"argument {name} must be one {kind.name.removeprefix('cl_')}, not {value!r}"
        ) from None
    return converted[()] if dtype.names else converted.item()
