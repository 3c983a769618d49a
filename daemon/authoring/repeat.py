#!/usr/bin/env python3
"""Repeats the run that `hone try --out` wrote to this folder, with only NumPy and PyOpenCL.

It builds kernel.cl, which you may edit, and launches it as plan.json says. Each output is saved as
NAME.again.npy. The exit status is 1 if one differs from NAME.want.npy. PYOPENCL_CTX picks
another device. A plan that has a target runs kernel.ptx, which Hone has made from kernel.cl.
"""

import base64
import json
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray
from pyopencl import cltypes

Json = dict[str, Any]
FOLDER = Path(__file__).parent
GARBAGE = 0xFF  # What memory that has no contents starts with: NaN in every float.


def dtype_of(described: Json) -> np.dtype[Any]:
    name = described["type"].removeprefix("ELEMENT_TYPE_").lower()
    return np.dtype(getattr(cltypes, name))  # type: ignore[no-any-return]


def image_format(layout: Json) -> cl.ImageFormat:
    dtype, image = dtype_of(layout), layout["image"]
    kinds = (
        {"i": "SNORM", "u": "UNORM"} if image["normalized"] else {"i": "SIGNED", "u": "UNSIGNED"}
    )
    floats = "HALF_FLOAT" if dtype.itemsize == 2 else "FLOAT"
    name = floats if dtype.kind == "f" else f"{kinds[dtype.kind]}_INT{8 * dtype.itemsize}"
    return cl.ImageFormat(
        getattr(cl.channel_order, image["channels"].upper()), getattr(cl.channel_type, name)
    )


def make_context(device: Json) -> cl.Context:
    devices = [it for platform in cl.get_platforms() for it in platform.get_devices()]
    same = [it for it in devices if it.name.strip() == device["name"].strip()]
    if same and "PYOPENCL_CTX" not in os.environ:
        return cl.Context(same[:1])
    return cl.create_some_context(interactive=False)


def make_program(queue: cl.CommandQueue, target: str) -> cl.Program:
    if not target:
        return cl.Program(queue.context, (FOLDER / "kernel.cl").read_text(encoding="utf-8"))
    if not (code := (FOLDER / "kernel.ptx").read_bytes()):
        sys.exit(f"Hone could not build kernel.cl for {target}; result.json says why.")
    print(f"This runs kernel.ptx, since only Hone builds kernel.cl for {target}.")
    return cl.Program(queue.context, [queue.device], [code])


class Memory:
    """A buffer or an image, whose data starts at the element `offset`."""

    def __init__(
        self, queue: cl.CommandQueue, layout: Json, offset: int = 0, rows: int = 1
    ) -> None:
        self.queue, self.layout, self.offset = queue, layout, offset
        self.shape = [int(it) * (rows if k == 0 else 1) for k, it in enumerate(layout["shape"])]
        data = np.full(int(layout["size_bytes"]) * rows, GARBAGE, np.uint8)
        if layout["role"] in ("BUFFER_ROLE_IN", "BUFFER_ROLE_INOUT"):
            data = np.load(FOLDER / f"{layout['name']}.npy").reshape(-1).view(np.uint8)
        item_bytes = (
            int(layout["record"]["size_bytes"]) if "record" in layout else dtype_of(layout).itemsize
        )
        self.place: Json = {"src_offset": offset * item_bytes}
        data = np.concatenate([np.full(offset * item_bytes, GARBAGE, np.uint8), data])
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        self.handle: Any
        if "image" in layout:
            extents = tuple(self.shape[: -1 if "record" in layout else None][::-1])
            self.place = {"origin": (0,) * len(extents), "region": extents}
            source: Json = {"flags": flags, "hostbuf": data}
            if layout["image"]["on_buffer"]:
                source = {"flags": 0, "buffer": cl.Buffer(queue.context, flags, hostbuf=data)}
            self.handle = cl.create_image(
                queue.context, format=image_format(layout), shape=extents, **source
            )
        else:
            self.handle = cl.Buffer(queue.context, flags, hostbuf=data)

    def read(self) -> NDArray[Any]:
        values = np.empty(self.shape, dtype_of(self.layout))
        cl.enqueue_copy(self.queue, values, self.handle, **self.place)
        return values


