"""The arrays and scalars that `hone.tune` takes."""

import numpy as np
import pyopencl as cl
import pytest
from pyopencl import cltypes
from tuned_scripts import RIGHT, numbers, tune_scale

from hone import BadInputError, RefusedError, tune

pytestmark = pytest.mark.usefixtures("tuner")


def run(source, arguments, answer, **options):
    """Tunes a kernel that has no parameters, and calls it."""
    kernel = tune(source, arguments, answer=answer, progress=False, **{"global_size": 8} | options)
    return kernel(*arguments)


def test_a_kernel_sees_every_layout_in_row_major_order():
    whole = numbers((1024, 1024))
    layouts = [
        whole[::2, ::-2],
        np.asfortranarray(whole[:512, :512]),
        whole[:512, 512:].astype(">f4"),
    ]
    for x in layouts:
        before, y = x.copy(), np.asfortranarray(x) + 1
        want = np.asfortranarray(2 * x, ">f8")
        kernel = tune_scale([RIGHT], arguments=[x, y, 2, x.size], answer=want)
        assert np.array_equal(kernel(x, y, 2, x.size), want)
        assert np.array_equal(x, before) and np.array_equal(y, before + 1)


def test_structs_vectors_complex_numbers_and_booleans():
    source = """
      typedef struct { char kind; float2 at; short counts[3]; } Item;
      kernel void fix(global Item* items, global const float2* waves, global const uchar* on,
                      global float2* turned, float2 shift, Item first) {
        const int k = get_global_id(0);
        items[k].at += shift + first.at;
        items[k].counts[2] = items[k].kind + on[k];
        turned[k] = (float2)(-waves[k].y, waves[k].x);
      }"""
    layout = {
        "names": ["kind", "at", "counts"],
        "formats": ["i1", cltypes.float2, "3i2"],
        "offsets": [0, 8, 16],
        "itemsize": 24,
    }
    items = np.zeros(8, layout)
    items["kind"], items["at"]["x"] = range(8), numbers(8)
    waves, on = numbers(16).view("c8"), np.arange(8) % 3 == 0

    def answer(items, waves, on, shift, first):
        items["at"]["x"] += shift["x"] + first["at"]["x"]
        items["at"]["y"] += shift["y"]
        items["counts"][:, 2] = items["kind"] + on
        return items, 1j * waves

    before = items.copy()
    got, turned = run(
        source, [items, waves, on, None, (1, -2), items[3]], answer, outputs=["items", "turned"]
    )
    assert np.array_equal(turned, 1j * waves) and turned.dtype == np.complex64
    assert np.array_equal(got["at"]["y"], [-2] * 8) and got.dtype == items.dtype
    assert np.array_equal(items, before)


def test_types_that_opencl_lays_out_otherwise_are_refused_by_name():
    source = "kernel void k(global const Item* items, global float* y) {}"
    complaints = {
        "items has its field b at byte 1, but OpenCL puts it at 4": np.zeros(
            8, [("a", "i1"), ("b", "f4")]
        ),
        "items has records of 5 bytes": np.zeros(8, [("a", "f4"), ("b", "i1")]),
        "items holds <U1": np.array(["a"]),
        "items holds object": np.array([None]),
        "items has a mask": np.ma.masked_array(numbers(8)),
    }
    for complaint, items in complaints.items():
        with pytest.raises(BadInputError, match=complaint):
            run(source, [items], numbers(8))


def test_scalars_take_the_kernels_types():
    source = """
      typedef double real;
      kernel void fill(global real* y, real big, float least, int back, ulong bits, local int* a,
                       local int* b, unsigned char flag) {
        y[get_global_id(0)] = big + back + (bits >> 60) + isinf(least) + flag + get_global_id(0);
      }"""
    arguments = [
        np.zeros(8),
        1e9 + 0.5,
        -np.inf,
        -3,
        2**64 - 1,
        cl.LocalMemory(4),
        "local(y.size)",
        True,
    ]
    want = 1e9 + 14.5 + np.arange(8)
    assert np.array_equal(run(source, arguments, want), want)


def test_an_output_that_the_answer_ignores_starts_as_it_did_in_tuning():
    source = """kernel void count(global const uchar* x, global uint* bins) {
      atomic_inc(bins + x[get_global_id(0)]); }"""
    x = np.array([0, 1, 1, 3, 3, 3, 0, 1], "u1")
    kernel = tune(
        source,
        [x, np.zeros(4, "u4")],
        answer=lambda x: np.bincount(x),
        global_size="x.size",
        progress=False,
    )
    assert [*kernel(x)] == [*kernel(x, np.zeros(4, "u4"))] == [2, 3, 0, 3]
    with pytest.raises(BadInputError, match="checked only with bins starting as 0"):
        kernel(x, kernel(x))
    with pytest.raises(RefusedError) as refusal:
        run(source, [x], np.bincount(x))
    assert "bins started as garbage" in refusal.value.__notes__[0]
    with pytest.raises(BadInputError, match=r"x holds int64.*astype\(np.uint8\)"):
        run(source, [x.astype("i8")], np.bincount(x))
    with pytest.raises(BadInputError, match="integers must match exactly"):
        run(source, [x], np.bincount(x), atol=1)


def test_a_ufunc_takes_the_inputs_in_order_and_a_scalar_output_stays_one():
    source = """
      kernel void subtract(global float* c, constant float* a, constant float* b) {
        c[get_global_id(0)] = a[get_global_id(0)] - b[get_global_id(0)];
      }
      kernel void total(global const float* a, global float* sum) {
        *sum = 0;
        for (int k = 0; k < 8; ++k) *sum += a[k];
      }"""
    a, b = numbers((2, 8))
    assert np.array_equal(run(source, [None, a, b], np.subtract, kernel="subtract"), a - b)
    total = run(source, [a], np.sum, kernel="total", global_size=1)
    assert total.shape == () and total == pytest.approx(a.sum())


def test_only_an_array_named_as_scratch_may_change_without_an_answer(hone, tmp_path):
    source = """kernel void twice(global float* work, global float* y) {
      y[get_global_id(0)] = work[get_global_id(0)] *= 2; }"""
    x = numbers(8)
    with pytest.raises(RefusedError) as refusal:
        run(source, [x], 2 * x)
    assert "scratch=" in refusal.value.__notes__[0]
    kernel = tune(source, [x], answer=2 * x, scratch="work", global_size=8, progress=False)
    assert np.array_equal(kernel(x), 2 * x)
    kernel.save(tmp_path / "saved")
    assert hone("tune", tmp_path / "saved")["best"]["checked"]


def test_a_change_to_a_large_input_fails_only_the_candidate_that_made_it():
    source = """kernel void ends(global float* x, global float* y) {
      y[get_global_id(0)] = x[get_global_id(0)];
      if (CHANGES) x[12345678 + get_global_id(0)] += 1;
    }"""
    x = numbers(17 << 20)
    kernel = tune(
        source, [x], answer=x[:8], params={"CHANGES": [1, 0]}, global_size=8, progress=False
    )
    assert [row["status"] for row in kernel.trials] == ["ok", "input_modified"]


def test_no_array_reaches_the_database(hone):
    x = numbers(1 << 20)
    tune_scale([RIGHT], x, answer=2 * x)
    hone("stop")
    assert sum(path.stat().st_size for path in hone.home.glob("hone*.db*")) in range(
        1, x.nbytes // 4
    )
