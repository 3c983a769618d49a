import numpy as np
import pytest
import workloads
from conftest import BUILD

pytestmark = pytest.mark.skipif(
    not (BUILD / "bin/hone-counter").exists(), reason="Oclgrind is not installed"
)

# PoCL runs a group's work-items in order, so the first has always stored before the others load.
RACY = """__local float scale; if (get_local_id(0) == 0) scale = 2 + (x[i] > 5);
  y[i] = scale * x[i];"""


def test_a_racy_candidate_wins_only_while_the_check_is_off(hone, tmp_path):
    folder = workloads.write(tmp_path / "racy", mode1=RACY)
    best = hone("tune", folder)["best"]
    assert best["params"] == {"MODE": "1"}
    assert best["evidence"]["race_check"]["result"] == "RACE_CHECK_RESULT_SKIPPED"
    assert "did not run: it is turned off" in hone.run("best", folder).stdout

    hone.run("stop")
    del hone.env["HONE_RACE_CHECK"]
    assert hone("tune", folder)["best"]["params"] == {"MODE": "2"}
    racy = hone.by_mode(folder)[1]
    assert racy["status"] == "TRIAL_STATUS_DATA_RACE"
    assert all(part in racy["detail"] for part in ("candidate.cl:5", "candidate.cl:6", "`scale`"))
    assert hone.processes("hone-counter") == []


def test_data_from_a_file_is_checked_whole(hone, tmp_path):
    """Only the file's last value leads the first candidate astray."""
    stray = "y[i] = 2 * x[i] + (x[i] > 5 ? 1e-9f * (as_int(x[i + 1]) & 1) : 0);"
    edits = {"n = 65533": "n = 256", 'fill = "uniform(-1, 1)"': 'file = "x.npy"'}
    folder = workloads.write(tmp_path / "stray", mode1=stray, edits=edits)
    np.save(folder / "x.npy", np.array([1] * 255 + [9], np.float32))
    hone.env["HONE_RACE_CHECK"] = "on"
    assert "passed: 4 work-groups without a fault, at n=256" in hone.run("tune", folder).stdout
    assert "out of bounds, at x[256]" in hone.by_mode(folder)[1]["detail"]


def test_a_candidate_that_adds_an_unwritten_value_loses_even_where_that_is_harmless(hone, tmp_path):
    """Whatever the slot holds, the smaller of its magnitude and zero is zero."""
    unwritten = "__local uint slot[64]; y[i] = 2 * x[i] + fmin(0.0f, (float)slot[i % 64]);"
    folder = workloads.write(tmp_path / "unwritten", mode1=unwritten)
    hone.env["HONE_RACE_CHECK"] = "on"
    assert hone("tune", folder)["best"]["params"] == {"MODE": "2"}
    trial = hone.by_mode(folder)[1]
    assert trial["status"] == "TRIAL_STATUS_DATA_RACE"
    assert "local memory `slot`, read at candidate.cl:5" in trial["detail"]
