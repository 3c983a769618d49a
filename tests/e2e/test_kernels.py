"""The built-in workloads are right at awkward sizes, in every strategy."""

import pytest

SIZES = {
    "sgemm": ["m=1,n=1,k=1", "m=37,n=53,k=101", "m=33,n=68,k=44"],
    "reduce": ["n=1", "n=100003"],
    "transpose": ["rows=1,cols=1", "rows=67,cols=131", "rows=132,cols=36"],
}


@pytest.mark.parametrize(
    ("workload", "sizes"), [(name, sizes) for name, each in SIZES.items() for sizes in each]
)
def test_sampled_candidates_pass(hone, workload, sizes):
    study = [workload, f"--size={sizes}"]
    counts = hone("check", *study, "--device=cpu")["strategies"]
    valid = {count["strategy"] for count in counts if int(count["candidate_count"]) > 0}
    result = hone("tune", *study, "--trials=9", "--search=random", "--seed=1", "--timeout=60s")
    assert result["job"]["failures"] == []
    assert {trial["strategy"] for trial in hone("trials", *study)["trials"]} == valid
    assert len(valid) >= 3
