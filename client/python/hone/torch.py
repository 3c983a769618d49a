"""Makes a CUDA workload a PyTorch operator.

linear = hone.torch.Operator("linear")
y = linear(x, w, bias)
"""

import itertools
import json
import re
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from hone import _native, cuda
from hone._errors import BadInputError
from hone._native import Workload
from hone._plans import interruptibly
from hone._results import Choice

__all__ = ["Operator"]

MOST_SHAPES = 1000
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
_serial_numbers = itertools.count()

# The public call makes a Stream object, which takes longer than a launch.
_current_stream = getattr(torch._C, "_cuda_getCurrentRawStream", None) or (
    lambda device: torch.cuda.current_stream(device).cuda_stream
)


def _dtype_of(spec: Mapping[str, Any]) -> Any:
    return getattr(torch, _TYPES.get(spec["type"], spec["type"]))


def _as_returned(results: Sequence[Any]) -> Any:
    """An operator returns one output bare, several as a tuple, and none as None."""
    return results[0] if len(results) == 1 else (*results,) or None


def _read_manifest(workload: Workload) -> dict[str, Any]:
    _native.checked(_native.read_manifest(_native.encode_workload(workload)))
    manifest: dict[str, Any] = json.loads(_native.text())
    return manifest


@dataclass(frozen=True)
class _Call:
    """What follows from the shapes and the device of a call's tensors."""

    client: cuda.Client
    sizes: dict[str, int]
    outputs: list[tuple[str, tuple[int, ...], Any]]


