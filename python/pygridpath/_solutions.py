"""What the problems return. The fields are those of the proto file."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._plot import Line, draw, draw_words

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Path = NDArray[np.int64]


class Solution:
    """A score with its paths. Two are equal if all their fields are."""

    __slots__: tuple[str, ...] = ()

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        grid: ArrayLike | None = None,
        transpose: bool = False,
        **style: Any,
    ) -> "Axes":
        """Draws the paths on `ax`, or on the current axes, and returns them. It needs matplotlib.

        Rows run along y, as in `imshow`, and with `transpose` along x. If the `grid` that was
        solved is given, it is shown beneath. `style` goes to `Axes.plot`.

        >>> grid = np.arange(12).reshape(4, 3)
        >>> ax = gp.Descent().solve(grid).plot(grid=grid)
        >>> [line.get_label() for line in ax.lines]
        ['max', 'min']
        """
        return draw(list(self._lines()), ax, grid, transpose, style)

    def _lines(self) -> Iterator[Line]:
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        if other.__class__ is not self.__class__:
            return NotImplemented
        pairs = ((getattr(self, name), getattr(other, name)) for name in self.__slots__)
        return all(np.array_equal(a, b) if isinstance(a, np.ndarray) else a == b for a, b in pairs)


class Scored(Solution):
    __slots__ = ()
    total: float

    @property
    def exact_total(self) -> int | None:
        """`total` where that is an `int`: where the cells and penalties are all integers."""
        return self.total if isinstance(self.total, int) else None


@dataclass(slots=True, eq=False)
class BoosterSolution(Solution):
    """The fewest jumps, and the cells stood on from start to goal."""

    jumps: int
    rows: Path
    cols: Path

    def _lines(self) -> Iterator[Line]:
        yield Line("path", self.cols, self.rows)


@dataclass(slots=True, eq=False)
class ScoredPath(Scored):
    """A path's total, and its column in each row."""

    total: float
    cols: Path

    def _lines(self) -> Iterator[Line]:
        yield Line("path", self.cols)


@dataclass(slots=True, eq=False)
class DescentSolution(Solution):
    """The highest and the lowest path. One that the objective leaves out is None."""

    # With `Any` for None, a type checker asks for no test that the objective has settled.
    max: ScoredPath | Any
    min: ScoredPath | Any

    def _lines(self) -> Iterator[Line]:
        for name, path in ("max", self.max), ("min", self.min):
            if path is not None:
                yield Line(name, path.cols)


@dataclass(slots=True, eq=False)
class RobotPath(Solution):
    """A robot's column in each row."""

    cols: Path

    def _lines(self) -> Iterator[Line]:
        yield Line("robot", self.cols)


@dataclass(slots=True, eq=False)
class HarvestSolution(Scored):
    """What the robots collect, and their paths in the order of `start_cols`."""

    total: float
    paths: list[RobotPath]

    def _lines(self) -> Iterator[Line]:
        return (Line(f"robot {number}", path.cols) for number, path in enumerate(self.paths, 1))


@dataclass(slots=True, eq=False)
class TrellisSolution(Scored):
    """The best total, and the path's state in each row. A plot shows those states."""

    total: float
    states: Path

    def _lines(self) -> Iterator[Line]:
        yield Line("path", self.states)


@dataclass(slots=True, eq=False)
class RidgesSolution(Scored):
    """The sum of the ridges' totals, and the ridges from left to right."""

    total: float
    ridges: list[ScoredPath]

    def _lines(self) -> Iterator[Line]:
        return (Line(f"ridge {number}", path.cols) for number, path in enumerate(self.ridges, 1))


@dataclass(slots=True)
class Span:
    """The frames from `start` up to `end`, which are None if the phrase was left out."""

    start: int | None
    end: int | None
    confidence: float


@dataclass(slots=True, eq=False)
class AlignmentSolution(Solution):
    """The best total, a span for each word, and with the path one for each token."""

    total: float
    words: list[Span]
    tokens: list[Span]

    def plot(self, ax: "Axes | None" = None, **_: Any) -> "Axes":
        """Draws each word as a bar against frames, coloured by confidence. It needs matplotlib."""
        words = [("", word.start, word.end, word.confidence) for word in self.words]
        return draw_words(words, "frame", ax)


@dataclass(slots=True, eq=False)
class WarpSolution(Scored):
    """The best total, and the cells stood on from start to end."""

    total: float
    rows: Path
    cols: Path

    def _lines(self) -> Iterator[Line]:
        yield Line("path", self.cols, self.rows)
