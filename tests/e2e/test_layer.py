"""`hone record` and `hone run`, on programs that know nothing of Hone."""

import hashlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
from conftest import BUILD, eventually

PROGRAMS = [sys.executable, Path(__file__).parents[1] / "client/layer/programs.py"]
PLAIN_APP = [BUILD / "libexec/hone/plain_app", "transpose", "16", "1"]
LAYER = BUILD / "lib/hone/libhone_layer.so"
ADAPTER = LAYER.with_name("libhone_adapter.so")


def execute(hone, *command, feed="", cwd=None):
    return subprocess.run(
        command, env=hone.env, input=feed, cwd=cwd, capture_output=True, text=True, timeout=300
    )


def under(hone, *arguments, **more):
    """Gives the report, and all that the command printed."""
    done = execute(hone, hone.bin / "hone", arguments[0], "--json", *arguments[1:], **more)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout), done.stderr


def by_name(items, key):
    return {item[key]: item for item in items}


class Loop:
    """The program `loop` under `hone run`, with PoCL saying which work-group sizes it gets."""

    def __init__(self, hone, log):
        self.log = log
        with log.open("w") as file:
            self.process = subprocess.Popen(
                [hone.bin / "hone", "run", "--", *PROGRAMS, "loop"],
                env={**hone.env, "POCL_DEBUG": "general"},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=file,
                text=True,
            )

    def launch(self, count):
        """Gives the work-group size of the last launch that left it open."""
        print(count, file=self.process.stdin, flush=True)
        assert self.process.stdout.readline() == "right\n"
        sizes = re.findall(r"kernel add with local size (\d+) x (\d+)", self.log.read_text())
        assert sizes[-1] == ("2", "1")  # The explicit one.
        return tuple(map(int, sizes[-2]))

    def end(self):
        assert self.process.communicate(timeout=300)[0] == ""
        return self.process.returncode


def test_records_hot_kernels_as_workloads_and_says_why_not_the_others(hone, tmp_path):
    headers = tmp_path / "my headers"
    (headers / "nested").mkdir(parents=True)
    (headers / "nested/blend.h").write_bytes(
        b'// Gr\xfc\xdfe\r\n#include "../blend.h"\r\n#define BLEND(a, b) ((a) * (b))\r\n'
    )
    (headers / "blend.h").write_text("typedef float real;\n")
    (tmp_path / "headers").symlink_to(headers)
    out = tmp_path / "out"
    (out / "reverse").mkdir(parents=True)
    (out / "reverse/workload.toml").write_text("edited")
    command = [*PROGRAMS, "assorted", "headers"]
    # First, since compiling one kernel can stretch PoCL's times for another.
    alone = execute(hone, *command, cwd=tmp_path)

    report, printed = under(
        hone, "record", "--out", out, "--capture-limit", "8", "--", *command, cwd=tmp_path
    )

    assert printed == alone.stdout != ""
    assert not hone.home.exists()
    kernels = by_name(report["kernels"], "name")
    times = [float(kernel["total_time"][:-1]) for kernel in report["kernels"]]
    assert times == sorted(times, reverse=True)
    assert (kernels["blend"]["launch_count"], kernels["reverse"]["launch_count"]) == ("3001", "500")
    stats = report["device_stats"]
    assert stats["kernel_launches"] == "3504"
    assert float(stats["memory_transfer_time"][:-1]) > 0 and 0 < stats["gpu_utilization"] < 100
    for name, reason in {
        "shared": "argument p is an SVM pointer",
        "overlapping": "a and b share memory, and one is an image and one is written",
        "huge": "9 MiB, past the capture limit of 8 MiB",
    }.items():
        assert reason in kernels[name]["reason"]
    assert sorted(path.name for path in out.iterdir()) == ["blend", "reverse", "reverse-2"]
    assert (out / "reverse/workload.toml").read_text() == "edited"
    assert 'name = "reverse-2-recorded"' in (out / "reverse-2/workload.toml").read_text()

    n = 1 << 18
    assert np.array_equal(np.load(out / "reverse-2/data.npy"), np.arange(n).astype(np.uint8))
    best = hone("tune", out / "reverse-2")["best"]
    assert best["plan"]["launches"][0]["local_size"] == ["16"]

    # The workload stands alone, and computes what the program did, offset and all.
    shutil.rmtree(headers)
    x = np.load(out / "blend/x.npy")
    assert x.dtype == np.float32 and np.array_equal(x, np.arange(n))
    np.save(out / "blend/y.npy", np.float32([*[0] * 8, *(x * 0.1 * 3 + 15 + 2)]))
    manifest = out / "blend/workload.toml"
    params = tomllib.loads(manifest.read_text())["strategies"][1]["params"]
    assert params == {"HONE_LOCAL_X": [2**k for k in range(13)], "GAIN": [3], "SPARE": ["1.5f"]}
    assert "fill = 0" in manifest.read_text()
    manifest.write_text(manifest.read_text().replace("fill = 0", 'expected = "y.npy"\nfill = 0'))
    hone("tune", out / "blend", "--trials", 2)
    trials = hone("trials", out / "blend")["trials"]
    assert [trial["status"] for trial in trials] == ["TRIAL_STATUS_OK"] * 2


