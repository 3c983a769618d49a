"""OpenCL programs that know nothing of Hone. The first argument picks one."""

import _ctypes
import ctypes
import hashlib
import mmap
import os
import resource
import sys
import threading
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pyopencl as cl
import pyopencl.array

warnings.simplefilter("ignore")
FLAGS = cl.mem_flags
SOURCE = """
kernel void add(global const int* a, global int* sum) {
  const int at = get_global_id(1) * get_global_size(0) + get_global_id(0);
  sum[at] += a[at];
}
kernel void scale_by_group(global const int* a, global int* out) {
  out[get_global_id(0)] = a[get_global_id(0)] * get_local_size(0);
}
"""
# The second is a prime past any work-group's limit, so there are four sizes to try.
GRID = (6, 4099)


def open_queue(properties=0):
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    return context, cl.CommandQueue(context, properties=properties)


def upload(context, array, flags=0):
    return cl.Buffer(context, FLAGS.COPY_HOST_PTR | flags, hostbuf=array)


def digest(queue, buffer):
    data = np.empty(buffer.size, np.uint8)
    cl.enqueue_copy(queue, data, buffer)
    return hashlib.sha1(data).hexdigest()


def error_of(action):
    try:
        action()
    except cl.Error as error:
        return error.code
    return 0


def assorted(headers):
    """Two hot kernels, and one of each kind that cannot be captured."""
    context, queue = open_queue()
    source = """
    #include <nested/blend.h>
    kernel void blend(global const real* x, global real* y, real weight, ulong seed, float2 pair) {
      const size_t at = get_global_id(0);
      y[at] = BLEND(x[at - get_global_offset(0)], weight) * GAIN + (seed >> 60) + pair.y;
    }
    kernel void reverse(global uchar* data, local uchar* tile) {
      tile[get_local_id(0)] = data[get_global_id(0)];
      barrier(CLK_LOCAL_MEM_FENCE);
      data[get_global_id(0)] = tile[get_local_size(0) - 1 - get_local_id(0)];
    }
    kernel void shared(global int* p) { p[0] = 1; }
    kernel void overlapping(global int* a, read_only image1d_buffer_t b) {
      a[0] = read_imagei(b, 1).x;
    }
    kernel void huge(global int* p) { p[0] = 1; }
    """
    program = cl.Program(context, source).build(["-I", headers, "-DGAIN=3", "-D", "SPARE=1.5f"])
    blend, reverse = program.blend, program.reverse
    n = 1 << 18
    x = upload(context, np.arange(n, dtype=np.float32), FLAGS.HOST_NO_ACCESS)
    y = upload(context, np.zeros(n + 8, np.float32))
    data = upload(context, np.arange(n).astype(np.uint8))
    scalars = np.float32(0.1), np.uint64(2**64 - 1), np.array([1, 2], np.float32)
    blend(queue, (16,), None, x, y, *scalars)
    for _ in range(3000):
        blend(queue, (n,), None, x, y, *scalars, global_offset=(8,))
    for _ in range(500):
        reverse(queue, (n,), (16,), data, cl.LocalMemory(16))

    svm = cl.SVM(cl.csvm_empty(context, 4, np.int32))
    program.shared(queue, (1,), None, svm)
    small, large = upload(context, np.zeros(1024, np.int32)), cl.Buffer(context, 0, 9 << 20)
    form = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.SIGNED_INT32)
    image = cl.create_image(context, 0, form, (4,), buffer=small)
    program.overlapping(queue, (1,), None, small, image)
    program.huge(queue, (1,), None, large)
    print(digest(queue, y), digest(queue, data))


MIXED = """
#include "gain.h"
typedef struct { short side; float weights[3]; } Style;
kernel void mixed(read_only image2d_t picture, write_only image2d_t canvas, sampler_t how,
                  global const float* a, global const float* also_a, global float* sums,
                  global const float* sums_before, global const int* absent,
                  float3 tint, Style style) {
  const int2 at = (int2)(get_global_id(0), get_global_id(1));
  const int k = at.y * get_global_size(0) + at.x;
  const float4 seen = read_imagef(picture, how, (float2)(at.x + style.side, at.y));
  write_imagef(canvas, at, seen.x * tint.z + seen.w * style.weights[2]);
  sums[k] = sums_before[k] + GAIN * a[k] * also_a[k] + (absent ? absent[0] : 0);
}
"""


