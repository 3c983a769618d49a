"""The client of Hone, an adaptive autotuning daemon for OpenCL and CUDA.

`tune` tunes a kernel on NumPy arrays. For workloads with a manifest, `Client` runs the best known
plans on PyOpenCL queues, and `Tuner` tunes and shows the evidence. `hone.cuda` runs them on CUDA
arrays, and `hone.torch` makes them PyTorch operators.
"""

from hone._authoring import Attempt, Checked, CheckReport, Comparison
from hone._client import Client
from hone._errors import (
    BadInputError,
    Error,
    NoDaemonError,
    OpenClError,
    RefusedError,
    UncheckedError,
)
from hone._explanation import (
    DeviceStats,
    ExecutionStats,
    Explanation,
    RooflinePoint,
    StageTimings,
)
from hone._operation import Operation
from hone._plans import Run
from hone._results import (
    Best,
    Choice,
    Job,
    Member,
    Objective,
    Portfolio,
    Profile,
    Progress,
    Provenance,
    Table,
    Trial,
)
from hone._tune.entry_point import tune
from hone._tune.tuned_kernel import TunedKernel
from hone._tuner import Tuner

__all__ = [
    "Attempt",
    "BadInputError",
    "Best",
    "CheckReport",
    "Checked",
    "Choice",
    "Client",
    "Comparison",
    "DeviceStats",
    "Error",
    "ExecutionStats",
    "Explanation",
    "Job",
    "Member",
    "NoDaemonError",
    "Objective",
    "OpenClError",
    "Operation",
    "Portfolio",
    "Profile",
    "Progress",
    "Provenance",
    "RefusedError",
    "RooflinePoint",
    "Run",
    "StageTimings",
    "Table",
    "Trial",
    "TunedKernel",
    "Tuner",
    "UncheckedError",
    "tune",
]