def test_threads_queues_events_and_errors_look_the_same(hone, tmp_path):
    alone = execute(hone, *PROGRAMS, "busy")
    assert (alone.returncode, alone.stdout.count("[-52, -54, -49,")) == (0, 4), alone.stderr

    report, printed = under(hone, "record", "--out", tmp_path, "--", *PROGRAMS, "busy")
    assert printed == alone.stdout
    assert [kernel["launch_count"] for kernel in report["kernels"]] == ["1200"]
    assert not np.load(tmp_path / "add/sum.npy").any()

    report, printed = under(hone, "run", "--", *PROGRAMS, "busy")
    assert printed == alone.stdout
    (launch,) = report["launches"]
    assert "background tuning is off" in launch["detail"]
    hone("tune", launch["workload"], "--trials", 2)
    hone(
        "pin", launch["workload"], "--trial", hone("trials", launch["workload"])["trials"][1]["id"]
    )
    eventually(lambda: tuned_count(hone, "busy", alone.stdout) == 1200)


def test_a_program_that_never_blocks_is_captured_and_not_deadlocked(hone, tmp_path):
    hone.env["POCL_MAX_PTHREAD_COUNT"] = "1"
    report, _ = under(hone, "record", "--out", tmp_path, "--", *PROGRAMS, "never_blocks")
    assert report["kernels"][0]["reason"] == ""
    assert np.array_equal(np.load(tmp_path / "add/sum.npy"), 2 * np.arange(9 << 18))

    report, _ = under(hone, "run", "--", *PROGRAMS, "never_blocks")
    assert report["launches"][0]["state"] == "LAUNCH_STATE_TUNING"


@pytest.mark.parametrize("manner", ["blocks", "polls"])
def test_a_kernel_is_hot_for_being_waited_for(hone, manner):
    (launch,) = under(hone, "run", "--", *PROGRAMS, "few_and_slow", manner)[0]["launches"]
    assert (launch["launch_count"], launch["state"]) == ("8", "LAUNCH_STATE_TUNING")


def test_a_run_registers_32_launches_and_notes_the_rest(hone):
    states = [
        launch["state"] for launch in under(hone, "run", "--", *PROGRAMS, "many")[0]["launches"]
    ]
    assert states == ["LAUNCH_STATE_TUNING"] * 32 + ["LAUNCH_STATE_NOTED"] * 4


def test_forgets_the_launches_used_longest_ago_but_no_pin(hone, tmp_path):
    def remember(name, age, state="NO_GAIN", gibibytes=0):
        (ledger / name).write_text(f"LAUNCH_STATE_{state} {gibibytes << 30} 0 0 0 0 0\n")
        os.utime(ledger / name, (0, 1e9 - age))

    def after_registering(size):
        command = [*PLAIN_APP[:2], str(size), "1100"]
        (launch,) = under(hone, "run", "--", *command)[0]["launches"]
        return launch["workload"], {path.name for path in ledger.iterdir()}

    ledger = hone.home / "launches"
    first, _ = after_registering(16)
    remember("recent", 1, gibibytes=5)
    remember(first, 2, gibibytes=4)
    remember("pinned", 3, "TUNED", gibibytes=2)
    second, names = after_registering(8)
    assert names == {second, "recent", "pinned"}
    assert [w["name"] for w in hone("workloads")["workloads"] if not w["built_in"]] == [second]

    for k in range(1024):
        remember(f"noted-{k}", 10 + k, "NOTED")
    third, names = after_registering(4)
    assert names == {third, second, "recent", "pinned", *(f"noted-{k}" for k in range(1021))}


