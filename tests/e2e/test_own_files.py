"""A workload reaches only its own files. The marker lies just outside its folder."""

import pytest
from workloads import RIGHT, write

SECRET = "marker_7d1c"


@pytest.fixture
def marker(tmp_path):
    path = tmp_path / "marker.h"
    path.write_text(f"#error {SECRET}\n")
    return path


def test_paths_links_and_options_that_lead_out_are_refused(hone, tmp_path, marker):
    folder = write(tmp_path / "w")
    (folder / "link.h").symlink_to(marker)
    (folder / "up").symlink_to("..")
    for path in (marker, "../marker.h", "a/../../marker.h", "link.h", "up/marker.h"):
        for changes in (
            {"reference": f'\n#include "{path}"\n'},
            {"edits": {"candidate.cl": str(path)}},
            {"edits": {'fill = "uniform(-1, 1)"': f'file = "{path}"'}},
        ):
            error = hone.fails(2, "tune", write(folder, **changes))
            assert "outside the manifest's folder" in error
    write(folder, edits={'"modes"': f"'modes'\noptions = '-DA=\"1 -include {marker}\"'"})
    assert "would take -include for an option" in hone.fails(2, "tune", folder)

    # A link to the folder, or within it, leads nowhere else.
    (folder / "own.h").symlink_to("reference.cl")
    (tmp_path / "alias").symlink_to(write(folder, mode1='\n#include "own.h"\n'))
    assert hone("check", tmp_path / "alias")["candidate_count"] == "3"


def test_the_python_client_follows_no_link_out(tuner, tmp_path, marker):
    from hone import BadInputError

    folder = write(tmp_path / "w", mode1='\n#include "link.h"\n')
    (folder / "link.h").symlink_to(marker)
    with pytest.raises(BadInputError, match="outside the manifest's folder"):
        tuner.best(folder)


def test_an_include_that_hides_in_what_looks_like_a_comment_opens_nothing(hone, tmp_path, marker):
    edits = {"[0, 1, 2]": "[0, 1]", '"modes"': "'modes'\noptions = '-cl-mad-enable -w -DT=\"a b\"'"}
    hidden = f'\n#warning /*\n#include "{marker}"\n// */\n{RIGHT}'
    folder = write(tmp_path / "w", mode1=hidden, edits=edits)
    assert hone("tune", folder)["best"]["params"] == {"MODE": "0"}
    trial = hone.by_mode(folder)[1]
    assert trial["status"].endswith("BUILD_FAILED")
    assert SECRET not in trial["detail"]
