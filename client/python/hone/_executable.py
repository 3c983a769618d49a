"""Builds plans, and enqueues them."""

import threading
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl

from hone._buffers import Layout, dtype_of
from hone._errors import NoRoomError, OpenClError
from hone._protocol import Message, enum_word, optional
from hone._results import Choice, Provenance


def is_pending(event: cl.Event) -> bool:
    return event.command_execution_status > cl.command_execution_status.COMPLETE


class _Build:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.program: cl.Program | None = None


class Programs:
    """Builds each source once for all sizes. A program lives as long as its last user."""

    def __init__(self, context: cl.Context, device: cl.Device) -> None:
        self._context = context
        self._device = device
        self._lock = threading.Lock()
        self._builds = weakref.WeakValueDictionary[tuple[str, str], _Build]()

    def kernels(self, plan: Message, launches: Sequence[Message]) -> tuple[object, list[cl.Kernel]]:
        """What to hold for the program to stay cached, and a new kernel for each launch."""
        with self._lock:
            build = self._builds.setdefault((plan.source, plan.build_options), _Build())
        with build.lock:
            if build.program is None:
                program = cl.Program(self._context, plan.source)
                build.program = program.build(plan.build_options, [self._device])
            return build, [cl.Kernel(build.program, launch.kernel) for launch in launches]


class Lane:
    """One of the application's queues, with the scratch that all runs on it share."""

    def __init__(self, queue: cl.CommandQueue) -> None:
        kinds = cl.command_queue_properties
        self.queue = queue
        self.profiling = bool(queue.properties & kinds.PROFILING_ENABLE)
        self.in_order = not queue.properties & kinds.OUT_OF_ORDER_EXEC_MODE_ENABLE
        # Held while a run is enqueued, so that two runs' launches do not interleave.
        self.lock = threading.Lock()
        self.scratch_free: list[cl.Event] = []  # After the last launch that may use the scratch.
        self._scratch: dict[int, cl.Buffer] = {}

    def reserve(self, position: int, size_bytes: int, after: list[cl.Event]) -> cl.Buffer:
        """Adds to `after` what the buffer's first use must wait for.

        OpenCL keeps a replaced buffer until the launches that use it have ended.
        """
        if position not in self._scratch or self._scratch[position].size < size_bytes:
            try:
                buffer = cl.Buffer(self.queue.context, cl.mem_flags.READ_WRITE, size_bytes)
                # A driver may allocate only at the first use, perhaps halfway through a plan.
                unset = cl.mem_migration_flags.CONTENT_UNDEFINED
                after.append(cl.enqueue_migrate_mem_objects(self.queue, [buffer], unset))
            except cl.Error as error:
                self._scratch.clear()
                raise NoRoomError(str(error)) from error
            self._scratch[position] = buffer
        return self._scratch[position]


class Step(NamedTuple):
    kernel: Any  # PyOpenCL's types leave out some of what set_arg takes.
    global_size: tuple[int, ...]
    local_size: tuple[int, ...] | None
    buffer_arguments: list[tuple[int, str]]


def _prepare(kernel: cl.Kernel, launch: Message) -> Step:
    step = Step(kernel, tuple(launch.global_size), tuple(launch.local_size) or None, [])
    for index, argument in enumerate(launch.arguments):
        if argument.HasField("buffer"):
            step.buffer_arguments.append((index, argument.buffer))
        elif argument.HasField("local_bytes"):
            step.kernel.set_arg(index, cl.LocalMemory(argument.local_bytes))
        else:
            scalar = argument.scalar
            value = scalar.real if scalar.HasField("real") else scalar.integer
            step.kernel.set_arg(index, np.array(value, dtype_of(scalar)).tobytes())
    return step


class Band(NamedTuple):
    """A piece of a run on the host's memory."""

    steps: list[Step]
    scratch: list[Layout]
    slices: list[Message]  # One for each of the plan's buffers.