def mixed(how, cache):
    """A kernel with every kind of argument, from source, from a cached binary or from a link."""
    context, queue = open_queue()
    source = MIXED.replace('#include "gain.h"', "#define GAIN 3")
    if how == "linked":
        header = cl.Program(context, "#define GAIN gain()\nfloat gain(void);")
        parts = [
            cl.Program(context, MIXED).compile(headers=[("gain.h", header)]),
            cl.Program(context, "float gain(void) { return 3; }").compile(),
        ]
        program = cl.link_program(context, parts)
    else:
        if not Path(cache).exists():
            Path(cache).write_bytes(cl.Program(context, source).build().binaries[0])
        program = cl.Program(context, context.devices, [Path(cache).read_bytes()]).build()
    random = np.random.default_rng(0)
    form = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNORM_INT8)
    pixels = random.integers(0, 256, (16, 24, 4), np.uint8)
    picture = cl.create_image(context, FLAGS.COPY_HOST_PTR, form, (24, 16), hostbuf=pixels)
    canvas = cl.create_image(
        context, 0, cl.ImageFormat(cl.channel_order.R, cl.channel_type.FLOAT), (24, 17)
    )
    sampler = cl.Sampler(context, False, cl.addressing_mode.CLAMP_TO_EDGE, cl.filter_mode.NEAREST)
    a, sums = (upload(context, random.random(1024, np.float32)) for _ in range(2))
    style = np.array((2, (1, 2, 0.5)), np.dtype([("side", "i2"), ("weights", "3f4")], align=True))
    arguments = picture, canvas, sampler, a, a.get_sub_region(1024, 2048), sums, sums, None
    program.mixed(queue, (24, 16), None, *arguments, np.array([1, 2, 0.25, 0], np.float32), style)
    painted = np.empty((16, 24), np.float32)
    cl.enqueue_copy(queue, painted, canvas, origin=(0, 0), region=(24, 16))
    np.save(Path(cache).with_suffix(".npy"), painted)
    print(digest(queue, sums))


def shipped(binary, *notes):
    """Runs a binary whose source it never has, while it holds the text of some files."""
    context, queue = open_queue()
    notes = [Path(note).read_text() for note in notes]
    program = cl.Program(context, context.devices, [Path(binary).read_bytes()]).build()
    a, total = (upload(context, np.arange(8, dtype=np.int32)) for _ in range(2))
    program.add(queue, (8,), None, a, total)
    print(digest(queue, total))


def maps(binary, path):
    """The same beside a large mapping that it never reads. Prints its peak memory in MiB."""
    with Path(path).open("w+b") as file:
        file.truncate(700 << 20)
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY):
            shipped(binary)
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10)


def build(source, binary):
    context, _ = open_queue()
    Path(binary).write_bytes(cl.Program(context, source).build().binaries[0])


def arena(folder):
    """Sub-buffers of two types that overlap, and images that are on a buffer or read_write."""
    context, queue = open_queue()
    source = """typedef global int* const fixed;
    kernel void carve(global const float* const late, global float* early,
                      fixed middle, global const float* again,
                      read_only image1d_buffer_t line, read_write image2d_t both) {
      const int k = get_global_id(0) - 4;
      early[256 + k] = 2 * late[k] + read_imagef(line, 70000 + k).y;
      middle[k] = 1000 * (late[k] + again[k + 64]);
      write_imagef(both, (int2)(k, 0), read_imagef(both, (int2)(k, 0)) + k);
    }"""
    carve = cl.Program(context, source).build("-cl-std=CL3.0").carve
    random = np.random.default_rng(0)
    whole = upload(context, random.random(768, np.float32))
    late, early, middle = (
        whole.get_sub_region(*at) for at in ((1024, 1024), (0, 1536), (1792, 1280))
    )
    form = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
    pixels = upload(context, random.random((70100, 4), np.float32))  # Wider than a plain image.
    line = cl.create_image(context, 0, form, (70100,), buffer=pixels)
    painted = random.random((2, 64, 4), np.float32)
    both = cl.create_image(context, FLAGS.COPY_HOST_PTR, form, (64, 2), hostbuf=painted)
    carve(queue, (64,), None, late, early, middle, late, line, both, global_offset=(4,))
    cl.enqueue_copy(queue, painted, both, origin=(0, 0), region=(64, 2))
    np.save(Path(folder, "both.npy"), painted)
    print(digest(queue, whole))


def windows():
    """Scalars that are valid only together, and one that changes late. Prints each result."""
    context, queue = open_queue()
    source = """#if 1
    typedef float real;
    #else
    typedef double real;
    #endif
    kernel void window(global const float* x, global const float* weights, global float* y,
                       int first, int count, real gain, float3 tint, ulong seed, int same) {
      const int k = get_global_id(0);
      y[k] = x[first + k % count] * weights[k] * gain + tint.z + (seed >> 62) + same;
    }"""
    window = cl.Program(context, source).build().window
    random = np.random.default_rng(0)
    weights, y = (upload(context, random.random(256, np.float32)) for _ in range(2))
    for step in range(50):
        x = upload(context, random.random(1 << 14, np.float32))
        first = np.int32(step % 2 * 16000)
        gain, tint = np.float32(1 if step < 41 else -3), np.float32([1, 2, step, np.nan])
        scalars = first, (1 << 14) - first, gain, tint, np.uint64(2**64 - 1 - step), np.int32(7)
        window(queue, (256,), (16,), x, weights, y, *scalars)
        print(digest(queue, y))