def tuned_count(hone, program, output):
    report, printed = under(hone, "run", "--", *PROGRAMS, program)
    assert printed == output
    return int(report["launches"][0]["tuned_launch_count"])


def test_tunes_unattended_and_applies_the_winner_in_this_run_and_later_ones(hone, tmp_path):
    def registered():
        return [w["name"] for w in hone("workloads")["workloads"] if not w["built_in"]]

    hone.env["HONE_BACKGROUND_SHARE"] = "100"
    loop = Loop(hone, tmp_path / "log")
    drivers = loop.launch(1001)
    eventually(lambda: hone.processes("honed"))
    eventually(registered)
    (name,) = registered()
    (daemon,) = hone.processes("honed")
    assert b"LAYER" not in Path(f"/proc/{daemon}/environ").read_bytes()
    eventually(lambda: "TUNED" in hone("best", name, "--no-tune")["best"]["provenance"])
    eventually(hone.idle)

    trials = hone("trials", name)["trials"]
    ids = {int(t["params"]["HONE_LOCAL_X"]): t["id"] for t in trials if t["params"]}
    assert sorted(ids) == [1, 2, 3, 6] and drivers != (3, 1)
    hone("pin", name, "--trial", ids[3])
    eventually(lambda: loop.launch(1) == (3, 1))
    os.kill(daemon, signal.SIGKILL)
    assert loop.launch(2) == (3, 1)
    assert loop.end() == 0
    text = loop.log.read_text()
    assert re.search(rf"\nadd +6x4099 .* {name} +work-groups of 3x1, pinned", text)
    assert re.search(r"\nscale_by_group .* left alone: it uses get_local_size", text)

    # A later run needs no daemon, and the program needs no `hone`.
    loop = Loop(hone, tmp_path / "log")
    assert loop.launch(1) == (3, 1)
    loop.process.kill()
    assert loop.launch(1) == (3, 1)
    assert loop.end() == -signal.SIGKILL
    assert not hone.processes("honed")

    # A daemon that hangs holds nothing up for long, and one that has forgotten is believed.
    hone.env["HONE_BACKGROUND_SHARE"] = "0"
    hone("forget", name)
    (daemon,) = hone.processes("honed")
    os.kill(daemon, signal.SIGSTOP)
    try:
        assert under(hone, "run", "--", *PROGRAMS, "loop", feed="1\n")[1] == "right\n"
    finally:
        os.kill(daemon, signal.SIGCONT)
    assert not list(hone.home.glob(".hone-session-*"))
    loop = Loop(hone, tmp_path / "log")
    eventually(lambda: loop.launch(1) == drivers and registered() == [name])
    assert loop.end() == 0


@pytest.mark.parametrize("manner", ["each", "at_end"])
def test_a_recording_passes_over_launches_on_zeros(hone, tmp_path, manner):
    for quiet_count, x in (20, np.arange(1, 8)), (60, np.zeros(7)):
        command = [*PROGRAMS, "wakes_up", manner, str(quiet_count), "60"]
        (kernel,) = under(hone, "record", "--out", tmp_path, "--", *command)[0]["kernels"]
        assert np.array_equal(np.load(Path(kernel["workload_path"], "x.npy")), x)


def test_a_run_replaces_a_stored_capture_of_zeros_and_then_keeps_it(hone):
    def version_after(quiet_count):
        command = [*PROGRAMS, "wakes_up", "each", str(quiet_count), "1100"]
        (launch,) = under(hone, "run", "--", *command)[0]["launches"]
        return by_name(hone("workloads")["workloads"], "name")[launch["workload"]]["id"]

    zeros = version_after(1100)
    assert version_after(1100) == zeros
    values = version_after(10)
    assert values != zeros
    assert version_after(1100) == values


