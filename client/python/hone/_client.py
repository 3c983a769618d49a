"""Runs the best known plans on the application's own queues."""

import ctypes
import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray
from pyopencl.array import Array

from hone import _native
from hone._arguments import Arguments, Signature, check_names, read_layouts, take_event
from hone._errors import Error, OpenClError, require_type
from hone._layouts import Layout
from hone._native import Workload
from hone._operation import Operation
from hone._plans import PlanSource, Run, awaiting_check, interruptibly
from hone._results import Choice, Objective

MOST_STUDIES = 1000


class _Study(PlanSource):
    """A workload at some sizes, as libhone takes it."""

    def __init__(
        self, workload: Workload, sizes: Mapping[str, int], objective: Objective, check_wait: float
    ) -> None:
        whole = _native.whole_sizes(sizes)
        self._fields = _native.Study(
            _native.encode_workload(workload),
            _native.objective_number(objective),
            len(whole),
            (ctypes.c_char_p * len(whole))(*map(_native.encode, whole)),
            (ctypes.c_int64 * len(whole))(*whole.values()),
        )
        super().__init__(ctypes.addressof(self._fields), check_wait)

    @cached_property
    def signature(self) -> Signature:
        """Known once a plan has been given."""
        return Signature(read_layouts(self.described))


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


class Client:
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
        self._check_wait = check_wait
        self._objective = objective
        self._studies: dict[object, _Study] = {}
        device = context.devices[0] if device is None else device
        require_type("the device", device, cl.Device, "PyOpenCL's Device")
        self._handle: _native.Handle | None = _native.Handle(
            _native.open_client,
            _native.close_client,
            *(context.int_ptr, device.int_ptr),
            *(allow_unchecked, start_daemon, warm, _native.objective_number(objective)),
            trust_ranges,
        )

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
        study = _Study(workload, sizes, self._objective, self._check_wait)
        client = self._open_handle()

        def describe() -> list[Layout]:
            _native.checked(_native.describe(client.address, study.address))
            return read_layouts(json.loads(_native.text()))

        layouts = interruptibly(describe)
        fixed = {it.name: it for it in layouts if it.is_constant}
        varying = {it.name: it for it in layouts if not it.is_constant}
        signature = Signature(
            fixed.values(),
            dict.fromkeys(varying, "is not an input with constant = true; give it at each run"),
        )
        call, _ = signature.on_queue(queue, constants, None)
        for given in constants.values():
            if isinstance(given, Array):
                given.finish()

        def make() -> _native.Handle:
            return _native.Handle(
                _native.prepare,
                _native.free_operation,
                *(client.address, study.address, call.buffer_info()[0], frozen, tune_on_constants),
            )

        handle = interruptibly(lambda: awaiting_check(make, self._check_wait))
        of_runs = Signature(
            varying.values(), dict.fromkeys(fixed, "is constant, so the operation has it already")
        )
        return Operation(client, handle, of_runs, self._check_wait)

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

    def run_on_host(
        self, workload: Workload, sizes: Mapping[str, int], buffers: Arguments
    ) -> Choice:
        """Runs the best end-to-end plan on NumPy arrays, and returns once the outputs are in them.

        `buffers` has all of the manifest's buffers and scalars. Where it has [bands], transfers
        overlap kernels, and the data may be larger than the device could hold. Calls take turns.
        """
        study = self._find(workload, sizes, "end-to-end")
        call = study.signature.on_host(buffers)
        return self._call(_native.run_on_host, study, call.buffer_info()[0])

    def lookup(self, workload: Workload, sizes: Mapping[str, int] | None = None) -> Choice:
        """What `run` would run now. Calling it early takes the first build out of the first run."""
        return self._call(_native.lookup, self._find(workload, sizes or {}, self._objective))

    def close(self) -> None:
        """Sends a last report and stops the thread, as collection and exit also do."""
        self._handle = None  # An operation keeps it, and so does a call on another thread.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _find(self, workload: Workload, sizes: Mapping[str, int], objective: Objective) -> _Study:
        try:
            key = (workload, objective, *sizes.items())
            return self._studies[key]
        except KeyError:
            study = _Study(workload, sizes, objective, self._check_wait)
        except (AttributeError, TypeError):
            _Study(
                workload, sizes, objective, self._check_wait
            )  # Says what is wrong with the arguments.
            raise
        interruptibly(lambda: self._call(_native.lookup, study))
        if len(self._studies) >= MOST_STUDIES:
            self._studies.clear()
        self._studies[key] = study
        return study

    def _open_handle(self) -> _native.Handle:
        if self._handle is None:
            raise Error("this client has been closed")
        return self._handle

    def _call(self, function: Any, study: _Study, *arguments: int) -> Choice:
        handle = self._open_handle()
        try:
            return study.call(function, handle.address, *arguments)
        finally:
            del handle  # An exception's traceback must not keep the client open.
