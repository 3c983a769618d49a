#!/usr/bin/env python3
"""Compares a fleet with one machine on recorded spaces, and measures what its broker carries.

SPACES holds convolution/ and dedispersion/, each with a CSV file for each device. The score is the
optimum's time over the best time that any node has found, averaged over spaces and seeds.
"""

import csv
import http.client
import json
import math
import os
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean

from harness import Json, make_parser, print_table

SCORES = (0.95, 0.98, 0.99)
# Which combinations of values each kernel's files hold.
CONSTRAINTS = {
    "convolution": [
        "use_padding == 0 or (block_size_x % 32 != 0 and use_shmem != 0)",
        "block_size_x * block_size_y <= 1024",
        "use_shmem == 0 or "
        "(block_size_x * tile_size_x + 14) * (block_size_y * tile_size_y + 14) < 12 * 1024",
    ],
    "dedispersion": [
        "32 <= block_size_x * block_size_y <= 1024",
        "tile_size_x > 1 or tile_stride_x == 0",
        "tile_size_y > 1 or tile_stride_y == 0",
    ],
}
MANIFEST = """\
name = "replayed"
[buffers.y]
type = "float"
shape = [1]
role = "out"
[[strategies]]
name = "recorded"
source = "kernel.cl"
constraints = {constraints}
[strategies.params]
{params}
[[strategies.launches]]
kernel = "kernel"
global = [1]
args = ["y"]
"""


def write_manifest(space: Path, rows: list[dict[str, str]], path: Path) -> None:
    names = [name for name in rows[0] if name not in ("time_ms", "status", "compile_ms")]
    params = "\n".join(f"{name} = {sorted({int(row[name]) for row in rows})}" for name in names)
    constraints = json.dumps(CONSTRAINTS[space.parent.name])
    path.write_text(MANIFEST.format(constraints=constraints, params=params))


@contextmanager
def broker(folder: Path) -> Iterator[tuple[Json, int]]:
    """An empty nats-server on loopback: its addresses, and its process id."""
    program = shutil.which("nats-server") or "/usr/sbin/nats-server"
    flags = f"-js -a 127.0.0.1 -p -1 -m -1 -l log -sd . --ports_file_dir {folder}".split()
    with subprocess.Popen([program, *flags], cwd=folder) as server:
        try:
            ports = folder / f"nats-server_{server.pid}.ports"
            while not (ports.exists() and ports.read_text().endswith("}")):
                if server.poll() is not None:
                    raise SystemExit((folder / "log").read_text())
                time.sleep(0.01)
            yield json.loads(ports.read_text()), server.pid
        finally:
            server.kill()


def measure_traffic(addresses: Json, process: int) -> Json:
    def get(page: str) -> Json:
        connection = http.client.HTTPConnection(addresses["monitoring"][0].removeprefix("http://"))
        connection.request("GET", page)
        reply: Json = json.load(connection.getresponse())
        return reply

    totals = get("/varz")
    streams = get("/jsz?streams=1")["account_details"][0]["stream_detail"]
    stored = next(each["state"] for each in streams if each["name"] == "HONE_RESULTS")
    ticks = Path(f"/proc/{process}/stat").read_text().split()[13:15]
    return {
        "messages in": totals["in_msgs"],
        "messages out": totals["out_msgs"],
        "kB in": totals["in_bytes"] / 1000,
        "kB out": totals["out_bytes"] / 1000,
        "reports stored": stored["messages"],
        "kB stored": stored["bytes"] / 1000,
        "broker's core-seconds": sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"),
    }


