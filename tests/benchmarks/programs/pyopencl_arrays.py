"""Random numbers, arithmetic, sums and a scan through PyOpenCL's arrays. Prints a digest."""

import hashlib
from typing import Any

import numpy as np
import pyopencl
import pyopencl.array
import pyopencl.clmath
import pyopencl.clrandom

cl: Any = pyopencl  # Few of these functions have annotations.

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
generator = cl.clrandom.PhiloxGenerator(queue.context, seed=1)
for step in range(3):
    x = generator.uniform(queue, 1 << 18, np.float32)
    y = cl.clmath.exp(x) * (2 + step) + x
    counts = (x * 1000).astype(np.int32)
    results = cl.array.sum(counts), cl.array.cumsum(counts), cl.array.max(y), y
    print(hashlib.sha1(b"".join(result.get().tobytes() for result in results)).hexdigest())
