"""Finds when each word of a transcript is spoken, from a CTC model's emissions.

The emissions here are made up. A model such as wav2vec 2.0 gives real ones, of the same form.
"""

from collections.abc import Iterator

import numpy as np
import pygridpath as gp
from numpy.typing import NDArray

VOCABULARY = "-|abcdefghijklmnopqrstuvwxyz"  # the blank, the gap between words, and the letters
FRAME_SECONDS = 0.02
SPOKEN = {"hello": 0.3, "little": 1.1, "green": 1.9, "world": 2.6}


def timestamps(
    log_probs: NDArray[np.float32], words: list[str]
) -> Iterator[tuple[str, float, float, float]]:
    """Each word, its start and end in seconds, and its mean probability."""
    labels, scores = gp.forced_align(log_probs, [VOCABULARY.index(c) for c in "|".join(words)])
    # A token begins where the label changes to one that is not the blank.
    begins = (labels != 0) & (np.diff(labels, prepend=0) != 0)
    token_of_frame = np.cumsum(begins) - 1
    first = 0
    for word in words:
        is_in_word = (first <= token_of_frame) & (token_of_frame < first + len(word))
        frames = np.flatnonzero(is_in_word & (labels != 0))
        confidence = float(np.exp(scores[frames]).mean())
        yield word, frames[0] * FRAME_SECONDS, (frames[-1] + 1) * FRAME_SECONDS, confidence
        first += len(word) + 1


def made_up_emissions() -> NDArray[np.float32]:
    """Noise, in which each letter stands out for three frames, and the blank at other times."""
    heard = np.zeros(170, int)
    for word, start in SPOKEN.items():
        for place, letter in enumerate(word + "|"):
            frame = round(start / FRAME_SECONDS) + 4 * place
            heard[frame : frame + 3] = VOCABULARY.index(letter)
    logits = np.random.default_rng(0).normal(size=(len(heard), len(VOCABULARY)))
    logits[np.arange(len(heard)), heard] += 6
    log_probs = logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))
    return np.asarray(log_probs, np.float32)


if __name__ == "__main__":
    for word, start, end, confidence in timestamps(made_up_emissions(), list(SPOKEN)):
        print(f"{start:.2f} to {end:.2f} s  {word:<7} {confidence:.0%}")
