"""What the package raises."""

from types import UnionType


class Error(Exception):
    """Any failure."""


class RefusedError(Error):
    """The daemon lacks the device or a candidate that passes, or refuses the caller."""


class BadInputError(Error, ValueError):
    """A manifest, workload name, size, option, buffer or queue is wrong."""


class NoDaemonError(Error):
    """The daemon is needed, and does not answer or cannot be started."""


class UncheckedError(Error):
    """No plan has been checked at these sizes yet. A later call may succeed."""


class OpenClError(Error):
    """The driver, OpenCL's or CUDA's, refused a build, an allocation or a launch."""


def require_type(name: str, value: object, kind: type | UnionType, wanted: str) -> None:
    if not isinstance(value, kind):
        raise BadInputError(f"{name} must be {wanted}, not {type(value).__name__}")
