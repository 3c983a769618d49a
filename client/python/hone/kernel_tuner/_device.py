"""The device that a script picks by Kernel Tuner's indexes."""

import pyopencl as cl

from hone._connection import Connection
from hone._errors import BadInputError
from hone._plans import in_background
from hone._reading import Record
from hone._tune.devices import find_daemon_index


def open_device(platform: int, device: int) -> tuple[cl.Device, Connection]:
    """Kernel Tuner times with warm caches, and so does the connection."""
    any_device = Connection("", warm=True)
    started = in_background(lambda: any_device.call("ListDevices"))
    try:
        chosen = cl.get_platforms()[platform].get_devices()[device]
    except (IndexError, TypeError, cl.Error):
        raise BadInputError(f"OpenCL has no platform={platform!r} with device={device!r}") from None
    finally:
        started.exception()
    return chosen, Connection(find_daemon_index(any_device, chosen), warm=True)


def describe_environment(device: cl.Device) -> Record:
    return {
        "platform_name": device.platform.name,
        "platform_version": device.platform.version,
        "device_name": device.name,
        "device_version": device.version,
        "opencl_c_version": device.opencl_c_version,
        "driver_version": device.driver_version,
    }
