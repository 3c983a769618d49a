"""Describes a problem as the workload that a manifest would."""

import functools
import math
import re
from collections.abc import Mapping
from typing import Any

from hone._errors import BadInputError
from hone._reading import Record
from hone._tune.checks import Arrays, Case, Checks
from hone._tune.data_types import DataType, as_plain, numbers_of
from hone._tune.kernel_arguments import KernelArguments, name_sizes, size_name
from hone._tune.kernel_source import find_kernel, is_cuda
from hone._tune.problem import Problem
from hone._tune.space import Params, Space, first_source
from hone._tune.workload_folder import WorkloadFiles


def _number_text(number: float) -> str:
    """Expressions have no words for what is not finite."""
    if math.isnan(number):
        return "1e308 * 10 * 0"
    if math.isinf(number):
        return f"{math.copysign(1e308, number)} * 10"
    return "-1 - 9223372036854775807" if number == -(1 << 63) else repr(number)


def _constant_text(kind: DataType, value: Any) -> str:
    return f"{kind.name}({', '.join(map(_number_text, numbers_of(value)))})"


class Description:
    """A problem, with its kernel's signature read and its answer computed."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self.params = Params(problem.params)
        source = first_source(problem, self.params)
        self.language = "cuda" if is_cuda(source) else "opencl"
        self._kernel, parameters = find_kernel(source, problem.kernel)
        arguments = KernelArguments(parameters, problem.arguments, problem.symbols)
        if shared := [name for name in arguments.parameters if name in self.params.values]:
            raise BadInputError(f"{shared[0]} is both an argument and a parameter to tune")
        self.checks = Checks(problem, arguments)
        self._space = self._make_space(self.checks.case)

    def version_key(self, case: Case) -> str:
        """Cases with the same key share one manifest."""
        fixed = sorted({*self.checks.constants, *self._space.taken_scalars})
        checked_at = [self._checked_at(case, name) for name in self.checks.run_time_scalars]
        return repr([numbers_of(case.values[name]) for name in fixed] + checked_at)

    def with_caller(self, case: Case, bounds_text: str) -> WorkloadFiles:
        """The workload whose data this program gives, with the case's sizes as its defaults.

        `bounds_text` becomes its description, so that other bounds make another version.
        """
        checks = self.checks
        files = self._files(case, checks.run_time_scalars)
        caller: Record = {"functions": checks.functions_digest}
        if checks.draws:
            at_tuned_sizes = " and ".join(
                f"{name} == {it}" for name, it in checks.case.sizes.items()
            )
            caller["fresh"] = "True" if checks.draws_at_any_size else at_tuned_sizes or "True"
        for name, buffer in checks.buffers.items():
            if buffer.check:
                caller.setdefault(buffer.check, []).append(name)
        files.manifest.update(description=bounds_text, caller=caller)
        return files

    def with_data(self, case: Case, expected: Arrays, first: Mapping[str, str]) -> WorkloadFiles:
        """A workload that has its data in files, and these parameters' values as its default."""
        files = self._files(case, [])
        arrays = dict(files.arrays)
        for name, buffer in self.checks.buffers.items():
            for key, path, given in (
                ("file", f"{name}.npy", case.values),
                ("expected", f"{name}.expected.npy", expected),
            ):
                if name in given:
                    files.manifest["buffers"][name][key] = path
                    arrays[path] = as_plain(given[name], buffer.kind)
        files.manifest["strategies"][0]["params"] = {
            name: [*dict.fromkeys([value, *self.params.literals[name]])]
            for name, value in self.params.literals_of(first).items()
        }
        return WorkloadFiles(files.manifest, files.texts, arrays)

    def _checked_at(self, case: Case, scalar: str) -> Any:
        """Checks vary a scalar's magnitude, so a value of the other sign needs its own."""
        tuned = self.checks.case.values[scalar]
        return -(tuned or 1.0) if (case.values[scalar] < 0) != (tuned < 0) else tuned

    def _make_space(self, case: Case) -> Space:
        scalars = {name: case.values[name] for name in self.checks.arguments.scalars}
        rewrite = functools.partial(name_sizes, shapes=case.shapes)
        return Space(self._problem, self.params, case.sizes, scalars, rewrite, self.language)

    def _files(self, case: Case, run_time_scalars: list[str]) -> WorkloadFiles:
        checks, problem = self.checks, self._problem
        arguments = checks.arguments
        is_as_tuned = self.version_key(case) == self.version_key(checks.case)
        space = self._space if is_as_tuned else self._make_space(case)

        def argument_text(name: str) -> str:
            if name in arguments.texts:
                return name_sizes(arguments.texts[name], case.shapes)
            if name in arguments.symbols:
                return f"symbol({arguments.symbols[name]}, {name})"
            if name in checks.buffers or name in run_time_scalars:
                return name
            if name in checks.size_scalars:
                return f"{arguments.scalars[name].name}({name})"
            return _constant_text(arguments.scalars[name], case.values[name])

        launch = {
            "kernel": self._kernel,
            **space.grid,
            "args": [*map(argument_text, arguments.parameters), *space.shared],
        }
        kinds = [*(it.kind for it in checks.buffers.values()), *arguments.scalars.values()]
        manifest = {
            "name": "py-" + re.sub(r"\W+", "_", self._kernel).strip("_")[:97]
            if self.language == "cuda"
            else f"py-{self._kernel}"[:100],
            "language": self.language if self.language != "opencl" else None,
            "sizes": case.sizes,
            "cost": problem.flops and {"flops": name_sizes(str(problem.flops), case.shapes)},
            "structs": {name: members for kind in kinds for name, members in kind.structs.items()},
            "buffers": {name: self._buffer(name) for name in checks.buffers},
            "scalars": {
                name: {"type": arguments.scalars[name].name, "fill": self._checked_at(case, name)}
                for name in run_time_scalars
            },
            "tables": {name: f"{name}.npy" for name in space.tables},
            "strategies": [space.strategy | {"launches": [launch]}],
        }
        tables = {f"{name}.npy": table for name, table in space.tables.items()}
        return WorkloadFiles({key: it for key, it in manifest.items() if it}, space.texts, tables)

    def _buffer(self, name: str) -> Record:
        buffer = self.checks.buffers[name]
        shape = [size_name(name, axis) for axis in range(buffer.rank)]
        table: Record = {"type": buffer.kind.name, "shape": shape or [1], "role": buffer.role}
        if name in self.checks.outputs and buffer.kind.has_floats:
            tolerances = {"atol": self._problem.atol, "rtol": self._problem.rtol}
            table |= {key: float(it) for key, it in tolerances.items() if it is not None}
        return table
