"""The daemon and its workers on CUDA."""

import subprocess

import numpy as np
import pytest
from conftest import BUILD, ON_GPU, needs_fake, needs_gpu
from manifests import DOUBLING, INDEX, write, write_hopper


def tune(hone, folder, parameter="MODE"):
    """Gives each trial by its value of the parameter."""
    hone("tune", folder, "--search", "exhaustive")
    return {it["params"].get(parameter): it for it in hone("trials", folder)["trials"]}


def statuses(trials):
    return {value: trial["status"] for value, trial in trials.items()}


def test_the_back_end_conforms(hone, tmp_path):
    program = next(BUILD.glob("*/**/conformance_test"))
    environment = hone.env | {"HONE_TEST_DEVICE": "gpu", "HONE_TEST_CACHE": str(tmp_path)}
    command = [program, "--gtest_filter=*/Cuda", "--gtest_brief=1"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "[  SKIPPED ] 1 test" in done.stdout


def test_the_example_is_tuned_tried_and_explained(hone, tmp_path):
    hone("init", "--language", "cuda", folder := tmp_path / "sums")
    study = [folder, "--size", "rows=8", "--size", "cols=200"]
    result = hone("tune", *study)
    assert result["study"]["device"]["platform"] == "CUDA"
    assert result["best"]["checked"] and "binary" not in result["best"]["plan"]
    hone("try", *study, "--out", tmp_path / "out")
    got, x = (np.load(tmp_path / "out" / name) for name in ("sums.got.npy", "x.npy"))
    np.testing.assert_allclose(got, x.sum(axis=1), atol=1e-4)
    assert "partial_sums" in (tmp_path / "out/kernel.cu").read_text()
    profile = hone("profile", *study)
    assert profile["timings"] and profile["roofline"] and "execution_stats" not in profile
    assert "a header holds only OpenCL" in hone.fails("export", "--header", "--workload", "sums")


FAULTS = f"""
__global__ void k(float* x, float* y) {{
  __shared__ float tile[64];
  {INDEX}
  if (MODE == 1) __trap();
  if (MODE == 2) y[i + 1] = 0;
  if (MODE == 3 && i == 7) return;
  if (MODE == 4) x[i] *= 2;
  if (MODE != 5 || i != 7) ((volatile float*)tile)[threadIdx.x] = MODE == 4 ? x[i] : 2 * x[i];
  y[i] = ((volatile float*)tile)[threadIdx.x];
#if MODE == 6
  nonsense;
#endif
}}"""


def test_each_fault_fails_only_its_own_candidate(hone, tmp_path):
    trials = tune(hone, write(tmp_path / "faults", FAULTS, strategy='params.MODE = "range(8)"'))
    assert statuses(trials) == {
        "0": "ok",
        "1": "crashed",
        "2": "out_of_bounds",
        "3": "wrong_result",
        "4": "input_modified",
        "5": "wrong_result",
        "6": "build_failed",
        "7": "ok",
    }
    assert "CUDA_ERROR_" in trials["1"]["detail"]
    assert trials["6"]["detail"].startswith("k.cu(12): error")


SHARING = f"""
__global__ void k(const float* x, float* y) {{
  extern __shared__ float dynamic[];
  __shared__ float fixed[1024];
  {INDEX}
  dynamic[KIB * 256 - 1 - threadIdx.x] = fixed[threadIdx.x] = x[i];
  __syncthreads();
  y[i ^ 1] = dynamic[KIB * 256 - 1 - (threadIdx.x ^ 1)] + fixed[threadIdx.x ^ 1];
}}"""


def test_shared_memory_may_pass_48_kib_but_not_the_devices_limit(hone, tmp_path):
    device = next(it for it in hone("devices")["devices"] if it["language"] == "cuda")
    most = int(device["local_memory_bytes"])
    strategy = f"params.KIB = [48, {min(most // 1024 - 4, 95)}, {most // 1024}, 1000]"
    folder = write(
        tmp_path / "sharing", SHARING, args='"x", "y", "local(KIB * 1024)"', strategy=strategy
    )
    trials = sorted(tune(hone, folder, "KIB").items(), key=lambda item: int(item[0]))
    assert [trial["status"] for _, trial in trials] == ["ok"] * 2 + ["launch_failed"] * 2
    assert f"4096 static and {most} dynamic bytes" in trials[2][1]["detail"]
    assert f"but the device has {most}" in trials[3][1]["detail"]


HUNGRY = f"""
__global__ void k(const float* x, float* y, int steps) {{
  {INDEX}
  float kept[150];
#pragma unroll
  for (int k = 0; k < 150; ++k) kept[k] = x[(i + k) % 1024];
  for (int step = 0; step < steps; ++step) {{
#pragma unroll
    for (int k = 0; k < 150; ++k) kept[k] = kept[k] * kept[(k + 1) % 150] + 1;
  }}
  if (i < 1024) y[i] = 2 * kept[0];
}}"""


def test_a_launch_past_a_limit_names_that_limit(hone, tmp_path):
    launch = 'global = ["n", "70000 if MODE == 2 else 1"]\nlocal = ["512 if MODE == 1 else 64", 1]'
    folder = write(
        tmp_path / "hungry",
        HUNGRY,
        n=1024,
        launch=launch,
        args='"x", "y", "int(0)"',
        strategy="params.MODE = [0, 1, 2]",
    )
    trials = tune(hone, folder)
    assert statuses(trials) == {"0": "ok", "1": "launch_failed", "2": "launch_failed"}
    assert "a block of 512 threads but the device runs at most 384" in trials["1"]["detail"]
    assert "registers a thread" in trials["1"]["detail"]
    assert "70000 blocks along y but the device allows 65535" in trials["2"]["detail"]


def test_a_template_in_a_namespace_reads_a_constant_symbol(hone, tmp_path):
    source = f"""
        namespace a {{
        __constant__ float table[256];
        template <typename T, int kFactor> __global__ void k(T* y) {{
            {INDEX} y[i] = kFactor * table[i]; }}
        }}"""
    folder = write(
        tmp_path / "symbol",
        source,
        kernel="a::k<float, MODE>",
        args='"symbol(a::table, x)", "y"',
        strategy="params.MODE = [2, 3]",
    )
    assert statuses(tune(hone, folder)) == {"2": "ok", "3": "wrong_result"}


def test_a_t1_file_runs_as_it_is(hone, tmp_path):
    (tmp_path / "scale.cu").write_text("""
        __constant__ float factors[4];
        extern "C" __global__ void scale(float* out, const float* in, const float* unused) {
          const int i = blockIdx.x * block_size_x + threadIdx.x;
        #pragma unroll loop_unroll_factor_k
          for (int k = 0; k < 4; ++k) out[i] += in[i] * factors[k];
        }""")
    vector = '"Type": "float", "MemoryType": "Vector", "FillValue": 0'
    (path := tmp_path / "scale.json").write_text(f"""{{
        "ConfigurationSpace": {{"TuningParameters": [
            {{"Name": "block_size_x", "Type": "int", "Values": "[32, 64]"}},
            {{"Name": "loop_unroll_factor_k", "Type": "int", "Values": "[0]"}}]}},
        "KernelSpecification": {{
            "Language": "CUDA", "KernelName": "scale", "KernelFile": "scale.cu",
            "ProblemSize": [256],
            "CompilerOptions": ["-std=c++11"], "GlobalSize": {{"X": "1"}},
            "LocalSize": {{"X": "block_size_x"}},
            "Arguments": [
                {{"Name": "out", {vector}, "Size": 256, "AccessType": "WriteOnly"}},
                {{"Name": "in", {vector}, "Size": 256, "AccessType": "ReadOnly",
                  "FillType": "Random"}},
                {{"Name": "factors", {vector}, "Size": 4, "AccessType": "ReadOnly",
                  "FillType": "Random", "MemType": "Constant"}}]}}}}""")
    assert statuses(tune(hone, path, "block_size_x")) == {"32": "ok", "64": "ok"}

    # Some published files ask for constant memory that their kernel does not have.
    source = (tmp_path / "scale.cu").read_text().replace("__constant__ float factors[4];", "")
    (tmp_path / "scale.cu").write_text(source.replace("unused", "factors"))
    assert any("MemType is ignored" in it for it in hone("check", path)["notices"])
    assert statuses(tune(hone, path, "block_size_x")) == {"32": "ok", "64": "ok"}


@needs_gpu
@pytest.mark.parametrize("kind", ["half", "bfloat16", "float8_e4m3", "float8_e5m2"])
def test_narrow_floats_are_checked_in_their_own_format(hone, tmp_path, kind):
    source = f"""
        #include <cuda_fp8.h>
        template <typename T> __global__ void k(const T* x, T* y) {{
            {INDEX} y[i] = T(MODE * float(x[i])); }}"""
    c_type = {"half": "half", "bfloat16": "__nv_bfloat16"}.get(kind, f"__nv_fp8_{kind[-4:]}")
    folder = write(
        tmp_path / kind,
        source,
        kernel=f"k<{c_type}>",
        kind=kind,
        reference="y[i] = T(2 * float(x[i]));",
        strategy="params.MODE = [2, 4, 0]",
    )
    assert statuses(tune(hone, folder)) == {"2": "ok", "4": "wrong_result", "0": "wrong_result"}


@needs_gpu
def test_clusters_and_tensor_maps_run(hone, tmp_path):
    if all(it["compute_capability"] < 90 for it in hone("devices")["devices"]):
        pytest.skip("it needs Hopper or later")
    assert statuses(tune(hone, write_hopper(tmp_path / "hopper"), "BLOCKS")) == {
        "2": "ok",
        "4": "ok",
    }


def test_the_language_picks_the_back_end_and_opencl_keeps_its_indices(another_hone, tmp_path):
    hone = another_hone
    library = "libnvidia-opencl.so.1" if ON_GPU else "libpocl.so.2"
    (tmp_path / "one.icd").write_text(library + "\n")
    hone.env["OCL_ICD_VENDORS"] = str(tmp_path / "one.icd")
    devices = hone("devices")["devices"]
    languages = [it["language"] for it in devices]
    assert languages == sorted(languages, reverse=True) and {*languages} == {"opencl", "cuda"}
    folder = write(tmp_path / "w", DOUBLING)
    card = hone("best", folder, "--device", "gpu")["study"]["device"]
    assert card["index"] == languages.index("cuda")
    other = hone("best", "sgemm", "--size", "m=64")["study"]["device"]
    assert other["index"] == 0
    if ON_GPU:
        assert (other["uuid"], other["pci_address"]) == (card["uuid"], card["pci_address"])
        assert hone("best", folder, "--device", "0")["study"]["device"] == card
    else:
        assert "no device that runs CUDA matches" in hone.fails("best", folder, "--device", "cpu")
        assert "no device that runs OpenCL matches" in hone.fails(
            "best", "sgemm", "--device", "gpu"
        )


@needs_fake
@pytest.mark.parametrize(
    ("environment", "cause"),
    [
        ({"FAKE_CUDA_VERSION": "12040"}, "NVRTC 13.0 in"),
        ({"FAKE_CUDA_VERSION": "12040"}, "driver 580.1, which has CUDA 12.4: install the CUDA 12"),
        ({"FAKE_CUDA_VERSION": "11080"}, "is too old for CUDA 12"),
        ({"HONE_NVRTC": "/nowhere"}, "NVRTC, which compiles CUDA, is not found"),
        ({"CUDA_VISIBLE_DEVICES": ""}, "shows no GPU"),
    ],
)
def test_a_missing_or_mismatched_part_gives_one_error(another_hone, tmp_path, environment, cause):
    hone, folder = another_hone, write(tmp_path / "w", DOUBLING)
    mended = dict(hone.env)
    hone.env |= environment
    assert cause in hone.fails("tune", folder)
    assert cause in hone.run("doctor").stdout
    hone("stop")
    hone.env = mended
    assert hone("trials", folder)["trials"] == []
