"""Pairs the daemon's devices with this process's."""

import pyopencl as cl

from hone._connection import Connection
from hone._errors import RefusedError
from hone._reading import Record


def _model(device: cl.Device) -> tuple[str, str]:
    return device.platform.name.strip(), device.name.strip()


def _pairs(connection: Connection, model: tuple[str, str]) -> list[tuple[Record, cl.Device]]:
    """Devices of one model are paired in order."""
    listed = connection.call("ListDevices")["devices"]
    theirs = [it for it in listed if (it["platform"].strip(), it["name"].strip()) == model]
    platforms = [it for it in cl.get_platforms() if it.name.strip() == model[0]]
    ours = [it for platform in platforms for it in platform.get_devices() if _model(it) == model]
    if not theirs or not ours:
        raise RefusedError(
            f"the daemon and this program do not both see the device {model[1]} of {model[0]}; "
            "after `hone stop`, the daemon starts with this program's environment"
        )
    return [
        (theirs[k % len(theirs)], ours[k % len(ours)]) for k in range(max(len(theirs), len(ours)))
    ]


def find_opencl_device(connection: Connection, device: Record) -> cl.Device:
    pairs = _pairs(connection, (device["platform"].strip(), device["name"].strip()))
    return next((ours for theirs, ours in pairs if theirs["index"] == device["index"]), pairs[0][1])


def find_daemon_index(connection: Connection, device: cl.Device) -> int:
    index: int = next(
        theirs["index"] for theirs, ours in _pairs(connection, _model(device)) if ours == device
    )
    return index
