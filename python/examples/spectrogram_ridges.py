"""Follows three tones through noise, while each in turn fades. Usage: spectrogram_ridges.py OUT.png

It needs scipy and matplotlib.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
import pygridpath as gp
from numpy.typing import NDArray
from scipy.signal import spectrogram

RATE = 4000


def pitches(seconds: NDArray[np.float64]) -> NDArray[np.float64]:
    """The frequency of each tone, in Hz."""
    tone = np.arange(3)[:, None]
    return np.asarray(500 + 450 * tone + 150 * np.sin(2 * np.pi * seconds / 3 + tone), float)


def main() -> None:
    seconds = np.arange(6 * RATE) / RATE
    loudness = 1 + 0.6 * np.cos(2 * np.pi * (seconds / 6 + np.arange(3)[:, None] / 3))
    tones = loudness * np.sin(2 * np.pi * np.cumsum(pitches(seconds), axis=1) / RATE)
    sound = tones.sum(axis=0) + np.random.default_rng(0).normal(0, 1.2, len(seconds))
    hertz, times, magnitude = spectrogram(sound, RATE, nperseg=256, noverlap=216, mode="magnitude")

    # A path takes a cell from each row, so time must run down the rows. `.T` copies nothing.
    grid = magnitude.T / magnitude.mean()
    ridges = gp.Ridges(objective="max", count=3, min_gap=6, max_step=2, step_penalty=0.3)
    solution = ridges.solve(grid)
    assert solution
    for ridge, truth in zip(solution.ridges, pitches(times), strict=True):
        print(f"off by {np.median(np.abs(hertz[ridge.cols] - truth)):.0f} Hz")

    ax = solution.plot(grid=grid, transpose=True)
    ax.set(xlabel="frame", ylabel="frequency bin", ylim=(0, len(hertz) - 1))
    ax.legend()
    plt.savefig(sys.argv[1])


if __name__ == "__main__":
    main()
