"""The aligners and decoders that a Python user would pick instead of a trellis, on one thread.

The benchmark sends a line `task rows cols number...` and the float32 cells on standard input. Each
peer answers with a line of its name, best time and total, and an empty line ends the task.
"""

import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import hirschberg_viterbi
import librosa
import numpy as np
import torch
from monotonic_alignment_search.core import maximum_path_c
from numpy.typing import NDArray

Array = NDArray[Any]
TURN_SECONDS = 0.4


class Peer(NamedTuple):
    name: str
    solve: Callable[[], Any]
    """The part that is timed."""
    total: Callable[[Any], float]
    """Scores its path in float64."""
    reset: Callable[[], None] = lambda: None
    """Restores what `solve` overwrites."""


def ctc(log_probs: Array, tokens: list[int]) -> Iterator[Peer]:
    """`log_probs` is frames x vocabulary, and the blank is 0."""
    labels = np.zeros(2 * len(tokens) + 1, np.int64)
    labels[1::2] = tokens
    emissions, targets = torch.from_numpy(log_probs), torch.tensor(tokens, dtype=torch.int32)

    def total(states: Any) -> float:
        on_path = log_probs[np.arange(len(log_probs)), labels[states.numpy()]]
        return float(on_path.sum(dtype=np.float64))

    yield Peer(
        "hirschberg-viterbi",
        lambda: hirschberg_viterbi.raw_hirschberg_viterbi(emissions, targets),
        total,
    )
    yield Peer(
        "hirschberg-viterbi's plain Viterbi",
        lambda: hirschberg_viterbi.raw_viterbi(emissions, targets),
        total,
    )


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


def peers(task: str, grid: Array, numbers: list[int]) -> Iterator[Peer]:
    if task == "ctc":
        yield from ctc(grid, numbers)
    if task == "pitch":
        yield from pitch(grid, *numbers)
    if task == "monotonic":
        yield from monotonic(grid)


def best_time(peer: Peer) -> tuple[float, Any]:
    """Repeats for one turn after the first run, which may compile."""
    times: list[float] = []
    while len(times) < 2 or sum(times[1:]) < TURN_SECONDS:
        peer.reset()
        began = time.perf_counter()
        result = peer.solve()
        times.append(time.perf_counter() - began)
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