def drifts(how):
    """A scalar that varies in a way that the first few captures do not show."""
    context, queue = open_queue()
    source = "kernel void bump(global float* y, int n) { y[get_global_id(0)] += n; }"
    bump = cl.Program(context, source).build().bump
    random = np.random.default_rng(0)
    for step in range(30):
        size, n = {
            "warms": (256 + (step == 0), 1 + step),
            "pauses": (256, 1 if step < 5 else step - 5),
            "grows": (256 + step, 1 + step),
        }[how]
        y = upload(context, random.random(size, np.float32))
        bump(queue, (256,), (16,), y, np.int32(n))
        digest(queue, y)


def busy():
    """Threads, contexts, queues, events and errors. It prints all that it can see of them."""
    lines = {}

    def work(index, context, program):
        out_of_order = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
        profiling = cl.command_queue_properties.PROFILING_ENABLE
        queue = cl.CommandQueue(context, properties=[0, out_of_order, profiling, 0][index])
        add = cl.Kernel(program, "add")
        launch = partial(cl.enqueue_nd_range_kernel, queue, add)
        errors = [error_of(lambda: launch(GRID, None))]
        a = upload(context, np.arange(np.prod(GRID), dtype=np.int32) + index)
        total = upload(context, np.zeros(np.prod(GRID), np.int32))
        add.set_args(a, total)
        errors += [error_of(lambda: launch(GRID, (4, 1))), error_of(lambda: add.set_arg(2, a))]
        # Nothing can run until all is queued, so a capture that waited would hang.
        event = gate = cl.UserEvent(context)
        for _ in range(300):
            event = launch(GRID, None, wait_for=[event])
        gate.set_status(cl.command_execution_status.COMPLETE)
        event.wait()
        errors += [error_of(lambda: event.profile.end), error_of(lambda: gate.profile.end)]
        seen = event.command_type, event.command_queue == queue, queue.properties
        lines[index] = errors, seen, queue.properties_array, digest(queue, total)

    contexts = [open_queue()[0] for _ in range(2)]
    programs = [cl.Program(context, SOURCE).build() for context in contexts]
    threads = [
        threading.Thread(target=work, args=(k, contexts[k % 2], programs[k % 2])) for k in range(4)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    print(*(lines[k] for k in range(4)), sep="\n")


def loop():
    """For each line of input, launches `add` that often, and says whether the sums are right."""
    context, queue = open_queue()
    program = cl.Program(context, SOURCE).build()
    add, scale_by_group = program.add, program.scale_by_group
    values = np.arange(np.prod(GRID), dtype=np.int32)
    a, total, zeros, scaled = (upload(context, k * values) for k in (1, 0, 0, 0))
    count = 0
    for line in sys.stdin:
        for _ in range(int(line)):
            add(queue, GRID, None, a, total)
            # On these zeros, any work-group size would pass a check.
            scale_by_group(queue, (6,), None, zeros, scaled)
        add(queue, GRID, (2, 1), a, total)
        count += int(line) + 1
        got = np.empty_like(values)
        cl.enqueue_copy(queue, got, total)
        print("right" if (got == count * values).all() else "wrong", flush=True)


def never_blocks():
    """Only polls. Once it launches under a lock for which a callback holds up the driver."""
    context, queue = open_queue()
    add = cl.Program(context, SOURCE).build().add
    values = np.arange(9 << 18, dtype=np.int32)  # More than the layer reads at once.
    launch = partial(add, queue, GRID, None, upload(context, values), upload(context, 2 * values))
    complete = cl.command_execution_status.COMPLETE
    lock, entered = threading.Lock(), threading.Event()

    @ctypes.CFUNCTYPE(None)
    def callback():
        entered.set()
        with lock:
            pass

    with lock:
        gate = cl.UserEvent(context)
        first = ctypes.c_void_p((event := launch(wait_for=[gate])).int_ptr)
        ctypes.CDLL("libOpenCL.so.1").clSetEventCallback(first, complete, callback, None)
        gate.set_status(complete)
        entered.wait()
        launch()
    for _ in range(1100):
        event = launch()
        while event.command_execution_status != complete:
            os.sched_yield()
    os._exit(0)


def few_and_slow(manner):
    """Too few launches and work-items to be hot by their number."""
    context, queue = open_queue()
    source = """kernel void slow(global uint* x) {
      uint value = x[get_global_id(0)];
      for (int k = 0; k < 20000000; ++k) value = value * value + k;
      x[get_global_id(0)] = value;
    }"""
    slow, x = cl.Program(context, source).build().slow, upload(context, np.ones(2, np.uint32))
    for _ in range(8):
        event = slow(queue, (2,), None, x)
        queue.flush()
        while manner == "polls" and event.command_execution_status > 0:
            os.sched_yield()
        event.wait()


def many():
    """More hot launches than one run registers, all ready to be captured at once."""
    context, queue = open_queue()
    add = cl.Program(context, SOURCE).build().add
    a, total = (upload(context, np.zeros(64, np.int32)) for _ in range(2))
    add.set_args(a, total)
    for _ in range(1001):
        for size in range(2, 38):
            cl.enqueue_nd_range_kernel(queue, add, (size,), None)
    queue.finish()


def wakes_up(manner, quiet_count, count):
    """Its input is zeros for the first launches. It waits for each launch, or only at its end."""
    context, queue = open_queue()
    source = """kernel void pairs(global const int* x, global int* y) {
      y[get_global_id(0)] = x[get_global_id(0)] + x[get_global_id(0) + 1];
    }"""
    pairs = cl.Program(context, source).build().pairs
    x, y = (upload(context, np.zeros(7, np.int32)) for _ in range(2))
    values = upload(context, np.arange(1, 8, dtype=np.int32))
    gate = cl.UserEvent(context)
    if manner == "at_end":
        cl.enqueue_marker(queue, wait_for=[gate])
    for step in range(int(count)):
        if step == int(quiet_count):
            cl.enqueue_copy(queue, x, values)
        event = pairs(queue, (6,), None, x, y)
        if manner == "each":
            event.wait()
    gate.set_status(cl.command_execution_status.COMPLETE)
    print(digest(queue, y))


def generates(folder):
    """Builds one source twice, around a header that it rewrites, before it launches either."""
    context, queue = open_queue()
    source = 'kernel void made(global int* y) {\n#include "body.h"\n}'
    kernels = []
    for body in "y[get_global_id(0)] += 1;", "y[get_global_id(0)] = get_local_size(0);":
        Path(folder, "body.h").write_text(body)
        kernels.append(cl.Program(context, source).build(["-I", folder], cache_dir=False).made)
    Path(folder, "body.h").unlink()
    y = upload(context, np.zeros(6, np.int32))
    for kernel in [kernels[0]] * 1100 + [kernels[1]]:
        kernel(queue, (6,), None, y)
    print(digest(queue, y))


def blas():
    """Hands PyOpenCL's queue to a library that links the system's loader."""
    clblast = ctypes.CDLL("libclblast.so.1")
    context, queue = open_queue()
    x = upload(context, np.arange(100, dtype=np.float32))
    size, handle = ctypes.c_size_t, ctypes.c_void_p
    vector = size(100), ctypes.c_float(2.5), handle(x.int_ptr), size(0), size(1)
    print(
        clblast.CLBlastSscal(*vector, ctypes.byref(handle(queue.int_ptr)), None), digest(queue, x)
    )


def arrays():
    """First loads and unloads the system's loader, as a program that probes for OpenCL does."""
    loader = ctypes.CDLL("libOpenCL.so.1")
    loader.clGetPlatformIDs(0, None, ctypes.byref(ctypes.c_uint()))
    _ctypes.dlclose(loader._handle)
    _, queue = open_queue()
    x = pyopencl.array.to_device(queue, np.arange(1000, dtype=np.complex64))
    print((x * x.copy()).get().sum())


def opens(name):
    """Looks its functions up in a loader that it opens by name."""
    loader, handle = ctypes.CDLL(name), ctypes.c_void_p

    def create(kind, *arguments):
        function = loader["clCreate" + kind]
        function.restype = handle
        return handle(function(*arguments, None))

    platform, device = handle(), handle()
    loader.clGetPlatformIDs(1, ctypes.byref(platform), None)
    loader.clGetDeviceIDs(platform, ctypes.c_uint64(1), 1, ctypes.byref(device), None)
    context = create("Context", None, 1, ctypes.byref(device), None, None)
    queue = create("CommandQueue", context, device, ctypes.c_uint64(0))
    source = ctypes.c_char_p(b"kernel void idle() {}")
    program = create("ProgramWithSource", context, 1, ctypes.byref(source), None)
    loader.clBuildProgram(program, 0, None, b"", None, None)
    loader.clEnqueueTask(queue, create("Kernel", program, b"idle"), 0, None, None)
    print(loader.clFinish(queue))


globals()[sys.argv[1]](*sys.argv[2:])