def test_a_search_that_was_cut_short_gives_no_verdict_and_goes_on(hone):
    def launch():
        command = [*PROGRAMS, "wakes_up", "each", "0", "1100"]
        return under(hone, "run", "--", *command)[0]["launches"][0]

    name = launch()["workload"]
    hone("tune", name, "--trials", 1)
    assert launch()["state"] == "LAUNCH_STATE_TUNING"
    hone("stop")
    hone.env["HONE_BACKGROUND_SHARE"] = "100"
    launch()
    eventually(hone.idle)
    assert len(hone("trials", name)["trials"]) == 5
    assert launch()["state"] != "LAUNCH_STATE_TUNING"
    assert hone.idle()


def test_a_kernel_is_known_by_what_its_includes_held_when_it_was_built(hone, tmp_path):
    command = [*PROGRAMS, "generates", tmp_path]
    alone = execute(hone, *command).stdout
    name = under(hone, "run", "--", *command)[0]["launches"][0]["workload"]
    hone("tune", name, "--search=exhaustive", "--trials=2")
    hone("pin", name, "--trial", hone("trials", name)["trials"][1]["id"])
    report, printed = under(hone, "run", "--", *command)
    assert printed == alone != ""
    first, second = report["launches"]
    assert (first["tuned_launch_count"], second["tuned_launch_count"]) == ("1100", "0")
    assert "get_local_size" in second["detail"]


def test_runs_the_command_where_no_daemon_can(hone):
    hone.home.mkdir()
    (hone.home / "hone.db").write_text("damaged" * 100)
    report, printed = under(hone, "run", "--", *PROGRAMS, "loop", feed="1001\n")
    assert printed == "right\n"
    assert "honed cannot start" in by_name(report["launches"], "kernel")["add"]["detail"]

    hone.env["HONE_HOME"] = str(hone.home / "hone.db/home")
    done = hone.run("run", "--", "sh", "-c", "echo ran; exit 3")
    assert (done.returncode, done.stdout) == (3, "ran\n")
    assert "runs without tuning" in done.stderr


@pytest.mark.parametrize("mode", ["run", "record"])
def test_arguments_streams_signals_and_status_are_the_commands(hone, tmp_path, mode):
    start = [mode, *(["--out", tmp_path] if mode == "record" else []), "--"]
    words = ["[a,b]", "", "--json", "--", "tune", "++", "%%", "-h"]
    script = 'cat; printf "<%s>" "$@"; exit 7'
    done = execute(hone, hone.bin / "hone", *start, "sh", "-c", script, "sh", *words, feed="in")
    assert (done.returncode, done.stdout) == (7, "in" + "".join(f"<{word}>" for word in words))
    assert "the layer was never loaded" in done.stderr

    assert hone.run(*start, "sh", "-c", "kill -ABRT $$", cwd=tmp_path).returncode == -signal.SIGABRT
    script = "trap 'exit 9' TERM; echo ready; while :; do sleep 0.02; done"
    process = hone.start(*start, "sh", "-c", script)
    process.stdout.readline()
    process.terminate()
    assert process.wait(60) == 9

    assert "cannot run no-such-program" in hone.fails(127, *start, "no-such-program")
    assert "Permission denied" in hone.fails(126, *start, tmp_path)
    assert "write -- before" in hone.fails(2, *start[:-1], "ls", "-l")
    assert not hone.processes("honed")