class Run:
    def __init__(self, plan: Json, result: Json) -> None:
        self.plan = plan
        self.queue = cl.CommandQueue(make_context(result["study"]["device"]))
        self.program = make_program(self.queue, plan["target"]).build(plan["build_options"])
        offsets = result["offsets"] or [0] * len(plan["buffers"])
        self.memory = {
            layout["name"]: Memory(self.queue, layout, int(offset))
            for layout, offset in zip(plan["buffers"], offsets, strict=True)
        }

    def launch(self, launch: Json) -> None:
        kernel = cl.Kernel(self.program, launch["kernel"])
        arguments = [self._argument(*next(iter(it.items()))) for it in launch["arguments"]]
        whole, group = (tuple(map(int, launch[key])) for key in ("global_size", "local_size"))
        kernel(self.queue, whole, group or None, *arguments).wait()

    def _memory(self, name: str) -> Memory:
        """A strategy's own buffer is made at its first use, when a count that it needs is known."""
        if name not in self.memory:
            (layout,) = (
                it for it in self.plan["scratch"] + self.plan["prepared"] if it["name"] == name
            )
            rows = 1
            if count := layout.get("first_extent"):
                stored = int(self.memory[count["buffer"]].read().flat[int(count["index"])])
                rows = max(1, int(count["factor"]) * stored + int(count["base"]))
            self.memory[name] = Memory(self.queue, layout, rows=rows)
        return self.memory[name]

    def _argument(self, kind: str, given: Any) -> Any:
        match kind:
            case "buffer":
                return self._memory(given).handle
            case "local_bytes":
                return cl.LocalMemory(int(given))
            case "scalar":
                number = int(given["integer"]) if "integer" in given else float(given["real"])
                return np.array(number).astype(dtype_of(given))[()]
            case "callers_scalar":
                return np.load(FOLDER / f"{given}.npy").tobytes()
            case "offset":
                start = int(given["factor"]) * self.memory[given["buffer"]].offset
                return dtype_of(given).type(start + int(given["base"]))
            case "packed":
                return base64.b64decode(given["data"])
            case "sampler":
                name = (
                    given["addressing"].removeprefix("ADDRESSING_").replace("UNSPECIFIED", "NONE")
                )
                mode = cl.filter_mode.LINEAR if given["linear"] else cl.filter_mode.NEAREST
                return cl.Sampler(
                    self.queue.context, given["normalized"], getattr(cl.addressing_mode, name), mode
                )
        return None


def main() -> int:
    plan, result = (json.loads((FOLDER / f"{it}.json").read_bytes()) for it in ("plan", "result"))
    found = result["trial"]["status"].removeprefix("TRIAL_STATUS_")
    if found not in ("OK", "WRONG_RESULT"):
        print(
            f"Hone found {found}. This script only compares the outputs, so it may not show that."
        )
    run = Run(plan, result)
    for launch in plan["prepare"] + plan["launches"]:
        run.launch(launch)
    tolerances = {
        it["buffer"]: {"atol": float(it["atol"]), "rtol": it["rtol"]} for it in result["outputs"]
    }
    status = 0
    for name in (it["name"] for it in plan["buffers"] if it["role"] != "BUFFER_ROLE_IN"):
        np.save(FOLDER / f"{name}.again.npy", got := run.memory[name].read())
        if name not in tolerances:
            print(f"{name}: saved, but not compared")
            continue
        want = np.load(FOLDER / f"{name}.want.npy")
        is_float = got.dtype.kind == "f"
        right = (
            np.isclose(got, want, equal_nan=True, **tolerances[name]) if is_float else got == want
        )
        wrong = np.argwhere(~np.atleast_1d(right))
        first = f", the first at {wrong[0].tolist()}" if len(wrong) else ""
        print(f"{name}: {len(wrong)} of {got.size} elements are wrong{first}")
        status |= len(wrong) > 0
    return status


if __name__ == "__main__":
    sys.exit(main())
