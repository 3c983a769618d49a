"""Runs the best known plans on the application's own queues."""

import threading
import weakref
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray
from pyopencl.array import Array

from hone._buffers import bind, bind_host, check_names
from hone._errors import BadInputError, NoRoomError, OpenClError
from hone._executable import Lane, Programs, is_pending
from hone._link import Key, Link
from hone._manifest import Workload
from hone._pipeline import Pipeline
from hone._results import Choice, Objective
from hone._served_study import ServedStudy
from hone._studies import Studies

MOST_LANES = 32


@dataclass(frozen=True)
class Run:
    """A run that has been enqueued."""

    event: cl.Event  # Completes when the run has ended.
    choice: Choice


def _mark_written(array: Array, event: cl.Event) -> None:
    """`event` follows the array's others, so it replaces them; `add_event` may wait for some."""
    # Letting go of a transfer from the host would wait too.
    transfers = [e for e in array.events if isinstance(e, cl.NannyEvent) and is_pending(e)]
    array.events[:] = [*transfers, event]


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
    ) -> None:
        self._context = context
        self._device = context.devices[0] if device is None else device
        self._start_daemon = start_daemon
        self._check_wait = check_wait
        self._objective = objective
        self._pipeline_lock = threading.Lock()
        self._pipeline: Pipeline | None = None
        self._lock = threading.Lock()
        self._lanes: OrderedDict[int, Lane] = OrderedDict()
        programs = Programs(context, self._device)
        self._studies = Studies(Link(self._device, warm), programs, allow_unchecked)
        self._finalize = weakref.finalize(self, self._studies.close)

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
        if self._objective == "end-to-end":
            raise BadInputError(
                "an end-to-end plan is checked only on the host's memory; call run_on_host"
            )
        lane = self._lane(queue)
        study = self._find(workload, sizes)
        arrays = {name: given for name, given in buffers.items() if isinstance(given, Array)}
        after = [*(wait_for or ()), *(event for each in arrays.values() for event in each.events)]
        while True:
            executable = study.look()
            try:
                memory = bind(executable.layouts, buffers, self._context)
                launches, done = executable.enqueue(lane, memory, after)
                break
            except NoRoomError:
                if not study.retreat(executable):
                    raise
            except cl.Error as error:
                raise OpenClError(str(error)) from error
        study.count_run(executable, launches, lane.profiling)
        for layout in executable.layouts:
            if layout.role != "in" and layout.name in arrays:
                _mark_written(arrays[layout.name], done)
        return Run(done, executable.choice)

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
        layouts = self._find(workload, sizes).look().layouts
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
        executable = study.look()
        host = bind_host(executable.layouts, buffers)
        with self._pipeline_lock:
            try:
                self._pipeline = self._pipeline or Pipeline(self._context, self._device)
                wall_ns = self._pipeline.run(executable, host)
            except cl.Error as error:
                raise OpenClError(str(error)) from error
        study.count_run(executable, wall_ns, timed=True)
        return executable.choice

    def lookup(self, workload: Workload, sizes: Mapping[str, int] | None = None) -> Choice:
        """What `run` would run now. Calling it early takes the first build out of the first run."""
        return self._find(workload, sizes or {}).look().choice

    def close(self) -> None:
        """Sends a last report and stops the thread, as collection and exit also do."""
        self._finalize()
        with self._lock:
            self._lanes.clear()
        with self._pipeline_lock:
            self._pipeline = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _find(
        self, workload: Workload, sizes: Mapping[str, int], objective: Objective | None = None
    ) -> ServedStudy:
        key = Key(workload, tuple(sizes.items()), objective or self._objective)
        studies = self._studies
        return studies.find(key) or studies.fetch(key, self._start_daemon, self._check_wait)

    def _lane(self, queue: cl.CommandQueue) -> Lane:
        # A lane retains its queue, so no other queue can have the same address.
        address = queue.int_ptr
        with self._lock:
            if address not in self._lanes:
                if queue.context != self._context or queue.device != self._device:
                    raise BadInputError(
                        "the queue is not of this client's context and device; give each its own"
                    )
                self._lanes[address] = Lane(cl.CommandQueue.from_int_ptr(address))
                if len(self._lanes) > MOST_LANES:
                    self._lanes.popitem(last=False)
            self._lanes.move_to_end(address)
            return self._lanes[address]
