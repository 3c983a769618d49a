"""Makes a CUDA workload a PyTorch operator.

linear = hone.torch.Operator("linear")
y = linear(x, w, bias)
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch.overrides import has_torch_function

from hone import _native
from hone._errors import BadInputError, require_type
from hone._native import Workload
from hone._plans import interruptibly
from hone._results import Choice
from hone._torch_library import RegisteredWorkload

__all__ = ["Operator"]

_NO_BACKWARD = "an operator of Hone's has no backward pass; use it under torch.no_grad()"
_count_dispatch_modes, _is_tracing = torch._C._len_torch_dispatch_stack, torch._C._is_tracing


def _read_manifest(workload: Workload) -> dict[str, Any]:
    _native.checked(_native.read_manifest(_native.encode_workload(workload)))
    manifest: dict[str, Any] = json.loads(_native.text())
    return manifest


def _restore(made_from: tuple[Any, ...], constants: Mapping[str, Any]) -> "Operator":
    workload, sizes, options = made_from
    operator = Operator(workload, sizes, **options)
    return operator.prepare(**constants) if constants else operator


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
        if not any(it["is_input"] for it in manifest["buffers"]):
            raise BadInputError(
                f"{manifest['name']} has no input, whose device an operator would run on"
            )
        whole = _native.whole_sizes(sizes or {})
        self._made_from = workload, whole, options
        self._registered = RegisteredWorkload.of(workload, manifest, whole, options)
        self._hold({})

    @property
    def choice(self) -> Choice | None:
        """What the last call ran, of this operator or of an equal one that is not prepared."""
        return self._calls.choice

    def __call__(self, *given: Any, **named: Any) -> Any:
        is_complete = not named and not self._constants and len(given) == len(self._names)
        arguments = given if is_complete else self._complete(given, named)
        if torch.is_grad_enabled():
            for each in arguments:
                if getattr(each, "requires_grad", False):
                    raise BadInputError(_NO_BACKWARD)
        # PyTorch's dispatcher takes longer than a launch, so a call goes through it only where a
        # tracer, a mode or a subclass must see it.
        if (
            torch.compiler.is_compiling()
            or type(arguments[0]) is not torch.Tensor
            or _count_dispatch_modes()
            or _is_tracing()
            or has_torch_function(arguments)
        ):
            return self._registered.overload(*arguments)
        return self._registered.run(self._calls, arguments)

    def prepare(self, **constants: Any) -> "Operator":
        """An operator that has a copy of the inputs with `constant = true`, and takes the rest.

        Later changes to the given tensors do not reach it. Its plans may convert the copies once.
        """
        inputs = self._registered.shapes.inputs
        names = [it["name"] for it in inputs if it["is_constant"]]
        if not names or sorted(constants) != sorted(names):
            raise BadInputError(
                f"prepare takes the inputs with constant = true: {', '.join(names) or 'none'}"
            )
        copies = {}
        for name in names:
            require_type(f"buffer {name}", tensor := constants[name], torch.Tensor, "a tensor")
            if tensor.requires_grad and torch.is_grad_enabled():
                raise BadInputError(_NO_BACKWARD)
            copies[name] = tensor.detach().clone(memory_format=torch.contiguous_format)
        prepared = object.__new__(type(self))
        vars(prepared).update(vars(self))
        prepared._hold(copies)
        return prepared

    def tune(self, *given: Any, budget: float | None = None, **named: Any) -> Choice:
        """Tunes for these tensors' shapes now, and waits until calls run the winner."""
        return self._calls.tune(self._complete(given, named), budget)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._made_from, self._constants)

    def _hold(self, constants: dict[str, Any]) -> None:
        shapes = self._registered.shapes
        names = [it["name"] for it in (*shapes.inputs, *shapes.scalars)]
        self._constants = constants
        self._names = [name for name in names if name not in constants]
        self._places = [(names.index(name), name) for name in constants]
        self._calls = self._registered.prepare(constants) if constants else self._registered.plain

    def _complete(self, given: Sequence[Any], named: Mapping[str, Any]) -> list[Any]:
        """All the inputs and the scalars, in the manifest's order."""
        arguments = [*given]
        if named or len(given) != len(self._names):
            rest = self._names[len(given) :]
            if len(given) > len(self._names) or sorted(named) != sorted(rest):
                raise BadInputError(f"the operator takes {', '.join(self._names)}")
            arguments += [named[name] for name in rest]
        for position, name in self._places:
            arguments.insert(position, self._constants[name])
        return arguments
