"""Runs the best known plans of CUDA workloads on the application's own arrays and streams.

An array is a PyTorch tensor, a CuPy array, or anything else on a GPU that has `__dlpack__`.
Importing this module starts no CUDA.
"""

import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hone import _native
from hone._arguments import Arguments, Signature, check_names
from hone._base_client import BaseClient, OperationParts
from hone._connection import ANY_PLAN_VERSION, Connection, tune_options
from hone._cuda_arrays import stream_of
from hone._cuda_devices import find_daemon_device
from hone._errors import UncheckedError, require_type
from hone._native import Workload
from hone._operation import BaseOperation
from hone._plans import CHECK_POLL_INTERVAL_S
from hone._results import Choice, Objective

__all__ = ["Client", "Operation"]

# The signature of a run, and a function that makes the run from a call that it has laid out.
DirectRun = tuple[Signature, Callable[[bytes], Choice]]


class Operation(BaseOperation):
    """What `Client.prepare` gives: as `hone.Operation`. It keeps its constants alive."""

    def __init__(self, parts: OperationParts, device: int, constants: Arguments) -> None:
        super().__init__(*parts)
        self._device = device
        self._constants = dict(constants)

    def run(self, arguments: Arguments, stream: Any = None) -> Choice:
        """As `Client.run`. `arguments` has the scalars, and the buffers that are not constant."""
        require_type("the arguments", arguments, Mapping, "a dict, by name")
        call = self._signature.on_stream(
            stream_of(stream, arguments.values(), self._device), arguments
        )
        return self._enqueue(call)

    def _direct_run(self) -> DirectRun:
        return self._signature, self._enqueue

    def _enqueue(self, call: bytes) -> Choice:
        return self._plans.call(_native.run_operation, self._client.address, call)


class Client(BaseClient):
    """As `hone.Client`, in the primary context of the GPU with this ordinal.

    A `stream` is PyTorch's, CuPy's or a handle. By default it is the current stream of the arrays'
    library. If it is capturing, the graph keeps the plan that it captures.
    """

    def __init__(
        self,
        device: int = 0,
        *,
        allow_unchecked: bool = False,
        start_daemon: bool = True,
        warm: bool = False,
        check_wait: float = 30,
        objective: Objective = "time",
        trust_ranges: bool = False,
    ) -> None:
        require_type("the device", device, int, "a GPU's ordinal")
        self._device, self._warm = device, warm
        options = (
            allow_unchecked,
            start_daemon,
            warm,
            _native.objective_number(objective),
            trust_ranges,
        )
        handle = _native.Handle(_native.open_cuda_client, _native.close_client, device, *options)
        super().__init__(handle, objective, check_wait)

    def run(
        self, workload: Workload, sizes: Mapping[str, int], arguments: Arguments, stream: Any = None
    ) -> Choice:
        """Queues the best plan, and says which that was. It copies nothing, and does not wait.

        `arguments` has all of the manifest's buffers and scalars. Each array is in C order, starts
        at a multiple of 128 bytes unless it has `offset = true`, and as an output is apart from the
        others.
        """
        study = self._find(workload, sizes, self._objective)
        if type(stream) is not int or stream < 0:
            require_type("the arguments", arguments, Mapping, "a dict, by name")
            stream = stream_of(stream, arguments.values(), self._device)
        call = study.signature.on_stream(stream, arguments)
        return self._call(_native.run, study, call)

    def prepare(
        self,
        workload: Workload,
        sizes: Mapping[str, int],
        constants: Arguments,
        stream: Any = None,
        *,
        frozen: bool = False,
        tune_on_constants: bool = False,
    ) -> Operation:
        """Waits for the stream, and prepares the best plan for many runs, as `hone.Client` does."""
        require_type("the constants", constants, Mapping, "a dict, by name")
        handle = stream_of(stream, constants.values(), self._device)
        parts = self._prepare(
            workload, sizes, lambda it: it.on_stream(handle, constants), frozen, tune_on_constants
        )
        return Operation(parts, self._device, constants)

    def compute(
        self, workload: Workload, sizes: Mapping[str, int], inputs: Arguments
    ) -> dict[str, NDArray[Any]]:
        """As `hone.Client.compute`, on NumPy arrays. Floats that NumPy lacks are their bits."""
        study = self._find(workload, sizes, self._objective)
        needed = {name: it for name, it in study.signature.layouts.items() if it.role != "out"}
        check_names(inputs, needed, [name for name, it in needed.items() if it.is_partial])
        arguments, outputs = dict(inputs), {}
        for layout in study.signature.buffers:
            if layout.name in inputs:
                arguments[layout.name] = np.ascontiguousarray(inputs[layout.name])
            if layout.role == "in":
                continue
            output = outputs[layout.name] = np.zeros(layout.shape, layout.dtype)
            if layout.name in inputs:
                values = arguments[layout.name]
                layout.check_array(values.dtype, values.shape)
                output.reshape(-1).view(np.uint8)[:] = values.reshape(-1).view(np.uint8)
            arguments[layout.name] = output
        call = study.signature.on_host(arguments)
        self._call(_native.compute, study, call.buffer_info()[0])
        return outputs

    def shapes(
        self, workload: Workload, sizes: Mapping[str, int] | None = None
    ) -> dict[str, tuple[int, ...]]:
        """Each buffer's shape at these sizes. A struct's bytes are a last extent."""
        study = self._find(workload, sizes or {}, self._objective)
        return {it.name: it.element_shape for it in study.signature.buffers}

    def tune(
        self,
        workload: Workload,
        sizes: Mapping[str, int] | None = None,
        *,
        budget: float | None = None,
    ) -> Choice:
        """Tunes now, and waits until `run` has the winner, as a program may before a capture."""
        self.lookup(workload, sizes)
        index = find_daemon_device(Connection("", self._warm), self._device)["index"]
        connection = Connection(index, self._warm, self._objective)
        options = tune_options(budget, None, None, None)
        connection.tune(workload, sizes, lambda event: None, options=options)
        deadline = time.monotonic() + max(self._check_wait, 5)
        while time.monotonic() < deadline:
            answer = connection.call("GetBest", workload, sizes, plan_version=ANY_PLAN_VERSION)
            other, choice = answer["unprepared"], self.lookup(workload, sizes)
            best = other if other and other["checked"] else answer["best"]
            wanted = best["provenance"], best["strategy"], best["params"]
            if (choice.provenance, choice.strategy, choice.params) == wanted:
                return choice
            time.sleep(CHECK_POLL_INTERVAL_S)
        raise UncheckedError(
            "the winner has not reached this client; has the workload been edited?"
        )

    def _direct_run(self, workload: Workload, sizes: Mapping[str, int]) -> DirectRun:
        study = self._find(workload, sizes, self._objective)
        return study.signature, partial(study.call, _native.run, self._open_handle().address)

    def _at_sizes(self, operation: Operation, sizes: Mapping[str, int]) -> Operation:
        """Another operation on the same constants."""
        return Operation(self._resize(operation._handle, sizes), self._device, operation._constants)
