"""A launch's arguments against its kernel's signature."""

import sqlite3
from contextlib import closing

import pytest

MANIFEST = """\
name = "arguments"
buffers.y = {{type = "float", shape = [64], role = "out"}}
[reference]
source = "reference.cl"
launches = [{{kernel = "k", global = [64], args = ["y"]}}]
[[strategies]]
name = "s"
source = "k.cl"
params = {{T = {types}}}
launches = [{{kernel = "k", global = [64], args = ["y", "{argument}"]}}]
"""

TYPES = """\
typedef float single;
typedef double real;
typedef int whole;
typedef long wide;
typedef struct { long n[7]; } big;
typedef struct { short low, high; } pair;
typedef enum { kThree = 3 } choice;
"""


def write(folder, types, argument, test="*(private int*)&v != 0", pointee="float"):
    """The kernel takes `argument` as v, of each of `types`, and is right if `test` holds."""
    folder.mkdir()
    (folder / "workload.toml").write_text(MANIFEST.format(types=types, argument=argument))
    (folder / "reference.cl").write_text(
        "kernel void k(global float* y) { y[get_global_id(0)] = get_global_id(0) + 1; }"
    )
    (folder / "k.cl").write_text(
        f"{TYPES}kernel void k(global {pointee}* y, const T v) {{\n"
        f"  ((global float*)y)[get_global_id(0)] = get_global_id(0) + ({test});\n}}\n"
    )
    return folder


def refusals(hone, folder):
    hone.run("tune", folder, "--search", "exhaustive", "--timeout", "100s")
    return {
        trial["params"]["T"]: trial["detail"].partition("; ")[2] or trial["status"]
        for trial in hone("trials", folder)["trials"]
    }


def test_a_named_type_is_checked_as_what_it_names(hone, tmp_path):
    folder = write(tmp_path / "w", ["single", "real", "whole", "big", "float2"], "float(3)")
    found = refusals(hone, folder)
    assert found["single"] == "TRIAL_STATUS_OK"
    assert "a float of 64 bits" in found["real"]
    assert "an integer of 32 bits" in found["whole"]
    assert "a struct or a vector of 56 bytes" in found["big"]
    assert "a struct or a vector" in found["float2"]


def test_an_integer_feeds_any_type_of_its_size_that_holds_it(hone, tmp_path):
    found = refusals(hone, write(tmp_path / "w", ["int", "choice", "pair", "wide"], "uint(3)"))
    assert {found[name] for name in ("int", "choice", "pair")} == {"TRIAL_STATUS_OK"}
    assert "an integer of 64 bits" in found["wide"]


def test_a_floats_typedef_takes_its_bits_but_no_small_integer(hone, tmp_path):
    bits = write(tmp_path / "bits", ["single"], "uint(0x40400000)", "v == 3")
    assert refusals(hone, bits) == {"single": "TRIAL_STATUS_OK"}
    number = write(tmp_path / "number", ["single"], "uint(3)")
    assert "a float of 32 bits" in refusals(hone, number)["single"]


def test_a_negative_int_does_not_feed_a_uint(hone, tmp_path):
    assert refusals(hone, write(tmp_path / "w", ["uint"], "int(-3)")) == {"uint": "write uint(...)"}


def test_a_ulong_reaches_its_upper_half_and_bytes_reach_any_buffer(hone, tmp_path):
    number = "0xfedcba9876543211"
    folder = write(tmp_path / "w", ["ulong"], f"ulong({number})", f"v == {number}UL", "char")
    assert refusals(hone, folder) == {"ulong": "TRIAL_STATUS_OK"}


@pytest.mark.parametrize("signature", ["ARGUMENTS", "global float* y, real v"])
def test_a_type_is_found_whatever_hides_it(hone, tmp_path, signature):
    folder = write(tmp_path / "w", ["unused"], "float(3)")
    (folder / "k.cl").write_text(
        f"{TYPES}#define ARGUMENTS global float* y, real v\n"
        "#if 0\nkernel void k(global float* y, undeclared v);\n#endif\n"
        f"kernel void k({signature}) {{ y[get_global_id(0)] = v; }}\n"
    )
    assert "a float of 64 bits" in refusals(hone, folder)["unused"]


def test_a_refusal_by_the_older_rules_is_tried_again(hone, tmp_path):
    folder = write(tmp_path / "w", ["int", "uint"], "int(3)")
    refusals(hone, folder)
    hone("stop")
    with closing(sqlite3.connect(hone.home / "hone.db")) as database, database:
        detail = 'argument 2 of kernel k is "uint v" but the manifest passes a scalar int'
        # It may have won by chance, and a failure with a verification is one of the race check.
        change = (
            "UPDATE trials SET status = 3, median_score = NULL, verification = NULL, detail = ? "
            "WHERE params LIKE ?"
        )
        assert database.execute(change, (detail, "%uint%")).rowcount == 1
    assert refusals(hone, folder)["uint"] == "TRIAL_STATUS_OK"
