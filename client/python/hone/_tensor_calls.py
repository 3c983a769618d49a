"""Runs a workload on PyTorch's tensors, with as little of the host's time as Python allows."""

import math
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch

from hone import cuda
from hone._arguments import Signature
from hone._cuda_arrays import start_of
from hone._errors import BadInputError
from hone._native import Workload
from hone._results import Choice
from hone._tensor_shapes import CallShapes, Shapes, dtype_of

MOST_SHAPES = 1000

# The public call makes a Stream object, which takes longer than a launch.
_current_stream = getattr(torch._C, "_cuda_getCurrentRawStream", None) or (
    lambda device: torch.cuda.current_stream(device).cuda_stream
)


class Clients:
    """One client for each device, made at its first use."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self._options = options
        self._by_device: dict[int, cuda.Client] = {}
        self._lock = threading.Lock()

    def of(self, name: str, tensor: Any) -> cuda.Client:
        if tensor.device.type != "cuda":
            raise BadInputError(f"buffer {name} must be on a GPU, not on {tensor.device}")
        with self._lock:
            if (index := tensor.device.index) not in self._by_device:
                self._by_device[index] = cuda.Client(index, **self._options)
            return self._by_device[index]


@dataclass(frozen=True)
class _Call:
    """All that follows from the types, shapes and device of a call's tensors."""

    device: int
    # For each output, the position of an input that is just like it, or -1, and a slower way.
    makers: list[tuple[int, Callable[[], Any]]]
    run: cuda.DirectRun | None  # None if the outputs are empty.
    order: list[int]  # Each of the run's buffers' position among the inputs and then the outputs.


class TensorCalls:
    """A workload's calls. With `constants`, which never change, they are those of operations."""

    def __init__(
        self, workload: Workload, shapes: Shapes, clients: Clients, constants: Mapping[str, Any]
    ) -> None:
        self.choice: Choice | None = None
        self._workload, self._shapes, self._clients = workload, shapes, clients
        self._constants = constants
        self._input_count = len(shapes.inputs)
        self._operation: cuda.Operation | None = None  # Those at other sizes share its memory.
        self._calls: dict[object, _Call] = {}
        self._lock = threading.Lock()

    def run(self, arguments: Sequence[Any]) -> list[Any]:
        """Takes all the inputs and then the scalars, and gives the new outputs."""
        tensors = arguments[: self._input_count]
        try:
            key = tuple(
                [
                    (t.shape, t.dtype, t.get_device(), t.is_contiguous(), t.is_conj(), t.is_neg())
                    for t in tensors
                ]
            )
        except AttributeError:
            self._shapes.read(tensors)  # Says which is no tensor.
            raise
        if (call := self._calls.get(key)) is None:
            if len(self._calls) >= MOST_SHAPES:
                self._calls.clear()
            call = self._calls[key] = self._plan(tensors)
        results = [
            torch.empty_like(tensors[model]) if model >= 0 else make()
            for model, make in call.makers
        ]
        if call.run:
            signature, enqueue = call.run
            buffers = (*tensors, *results)
            starts = [buffers[k].data_ptr() for k in call.order]
            stream, scalars = _current_stream(call.device), arguments[self._input_count :]
            self.choice = enqueue(signature.on_addresses(stream, starts, scalars))
        return results

    def tune(self, tensors: Sequence[Any], budget: float | None) -> Choice:
        client, sizes = self._locate(tensors, self._shapes.read(tensors))
        choice = client.tune(self._workload, sizes, budget=budget)
        if not self._constants:
            return choice
        self._calls.clear()  # The next call takes the winner, and does not wait for a refresh.
        self._operation = self._operation_at(client, sizes)
        return self._operation.lookup()

    def output_shapes(self, tensors: Sequence[Any], call: CallShapes) -> list[tuple[Any, ...]]:
        """An output whose extents are not all plain sizes fixes the sizes in compiled code."""
        if (shapes := self._shapes.plain_outputs(call)) is None:
            client, sizes = self._locate(tensors, call)
            by_name = client.shapes(self._workload, sizes)
            shapes = [by_name[it["name"]] for it in self._shapes.outputs]
        return [call.unjoin(*each) for each in zip(self._shapes.outputs, shapes, strict=True)]

    def _locate(
        self, tensors: Sequence[Any], call: CallShapes
    ) -> tuple[cuda.Client, dict[str, int]]:
        client = self._clients.of(self._shapes.inputs[0]["name"], tensors[0])
        return client, {name: int(value) for name, value in call.sizes.items()}

    def _operation_at(self, client: cuda.Client, sizes: Mapping[str, int]) -> cuda.Operation:
        with self._lock:
            if self._operation is None:
                self._operation = client.prepare(self._workload, sizes, self._constants)
            return client._at_sizes(self._operation, sizes)

    def _plan(self, tensors: Sequence[Any]) -> _Call:
        call, device = self._shapes.read(tensors), tensors[0].device
        client, sizes = self._locate(tensors, call)
        kinds = [((*it.shape,), it.dtype) if it.is_contiguous() else None for it in tensors]
        makers: list[tuple[int, Callable[[], Any]]] = []
        shapes = self.output_shapes(tensors, call)
        for spec, shape in zip(self._shapes.outputs, shapes, strict=True):
            kind = shape, dtype_of(spec)
            make = partial(torch.empty, *(shape or [()]), dtype=kind[1], device=device)
            makers.append((kinds.index(kind) if kind in kinds else -1, make))
        changed = [t for t, it in zip(tensors, self._shapes.inputs, strict=True) if it["is_output"]]
        if not any(math.prod(shape) for shape in (*shapes, *(it.shape for it in changed))):
            return _Call(device.index, makers, None, [])

        for spec, tensor in zip(self._shapes.inputs, tensors, strict=True):
            if tensor.device != device:
                raise BadInputError(f"buffer {spec['name']} is on {tensor.device}, not {device}")
        if self._constants:
            run = self._operation_at(client, sizes)._direct_run()
        else:
            run = client._direct_run(self._workload, sizes)
        self._check(run[0], tensors, call)
        names = [it["name"] for it in (*self._shapes.inputs, *self._shapes.outputs)]
        return _Call(device.index, makers, run, [names.index(it.name) for it in run[0].buffers])

    def _check(self, signature: Signature, tensors: Sequence[Any], call: CallShapes) -> None:
        for spec, tensor, shape in zip(self._shapes.inputs, tensors, call.inputs, strict=True):
            if layout := signature.layouts.get(spec["name"]):
                start_of(layout, tensor.view(shape) if tensor.is_contiguous() else tensor, 0)
