"""The aligners and decoders that a Python user would pick instead, on one thread.

The benchmark sends a line `task rows cols number...` and the float32 cells on standard input. Each
peer answers with a line of its name, best time and total, and an empty line ends the task.
"""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import hirschberg_viterbi
import librosa
import numba
import numpy as np
import torch
from hmmlearn import _hmmc
from monotonic_alignment_search.core import maximum_path_c
from numpy.typing import NDArray

# It prints a greeting, which the benchmark would take for an answer.
with contextlib.redirect_stdout(sys.stderr):
    import dtw

Array = NDArray[Any]
TURN_SECONDS = 0.4
LONG_RUN_SECONDS = 10.0


class Peer(NamedTuple):
    name: str
    solve: Callable[[], Any]
    """The part that is timed."""
    total: Callable[[Any], float]
    """Scores its path in float64."""
    reset: Callable[[], None] = lambda: None
    """Restores what `solve` overwrites."""


def ctc(task: str, log_probs: Array, tokens: list[int]) -> Iterator[Peer]:
    """`log_probs` is frames x vocabulary, and the blank is 0."""
    labels = np.zeros(2 * len(tokens) + 1, np.int64)
    labels[1::2] = tokens
    emissions, targets = torch.from_numpy(log_probs), torch.tensor(tokens, dtype=torch.int32)

    def total(states: Any) -> float:
        on_path = log_probs[np.arange(len(log_probs)), labels[states.numpy()]]
        return float(on_path.sum(dtype=np.float64))

    exact = ("hirschberg-viterbi", hirschberg_viterbi.raw_hirschberg_viterbi)
    plain = ("hirschberg-viterbi's plain Viterbi", hirschberg_viterbi.raw_viterbi)
    pruned = ("its pruned function", hirschberg_viterbi.raw_pruned_hirschberg_viterbi)
    functions = {"ctc": [exact, plain], "ctc-exact": [exact], "ctc-pruned": [pruned]}
    for name, function in functions[task]:
        yield Peer(name, partial(function, emissions, targets), total)


def pitch(scores: Array, reach: int) -> Iterator[Peer]:
    """`scores` is bins x frames. As in CREPE, a step of d bins has the weight `reach + 1 - |d|`.

    A transition matrix divides each bin's weights by their sum. For a table of steps, the log of
    that sum has been taken off the bin's scores instead, in every frame but the last.
    """
    bins = np.arange(len(scores))
    weights = np.maximum(reach + 1 - np.abs(bins[:, None] - bins), 0)
    sums = weights.sum(axis=1, keepdims=True)
    probs = np.exp(scores)
    probs[:, :-1] *= sums
    probs, transition = probs.clip(max=1), weights / sums

    def total(path: Array) -> float:
        cells = scores[path, np.arange(len(path))].sum(dtype=np.float64)
        return float(cells + np.log(weights[path[:-1], path[1:]]).sum())

    yield Peer(
        "librosa, banded",
        lambda: librosa.sequence.viterbi(probs, transition, transition_min_prob=1e-9),
        total,
    )


def monotonic(scores: Array) -> Iterator[Peer]:
    """`scores` is tokens x frames. The Cython core sums in place, and marks the path with ones."""
    sums, marks = scores[None].copy(), np.zeros((1, *scores.shape), np.int32)
    tokens, frames = (np.array([size], np.int32) for size in scores.shape)

    def reset() -> None:
        sums[0], marks[0] = scores, 0

    yield Peer(
        "monotonic-alignment-search",
        lambda: maximum_path_c(marks, sums, tokens, frames),
        lambda _: float(scores[marks[0] == 1].sum(dtype=np.float64)),
        reset,
    )


def hmm(cells: Array) -> Iterator[Peer]:
    """`cells` is a square of log transitions, and below it frames x states."""
    states = cells.shape[1]
    log_transitions, scores = np.split(cells.astype(np.float64), [states])
    transitions, probs = np.exp(log_transitions), np.exp(scores.T)
    starts = np.full(states, 1 / states)

    def total(path: Array) -> float:
        steps = log_transitions[path[:-1], path[1:]].sum()
        return float(scores[np.arange(len(path)), path].sum() + steps)

    least = transitions[transitions > 0].min() / 2
    yield Peer(
        "librosa",
        lambda: librosa.sequence.viterbi(probs, transitions, transition_min_prob=least),
        total,
    )
    yield Peer("hmmlearn", lambda: _hmmc.viterbi(starts, transitions, scores)[1], total)


