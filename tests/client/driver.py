"""Uses the Python package as client_scenarios.py tells it to; see driver.cc."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyopencl as cl

import hone

FLAGS = cl.mem_flags
KINDS = cl.command_queue_properties
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queues = [
    cl.CommandQueue(context, properties=properties)
    for properties in (KINDS.PROFILING_ENABLE, 0, KINDS.OUT_OF_ORDER_EXEC_MODE_ENABLE)
]
client = hone.Client(context, **json.loads(sys.argv[1]))


def attempt(body, *arguments, **keywords):
    try:
        return body(*arguments, **keywords)
    except hone.Error as error:
        kinds = ("BadInput", "NoDaemon", "Unchecked", "OpenCl", "Refused")
        kind = next(kind for kind in kinds if isinstance(error, getattr(hone, kind + "Error")))
        return {"error": kind, "message": str(error)}


def run(workload, n, queue, value=1):
    values = np.zeros(max(n, 1), np.float32)
    x, y = (cl.Buffer(context, FLAGS.COPY_HOST_PTR, hostbuf=values) for _ in range(2))
    gate = cl.UserEvent(context)
    done = client.run(queues[queue], workload, {"n": n}, {"y": y, "x": x}, [gate])
    side = cl.CommandQueue(context)
    cl.enqueue_copy(side, x, values + value)
    gate.set_status(cl.command_execution_status.COMPLETE)
    queues[queue].flush()
    cl.enqueue_copy(side, values, y, wait_for=[done.event])
    even = (values == values[0]).all()
    return {**vars(done.choice), "mark": 64 * (float(values[0]) - 2 * value) if even else "wrong"}


def crowd(workload):
    def runs(t):
        return [run(workload, 512 << k % 2, t % 3, 10 * t + k) for k in range(6)]

    with ThreadPoolExecutor(9) as pool:
        return [outcome for outcomes in pool.map(runs, range(9)) for outcome in outcomes]


def write_only(workload, queue):
    values = np.ones(512, np.float32)
    x = cl.Buffer(context, FLAGS.COPY_HOST_PTR, hostbuf=values)
    y = cl.Buffer(context, FLAGS.WRITE_ONLY, values.nbytes)
    done = client.run(queues[queue], workload, {}, {"x": x, "y": y}).event
    cl.enqueue_copy(queues[queue], values, y, wait_for=[done])
    copies = done.command_type == cl.command_type.COPY_BUFFER
    return {"last_command_copies": copies, "y": float(values[-1])}


def misuse(workload):
    other = cl.Context(context.devices)
    x, y = cl.Buffer(context, FLAGS.READ_ONLY, 2048), cl.Buffer(context, FLAGS.READ_WRITE, 4096)

    host = np.zeros(4096, np.uint8)
    host = host[-host.ctypes.data % 128 :]
    front, back = (cl.Buffer(context, FLAGS.USE_HOST_PTR, hostbuf=host[k:]) for k in (0, 128))

    def run_with(queue=queues[0], **buffers):
        return attempt(client.run, queue, workload, {}, buffers)

    return {
        "missing": run_with(x=x),
        "misnamed": run_with(x=x, yy=y),
        "small": run_with(x=x, y=cl.Buffer(context, FLAGS.READ_WRITE, 2044)),
        "foreign": run_with(x=x, y=cl.Buffer(other, FLAGS.READ_WRITE, 2048)),
        "read_only": run_with(x=y, y=x),
        "misaligned": run_with(
            x=x, y=cl.Buffer(context, FLAGS.USE_HOST_PTR, hostbuf=np.zeros(513, "f")[1:])
        ),
        "overlap": run_with(x=y, y=y.get_sub_region(1024, 2048)),
        "host_overlap": run_with(x=front, y=back),
        "queue": run_with(cl.CommandQueue(other), x=x, y=y),
        "size": attempt(client.lookup, workload, {"m": 1}),
    }


def smooth(workload, **lists):
    arrays = {name: np.array(values, np.int32) for name, values in lists.items()}
    return {"params": client.run_on_host(workload, {}, arrays).params, "x": arrays["x"].tolist()}


def lookup(workload):
    return client.lookup(workload, {"n": 512}).params


COMMANDS = {
    "run": run,
    "lookup": lookup,
    "crowd": crowd,
    "misuse": misuse,
    "smooth": smooth,
    "write_only": write_only,
    "exit": sys.exit,
}
for line in sys.stdin:
    request = json.loads(line)
    command = COMMANDS[request.pop("do")]
    print(json.dumps(attempt(command, **request)), flush=True)
