"""The direction of includes between the top folders, and the back end's seam."""

import re

from installations import ROOT

# The most specific folder that holds a file says what that may include.
MAY_INCLUDE = {
    "core/": ("core/",),
    "runtime/": ("core/", "runtime/"),
    "daemon/": ("core/", "daemon/"),
    "daemon/worker/": ("core/", "runtime/", "daemon/worker/"),
    "daemon/counter/": ("core/", "runtime/", "daemon/counter/"),
    "client/": ("core/", "runtime/", "client/"),
}
TOP_FOLDERS = ("core/", "runtime/", "daemon/", "client/", "tests/")
# These hold source for other compilers, with includes of its own.
RAW_STRING = re.compile(r'\bR"(\w*)\(.*?\)\1"', re.S)


def includes():
    for top in TOP_FOLDERS[:-1]:
        for path in (ROOT / top).rglob("*"):
            if path.suffix in (".cc", ".h"):
                code = RAW_STRING.sub("", path.read_text())
                for header in re.findall(r'^#\s*include\s*["<](.*)[">]', code, re.M):
                    yield str(path.relative_to(ROOT)), header


def test_each_folder_includes_only_those_below_it():
    found = [(file, header) for file, header in includes() if header.startswith(TOP_FOLDERS)]
    assert found
    for file, header in found:
        folder = max(filter(file.startswith, MAY_INCLUDE), key=len)
        assert header.startswith(MAY_INCLUDE[folder]), f"{file} includes {header}"
    assert [pair for pair in includes() if ".." in pair[1]] == []


def test_core_needs_no_driver_database_or_network():
    outside = re.compile(r"CL/|sqlite|SQLiteCpp/|grpc|nats|\.grpc\.pb\.h")
    assert [pair for pair in includes() if pair[0][:5] == "core/" and outside.search(pair[1])] == []


def test_only_the_back_end_and_the_clients_see_opencl():
    for file, header in includes():
        if header.startswith("CL/"):
            assert file.startswith(("runtime/opencl/", "client/", "daemon/counter/")), file
        if header.startswith("runtime/opencl/") and not file.startswith("runtime/opencl/"):
            assert header == "runtime/opencl/backend.h", file


def test_only_the_back_end_sees_cuda_and_needs_no_toolkit():
    for file, header in includes():
        assert header not in ("cuda.h", "cuda_runtime.h", "nvrtc.h"), file
        if header.startswith("runtime/cuda/") and not file.startswith("runtime/cuda/"):
            assert header == "runtime/cuda/backend.h", file