def test_a_signal_to_the_whole_group_reaches_the_command_once(hone):
    script = """
import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1, signal.SIGUSR2])
print(flush=True)
while (number := signal.sigwait([signal.SIGUSR1, signal.SIGUSR2])) == signal.SIGUSR1:
    print("got", flush=True)
"""
    command = [hone.bin / "hone", "run", "--", sys.executable, "-c", script]
    with subprocess.Popen(
        command, env=hone.env, stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        process.stdout.readline()
        os.killpg(process.pid, signal.SIGUSR1)
        assert process.stdout.readline() == "got\n"
        process.send_signal(signal.SIGUSR2)
        assert process.stdout.read() == ""


def test_nothing_goes_to_another_machine_unasked(hone):
    hone.env["HONE_ADDRESS"] = "localhost:1"
    done = hone.run("run", "--", "sh", "-c", 'echo "layers: $OPENCL_LAYERS"')
    assert "--remote" in done.stderr and done.stdout == "layers: \n"


def test_a_captured_program_leaves_only_in_an_export_that_asks_for_it(hone, tmp_path):
    report, _ = under(hone, "record", "--out", tmp_path / "hot", "--", *PLAIN_APP)
    folder = Path(report["kernels"][0]["workload_path"])
    assert folder.stat().st_mode & 0o077 == 0
    manifest = folder / "workload.toml"
    manifest.write_text(re.sub("description = .*", "", manifest.read_text()))
    hone("best", folder, "--no-tune")
    archive = tmp_path / "all.hone"
    for options, is_in in ([], False), (["--all"], True), (["--workload", folder], True):
        said = hone.run("export", archive, *options).stderr
        assert (b"get_global_id" in archive.read_bytes()) == is_in != ("left out" in said)


@pytest.fixture
def deaf_loader(hone, tmp_path):
    """The system's loader, made to ignore layers as CUDA's does."""
    loader = re.search(r"libOpenCL\S* => (\S+)", execute(hone, "ldd", PLAIN_APP[0]).stdout)[1]
    deaf = tmp_path / "libOpenCL.so.1"
    content = Path(loader).read_bytes().replace(b"OPENCL_LAYERS", b"OPENCL_NOTHIN")
    # Only this loader finds a driver, so no other can stand in for it.
    deaf.write_bytes(content.replace(b"OCL_ICD_VENDORS", b"OWN_ICD_VENDORS"))
    deaf.with_suffix("").symlink_to(deaf)
    hone.env["OWN_ICD_VENDORS"] = hone.env["OCL_ICD_VENDORS"]
    hone.env["OCL_ICD_VENDORS"] = hone.env["LD_LIBRARY_PATH"] = str(tmp_path)
    return deaf


def test_sees_a_program_whose_loader_ignores_layers_or_says_why_not(hone, tmp_path, deaf_loader):
    record = ["record", "--out", tmp_path / "out", "--"]
    report, printed = under(hone, *record, *PLAIN_APP)
    assert printed.split()[1:] == execute(hone, *PLAIN_APP).stdout.split()[1:]
    assert report["notices"] == []
    assert Path(report["kernels"][0]["workload_path"]).name == "transpose"

    report, _ = under(hone, *record, "env", f"LD_PRELOAD={deaf_loader}", *PLAIN_APP)
    assert report["kernels"] == [] and "ignores layers" in report["notices"][0]
    assert "choose a path without" in hone.fails(
        1, "record", "--out", tmp_path / "a:b", "--", "true"
    )

    assert hone.run("run", "--", hone.bin / "hone", *record, *PLAIN_APP).returncode == 0
    assert (tmp_path / "out/transpose-2/workload.toml").exists()


@pytest.mark.parametrize("name", ["libOpenCL.so.1", "libOpenCL.so"])
def test_sees_a_program_that_opens_such_a_loader_itself(hone, tmp_path, deaf_loader, name):
    report, printed = under(hone, "record", "--out", tmp_path, "--", *PROGRAMS, "opens", name)
    assert printed == "0\n"
    assert [kernel["name"] for kernel in report["kernels"]] == ["idle"]


def test_the_layer_brings_nothing_that_could_clash_and_is_idle_by_itself(hone, tmp_path):
    exported = execute(hone, "nm", "-D", "--defined-only", "-j", LAYER).stdout.split()
    assert all(re.fullmatch(r"cl\w*Layer\w*", name) for name in exported) and exported
    needed = re.findall(r"NEEDED +lib(\w+)", execute(hone, "objdump", "-p", LAYER).stdout)
    assert set(needed) <= {"c", "m"}
    exported = execute(hone, "nm", "-D", "--defined-only", "-j", ADAPTER).stdout.split()
    assert all(name.startswith(("cl", "OPENCL_")) for name in exported) and exported

    hone.env["OPENCL_LAYERS"] = str(LAYER)
    assert execute(hone, *PLAIN_APP).returncode == 0
    assert not hone.home.exists()

    assert hone.run("run", "--", hone.bin / "hone", "start").returncode == 0
    (daemon,) = hone.processes("honed")
    assert b"HONE_LAYER_SESSION" not in Path(f"/proc/{daemon}/environ").read_bytes()


@pytest.mark.parametrize(
    ("command", "kernel"),
    [
        (["clblast_test_xcopy", "-q"], "Xcopy"),
        (["clpeak", "--kernel-latency"], "global_bandwidth"),
        ([*PROGRAMS, "blas"], "Xscal"),
        ([*PROGRAMS, "arrays"], "multiply"),
    ],
    ids=["clblast-tests", "clpeak", "clblast", "pyopencl"],
)
def test_other_peoples_programs_print_the_same_and_can_be_tuned(hone, tmp_path, command, kernel):
    def without_timings(text):
        return re.sub(r"(latency|frequency) : .*", "", text)

    alone = execute(hone, *command)
    assert alone.returncode == 0 and alone.stdout
    for mode in ["run"], ["record", "--out", tmp_path]:
        report, printed = under(hone, *mode, "--", *command)
        printed = re.sub(r"hone: .*: the program varied .*\n", "", printed)
        assert without_timings(printed) == without_timings(alone.stdout)
    assert report["kernels"][0]["name"].startswith(kernel)
    assert hone("tune", report["kernels"][0]["workload_path"])["best"]["checked"]


@pytest.mark.parametrize("how", ["cached", "linked"])
def test_record_follows_binaries_and_links_and_takes_every_kind_of_argument(how, hone, tmp_path):
    cache = tmp_path / "binary"
    command = [*PROGRAMS, "mixed", how, cache]
    alone = execute(hone, *command)
    if how == "cached":
        # The cache was filled without Hone, so the source is found in the program's memory.
        filled = cache.read_bytes()
        _, printed = under(hone, "record", "--out", tmp_path / "unseen", "--", *command)
        assert alone.stdout in printed and cache.read_bytes() == filled
        assert "#define GAIN 3" in (tmp_path / "unseen/mixed/kernel.cl").read_text()
        shutil.rmtree(hone.home)
        cache.unlink()
        under(hone, "record", "--out", tmp_path / "first", "--", *command)
        assert (tmp_path / "first/mixed/workload.toml").exists()
    report, printed = under(hone, "record", "--out", tmp_path / "out", "--", *command)
    assert printed == alone.stdout != ""

    folder = report["kernels"][0]["workload_path"]
    hone("try", folder, "--out", tmp_path / "run")
    painted = np.load(tmp_path / "run/canvas.got.npy")
    assert np.array_equal(painted[:16], np.load(cache.with_suffix(".npy")))
    assert hashlib.sha1(np.load(tmp_path / "run/sums.got.npy")).hexdigest() == printed.strip()


def test_another_source_with_a_binarys_kernels_is_not_taken_for_its_own(hone, tmp_path):
    # The program holds a source with the same names and arguments, but with other bodies.
    source = """kernel void add(global const int* a, global int* sum) { sum[0] = a[3]; }
    kernel void scale_by_group(global const int* a, global int* out) {}"""
    execute(hone, *PROGRAMS, "build", source, tmp_path / "binary")
    command = [*PROGRAMS, "shipped", tmp_path / "binary"]
    report, printed = under(hone, "record", "--out", tmp_path, "--", *command)
    assert printed.endswith(hashlib.sha1(np.int32([3, *range(1, 8)])).hexdigest() + "\n")
    assert "found it in the program's memory" in report["kernels"][0]["reason"]


def test_only_record_searches_memory_and_nothing_private_is_built_or_kept(hone, tmp_path):
    source = "kernel void add(global const int* a, global int* sum) { sum[0] = a[3]; }"
    execute(hone, *PROGRAMS, "build", source, tmp_path / "binary")
    texts = {
        "prose": f"password = PRIVATE_1\nplease read: {source}",
        "include": f'#include "/no/such/PRIVATE_2"\n{source}',
        "comments": f"/* PRIVATE_3\n */\n{source} // PRIVATE_4",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    kept = tmp_path / "kept"
    hone.env["POCL_CACHE_DIR"] = str(kept / "driver")
    command = [*PROGRAMS, "shipped", tmp_path / "binary", *(tmp_path / name for name in texts)]
    under(hone, "run", "--", *command)
    assert not (hone.home / "binaries").exists()
    report, _ = under(hone, "record", "--out", kept, "--", *command[:-1])
    assert report["kernels"][0]["reason"] != ""
    for _ in range(2):  # The second knows the source from the first.
        report, _ = under(hone, "record", "--out", kept, "--", *command)
        assert "its source came from the program's memory" in report["notices"][0]
    assert execute(hone, "grep", "-rl", "PRIVATE_", kept, hone.home).stdout == ""


def test_the_search_reads_no_page_that_is_not_resident(hone, tmp_path):
    source = "kernel void add(global const int* a, global int* sum) { sum[0] = a[3]; }"
    execute(hone, *PROGRAMS, "build", source, tmp_path / "binary")
    command = [*PROGRAMS, "maps", tmp_path / "binary", tmp_path / "sparse"]
    _, printed = under(hone, "record", "--out", tmp_path, "--", *command)
    assert int(printed.split()[-1]) < 700


@pytest.mark.parametrize("how", ["warms", "pauses", "grows"])
def test_a_scalar_that_varies_is_in_the_datasets_or_is_named(hone, tmp_path, how):
    report, _ = under(hone, "record", "--out", tmp_path, "--", *PROGRAMS, "drifts", how)
    text = (tmp_path / "bump/workload.toml").read_text()
    is_frozen = how == "grows"
    assert ("[scalars.n]" not in text) == is_frozen
    assert ("the program varied n," in text) == is_frozen
    assert ("the program varied n," in "".join(report["notices"])) == is_frozen


def test_record_joins_buffers_that_overlap_and_takes_images_on_buffers(hone, tmp_path):
    hone.env["HONE_RACE_CHECK"] = "on"
    _, printed = under(hone, "record", "--out", tmp_path, "--", *PROGRAMS, "arena", tmp_path)
    run = tmp_path / "run"
    hone("try", tmp_path / "carve", "--out", run)
    assert hashlib.sha1(np.load(run / "late.got.npy")).hexdigest() == printed.strip()
    assert np.array_equal(np.load(run / "both.got.npy"), np.load(tmp_path / "both.npy"))
    repeated = execute(hone, sys.executable, run / "repeat.py")
    assert repeated.returncode == 0, repeated.stderr


def test_launches_that_differ_become_datasets_with_their_own_scalars(hone, tmp_path):
    _, printed = under(hone, "record", "--out", tmp_path, "--", *PROGRAMS, "windows")
    folder = tmp_path / "window"
    text = (folder / "workload.toml").read_text()
    manifest = tomllib.loads(text)
    assert list(manifest["scalars"]) == ["first", "count", "gain", "tint", "seed"]
    assert len(manifest["datasets"]) == 3
    results = set()
    for name, dataset in manifest["datasets"].items():
        assert list(dataset["files"]) == ["x"]
        hone("try", folder, "--dataset", name, "--out", tmp_path / name)
        results.add(hashlib.sha1(np.load(tmp_path / name / "y.got.npy")).hexdigest())
    assert len(results) == 3 and results <= set(printed.split())
    assert hone("tune", folder)["best"]["verification"]["data_set_count"] == 3

    # This is right for the first 41 launches.
    (folder / "wrong.cl").write_text((folder / "kernel.cl").read_text().replace("* gain", ""))
    before, _, after = text.rpartition("kernel.cl")
    (folder / "workload.toml").write_text(before + "wrong.cl" + after)
    assert "on dataset launch_" in hone.fails(1, "tune", folder)

    # The same edit of the recorded source leaves the reference as it was.
    (folder / "workload.toml").write_text(text)
    (folder / "wrong.cl").replace(folder / "kernel.cl")
    assert hone.run("test", folder).returncode == 1
    done = hone.run("try", folder, "--json", "--out", tmp_path / "failure")
    result = json.loads(done.stdout)
    failed = result["study"]["dataset"]
    assert done.returncode == 1 and result["trial"]["detail"].startswith(f"on dataset {failed}, ")
    for file in "x.npy", "gain.npy", "y.want.npy":
        assert (tmp_path / "failure" / file).read_bytes() == (tmp_path / failed / file).read_bytes()
