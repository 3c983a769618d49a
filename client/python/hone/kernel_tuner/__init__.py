"""Kernel Tuner's `tune_kernel` and `run_kernel` for OpenCL, carried out by Hone.

A script moves over with `from hone.kernel_tuner import tune_kernel`, or `from hone import
kernel_tuner`. An argument that Hone cannot honour is refused by name.
"""

from hone.kernel_tuner import util
from hone.kernel_tuner._entry_points import run_kernel, tune_kernel

__all__ = ["run_kernel", "tune_kernel", "util"]
