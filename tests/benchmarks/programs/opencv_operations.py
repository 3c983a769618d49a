"""Runs one group of OpenCV's operations on three generated frames, and prints a digest of each."""

import hashlib
import sys
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

Image = Any  # A cv2.UMat.


def frame(step: int) -> Image:
    """Smooth blobs with some noise, which move with the step."""
    random = np.random.default_rng(0)
    blobs = cv2.resize(random.random((32, 42, 3), np.float32), (672, 512), None, 0, 0, 2)
    noisy = blobs[step : step + 480, 2 * step : 2 * step + 640] * 230
    noisy = noisy + random.normal(10, 4, noisy.shape)
    return cv2.UMat(noisy.clip(0, 255).astype(np.uint8))


def filters(colour: Image, grey: Image, step: int) -> list[Image]:
    blurred = cv2.GaussianBlur(grey, (7, 7), 1.5)
    return [
        cv2.resize(colour, (400, 300)),
        cv2.Sobel(blurred, cv2.CV_32F, 1, 0),
        cv2.warpAffine(colour, np.array([[1, 0.1, step], [0.1, 1, 2]]), (640, 480)),
        cv2.erode(grey, np.ones((3, 3), np.uint8)),
        cv2.medianBlur(grey, 5),
        cv2.add(grey, blurred),
        cv2.equalizeHist(grey),
    ]


def canny(colour: Image, grey: Image, step: int) -> list[Image]:
    return [*filters(colour, grey, step), cv2.Canny(cv2.GaussianBlur(grey, (7, 7), 1.5), 20, 60)]


def noise(colour: Image, grey: Image, step: int) -> list[Image]:
    """The same on noise, in which Canny finds edges everywhere."""
    speckled = cv2.UMat(np.random.default_rng(step).integers(0, 256, (480, 640), np.uint8))
    edges = cv2.Canny(cv2.GaussianBlur(speckled, (7, 7), 1.5), 5, 20)
    return [*filters(colour, grey, step), edges]


def photos(colour: Image, grey: Image, step: int) -> list[Image]:
    turn = np.array([[1, 0.1, step], [0, 1, 2], [1e-4, 0, 1]])
    return [
        cv2.bilateralFilter(grey, 7, 30, 5),
        cv2.boxFilter(colour, -1, (9, 9)),
        cv2.filter2D(colour, -1, np.arange(25, dtype=np.float32).reshape(5, 5) / 300),
        cv2.Laplacian(grey, cv2.CV_16S, ksize=3),
        cv2.pyrUp(cv2.pyrDown(colour)),
        cv2.warpPerspective(colour, turn, (640, 480)),
        cv2.cvtColor(colour, cv2.COLOR_BGR2Lab),
        cv2.cvtColor(colour, cv2.COLOR_BGR2HSV),
        cv2.createCLAHE().apply(grey),
        cv2.threshold(grey, 100 + step, 255, cv2.THRESH_BINARY)[1],
        cv2.addWeighted(colour, 0.3 + step / 10, cv2.flip(colour, 1), 0.4, 0),
        cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)),
    ]


def analysis(colour: Image, grey: Image, step: int) -> list[Image]:
    real = cv2.multiply(grey, 1 / 255, dtype=cv2.CV_32F)
    square = cv2.UMat(real, [0, 256], [step, 256 + step])
    return [
        cv2.dft(real, flags=cv2.DFT_COMPLEX_OUTPUT),
        cv2.gemm(square, square, 1, None, 0),
        cv2.integral(grey),
        cv2.cornerHarris(grey, 3, 3, 0.04),
        cv2.matchTemplate(grey, cv2.UMat(grey, [8, 20], [8, 20]), cv2.TM_SQDIFF),
        cv2.normalize(real, None, 0, 9, cv2.NORM_MINMAX),
        cv2.transpose(colour),
        cv2.reduce(real, 1, cv2.REDUCE_SUM),
        cv2.UMat(np.array([*cv2.sumElems(colour), cv2.norm(real), cv2.countNonZero(grey)])),
    ]


def motion(colour: Image, grey: Image, step: int) -> list[Image]:
    first, second = (cv2.UMat(grey, [k, 240 + k], [k, 320 + k]) for k in (0, 2))
    return [cv2.calcOpticalFlowFarneback(first, second, None, 0.5, 2, 13, 3, 5, 1.1, 0)]


GROUPS: dict[str, Callable[[Image, Image, int], list[Image]]] = {
    group.__name__: group for group in (filters, canny, noise, photos, analysis, motion)
}

for step in range(3):
    colour = frame(step)
    results = GROUPS[sys.argv[1]](colour, cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY), step)
    print(*(hashlib.sha1(result.get()).hexdigest()[:8] for result in results))
