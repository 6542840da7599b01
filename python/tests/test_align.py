import itertools

import numpy as np
import pygridpath as gp
import pytest


def test_monotonic_alignment_is_the_best_of_all_and_padding_has_no_effect():
    rng = np.random.default_rng(5)
    scores = rng.normal(size=(40, 5, 9)).astype(np.float32)
    tokens, frames = rng.integers(1, 6, 40), rng.integers(5, 10, 40)
    aligned = gp.monotonic_align(scores, tokens, frames)
    assert aligned.dtype == np.int64
    for item, path, count, length in zip(scores, aligned, tokens, frames, strict=True):
        time = np.arange(length)
        advances = itertools.combinations(range(1, length), count - 1)
        paths = [np.searchsorted(at, time, side="right") for at in advances]
        best = max(paths, key=lambda path: item[path, time].sum(dtype=float))
        assert path.tolist() == best.tolist() + [-1] * (9 - length)
        assert np.array_equal(gp.monotonic_align(item, count, length), path)


@pytest.mark.parametrize(("targets", "blank"), [([1, 2], 0), ([1, 1, 2], 0), ([0, 1], 2), ([], 0)])
def test_forced_alignment_is_the_best_of_all_that_spell_the_targets(targets, blank):
    log_probs = np.random.default_rng(6).normal(size=(6, 3))
    spellings = [
        path
        for path in itertools.product(range(3), repeat=6)
        if [label for label, _ in itertools.groupby(path) if label != blank] == targets
    ]
    best = max(spellings, key=lambda path: log_probs[range(6), path].sum())
    labels, scores = gp.forced_align(log_probs, np.array(targets, int), blank=blank)
    assert tuple(labels) == best
    assert np.array_equal(scores, log_probs[range(6), best])


def test_a_padded_batch_is_aligned_item_by_item():
    log_probs = np.random.default_rng(7).normal(size=(2, 8, 4)).astype(np.float32)
    lengths = {"frame_lengths": [8, 5], "target_lengths": [3, 1]}
    labels, scores = gp.forced_align(log_probs, np.array([[1, 2, 3], [2, 0, 0]]), **lengths)
    assert np.array_equal(labels[0], gp.forced_align(log_probs[0], [1, 2, 3])[0])
    assert labels[1].tolist() == gp.forced_align(log_probs[1, :5], [2])[0].tolist() + [-1] * 3
    assert (scores.dtype, scores[1, 5:].tolist()) == (np.float32, [0] * 3)


def test_masks_within_a_list_of_items_are_walls_and_lengths_may_be_whole_floats():
    rows = [np.ma.array([9.0, 9, 0], mask=[0, 1, 0]), np.zeros(3)]
    assert gp.monotonic_align([rows], np.array([2.0])).tolist() == [[0, 1, 1]]


ONES = np.ones((2, 3, 4))
BLOCKED = np.stack([ONES[0], -np.inf * ONES[1]])


@pytest.mark.parametrize(
    ("align", "reason"),
    [
        (lambda: gp.monotonic_align(ONES[0].T), "^there are 4 tokens and 3 frames"),
        (lambda: gp.monotonic_align(ONES, frame_lengths=[4, 2]), "^item 1: .* 2 frames"),
        (lambda: gp.monotonic_align(ONES, [3, 0]), "^item 1: there are 0 tokens"),
        (lambda: gp.monotonic_align(ONES, [3, 4]), r"token_lengths\[1\] is 4"),
        (lambda: gp.monotonic_align(ONES, [3]), "1 entries, but there are 2 items"),
        (lambda: gp.monotonic_align(BLOCKED), "^item 1: .* infinite"),
        (lambda: gp.monotonic_align([1, 2]), "must be tokens x frames"),
        (lambda: gp.forced_align(ONES[0], [1, 1, 2]), "at least 4 frames, but there are 3"),
        (lambda: gp.forced_align(ONES, [[1], [1, 2, 3, 1]]), "^item 1: 4 targets"),
        (lambda: gp.forced_align(ONES, [[1], [4]]), r"^item 1: targets\[0\] is 4"),
        (lambda: gp.forced_align(ONES[0], [1, 0]), r"targets\[1\] is the blank"),
        (lambda: gp.forced_align(ONES[0], [1], blank=4), "blank is 4"),
        (lambda: gp.forced_align(BLOCKED, [[1], [1]]), "^item 1: .* infinite"),
    ],
)
def test_where_there_is_no_alignment_the_error_says_why_and_for_which_item(align, reason):
    with pytest.raises(ValueError, match=reason):
        align()


PROBABILITIES = np.array([[0.2, 0.4, 0.4], [0.2, 0.5, 0.3], [0.2, 0.7, 0.1]])


def test_probabilities_are_refused_and_their_logarithms_aligned():
    with pytest.raises(ValueError, match="logarithm"):
        gp.forced_align(PROBABILITIES, [1, 2])
    assert gp.forced_align(np.log(PROBABILITIES), [1, 2])[0].tolist() == [1, 2, 0]
    assert gp.forced_align(np.log(PROBABILITIES[:, ::-1]), [1, 0], blank=-1)[0].tolist() == [
        1,
        0,
        2,
    ]


def test_nan_is_refused_with_its_frame_but_padding_may_hold_it():
    batch = np.log([PROBABILITIES, PROBABILITIES])
    batch[1, 2, 0] = np.nan
    with pytest.raises(ValueError, match=r"item 1: .*frame 2"):
        gp.forced_align(batch, [[1], [1]])
    with pytest.raises(ValueError, match="frame 2"):
        gp.monotonic_align(batch[1].T)
    assert gp.forced_align(batch, [[1], [1]], frame_lengths=[3, 2])[0][1, 2] == -1
    assert gp.monotonic_align(np.ma.masked_invalid(batch[1].T)).tolist() == [0, 1, 2]


def test_lengths_are_counts_and_never_shares():
    batch = np.log([PROBABILITIES, PROBABILITIES])
    for lengths, cause in ([1.0, 1.0], "shares"), ([1.0, 0.5], "shares"), ([[3], [2]], "shape"):
        with pytest.raises(ValueError, match=cause):
            gp.forced_align(batch, [[1], [1]], frame_lengths=lengths)
    assert gp.forced_align(batch, [[1], [1]], frame_lengths=[3.0, 1.0])[0][1].tolist() == [
        1,
        -1,
        -1,
    ]


def test_a_frame_that_is_masked_by_a_huge_number_gives_no_arbitrary_path():
    scores = np.random.default_rng(0).normal(size=(4, 12)).astype(np.float32)
    scores[:, 5] = np.finfo(np.float32).min
    with pytest.raises(ValueError, match="wall"):
        gp.monotonic_align(scores)