class Executable:
    """A plan that is built and ready to run. Safe from any thread."""

    def __init__(self, offer: Message, choice: Choice, programs: Programs) -> None:
        """`offer` is a Best or a StandIn."""
        plan = offer.plan
        sizes = {buffer.name: buffer.size_bytes for buffer in plan.buffers}
        self.choice = replace(choice, buffer_bytes=sizes)
        self.trial_id: int | None = optional(offer, "trial_id")
        self.layouts = [Layout.read(buffer) for buffer in plan.buffers]
        self._scratch = [Layout.read(buffer) for buffer in plan.scratch]
        self._lock = threading.Lock()  # A kernel holds its arguments until it is enqueued.

        def prepare(launches: Sequence[Message]) -> list[Step]:
            self._build, kernels = programs.kernels(plan, launches)
            return list(map(_prepare, kernels, launches))

        try:
            self._steps = [] if plan.bands else prepare(plan.launches)
            self.bands = [
                Band(prepare(band.launches), [*map(Layout.read, band.scratch)], [*band.slices])
                for band in plan.bands
            ]
        except cl.Error as error:
            raise OpenClError(str(error)) from error

    def enqueue(
        self, lane: Lane, given: Mapping[str, cl.MemoryObjectHolder], after: Sequence[cl.Event]
    ) -> tuple[list[cl.Event], cl.Event]:
        """Returns the launches' events, of which there is at least one, and that of the whole run.

        A plan may read its outputs, so a WRITE_ONLY one is computed in scratch, and then copied.
        """
        if not self._steps:
            marker = cl.enqueue_marker(lane.queue, wait_for=after)
            return [marker], marker
        write_only = [it for it in self.layouts if given[it.name].flags & cl.mem_flags.WRITE_ONLY]
        scratch = [*self._scratch, *write_only]
        events: list[cl.Event] = []
        with lane.lock, self._lock:
            memory: dict[str, Any] = dict(given)
            waits = list(after)
            for position, layout in enumerate(scratch):
                memory[layout.name] = lane.reserve(position, layout.size_bytes, waits)
            takes_turns = not lane.in_order and scratch
            if takes_turns:
                # To wait for a run that has failed would fail this one, and so all that follow.
                waits += filter(is_pending, lane.scratch_free)

            def follow(event: cl.Event) -> None:
                events.append(event)
                waits[:] = [] if lane.in_order else [event]
                if takes_turns:
                    lane.scratch_free = [event]

            for kernel, global_size, local_size, buffer_arguments in self._steps:
                for index, name in buffer_arguments:
                    kernel.set_arg(index, memory[name])
                follow(
                    cl.enqueue_nd_range_kernel(
                        lane.queue, kernel, global_size, local_size, wait_for=waits
                    )
                )
            for layout in write_only:
                ends: list[Any] = [given[layout.name], memory[layout.name]]
                follow(
                    cl.enqueue_copy(
                        lane.queue, ends[0], ends[1], byte_count=layout.size_bytes, wait_for=waits
                    )
                )
        return events[: len(self._steps)], events[-1]


def choose(answer: Message, allow_unchecked: bool, programs: Programs) -> Executable | None:
    """The plan in a GetBestResponse that may be run, if any."""
    best, stand_in = answer.best, optional(answer, "stand_in")
    if answer.HasField("best") and (best.checked or allow_unchecked):
        provenance = Provenance(enum_word(best, "provenance"))
        choice = Choice(provenance, best.checked, best.strategy, dict(best.params))
        try:
            return Executable(best, choice, programs)
        except OpenClError:
            if stand_in is None:
                raise
    if stand_in is None:
        return None
    provenance = Provenance.STAND_IN if stand_in.HasField("trial_id") else Provenance.REFERENCE
    choice = Choice(provenance, True, stand_in.strategy, dict(stand_in.params))
    return Executable(stand_in, choice, programs)
