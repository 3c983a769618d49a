#!/usr/bin/env python3
"""Measures how much of real programs' kernel time `hone record` turns into accepted workloads.

Each program first runs without Hone, which fills its caches. It is then recorded with default
options, and `hone tune` gets each workload. Needs Debian's ffmpeg, python3-opencv, libclblast-dev,
libclfft-dev, libviennacl-dev and libboost-dev, and in this Python, PyOpenCL and tinygrad.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import Hone, Json, fresh_hone, make_parser, print_table, seconds

SOURCES = Path(__file__).resolve().parent / "programs"
LIBRARIES = "./libraries"


def opencv(group: str) -> list[str]:
    return ["/usr/bin/python3", str(SOURCES / "opencv_operations.py"), group]


def ffmpeg(filters: str, pixels: str = "yuv420p") -> list[str]:
    start = "ffmpeg -v error -init_hw_device opencl=o -filter_hw_device o -f lavfi"
    graph = f"format={pixels},hwupload,{filters},hwdownload,format={pixels}"
    return [*start.split(), "-i", "testsrc2=s=320x240:d=0.3", "-vf", graph, "-f", "md5", "-"]


PROGRAMS = {
    "opencv-filters": opencv("filters"),
    "opencv-canny": opencv("canny"),
    "opencv-noise": opencv("noise"),
    "opencv-photos": opencv("photos"),
    "opencv-analysis": opencv("analysis"),
    "opencv-motion": opencv("motion"),
    "ffmpeg-filters": ffmpeg("unsharp_opencl,avgblur_opencl=2,sobel_opencl,transpose_opencl"),
    "ffmpeg-denoise": ffmpeg("nlmeans_opencl=r=5"),
    "ffmpeg-compose": ffmpeg(
        "split[a][b];[a]erosion_opencl,convolution_opencl[c];[b]boxblur_opencl[d];"
        "[c][d]xfade_opencl=duration=0.2,colorkey_opencl=red:0.3:0.1,pad_opencl=400:300",
        "rgba",
    ),
    "pyopencl": [sys.executable, str(SOURCES / "pyopencl_arrays.py")],
    "tinygrad": [sys.executable, str(SOURCES / "tinygrad_layers.py")],
    **{name: [LIBRARIES, name] for name in ("clblast", "clfft", "boost", "viennacl")},
}


def run(hone: Hone, folder: Path, command: list[str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, env=hone.environment, cwd=folder, capture_output=True, text=True, check=False
    )


def output_of(hone: Hone, folder: Path, command: list[str]) -> str:
    done = run(hone, folder, command)
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(command)} failed:\n{done.stderr[-2000:]}")
    return done.stdout


def refusal(hone: Hone, folder: Path, kernel: Json, trial_count: int) -> str:
    """Why the kernel has no workload that `hone tune` accepts, or else nothing."""
    if not kernel["workload_path"]:
        return str(kernel["reason"])
    tune = [str(hone.program), "tune", kernel["workload_path"], f"--trials={trial_count}"]
    done = run(hone, folder, tune)
    return "" if done.returncode == 0 else done.stderr[done.stderr.rfind("hone: ") :].strip()


def measure(hone: Hone, folder: Path, name: str, trial_count: int) -> list[str]:
    command, program = PROGRAMS[name], str(hone.program)
    alone = output_of(hone, folder, command)
    # With --json, the program's own output would be mixed into standard error.
    to_file = ["sh", "-c", '"$@" > printed', "sh", *command]
    record = [program, "record", "--json", "--out", name, "--", *to_file]
    kernels = json.loads(output_of(hone, folder, record))["kernels"]
    if not kernels:
        raise SystemExit(f"{name} launched no kernel")
    outputs = {alone, (folder / "printed").read_text()}
    outputs.add(output_of(hone, folder, [program, "run", "--", *command]))
    hone("cancel", "--all")

    total_s = sum(seconds(kernel["total_time"]) for kernel in kernels)
    accepted = []
    for kernel in kernels:
        share = seconds(kernel["total_time"]) / total_s
        if why := refusal(hone, folder, kernel, trial_count):
            print(f"{name}: {kernel['name']} ({share:.1%}): {why}", file=sys.stderr, flush=True)
        else:
            accepted.append(share)
    counts = f"{len(accepted)} of {len(kernels)}"
    return [name, counts, f"{sum(accepted):.1%}", "same" if len(outputs) == 1 else "differs"]


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("programs", nargs="*", help=f"some of {', '.join(PROGRAMS)} [all]")
    parser.add_argument("--trials", type=int, default=2, help="for each workload [2]")
    parser.add_argument("--keep", type=Path, help="a folder for the workloads and the caches")
    args = parser.parse_args()
    names = args.programs or list(PROGRAMS)
    if unknown := set(names) - set(PROGRAMS):
        parser.error(f"no program is called {min(unknown)}")
    rows = [["program", "kernels accepted", "their share of kernel time", "output"]]
    with tempfile.TemporaryDirectory() as temporary, fresh_hone(args.hone.resolve()) as hone:
        folder = (args.keep or Path(temporary)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        hone.environment["XDG_CACHE_HOME"] = str(folder / "cache")
        if not any("GPU" in device["type"] for device in hone("devices")["devices"]):
            hone.environment["OPENCV_OPENCL_DEVICE"] = ":CPU:"  # By default it takes only a GPU.
        for name in names:
            if PROGRAMS[name][0] == LIBRARIES and not shutil.which(folder / LIBRARIES):
                build = ["c++", "-w", str(SOURCES / "libraries.cc"), "-o", LIBRARIES]
                output_of(hone, folder, [*build, "-lclblast", "-lclFFT", "-lOpenCL"])
            rows.append(measure(hone, folder, name, args.trials))
    print_table(rows)


if __name__ == "__main__":
    main()
