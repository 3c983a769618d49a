"""Runs the best known plans on the application's own queues."""

import ctypes
import json
import threading
import time
from array import array
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray
from pyopencl.array import Array

from hone import _native
from hone._buffers import Layout, check_names
from hone._errors import BadInputError, Error, OpenClError, UncheckedError, require_type
from hone._native import Workload
from hone._results import Choice, Objective, Provenance

MOST_STUDIES = 1000
CHECK_POLL_INTERVAL_S = 0.05


@dataclass(frozen=True)
class Run:
    """A run that has been enqueued."""

    event: cl.Event  # Completes when the run has ended.
    choice: Choice


class _Study:
    """A workload at some sizes, as libhone takes it, with the plan that it last gave."""

    def __init__(self, workload: Workload, sizes: Mapping[str, int], objective: Objective) -> None:
        whole = _native.whole_sizes(sizes)
        self._fields = _native.Study(
            _native.encode_workload(workload),
            _native.objective_number(objective),
            len(whole),
            (ctypes.c_char_p * len(whole))(*map(_native.encode, whole)),
            (ctypes.c_int64 * len(whole))(*whole.values()),
        )
        self.address = ctypes.addressof(self._fields)
        self.layouts: dict[str, Layout] = {}
        self.plan: tuple[int, Choice] | None = None  # With its serial number.

    def read_plan(self, serial_number: int) -> Choice:
        """Takes libhone's description of a plan. The first also says what the buffers are."""
        plan = json.loads(_native.text())
        if not self.layouts:
            self.layouts = {
                it["name"]: Layout(
                    it["name"], it["role"], np.dtype(it["dtype"]), (*it["shape"],), it["size_bytes"]
                )
                for it in plan["buffers"]
            }
            names = [name.encode() for name in self.layouts]
            self._fields.buffer_count = len(names)
            self._fields.buffer_names = (ctypes.c_char_p * len(names))(*names)
        sizes = {name: layout.size_bytes for name, layout in self.layouts.items()}
        provenance = Provenance(plan["provenance"])
        described = plan["checked"], plan["strategy"], plan["params"]
        choice = Choice(provenance, *described, sizes, plan["checked_in_range"])
        self.plan = (serial_number, choice)
        return choice


def _mark_written(written: Array, event: cl.Event) -> None:
    """`event` follows the array's others, so it replaces them; `add_event` may wait for some."""
    # Letting go of a transfer from the host would wait too.
    transfers = [
        each
        for each in written.events
        if isinstance(each, cl.NannyEvent)
        and each.command_execution_status > cl.command_execution_status.COMPLETE
    ]
    written.events[:] = [*transfers, event]


