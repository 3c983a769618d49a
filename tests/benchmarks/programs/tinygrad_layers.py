"""A product, a softmax and a convolution in tinygrad. Prints a digest."""

import hashlib

import numpy as np
from tinygrad import Tensor

random = np.random.default_rng(0)
for _ in range(3):
    shapes = (128, 128), (128, 128), (2, 8, 32, 32), (8, 8, 3, 3)
    a, b, x, weights = (Tensor(random.random(shape, np.float32), device="CL") for shape in shapes)
    results = (a @ b).softmax(), x.conv2d(weights).relu()
    print(hashlib.sha1(b"".join(result.numpy().tobytes() for result in results)).hexdigest())
