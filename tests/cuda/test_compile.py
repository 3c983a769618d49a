"""What needs only NVRTC: manifests, and `hone check --compile`."""

import shutil

import pytest
from conftest import WHEELS, needs_fake
from manifests import DOUBLING, INDEX, write, write_hopper


def test_the_example_compiles_as_a_folder_and_by_name(compiler, tmp_path):
    compiler("init", "--language", "cuda", tmp_path / "sums")
    checked = compiler("check", tmp_path / "sums", "--compile", "sm_80")
    assert (checked["workload"]["language"], checked["candidate_count"]) == ("cuda", "15")
    assert "9 plans compile for sm_80" in checked["notices"][-1]
    assert "no device runs CUDA" in compiler.fails("tune", tmp_path / "sums")
    assert "9 plans compile" in compiler("check", "sums", "--compile", "sm_90a")["notices"][-1]


def test_headers_templates_and_parameters_with_common_names_compile(compiler, tmp_path):
    source = f"""
        #include <cuda_fp16.h>
        #include "cuda_bf16.h"
        #include <cuda_fp8.h>
        #include <cuda_runtime.h>
        #include <cstdint>
        #include <float.h>
        #include <limits.h>
        #include <math.h>
        #include <stdio.h>
        #include <cuda/std/limits>
        #include <mma.h>
        namespace a::b {{
        int twice(int x) {{ return 2 * x; }}
        template <typename Real, int kCount>
        __global__ void add(const Real* __restrict__ x, Real* y, int64_t n) {{
          {INDEX}
          y[i] = x[i] * Real(twice(kCount * T) + M_PI + FLT_MIN + INT_MAX * 0 + FROM_OPTION);
        }}
        }}"""
    strategy = 'options = "-std=c++17 -O3 --use_fast_math -D FROM_OPTION=1"\n'
    strategy += "params = {T = [1], a2 = [1], val = [2]}"
    folder = write(
        tmp_path / "w",
        source,
        kernel="a::b::add<half, val>",
        kind="half",
        reference="y[i] = x[i];",
        args='"x", "y", "long(n)"',
        strategy=strategy,
    )
    assert "2 plans compile" in compiler("check", folder, "--compile", "sm_80")["notices"][-1]


@pytest.mark.parametrize(
    ("head", "statement"),
    [
        ("constexpr float kLeast = -INFINITY; __constant__ float t[] = {NAN};", "kLeast + t[0]"),
        ("#include <cmath>", "std::sqrt(x[0]) + std::exp(x[1]) + M_PI_2 + HUGE_VALF"),
        ("#include <cuda_runtime.h>\n#include <cuda_bf16.h>", "uint32_t(x[0])"),
        ("#include <cstdint>\n#include <cudaTypedefs.h>", "INT8_MAX + UINT16_MAX + SIZE_MAX"),
        ("#include <limits>\n#include <cmath>", "std::numeric_limits<float>::max()"),
        (
            "#include <type_traits>\n#include <algorithm>",
            "std::min(std::is_same_v<int, int> + 0, 2)",
        ),
        ("#include <array>", "std::array<float, 2>{1, 2}[1]"),
        ("#include <cub/cub.cuh>", "sizeof(cub::BlockReduce<float, 64>::TempStorage)"),
        ("#ifndef __CUDACC_RTC__\nint main() { k<<<1, 1>>>(0, 0); }\n#endif", "1"),
    ],
    ids=lambda value: value[:30],
)
def test_what_nvcc_offers_a_kernel_compiles(compiler, tmp_path, head, statement):
    source = f"{head}\n__global__ void k(const float* x, float* y) {{ y[0] = {statement}; }}"
    folder = write(tmp_path / "w", source)
    assert "2 plans compile" in compiler("check", folder, "--compile", "sm_80")["notices"][-1]


def test_hopper_is_asked_for_by_a_constraint(compiler, tmp_path):
    folder = write_hopper(tmp_path / "w")
    assert "3 plans compile" in compiler("check", folder, "--compile", "sm_90a")["notices"][-1]
    assert "compute_capability" in compiler.fails("check", folder, "--compile", "sm_80")


@pytest.mark.parametrize(
    ("tensor_map", "cause"),
    [
        ("tensor_map(x)", "needs a box"),
        ("tensor_map(x, boxes=[2])", 'did you mean "box"'),
        ("tensor_map(z, box=[2])", 'unknown buffer "z"'),
        ("tensor_map(x, box=[32])", "as many extents in both"),
        ("tensor_map(x, box=[2, 3])", "rows of 12 bytes, which must be a multiple of 16"),
        ("tensor_map(x, box=[2, 32], swizzle=64)", "more than its swizzle of 64"),
        ("tensor_map(x, box=[2, 32], shape=[n, 32])", "larger than the buffer"),
    ],
)
def test_a_bad_tensor_map_names_its_rule(compiler, tmp_path, tensor_map, cause):
    folder = write_hopper(tmp_path / "w", tensor_map)
    assert cause in compiler.fails("check", folder, "--compile", "sm_90a")


