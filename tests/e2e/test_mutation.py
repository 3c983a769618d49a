"""A quick sample of tests/benchmarks/mutation.py."""

import json
import sys

import pytest
from conftest import BUILD
from installations import HAS_COUNTER, ROOT, run

pytestmark = pytest.mark.skipif(not HAS_COUNTER, reason="Oclgrind is not installed")


def test_a_mutant_of_each_kind_is_rejected(pocl, tmp_path, monkeypatch):
    monkeypatch.setenv("OCL_ICD_VENDORS", pocl["OCL_ICD_VENDORS"])
    benchmark = [sys.executable, ROOT / "tests/benchmarks/mutation.py", f"--results={tmp_path}"]
    benchmark += [f"--hone={BUILD}/bin/hone", "--count=6", "--subjects=reduce.two_passes"]
    assert "4 mutants are left to run" in run(*benchmark, "--batch=2")
    said = run(*benchmark)
    assert "| all | 6 | 6 |" in said, said
    assert said.count("| 1 | 1 |") >= 6
    statuses = {json.loads(path.read_text())["status"] for path in tmp_path.glob("*.json")}
    assert statuses <= {"DATA_RACE", "OUT_OF_BOUNDS", "WRONG_RESULT"}
