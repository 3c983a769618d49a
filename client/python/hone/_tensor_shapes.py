"""Relates the shapes and types of PyTorch's tensors to a manifest's sizes and buffers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from hone._errors import BadInputError

Spec = Mapping[str, Any]  # A buffer or a scalar, as libhone describes a manifest's.
_TYPES = {
    "char": "int8",
    "uchar": "uint8",
    "short": "int16",
    "ushort": "uint16",
    "int": "int32",
    "uint": "uint32",
    "long": "int64",
    "ulong": "uint64",
    "half": "float16",
    "float": "float32",
    "double": "float64",
    "float8_e4m3": "float8_e4m3fn",
}


def dtype_of(spec: Spec) -> Any:
    return getattr(torch, _TYPES.get(spec["type"]) or spec["type"])


def _extents_of(spec: Spec) -> list[str]:
    return [extent.strip() for extent in spec["shape"]]


@dataclass(frozen=True)
class CallShapes:
    """What a call's inputs say. While PyTorch traces, its numbers may be symbolic."""

    sizes: dict[str, Any]
    # A size that is an input's first extent may stand for any number of dimensions.
    batches: dict[str, tuple[Any, ...]]
    inputs: list[tuple[Any, ...]]  # Their shapes, with those dimensions joined.

    def unjoin(self, spec: Spec, shape: Sequence[Any]) -> tuple[Any, ...]:
        """An output's shape, with the dimensions that its first extent stands for."""
        batch = self.batches.get(_extents_of(spec)[0]) if shape else None
        return (*shape,) if batch is None else (*batch, *shape[1:])


class Shapes:
    """A workload's buffers and scalars. `given_sizes` are those that the user has fixed."""

    def __init__(self, manifest: Spec, given_sizes: Mapping[str, int]) -> None:
        self.inputs = [it for it in manifest["buffers"] if it["is_input"]]
        self.outputs = [it for it in manifest["buffers"] if not it["is_input"]]
        self.scalars = manifest["scalars"]
        self._default_sizes, self._given_sizes = manifest["sizes"], given_sizes

    def read(self, tensors: Sequence[Any]) -> CallShapes:
        """An extent that is only a size's name gives that size."""
        call = CallShapes(dict(self._given_sizes), {}, [])
        for spec, tensor in zip(self.inputs, tensors, strict=False):
            if not isinstance(tensor, torch.Tensor):
                raise BadInputError(
                    f"buffer {spec['name']} must be a tensor, not {type(tensor).__name__}"
                )
            extents, shape = _extents_of(spec), (*tensor.shape,)
            rank = len(extents) - (spec["is_record"] and tensor.is_complex())
            if len(shape) != rank:
                if not 1 <= rank <= len(shape) + 1 or extents[0] not in self._default_sizes:
                    raise BadInputError(
                        f"buffer {spec['name']} has the shape {list(shape)}, "
                        f"but must have [{', '.join(extents)}]"
                    )
                batch = shape[: len(shape) + 1 - rank]
                if extents[0] not in call.sizes:
                    call.batches[extents[0]] = batch
                shape = (math.prod(batch), *shape[len(batch) :])
            call.inputs.append(shape)
            for extent, value in zip(extents, shape, strict=False):
                if extent in self._default_sizes:
                    call.sizes.setdefault(extent, value)
        return call

    def plain_outputs(self, call: CallShapes) -> list[tuple[Any, ...]] | None:
        """The outputs' shapes, or None if only the daemon can work out an extent."""
        sizes = self._default_sizes | call.sizes
        extents = [_extents_of(it) for it in self.outputs]
        if not all(it in sizes or it.isdigit() for shape in extents for it in shape):
            return None
        return [(*(sizes[it] if it in sizes else int(it) for it in shape),) for shape in extents]
