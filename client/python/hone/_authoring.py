"""What `Tuner.try_candidate`, `Tuner.test` and `Tuner.compare` give. Times are in seconds."""

import base64
import io
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hone._errors import BadInputError
from hone._reading import Record, read_trial
from hone._results import Table, Trial, assignments


@dataclass(frozen=True)
class Attempt:
    """One candidate, built and checked."""

    trial: Trial  # Its id is 0 unless it has failed.
    sizes: Mapping[str, int]
    build_log: str
    printed: str
    # For each wrong output and each of its dimensions, the indices with errors, as in "992..999".
    wrong_indices: Mapping[str, tuple[str, ...]]
    files: Mapping[str, bytes] = field(repr=False)  # Those of `hone try --out`, if asked for.

    @property
    def passed(self) -> bool:
        return self.trial.status == "ok"

    def array(self, name: str) -> NDArray[Any]:
        """An input such as "x", or an output's "y.got" or "y.want"."""
        if f"{name}.npy" not in self.files:
            known = [it.removesuffix(".npy") for it in self.files if it.endswith(".npy")]
            raise BadInputError(f"there is no array {name}, only {known}; is with_files set?")
        array: NDArray[Any] = np.load(io.BytesIO(self.files[f"{name}.npy"]))
        return array

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes the files to a folder that is new or empty."""
        if not self.files:
            raise BadInputError("there are no files to save without with_files")
        Path(folder).mkdir(0o700, parents=True, exist_ok=True)
        if any(Path(folder).iterdir()):
            raise BadInputError(f"{os.fspath(folder)} is not empty; name another folder")
        for name, content in self.files.items():
            (Path(folder) / Path(name).name).write_bytes(content)


@dataclass(frozen=True)
class Checked:
    """What a test has found of one candidate."""

    result: str  # "passed", "failed" or "skipped".
    trial: Trial
    sizes: Mapping[str, int]  # The smallest that it was seen to fail at.

    def __repr__(self) -> str:
        if self.result == "failed":
            return f"at {assignments(self.sizes)}, {self.trial!r}"
        return f"{self.result}: {self.trial.strategy} {assignments(self.trial.params)}"


@dataclass(frozen=True)
class CheckReport:
    """What a test has found."""

    passed: bool
    failures: Table[Checked]
    errors: tuple[str, ...]  # Where and why nothing could be checked.
    size_count: int
    candidates: Table[Checked] = field(repr=False)


@dataclass(frozen=True)
class Comparison:
    """Two versions' best candidates, timed in turns."""

    passed: bool  # False if the new one is surely slower by more than was allowed.
    ratio: float  # The new time over the old.
    interval: tuple[float, float]  # Its 95% confidence interval.
    old: Trial
    new: Trial
    old_score: float  # The median, in seconds or, for the energy objective, joules.
    new_score: float


def read_attempt(responses: Iterable[Record]) -> Attempt:
    files: dict[str, bytearray] = {}
    for response in responses:
        if piece := response["file"]:
            files.setdefault(piece["name"], bytearray()).extend(base64.b64decode(piece["content"]))
        else:
            result = response["result"]
    return Attempt(
        read_trial(result["trial"]),
        result["study"]["sizes"],
        result["build_log"],
        result["printed"],
        {it["buffer"]: (*it["wrong_indices"],) for it in result["outputs"] if it["wrong_count"]},
        {name: bytes(files.pop(name)) for name in [*files]},
    )


def read_check_report(result: Record) -> CheckReport:
    tested = Table(
        Checked(it["result"], read_trial(it["trial"]), it["sizes"]) for it in result["candidates"]
    )
    failures = Table(it for it in tested if it.result == "failed")
    return CheckReport(
        result["passed"], failures, (*result["errors"],), result["size_count"], tested
    )


def read_comparison(result: Record) -> Comparison:
    old, new = result["old_version"], result["new_version"]
    trials = read_trial(old["trial"]), read_trial(new["trial"])
    interval = result["lower"], result["upper"]
    return Comparison(
        result["passed"],
        result["ratio"],
        interval,
        *trials,
        old["median_score"],
        new["median_score"],
    )
