"""Pairs the daemon's CUDA devices with this process's, whose ordinals may differ."""

import ctypes

from hone._connection import Connection
from hone._errors import BadInputError, RefusedError
from hone._reading import Record


def _own_uuids() -> list[str]:
    """Those of the GPUs that this process sees, in the order of their ordinals."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return []
    count, device, uuid = ctypes.c_int(), ctypes.c_int(), ctypes.create_string_buffer(16)
    if driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)):
        return []
    found = []
    for ordinal in range(count.value):
        driver.cuDeviceGet(ctypes.byref(device), ordinal)
        driver.cuDeviceGetUuid_v2(uuid, device)
        found.append(uuid.raw.hex())
    return found


def find_cuda_ordinal(device: Record) -> int:
    """The same card, or else the first: a client takes its plans from any card of its model."""
    uuids = _own_uuids()
    return uuids.index(device["uuid"]) if device["uuid"] in uuids else 0


def find_daemon_device(connection: Connection, ordinal: int) -> Record:
    connection.call("GetDevice", language="LANGUAGE_CUDA")  # This says why there is none.
    uuids = _own_uuids()
    if ordinal not in range(len(uuids)):
        raise BadInputError(f"there is no CUDA device {ordinal!r}; this process sees {len(uuids)}")
    devices: list[Record] = connection.call("ListDevices")["devices"]
    for device in devices:
        if (device["language"], device["uuid"]) == ("cuda", uuids[ordinal]):
            return device
    raise RefusedError(
        f"the daemon does not see CUDA device {ordinal}; after `hone stop`, it starts with this "
        "program's CUDA_VISIBLE_DEVICES"
    )
