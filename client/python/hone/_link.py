"""A client's two questions to the daemon, in terms of its own device and workloads."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import pyopencl as cl

from hone._daemon import Connection, Daemon, selector
from hone._errors import Error, NotFoundError, RefusedError
from hone._manifest import Bundle, Workload, is_path, read_bundle
from hone._protocol import Message
from hone._results import Objective

LAST_REPORT_PATIENCE_S = 0.25


class Key(NamedTuple):
    """A study as the application writes it."""

    workload: Workload
    sizes: tuple[tuple[str, int], ...]
    objective: Objective


Reports = Sequence[tuple[Key, dict[str, Any]]]  # With the other fields of each TimingReport.


def _device_text(name: str, platform: str, driver: str) -> str:
    return f"{name.strip()} ({platform.strip()}, {driver.strip()})"


class Link:
    """Safe from any thread."""

    def __init__(self, device: cl.Device, warm: bool) -> None:
        self._device = _device_text(device.name, device.platform.name, device.driver_version)
        self._variant = (
            device.max_compute_units,
            device.max_work_group_size,
            device.local_mem_size,
        )
        self._warm = warm
        self._daemon = Daemon()
        self._known: dict[Workload, tuple[str, Bundle | None]] = {}

    def _find_device(self, connection: Connection) -> str:
        """Asked before every use, since a restart that goes unnoticed can change the indices."""
        devices = connection.call("ListDevices").devices
        texts = [_device_text(each.name, each.platform, each.driver_version) for each in devices]
        named = [each for each, text in zip(devices, texts, strict=True) if text == self._device]
        alike = [
            each
            for each in named
            if (each.compute_units, each.max_work_group_size, each.local_memory_bytes)
            == self._variant
        ]
        # A program may have a part of the daemon's device, so the same name is the next best.
        if named:
            return str((alike or named)[0].index)
        raise RefusedError(
            f"honed does not see {self._device}; it has {', '.join(texts) or 'none'}. "
            "Run `hone stop`, so that it starts again with this program's drivers"
        )

    def best(self, key: Key, may_start: bool) -> Message:
        """Registers the workload if it is a path that the daemon does not know."""
        known_id, bundle = self._known.get(key.workload, (None, None))
        if known_id is None and is_path(key.workload):
            bundle = read_bundle(key.workload)

        def ask(connection: Connection) -> Message:
            device = self._find_device(connection)

            def ask_for(workload: str) -> Message:
                study = selector(workload, dict(key.sizes), device, self._warm, key.objective)
                return connection.call("GetBest", study=study)

            if known_id is not None:
                with suppress(NotFoundError):
                    return ask_for(known_id)
            return ask_for(connection.register(bundle) if bundle else str(key.workload))

        answer = self._daemon.use(ask, may_start)
        self._known[key.workload] = (answer.study.workload.id, bundle)
        return answer

    def _send(self, connection: Connection, reports: Reports) -> Sequence[Message]:
        device = self._find_device(connection)
        batch = [
            {
                "study": selector(
                    self._known[workload][0], dict(sizes), device, self._warm, objective
                ),
                **fields,
            }
            for (workload, sizes, objective), fields in reports
        ]
        return list(
            connection.call("ReportTimings", reports=batch, process_id=os.getpid()).receipts
        )

    def report(self, reports: Reports) -> Sequence[Message]:
        """Returns a receipt for each."""
        return self._daemon.use(lambda connection: self._send(connection, reports), may_start=False)

    def close(self, last_reports: Reports) -> None:
        """Ends the calls under way, and gives the daemon a moment to take the last reports."""
        self._daemon.close()
        if last_reports:
            with suppress(Error):
                self._send(Connection(self._daemon.address, LAST_REPORT_PATIENCE_S), last_reports)