class Operator:
    """A CUDA workload as a function of tensors, which gets faster as the daemon tunes it.

    It takes the manifest's inputs and then its scalars, in order or by name, and returns the `out`
    buffers as new tensors: one, a tuple or None. It changes `inout` buffers in place. It works in
    eager mode, under `torch.compile` and in a captured graph, and has no backward pass.

    Args:
        sizes: Those that no input has as an extent, if they differ from their defaults.
        options: As for `hone.cuda.Client`.

    Attributes:
        choice: What the last call ran.
    """

    def __init__(
        self, workload: Workload, sizes: Mapping[str, int] | None = None, **options: Any
    ) -> None:
        manifest = interruptibly(lambda: _read_manifest(workload))
        if manifest["language"] != "cuda":
            raise BadInputError(
                f"{manifest['name']} is written in OpenCL, and an operator needs CUDA"
            )
        self.choice: Choice | None = None
        self._workload, self._options = workload, options
        self._given_sizes = _native.whole_sizes(sizes or {})
        self._default_sizes: dict[str, int] = manifest["sizes"]
        self._inputs = [it for it in manifest["buffers"] if it["is_input"]]
        self._outputs = [it for it in manifest["buffers"] if not it["is_input"]]
        if not self._inputs:
            raise BadInputError(
                f"{manifest['name']} has no input, whose device an operator would run on"
            )
        self._mutated = [k for k, it in enumerate(self._inputs) if it["is_output"]]
        self._names = [it["name"] for it in (*self._inputs, *manifest["scalars"])]
        self._clients: dict[int, cuda.Client] = {}
        self._calls: dict[object, _Call] = {}
        self._lock = threading.Lock()
        self._registered = self._register(manifest)

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        if named or len(arguments) != len(self._names):
            arguments = self._in_order(arguments, named)
        if torch.is_grad_enabled():
            for each in arguments:
                if getattr(each, "requires_grad", False):
                    raise BadInputError(
                        "an operator of Hone's has no backward pass; call it under torch.no_grad()"
                    )
        # PyTorch's dispatcher takes longer than a launch, so only what traces goes through it.
        if torch.compiler.is_compiling() or type(arguments[0]) is not torch.Tensor:
            return self._registered(*arguments)
        return self._run(*arguments)

    def tune(self, *arguments: Any, budget: float | None = None, **named: Any) -> Choice:
        """Tunes for these tensors' shapes now, and waits until calls run the winner."""
        call = self._plan_call(self._in_order(arguments, named))
        return call.client.tune(self._workload, call.sizes, budget=budget)

    def _in_order(self, arguments: Sequence[Any], named: Mapping[str, Any]) -> tuple[Any, ...]:
        rest = self._names[len(arguments) :]
        if len(arguments) > len(self._names) or sorted(named) != sorted(rest):
            raise BadInputError(f"the operator takes {', '.join(self._names)}")
        return (*arguments, *[named[name] for name in rest])

    def _register(self, manifest: Mapping[str, Any]) -> Any:
        parameters = [
            f"Tensor{f'(a{k}!)' if k in self._mutated else ''} input{k}"
            for k in range(len(self._inputs))
        ]
        for k, scalar in enumerate(manifest["scalars"]):
            kind = (
                "float" if scalar["is_record"] or _dtype_of(scalar).is_floating_point else "SymInt"
            )
            parameters.append(f"{'Scalar[]' if scalar['is_record'] else kind} scalar{k}")
        results = (
            "Tensor"
            if len(self._outputs) == 1
            else f"({', '.join(['Tensor'] * len(self._outputs))})"
        )
        # Compiled code is cached by an operator's name, so the name says which version this is.
        name = re.sub(
            r"\W", "_", f"op_{manifest['name']}_{manifest['id'][:12]}_{next(_serial_numbers)}"
        )
        strides = getattr(torch.Tag, "needs_exact_strides", torch.Tag.needs_fixed_stride_order)
        torch.library.define(
            f"hone::{name}", f"({', '.join(parameters)}) -> {results}", tags=(strides,)
        )
        torch.library.impl(f"hone::{name}", "default", self._run)
        torch.library.register_fake(f"hone::{name}", self._fake)
        return getattr(torch.ops.hone, name).default

    def _sizes_of(self, arguments: Sequence[Any]) -> dict[str, Any]:
        """An extent that is only a size's name gives that size. It may be symbolic."""
        sizes: dict[str, Any] = dict(self._given_sizes)
        for spec, tensor in zip(self._inputs, arguments, strict=False):
            if not isinstance(tensor, torch.Tensor):
                raise BadInputError(
                    f"buffer {spec['name']} must be a tensor, not {type(tensor).__name__}"
                )
            extents = [extent.strip() for extent in spec["shape"]]
            if tensor.dim() != len(extents) - (spec["is_record"] and tensor.is_complex()):
                raise BadInputError(
                    f"buffer {spec['name']} has the shape {list(tensor.shape)}, "
                    f"but must have [{', '.join(extents)}]"
                )
            for extent, value in zip(extents, tensor.shape, strict=False):
                if extent in self._default_sizes:
                    sizes.setdefault(extent, value)
        return sizes

    def _plan_call(self, arguments: Sequence[Any]) -> _Call:
        sizes = {name: int(value) for name, value in self._sizes_of(arguments).items()}
        device = arguments[0].device
        if device.type != "cuda":
            raise BadInputError(f"buffer {self._names[0]} must be on a GPU, not on {device}")
        with self._lock:
            if device.index not in self._clients:
                self._clients[device.index] = cuda.Client(device.index, **self._options)
        client = self._clients[device.index]
        shapes = client.shapes(self._workload, sizes)
        return _Call(
            client, sizes, [(it["name"], shapes[it["name"]], _dtype_of(it)) for it in self._outputs]
        )

    def _run(self, *arguments: Any) -> Any:
        first = arguments[0]
        device = first.get_device()
        key = (device, *[getattr(each, "shape", None) for each in arguments])
        if (call := self._calls.get(key)) is None:
            if len(self._calls) >= MOST_SHAPES:
                self._calls.clear()
            call = self._calls[key] = self._plan_call(arguments)
        given = dict(zip(self._names, arguments, strict=True))
        results = []
        for name, shape, dtype in call.outputs:
            given[name] = first.new_empty(shape, dtype=dtype)
            results.append(given[name])
        self.choice = call.client.run(self._workload, call.sizes, given, _current_stream(device))
        for k in self._mutated:
            if not arguments[k].is_inference():
                torch.autograd.graph.increment_version(arguments[k])
        return _as_returned(results)

    def _fake(self, *arguments: Any) -> Any:
        """An output whose extents are not all plain sizes fixes the sizes in the compiled code."""
        sizes = self._default_sizes | self._sizes_of(arguments)
        extents = [[extent.strip() for extent in it["shape"]] for it in self._outputs]
        if all(extent in sizes or extent.isdigit() for shape in extents for extent in shape):
            shapes: list[Any] = [
                [sizes[it] if it in sizes else int(it) for it in shape] for shape in extents
            ]
        else:
            shapes = [shape for _, shape, _ in self._plan_call(arguments).outputs]
        results = [
            arguments[0].new_empty(shape, dtype=_dtype_of(it))
            for shape, it in zip(shapes, self._outputs, strict=True)
        ]
        return _as_returned(results)