TEMPLATE = "namespace a { template <int N> __global__ void k(const float* x, float* y) {} }"
WITH_TABLE = f"__constant__ float table[8];\n{DOUBLING}"


@pytest.mark.parametrize(
    ("source", "keys", "cause"),
    [
        (DOUBLING, {"kernel": "kk"}, 'has no kernel "kk"; did you mean "k"?'),
        (TEMPLATE, {}, "write its namespace and its template's arguments"),
        (DOUBLING, {"kernel": "k; int z"}, "kernel must be a function's name"),
        (f"\n{DOUBLING}\nnonsense", {}, "k.cu(3): error"),
        (DOUBLING, {"args": '"x"'}, "takes 2 arguments but the manifest passes 1"),
        (DOUBLING, {"args": '"x", "int(1)"'}, 'is "float*" but the manifest passes a scalar int'),
        (DOUBLING.replace("float* y", "double* y"), {}, "give both one type"),
        (DOUBLING.replace("y)", "y, size_t n)"), {"args": '"x", "y", "int(n)"'}, "write ulong("),
        (
            WITH_TABLE,
            {"args": '"x", "y", "symbol(table, x)"'},
            "has 32 bytes, but buffer x has 1024",
        ),
        (WITH_TABLE, {"args": '"x", "y", "symbol(tabel, x)"'}, 'variable "tabel"'),
        (
            WITH_TABLE.replace("float table[8]", "double table[16][16]"),
            {"args": '"x", "y", "symbol(table, x)"'},
            "table holds double, but buffer x holds float",
        ),
        (DOUBLING + "void f(float* p) { k<<<1, 1>>>(p, p); }", {}, "#ifndef __CUDACC_RTC__"),
        ("#include <iostream>", {"strategy": "params = {A = [1], B = [2]}"}, "k.cu(1)"),
        (DOUBLING, {"args": '"x", "y", "sampler(nearest)"'}, "only OpenCL has samplers"),
        (DOUBLING, {"strategy": 'options = "-I/etc"'}, "the option -I/etc is not supported"),
        (DOUBLING, {"strategy": 'options = "-Xptxas=-o/tmp/x"'}, "is not supported"),
        (DOUBLING, {"strategy": 'options = "-arch=sm_80"'}, "the device's own architecture"),
        ('#include "mine.cuh"', {}, "mine.cuh"),
        ("#include <../bin/nvcc>", {}, "outside"),
        ("#pragma hone include </etc/passwd>", {}, "does not name one of the compiler's headers"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_fault_is_named(compiler, tmp_path, source, keys, cause):
    folder = write(tmp_path / "w", source, **keys)
    assert cause in compiler.fails("check", folder, "--compile", "sm_80")


def test_a_candidate_past_a_limit_is_skipped(compiler, tmp_path):
    folder = write(
        tmp_path / "w",
        DOUBLING,
        args='"x", "y", "local(KIB * 1024)"',
        strategy="params.KIB = [96, 200]",
    )
    skipped, compiled = compiler("check", folder, "--compile", "sm_80")["notices"]
    assert "KIB=200 is skipped" in skipped
    assert "2 plans compile" in compiled


def test_a_wrong_target_or_language_is_refused(compiler, tmp_path):
    folder = write(tmp_path / "w", DOUBLING)
    assert "such as sm_80" in compiler.fails("check", folder, "--compile", "hopper")
    assert "does not compile for sm_99" in compiler.fails("check", folder, "--compile", "sm_99")
    assert "is written in OpenCL" in compiler.fails("check", "sgemm", "--compile", "sm_80")
    manifest = folder / "workload.toml"
    manifest.write_text(manifest.read_text().replace('language = "cuda"', ""))
    assert 'write language = "cuda"' in compiler.fails("check", folder)


@needs_fake
def test_without_nvrtc_or_its_headers_one_error_says_what_to_install(compiler, tmp_path):
    folder = write(tmp_path / "w", "#include <cuda_fp16.h>\n" + DOUBLING)
    alone = tmp_path / "nvidia/cu13/lib"
    alone.mkdir(parents=True)
    compiler.env["HONE_NVRTC"] = str(alone)
    error = compiler.fails("check", folder, "--compile", "sm_80")
    assert "NVRTC, which compiles CUDA, is not found" in error and "pip install" in error
    for library in WHEELS.glob("lib/libnvrtc*.so.*"):
        if ".alt." not in library.name:
            shutil.copy(library, alone)
    error = compiler.fails("check", folder, "--compile", "sm_80")
    assert "are not all installed" in error and "pip install" in error
