"""Answers the daemon's questions about a program's data, on threads of its own."""

import contextvars
import ctypes
import json
import math
import threading
from collections import OrderedDict
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hone import _native
from hone._connection import Connection
from hone._errors import Error
from hone._reading import Record
from hone._tune.checks import Case, Checks
from hone._tune.data_types import from_plain, pieces

# Beyond either, the oldest cases go. The newest always stays.
MOST_HELD_BYTES = 512 << 20
MOST_ATTACHMENTS = 8


def _key(workload_id: str, sizes: Mapping[str, int]) -> tuple[str, frozenset[tuple[str, int]]]:
    return workload_id, frozenset(sizes.items())


class _Attachment:
    """One Attach call, which lasts until `detach` or until the daemon ends it."""

    def __init__(
        self,
        connection: Connection,
        workload_id: str,
        checks: Checks,
        find_case: Callable[[Mapping[str, int]], Case | None],
        errors: list[BaseException],
    ) -> None:
        self._checks, self._find_case, self._errors = checks, find_case, errors
        self._call = _native.Handle(
            _native.attach,
            _native.free_attachment,
            *(connection.address.address, workload_id.encode(), checks.digest.encode()),
        )
        # The last variation of a case that was asked about, with its draw, and then its scalars.
        self._drawn: tuple[Case, int, Case] | None = None
        self._varied: tuple[Case, bytes, Case] | None = None
        self.caller_id: int = self._receive()[0]["caller_id"]
        self.thread = threading.Thread(
            target=contextvars.copy_context().run, args=[self._serve], daemon=True
        )
        self.thread.start()

    def detach(self) -> None:
        _native.detach(self._call.address)

    def _receive(self) -> tuple[Record, bytes]:
        start = ctypes.c_void_p()
        size_bytes = _native.checked(_native.receive(self._call.address, ctypes.byref(start)))
        return json.loads(_native.text()), ctypes.string_at(start, size_bytes)

    def _serve(self) -> None:
        outputs: dict[int, bytearray] = {}
        while True:
            try:
                message, data = self._receive()
            except Error:
                return
            if message["piece"]:
                outputs.setdefault(message["piece"]["buffer"], bytearray()).extend(data)
                continue
            failure, accepts = "it no longer has data of these sizes", False
            try:
                if case := self._find_case(message["question"]["sizes"]):
                    failure, accepts = "", self._reply(case, message["question"], data, outputs)
            except BaseException as error:
                self._errors.append(error)
                failure = f"its function raised {type(error).__name__}"
            outputs = {}
            _native.send_reply(self._call.address, failure.encode(), accepts)

    def _reply(
        self, case: Case, question: Record, scalars: bytes, outputs: dict[int, bytearray]
    ) -> bool:
        checks = self._checks
        case = self._draw(case, question["draw"])
        if question["topic"] == "inputs":
            return self._send(
                {name: case.values[name] for name in checks.buffers if name in case.values}
            )
        case = self._vary(case, scalars)
        if question["topic"] == "answers":
            return self._send(checks.answers(case))
        arrays = {
            name: from_plain(np.frombuffer(outputs[k], np.uint8), buffer.kind, case.shapes[name])
            for k, (name, buffer) in enumerate(checks.buffers.items())
            if k in outputs
        }
        return checks.accepts(case, arrays)

    def _draw(self, case: Case, seed: int) -> Case:
        if seed == 0:
            return case
        if not (self._drawn and self._drawn[0] is case and self._drawn[1] == seed):
            self._drawn = self._varied = None  # Frees the last arrays first.
            self._drawn = case, seed, self._checks.draw(case, seed)
        return self._drawn[2]

    def _vary(self, case: Case, scalars: bytes) -> Case:
        values, offset = {}, 0
        for name in self._checks.run_time_scalars:
            dtype = self._checks.arguments.scalars[name].native
            values[name] = np.frombuffer(scalars, dtype, 1, offset).item()
            offset += dtype.itemsize
        if all(value == case.values[name] for name, value in values.items()):
            return case
        if not (self._varied and self._varied[0] is case and self._varied[1] == scalars):
            self._varied = case, scalars, self._checks.changed_case(case, values)
        return self._varied[2]

    def _send(self, arrays: Mapping[str, NDArray[Any]]) -> bool:
        for k, (name, buffer) in enumerate(self._checks.buffers.items()):
            offset = 0
            for piece in pieces(arrays[name], buffer.kind.native) if name in arrays else ():
                if not _native.send_piece(
                    self._call.address, k, offset, piece.ctypes.data, piece.size
                ):
                    return False
                offset += piece.size
        return True


class OfferedCases:
    """The cases that the daemon may ask about. One thread at a time may use this."""

    def __init__(self, connection: Connection, checks: Checks) -> None:
        self._connection, self._checks = connection, checks
        self._cases: OrderedDict[tuple[str, object], Case] = OrderedDict()
        self._attachments: dict[str, _Attachment] = {}
        self._errors: list[BaseException] = []

    def has(self, workload_id: str, sizes: Mapping[str, int]) -> bool:
        return _key(workload_id, sizes) in self._cases and self._is_attached(workload_id)

    def offer(self, workload_id: str, case: Case) -> int:
        """Gives the caller's id. The case's arrays must not change while it is on offer."""
        cases = self._cases
        cases.setdefault(key := _key(workload_id, case.sizes), case)
        cases.move_to_end(key)
        while len(cases) > 1 and self._holds_too_much():
            cases.popitem(last=False)
        for unused in self._attachments.keys() - {own for own, _ in cases}:
            self._attachments.pop(unused).detach()
        if not self._is_attached(workload_id):
            self._attachments[workload_id] = _Attachment(
                self._connection,
                workload_id,
                self._checks,
                lambda sizes: cases.get(_key(workload_id, sizes)),
                self._errors,
            )
        return self._attachments[workload_id].caller_id

    def take_error(self) -> BaseException | None:
        """The first exception of the program's functions since the last time."""
        errors, self._errors[:] = [*self._errors], []
        return errors[0] if errors else None

    def close(self) -> None:
        while self._attachments:
            self._attachments.popitem()[1].detach()
        self._cases.clear()

    def _is_attached(self, workload_id: str) -> bool:
        return workload_id in self._attachments and self._attachments[workload_id].thread.is_alive()

    def _holds_too_much(self) -> bool:
        held_bytes = sum(
            math.prod(shape) * self._checks.buffers[name].kind.native.itemsize
            for case in self._cases.values()
            for name, shape in case.shapes.items()
        )
        return (
            held_bytes > MOST_HELD_BYTES or len({own for own, _ in self._cases}) > MOST_ATTACHMENTS
        )
