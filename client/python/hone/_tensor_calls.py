"""Runs a workload on PyTorch's tensors, with as little of the host's time as Python allows."""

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

Spec = Mapping[str, Any]  # A buffer or a scalar, as libhone describes a manifest's.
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

# The public call makes a Stream object, which takes longer than a launch.
_current_stream = getattr(torch._C, "_cuda_getCurrentRawStream", None) or (
    lambda device: torch.cuda.current_stream(device).cuda_stream
)


def dtype_of(spec: Spec) -> Any:
    return getattr(torch, _TYPES.get(spec["type"]) or spec["type"])


def _read_sizes(spec: Spec, tensor: Any, names: Mapping[str, int]) -> dict[str, Any]:
    """An extent that is only a size's name gives that size. It may be symbolic."""
    if not isinstance(tensor, torch.Tensor):
        raise BadInputError(f"buffer {spec['name']} must be a tensor, not {type(tensor).__name__}")
    extents = [extent.strip() for extent in spec["shape"]]
    if tensor.dim() != len(extents) - (spec["is_record"] and tensor.is_complex()):
        raise BadInputError(
            f"buffer {spec['name']} has the shape {list(tensor.shape)}, "
            f"but must have [{', '.join(extents)}]"
        )
    return {name: it for name, it in zip(extents, tensor.shape, strict=False) if name in names}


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
    signature: Signature
    enqueue: Callable[[bytes], Choice]
    # For each output, the position of an input that is just like it, or -1, and a slower way.
    makers: list[tuple[int, Callable[[], Any]]]
    order: list[int]  # Each buffer's position among the inputs and then the outputs.


class TensorCalls:
    """The calls of one operator. With `constants`, they are those of a prepared operation."""

    def __init__(
        self,
        workload: Workload,
        manifest: Spec,
        sizes: Mapping[str, int],
        clients: Clients,
        constants: Mapping[str, Any],
    ) -> None:
        self.workload, self.manifest, self.clients = workload, manifest, clients
        self.inputs = [
            it for it in manifest["buffers"] if it["is_input"] and it["name"] not in constants
        ]
        self.outputs = [it for it in manifest["buffers"] if not it["is_input"]]
        self.scalar_names = [it["name"] for it in manifest["scalars"]]
        self.fixed_sizes = dict(sizes)
        for spec in manifest["buffers"]:
            if spec["name"] in constants:
                read = _read_sizes(spec, constants[spec["name"]], manifest["sizes"])
                self.fixed_sizes = read | self.fixed_sizes
        self.choice: Choice | None = None
        self._constants = {name: it.detach() for name, it in constants.items()}
        # PyTorch counts the changes to a tensor, unless it was made in inference mode.
        self._counted = [it for it in self._constants.values() if not it.is_inference()]
        self._versions = [it._version for it in self._counted]
        self._operation: cuda.Operation | None = None
        self._calls: dict[object, _Call] = {}

    def sizes_of(self, arguments: Sequence[Any]) -> dict[str, Any]:
        sizes: dict[str, Any] = self.fixed_sizes
        for spec, tensor in zip(self.inputs, arguments, strict=False):
            sizes = _read_sizes(spec, tensor, self.manifest["sizes"]) | sizes
        return sizes

    def locate(self, arguments: Sequence[Any]) -> tuple[cuda.Client, dict[str, int]]:
        """The client and the sizes for these arguments."""
        sizes = {name: int(value) for name, value in self.sizes_of(arguments).items()}
        return self.clients.of(self.inputs[0]["name"], arguments[0]), sizes

    def tune(self, arguments: Sequence[Any], budget: float | None) -> Choice:
        client, sizes = self.locate(arguments)
        choice = client.tune(self.workload, sizes, budget=budget)
        if not self._constants:
            return choice
        self._calls.clear()  # The next call takes the winner, and does not wait for a refresh.
        self._operation = client.prepare(self.workload, sizes, self._constants)
        return self._operation.lookup()

    def run(self, arguments: Sequence[Any]) -> list[Any]:
        """Takes the inputs and then the scalars, and gives the new outputs."""
        if self._counted and (now := [it._version for it in self._counted]) != self._versions:
            self._versions, self._operation, self._calls = now, None, {}
        count = len(self.inputs)
        tensors = arguments[:count]
        try:
            key = tuple(
                [
                    (t.shape, t.dtype, t.get_device(), t.is_contiguous(), t.is_conj(), t.is_neg())
                    for t in tensors
                ]
            )
        except AttributeError:
            self.sizes_of(tensors)  # Says which is no tensor.
            raise
        if (call := self._calls.get(key)) is None:
            if len(self._calls) >= MOST_SHAPES:
                self._calls.clear()
            call = self._calls[key] = self._plan(tensors)
        results = [
            torch.empty_like(tensors[model]) if model >= 0 else make()
            for model, make in call.makers
        ]
        buffers = (*tensors, *results)
        starts = [buffers[k].data_ptr() for k in call.order]
        stream = _current_stream(call.device)
        self.choice = call.enqueue(call.signature.on_addresses(stream, starts, arguments[count:]))
        return results

    def _plan(self, tensors: Sequence[Any]) -> _Call:
        client, sizes = self.locate(tensors)
        if self._constants:
            for name, constant in self._constants.items():
                if constant.device != tensors[0].device:
                    raise BadInputError(f"{name} is on {constant.device}, but the inputs are not")
            if self._operation is None:
                self._operation = client.prepare(self.workload, sizes, self._constants)
            signature, enqueue = client._direct_run_at(self._operation, sizes)
        else:
            signature, enqueue = client._direct_run(self.workload, sizes)
        for spec, tensor in zip(self.inputs, tensors, strict=True):
            start_of(signature.layouts[spec["name"]], tensor, 0)
        device = tensors[0].device
        kinds = [(tuple(it.shape), it.dtype) for it in tensors]
        makers: list[tuple[int, Callable[[], Any]]] = []
        for spec in self.outputs:
            shape, dtype = kind = signature.layouts[spec["name"]].element_shape, dtype_of(spec)
            make = partial(torch.empty, *(shape or [()]), dtype=dtype, device=device)
            makers.append((kinds.index(kind) if kind in kinds else -1, make))
        names = [it["name"] for it in (*self.inputs, *self.outputs)]
        order = [names.index(layout.name) for layout in signature.buffers]
        return _Call(device.index, signature, enqueue, makers, order)
