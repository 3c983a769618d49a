"""libhone and the Python package on CUDA."""

import importlib.util
import subprocess

import pytest
from conftest import BUILD, needs_fake, needs_gpu
from manifests import INDEX, write


def make_kernel_the_reference(folder, args, old_role, new_role):
    """For a kernel whose arguments, and one buffer's role, differ from the usual reference's."""
    manifest = folder / "workload.toml"
    manifest.write_text(
        manifest.read_text()
        .replace(old_role, new_role)
        .replace('"plain"', '"k"')
        .replace("reference.cu", "k.cu")
        .replace('["x", "y"]', f"[{args}]")
    )


def needs(package):
    return pytest.mark.skipif(not importlib.util.find_spec(package), reason=f"it needs {package}")


@pytest.fixture
def sums(hone, tmp_path):
    """The example with two candidates, under a name that no other test has."""
    folder = tmp_path / tmp_path.name
    hone("init", "--language", "cuda", folder)
    manifest = folder / "workload.toml"
    manifest.write_text(
        manifest.read_text().replace("128, 64, 256", "64").replace("range(5)", "range(2)")
    )
    return folder


@pytest.mark.parametrize(
    "scenario",
    [
        "runs_at_once_and_follows_the_winner",
        "a_graph_keeps_its_plan_and_its_scratch",
        "bad_arrays_are_refused",
        pytest.param("cupy_arrays_run_on_their_stream", marks=[needs_gpu, needs("cupy")]),
        pytest.param(
            "an_operator_runs_eagerly_compiled_and_captured", marks=[needs_gpu, needs("torch")]
        ),
    ],
)
def test_client(hone, sums, scenario):
    hone("start")
    hone.python("scenarios.py", scenario, sums, HONE_NVRTC="/nowhere")


@needs_fake
def test_cards_are_matched_by_uuid(hone, sums):
    hone("start")
    hone.python("scenarios.py", "cards_are_matched_by_uuid", sums, CUDA_VISIBLE_DEVICES="1,0")
    jobs = [it for it in hone("jobs", "--all")["jobs"] if it["workload_name"] == sums.name]
    assert {it["study"]["device"] for it in jobs} == {"1"}


def test_offsets_scalars_and_constants(hone, tmp_path):
    source = f"""__global__ void k(const float* x, int start, float* y, float factor) {{
        {INDEX} y[i] = factor * x[start + i]; }}"""
    args = '"x", "int(offset(x))", "y", "factor"'
    folder = write(
        tmp_path / "offsets", source, args=args, more='scalars.factor = {type = "float", fill = 2}'
    )
    make_kernel_the_reference(
        folder, args, 'role = "in"', 'role = "in", offset = true, constant = true'
    )
    hone.python("scenarios.py", "offsets_scalars_and_constants", folder)


@needs_gpu
@needs("torch")
def test_an_operator_changes_a_tensor_in_place(hone, tmp_path):
    source = f"""#include <cuda_bf16.h>
        __global__ void k(const nv_bfloat16* x, nv_bfloat16* y, nv_bfloat16 a) {{
            {INDEX} y[i] += a * x[i]; }}"""
    args = '"x", "y", "a"'
    folder = write(
        tmp_path / "axpy",
        source,
        args=args,
        kind="bfloat16",
        more='scalars.a = {type = "bfloat16", fill = 2}',
    )
    make_kernel_the_reference(
        folder, args, 'role = "out"', 'role = "inout", fill = "uniform(-1, 1)"'
    )
    hone.python("scenarios.py", "an_operator_changes_a_tensor_in_place", folder)


@needs_gpu
@needs("torch")
def test_a_prepared_operator_keeps_its_weights(hone):
    hone.python("scenarios.py", "a_prepared_operator_keeps_its_weights")


# `direct` is slower than `ready`, but much quicker than preparing.
WEIGHTED = f"""
__device__ float slowly(float value, int count) {{
  float other = value;
  for (int k = 0; k < count; ++k) other = 0.25f * other * other + 0.1f;
  return other == 123 ? 0 : value;
}}
__global__ void twice(const float* w, float* ready) {{
  {INDEX}
  ready[i] = slowly(2 * w[i], 100000);
}}
__global__ void scale(const float* w, const float* x, float* y, float factor, int count) {{
  {INDEX}
  y[blockIdx.y * 256 + i] = slowly(factor * w[i] * x[blockIdx.y * 256 + i], count);
}}"""
WEIGHTED_MANIFEST = """
name = "weighted"
language = "cuda"
sizes = {rows = 2, n = 256}
buffers.w = {type = "float", shape = ["n"], role = "in", fill = "uniform(-1, 1)", constant = true}
buffers.x = {type = "float", shape = ["rows", "n"], role = "in", fill = "uniform(-1, 1)"}
buffers.y = {type = "float", shape = ["rows", "n"], role = "out"}
reference = {source = "k.cu", launches = [{$SCALE, args = ["w", "x", "y", "float(2)", "int(0)"]}]}
[[strategies]]
name = "direct"
source = "k.cu"
launches = [{$SCALE, args = ["w", "x", "y", "float(2)", "int(5000)"]}]
[[strategies]]
name = "ready"
source = "k.cu"
prepared.ready = {type = "float", shape = ["n"]}
prepare = [{kernel = "twice", global = ["n"], args = ["w", "ready"]}]
launches = [{$SCALE, args = ["ready", "x", "y", "float(1)", "int(0)"]}]
""".replace("$SCALE", 'kernel = "scale", global = ["n", "rows"], local = [64, 1]')


def test_plain_runs_and_operations_get_their_own_plans(hone, tmp_path):
    (tmp_path / "k.cu").write_text(WEIGHTED)
    (tmp_path / "workload.toml").write_text(WEIGHTED_MANIFEST)
    hone.python("scenarios.py", "plain_runs_and_operations_get_their_own_plans", tmp_path)
    assert "A plain run uses direct" in hone.run("best", tmp_path).stdout


@pytest.mark.parametrize(
    "scenario",
    [
        "tune_takes_cuda_source",
        "tune_knows_the_types_of_cpp",
        "tune_takes_narrow_floats",
        "kernel_tuner_scripts_run",
    ],
)
def test_source(hone, scenario):
    hone.python("scenarios.py", scenario)


def test_a_cpp_program_runs_on_its_own_stream_and_pointers(hone, sums):
    program = next(BUILD.glob("*/**/cuda_program"))
    done = subprocess.run(
        [program, sums], env=hone.env, capture_output=True, text=True, timeout=120
    )
    assert (done.returncode, done.stdout) == (0, "reference 256 512\n"), done.stderr
