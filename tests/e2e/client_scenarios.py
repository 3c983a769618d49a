"""What both client libraries must do. test_cpp_client.py and test_python_client.py each run it."""

import json
import os
import re
import shutil
import signal
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from applications import MARKED, SMOOTH, Application, is_honest, write_small_sgemm
from conftest import eventually

from hone import Tuner

WRONG_RESULT = 4  # As the database holds it.


class ClientScenarios:
    driver = ()  # The commands that start this language's driver and its example.
    example = ()

    @pytest.fixture
    def start(self, tuner, tmp_path):
        started = []

        def start(command=None, environment=None, **options):
            command = command or [*self.driver, json.dumps(options)]
            log = tmp_path / f"application{len(started)}.log"
            started.append(Application(command, log, environment or {}))
            return started[-1]

        yield start
        for application in started:
            application.process.kill()
            application.process.wait()

    @staticmethod
    def pin(tuner, mode, n=512):
        tuner.tune(MARKED, {"n": n}, progress=False)
        trial = next(t for t in tuner.trials(MARKED, {"n": n}) if t.params["MODE"] == str(mode))
        tuner.pin(MARKED, {"n": n}, trial_id=trial.id)

    @staticmethod
    def run_until(application, n=512, **wanted):
        def arrived():
            outcome = application.run(n)
            assert outcome["checked"] and is_honest(outcome), outcome
            return wanted.items() <= outcome.items()

        eventually(arrived)

    def test_it_starts_the_daemon_gets_faster_and_reports_timings(self, start, tuner):
        application = start()
        first = application.run()
        assert (first["provenance"], first["mark"]) == ("reference", 0)
        self.run_until(application, provenance="tuned", strategy="staged", mark=3)
        eventually(lambda: application.run() and tuner.best(MARKED).live_profile)
        application.tell("exit")
        assert application.end() == 0

    def test_a_neighbors_winner_that_is_wrong_here_never_runs(self, start, tuner):
        assert tuner.tune(MARKED, progress=False).params == {"MODE": "3"}
        careful, daring = start(), start(allow_unchecked=True)
        risked = daring.run(530)
        assert (risked["provenance"], risked["checked"]) == ("neighbor", False)
        assert risked["mark"] == "wrong"

        def rejected():
            outcome = careful.run(500)
            assert outcome["checked"] and outcome["mark"] in (0, 1, 2), outcome
            statuses = {t.params["MODE"]: t.status for t in tuner.trials(MARKED, {"n": 500})}
            return outcome["mark"] != 0 and statuses.get("3") == "wrong_result"

        eventually(rejected)
        eventually(lambda: is_honest(daring.run(530)))

    def test_where_every_candidate_fails_the_reference_runs(self, start, tmp_path):
        folder = shutil.copytree(MARKED, tmp_path / "only_3")
        text = (folder / "workload.toml").read_text()
        (folder / "workload.toml").write_text(re.sub(r"MODE = \[.*?]", "MODE = [3]", text))
        daring = start(allow_unchecked=True)
        assert daring.run(530, folder)["mark"] == "wrong"
        eventually(lambda: daring.run(530, folder)["provenance"] == "reference")
        assert start().run(530, folder)["mark"] == 0

    def test_it_outlives_the_daemon_and_finds_the_next(self, start, tuner, hone):
        self.pin(tuner, 2)
        application = start(start_daemon=False)
        assert application.run()["mark"] == 2
        os.kill(*hone.processes("honed"), signal.SIGKILL)
        eventually(lambda: not hone.processes("honed"))
        assert application.run()["mark"] == 2
        assert application.run(64)["error"] == "NoDaemon"

        # The next daemon has never heard of the workload.
        shutil.rmtree(hone.home)
        assert tuner.jobs() == []
        self.run_until(application, provenance="tuned", mark=3)

        daemon = hone.processes("honed")[0]
        os.kill(daemon, signal.SIGSTOP)
        try:
            assert application.run()["mark"] == 3
            assert application.end() == 0
        finally:
            os.kill(daemon, signal.SIGCONT)

    def test_threads_share_queues_of_every_kind_while_plans_change(self, start):
        application = start()
        marks = set()

        def all_tuned():
            outcomes = application.ask("crowd")
            assert all(map(is_honest, outcomes)), outcomes
            marks.update(outcome["mark"] for outcome in outcomes)
            return all(outcome["mark"] == 3 for outcome in outcomes)

        eventually(all_tuned)
        assert 0 in marks
        assert application.end() == 0

    def test_a_plan_that_does_not_build_leaves_the_old_one(self, start, tuner):
        self.pin(tuner, 2)
        environment = {"POCL_EXTRA_BUILD_FLAGS": "-DIN_THE_CLIENT"}
        application = start(environment=environment)
        assert application.run()["mark"] == 2
        tuner.unpin(MARKED)
        eventually(lambda: application.run() and "error" in application.log.read_text())
        assert application.run()["mark"] == 2
        failure = start(environment=environment).run()
        assert failure["error"] == "OpenCl"
        assert "builds only in the daemon" in failure["message"]

    def test_a_plan_whose_scratch_does_not_fit_leaves_the_old_one(self, start, tuner, tmp_path):
        def pin(mode):
            trial = next(t for t in tuner.trials(greedy) if t.params["MODE"] == str(mode))
            tuner.pin(greedy, trial_id=trial.id)
            eventually(lambda: application.ask("lookup", greedy) == trial.params)

        greedy = shutil.copytree(MARKED, tmp_path / "greedy")
        manifest = greedy / "workload.toml"
        staging = 'staging]\ntype = "float"\nshape = ["n'
        manifest.write_text(manifest.read_text().replace(staging, staging + " + MODE // 3 * 2**26"))
        tuner.tune(greedy, progress=False)
        small_device = {"POCL_MEMORY_LIMIT": "1"}  # It allows buffers of 256 MiB.
        application = start(environment=small_device)
        pin(2)
        assert application.run(512, greedy)["mark"] == 2
        pin(3)
        for queue in range(3):
            outcome = application.run(512, greedy, queue)
            assert outcome["mark"] == 2 and is_honest(outcome)
        assert start(environment=small_device).run(512, greedy)["error"] == "OpenCl"
        pin(1)
        assert application.run(512, greedy)["mark"] == 1

    def test_without_a_reference_it_waits_for_the_check(self, start, tmp_path):
        def with_data(name):
            folder = shutil.copytree(MARKED, tmp_path / name)
            text = (folder / "workload.toml").read_text().replace('"marked"', f'"{name}"')
            text = text[: text.index("[reference]")] + text[text.index("[[strategies]]") :]
            text = text.replace('fill = "uniform(1, 2)"', 'file = "x.npy"')
            (folder / "workload.toml").write_text(text.replace("atol", 'expected = "y.npy"\natol'))
            np.save(folder / "x.npy", np.full(512, 1, np.float32))
            np.save(folder / "y.npy", np.full(512, 2, np.float32))
            return folder

        hasty, patient = start(check_wait=0), start()
        assert hasty.run(workload=with_data("first"))["error"] == "Unchecked"
        outcome = patient.run(workload=with_data("second"))
        assert outcome["checked"] and outcome["mark"] != 0 and is_honest(outcome)

    def test_a_write_only_output_is_computed_elsewhere_and_copied(self, start, tuner):
        self.pin(tuner, 1)
        application = start()
        for queue in range(3):
            outcome = application.ask("write_only", queue=queue)
            assert outcome == {"last_command_copies": True, "y": 2 + 1 / 64}

    def test_running_a_path_leaves_its_name_as_it_was(self, start, tuner, tmp_path):
        self.pin(tuner, 2)
        draft = shutil.copytree(MARKED, tmp_path / "draft")
        (draft / "reference.cl").write_text((MARKED / "reference.cl").read_text() + "// Edited.\n")
        assert start().run(512, draft)["provenance"] == "reference"
        tuner.trials(draft)
        assert start().run(512, "marked")["provenance"] == "pinned"

    def test_a_plan_that_fails_later_stops_though_the_next_does_not_build(self, start, tuner, hone):
        self.pin(tuner, 2)
        application = start(environment={"POCL_EXTRA_BUILD_FLAGS": "-DIN_THE_CLIENT"})
        assert application.run()["mark"] == 2
        hone("stop")
        with closing(sqlite3.connect(hone.home / "hone.db")) as database, database:
            database.execute(
                "UPDATE trials SET status = ?, median_score = NULL "
                "WHERE id IN (SELECT trial_id FROM pins)",
                [WRONG_RESULT],
            )
        hone("start")
        eventually(lambda: application.run().get("error") == "OpenCl")

    def test_bad_input_is_named_and_harms_nothing(self, start, tmp_path):
        application = start()
        (tmp_path / "bad.toml").write_text('name = "bad"\nsises = 1\n')
        failures = application.ask("misuse")
        failures["name"] = application.run(workload="sgem")
        failures["path"] = application.run(workload=tmp_path / "absent.toml")
        failures["manifest"] = application.run(workload=tmp_path / "bad.toml")
        failures["negative"] = application.run(-1)
        expected = {
            "missing": "buffer y is missing",
            "misnamed": 'unknown buffer "yy"',
            "small": "buffer y has 2044 bytes, but float",
            "foreign": "buffer y belongs to another context",
            "read_only": "buffer y is an output",
            "misaligned": "not aligned to 128 bytes",
            "overlap": "buffers x and y share memory",
            "host_overlap": "buffers x and y share memory",
            "queue": "the queue is not of this client's context",
            "size": '"m"',
            "name": 'did you mean "sgemm"?',
            "path": "absent.toml",
            "manifest": "bad.toml:2",
            "negative": "-1",
        }
        for case, text in expected.items():
            assert failures[case]["error"] == "BadInput", case
            assert text in failures[case]["message"]
        assert is_honest(application.run())

        stranger = start(environment={"POCL_DEVICES": "basic"})
        assert "honed does not see" in stranger.run()["message"]

    def test_the_example_moves_to_the_winner(self, start, tuner, tmp_path):
        tuner.tune(write_small_sgemm(tmp_path / "sgemm"), {"m": 1}, trials=1, progress=False)
        example = start([*self.example, "16", "60"])
        tuned = next((line for line in example.process.stdout if " tuned " in line), "")
        assert tuned, (example.end(), example.log.read_text(), tuner.jobs(ended=True))
        assert "SPINS=0" in tuned, tuner.trials("sgemm")

    def test_runs_a_banded_plan_on_host_data_and_reports_its_wall_times(self, start):
        x, weights = np.random.default_rng(0).integers(-99, 99, (101, 5)), [1, 2, 3, 4, 5]
        padded = np.pad(x, ((2, 2), (0, 0)), "edge")
        want = sum(weight * padded[k:][:101] for k, weight in enumerate(weights)).ravel().tolist()
        with closing(Tuner(objective="end-to-end")) as tuner:
            tuner.tune(SMOOTH, progress=False)
            trial = next(t for t in tuner.trials(SMOOTH) if t.params["bands"] == "7")
            tuner.pin(SMOOTH, trial_id=trial.id)
            application = start()
            for _ in range(3):
                outcome = application.ask("smooth", SMOOTH, x=x.ravel().tolist(), weights=weights)
                assert outcome == {"params": {"bands": "7"}, "x": want}
            short = application.ask("smooth", SMOOTH, x=[1, 2], weights=weights)
            assert short["error"] == "BadInput" and short["message"].startswith("buffer x ")
            assert application.end() == 0
            # The first run may include the end of the build.
            assert tuner.best(SMOOTH).live_profile.sample_count == 2
