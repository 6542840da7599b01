"""Draws paths with matplotlib, which is imported only then."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import to_array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# None of these is in the default colour map, and all show on white.
COLOURS = ["red", "darkorange", "magenta", "deepskyblue", "saddlebrown", "hotpink", "silver"]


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
    try:
        from matplotlib import cbook, pyplot
        from matplotlib.lines import Line2D
    except ImportError as error:
        raise ImportError("plotting needs matplotlib: pip install matplotlib") from error

    ax = ax or pyplot.gca()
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
