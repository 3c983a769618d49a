"""Lays out a call's arguments as libhone takes them: see PythonCall in client/cpp/python_api.cc."""

import ctypes
import difflib
import struct
from array import array
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import pyopencl as cl
from pyopencl.array import Array

from hone import _native
from hone._cuda_arrays import split_offset, start_of
from hone._errors import BadInputError, require_type
from hone._layouts import PACKING_ERRORS, Layout

Arguments = Mapping[str, Any]
_PLAIN_MEMORY = (cl.Buffer, cl.Image)
_EVENT_COUNT, _DONE = 2, 3  # Positions in a call's words.


def read_layouts(described: dict[str, Any]) -> list[Layout]:
    return [Layout(it, kind) for kind in ("buffer", "scalar") for it in described[f"{kind}s"]]


def check_names(
    given: Arguments, needed: Mapping[str, Layout], optional: Collection[str] = ()
) -> None:
    require_type("the arguments", given, Mapping, "a dict, by name")
    for name in given:
        if name not in needed:
            near = difflib.get_close_matches(str(name), needed, n=1)
            hint = (
                f'did you mean "{near[0]}"?' if near else f"expected {', '.join(needed) or 'none'}"
            )
            kind = needed[near[0]].kind if near else "buffer"
            raise BadInputError(f'unknown {kind} "{name}"; {hint}')
    for name, layout in needed.items():
        if name not in given and name not in optional:
            raise layout.bad("is missing")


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


class Signature:
    """The buffers and scalars that one kind of call takes."""

    def __init__(self, layouts: Iterable[Layout], others: Mapping[str, str] | None = None) -> None:
        """`others` says why this call does not take each of the workload's other arguments."""
        self._others = others or {}
        self.layouts = {layout.name: layout for layout in layouts}
        self.buffers = [it for it in self.layouts.values() if it.kind == "buffer"]
        scalars = [it for it in self.layouts.values() if it.kind == "scalar"]
        self._packers = [(it.name, it.packer()) for it in scalars]
        self._padding = bytes(-sum(it.size_bytes for it in scalars) % 8)
        self._names = _native.Names(
            len(self.buffers),
            len(scalars),
            (ctypes.c_char_p * len(self.layouts))(
                *(it.name.encode() for it in self.buffers + scalars)
            ),
            (ctypes.c_size_t * len(scalars))(*(it.size_bytes for it in scalars)),
        )
        self._address = ctypes.addressof(self._names)
        self._takes_offsets = any(it.takes_offset for it in self.buffers)
        of_buffer = "QQ" if self._takes_offsets else "Q8x"
        self._pack_words = struct.Struct("=QQ16x" + of_buffer * len(self.buffers)).pack

    def on_queue(
        self, queue: cl.CommandQueue, given: Arguments, wait_for: Sequence[cl.Event] | None
    ) -> tuple["array[int]", list[Array]]:
        """The words of a call after `wait_for` and the arrays' events, and the arrays it writes."""
        if not isinstance(given, dict) or given.keys() != self.layouts.keys():
            self._check_names(given)
        if not isinstance(queue, cl.CommandQueue):
            raise BadInputError(f"the queue must be PyOpenCL's, not {type(queue).__name__}")
        if isinstance(wait_for, cl.Event):
            raise BadInputError("wait_for takes a list of events, not one event")
        words = [self._address, queue.int_ptr, 0, 0]
        after = [*wait_for] if wait_for else []
        written = []
        for layout in self.buffers:
            memory = given[layout.name]
            if type(memory) in _PLAIN_MEMORY:
                words += memory.int_ptr, 0
                continue
            words += layout.memory_of(memory)
            if isinstance(memory, Array):
                after += memory.events
                if layout.role != "in":
                    written.append(memory)
        for event in after:
            if not isinstance(event, cl.Event):
                raise BadInputError(f"wait_for takes PyOpenCL events, not {type(event).__name__}")
            words.append(event.int_ptr)
        words[_EVENT_COUNT] = len(after)
        return self._with_scalars(words, given), written

    def on_stream(self, stream: int, given: Arguments) -> bytes:
        if not isinstance(given, dict) or given.keys() != self.layouts.keys():
            self._check_names(given)
        starts = [start_of(layout, given[layout.name], stream) for layout in self.buffers]
        return self.on_addresses(stream, starts, [given[name] for name, _ in self._packers])

    def on_addresses(self, stream: int, starts: list[int], scalars: Sequence[Any]) -> bytes:
        """`starts` are those of checked arrays. Both lists are in the order of the manifest."""
        if self._takes_offsets:
            places = zip(self.buffers, starts, strict=True)
            starts = [word for place in places for word in split_offset(*place)]
        call = self._pack_words(self._address, stream, *starts)
        return call + self._pack_scalars(scalars) if scalars else call

    def on_host(self, given: Arguments) -> "array[int]":
        check_names(given, self.layouts)
        words = [self._address, 0, 0, 0]
        for layout in self.buffers:
            values = layout.host_array(given[layout.name])
            words += values.ctypes.data, values.nbytes
        return self._with_scalars(words, given)

    def _check_names(self, given: Arguments) -> None:
        require_type("the arguments", given, Mapping, "a dict, by name")
        for name in given.keys() & self._others:
            raise BadInputError(f"{name} {self._others[name]}")
        check_names(given, self.layouts)

    def _with_scalars(self, words: list[int], given: Arguments) -> "array[int]":
        call = array("Q", words)
        if self._packers:
            call.frombytes(self._pack_scalars([given[name] for name, _ in self._packers]))
        return call

    def _pack_scalars(self, values: Sequence[Any]) -> bytes:
        packed = b""
        for (name, pack), value in zip(self._packers, values, strict=False):
            try:
                packed += pack(value)
            except PACKING_ERRORS:
                layout = self.layouts[name]
                raise layout.bad(
                    f"has the type {layout.type_name}, which cannot hold {value!r}"
                ) from None
        return packed + self._padding


def take_event(call: "array[int]", written: list[Array]) -> cl.Event:
    """The event of an enqueued call, which the arrays that it writes now wait for."""
    done = cl.Event.from_int_ptr(call[_DONE], False)
    for each in written:
        _mark_written(each, done)
    return done
