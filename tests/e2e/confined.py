"""confined.py UNIT COMMAND... runs a command under a systemd unit's SystemCallFilter."""

import ctypes
import errno
import os
import re
import subprocess
import sys
from pathlib import Path

ALLOW = ctypes.c_uint32(0x7FFF0000)
REFUSE = ctypes.c_uint32(0x00050000 | errno.EPERM)


def expand(names):
    for name in names:
        if name.startswith("@"):
            text = subprocess.check_output(["systemd-analyze", "syscall-filter", name], text=True)
            yield from expand(re.findall(r"^ +([@\w-]+)$", text, re.MULTILINE))
        else:
            yield name


def confine(unit):
    listed = " ".join(re.findall(r"^SystemCallFilter=(.*)", unit, re.MULTILINE))
    assert "~" not in listed, "only lists of allowed calls are understood"
    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(seccomp.seccomp_init(REFUSE))
    for name in expand(listed.split()):
        if (number := seccomp.seccomp_syscall_resolve_name(name.encode())) >= 0:
            assert seccomp.seccomp_rule_add(rules, ALLOW, number, 0) == 0
    assert seccomp.seccomp_load(rules) == 0  # This also forbids new privileges.


if __name__ == "__main__":
    confine(Path(sys.argv[1]).read_text())
    os.execv(sys.argv[2], sys.argv[2:])
