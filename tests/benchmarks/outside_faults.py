#!/usr/bin/env python3
"""Strikes real jobs with faults that are not the candidates', at seeded random points.

Every candidate is right. So none may be stored as failed, no result that a command has shown may
be lost, and no command may hang. Exits with 1 if one of those happens.
"""

import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from fault_injector import COMMAND, KINDS, Injector, Kind
from harness import Hone, Json, fresh_hone, make_parser, print_table

TIMEOUT_SECONDS = 3
HANG_SECONDS = 120
FAULTS_IN_A_JOB = 4
CANDIDATE_COUNT = 4

MANIFEST = """\
name = "sums"
sizes = { n = 4096 }
buffers.x = { type = "float", shape = ["n"], role = "in", fill = "uniform(1, 2)" }
buffers.y = { type = "float", shape = ["n"], role = "out" }
[reference]
source = "sums.cl"
launches = [{ kernel = "whole", global = ["n"], args = ["y", "x"] }]
[[strategies]]
name = "halves"
source = "sums.cl"
params = { GROUP = [8, 16, 32, 64], JOB = [%d] }
scratch.t = { type = "float", shape = ["n"] }
launches = [
  { kernel = "first", global = ["n"], local = ["GROUP"], args = ["t", "x"] },
  { kernel = "second", global = ["n"], local = ["GROUP"], args = ["y", "t", "x"] },
]
"""
SOURCE = """\
#define I get_global_id(0)
kernel void whole(global float* y, global const float* x) { y[I] = 2 * x[I] + x[I]; }
kernel void first(global float* t, global const float* x) { t[I] = 2 * x[I]; }
kernel void second(global float* y, global const float* t, global const float* x) {
  y[I] = t[I] + x[I];
}
"""


@dataclass
class Tally:
    struck: Counter[str] = field(default_factory=Counter)
    job_count: int = 0
    failed_job_count: int = 0  # Those that ended in an error, which is allowed.
    violations: list[str] = field(default_factory=list)


