"""The candidates that the mutation benchmark changes, and which of their statements run."""

import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl
from harness import Json
from mutants import Statement, with_probes

SCALARS = {"ELEMENT_TYPE_INT": np.int32, "ELEMENT_TYPE_LONG": np.int64}
MOST_STATEMENTS = 4096


@dataclass(frozen=True)
class Subject:
    """A strategy's first valid candidate among those with `params`."""

    workload: str
    strategy: str
    sizes: str
    params: dict[str, int] = field(default_factory=dict)
    variant: str = ""

    @property
    def name(self) -> str:
        return f"{self.workload}.{self.strategy}{self.variant}"

    def write(self, kernels: Path, folder: Path) -> Path:
        """Gives the folder of the strategy's own sources, which the reference does not share."""
        shutil.copytree(kernels / self.workload, folder)
        shutil.copytree(kernels / self.workload, folder / "candidate")
        manifest = (folder / "workload.toml").read_text()
        head, *strategies = re.split(r"(?m)^(?=\[\[strategies\]\])", manifest)
        (text,) = [each for each in strategies if f'name = "{self.strategy}"' in each]
        for name, value in self.params.items():
            text = re.sub(rf"(?m)^{name} = .*", f"{name} = [{value}]", text)
        text = text.replace('source = "', 'source = "candidate/')
        (folder / "workload.toml").write_text(head + text)
        return folder / "candidate"


# Every strategy that runs on a CPU, at sizes that fill no tile and take each loop round again.
SMALL_GROUP = {"WG_M": 8, "WG_N": 8}
SUBJECTS = [
    Subject("conv2d", "naive", "rows=19,cols=37,taps=3"),
    Subject("conv2d", "tiled", "rows=21,cols=39,taps=3", {"WG_X": 8, "WG_Y": 8, "TY": 2}),
    Subject("conv2d", "sliding", "rows=13,cols=71,taps=3", {"WG_X": 16, "TY": 2}),
    Subject("conv2d", "vectors", "rows=11,cols=43,taps=3", {"VECTORS": 2}),
    Subject("hgemm", "naive", "m=19,n=23,k=13"),
    Subject("hgemm", "blocked", "m=37,n=43,k=35", SMALL_GROUP),
    Subject("hgemm", "panels", "m=37,n=43,k=13"),
    Subject("histogram", "global_atomics", "n=5003"),
    Subject("histogram", "local_atomics", "n=21013", {"GROUPS": 1}),
    Subject("histogram", "private_copies", "n=5003"),
    Subject("reduce", "tree", "n=5003", {"WG": 64}),
    Subject("reduce", "two_passes", "n=5003", {"WG": 64, "GROUPS": 2, "LOADS": 2}),
    Subject("reduce", "atomics", "n=13003", {"LOADS": 4}),
    Subject("reduce", "chunks", "n=5003"),
    Subject("scan", "scan_then_add", "n=4603", {"WG": 64}),
    Subject("scan", "reduce_then_scan", "n=5003", {"WG": 64, "QUADS": 2}),
    Subject("scan", "chunks", "n=5003"),
    Subject("sgemm", "naive", "m=19,n=23,k=13"),
    Subject("sgemm", "blocked", "m=37,n=43,k=29", SMALL_GROUP),
    Subject("sgemm", "blocked", "m=37,n=44,k=28", {**SMALL_GROUP, "STAGES": 1}, "_aligned"),
    Subject("sgemm", "split_k", "m=37,n=43,k=29"),
    Subject("sgemm", "panels", "m=37,n=43,k=13"),
    Subject("softmax", "naive", "rows=67,cols=29"),
    Subject("softmax", "registers", "rows=11,cols=103", {"LANES": 16}),
    Subject("softmax", "online", "rows=5,cols=331"),
    Subject("softmax", "vectors", "rows=19,cols=43", {"WG": 16}),
    Subject("transpose", "naive", "rows=37,cols=71", {"WG_X": 8}),
    Subject("transpose", "tiled", "rows=37,cols=71"),
    Subject("transpose", "registers", "rows=71,cols=37", {"BLOCKS": 2}),
]


def executed_statements(sources: Path, plan: Json) -> set[tuple[str, int]]:
    """The file and offset of each statement that the plan executes. Rewrites `sources`.

    PoCL runs kernels in this process, so each probe stores straight into an array of the host's.
    """
    hits = np.zeros(MOST_STATEMENTS, np.uint8)
    places: list[tuple[str, int]] = []
    for path in [*sources.glob("*.cl"), *sources.glob("*.h")]:

        def probe(statement: Statement, name: str = path.name) -> str:
            places.append((name, statement.start))
            return f"((volatile __global uchar*){hits.ctypes.data}UL)[{len(places) - 1}] = 1"

        path.write_text(with_probes(path.read_text(), probe))
    assert len(places) <= MOST_STATEMENTS

    macros, _, rest = plan["source"].partition("#line 1 ")
    main = sources / Path(rest.split('"')[1]).name
    (pocl,) = [each for each in cl.get_platforms() if each.name == "Portable Computing Language"]
    context = cl.Context(pocl.get_devices(cl.device_type.CPU)[:1])
    queue = cl.CommandQueue(context)
    program = cl.Program(context, macros + main.read_text())
    program.build(["-w", "-I", str(sources)], cache_dir=str(sources))
    flags = cl.mem_flags.COPY_HOST_PTR
    buffers = {
        each["name"]: cl.Buffer(context, flags, hostbuf=np.zeros(int(each["size_bytes"]), np.uint8))
        for each in plan["buffers"] + plan["scratch"]
    }
    for launch in plan["launches"]:
        arguments: list[Any] = [
            buffers[each["buffer"]]
            if "buffer" in each
            else SCALARS[each["scalar"]["type"]](each["scalar"]["integer"])
            for each in launch["arguments"]
        ]
        whole, group = (tuple(map(int, launch[key])) for key in ("global_size", "local_size"))
        cl.Kernel(program, launch["kernel"])(queue, whole, group, *arguments)
    queue.finish()
    return {place for place, hit in zip(places, hits, strict=False) if hit}
