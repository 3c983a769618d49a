"""The built-in sgemm's `blocked` strategy at one size, in the forms that both tuners take."""

import re
import shutil
import tomllib
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl
from harness import Json
from stopwatch import Run, Stopwatch

Params = dict[str, int]


class GemmSpace:
    lang = "OpenCL"  # As Kernel Tuner takes it.

    def __init__(self, hone: Path, size: int, device: Json) -> None:
        """`size` must be a multiple of 256. `device` is as `hone devices --json` lists it."""
        self.folder = hone.resolve().parents[1] / "share/hone/kernels/sgemm"
        self.size = size
        self.source = (self.folder / "blocked.cl").read_text()
        self.manifest = (self.folder / "workload.toml").read_text()
        strategies = tomllib.loads(self.manifest)["strategies"]
        strategy = next(each for each in strategies if each["name"] == "blocked")
        self.values: dict[str, list[int]] = {**strategy["params"], "ALIGNED": [1]}
        facts = {
            "device.type != 'cpu'": str(device["type"] != "DEVICE_TYPE_CPU"),
            "min(512, device.max_work_group_size)": min(512, int(device["max_work_group_size"])),
            "device.local_mem_size": device["local_memory_bytes"],
        }
        self.restrictions: list[str] = strategy["constraints"]
        for name, value in facts.items():
            self.restrictions = [each.replace(name, str(value)) for each in self.restrictions]

    def write_workload(self, folder: Path) -> None:
        """The built-in manifest, less its other strategies."""
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)
        head, *strategies = re.split(r"(?m)^(?=\[\[strategies\]\])", self.manifest)
        blocked = next(each for each in strategies if 'name = "blocked"' in each)
        (folder / "workload.toml").write_text(head + blocked)

    def source_of(self, params: Params) -> str:
        return "".join(f"#define {name} {value}\n" for name, value in params.items()) + self.source

    def load(self, watch: Stopwatch, params: Params, buffers: list[Any]) -> Run:
        kernel = cl.Kernel(cl.Program(watch.context, self.source_of(params)).build(), "blocked")
        whole = (self.size // params["TN"], self.size // params["TM"])
        group = (params["WG_N"], params["WG_M"])
        return lambda: [kernel(watch.queue, whole, group, *buffers, *[np.int32(self.size)] * 3)]
