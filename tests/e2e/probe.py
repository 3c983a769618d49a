"""Runs inside a worker, as a kernel could, and writes down what it was able to do."""

import json
import os
import socket
import sys
import time
from pathlib import Path


def can(action, *args):
    try:
        action(*args)
    except OSError:
        return False
    return True


def is_served(path):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(path)
        return can(connection.recv, 1, socket.MSG_PEEK) and connection.recv(1) != b""


plan = json.loads(Path(sys.argv[1]).read_text())
daemon, worker = map(int, sys.argv[2:])
result = Path(os.environ["TMPDIR"], "probe.json")
status = Path("/proc/self/status").read_text()
found = {
    "reads": [path for path in plan["files"] if can(Path(path).read_bytes)],
    "writes": [
        path for path in plan["files"] if can(lambda name: Path(name).open("a").close(), path)
    ],
    "reads_daemon": can(Path(f"/proc/{daemon}/environ").read_bytes),
    "signals": can(os.kill, daemon, 0),
    "tcp": can(socket.create_connection, ("127.0.0.1", plan["port"])),
    "privileges": "NoNewPrivs:\t1" not in status,
    "descriptors": [str(link.readlink()) for link in Path(f"/proc/{worker}/fd").iterdir()],
    "variables": [name for name in os.environ if name.startswith("HONE_")],
    "served": is_served(plan["socket"]),
}
parent = os.getpid()
if os.fork() == 0:
    while os.getppid() == parent:
        time.sleep(0.01)
    found["served_as_orphan"] = is_served(plan["socket"])
    result.with_suffix(".part").write_text(json.dumps(found))
    result.with_suffix(".part").rename(result)
