"""What the clients of OpenCL and of CUDA share: their studies, and the calls that need no queue."""

import ctypes
import json
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, Self

from hone import _native
from hone._arguments import Arguments, Signature, read_layouts
from hone._errors import Error
from hone._layouts import Layout
from hone._native import Workload
from hone._plans import PlanSource, awaiting_check, interruptibly
from hone._results import Choice, Objective

MOST_STUDIES = 1000
# What an operation is made of: the client's handle and its own, and its runs' signature and wait.
OperationParts = tuple[_native.Handle, _native.Handle, Signature, float]


def _signature_of_runs(layouts: list[Layout]) -> Signature:
    why = "is constant, so the operation has it already"
    return Signature(
        [it for it in layouts if not it.is_constant],
        {it.name: why for it in layouts if it.is_constant},
    )


class _Study(PlanSource):
    """A workload at some sizes, as libhone takes it."""

    def __init__(
        self, workload: Workload, sizes: Mapping[str, int], objective: Objective, check_wait: float
    ) -> None:
        whole = _native.whole_sizes(sizes)
        self._fields = _native.Study(
            _native.encode_workload(workload),
            _native.objective_number(objective),
            len(whole),
            (ctypes.c_char_p * len(whole))(*map(_native.encode, whole)),
            (ctypes.c_int64 * len(whole))(*whole.values()),
        )
        super().__init__(ctypes.addressof(self._fields), check_wait)

    @cached_property
    def signature(self) -> Signature:
        """Known once a plan has been given."""
        return Signature(read_layouts(self.described))


class BaseClient:
    def __init__(self, handle: _native.Handle, objective: Objective, check_wait: float) -> None:
        self._handle: _native.Handle | None = handle
        self._objective = objective
        self._check_wait = check_wait
        self._studies: dict[object, _Study] = {}

    def run_on_host(
        self, workload: Workload, sizes: Mapping[str, int], buffers: Arguments
    ) -> Choice:
        """Runs the best end-to-end plan on NumPy arrays, and returns once the outputs are in them.

        `buffers` has all of the manifest's buffers and scalars. Where it has [bands], transfers
        overlap kernels, and the data may be larger than the device could hold. Calls take turns.
        """
        study = self._find(workload, sizes, "end-to-end")
        call = study.signature.on_host(buffers)
        return self._call(_native.run_on_host, study, call.buffer_info()[0])

    def lookup(self, workload: Workload, sizes: Mapping[str, int] | None = None) -> Choice:
        """What `run` would run now. Calling it early takes the first build out of the first run."""
        return self._call(_native.lookup, self._find(workload, sizes or {}, self._objective))

    def close(self) -> None:
        """Sends a last report and stops the thread, as collection and exit also do."""
        self._handle = None  # An operation keeps it, and so does a call on another thread.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _find(self, workload: Workload, sizes: Mapping[str, int], objective: Objective) -> _Study:
        try:
            key = (workload, objective, *sizes.items())
            return self._studies[key]
        except KeyError:
            study = _Study(workload, sizes, objective, self._check_wait)
        except (AttributeError, TypeError):
            _Study(
                workload, sizes, objective, self._check_wait
            )  # Says what is wrong with the arguments.
            raise
        interruptibly(lambda: self._call(_native.lookup, study))
        if len(self._studies) >= MOST_STUDIES:
            self._studies.clear()
        self._studies[key] = study
        return study

    def _open_handle(self) -> _native.Handle:
        if self._handle is None:
            raise Error("this client has been closed")
        return self._handle

    def _call(self, function: Any, study: _Study, *arguments: int | bytes) -> Choice:
        handle = self._open_handle()
        try:
            return study.call(function, handle.address, *arguments)
        finally:
            del handle  # An exception's traceback must not keep the client open.

    def _resize(self, operation: _native.Handle, sizes: Mapping[str, int]) -> OperationParts:
        """An operation on the same constants, which shares its prepared memory with this one."""
        study = _Study("", sizes, self._objective, self._check_wait)
        client = self._open_handle()
        arguments = client.address, operation.address, study.address
        handle = awaiting_check(
            lambda: _native.Handle(_native.resize_operation, _native.free_operation, *arguments),
            self._check_wait,
        )
        plans = PlanSource(handle.address, self._check_wait)
        plans.call(_native.refresh, client.address, False)
        return client, handle, _signature_of_runs(read_layouts(plans.described)), self._check_wait

    def _prepare(
        self,
        workload: Workload,
        sizes: Mapping[str, int],
        lay_out: Callable[[Signature], bytes],
        frozen: bool,
        tune_on_constants: bool,
    ) -> OperationParts:
        """`lay_out` makes the call that has the constants."""
        study = _Study(workload, sizes, self._objective, self._check_wait)
        client = self._open_handle()

        def describe() -> list[Layout]:
            _native.checked(_native.describe(client.address, study.address))
            return read_layouts(json.loads(_native.text()))

        layouts = interruptibly(describe)
        varying = [it.name for it in layouts if not it.is_constant]
        signature = Signature(
            [it for it in layouts if it.is_constant],
            dict.fromkeys(varying, "is not an input with constant = true; give it at each run"),
        )
        call = lay_out(signature)

        def make() -> _native.Handle:
            return _native.Handle(
                _native.prepare,
                _native.free_operation,
                *(client.address, study.address, call, frozen, tune_on_constants),
            )

        handle = interruptibly(lambda: awaiting_check(make, self._check_wait))
        return client, handle, _signature_of_runs(layouts), self._check_wait
