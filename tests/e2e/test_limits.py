"""Past each limit of docs/reference/manifest.md, the refusal takes little memory and CPU time."""

import resource
import subprocess

import grpc
import pytest
from workloads import MANIFEST, write

MIB = 1 << 20
STRATEGY = MANIFEST[MANIFEST.index("[[strategies]]") :]
COSTLY = "len([k for k in range(2000000)])"  # Within one expression's limit.


def cap(process=0):
    resource.prlimit(process, resource.RLIMIT_DATA, (1024 * MIB, 1024 * MIB))
    resource.prlimit(process, resource.RLIMIT_CPU, (30, 30))


def edit(old, new):
    assert old in MANIFEST
    return {"workload.toml": MANIFEST.replace(old, new, 1)}


def size(expression):
    return edit("65533", f'"{expression}"')


def params(text):
    return edit("MODE = [0, 1, 2]", text)


def lines(form, count):
    return "".join(form.format(k=k, next=k + 1) + "\n" for k in range(count))


def strategies(count, values="MODE = [0]", constraint="1"):
    others = STRATEGY.replace('"modes"', f'"s{{k}}"\nconstraints = ["{constraint}"]')
    others = others.replace("MODE = [0, 1, 2]", values)
    return {"workload.toml": MANIFEST + lines(others, count)}


def headers(form, count):
    files = {f"{k}": lines(form, k + 1).splitlines()[-1].replace(";", "\n") for k in range(count)}
    return files | {"candidate.cl": '#include "0"', f"{count}": ""}


def data(content):
    return edit('fill = "uniform(-1, 1)"', 'file = "x.npy"') | {"x.npy": content}


def npy(shape, padding=0):
    header = f"{{'descr': '<f4', 'fortran_order': True, 'shape': ({shape})}}{' ' * padding}"
    return b"\x93NUMPY\2\0" + len(header).to_bytes(4, "little") + header.encode()


WIDE = 'A = "range(1400)"\nB = "range(1400)"\n' + lines("C{k} = [1]", 6)

# Each is the files to replace, of which a number is the size of a sparse one, and the refusal.
CASES = [
    ({"workload.toml": 64 << 30}, "limit of 1 MiB"),
    ({"workload.toml": "a = " + "[" * 500_000}, "maximum nested value depth of 256"),
    ({"workload.toml": "a = " + "{a=" * 300_000}, "maximum nested value depth of 256"),
    ({"workload.toml": "[a" + ".a" * 500_000 + "]"}, "at most 10000 dots"),
    ({"workload.toml": "a = " + ("{a" + ".a" * 39 + "=") * 250 + "1" + "}" * 250}, "unknown key"),
    (edit("n = 65533", lines("n{k} = 1", 50_000)), "at most 256 keys"),
    (edit('args = ["y", ', "args = [" + '"y",' * 200_000), "at most 256 items"),
    (strategies(256), "at most 256 items"),
    (params(lines("P{k} = [1]", 65)), "at most 64 keys"),
    (params("P" * 500_000 + " = [" + "1," * 200_000 + "]"), "at most 100 bytes"),
    (params(lines('P{k} = "range(2000000)"', 64)), "more than 4194304 values"),
    (params(f"P = \"['{'a' * 16_000}' for k in range(1000000)]\""), "at most 1024 bytes"),
    (edit('name = "modes"', f'name = "modes"\noptions = "{"-w " * 2000}"'), "limit of 4096 bytes"),
    (size("1+" * 400_000 + "1"), "limit of 16384 bytes"),
    (size("(" * 16_000), "deeper than the limit of 100"),
    (size("1+" * 8000 + "1"), "deeper than the limit of 100"),
    (size("len(range(10**15))"), "longer than the limit of 2097152"),
    (size("len([len(range(10**5)) for k in range(10**5)])"), "limit of 16777216 steps"),
    (edit("n = 65533", lines(f'n{{k}} = "{COSTLY}"', 256)), "together take more than"),
    (edit('"int(n)"', f'"int({COSTLY})", ' * 250), "together take more than"),
    (strategies(250, 'A = "range(2000000)"\nB = "range(9)"'), "more than 4194304 values"),
    (strategies(99, WIDE, "1 or (A, B, C0, C1, C2, C3, C4, C5)"), "limit of 512 MiB"),
    (strategies(99, 'A = "range(15000)"', f"(A, 'b' in '{'a' * 4000}')"), "1073741824 steps"),
    ({"candidate.cl": 64 << 30}, "limit of 1 MiB"),
    (edit("candidate.cl", "a/" * 200_000), "limit of 255 bytes"),
    (headers('#include "{next}"', 40), "deeper than the limit of 32"),
    (headers('#include "{next}";#include "{next}"', 30), "limit of 2 MiB"),
    ({"candidate.cl": '#include "candidate.cl"\n' * 43_000 + "#import"}, "limit of 2 MiB"),
    ({"candidate.cl": "/**/#/*\n" * 60_000 + "/**/" * 120_000 + "import"}, "could reach outside"),
    (strategies(250) | {"candidate.cl": " " * MIB}, "limit of 16 MiB"),
    (headers("", 300) | {"candidate.cl": lines('#include "{k}"', 300)}, "at most 256 files"),
    (data(64 << 30), "limit of 2048 MiB"),
    (data(2 << 30), "at most 256 files and 2048 MiB"),
    (data(npy("1000000000000,")), "needs 4000000000000 bytes of data but it holds 0"),
    (data(npy("1," * 65) + bytes(4)), "more than 64 dimensions"),
    (data(npy("1,", padding=MIB) + bytes(4)), "longer than the limit of 64 KiB"),
]


def test_a_workload_past_a_limit(hone, tmp_path):
    for number, (files, refusal) in enumerate(CASES):
        folder = write(tmp_path / str(number))
        for name, content in files.items():
            with (folder / name).open("wb") as file:
                if isinstance(content, int):
                    file.truncate(content)
                else:
                    file.write(content.encode() if isinstance(content, str) else content)
        command = [hone.bin / "hone", "check", folder]
        done = subprocess.run(command, env=hone.env, capture_output=True, text=True, preexec_fn=cap)
        assert (done.returncode, refusal in done.stderr) == (2, True), (number, done.stderr[:300])


def test_the_python_client_reads_no_file_past_the_limit(tuner, tmp_path):
    from hone import BadInputError

    with (write(tmp_path) / "candidate.cl").open("wb") as file:
        file.truncate(64 << 30)
    with pytest.raises(BadInputError, match=r"candidate.cl.* limit of 1 MiB"):
        tuner.best(tmp_path)


def test_a_bundle_or_an_archive_past_a_limit(hone, api, tmp_path):
    (daemon,) = hone.processes("honed")
    cap(daemon)
    for files, refusal in [*CASES[1:5], ({str(k): "" for k in range(20_000)}, "at most 256 files")]:
        chunks = [{"path": path, "content": text.encode()} for path, text in files.items()]
        with pytest.raises(grpc.RpcError, match=refusal):
            api("RegisterWorkload", chunks=chunks)

    archive = tmp_path / "results.hone"
    with archive.open("wb") as file:
        file.truncate(64 << 30)
    assert "not a file that `hone export` wrote" in hone.fails(2, "import", archive)
    with archive.open("wb") as file:
        file.write(b"hone archive 1\n" + b"\xff\xff\xff\xff\x07")  # A record of 2 GiB.
        file.truncate(64 << 30)
    assert "larger than the limit of 16 MiB" in hone.fails(2, "import", archive)
    assert hone.processes("honed") == [daemon]
