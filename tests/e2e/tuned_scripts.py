"""A small kernel for `hone.tune`, whose MODE picks a right or a wrong way."""

import numpy as np

import hone

N = 256
RIGHT, ALSO_RIGHT, OFF_BY_ONE, IGNORES_ALPHA, UNBUILDABLE, RIGHT_ONLY_FOR_SMALL_VALUES = range(6)
SCALE = """
kernel void scale(global const float* x, global float* y, float alpha, int n) {
  const int k = get_global_id(0);
  if (k >= n - (MODE == 2)) return;
#if MODE == 4
  no such thing;
#endif
  y[k] = (MODE == 3 ? 2.0f : alpha) * (MODE == 5 ? min(x[k], 10.0f) : x[k]);
}
"""


def numbers(shape=N, seed=0):
    return np.random.default_rng(seed).uniform(1, 2, shape).astype("f4")


def tune_scale(modes=(RIGHT, ALSO_RIGHT), x=None, **options):
    x = numbers() if x is None else x
    defaults = {"answer": lambda x, alpha: alpha * x, "global_size": "n", "progress": False}
    arguments = options.pop("arguments", {"x": x, "alpha": 2, "n": x.size})
    return hone.tune(SCALE, arguments, **{"params": {"MODE": modes}} | defaults | options)


def statuses(kernel):
    return {row["MODE"]: row["status"] for row in kernel.trials}
