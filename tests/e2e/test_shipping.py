"""Pins and archives."""

from conftest import BUILD, Hone
from workloads import write


def test_a_pin_holds_through_tuning_and_restarts_until_it_is_removed(hone, tmp_path):
    folder = write(
        tmp_path / "w",
        edits={"[0, 1, 2]": "[0, 1, 2, 3]", "local = [64]": 'local = ["64 + 10**6 * (MODE == 3)"]'},
    )
    assert "nothing to pin" in hone.fails(1, "pin", folder)
    hone("tune", folder)
    trials = hone.by_mode(folder)
    assert "LAUNCH_FAILED" in hone.fails(1, "pin", folder, "--trial", trials[3]["id"])
    assert "no trial 99" in hone.fails(2, "pin", folder, "--trial=99")
    hone("pin", folder, "--trial", trials[0]["id"])
    hone("stop")
    for best in (hone("tune", folder)["best"], hone("best", folder)["best"]):
        assert (best["provenance"], best["params"]) == ("PROVENANCE_PINNED", {"MODE": "0"})
    assert "pinned" in hone.run("trials", folder).stdout
    assert "MODE=1 would be served" in hone.run("tune", folder).stdout
    for _ in range(2):
        best = hone("unpin", folder)["best"]
        assert (best["provenance"], best["params"]) == ("PROVENANCE_TUNED", {"MODE": "1"})


def test_an_archive_gives_an_empty_home_the_same_answer_with_no_launch(hone, pocl, tmp_path):
    hone("tune", write(tmp_path / "w"))
    hone("tune", "twice", "--size=n=9", "--trials=1")
    hone("pin", "twice", "--size=n=9")
    file = tmp_path / "my results.hone"
    hone("export", file)
    cut = tmp_path / "cut.hone"
    cut.write_bytes(file.read_bytes()[:-1])
    other = Hone(tmp_path / "other", pocl)
    try:
        assert "cut.hone: the archive is damaged" in other.fails(2, "import", cut)
        assert "not a file that" in other.fails(2, "import", tmp_path / "w/workload.toml")
        assert "cannot read" in other.fails(2, "import", tmp_path)
        other.fails(2, "best", "twice")
        assert other("import", file)["trial_count"] == "4"
        assert set(other("import", file).values()) == {"0"}
        for command in ("best", "trials", "history"):
            for size in ("--size=n=65533", "--size=n=9"):
                assert other(command, "twice", size) == hone(command, "twice", size)
        assert other("jobs", "--all")["jobs"] == []
    finally:
        other.run("stop")


def meaning(hone, name):
    return hone("best", name, "--no-tune")["study"]["workload"]["id"]


def test_only_tuning_changes_what_a_name_means(hone, tmp_path):
    first = meaning(hone, write(tmp_path / "first"))
    draft = write(tmp_path / "draft", right="y[i] = 3 * x[i];")
    for command in "best", "trials", "history", "unpin", "check":
        hone(command, draft)
    hone("export", tmp_path / "all.hone", "--workload", draft)
    assert meaning(hone, "twice") == first != meaning(hone, draft)
    assert first in [workload["id"] for workload in hone("workloads")["workloads"]]
    hone("tune", draft, "--detach")
    assert meaning(hone, "twice") == meaning(hone, draft)


def test_an_import_changes_what_a_name_computes_only_when_told_to(hone, pocl, tmp_path):
    thrice = "y[i] = 3 * x[i];"
    theirs = write(tmp_path / "theirs", thrice, thrice)
    built_in = write(tmp_path / "built_in", edits={'"twice"': '"reduce"'})
    file = tmp_path / "theirs.hone"
    other = Hone(tmp_path / "other", pocl)
    try:
        for folder in theirs, built_in:
            other("tune", folder, "--trials=1")
        other("export", file)
    finally:
        other.run("stop")
    before = meaning(hone, write(tmp_path / "ours")), meaning(hone, "reduce")
    assert "reduce, twice; `hone import --replace-names`" in hone("import", file)["notice"]
    assert (meaning(hone, "twice"), meaning(hone, "reduce")) == before
    assert hone("best", theirs)["best"]["provenance"] == "PROVENANCE_TUNED"
    hone("import", file, "--replace-names")
    assert meaning(hone, "twice") == meaning(hone, theirs)
    assert meaning(hone, "reduce") == meaning(hone, built_in)


def test_a_failed_export_leaves_the_earlier_file(hone, tmp_path):
    file = tmp_path / "out/results.hone"
    assert "cannot write" in hone.fails(1, "export", file)
    file.parent.mkdir()
    file.write_text("earlier")
    assert "no workload" in hone.fails(2, "export", file, "--workload=nothing", "--force")
    assert "no winner" in hone.fails(1, "export", file, "--header", "--force")
    assert [path.read_text() for path in file.parent.iterdir()] == ["earlier"]


def test_a_manifest_that_hides_a_built_in_is_pointed_out_and_can_be_forgotten(hone, tmp_path):
    def built_in():
        return hone("best", "reduce")["study"]["workload"]["built_in"]

    hone("best", BUILD / "share/hone/kernels/reduce")
    assert built_in()
    folder = write(tmp_path / "w", edits={'name = "twice"': 'name = "reduce"'})
    assert "hone forget" not in hone.run("best", folder).stderr
    assert built_in()
    assert "hone forget reduce" in hone.run("tune", folder, "--trials=1").stderr
    assert not built_in()
    hone("forget", "reduce")
    assert built_in()
    assert "no workload is registered" in hone.fails(2, "forget", "reduce")
