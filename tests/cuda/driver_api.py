"""Arrays, streams and graphs through the driver itself, so that tests need no CUDA library."""

import ctypes
from contextlib import contextmanager
from ctypes import byref, c_size_t, c_void_p

import numpy as np

library = ctypes.CDLL("libcuda.so.1")
_pointer_in = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def call(name, *arguments):
    assert (result := getattr(library, name)(*arguments)) == 0, f"{name} gave {result}"


def made_by(name, *arguments):
    call(name, byref(handle := c_void_p()), *arguments)
    return handle


def use_device(ordinal):
    call("cuInit", 0)
    call("cuCtxSetCurrent", context := made_by("cuDevicePrimaryCtxRetain", ordinal))
    return context.value


def current_context():
    return made_by("cuCtxGetCurrent").value


class Stream:
    def __init__(self):
        self.handle = made_by("cuStreamCreate", 1)
        self.ptr = self.handle.value

    @contextmanager
    def capturing(self):
        """In the global mode, which other threads' calls can spoil too."""
        graph = Graph(self)
        call("cuStreamBeginCapture_v2", self.handle, 0)
        try:
            yield graph
        finally:
            call("cuStreamEndCapture", self.handle, byref(captured := c_void_p()))
        graph.handle = made_by("cuGraphInstantiateWithFlags", captured, ctypes.c_uint64(0))
        call("cuGraphDestroy", captured)

    def wait(self):
        call("cuStreamSynchronize", self.handle)


class Graph:
    def __init__(self, stream):
        self.stream, self.handle = stream, None

    def replay(self):
        call("cuGraphLaunch", self.handle, self.stream.handle)
        self.stream.wait()


class Array:
    """`view` is a NumPy array at the GPU's addresses, which nothing on the host reads."""

    def __init__(self, values=None, view=None):
        if view is None:
            start = made_by("cuMemAlloc_v2", c_size_t(values.nbytes)).value
            memory = (ctypes.c_char * values.nbytes).from_address(start)
            view = np.frombuffer(memory, values.dtype).reshape(values.shape)
        self._view = view
        if values is not None:
            self.set(values)

    def __getitem__(self, index):
        return Array(view=self._view[index])

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, stream):
        assert stream > 0
        return self._view.__dlpack__()

    def set(self, values):
        self._copy("cuMemcpyHtoDAsync_v2", self._view, values)

    def get(self):
        self._copy("cuMemcpyDtoHAsync_v2", values := np.empty_like(self._view), self._view)
        return values

    def _copy(self, name, to, source):
        call(
            name, c_void_p(to.ctypes.data), c_void_p(source.ctypes.data), c_size_t(to.nbytes), None
        )
        call("cuStreamSynchronize", None)
