"""Scripts for Kernel Tuner, with the import changed."""

import inspect
import json
import re
from datetime import UTC, datetime, timedelta
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from tuned_scripts import (
    ALSO_RIGHT,
    IGNORES_ALPHA,
    OFF_BY_ONE,
    RIGHT,
    RIGHT_ONLY_FOR_SMALL_VALUES,
    SCALE,
    UNBUILDABLE,
    N,
    numbers,
)

from hone import BadInputError, RefusedError
from hone.kernel_tuner import run_kernel, tune_kernel

pytestmark = pytest.mark.usefixtures("tuner")

X = numbers()
ARGUMENTS = [X, np.zeros(N, "f4"), np.float32(3), np.int32(N)]
ANSWER = [None, 3 * X, None, None]
SHOWS_GRID = """__kernel void show(__global int* out) {
  if (get_global_id(0) + get_global_id(1) + get_global_id(2)) return;
  for (int k = 0; k < 3; ++k) out[k] = get_num_groups(k), out[3 + k] = get_local_size(k);
  out[6] = EXTRA;
}"""


def tune(modes=(RIGHT, ALSO_RIGHT), **options):
    params = {"block_size_x": [16], "MODE": [*modes]}
    return tune_kernel("scale", SCALE, N, ARGUMENTS, params, **{"answer": ANSWER} | options)


def errors(rows):
    return [row.get("__error__") for row in rows]


def test_the_parameters_are_kernel_tuners_in_its_order():
    theirs = Path(find_spec("kernel_tuner").origin).with_name("interface.py").read_text()
    for function in tune_kernel, run_kernel:
        listed = re.search(rf"def {function.__name__}\((.*?)\n\):", theirs, re.DOTALL)[1]
        assert [*inspect.signature(function).parameters] == re.findall(r"^    (\w+)", listed, re.M)


def test_the_rows_and_the_environment_have_kernel_tuners_shape(capsys):
    metrics = {"GB/s": lambda p: 8e-6 * N / p["time"], "twice": "2 * time"}
    rows, env = tune([OFF_BY_ONE, RIGHT, UNBUILDABLE], metrics=metrics, iterations=3)
    assert errors(rows) == ["RuntimeFailedConfig", None, "CompilationFailedConfig"]
    assert (
        ["time" in row for row in rows] == [row["checked"] for row in rows] == [False, True, False]
    )
    best = rows[1]
    assert (best["block_size_x"], best["MODE"], len(best["times"])) == (16, RIGHT, 3)
    assert best["twice"] == pytest.approx(2 * np.mean(best["times"]))
    assert abs(datetime.fromisoformat(best["timestamp"]) - datetime.now(UTC)) < timedelta(hours=1)
    assert (env["best_config"], env["iterations"]) == (best, 3)
    assert env["total_compile_time"] == sum(row["compile_time"] for row in rows) > 0
    assert json.loads(json.dumps((rows, env))) == [rows, env]
    said = capsys.readouterr().out
    assert said.startswith(f"Using: {env['device_name']}\n")
    assert re.search(r"OBJECTIVE time:\nblock_size_x=16, MODE=0, time=[\d.]+ms, GB/s=", said)
    assert ":6:" in rows[2]["detail"]
    with pytest.raises(RuntimeError, match="wrong"):
        tune([OFF_BY_ONE], quiet=True)
    assert capsys.readouterr() == ("", "")


def test_without_an_answer_every_candidate_has_a_time_and_says_so(tuner):
    for modes in [RIGHT, ALSO_RIGHT], [RIGHT, ALSO_RIGHT, IGNORES_ALPHA, OFF_BY_ONE]:
        rows, env = tune(modes, answer=None)
        assert [(len(row["times"]), row["checked"]) for row in rows] == [(7, False)] * len(modes)
        assert errors(rows) == [None] * len(modes) and env["best_config"] in rows
    zeros = [np.zeros(N, "f4"), *ARGUMENTS[1:]]
    rows, _ = tune_kernel("scale", SCALE, N, zeros, {"block_size_x": [16], "MODE": [0, 1, 2]})
    assert [row["time"] > 0 for row in rows] == [True] * 3


