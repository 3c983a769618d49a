"""A workload with its constant inputs, prepared once and run many times."""

from collections.abc import Sequence

import pyopencl as cl

from hone import _native
from hone._arguments import Arguments, Signature, take_event
from hone._plans import PlanSource, Run, interruptibly
from hone._results import Choice


class BaseOperation:
    """What the operations of OpenCL and of CUDA share."""

    def __init__(
        self,
        client: _native.Handle,
        handle: _native.Handle,
        signature: Signature,
        check_wait: float,
    ) -> None:
        self._client = client
        self._handle = handle
        self._signature = signature
        self._plans = PlanSource(handle.address, check_wait)

    def lookup(self) -> Choice:
        """What `run` would run now."""
        return self._plans.call(_native.refresh, self._client.address, False)

    def refresh(self) -> Choice:
        """Asks the daemon for the best plan now, and waits until that is prepared."""
        return interruptibly(lambda: self._plans.call(_native.refresh, self._client.address, True))


class Operation(BaseOperation):
    """What `Client.prepare` gives. It keeps its client open. Safe from any thread.

    It follows new winners, and prepares for each in the background before it swaps. A frozen one
    keeps its plan until `refresh`, unless that plan turns out to be wrong.
    """

    def run(
        self,
        queue: cl.CommandQueue,
        arguments: Arguments,
        wait_for: Sequence[cl.Event] | None = None,
    ) -> Run:
        """As `Client.run`. `arguments` has the scalars, and the buffers that are not constant."""
        call, written = self._signature.on_queue(queue, arguments, wait_for)
        choice = self._plans.call(
            _native.run_operation, self._client.address, call.buffer_info()[0]
        )
        return Run(take_event(call, written), choice)
