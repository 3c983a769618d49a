"""Runs programs that use a client library, beside a daemon that the test controls."""

import json
import os
import subprocess
from pathlib import Path

from conftest import BUILD

ROOT = Path(__file__).parents[2]
MARKED = ROOT / "tests/client/marked"
SMOOTH = ROOT / "tests/client/smooth"

# The examples take whatever "sgemm" means, and this one is tuned in a moment.
SGEMM_MANIFEST = """\
name = "sgemm"
sizes = { m = 16, n = 16, k = 16 }
buffers.a = { type = "float", shape = ["m", "k"], role = "in", fill = "uniform(0, 1)" }
buffers.b = { type = "float", shape = ["k", "n"], role = "in", fill = "uniform(0, 1)" }
buffers.c = { type = "float", shape = ["m", "n"], role = "out" }
[[strategies]]
name = "spinning"
source = "sgemm.cl"
params = { SPINS = [400000, 0] }
launches = [{ kernel = "sgemm", global = ["n", "m"], args = ["a", "b", "c", "int(n)", "int(k)"] }]
"""
SGEMM_SOURCE = """\
__kernel void sgemm(__global const float* a, __global const float* b, __global float* c, int n,
                    int k) {
  const int col = get_global_id(0), row = get_global_id(1);
  for (volatile int spin = 0; spin < SPINS; ++spin) {}
  float sum = 0;
  for (int j = 0; j < k; ++j) sum += a[row * k + j] * b[j * n + col];
  c[row * n + col] = sum;
}
"""


def write_small_sgemm(folder):
    folder.mkdir()
    (folder / "workload.toml").write_text(SGEMM_MANIFEST)
    (folder / "sgemm.cl").write_text(SGEMM_SOURCE)
    return folder


class Application:
    """A running program, which inherits the test's environment."""

    def __init__(self, command, log, environment):
        self.log = log
        environment = {**os.environ, "PYTHONPATH": str(BUILD / "python"), **environment}
        pipe = subprocess.PIPE
        with log.open("w") as errors:
            self.process = subprocess.Popen(
                command, env=environment, stdin=pipe, stdout=pipe, stderr=errors, text=True
            )

    def tell(self, do, **fields):
        print(json.dumps({"do": do, **fields}, default=str), file=self.process.stdin, flush=True)

    def ask(self, do, workload=MARKED, **fields):
        self.tell(do, workload=workload, **fields)
        reply = self.process.stdout.readline()
        assert reply, self.log.read_text()
        return json.loads(reply)

    def run(self, n=512, workload=MARKED, queue=0):
        """Queue 0 has profiling, 1 has not, and 2 is out of order."""
        return self.ask("run", workload, n=n, queue=queue)

    def end(self):
        """Its exit status, once it has read to the end of its input."""
        self.process.communicate(timeout=20)
        return self.process.returncode


def is_honest(outcome):
    """Whether the output is right, and is that of the plan that the client named."""
    return outcome["mark"] == int(outcome["params"].get("MODE", 0))
