"""Decides which of a kernel's arrays are outputs, and how a program's functions check them."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from hone._errors import BadInputError, require_type
from hone._tune.answers import fit_answer, name_answers, output_dtype
from hone._tune.data_types import DataType
from hone._tune.digest import Digest
from hone._tune.functions import Function
from hone._tune.kernel_arguments import KernelArguments, Shape, Values, read_only, size_name
from hone._tune.kernel_source import usable_name
from hone._tune.problem import Problem

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Buffer:
    kind: DataType
    rank: int
    role: Literal["in", "out", "inout"]
    # The list of a manifest's [caller] that names it. An output without one is checked by a vote.
    check: Literal["answers", "verdicts", "scratch"] | None = None
    # What each element holds before every run, if the program's own array plays no part.
    start: Any = None

    @property
    def is_given(self) -> bool:
        return self.role != "out" and self.start is None


@dataclass
class Case:
    """The data of one call."""

    values: Values  # The scalars, and the arrays that a run starts from.
    shapes: dict[str, Shape]  # Of every buffer.
    sizes: dict[str, int]
    answer: dict[str, Any] | None = None  # Until it is computed, if a function gives it.


class Checks:
    """How a problem is checked. Making one computes the answer for the problem's own data."""

    def __init__(self, problem: Problem, arguments: KernelArguments) -> None:
        self.arguments = arguments
        values = arguments.values
        self._scratch = self._read_names("scratch", problem.scratch, arguments.arrays)
        self.outputs = self._read_names(
            "outputs", problem.outputs, [*arguments.arrays, *arguments.omitted]
        )
        # The function that computes the answer from any inputs.
        self._solve: Function | None = None
        answer = self._read_answer(problem.answer)
        inputs = [it for it in arguments.arrays if it not in self.outputs + self._scratch]
        if self._solve and not {*inputs} <= {*self._solve.taken}:
            self._solve = None  # It may have its own copy of an input, so it answers for no other.
        self.has_answer = answer is not None
        # What the answer function takes. None unless it computes the answer for any inputs.
        self.answer_takes = self._solve and self._solve.taken
        self._compare = problem.compare and Function("compare", problem.compare, [*values], 2)
        self._generate = problem.generator and Function(
            "generator", problem.generator, [*values], 1
        )
        self.draws = self._generate is not None
        self.draws_at_any_size = bool(self._generate and self._generate.taken)
        if self.draws and self.has_answer and not self._solve:
            raise BadInputError(
                f"with a generator, the answer must be a function of {', '.join(inputs)}"
            )
        if self._compare and (problem.atol, problem.rtol) != (None, None):
            raise BadInputError("compare replaces atol and rtol, so give one or the other")

        self.buffers = {
            name: self._describe(name, answer or {})
            for name in arguments.parameters
            if name in arguments.arrays or name in arguments.omitted
        }
        has_floats = any(self.buffers[name].kind.has_floats for name in self.outputs)
        if not has_floats and (problem.atol or problem.rtol):
            raise BadInputError(
                "integers must match exactly, so atol and rtol have no use; pass compare instead"
            )
        self._sort_scalars()
        self.case = self.make_case(values, answer=answer)
        # Whether that function can take the kernel's place in a call.
        self.can_replace_kernel = self.has_answer and self._fits(self.case) and bool(self._solve)
        self._refuse_lax_comparison()
        self._data_digest = self._digest_data()
        functions = problem.answer if callable(problem.answer) else None
        own_data = "" if self._solve else self._data_digest
        judging = Digest(functions, problem.compare, problem.generator, own_data)
        self.functions_digest = judging.code
        self.digest = f"{judging.whole}:{self._data_digest[-32:]}"  # As the daemon takes it.

    def has_tuned_data(self) -> bool:
        """Whether the arrays that the answer belongs to are as they were."""
        return bool(self._solve) or self._digest_data() == self._data_digest

    def make_case(
        self,
        values: Values,
        shapes: Mapping[str, Shape] | None = None,
        answer: dict[str, Any] | None = None,
    ) -> Case:
        """An output without an array has its shape from `shapes`, or else from the answer."""
        own_shapes = {}
        for name, buffer in self.buffers.items():
            if name in values:
                shape = values[name].shape
            elif shapes:
                shape = shapes[name]
            else:
                answer = answer or self._compute_answer(values)
                shape = np.shape(answer[name])
                shape = (math.prod(shape),) if buffer.rank == 1 else shape
            if len(shape) != buffer.rank or 0 in shape:
                raise BadInputError(
                    f"{name} has the shape {shape}, but must have {buffer.rank} dimension(s), none "
                    "empty"
                )
            own_shapes[name] = shape
        starts = {
            name: np.broadcast_to(buffer.start, own_shapes[name])
            for name, buffer in self.buffers.items()
            if buffer.start is not None
        }
        kept = {
            name: it
            for name, it in values.items()
            if name not in self.buffers or self.buffers[name].is_given
        }
        return Case(kept | starts, own_shapes, self.sizes_of(values, own_shapes), answer)

    def sizes_of(self, values: Values, shapes: Mapping[str, Shape]) -> dict[str, int]:
        extents = {
            size_name(name, k): it for name, shape in shapes.items() for k, it in enumerate(shape)
        }
        return {name: int(values[name]) for name in self.size_scalars} | extents

    def changed_case(self, case: Case, changes: Values) -> Case:
        """The case with other inputs of the same shapes, or other run-time scalars."""
        return Case(
            case.values | changes, case.shapes, case.sizes, None if self._solve else case.answer
        )

    def draw(self, case: Case, seed: int) -> Case:
        assert self._generate
        drawn = self._generate(case.values, np.random.default_rng(seed))
        require_type("what the generator returns", drawn, Mapping, "a dict of arrays")
        try:
            fresh = self.arguments.read((), drawn)
        except BadInputError as error:
            raise BadInputError(f"from the generator, {error}") from None
        for name in map(usable_name, drawn):
            if name not in self.buffers or not self.buffers[name].is_given:
                raise BadInputError(f"the generator gives {name}, which is not an input array")
            if (shape := np.shape(fresh.get(name, ()))) != case.shapes[name]:
                raise BadInputError(
                    f"the generator gives {name} the shape {shape}, not {case.shapes[name]}"
                )
        return self.changed_case(case, fresh)

    def answers(self, case: Case) -> Arrays:
        """Each output's right contents, whose numbers may still need converting."""
        answer = self._answer_of(case)
        return {
            name: fit_answer(name, answer[name], self.buffers[name].kind, case.shapes[name])
            for name in self.outputs
        }

    def accepts(self, case: Case, outputs: Arrays) -> bool:
        assert self._compare
        want = None
        if self.has_answer:
            want = self.unwrap({name: read_only(it) for name, it in self._answer_of(case).items()})
        verdict = self._compare(case.values, self.unwrap(outputs), want)
        require_type("what compare returns", verdict, bool | np.bool_, "True or False")
        return bool(verdict)

    def unwrap(self, outputs: Mapping[str, Any]) -> Any:
        """The only output, or a dict of them all."""
        named = {name: outputs[name] for name in self.outputs}
        return named if len(named) > 1 else named[self.outputs[0]]

    def _digest_data(self) -> str:
        return Digest(self.case.values, None if self._solve else self.case.answer).whole

    def _read_names(self, role: str, names: Iterable[str | int], known: Iterable[str]) -> list[str]:
        in_order = [*self.arguments.parameters]
        usable = [in_order[it] if isinstance(it, int) else usable_name(it) for it in names]
        if unknown := [name for name in usable if name not in known]:
            raise BadInputError(f"{role} names {unknown[0]}, which is none of {', '.join(known)}")
        return [*dict.fromkeys(usable)]

    def _read_answer(self, given: Any) -> dict[str, Any] | None:
        """Sets the outputs, and the function if there is one."""
        arguments = self.arguments
        arrays = [name for name in arguments.arrays if name not in self._scratch]
        writable = [name for name in arrays if not arguments.parameters[name].is_const]
        taken: list[str] = []
        answer = None
        if callable(given):
            inputs = [name for name in arrays if name not in (self.outputs or writable)]
            self._solve = Function("answer", given, [*arguments.values], in_order=inputs or arrays)
            taken = self._solve.taken
            is_only_output = len(writable) == 1 and not arguments.omitted
            given = self._call_solver(
                arguments.values, self.outputs or (writable if is_only_output else [])
            )
        if self._solve or given is not None:
            untaken = [name for name in writable if name not in taken]
            choices = [
                [name for name in arguments.parameters if name in arguments.omitted or name in more]
                for more in ([], untaken, writable, arrays)
            ]
            answer = name_answers(
                given, [*arguments.parameters], [self.outputs] if self.outputs else choices
            )
            if self.outputs and {*self.outputs} != {*answer}:
                raise BadInputError(
                    f"the answer is for {', '.join(answer)}, but the outputs are "
                    f"{', '.join(self.outputs)}"
                )
            self.outputs = self._read_names("the answer", answer, [*arrays, *arguments.omitted])
        self.outputs = self.outputs or writable
        if unknown := [name for name in arguments.omitted if name not in (answer or {})]:
            raise BadInputError(f"argument {unknown[0]} is missing, and no answer gives its shape")
        if not self.outputs:
            raise BadInputError("the kernel has no output, so nothing can be checked")
        return answer

    def _call_solver(self, values: Values, outputs: Iterable[str]) -> Any:
        """The function gets copies of the outputs, which it may then update in place."""
        assert self._solve
        return self._solve(
            values | {it: values[it].copy() for it in outputs if it in self._solve.taken}
        )

    def _compute_answer(self, values: Values) -> dict[str, Any]:
        given = self._call_solver(values, self.outputs)
        answer = name_answers(given, [*self.arguments.parameters], [self.outputs])
        if missing := [name for name in self.outputs if name not in answer]:
            raise BadInputError(f"the answer function gave nothing for {missing[0]} this time")
        return answer

    def _answer_of(self, case: Case) -> dict[str, Any]:
        if case.answer is None:
            case.answer = self._compute_answer(case.values)
        return case.answer

    def _describe(self, name: str, answer: Mapping[str, Any]) -> Buffer:
        arguments = self.arguments
        check: Any = "verdicts" if self._compare else "answers" if self.has_answer else None
        if name in arguments.omitted:
            want = np.asarray(answer[name])
            kind = arguments.array_type(name, output_dtype(name, want, arguments))
            return Buffer(kind, want.ndim, "out", check)
        kind, array = arguments.arrays[name], arguments.values[name]
        if name in self._scratch:
            return Buffer(kind, array.ndim, "inout", "scratch")
        if name not in self.outputs:
            return Buffer(kind, array.ndim, "in")
        if not self._solve or name in self._solve.taken:
            return Buffer(kind, array.ndim, "inout", check)
        # The answer does not depend on this array, so no run may. A kernel can still add to zeros.
        first = array[(0,) * array.ndim + (...,)].copy()
        if (array == first).all():
            return Buffer(kind, array.ndim, "inout", check, first)
        return Buffer(kind, array.ndim, "out", check)

    def _sort_scalars(self) -> None:
        """A scalar is a size, or is given at each run, or else is a constant of the workload."""
        values = {name: self.arguments.values[name] for name in self.arguments.scalars}
        taken = self._solve.taken if self._solve else []
        self.size_scalars = [
            name for name, it in values.items() if isinstance(it, int) and 0 <= it < 1 << 62
        ]
        self.run_time_scalars = [
            name
            for name, it in values.items()
            if name in taken and isinstance(it, float) and math.isfinite(it)
        ]
        self.constants = [
            name for name in values if name not in self.size_scalars + self.run_time_scalars
        ]

    def _fits(self, case: Case) -> bool:
        """Only a function that compares can use an answer of another shape than the output's."""
        try:
            return bool(self.answers(case))
        except BadInputError:
            if not self._compare:
                raise
            return False

    def _refuse_lax_comparison(self) -> None:
        if not self._compare:
            return
        case = self.case
        zeros = {
            name: np.zeros(case.shapes[name], self.buffers[name].kind.native)
            for name in self.outputs
        }
        untouched = {name: case.values.get(name, zeros[name]) for name in self.outputs}
        for decoy, description in ((zeros, "writes only zeros"), (untouched, "does nothing")):
            try:
                is_accepted = self.accepts(case, decoy)
            except Exception:
                continue  # A function need not expect such outputs.
            if is_accepted:
                raise BadInputError(
                    f"the function that compares accepts a kernel that {description}, so it proves "
                    "nothing on this data"
                )