class Campaign:
    """One home, whose jobs are struck one after another."""

    def __init__(self, hone: Hone, folder: Path, device: str, seed: int) -> None:
        self.hone = hone
        self.folder = folder
        self.device = device
        self.rng = random.Random(seed)
        self.tally = Tally()
        home = Path(hone.environment["HONE_HOME"])
        self.injector = Injector(hone.client_program("fault_injector.so"), home, folder)
        hone.environment |= self.injector.environment | {"HONE_BACKGROUND_SHARE": "0"}
        self.shown: dict[tuple[str, ...], set[str]] = {}  # By study, its trials that were shown.
        self.recent: list[str] = []  # The faults in the current job.

    def run(self, kinds: list[Kind]) -> Tally:
        """Goes on until each of `kinds` has struck."""
        while kinds:
            self.recent = []
            if kinds[-1].processes == COMMAND:
                self.strike_export(kinds)
            else:
                self.strike_job(kinds)
        for study in self.shown:
            self.check_trials(study)
        return self.tally

    def violate(self, what: str) -> None:
        self.tally.violations.append(f"{what}, after: {'; '.join(self.recent)}")

    def start(self, *arguments: object) -> subprocess.Popen[str]:
        command = [str(self.hone.program), *map(str, arguments)]
        pipe = subprocess.PIPE
        return subprocess.Popen(
            command, env=self.hone.environment, stdout=pipe, stderr=pipe, text=True
        )

    def await_end(self, process: subprocess.Popen[str]) -> str:
        try:
            return process.communicate(timeout=HANG_SECONDS)[1]
        except subprocess.TimeoutExpired:
            process.kill()
            self.violate(f"{process.args!r} hung")
            return process.communicate()[1]

    def finish_fault(self, kinds: list[Kind]) -> None:
        if self.injector.finish(kinds[-1], self.rng.uniform(0, 1.5 * TIMEOUT_SECONDS)):
            self.recent.append(kinds.pop().name)
            self.tally.struck[self.recent[-1]] += 1

    def new_study(self) -> tuple[str, ...]:
        """Its candidates have never been built."""
        self.tally.job_count += 1
        workload = self.folder / str(self.tally.job_count)
        workload.mkdir()
        (workload / "workload.toml").write_text(MANIFEST % self.tally.job_count)
        (workload / "sums.cl").write_text(SOURCE)
        return str(workload), f"--size=n={4096 + 64 * self.tally.job_count}", self.device

    def strike_job(self, kinds: list[Kind]) -> None:
        study = self.new_study()
        tune = "tune", *study, "--search=exhaustive", f"--timeout={TIMEOUT_SECONDS}s"
        process = self.start(*tune)
        give_up = time.monotonic() + HANG_SECONDS
        while len(self.recent) < FAULTS_IN_A_JOB and kinds and kinds[-1].processes != COMMAND:
            time.sleep(self.rng.expovariate(2))
            if process.poll() is not None or time.monotonic() > give_up:
                break
            self.injector.arm(kinds[-1], round(16 ** self.rng.random()), self.rng)
            while not self.injector.victim() and process.poll() is None:
                if time.monotonic() > give_up:
                    break
                time.sleep(0.002)
            self.finish_fault(kinds)
        self.shown[study] = set(re.findall(r"trial \d+ .* GROUP=(\d+)", self.await_end(process)))
        self.tally.failed_job_count += process.returncode != 0
        self.await_daemon()
        self.check_trials(study)
        if process.returncode == 0:
            best = self.hone("best", *study, "--no-tune")["best"]
            if best["provenance"] != "PROVENANCE_TUNED":
                self.violate("the winner was lost")
        again = self.start(*tune)
        said = self.await_end(again)
        if again.returncode != 0 or len(self.check_trials(study)) != CANDIDATE_COUNT:
            self.violate(f"the next job did not finish the study: {said[-500:]}")

    def await_daemon(self) -> None:
        """One that has been told to stop may still answer for a moment."""
        if any("daemon" in name or "socket" in name for name in self.recent):
            self.await_end(self.start("stop"))

    def check_trials(self, study: tuple[str, ...]) -> list[Json]:
        trials: list[Json] = self.hone("trials", *study)["trials"]
        for trial in trials:
            if trial["status"] != "TRIAL_STATUS_OK":
                self.violate(f"a right candidate is {trial['status']}: {trial['detail'][:500]}")
        if lost := self.shown[study] - {trial["params"]["GROUP"] for trial in trials}:
            self.violate(f"{len(lost)} trials were lost")
        self.shown[study] |= {trial["params"]["GROUP"] for trial in trials}
        return trials

    def strike_export(self, kinds: list[Kind]) -> None:
        archive = self.folder / "exports/all.hone"
        archive.parent.mkdir(exist_ok=True)
        self.hone("export", archive)
        self.injector.arm(kinds[-1], self.rng.randint(1, 3), self.rng)
        self.await_end(self.start("export", archive))
        self.finish_fault(kinds)
        reader = self.start("import", archive)
        said = self.await_end(reader)
        if reader.returncode != 0 or list(archive.parent.iterdir()) != [archive]:
            self.violate(f"the earlier archive was lost, or a draft was left: {said}")


def run_campaign(program: Path, device: str, seed: int, kinds: list[Kind]) -> Tally:
    with tempfile.TemporaryDirectory() as folder, fresh_hone(program) as hone:
        return Campaign(hone, Path(folder), f"--device={device}", seed).run(kinds)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--faults", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--homes", type=int, default=1, help="how many run side by side")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--only", nargs="+", default=[""], help="parts of the faults' names")
    options = parser.parse_args()
    chosen = [kind for kind in KINDS if any(part in kind.name for part in options.only)]
    kinds = [chosen[k % len(chosen)] for k in range(options.faults)]
    random.Random(options.seed).shuffle(kinds)

    def run(home: int) -> Tally:
        seed = options.seed * options.homes + home
        return run_campaign(options.hone, options.device, seed, kinds[home :: options.homes])

    with ThreadPoolExecutor(options.homes) as pool:
        tallies = list(pool.map(run, range(options.homes)))
    struck = sum((tally.struck for tally in tallies), Counter[str]())
    print_table([("fault", "times"), *((kind.name, str(struck[kind.name])) for kind in chosen)])
    violations = [violation for tally in tallies for violation in tally.violations]
    print(
        f"{struck.total()} faults in {sum(tally.job_count for tally in tallies)} jobs, of which "
        f"{sum(tally.failed_job_count for tally in tallies)} ended in an error; "
        f"{len(violations)} violations",
        *violations,
        sep="\n",
    )
    sys.exit(1 if violations else 0)


if __name__ == "__main__":
    main()