def _interruptibly(call: Callable[[], object]) -> None:
    """Makes a long call into libhone on another thread, since Python cannot interrupt C."""
    ended = Future[object]()

    def run() -> None:
        try:
            ended.set_result(call())
        except Exception as error:
            ended.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    ended.result()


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
        buffers: Mapping[str, cl.MemoryObjectHolder | Array],
        wait_for: Sequence[cl.Event] | None = None,
    ) -> Run:
        """Enqueues the best plan after `wait_for` and the arrays' own events, which it adds to.

        `buffers` has all of the manifest's buffers, and no output shares its memory with another.
        A WRITE_ONLY output costs a copy, since plans may read theirs.
        Only a queue with PROFILING_ENABLE gives the daemon timings.
        """
        study = self._find(workload, sizes, self._objective)
        if not isinstance(buffers, dict) or buffers.keys() != study.layouts.keys():
            check_names(buffers, study.layouts)
        if not isinstance(queue, cl.CommandQueue):
            raise BadInputError(f"the queue must be PyOpenCL's, not {type(queue).__name__}")
        handles = array("Q", (queue.int_ptr, 0))
        if isinstance(wait_for, cl.Event):
            raise BadInputError("wait_for takes a list of events, not one event")
        after = [*(wait_for or ())]
        written = []
        for name, layout in study.layouts.items():
            given = buffers[name]
            handles.append(layout.memory_of(given))
            if isinstance(given, Array):
                after += given.events
                if layout.role != "in":
                    written.append(given)
        for event in after:
            if not isinstance(event, cl.Event):
                raise BadInputError(f"wait_for takes PyOpenCL events, not {type(event).__name__}")
            handles.append(event.int_ptr)
        choice = self._call(_native.run, study, *handles.buffer_info())
        done = cl.Event.from_int_ptr(handles[1], False)
        for each in written:
            _mark_written(each, done)
        return Run(done, choice)

    def compute(
        self,
        queue: cl.CommandQueue,
        workload: Workload,
        sizes: Mapping[str, int],
        inputs: Mapping[str, NDArray[Any]],
    ) -> dict[str, NDArray[Any]]:
        """Copies the `in` and `inout` buffers to the device, runs, and returns the outputs.

        The inputs must have the manifest's types and shapes, and stay as they are.
        """
        layouts = self._find(workload, sizes, self._objective).layouts.values()
        check_names(inputs, [layout.name for layout in layouts if layout.role != "out"], "input")
        flags = cl.mem_flags.READ_WRITE
        buffers = {}
        try:
            for layout in layouts:
                if layout.role == "out":
                    buffers[layout.name] = cl.Buffer(self._context, flags, layout.size_bytes)
                    continue
                values = np.ascontiguousarray(inputs[layout.name])
                layout.check_array(values.dtype, values.shape)
                copying = flags | cl.mem_flags.COPY_HOST_PTR
                buffers[layout.name] = cl.Buffer(self._context, copying, hostbuf=values)
            done = self.run(queue, workload, sizes, buffers).event
            outputs = {it.name: np.empty(it.shape, it.dtype) for it in layouts if it.role != "in"}
            for name, output in outputs.items():
                cl.enqueue_copy(queue, output, buffers[name], wait_for=[done])
        except cl.Error as error:
            raise OpenClError(str(error)) from error
        return outputs

    def run_on_host(
        self, workload: Workload, sizes: Mapping[str, int], buffers: Mapping[str, NDArray[Any]]
    ) -> Choice:
        """Runs the best end-to-end plan on NumPy arrays, and returns once the outputs are in them.

        `buffers` has all of the manifest's buffers. Where it has [bands], transfers overlap
        kernels, and the data may be larger than the device could hold. Calls take turns.
        """
        study = self._find(workload, sizes, "end-to-end")
        check_names(buffers, study.layouts)
        arrays = [layout.host_array(buffers[name]) for name, layout in study.layouts.items()]
        extents = array("Q", (part for it in arrays for part in (it.ctypes.data, it.nbytes)))
        return self._call(_native.run_on_host, study, *extents.buffer_info())

    def lookup(self, workload: Workload, sizes: Mapping[str, int] | None = None) -> Choice:
        """What `run` would run now. Calling it early takes the first build out of the first run."""
        return self._call(_native.lookup, self._find(workload, sizes or {}, self._objective))

    def close(self) -> None:
        """Sends a last report and stops the thread, as collection and exit also do."""
        self._handle = None  # A call on another thread keeps it until it returns.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _find(self, workload: Workload, sizes: Mapping[str, int], objective: Objective) -> _Study:
        try:
            key = (workload, objective, *sizes.items())
            return self._studies[key]
        except KeyError:
            study = _Study(workload, sizes, objective)
        except (AttributeError, TypeError):
            _Study(workload, sizes, objective)  # Says what is wrong with the arguments.
            raise
        _interruptibly(lambda: self._call(_native.lookup, study))
        if len(self._studies) >= MOST_STUDIES:
            self._studies.clear()
        self._studies[key] = study
        return study

    def _call(self, function: Any, study: _Study, *arguments: int) -> Choice:
        """Calls one of the functions that give a plan, again while that awaits its check."""
        start = None
        while (handle := self._handle) is not None:
            known = study.plan
            number = function(handle.address, study.address, known[0] if known else 0, *arguments)
            del handle  # An exception's traceback must not keep the client open.
            if known and number == known[0]:
                return known[1]
            try:
                return study.read_plan(_native.checked(number))
            except UncheckedError:
                start = start or time.monotonic()
                if time.monotonic() - start >= self._check_wait:
                    raise
            time.sleep(CHECK_POLL_INTERVAL_S)
        raise Error("this client has been closed")
