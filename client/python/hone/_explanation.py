"""Why a candidate takes the time that it does. The fields are those of explanation.proto."""

from collections.abc import Mapping
from dataclasses import dataclass

from hone._results import Best


@dataclass(frozen=True)
class StageTimings:
    """One run from the host's memory to the host's memory."""

    upload_ms: float
    compute_ms: float
    kernel_ms: float | None
    bands: int


@dataclass(frozen=True)
class DeviceStats:
    """The device's totals over all jobs. Times are in seconds, and utilizations in percent."""

    total_kernel_time: float
    memory_transfer_time: float
    kernel_launches: int
    gpu_utilization: float | None
    memory_bandwidth_utilization: float | None


@dataclass(frozen=True)
class RooflinePoint:
    """A candidate under its device's ceilings. Rates are in FLOPs or bytes a second."""

    arithmetic_intensity: float | None  # None, like the next two, where the FLOPs are unknown.
    achieved_throughput: float | None
    peak_throughput: float | None
    efficiency: float  # In percent.
    bound: str  # "memory" or "compute".
    distance_to_ridge: float | None
    achieved_bandwidth: float
    peak_bandwidth: float
    peak_flops: float
    precision: str  # "float", "double", "half" or "tensor".
    flops_source: str  # "manifest", "counter" or "unspecified".
    bytes_source: str


@dataclass(frozen=True)
class ExecutionStats:
    """What one run executes, counted in Oclgrind."""

    instructions_executed: int
    integer_ops: int
    float_ops: int
    memory_ops: int
    control_ops: int
    wave_ops: int
    atomic_ops: int
    device_loads: int
    device_load_bytes: int
    device_stores: int
    device_store_bytes: int
    local_loads: int
    local_load_bytes: int
    local_stores: int
    local_store_bytes: int
    barriers: int
    divergent_branches: int
    workgroups_executed: int
    waves_executed: int
    flops: int
    wave_size: int
    sampled: bool  # Whether the counts are scaled up from some of the work-groups.


@dataclass(frozen=True)
class Explanation:
    """A candidate's records. For one that is None, `omissions` has the reason under its name."""

    best: Best
    timings: StageTimings | None
    device_stats: DeviceStats | None
    roofline: RooflinePoint | None
    execution_stats: ExecutionStats | None
    findings: tuple[str, ...]
    omissions: Mapping[str, str]

    def __repr__(self) -> str:
        return "\n".join([repr(self.best), *(f"- {finding}" for finding in self.findings)])
