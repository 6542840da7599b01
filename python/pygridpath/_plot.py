"""Draws paths with matplotlib, which is imported only then."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import to_array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# None of these is in the default colour map, and all show on white.
COLOURS = ["red", "darkorange", "magenta", "deepskyblue", "saddlebrown", "hotpink", "silver"]
# More words than this leave no room for their text.
MOST_LABELS = 40


class Line(NamedTuple):
    name: str
    cols: NDArray[np.int64]
    rows: NDArray[np.int64] | None = None
    """The rows that a path lands on, if it jumps."""


def draw(
    lines: list[Line],
    ax: "Axes | None",
    grid: ArrayLike | None,
    transpose: bool,
    style: dict[str, Any],
) -> "Axes":
    if not any(line.cols.size for line in lines):
        raise ValueError("there is no path to draw; solve with with_path=True")
    ax = axes(ax)
    from matplotlib import cbook
    from matplotlib.lines import Line2D

    if grid is not None:
        cells = to_array(grid)
        ax.imshow(cells.T if transpose else cells, aspect="auto")
    for number, (name, cols, rows) in enumerate(lines):
        has_dots = rows is not None or len(cols) == 1
        colour = COLOURS[number % len(COLOURS)]
        own: dict[str, Any] = {"label": name, "color": colour, "marker": "o" * has_dots}
        rows = np.arange(len(cols)) if rows is None else rows
        points = (rows, cols) if transpose else (cols, rows)
        ax.plot(*points, **own | cbook.normalize_kwargs(style, Line2D))
    return ax


def draw_words(
    words: Sequence[tuple[str, float | None, float | None, float]], unit: str, ax: "Axes | None"
) -> "Axes":
    """Takes each word's text, start, end and confidence."""
    ax = axes(ax)
    spoken = [(number, *word[1:]) for number, word in enumerate(words) if word[1] is not None]
    places, starts, ends, confidences = np.array(spoken, float).reshape(-1, 4).T
    bars = ax.hlines(places, starts, ends, linewidth=min(max(200 / (len(words) + 1), 2), 12))
    bars.set(array=confidences, cmap="viridis", clim=(0, 1))
    if len(words) <= MOST_LABELS:
        ax.set_yticks(range(len(words)))
        labels = [word[0] or str(number) for number, word in enumerate(words)]
        ax.set_yticklabels(labels, parse_math=False)
    ax.set(xlabel=unit, ylabel="word", ylim=(len(words), -1))
    return ax


def axes(given: "Axes | None") -> "Axes":
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("plotting needs matplotlib: pip install matplotlib") from error
    return given or pyplot.gca()
