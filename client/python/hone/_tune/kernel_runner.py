"""Runs a tuned problem's best plan on NumPy arrays, while the daemon goes on tuning it."""

import threading
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import deepcopy
from functools import cached_property, partial

import numpy as np
import pyopencl as cl

from hone import cuda
from hone._arguments import Arguments
from hone._base_client import BaseClient
from hone._client import Client
from hone._connection import ANY_PLAN_VERSION
from hone._cuda_devices import find_cuda_ordinal
from hone._errors import BadInputError, RefusedError, UncheckedError
from hone._results import Choice, Provenance
from hone._tune.attachment import OfferedCases
from hone._tune.call_rules import require_covered
from hone._tune.checks import Arrays, Case
from hone._tune.data_types import as_plain, from_plain
from hone._tune.devices import find_opencl_device
from hone._tune.kernel_arguments import Shape, Values, read_only
from hone._tune.tuning import Tuning

MOST_REMEMBERED_SIZES = 10_000
PYTHON_REFERENCE = Choice(Provenance.REFERENCE, True, "", {})


def _copy_of(case: Case) -> Case:
    """The program may change its arrays while the daemon works on this."""
    values = {
        name: read_only(it.copy()) if isinstance(it, np.ndarray) else it
        for name, it in case.values.items()
    }
    return Case(values, case.shapes, case.sizes)


class KernelRunner:
    """Safe from any thread."""

    def __init__(self, tuning: Tuning) -> None:
        self._tuning = tuning
        self._checks = checks = tuning.description.checks
        self._lock = threading.Lock()
        self._cases = OfferedCases(tuning.connection, checks)
        self._ids = {tuning.description.version_key(checks.case): tuning.workload_id}
        # Every buffer's shape, by the sizes that a call shows.
        self._shapes = {self._visible_sizes(checks.case.values): checks.case.shapes}
        self._asked: set[object] = set()  # The studies that the daemon has been asked about.

    def run(self, values: Values) -> tuple[Arrays, Choice]:
        """Gives the outputs and the scratch arrays, or from the reference only the outputs."""
        checks = self._checks
        require_covered(checks, values)
        case = self._make_case(values)
        with self._lock:
            if raised := self._cases.take_error():
                raise raised
            workload_id = self._register(case)
            self._offer_if_useful(workload_id, case)
            client, compute = self._client
        inputs = {
            name: as_plain(case.values[name], buffer.kind).reshape(-1)
            for name, buffer in checks.buffers.items()
            if buffer.role != "out"
        } | {name: values[name] for name in checks.run_time_scalars}
        try:
            choice = client.lookup(workload_id, case.sizes)
            outputs = compute(workload_id, case.sizes, inputs)
        except (UncheckedError, RefusedError) as error:
            if not checks.can_replace_kernel:
                raise
            if isinstance(error, UncheckedError):
                with self._lock:
                    self._offer(workload_id, case)
            else:
                warnings.warn(
                    f"the answer function runs in the kernel's place: {error}", stacklevel=3
                )
            answers = checks.answers(case)
            return {
                name: it.astype(checks.buffers[name].kind.native, order="C")
                for name, it in answers.items()
            }, PYTHON_REFERENCE
        return {
            name: from_plain(it, checks.buffers[name].kind, case.shapes[name])
            for name, it in outputs.items()
        }, choice

    def close(self) -> None:
        self._cases.close()
        if "_client" in vars(self):
            self._client[0].close()
            del self._client
        self._asked.clear()

    @cached_property
    def _client(self) -> tuple[BaseClient, Callable[[str, Mapping[str, int], Arguments], Arrays]]:
        if self._tuning.description.language == "cuda":
            ordinal = find_cuda_ordinal(self._tuning.device)
            on_cuda = cuda.Client(ordinal, warm=self._tuning.connection.warm, check_wait=0)
            return on_cuda, on_cuda.compute
        context = cl.Context([find_opencl_device(self._tuning.connection, self._tuning.device)])
        queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
        client = Client(context, warm=self._tuning.connection.warm, check_wait=0)
        return client, partial(client.compute, queue)

    def _visible_sizes(self, values: Values) -> object:
        given = [name for name, buffer in self._checks.buffers.items() if buffer.is_given]
        return *(values[name].shape for name in given), *(
            values[name] for name in self._checks.size_scalars
        )

    def _make_case(self, values: Values) -> Case:
        checks = self._checks
        key = self._visible_sizes(values)
        shapes: dict[str, Shape] | None = self._shapes.get(key)
        if checks.can_replace_kernel:
            case = checks.make_case(values, shapes)
            if case.shapes != shapes:
                checks.answers(case)  # An array that is passed for an output may not fit.
                if len(self._shapes) < MOST_REMEMBERED_SIZES:
                    self._shapes[key] = case.shapes
            return case
        if shapes and (case := checks.make_case(values, shapes)).sizes == checks.case.sizes:
            return case
        tuned = ", ".join(f"{name} {list(shape)}" for name, shape in checks.case.shapes.items())
        raise BadInputError(
            f"the kernel is checked only at the sizes that it was tuned at ({tuned}). For others, "
            "the answer must be a function that takes every input array and gives the outputs"
        )

    def _register(self, case: Case) -> str:
        tuning = self._tuning
        if (key := tuning.description.version_key(case)) not in self._ids:
            self._ids[key] = tuning.register(case)["workload"]["id"]
        return self._ids[key]

    def _offer_if_useful(self, workload_id: str, case: Case) -> None:
        """At a study's first call, lets the daemon check and search it, unless that is done."""
        if (study := (workload_id, *case.sizes.values())) in self._asked:
            return
        if len(self._asked) >= MOST_REMEMBERED_SIZES:
            self._asked.clear()
        self._asked.add(study)
        request = {
            "finish_search": case.sizes == self._checks.case.sizes,
            "plan_version": ANY_PLAN_VERSION,
        }
        with suppress(RefusedError):
            answer = self._tuning.connection.call(
                "GetBest", workload_id, case.sizes, no_tune=True, **request
            )
            best = answer["best"]
            is_done = (
                best
                and best["checked"]
                and best["provenance"] in ("tuned", "pinned")
                and not answer["search_unfinished"]
            )
            if not is_done and self._offer(workload_id, case):
                self._tuning.connection.call("GetBest", workload_id, case.sizes, **request)

    def _offer(self, workload_id: str, case: Case) -> bool:
        checks = self._checks
        if self._cases.has(workload_id, case.sizes):
            return True
        if not checks.has_tuned_data():
            return False
        copy = _copy_of(checks.case if checks.answer_takes is None else case)
        if checks.answer_takes is None:
            copy.answer = deepcopy(checks.case.answer)
        self._cases.offer(workload_id, copy)
        return True
