"""How many seeded faults in the built-in kernels `hone tune` rejects, on PoCL.

Each mutant is one small change to a statement that its candidate executes. Results are kept in
--results, so a run goes on where the last one stopped.
"""

import difflib
import json
import random
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from harness import Hone, Json, fresh_hone, make_parser, print_table
from mutants import KINDS, statements
from mutation_subjects import SUBJECTS, Subject, executed_statements

# A mutant that does not build is no test of the checks, so the next one takes its place.
UNBUILT = "BUILD_FAILED"
SURVIVED = "OK"


@dataclass(frozen=True)
class Mutant:
    subject: Subject
    kind: str
    file: str
    start: int
    end: int
    text: str

    @property
    def name(self) -> str:
        return f"{self.subject.name}-{self.file}-{self.start}-{self.text.encode().hex()[:12]}"

    def apply(self, source: str) -> str:
        return source[: self.start] + self.text + source[self.end :]


class Bench:
    def __init__(self, hone: Hone, results: Path) -> None:
        self.hone = hone
        self.results = results
        self.kernels = hone.program.resolve().parents[1] / "share/hone/kernels"

    def tune(self, subject: Subject, folder: Path) -> Json:
        """How the subject's one trial ended, with the answer if it won."""
        study = [str(folder), f"--size={subject.sizes}", "--device=cpu"]
        command = [str(self.hone.program), "tune", *study, "--trials=1", "--timeout=5s", "--json"]
        done = subprocess.run(command, env=self.hone.environment, capture_output=True, check=False)
        trials = self.hone("trials", *study)["trials"]
        if len(trials) != 1:
            raise SystemExit(f"{subject.name} has no single trial:\n{done.stderr.decode()}")
        status = trials[0]["status"].removeprefix("TRIAL_STATUS_")
        detail = trials[0].get("detail", "")
        return {
            "status": UNBUILT if detail.startswith("the build") else status,
            "detail": detail,
            "best": json.loads(done.stdout)["best"] if status == SURVIVED else None,
        }

    def executed(self, subject: Subject) -> set[tuple[str, int]]:
        """Also makes sure that the subject wins as it is."""
        path = self.results / f"{subject.name}.executed"
        if not path.exists():
            with tempfile.TemporaryDirectory() as folder:
                sources = subject.write(self.kernels, Path(folder, "w"))
                outcome = self.tune(subject, sources.parent)
                if outcome["status"] != SURVIVED:
                    raise SystemExit(f"{subject.name} fails unchanged: {outcome['detail']}")
                found = executed_statements(sources, outcome["best"]["plan"])
            path.write_text(json.dumps(sorted(found)))
        return {(file, start) for file, start in json.loads(path.read_text())}

    def source(self, subject: Subject, file: str) -> str:
        return (self.kernels / subject.workload / file).read_text()

    def mutants(self, subjects: list[Subject], seed: int) -> list[Mutant]:
        """All of them, shuffled, with the kinds taking turns. No two make the same change."""
        found = []
        for subject in subjects:
            executed = self.executed(subject)
            for file in sorted({file for file, _ in executed}):
                found += [
                    Mutant(subject, kind, file, each.start + start, each.start + end, text)
                    for each in statements(self.source(subject, file))
                    if (file, each.start) in executed
                    for kind, changes in KINDS.items()
                    for start, end, text in changes(each)
                ]
        random.Random(seed).shuffle(found)
        distinct = {(m.subject.workload, m.file, m.start, m.text): m for m in found}.values()
        by_kind = [[each for each in distinct if each.kind == kind] for kind in KINDS]
        return [each for turn in zip_longest(*by_kind) for each in turn if each]

    def result(self, mutant: Mutant) -> Json | None:
        path = self.results / f"{mutant.name}.json"
        return json.loads(path.read_text()) if path.exists() else None

    def run(self, mutant: Mutant) -> None:
        with tempfile.TemporaryDirectory() as folder:
            path = mutant.subject.write(self.kernels, Path(folder, "w")) / mutant.file
            path.write_text(mutant.apply(path.read_text()))
            outcome = self.tune(mutant.subject, Path(folder, "w"))
        best = outcome.pop("best")
        outcome["race_check"] = best and best["evidence"]["race_check"]["result"]
        (self.results / f"{mutant.name}.json").write_text(json.dumps(outcome))

    def sample(self, mutants: list[Mutant], count: int) -> list[Mutant]:
        """The first `count` that are not known to fail to build."""
        return [each for each in mutants if self.status(each) != UNBUILT][:count]

    def status(self, mutant: Mutant) -> str | None:
        result = self.result(mutant)
        return result["status"] if result else None

    def diff(self, mutant: Mutant) -> str:
        source = self.source(mutant.subject, mutant.file)
        old, new = source.splitlines(), mutant.apply(source).splitlines()
        return "\n".join(list(difflib.unified_diff(old, new, n=0, lineterm=""))[2:])


def report(bench: Bench, sample: list[Mutant]) -> None:
    done = [each for each in sample if bench.status(each)]
    for mutant in done:
        result = bench.result(mutant)
        if result and result["status"] == SURVIVED:
            print(f"survivor {mutant.name}: {mutant.kind}; {result['race_check']}")
            print(bench.diff(mutant) + "\n")
    statuses = sorted({str(bench.status(each)) for each in done} - {SURVIVED})
    rows = [["kind", "mutants", "rejected", *statuses, "survived"]]
    for kind in [*KINDS, "all"]:
        counts = Counter(bench.status(each) for each in done if kind in (each.kind, "all"))
        figures = [counts.total(), counts.total() - counts[SURVIVED]]
        rows.append([kind, *map(str, figures + [counts[each] for each in [*statuses, SURVIVED]])])
    print_table(rows)
    print(f"{len(sample) - len(done)} mutants are left to run")


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--results", type=Path, required=True, help="a folder, made if need be")
    parser.add_argument("--count", type=int, default=320, help="mutants in all")
    parser.add_argument("--batch", type=int, help="the most to run this time")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--subjects", nargs="+", choices=[each.name for each in SUBJECTS])
    parser.add_argument("--rerun", nargs="+", default=[], metavar="MUTANT", help="by name")
    options = parser.parse_args()
    options.results.mkdir(parents=True, exist_ok=True)
    subjects = [each for each in SUBJECTS if each.name in (options.subjects or [each.name])]

    with fresh_hone(options.hone) as hone:
        hone.environment["HONE_BACKGROUND_SHARE"] = "0"
        hone.environment["POCL_CACHE_DIR"] = str(options.results.resolve() / "builds")
        bench = Bench(hone, options.results)
        mutants = bench.mutants(subjects, options.seed)
        by_name = {each.name: each for each in mutants}
        if unknown := set(options.rerun) - set(by_name):
            parser.error(f"no mutant is named {', '.join(sorted(unknown))}")
        for name in options.rerun:
            bench.run(by_name[name])
        for _ in range(len(mutants) if options.batch is None else options.batch):
            sample = bench.sample(mutants, options.count)
            waiting = next((each for each in sample if not bench.status(each)), None)
            if waiting is None:
                break
            bench.run(waiting)
        report(bench, bench.sample(mutants, options.count))


if __name__ == "__main__":
    main()
