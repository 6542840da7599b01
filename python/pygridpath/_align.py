"""The common uses of a trellis in speech, on arrays as speech code holds them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _options
from ._arrays import Array, to_array, to_grid
from ._batch import Job, local_run
from ._errors import JobError
from ._problems import Integers, Trellis
from ._solutions import Path, TrellisSolution

MONOTONIC = Trellis.monotonic()


def monotonic_align(
    scores: ArrayLike,
    token_lengths: ArrayLike | None = None,
    frame_lengths: ArrayLike | None = None,
    *,
    max_concurrency: int | None = None,
) -> Path:
    """Each frame's token, on the best path that visits every token in order.

    `scores` is tokens x frames, or a padded batch of those, whose items are solved side by side.
    The lengths give each item's size, and frames in the padding get -1. A `ValueError` says why an
    item has no alignment.

    >>> scores = np.array([[1, 0, 9, 0], [0, 0, 1, 0], [0, 9, 0, 1]])
    >>> gp.monotonic_align(scores)
    array([0, 0, 1, 2])
    >>> gp.monotonic_align([scores, scores], token_lengths=[3, 2], frame_lengths=[4, 3])
    array([[ 0,  0,  1,  2],
           [ 0,  0,  1, -1]])
    """
    items = Items(scores, "scores", "tokens x frames")
    count, most_tokens, most_frames = items.array.shape
    tokens = items.lengths("token_lengths", token_lengths, [most_tokens] * count)
    frames = items.lengths("frame_lengths", frame_lengths, [most_frames] * count)
    jobs = []
    for item, array in enumerate(items.array):
        if not 1 <= tokens[item] <= frames[item]:
            raise items.error(
                item,
                f"there are {tokens[item]} tokens and {frames[item]} frames, "
                "but an alignment needs at least one token, and a frame for each",
            )
        jobs.append(Job(MONOTONIC, array[: tokens[item], : frames[item]].T))

    aligned = np.full((count, most_frames), -1, np.int64)
    for item, states in items.solve(jobs, max_concurrency, log_probs=False):
        aligned[item, : frames[item]] = states
    return items.as_given(aligned)


def forced_align(
    log_probs: ArrayLike,
    targets: ArrayLike | Sequence[Integers],
    *,
    blank: int = 0,
    frame_lengths: ArrayLike | None = None,
    target_lengths: ArrayLike | None = None,
    max_concurrency: int | None = None,
) -> tuple[Path, NDArray[np.floating[Any]]]:
    """CTC alignment of `targets`: each frame's label, and that label's log probability there.

    `log_probs` is frames x vocabulary, or a padded batch of those with a list of targets for each.
    The lengths give each item's size, and frames in the padding get -1 and 0. A `ValueError` says
    why an item has no alignment.

    >>> log_probs = np.log([[0.1, 0.8, 0.1], [0.7, 0.2, 0.1], [0.1, 0.1, 0.8]])
    >>> labels, scores = gp.forced_align(log_probs, [1, 2])
    >>> labels, np.exp(scores).round(1)
    (array([1, 0, 2]), array([0.8, 0.7, 0.8]))
    """
    items = Items(log_probs, "log_probs", "frames x vocabulary")
    count, most_frames, vocabulary = items.array.shape
    given = _options.entries("targets", targets) if items.is_batch else [targets]
    lists = [_options.entries("an item's targets", tokens) for tokens in given]
    if len(lists) != count:
        raise JobError(f"log_probs has {count} items, but targets has {len(lists)}")
    frames = items.lengths("frame_lengths", frame_lengths, [most_frames] * count)
    lengths = items.lengths("target_lengths", target_lengths, [len(tokens) for tokens in lists])
    blank = _options.whole("blank", blank, -vocabulary, vocabulary - 1) % vocabulary

    problems = []
    for item in range(count):
        try:
            tokens = _options.wholes("targets", lists[item][: lengths[item]], most=vocabulary - 1)
            if blank in tokens:
                place = tokens.index(blank)
                raise JobError(
                    f"targets[{place}] is the blank; if it is padding, give target_lengths"
                )
            problems.append(Trellis.ctc(tokens, blank=blank))
        except JobError as error:
            raise items.error(item, error.message) from None
        repeats = sum(before == token for before, token in pairwise(tokens))
        if frames[item] < (needed := max(len(tokens) + repeats, 1)):
            raise items.error(
                item,
                f"{len(tokens)} targets with {repeats} repeats need at least {needed} frames, "
                f"but there are {frames[item]}",
            )
    jobs = [Job(problems[item], items.array[item, : frames[item]]) for item in range(count)]

    labels = np.full((count, most_frames), -1, np.int64)
    scores = np.zeros(labels.shape, np.result_type(items.array.dtype, np.float32))
    for item, states in items.solve(jobs, max_concurrency, log_probs=True):
        labels[item, : len(states)] = path = np.array(problems[item].state_cols)[states]
        scores[item, : len(states)] = items.array[item, np.arange(len(states)), path]
    return items.as_given(labels), items.as_given(scores)


def viterbi(
    log_probs: ArrayLike, log_transitions: ArrayLike, log_initial: ArrayLike | None = None
) -> Path:
    """A hidden Markov model's likeliest states.

    `log_probs` is frames x states, and `log_transitions[a, b]` scores the step from `a` to `b`.
    Without `log_initial`, all states are equally likely at first. A `ValueError` says why no
    sequence of states is possible.

    >>> gp.viterbi(np.log([[0.9, 0.1], [0.4, 0.6], [0.9, 0.1]]), np.log([[0.9, 0.1], [0.1, 0.9]]))
    array([0, 0, 0])
    """
    scores, steps = to_array(log_probs), to_array(log_transitions)
    model = _core.Problem.from_matrix(to_grid(steps, None))
    if scores.ndim != 2 or scores.shape[1] != len(steps):
        shape = scores.shape
        raise JobError(f"log_probs must be frames x {len(steps)} states, but has the shape {shape}")
    grid = checked_grid(scores, log_probs=True)
    if log_initial is not None:
        initial = to_array(log_initial)
        if initial.shape != (len(steps),):
            shape = initial.shape
            raise JobError(f"log_initial must have {len(steps)} entries, but has the shape {shape}")
        if len(steps) > 1 and initial.min() >= 0 and abs(initial.sum() - 1) <= 0.01:
            raise JobError(
                "log_initial holds probabilities, since it sums to 1; take the logarithm"
            )
        scores = scores.astype(np.result_type(scores, initial, np.float32))
        scores[:1] += initial
        grid = checked_grid(scores, log_probs=False)
    found = model.solve(grid, True)
    if isinstance(found, str):
        raise JobError(f"no sequence of states is possible: {found}")
    states: Path = found.states
    return states


def checked_grid(scores: Any, *, log_probs: bool) -> _core.Grid:
    if np.ma.isMaskedArray(scores) and scores.dtype.kind == "f":
        # A masked cell would otherwise become NaN.
        scores = scores.filled(-np.inf)
    grid = to_grid(scores, None)
    _core.check_scores(grid, log_probs)
    return grid


class Items:
    """One array or a padded batch, seen as a batch either way."""

    def __init__(self, given: ArrayLike, name: str, axes: str) -> None:
        array = to_array(given)
        if array.ndim not in (2, 3):
            shape = array.shape
            raise JobError(f"{name} must be {axes}, or a batch of those, but has the shape {shape}")
        self.is_batch = array.ndim == 3
        self.array = array if self.is_batch else array[None]

    def lengths(self, name: str, given: ArrayLike | None, padded: list[int]) -> list[int]:
        if given is None:
            return padded
        array = np.atleast_1d(to_array(given))
        if array.ndim != 1:
            raise JobError(
                f"{name} must have a number for each item, but has the shape {array.shape}"
            )
        if array.dtype.kind == "f" and array.size and array.max() <= 1:
            raise JobError(
                f"{name} has no float above 1, so they look like shares of the longest; "
                f"pass counts, such as np.rint({name} * {max(padded, default=0)}).astype(int)"
            )
        # The sum of a mask of floats is a float.
        lengths = [int(n) if n % 1 == 0 else n for n in array.tolist()]
        if len(lengths) != len(padded):
            raise JobError(f"{name} has {len(lengths)} entries, but there are {len(padded)} items")
        return [
            _options.whole(f"{name}[{item}]", length, most=padded[item])
            for item, length in enumerate(lengths)
        ]

    def solve(
        self, jobs: list[Job[TrellisSolution]], max_concurrency: int | None, *, log_probs: bool
    ) -> Iterator[tuple[int, Path]]:
        """Each item's number and states, in any order."""
        checked = (self.checked(item, job, log_probs) for item, job in enumerate(jobs))
        if not self.is_batch:
            job = next(checked)
            yield 0, self.states(0, job.problem.solve(job.grid), job)
            return
        # The workers solve the first items while the later ones are checked.
        for result in local_run(jobs, max_concurrency).solve(checked):
            if result.error is not None:
                raise self.error(result.index, result.error.message, result.error.code)
            yield result.index, self.states(result.index, result.solution, jobs[result.index])

    def checked(
        self, item: int, job: Job[TrellisSolution], log_probs: bool
    ) -> Job[TrellisSolution]:
        try:
            return Job(job.problem, checked_grid(job.grid, log_probs=log_probs))
        except JobError as error:
            raise self.error(item, error.message, error.code) from None

    def states(self, item: int, solution: TrellisSolution | None, job: Job[Any]) -> Path:
        if solution is None:
            reason = job.problem.why_no_path(job.grid)
            raise self.error(
                item, f"every alignment meets a score that is infinite or masked: {reason}"
            )
        return solution.states

    def error(self, item: int, message: str, *code: int) -> JobError:
        return JobError(f"item {item}: {message}" if self.is_batch else message, *code)

    def as_given(self, batch: Array) -> Array:
        return batch if self.is_batch else batch.reshape(batch.shape[1:])
