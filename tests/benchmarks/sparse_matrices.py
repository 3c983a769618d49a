"""Square sparse matrices of six kinds in CSR form, each with at least the non-zeros asked for."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from harness import Json

MEAN_ROW = 16


def _csr(lengths: Any, columns: Any) -> Json:
    return {
        "row_start": np.r_[0, np.cumsum(lengths)].astype(np.int32),
        "column": columns.astype(np.int32),
        "value": np.random.default_rng(1).uniform(-1, 1, columns.size).astype(np.float32),
    }


def _stencil(nonzeros: int, dimensions: int) -> Json:
    """Each cell of a grid with its nearest neighbours."""
    side = math.ceil((nonzeros / (2 * dimensions + 1)) ** (1 / dimensions)) + 1
    cells = np.arange(side**dimensions)[:, None]
    strides = side ** np.arange(dimensions)
    places = cells // strides % side
    present = np.hstack([places[:, ::-1] > 0, cells >= 0, places < side - 1])
    return _csr(present.sum(axis=1), (cells + np.r_[-strides[::-1], 0, strides])[present])


def _banded(nonzeros: int) -> Json:
    rows = nonzeros // (2 * MEAN_ROW + 1) + MEAN_ROW
    columns = np.arange(rows)[:, None] + np.arange(-MEAN_ROW, MEAN_ROW + 1)
    present = (columns >= 0) & (columns < rows)
    return _csr(present.sum(axis=1), columns[present])


def _scattered(lengths: Any) -> Json:
    """A row of length n has one random column in each n-th of the matrix."""
    rows = lengths.size
    own = np.repeat(lengths, lengths)
    place = np.arange(own.size) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    low, high = place * rows // own, (place + 1) * rows // own
    return _csr(lengths, np.random.default_rng(2).integers(low, high))


def _uniform(nonzeros: int) -> Json:
    return _scattered(np.full(nonzeros // MEAN_ROW + 1, MEAN_ROW))


def _power_law(nonzeros: int) -> Json:
    rows = nonzeros // MEAN_ROW
    weights = np.minimum(np.random.default_rng(3).pareto(1.2, rows) + 1, rows / MEAN_ROW)
    return _scattered(np.minimum(np.ceil(weights * nonzeros / weights.sum()), rows).astype(int))


def _dense_rows(nonzeros: int) -> Json:
    """Four full rows hold a third of the entries."""
    rows = nonzeros // 12 + 3
    lengths = np.full(rows, 8)
    lengths[np.arange(1, 5) * rows // 5] = rows
    return _scattered(lengths)


MATRICES: dict[str, Callable[[int], Json]] = {
    "2-D stencil": lambda nonzeros: _stencil(nonzeros, 2),
    "3-D stencil": lambda nonzeros: _stencil(nonzeros, 3),
    "banded": _banded,
    "uniform": _uniform,
    "power-law": _power_law,
    "dense rows": _dense_rows,
}
