"""The lines of docs/reference/security.md about what a worker can reach."""

import json
import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from credentials import tcp_settings

# A driver that runs probe.py when a worker loads it, and waits for its result.
DRIVER = """
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
__attribute__((constructor)) static void probe(void) {
  char command[200];
  sprintf(command, "cd $OCL_ICD_VENDORS && /usr/bin/python3 probe.py plan.json %d %d | cat",
          getppid(), getpid());
  system(command);
}
"""


@pytest.mark.parametrize("sandbox", ["on", "off"])
def test_what_native_code_in_a_worker_can_reach(hone, keys, tmp_path, sandbox):
    drivers, user, extra = (tmp_path / name for name in ("drivers", "user", "user/sdk"))
    extra.mkdir(parents=True)
    shutil.copytree(keys, drivers)  # The keys lie in a folder that workers must read.
    shutil.copy(Path(__file__).with_name("probe.py"), drivers)
    command = ["cc", "-shared", "-xc", "-", "-o", drivers / "probe.so"]
    subprocess.run(command, input=DRIVER, text=True, check=True)
    (drivers / "probe.icd").write_text(f"{drivers}/probe.so\n")
    allowed = [extra / "header.h", drivers / "ca.pem"]
    private = [
        hone.home / "hone.db",
        hone.home / "honed.log",
        user / "diary",
        drivers / "honed.toml",
    ]
    private += [drivers / "server.key", drivers / "admin.token", drivers / "query.token"]
    for file in (extra / "header.h", user / "diary", drivers / "honed.toml"):
        file.touch()
    files = [str(file) for file in allowed + private]
    hone.env |= tcp_settings(drivers) | {
        "HOME": str(user),
        "HONE_CONFIG": str(drivers / "honed.toml"),
        "HONE_SANDBOX": sandbox,
        "HONE_SANDBOX_READ": str(extra),
        "OCL_ICD_VENDORS": str(drivers),
    }
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        plan = {"files": files, "port": port, "socket": f"{hone.home}/honed.sock"}
        (drivers / "plan.json").write_text(json.dumps(plan))
        hone("devices")
    found = json.loads((hone.home / "cache/tmp/probe.json").read_text())
    status = hone("status")
    active = {each["name"] for each in status["protections"] if each["active"]}

    assert active >= {"privileges", "descriptors", "connections"}
    assert sandbox == "on" or len(active) == 3
    assert not any(found[key] for key in ("privileges", "served", "served_as_orphan"))
    assert status["refusal_counts"]["worker"] == "2"
    assert sorted(found["variables"]) == ["HONE_HOME", "HONE_NVRTC"]
    # What the daemon reports is exactly what holds, on any kernel.
    assert found["reads"] == (files[: len(allowed)] if "files" in active else files)
    assert found["writes"] == ([] if "files" in active else files)
    # Root's daemon has capabilities that its workers lack, and Linux then hides it from them.
    assert found["reads_daemon"] == ("files" not in active and os.geteuid() != 0)
    assert found["tcp"] == ("network" not in active)
    assert found["signals"] == ("signals" not in active)
    held = sorted(name[:6] for name in found["descriptors"] if not name.startswith(str(drivers)))
    assert held == ["/dev/n", "/memfd", "pipe:[", "socket"]
