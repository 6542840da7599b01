"""The numba loops that a Python user would write instead of calling gridpath."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

Array = NDArray[Any]
NEVER = 1 << 29


@njit(fastmath=True)
def lowest_seam(grid: Array, sums: Array) -> Array:
    """`sums` is a padded row of zeros, in the type to add in."""
    rows, cols = grid.shape
    sums, following = sums.copy(), sums.copy()
    moves = np.empty((rows, cols), np.uint8)
    for index in range(rows):
        row, move = grid[index], moves[index]
        for col in range(cols):
            left, middle = sums[col], sums[col + 1]
            least = min(left, middle, sums[col + 2])
            following[col + 1] = least + row[col]
            move[col] = 0 if left == least else 1 if middle == least else 2
        sums, following = following, sums
    seam = np.empty(rows, np.int64)
    at = np.int64(sums[1:-1].argmin())
    for index in range(rows - 1, -1, -1):
        seam[index] = at
        at += np.int64(moves[index, at]) - 1
    return seam


def padded_sums(cols: int, dtype: Any) -> Array:
    sums = np.zeros(cols + 2, dtype)
    sums[0] = sums[-1] = NEVER
    return sums


@njit(fastmath=True)
def lowest_total(grid: Array) -> float:
    cols = grid.shape[1]
    sums, following = np.full(cols + 2, float(NEVER)), np.full(cols + 2, float(NEVER))
    sums[1:-1] = 0
    for index in range(grid.shape[0]):
        row = grid[index]
        for col in range(cols):
            following[col + 1] = min(sums[col], sums[col + 1], sums[col + 2]) + row[col]
        sums, following = following, sums
    return float(sums.min())


@njit(fastmath=True)
def monotonic_paths(scores: Array) -> Array:
    """`scores` is items x tokens x frames. It skips the cells that no path can stand on."""
    items, tokens, frames = scores.shape
    paths = np.empty((items, frames), np.int64)
    sums = np.empty((frames + 1, tokens + 1))
    for item in range(items):
        sums[0], sums[:, 0] = -NEVER, -NEVER
        sums[0, 0] = 0
        for frame in range(frames):
            above, here = sums[frame], sums[frame + 1]
            first, end = max(0, tokens + frame - frames), min(tokens, frame + 1)
            for token in range(first, end):
                here[token + 1] = max(above[token], above[token + 1]) + scores[item, token, frame]
            here[end + 1 : end + 2] = -NEVER
        token = tokens - 1
        for frame in range(frames - 1, -1, -1):
            paths[item, frame] = token
            token -= sums[frame, token] > sums[frame, token + 1]
    return paths