def test_verify_gets_the_lists_and_the_tolerance():
    def verify(answer, results, atol=None):
        assert (answer[1], atol, results[0], results[2]) == ("anything", 0.25, None, None)
        return np.allclose(results[1], 3 * X)

    rows, _ = tune(
        [RIGHT, OFF_BY_ONE], answer=[None, "anything", None, None], verify=verify, atol=0.25
    )
    assert errors(rows) == [None, "RuntimeFailedConfig"]


def test_rows_are_checked_against_the_answer_of_this_call(tmp_path):
    for x, want in (X, [True, True]), (100 * X, [True, False]):
        params = {"block_size_x": [16], "MODE": [RIGHT, RIGHT_ONLY_FOR_SMALL_VALUES]}
        rows, _ = tune_kernel(
            "scale", SCALE, N, [x, *ARGUMENTS[1:]], params, answer=[None, 3 * x, None, None]
        )
        assert [row["checked"] for row in rows] == want


def test_integers_may_have_a_tolerance():
    source = "__kernel void k(__global int* y) { y[get_global_id(0)] = 100 + OFF; }"
    params = {"block_size_x": [8], "OFF": [0, 1, 2]}
    rows, _ = tune_kernel(
        "k", source, 8, [np.zeros(8, "i4")], params, answer=[np.full(8, 100)], atol=1
    )
    assert [row["checked"] for row in rows] == [True, True, False]


def test_an_array_without_an_answer_may_be_working_memory():
    source = """__kernel void k(__global float* work, __global float* y) {
      y[get_global_id(0)] = work[get_global_id(0)] *= 2; }"""
    rows, _ = tune_kernel(
        "k", source, N, [X, np.zeros_like(X)], {"block_size_x": [16, 32]}, answer=[None, 2 * X]
    )
    assert [row["checked"] for row in rows] == [True, True]