@numba.njit
def warp_by_loop(distances: Array) -> float:
    """A table of sums and one of steps, then the walk back, as in Whisper. Returns the total.

    It goes along the rows, which on large grids is much quicker than Whisper's order.
    """
    rows, cols = distances.shape
    sums = np.full((rows + 1, cols + 1), np.inf, distances.dtype)
    steps = np.zeros((rows + 1, cols + 1), np.int8)
    sums[0, 0] = 0
    for row in range(1, rows + 1):
        for col in range(1, cols + 1):
            corner, above, left = sums[row - 1, col - 1], sums[row - 1, col], sums[row, col - 1]
            if corner <= above and corner <= left:
                best, step = corner, 0
            elif above <= left:
                best, step = above, 1
            else:
                best, step = left, 2
            sums[row, col] = best + distances[row - 1, col - 1]
            steps[row, col] = step
    total, row, col = 0.0, rows, cols
    while row > 0:
        total += distances[row - 1, col - 1]
        row, col = row - (steps[row, col] != 2), col - (steps[row, col] != 1)
    return total


def warp(distances: Array) -> Iterator[Peer]:
    def total(rows: Array, cols: Array) -> float:
        return float(distances[rows, cols].sum(dtype=np.float64))

    yield Peer("a numba loop", lambda: warp_by_loop(distances), float)
    yield Peer("librosa", lambda: librosa.sequence.dtw(C=distances)[1], lambda path: total(*path.T))
    wide = distances.astype(np.float64)
    yield Peer(
        "dtw-python",
        lambda: dtw.dtw(wide, step_pattern="symmetric1"),
        lambda found: total(found.index1, found.index2),
    )


def other_warps(task: str, distances: Array) -> Iterator[Peer]:
    if task == "double-diagonal":
        yield Peer("dtw-python", lambda: dtw.dtw(distances).distance, float)
        return
    subsequence = task == "subsequence"
    steps = None if subsequence else np.array([[0, 1], [1, 0]])
    yield Peer(
        "librosa",
        lambda: librosa.sequence.dtw(C=distances, step_sizes_sigma=steps, subseq=subsequence)[0],
        lambda sums: float(sums[-1].min() if subsequence else sums[-1, -1]),
    )


def peers(task: str, grid: Array, numbers: list[int]) -> Iterator[Peer]:
    if task.startswith("ctc"):
        yield from ctc(task, grid, numbers)
    if task == "hmm":
        yield from hmm(grid)
    if task == "warp":
        yield from warp(grid.astype(f"float{numbers[0]}"))
    if task in ("no-diagonal", "double-diagonal", "subsequence"):
        yield from other_warps(task, grid.astype(np.float64))
    if task == "pitch":
        yield from pitch(grid, *numbers)
    if task == "monotonic":
        yield from monotonic(grid)


def best_time(peer: Peer) -> tuple[float, Any]:
    """Repeats for one turn after the first run, which may compile. A long run is the only one."""
    times: list[float] = []
    while len(times) < 2 or sum(times[1:]) < TURN_SECONDS:
        peer.reset()
        began = time.perf_counter()
        result = peer.solve()
        times.append(time.perf_counter() - began)
        if times[0] > LONG_RUN_SECONDS:
            break
    return min(times), result


def main() -> None:
    torch.set_num_threads(1)
    while line := sys.stdin.buffer.readline():
        task, *fields = line.decode().split()
        rows, cols, *numbers = map(int, fields)
        cells = sys.stdin.buffer.read(4 * rows * cols)
        grid = np.frombuffer(cells, np.float32).reshape(rows, cols).copy()
        for peer in peers(task, grid, numbers):
            seconds, result = best_time(peer)
            print(peer.name, seconds, repr(peer.total(result)), sep="\t")
        print(flush=True)


if __name__ == "__main__":
    main()
