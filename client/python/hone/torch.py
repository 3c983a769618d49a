"""Makes a CUDA workload a PyTorch operator.

linear = hone.torch.Operator("linear")
y = linear(x, w, bias)
"""

import copy
import itertools
import json
import re
import weakref
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch.overrides import has_torch_function

from hone import _native
from hone._errors import BadInputError
from hone._native import Workload
from hone._plans import interruptibly
from hone._results import Choice
from hone._tensor_calls import Clients, TensorCalls, dtype_of

__all__ = ["Operator"]

_serial_numbers = itertools.count()
_count_dispatch_modes, _is_tracing = torch._C._len_torch_dispatch_stack, torch._C._is_tracing


def _as_returned(results: Sequence[Any]) -> Any:
    """An operator returns one output bare, several as a tuple, and none as None."""
    return results[0] if len(results) == 1 else (*results,) or None


def _read_manifest(workload: Workload) -> dict[str, Any]:
    _native.checked(_native.read_manifest(_native.encode_workload(workload)))
    manifest: dict[str, Any] = json.loads(_native.text())
    return manifest


class Operator:
    """A CUDA workload as a function of tensors, which gets faster as the daemon tunes it.

    It takes the manifest's inputs and then its scalars, in order or by name, and returns the `out`
    buffers as new tensors: one, a tuple or None. It changes `inout` buffers in place. It works in
    eager mode, under `torch.compile` and in a captured graph, and has no backward pass.

    Args:
        sizes: Those that no input has as an extent, if they differ from their defaults.
        options: As for `hone.cuda.Client`.
    """

    def __init__(
        self, workload: Workload, sizes: Mapping[str, int] | None = None, **options: Any
    ) -> None:
        manifest = interruptibly(lambda: _read_manifest(workload))
        if manifest["language"] != "cuda":
            raise BadInputError(
                f"{manifest['name']} is written in OpenCL, and an operator needs CUDA"
            )
        given = _native.whole_sizes(sizes or {})
        self._set_up(TensorCalls(workload, manifest, given, Clients(options), {}))

    @property
    def choice(self) -> Choice | None:
        """What the last call ran."""
        return self._calls.choice

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        if named or len(arguments) != len(self._names):
            arguments = self._in_order(arguments, named)
        if torch.is_grad_enabled():
            for each in arguments:
                if getattr(each, "requires_grad", False):
                    raise BadInputError(
                        "an operator of Hone's has no backward pass; call it under torch.no_grad()"
                    )
        # PyTorch's dispatcher takes longer than a launch, so a call goes through it only where a
        # tracer, a mode or a subclass must see it.
        if (
            torch.compiler.is_compiling()
            or type(arguments[0]) is not torch.Tensor
            or _count_dispatch_modes()
            or _is_tracing()
            or has_torch_function(arguments)
        ):
            return self._registered(*arguments)
        return self._run(arguments)

    def prepare(self, **constants: Any) -> "Operator":
        """An operator that has the inputs with `constant = true` already, and takes the rest.

        Its plans may convert those once, into memory of their own. It does that again after PyTorch
        changes one in place, but cannot see a change through `.data` or in inference mode.
        """
        own = self._calls
        names = [it["name"] for it in own.inputs if it["is_constant"]]
        if not names or sorted(constants) != sorted(names):
            raise BadInputError(
                f"prepare takes the inputs with constant = true: {', '.join(names) or 'none'}"
            )
        prepared = copy.copy(self)
        prepared._set_up(
            TensorCalls(own.workload, own.manifest, own.fixed_sizes, own.clients, constants)
        )
        return prepared

    def tune(self, *arguments: Any, budget: float | None = None, **named: Any) -> Choice:
        """Tunes for these tensors' shapes now, and waits until calls run the winner."""
        return self._calls.tune(self._in_order(arguments, named), budget)

    def _set_up(self, calls: TensorCalls) -> None:
        if not calls.inputs:
            raise BadInputError(
                f"{calls.manifest['name']} has no input, whose device an operator would run on"
            )
        self._calls = calls
        self._names = [*(it["name"] for it in calls.inputs), *calls.scalar_names]
        self._mutated = [k for k, it in enumerate(calls.inputs) if it["is_output"]]
        self._registered = self._register()

    def _in_order(self, arguments: Sequence[Any], named: Mapping[str, Any]) -> tuple[Any, ...]:
        rest = self._names[len(arguments) :]
        if len(arguments) > len(self._names) or sorted(named) != sorted(rest):
            raise BadInputError(f"the operator takes {', '.join(self._names)}")
        return (*arguments, *[named[name] for name in rest])

    def _schema(self) -> str:
        parameters = [
            f"Tensor{f'(a{k}!)' if k in self._mutated else ''} input{k}"
            for k in range(len(self._calls.inputs))
        ]
        for k, scalar in enumerate(self._calls.manifest["scalars"]):
            kind = (
                "float" if scalar["is_record"] or dtype_of(scalar).is_floating_point else "SymInt"
            )
            parameters.append(f"{'Scalar[]' if scalar['is_record'] else kind} scalar{k}")
        count = len(self._calls.outputs)
        results = "Tensor" if count == 1 else f"({', '.join(['Tensor'] * count)})"
        return f"({', '.join(parameters)}) -> {results}"

    def _register(self) -> Any:
        # Compiled code is cached by an operator's name, so that has all that decides its outputs.
        manifest, sizes = self._calls.manifest, sorted(self._calls.fixed_sizes.items())
        name = f"op_{manifest['name']}_{manifest['id'][:12]}_{sizes}_{next(_serial_numbers)}"
        name = re.sub(r"\W+", "_", name)
        strides = getattr(torch.Tag, "needs_exact_strides", torch.Tag.needs_fixed_stride_order)
        torch.library.define(f"hone::{name}", self._schema(), tags=(strides,))
        # PyTorch keeps these for ever, which must not keep the constants alive.
        own = weakref.proxy(self)
        torch.library.impl(f"hone::{name}", "default", lambda *arguments: own._run(arguments))
        torch.library.register_fake(f"hone::{name}", lambda *arguments: own._fake(*arguments))
        return getattr(torch.ops.hone, name).default

    def _run(self, arguments: Sequence[Any]) -> Any:
        results = self._calls.run(arguments)
        for k in self._mutated:
            if not arguments[k].is_inference():
                torch.autograd.graph.increment_version(arguments[k])
        return _as_returned(results)

    def _fake(self, *arguments: Any) -> Any:
        """An output whose extents are not all plain sizes fixes the sizes in the compiled code."""
        calls = self._calls
        sizes = calls.manifest["sizes"] | calls.sizes_of(arguments)
        extents = [[extent.strip() for extent in it["shape"]] for it in calls.outputs]
        if all(extent in sizes or extent.isdigit() for shape in extents for extent in shape):
            shapes: list[Any] = [
                [sizes[it] if it in sizes else int(it) for it in shape] for shape in extents
            ]
        else:
            client, fixed = calls.locate(arguments)
            shapes = [client.shapes(calls.workload, fixed)[it["name"]] for it in calls.outputs]
        results = [
            arguments[0].new_empty(shape, dtype=dtype_of(it))
            for shape, it in zip(shapes, calls.outputs, strict=True)
        ]
        return _as_returned(results)
