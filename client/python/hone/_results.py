"""What the daemon says, as plain typed values. Times are in seconds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal, TypeVar

T = TypeVar("T")

# What a study's best plan has the least of: device time, wall time from host to host, or joules.
Objective = Literal["time", "end-to-end", "energy"]


class Provenance(StrEnum):
    """Where a plan came from."""

    TUNED = "tuned"  # The confirmed winner at these sizes.
    PINNED = "pinned"  # A candidate that a user fixed.
    SELECTED = "selected"  # The member of a portfolio that its selector ranks first.
    NEIGHBOR = "neighbor"  # The winner at nearby sizes.
    DEFAULT = "default"  # The first valid candidate that has not failed here.
    STAND_IN = "stand-in"  # One that has passed here, while the daemon's answer awaits its check.
    REFERENCE = "reference"  # The manifest's reference, while nothing has passed here.
    TRIAL = "trial"  # A trial that was asked for by its id, and is not the answer.


def _words(*parts: object) -> str:
    return " ".join(str(part) for part in parts if part)


def assignments(values: Mapping[str, object]) -> str:
    return " ".join(f"{name}={value}" for name, value in sorted(values.items()))


def time_text(time: float) -> str:
    unit, scale = ("s", 1.0) if time >= 1 else ("ms", 1e3) if time >= 1e-3 else ("µs", 1e6)
    return f"{time * scale:.4g} {unit}"


@dataclass(frozen=True)
class Choice:
    """The plan that a client runs at some sizes."""

    provenance: Provenance
    checked: bool  # Whether it is known to be right here. By default it always is.
    strategy: str  # Empty, like `params`, for the reference.
    params: Mapping[str, str]  # Each parameter's macro text.
    # The least size of each buffer that a run needs.
    buffer_bytes: Mapping[str, int] = field(default_factory=dict)
    checked_in_range: bool = False  # Whether it has passed at the awkward sizes around these.

    def __repr__(self) -> str:
        unchecked = "(checked in range)" if self.checked_in_range else "(unchecked)"
        caveat = "" if self.checked else unchecked
        return _words(self.provenance, self.strategy, assignments(self.params), caveat)


@dataclass(frozen=True)
class Profile:
    """The statistics of a trial's samples. What is unknown is None."""

    median_time: float
    avg_time: float
    std_dev: float | None
    min_time: float
    max_time: float
    sample_count: int
    gflops: float | None
    memory_bandwidth_gbps: float | None
    median_joules: float | None  # Of a run, for the energy objective.

    def __repr__(self) -> str:
        rates = ((self.gflops, "GFLOP/s"), (self.memory_bandwidth_gbps, "GB/s"))
        known = [f"{rate:,.1f} {unit}" for rate, unit in rates if rate is not None]
        if self.median_joules is not None:
            known.insert(0, f"{self.median_joules:.4g} J")
        return ", ".join([f"{time_text(self.median_time)} (n={self.sample_count})", *known])


@dataclass(frozen=True)
class Best:
    """The daemon's answer for a study."""

    workload: str
    sizes: Mapping[str, int]
    device: str
    provenance: Provenance
    checked: bool
    strategy: str
    params: Mapping[str, str]
    trial_id: int | None  # None unless checked.
    profile: Profile | None  # None if it has not been timed at these sizes.
    live_profile: Profile | None  # What clients have reported. Only `Tuner.best` gives it.
    speedup_over_default: float | None
    checked_in_range: bool = False
    prepare_time: float | None = None  # In seconds, if it prepares.

    def __repr__(self) -> str:
        lines = [
            _words(self.workload, assignments(self.sizes), "on", self.device),
            repr(
                Choice(
                    self.provenance,
                    self.checked,
                    self.strategy,
                    self.params,
                    {},
                    self.checked_in_range,
                )
            ),
            self.profile and f"time {self.profile}",
            self.live_profile and f"live {self.live_profile}",
            self.speedup_over_default and f"{self.speedup_over_default:.2f}× over the default",
        ]
        return "\n".join(str(line) for line in lines if line)


@dataclass(frozen=True)
class Member:
    """A strategy with values, in a portfolio."""

    strategy: str
    params: Mapping[str, str]  # Without those that follow from the sizes.
    win_count: int  # At how many of the timed sizes it is the fastest member.
    checked_in_range: bool
    failure: str  # Where and how it has failed, if it has.

    def __repr__(self) -> str:
        wins = f"fastest at {self.win_count} sizes"
        return _words(self.strategy, f"{assignments(self.params)}:", wins, self.failure)


@dataclass(frozen=True)
class Portfolio:
    """The few candidates that between them are near the best over a range."""

    members: "Table[Member]"
    size_count: int  # The sizes that were timed.
    fraction_of_best: float  # Of the best candidate's speed, where others were timed too.

    def __repr__(self) -> str:
        quality = f"{self.fraction_of_best:.1%} of the best, where others were timed too"
        return f"{self.members!r}\n{quality}"


@dataclass(frozen=True)
class Trial:
    """A candidate built, checked and timed within a study."""

    id: int
    strategy: str
    params: Mapping[str, str]
    status: str  # "ok", "build_failed", "wrong_result" and so on.
    detail: str  # For a failure, what to act on.
    profile: Profile | None
    samples: tuple[float, ...]

    def __repr__(self) -> str:
        outcome = self.profile or _words(self.status, self.detail.partition("\n")[0])
        return _words(f"trial {self.id}:", self.strategy, f"{assignments(self.params)}:", outcome)


@dataclass(frozen=True)
class Progress:
    """Where a running job stands."""

    phase: str  # "prepare", "search", "race" or "final".
    elapsed_time: float
    new_trial_count: int
    failed_trial_count: int
    leader: Trial | None  # What looks fastest so far, which is no claim yet.

    def __repr__(self) -> str:
        counts = f"{self.new_trial_count} tried, {self.failed_trial_count} failed"
        best = f"; best {self.leader.profile}" if self.leader and self.leader.profile else ""
        return f"{self.elapsed_time:.1f} s, {self.phase}: {counts}{best}"


@dataclass(frozen=True)
class Job:
    """A budgeted piece of tuning on a study."""

    id: int
    origin: str  # "request", "miss", "drift" or "profile".
    state: str  # "queued", "running", "done", "failed" or "cancelled".
    workload: str
    sizes: Mapping[str, int]
    device: str
    new_trial_count: int
    detail: str  # Why it failed or was cancelled.

    def __repr__(self) -> str:
        state = f"({self.origin}): {self.state}, {self.new_trial_count} tried"
        return _words(f"job {self.id}:", self.workload, assignments(self.sizes), state, self.detail)


class Table(list[T]):
    """A list that shows one item to a line."""

    def __repr__(self) -> str:
        return "\n".join(map(repr, self)) or "(none)"
