"""The calls of hone.v1.Hone, and the way to the daemon across its restarts."""

import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any, TypeVar, get_args

import grpc

from hone._address import Address
from hone._errors import (
    BadInputError,
    DisconnectedError,
    Error,
    NoDaemonError,
    NotFoundError,
    RefusedError,
)
from hone._manifest import Bundle
from hone._protocol import SERVICE, Message, message_classes
from hone._results import Objective

T = TypeVar("T")

# A daemon's first answers wait for it to find the devices and to count a space.
PATIENCE_S = 30.0
CHUNK_BYTES = 2 << 20
ERRORS: dict[grpc.StatusCode, type[Error]] = {
    grpc.StatusCode.INVALID_ARGUMENT: BadInputError,
    grpc.StatusCode.OUT_OF_RANGE: BadInputError,
    grpc.StatusCode.NOT_FOUND: NotFoundError,
    grpc.StatusCode.UNAVAILABLE: DisconnectedError,
    grpc.StatusCode.DEADLINE_EXCEEDED: NoDaemonError,
}


class Connection:
    """One channel, which closes when its last user lets go of it."""

    def __init__(self, address: Address, patience_s: float = PATIENCE_S) -> None:
        self._address = address
        self._patience_s = patience_s
        self._channel = address.open_channel(owner=self)

    def _translate(self, error: Any) -> Error:
        kind = ERRORS.get(error.code(), RefusedError)
        if issubclass(kind, NoDaemonError):
            return kind(self._address.unreachable(error.details()))
        return kind(error.details())

    def _method(self, kind: str, name: str) -> Any:
        request, response = message_classes(name)
        try:
            path = f"/{SERVICE.full_name}/{name}"
            return getattr(self._channel, kind)(
                path, request.SerializeToString, response.FromString
            )
        except ValueError as error:
            raise Error(f"the connection is closed: {error}") from None

    def call(self, name: str, *, may_wait: bool = False, **fields: object) -> Message:
        request = make_request(name, fields)
        timeout = None if may_wait else self._patience_s
        try:
            return self._method("unary_unary", name)(request, timeout=timeout)
        except grpc.RpcError as error:
            raise self._translate(error) from None

    def stream(self, name: str, **fields: object) -> Generator[Message, None, None]:
        """Has no deadline. Closing the generator cancels the call."""
        call = self._method("unary_stream", name)(make_request(name, fields))
        try:
            yield from call
        except grpc.RpcError as error:
            raise self._translate(error) from None
        finally:
            call.cancel()

    def register(self, bundle: Bundle, *, keep_name: bool = True) -> str:
        """Returns the workload's id. With `keep_name`, a name that is in use keeps its meaning."""

        def requests() -> Iterator[Message]:
            for path, content in bundle.files.items():
                for start in range(0, max(len(content), 1), CHUNK_BYTES):
                    chunk = {"path": path, "content": content[start : start + CHUNK_BYTES]}
                    fields = {"manifest_path": bundle.manifest_path, "chunks": [chunk]}
                    yield make_request("RegisterWorkload", {**fields, "keep_name": keep_name})

        method = self._method("stream_unary", "RegisterWorkload")
        try:
            return str(method(requests(), timeout=self._patience_s).workload.id)
        except grpc.RpcError as error:
            raise self._translate(error) from None

    def cancel(self) -> None:
        """Ends the calls under way, and fails all later ones."""
        self._channel.close()


def make_request(name: str, fields: dict[str, Any]) -> Message:
    try:
        return message_classes(name)[0](**fields)
    except (TypeError, ValueError) as error:
        raise BadInputError(f"bad argument to {name}: {error}") from None


class Daemon:
    """The way to the daemon, across its restarts. Safe from any thread."""

    def __init__(self) -> None:
        self.address = Address.from_environment()
        self._lock = threading.Lock()
        self._connection: Connection | None = None
        self._closed = False

    def _connect(self, fresh: bool) -> Connection:
        with self._lock:
            if self._closed:
                raise Error("this connection to honed has been closed")
            if fresh or self._connection is None:
                self._connection = Connection(self.address)
            return self._connection

    def use(self, body: Callable[[Connection], T], may_start: bool) -> T:
        """Calls `body`, again if need be: a new channel connects at once, an old one backs off."""
        for fresh in (False, True):
            try:
                return body(self._connect(fresh))
            except DisconnectedError as error:
                if fresh and not self.address.is_own:
                    raise
                if fresh and not may_start:
                    raise NoDaemonError(f"run `hone start`: {error}") from None
        self._start()
        return body(self._connect(fresh=True))

    def _start(self) -> None:
        program = shutil.which("hone", path=Path(sys.prefix, "bin")) or shutil.which("hone")
        if program is None:
            raise NoDaemonError("honed is not running, and there is no `hone` on PATH to start it")
        environment = {**os.environ, "HONE_HOME": str(self.address.home)}
        done = subprocess.run([program, "start"], env=environment, capture_output=True, check=False)
        if done.returncode != 0:
            said = done.stderr.decode(errors="replace").strip()
            raise NoDaemonError(f"`{program} start` failed: {said}")

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._connection is not None:
                self._connection.cancel()


def selector(
    workload: str, sizes: Any, device: str, warm: bool, objective: Objective
) -> dict[str, Any]:
    """The fields of a StudySelector."""
    if objective not in (known := get_args(Objective)):
        raise BadInputError(f"unknown objective {objective!r}; expected {', '.join(known)}")
    for name, value in sizes.items():
        if not hasattr(value, "__index__"):
            raise BadInputError(f"size {name} must be a whole number, not {value!r}")
    return {
        "workload": workload,
        "sizes": {name: int(value) for name, value in sizes.items()},
        "device": device,
        "cache_mode": "CACHE_MODE_WARM" if warm else "CACHE_MODE_COLD",
        "objective": f"OBJECTIVE_{objective.upper().replace('-', '_')}",
    }
