"""Runs and times OpenCL kernels through PyOpenCL, so that no tuner reports its own result."""

import re
import statistics
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyopencl as cl
from harness import Json

Run = Callable[[], list[Any]]  # Enqueues launches and returns their events.

FLUSH_BYTES = 256 << 20
SCALARS = {"INT": np.int32, "LONG": np.int64, "FLOAT": np.float32}
STREAMING_SOURCE = """
__kernel void read_all(__global const float4* x, __global float4* y, long n) {
  float4 sum = 0;
  #pragma unroll 4
  for (long i = get_global_id(0); i < n; i += get_global_size(0)) sum += x[i];
  if (sum.x + sum.y + sum.z + sum.w == 1e30f) y[0] = sum;
}
__kernel void copy_all(__global const float4* x, __global float4* y, long n) {
  for (long i = get_global_id(0); i < n; i += get_global_size(0)) y[i] = x[i];
}
"""


def find_device(name: str) -> tuple[int, int]:
    """The positions of the platform, and of the device within it."""
    for p, platform in enumerate(cl.get_platforms()):
        for d, device in enumerate(platform.get_devices()):
            if device.name.strip() == name:
                return p, d
    raise SystemExit(f"PyOpenCL does not see {name}")


class Stopwatch:
    def __init__(self, device_name: str) -> None:
        p, d = find_device(device_name)
        self.device = cl.get_platforms()[p].get_devices()[d]
        self.context = cl.Context([self.device])
        profiling = cl.command_queue_properties.PROFILING_ENABLE
        self.queue = cl.CommandQueue(self.context, properties=profiling)
        program = cl.Program(self.context, STREAMING_SOURCE).build()
        self.read_all, self.copy_all = program.read_all, program.copy_all
        self.filler = self.random_buffer(FLUSH_BYTES)

    def random_buffer(self, size_bytes: int) -> Any:
        values = np.random.default_rng(1).random(size_bytes // 4, dtype=np.float32) * 2 - 1
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        return cl.Buffer(self.context, flags, hostbuf=values)

    def stream(self, kernel: Any, x: Any, y: Any, groups: int) -> list[Any]:
        return [kernel(self.queue, (groups * 256,), (256,), x, y, np.int64(x.size // 16))]

    def flush_caches(self) -> Any:
        """Enqueues that, and returns its event."""
        return self.stream(self.read_all, self.filler, self.filler, FLUSH_BYTES // 16 // 256)[0]

    def device_times(self, runs: Sequence[Run], rounds: int) -> list[float]:
        """Each run's median in seconds, over interleaved rounds, from a cold cache."""
        samples: list[list[float]] = [[] for _ in runs]
        for _ in range(rounds + 1):
            for run, times in zip(runs, samples, strict=True):
                gate = cl.UserEvent(self.context)
                cl.enqueue_barrier(self.queue, wait_for=[gate])
                self.flush_caches()
                events = run()
                gate.set_status(cl.command_execution_status.COMPLETE)
                self.queue.finish()
                times.append((events[-1].profile.end - events[0].profile.start) * 1e-9)
        return [statistics.median(times[1:]) for times in samples]

    def peak_bandwidths(self, size_bytes: int) -> tuple[float, float]:
        """The best read and copy rates in bytes a second, over several launch shapes."""
        x, y = self.random_buffer(size_bytes), self.random_buffer(size_bytes)
        shapes = [self.device.max_compute_units * per_unit for per_unit in (4, 8, 16, 64)]
        shapes += [size_bytes // 16 // 256 // per_item for per_item in (1, 4)]

        def runs(kernel: Any) -> list[Run]:
            return [lambda g=groups: self.stream(kernel, x, y, g) for groups in shapes]  # type: ignore[misc]

        copies = [*runs(self.copy_all), lambda: [cl.enqueue_copy(self.queue, y, x)]]
        return (
            size_bytes / min(self.device_times(runs(self.read_all), 9)),
            2 * size_bytes / min(self.device_times(copies, 9)),
        )

    def upload(self, values: Any) -> Any:
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        return cl.Buffer(self.context, flags, hostbuf=values)

    def build_for_hopper(self, source: str, options: str) -> Any:
        """Builds a source that has the target sm_90a, in the way that Hone does."""
        mark = "//sm_90a "
        marked = cl.Program(self.context, f'#define HONE_SM_90A "{mark}"\n{source}').build(options)
        ptx, count = re.subn(rb"\n\.target sm_90a?\b", b"\n.target sm_90a", marked.binaries[0])
        if count != 1 or ("HONE_SM_90A" in source and mark.encode() not in ptx):
            raise SystemExit("the driver's binary is not PTX for sm_90 with its comments")
        return cl.Program(self.context, [self.device], [ptx.replace(mark.encode(), b"")]).build()

    def build_plan(self, plan: Json) -> Any:
        options = plan["build_options"]
        if plan.get("target"):
            return self.build_for_hopper(plan["source"], options)
        return cl.Program(self.context, plan["source"]).build(options)

    def load_plan(self, plan: Json, given: Json | None = None) -> tuple[Run, dict[str, Any]]:
        """A plan from `hone best --json`, with its buffers by name: those given, else random."""
        program = self.build_plan(plan)
        buffers = dict(given or {})
        for each in plan["buffers"]:
            if each["name"] not in buffers:
                buffers[each["name"]] = self.random_buffer(int(each["size_bytes"]))
        for each in plan["scratch"]:
            size_bytes = int(each["size_bytes"])
            buffers[each["name"]] = cl.Buffer(self.context, cl.mem_flags.READ_WRITE, size_bytes)

        def argument(spec: Json) -> Any:
            if "buffer" in spec:
                return buffers[spec["buffer"]]
            if "local_bytes" in spec:
                return cl.LocalMemory(int(spec["local_bytes"]))
            scalar = spec["scalar"]
            kind = SCALARS[scalar["type"].removeprefix("ELEMENT_TYPE_")]
            return kind(scalar.get("integer", scalar.get("real")))

        launches = [
            (
                cl.Kernel(program, launch["kernel"]),
                tuple(map(int, launch["global_size"])),
                tuple(map(int, launch["local_size"])) or None,
                [argument(spec) for spec in launch["arguments"]],
            )
            for launch in plan["launches"]
        ]
        return lambda: [k(self.queue, g, w, *args) for k, g, w, args in launches], buffers