def test_the_grid_and_the_macros(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("show.cl").write_text(SHOWS_GRID)
    cases = [
        (1000, {"EXTRA": 1}, {}, [1000, 1, 1, 256, 1, 1, 1]),
        (
            (100, 9),
            {"BLOCK_SIZE_X": 8, "BLOCK_SIZE_Y": 2},
            {"compiler_options": ["-DEXTRA=kernel_tuner"]},
            [13, 5, 1, 8, 2, 1, 1],
        ),
        (
            ("T * 10", np.int32(7), 5),
            {"WG": 4, "T": 3},
            {
                "block_size_names": ["WG"],
                "grid_div_x": ["WG", "T // 2", 2],
                "grid_div_z": lambda p: p["T"],
                "defines": {"EXTRA": "T + 1"},
            },
            [4, 7, 2, 4, 1, 1, 4],
        ),
        (
            lambda p: (p["block_size_x"], 3),
            {"block_size_x": 8},
            {"grid_div_x": [], "defines": {"EXTRA": lambda p: -1}},
            [8, 3, 1, 8, 1, 1, -1],
        ),
    ]
    for size, params, options, want in cases:
        (got,) = run_kernel("show", "show.cl", size, [np.zeros(7, "i4")], params, **options)
        assert [*got] == want

    def generate(params):
        return SHOWS_GRID.replace("EXTRA", f"grid_size_x * {params['F']} + block_size_y")

    (got,) = run_kernel("show", generate, 30, [np.zeros(7, "i4")], {"block_size_x": 8, "F": 10})
    assert got[6] == 41


def test_a_kernel_sees_a_column_major_array_as_it_lies():
    source = """__kernel void k(__global int* y, int base) {
      y[get_global_id(0)] = base + get_global_id(0); }"""
    arguments = [np.zeros((2, 4), "i4", order="F"), np.int32(1)]
    got, base = run_kernel("k", source, 8, arguments, {"block_size_x": 8})
    assert (got.tolist(), base, arguments[0].any()) == ([[1, 3, 5, 7], [2, 4, 6, 8]], 1, False)
    rows, _ = tune_kernel(
        "k", source, 8, arguments, {"block_size_x": [8]}, answer=[got.copy("C"), None]
    )
    assert rows[0]["checked"]


def test_restrictions_and_strategies_choose_the_candidates():
    params = {"block_size_x": [16, 1 << 20], "MODE": [0], "A": [1, 2, 3, 4, 5]}

    def tried(**options):
        rows, _ = tune_kernel("scale", SCALE, N, ARGUMENTS, params, answer=ANSWER, **options)
        return [row["A"] for row in rows]

    assert len(tried(strategy="random_sample", strategy_options={"fraction": 0.3})) == 2
    assert len(tried(strategy="bayes_opt", strategy_options={"max_fevals": 3})) == 3
    assert tried(restrictions=["A > 1", lambda p: p["A"] != 3, lambda A: A < 5]) == [2, 4]


def test_the_objective_picks_the_best_row(tuner):
    by_mode = {"metrics": {"score": lambda p: p["MODE"]}, "objective": "score"}
    _, env = tune([RIGHT, ALSO_RIGHT, OFF_BY_ONE], objective_higher_is_better=True, **by_mode)
    assert env["best_config"]["MODE"] == ALSO_RIGHT
    speed = {"metrics": {"GFLOP/s": lambda p: 1 / p["time"]}, "objective": "GFLOP/s"}
    assert tune(strategy="pso", **speed)[1]["best_config"]["GFLOP/s"] > 0
    with pytest.raises(BadInputError, match="objective score needs the strategy brute_force"):
        tune(strategy="pso", objective_higher_is_better=False, **by_mode)


def test_a_cache_spares_all_but_its_best_rows_and_keeps_them(tmp_path, tuner):
    path = tmp_path / "results.json"
    device_name = tune([RIGHT], cache=tmp_path / "results")[1]["device_name"]
    assert [*json.loads(path.read_text())["cache"]] == ["16,0"]

    # As Kernel Tuner leaves it when it is interrupted.
    head = {
        "device_name": device_name,
        "kernel_name": "scale",
        "problem_size": [N],
        "tune_params_keys": ["block_size_x", "MODE"],
    }
    rows = {2: 1e-9, 7: "CompilationFailedConfig", 8: 5.0}
    lines = "".join(
        f'\n"16,{mode}": {json.dumps({"MODE": mode, "time": time})},' for mode, time in rows.items()
    )
    path.write_text(json.dumps(head)[:-1] + ', "cache": {' + lines)
    found, env = tune([RIGHT, OFF_BY_ONE, 7], cache=path)
    assert errors(found) == [None, "RuntimeFailedConfig", "CompilationFailedConfig"]
    assert env["best_config"]["MODE"] == RIGHT
    assert [row["checked"] for row in found] == [True, False, False]
    assert {*json.loads(path.read_text())["cache"]} == {"16,0", "16,2", "16,7", "16,8"}

    for text, complaint in {
        "[1]": "not a cache",
        "{]": "cannot read",
        json.dumps(head | {"kernel_name": "k", "cache": {}}): "kernel_name 'k'",
    }.items():
        path.write_text(text)
        with pytest.raises(BadInputError, match=complaint):
            tune(cache=path)
        assert path.read_text() == text


def test_what_hone_cannot_honour_is_refused_by_name():
    given = dict.fromkeys(
        ["smem_args", "cmem_args", "texmem_args", "compiler", "log", "observers", "objectives"], "x"
    )
    given |= {
        "simulation_mode": True,
        "parallel": 2,
        "lang": "CUDA",
        "strategy": "nsga2",
        "device": 99,
        "objective": "energy",
    }
    for name, value in given.items():
        with pytest.raises(BadInputError, match=name):
            tune(**{name: value})
    with pytest.raises(BadInputError, match="popsize"):
        tune(strategy="pso", strategy_options={"popsize": 5})
    with pytest.raises(RefusedError, match="no device runs CUDA"):
        tune_kernel("k", "__global__ void k(float* y) {}", 1, [X], {})
