"""Tab, in the real shells."""

import os
import pty
import re
import select
import subprocess

import pytest
from installations import needs, run

# What is typed before a Tab, and the line after it.
LINES = {
    "hone tun": "hone tune",
    "hone tune sge": "hone tune sgemm",
    "hone tune my": "hone tune my_kernel/",
    "hone tune --size n=4 --warm soft": "hone tune --size n=4 --warm softmax",
    "hone best sgemm --no-t": "hone best sgemm --no-tune",
    "hone best sgemm --objective end": "hone best sgemm --objective end-to-end",
    "hone tune sgemm --search=ex": "hone tune sgemm --search=exhaustive",
    "hone report sgemm --out=old": "hone report sgemm --out=old\\ results.hone",
    "hone import old": "hone import old\\ results.hone",
    "hone tune sgemm my": "hone tune sgemm my",
    "hone tune sgemm --trials my": "hone tune sgemm --trials my",
}


@pytest.fixture
def place(hone, tmp_path):
    folder = tmp_path / "work"
    (folder / "my_kernel").mkdir(parents=True)
    (folder / "old results.hone").touch()
    path = f"{hone.bin}{os.pathsep}{os.environ['PATH']}"
    yield {"cwd": folder, "env": {"PATH": path, "HOME": str(tmp_path), "TERM": "dumb"}}
    assert not (tmp_path / ".local/state/hone").exists()


def type_into(shell, setup, place):
    """Types each line and a Tab, and has the shell write down the line that results."""
    terminal, far_end = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), far_end)

    def enter(keys):
        os.write(terminal, keys.encode() + b"; echo DO''NE\n")
        shown = b""
        while not re.search(b"DONE.*READY>", shown, re.DOTALL):
            assert select.select([terminal], [], [], 60)[0], shown
            shown += os.read(terminal, 4096)

    with subprocess.Popen(["setsid", "--ctty", *shell], **streams, **place) as process:
        try:
            enter(f"{setup}; PS1=READY'>'")
            for typed in LINES:
                enter(f"{typed}\t' >>../lines\x01printf '%s\\n' '\x05")
        finally:
            process.kill()
            os.close(terminal)
            os.close(far_end)
    return (place["cwd"].parent / "lines").read_text().splitlines()


@pytest.mark.parametrize(
    ("shell", "setup"),
    [
        pytest.param(["bash", "--norc"], "source <(hone completion bash)", id="bash"),
        pytest.param(
            ["zsh", "-f"],
            "bindkey -e; autoload compinit; compinit -u -D; source <(hone completion zsh)",
            marks=needs("zsh"),
            id="zsh",
        ),
    ],
)
def test_a_tab_completes_the_line(shell, setup, place):
    completed = [line.rstrip(" /") for line in type_into(shell, setup, place)]
    assert completed == [line.rstrip("/") for line in LINES.values()]


@needs("fish")
def test_fish_offers_the_same(place):
    script = "hone completion fish | source; for line in $argv; echo (complete -C $line)'|'; end"
    said = run("fish", "--no-config", "-c", script, *LINES, **place).splitlines()
    for (typed, line), offer in zip(LINES.items(), said, strict=True):
        wanted = "" if line == typed else line[typed.rindex(" ") + 1 :].replace("\\", "")
        assert re.split(r"[\t|]", offer)[0] == wanted


def test_it_offers_every_command_and_option_that_the_help_shows(hone):
    def offered(*words):
        lines = "".join(f"{word}\n" for word in words)
        reply = run(hone.bin / "hone", "completion", "bash", "--words", input=lines)
        return {line.split("\t")[0] for line in reply.splitlines()[1:]}

    listing = hone.run("--help").stdout.partition("Subcommands:")[2]
    commands = set(re.findall(r"^  ([a-z][\w-]*)", listing, re.MULTILINE))
    assert {"tune", "completion"} <= commands == offered("")
    for command in commands:
        shown = re.findall(r"^  (?:-\w,)?(--[\w-]+)", hone.run(command, "--help").stdout, re.M)
        assert offered(command, "--") == set(shown)
