"""Runs the best known plans on the application's own queues."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray
from pyopencl.array import Array

from hone import _native
from hone._arguments import Arguments, Signature, check_names, take_event
from hone._base_client import BaseClient
from hone._errors import OpenClError, require_type
from hone._layouts import Layout
from hone._native import Workload
from hone._operation import Operation
from hone._plans import Run
from hone._results import Objective


def _allocate(context: cl.Context, layout: Layout) -> cl.MemoryObjectHolder:
    flags = cl.mem_flags.READ_WRITE
    if not layout.image:
        return cl.Buffer(context, flags, layout.size_bytes)
    pixels = cl.Buffer(context, flags, layout.size_bytes) if layout.on_buffer else None
    form = cl.ImageFormat(*layout.image)
    return cl.create_image(context, flags, form, layout.item_shape[::-1], buffer=pixels)


def _whole(layout: Layout) -> dict[str, Any]:
    """What `enqueue_copy` needs to copy all of an image."""
    extents = layout.item_shape[::-1]
    return {"origin": (0,) * len(extents), "region": extents} if layout.image else {}


class Client(BaseClient):
    """Runs workloads on one device, with plans from the daemon of $HONE_HOME. Safe from any thread.

    The first call for a workload at some sizes asks the daemon and builds the plan; later ones need
    neither. A thread of the client's own reports timings, builds each better plan and swaps it in.
    If the daemon goes, the plans stay; one that it withdraws stops. A client cannot be used in the
    child of a fork.

    A workload is a built-in or registered name, a manifest, or a folder that holds workload.toml.
    The client keeps to the version that this meant at its first use. Sizes that are left out have
    their defaults.

    Args:
        device: One of the context's; by default its first.
        allow_unchecked: Whether to run the daemon's answer before it is checked at these sizes.
        start_daemon: Whether to run `hone start` when a call has no plan and no daemon answers.
        warm: Whether to use the studies that are timed without flushing the device's caches.
        check_wait: The seconds that a call may wait for a check, where the workload has no
            reference to run meanwhile.
        objective: The studies that `run`, `compute` and `lookup` use. Those for "end-to-end" can
            be run only by `run_on_host`.
        trust_ranges: Whether to run a plan that has been checked in a range around the sizes,
            while it awaits its check at these. New sizes then need no call to the daemon.
    """

    def __init__(
        self,
        context: cl.Context,
        device: cl.Device | None = None,
        *,
        allow_unchecked: bool = False,
        start_daemon: bool = True,
        warm: bool = False,
        check_wait: float = 30,
        objective: Objective = "time",
        trust_ranges: bool = False,
    ) -> None:
        require_type("the context", context, cl.Context, "PyOpenCL's Context")
        self._context = context
        device = context.devices[0] if device is None else device
        require_type("the device", device, cl.Device, "PyOpenCL's Device")
        handle = _native.Handle(
            _native.open_client,
            _native.close_client,
            *(context.int_ptr, device.int_ptr),
            *(allow_unchecked, start_daemon, warm, _native.objective_number(objective)),
            trust_ranges,
        )
        super().__init__(handle, objective, check_wait)

    def run(
        self,
        queue: cl.CommandQueue,
        workload: Workload,
        sizes: Mapping[str, int],
        buffers: Arguments,
        wait_for: Sequence[cl.Event] | None = None,
    ) -> Run:
        """Enqueues the best plan after `wait_for` and the arrays' own events, which it adds to.

        `buffers` has all of the manifest's buffers and scalars, and no output shares memory with
        another. Where a buffer has `offset = true`, it may be a view of an array, or a pair of a
        buffer and its first element. A WRITE_ONLY output costs a copy, since plans may read theirs.
        Only a queue with PROFILING_ENABLE gives the daemon timings. A plan that prepares does so at
        every call.
        """
        study = self._find(workload, sizes, self._objective)
        call, written = study.signature.on_queue(queue, buffers, wait_for)
        choice = self._call(_native.run, study, call.buffer_info()[0])
        return Run(take_event(call, written), choice)

    def prepare(
        self,
        queue: cl.CommandQueue,
        workload: Workload,
        sizes: Mapping[str, int],
        constants: Arguments,
        *,
        frozen: bool = False,
        tune_on_constants: bool = False,
    ) -> Operation:
        """Waits for `queue` and the arrays' events, and prepares the best plan for many runs.

        Args:
            constants: Each input with `constant = true`. None may change while the operation lives.
            frozen: Whether to keep the plan, and so the rounding, until `Operation.refresh`.
            tune_on_constants: Whether to send the constants to the daemon, which stores them and
                finds a winner for them.
        """

        def lay_out(signature: Signature) -> bytes:
            call, _ = signature.on_queue(queue, constants, None)
            for given in constants.values():
                if isinstance(given, Array):
                    given.finish()
            return call.tobytes()

        return Operation(*self._prepare(workload, sizes, lay_out, frozen, tune_on_constants))

    def compute(
        self,
        queue: cl.CommandQueue,
        workload: Workload,
        sizes: Mapping[str, int],
        inputs: Arguments,
    ) -> dict[str, NDArray[Any]]:
        """Copies the `in` and `inout` buffers to the device, runs, and returns the outputs.

        The inputs, among them the scalars, must have the manifest's types and shapes, and stay as
        they are. A partial output that is not among them starts as zeros.
        """
        signature = self._find(workload, sizes, self._objective).signature
        needed = {name: it for name, it in signature.layouts.items() if it.role != "out"}
        check_names(inputs, needed, [name for name, it in needed.items() if it.is_partial])
        require_type("the queue", queue, cl.CommandQueue, "PyOpenCL's")
        arguments = dict(inputs)
        outputs = {
            it.name: np.zeros(it.shape, it.dtype) for it in signature.buffers if it.role != "in"
        }
        try:
            for layout in signature.buffers:
                arguments[layout.name] = _allocate(self._context, layout)
                if layout.role == "out":
                    continue
                values = np.ascontiguousarray(inputs.get(layout.name, outputs.get(layout.name)))
                layout.check_array(values.dtype, values.shape)
                cl.enqueue_copy(
                    queue,
                    arguments[layout.name],
                    values.reshape(-1).view(np.uint8),
                    **_whole(layout),
                )
            done = self.run(queue, workload, sizes, arguments).event
            for name, output in outputs.items():
                whole = _whole(signature.layouts[name])
                cl.enqueue_copy(
                    queue,
                    output.reshape(-1).view(np.uint8),
                    arguments[name],
                    wait_for=[done],
                    **whole,
                )
        except cl.Error as error:
            raise OpenClError(str(error)) from error
        return outputs
