"""Registers a workload with PyTorch's dispatcher, through which tracers and compilers call it."""

import itertools
import re
import threading
import weakref
from collections.abc import Mapping, Sequence
from typing import Any

import torch

from hone._native import Workload
from hone._tensor_calls import Clients, TensorCalls
from hone._tensor_shapes import Shapes, Spec, dtype_of

_serial_numbers = itertools.count()
_lock = threading.Lock()
_in_use: "weakref.WeakValueDictionary[str, RegisteredWorkload]" = weakref.WeakValueDictionary()


def _as_returned(results: Sequence[Any]) -> Any:
    """An operator returns one output bare, several as a tuple, and none as None."""
    return results[0] if len(results) == 1 else (*results,) or None


def _addresses_of(tensors: Sequence[Any]) -> tuple[int, ...]:
    return (*(it.data_ptr() for it in tensors),)


class RegisteredWorkload:
    """What equal operators share, so that a model's layers need one client and one compilation."""

    @staticmethod
    def of(
        workload: Workload, manifest: Spec, sizes: Mapping[str, int], options: Mapping[str, Any]
    ) -> "RegisteredWorkload":
        key = repr((workload, manifest["id"], sorted(sizes.items()), sorted(options.items())))
        with _lock:
            if (known := _in_use.get(key)) is None:
                known = _in_use[key] = RegisteredWorkload(workload, manifest, sizes, options)
            return known

    def __init__(
        self,
        workload: Workload,
        manifest: Spec,
        sizes: Mapping[str, int],
        options: Mapping[str, Any],
    ) -> None:
        self.shapes = shapes = Shapes(manifest, sizes)
        self._workload, self._clients = workload, Clients(options)
        self.plain = TensorCalls(workload, shapes, self._clients, {})
        self._mutated = [k for k, it in enumerate(shapes.inputs) if it["is_output"]]
        self._constant = [k for k, it in enumerate(shapes.inputs) if it["is_constant"]]
        # By the addresses of their constants, which only they have.
        self._prepared: weakref.WeakValueDictionary[tuple[int, ...], TensorCalls] = (
            weakref.WeakValueDictionary()
        )
        # Compiled code is cached by an operator's name, so that has all that decides its outputs.
        name = f"op_{manifest['name']}_{manifest['id'][:12]}_{sorted(sizes.items())}"
        self.overload = self._register(re.sub(r"\W+", "_", f"{name}_{next(_serial_numbers)}"))

    def prepare(self, constants: Mapping[str, Any]) -> TensorCalls:
        """`constants` are in the manifest's order, and nothing else may hold their memory."""
        calls = TensorCalls(self._workload, self.shapes, self._clients, constants)
        self._prepared[_addresses_of([*constants.values()])] = calls
        return calls

    def run(self, calls: TensorCalls, arguments: Sequence[Any]) -> Any:
        results = calls.run(arguments)
        for k in self._mutated:
            if not arguments[k].is_inference():
                torch.autograd.graph.increment_version(arguments[k])
        return _as_returned(results)

    def _schema(self) -> str:
        parameters = [
            f"Tensor{f'(a{k}!)' if k in self._mutated else ''} input{k}"
            for k in range(len(self.shapes.inputs))
        ]
        for k, scalar in enumerate(self.shapes.scalars):
            kind = (
                "float" if scalar["is_record"] or dtype_of(scalar).is_floating_point else "SymInt"
            )
            parameters.append(f"{'Scalar[]' if scalar['is_record'] else kind} scalar{k}")
        count = len(self.shapes.outputs)
        results = "Tensor" if count == 1 else f"({', '.join(['Tensor'] * count)})"
        return f"({', '.join(parameters)}) -> {results}"

    def _register(self, name: str) -> Any:
        strides = getattr(torch.Tag, "needs_exact_strides", torch.Tag.needs_fixed_stride_order)
        torch.library.define(f"hone::{name}", self._schema(), tags=(strides,))
        # PyTorch keeps these for ever, which must not keep the clients alive.
        own = weakref.proxy(self)
        torch.library.impl(f"hone::{name}", "default", lambda *given: own._dispatched(given))
        torch.library.register_fake(f"hone::{name}", lambda *given: own._fake(given))
        return getattr(torch.ops.hone, name).default

    def _dispatched(self, arguments: Sequence[Any]) -> Any:
        """A compiler may pass copies of prepared constants, and those get a plain run."""
        addresses = _addresses_of([arguments[k] for k in self._constant])
        return self.run(self._prepared.get(addresses, self.plain), arguments)

    def _fake(self, arguments: Sequence[Any]) -> Any:
        shapes = self.plain.output_shapes(arguments, self.shapes.read(arguments))
        results = [
            arguments[0].new_empty(shape, dtype=dtype_of(it))
            for shape, it in zip(shapes, self.shapes.outputs, strict=True)
        ]
        return _as_returned(results)