def replay(program: Path, space: Path, nodes: int, builders: int, seed: int) -> Json:
    with space.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    builds = json.dumps([float(row["compile_ms"] or 0) for row in rows]).encode()
    with tempfile.TemporaryDirectory() as name, broker(Path(name)) as (addresses, process):
        manifest = Path(name, "workload.toml")
        write_manifest(space, rows, manifest)
        command = [program, manifest, space, addresses["nats"][0], nodes, builders, seed]
        done = subprocess.run(
            list(map(str, command)), input=builds, capture_output=True, check=False
        )
        if done.returncode != 0:
            raise SystemExit(done.stderr.decode()[-2000:])
        run: Json = json.loads(done.stdout)
        if nodes > 1:
            run["traffic"] = measure_traffic(addresses, process)
    run["trials"] = sorted((t for n in run["nodes"] for t in n["trials"]), key=lambda t: t["at"])
    return run


def time_to_reach(runs: list[Json], score: float) -> float:
    """When the mean score of the runs reaches `score`."""
    gains = []
    for run in runs:
        best = 0.0
        for trial in run["trials"]:
            if trial["seconds"] and run["optimum"] / trial["seconds"] > best:
                gains.append((trial["at"], run["optimum"] / trial["seconds"] - best))
                best += gains[-1][1]
    total = 0.0
    for at, gain in sorted(gains):
        total += gain / len(runs)
        if total >= score:
            return float(at)
    return math.inf


def repeated(runs: list[Json], only_search: bool) -> float:
    counts = Counter(
        (k, trial["params"])
        for k, run in enumerate(runs)
        for trial in run["trials"]
        if trial["search"] or not only_search
    )
    return 1 - len(counts) / counts.total()


def summarize(runs: list[Json]) -> dict[str, float]:
    winners = [run["optimum"] / node["winner"]["seconds"] for run in runs for node in run["nodes"]]
    return {
        **{f"seconds to a score of {score}": time_to_reach(runs, score) for score in SCORES},
        "seconds until all serve a winner": fmean(max(n["end"] for n in r["nodes"]) for r in runs),
        "the winners' score": fmean(winners),
        "trials": fmean(len(run["trials"]) for run in runs),
        "% of the search's trials repeated": 100 * repeated(runs, only_search=True),
        "% repeated, with finals and winners' checks": 100 * repeated(runs, only_search=False),
    }


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("spaces", type=Path, metavar="SPACES")
    parser.add_argument("--nodes", type=int, default=8)
    parser.add_argument("--builders", type=int, default=1, help="builds under way on each node")
    parser.add_argument("--seeds", type=int, default=8, help="runs for each space")
    parser.add_argument("--devices", default="*", help="a pattern for the files' names")
    args = parser.parse_args()
    spaces = sorted(s for k in CONSTRAINTS for s in args.spaces.glob(f"{k}/{args.devices}.csv"))
    if not spaces or args.nodes < 2 or args.builders < 1 or args.seeds < 1:
        parser.error("it needs a recorded space, two nodes, a builder and a seed")
    program = args.hone.resolve().parents[1] / "libexec/hone/fleet_replay"
    alone, fleet = (
        [
            replay(program, s, nodes, args.builders, seed)
            for s in spaces
            for seed in range(args.seeds)
        ]
        for nodes in (1, args.nodes)
    )
    rows = [["", "1 node", f"{args.nodes} nodes", "times sooner"]]
    for (name, one), many in zip(summarize(alone).items(), summarize(fleet).values(), strict=True):
        ratio = f"{one / many:.1f}" if name.startswith("seconds") else ""
        rows.append([name, f"{one:.4g}", f"{many:.4g}", ratio])
    print_table(rows)
    served = sum(run["late"]["tuned"] and run["late"]["trials"] == 1 for run in fleet)
    print(
        f"\nA late node served a winner as tuned after one trial in {served} of {len(fleet)} runs."
    )
    score = fmean(run["optimum"] / run["late"]["winner"]["seconds"] for run in fleet)
    print(f"Its score was {score:.4g}.\n")
    means = {name: fmean(run["traffic"][name] for run in fleet) for name in fleet[0]["traffic"]}
    print_table([["for each study", ""], *([name, f"{mean:.6g}"] for name, mean in means.items())])


if __name__ == "__main__":
    main()
