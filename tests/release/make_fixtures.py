"""Makes the fixtures of the version that is built, in tests/release/VERSION/.

Run it from tests/ just before a release, and never again for that version:

    ../.venv/bin/python -m release.make_fixtures
"""

import argparse
import json
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

from .daemon import Daemon, fixture_daemon
from .protocol import Json, compile_protocol

HERE = Path(__file__).parent
ROOT = HERE.parents[1]

TUNED: Json = {"workload": "weighted"}
PINNED: Json = TUNED | {"cache_mode": "CACHE_MODE_WARM"}
BANDED: Json = TUNED | {"objective": "OBJECTIVE_END_TO_END"}
UNTUNED: Json = TUNED | {"sizes": {"rows": 32}}
WITH_CALLS: Json = {"workload": "scaled"}
IN_RANGE: Json = WITH_CALLS | {"sizes": {"n": 12}}


def fill(daemon: Daemon, workload: Path) -> None:
    """Leaves something of each kind that Hone stores."""
    shutil.copytree(HERE / "workload", workload)
    np.save(workload / "weights.npy", np.arange(1, 9, dtype=np.int32))
    tune = ["tune", str(workload), "--search=exhaustive", "--timeout=100s", "--trials=99"]
    daemon.hone(*tune)
    # A second version, which retires a trial of the first.
    source = workload / "staged.cl"
    source.write_text(source.read_text().replace("float sum = 0;", "float sum = 0.0f;"))
    for study in ([], ["--warm"], ["--objective=end-to-end"]):
        daemon.hone(*tune, *study)
    daemon.hone("pin", "weighted", "--warm")
    best = daemon.client.call("GetProfile", {"study": TUNED})["best"]
    times = [f"0.0000{microseconds}s" for microseconds in range(20, 28)]
    report = {"study": TUNED, "trial_id": best["trial_id"], "call_count": 8, "times": times}
    daemon.client.call("ReportTimings", {"reports": [report]})
    calls = workload.with_name("calls")
    shutil.copytree(HERE / "calls", calls)
    daemon.hone("tune", calls, "--search=exhaustive", "--timeout=100s", "--trials=99")
    daemon.hone("try", calls, "--param=RACES=1", check=False)
    daemon.hone("tune", calls, "--size=n=8..16:4", "--timeout=100s")


def questions() -> list[tuple[str, Json]]:
    asked: list[tuple[str, Json]] = [
        ("GetBest", {"study": study, "no_tune": True, "with_live_profile": True, "plan_version": 1})
        for study in (TUNED, PINNED, BANDED, UNTUNED, WITH_CALLS, IN_RANGE)
    ]
    for call in ("ListTrials", "ListPromotions", "ListWinners"):
        asked += [(call, {"study": study}) for study in (TUNED, PINNED, BANDED, WITH_CALLS)]
    return [
        *asked,
        ("ListWorkloads", {}),
        ("ListJobs", {"with_ended": True}),
        ("GetProfile", {"study": TUNED}),
    ]


def copy_database(source: Path, target: Path) -> None:
    with closing(sqlite3.connect(source)) as database:
        database.execute("VACUUM INTO ?", [str(target)])
        for (table,) in database.execute("SELECT name FROM sqlite_schema WHERE type = 'table'"):
            if not database.execute(f'SELECT 1 FROM "{table}"').fetchone():
                print(f"The table {table} is empty, so no test will guard it.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build tree")
    build = parser.parse_args().build.resolve()
    version = subprocess.check_output([build / "bin/hone", "--version"], text=True).strip()

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        out, home = scratch / "out", scratch / "home"
        out.mkdir()
        compile_protocol(ROOT / "proto", out / "protocol.binpb")
        with fixture_daemon(build, home, out / "protocol.binpb") as daemon:
            fill(daemon, scratch / "workload")
            daemon.hone("export", out / "results.hone", "--all")
            answers = [
                {"call": call, "request": request, "answer": daemon.answer(call, request)}
                for call, request in questions()
            ]
        lines = (json.dumps(answer, sort_keys=True) + "\n" for answer in answers)
        (out / "answers.jsonl").write_text("".join(lines))
        copy_database(home / "hone.db", out / "hone.db")
        shutil.copytree(out, HERE / version, dirs_exist_ok=True)
    print(f"Wrote {HERE / version}")


if __name__ == "__main__":
    main()
