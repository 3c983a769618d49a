"""The device that a script picks by Kernel Tuner's indexes."""

from dataclasses import dataclass

import pyopencl as cl

from hone._connection import Connection
from hone._cuda_devices import find_daemon_device
from hone._errors import BadInputError
from hone._plans import in_background
from hone._reading import Record
from hone._tune.devices import find_daemon_index


@dataclass(frozen=True)
class Device:
    name: str
    most_threads: int
    environment: Record  # As Kernel Tuner describes it.
    connection: Connection  # Kernel Tuner times with warm caches, and so does this.


def open_device(is_cuda: bool, platform: int, device: int) -> Device:
    any_device = Connection("", warm=True)
    if is_cuda:
        found = find_daemon_device(any_device, device)
        described = {
            "device_name": found["name"],
            "driver_version": found["driver_version"],
            "compute_capability": str(found["compute_capability"]),
        }
        return Device(
            found["name"],
            found["max_work_group_size"],
            described,
            Connection(found["index"], warm=True),
        )
    started = in_background(lambda: any_device.call("ListDevices"))
    try:
        chosen = cl.get_platforms()[platform].get_devices()[device]
    except (IndexError, TypeError, cl.Error):
        raise BadInputError(f"OpenCL has no platform={platform!r} with device={device!r}") from None
    finally:
        started.exception()
    connection = Connection(find_daemon_index(any_device, chosen), warm=True)
    return Device(chosen.name, chosen.max_work_group_size, _describe(chosen), connection)


def _describe(device: cl.Device) -> Record:
    return {
        "platform_name": device.platform.name,
        "platform_version": device.platform.version,
        "device_name": device.name,
        "device_version": device.version,
        "opencl_c_version": device.opencl_c_version,
        "driver_version": device.driver_version,
    }
