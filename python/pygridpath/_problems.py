"""The problems, with their options."""

import reprlib
from collections.abc import Sequence
from dataclasses import KW_ONLY, MISSING, dataclass, fields
from functools import cached_property
from typing import Any, Generic, Literal, SupportsFloat, TypeVar

from numpy.typing import NDArray

from . import _core, _options
from ._arrays import GridLike, to_grid
from ._errors import JobError
from ._options import LEAST, MOST
from ._solutions import (
    AlignmentSolution,
    BoosterSolution,
    DescentSolution,
    HarvestSolution,
    RidgesSolution,
    Solution,
    TrellisSolution,
    WarpSolution,
)

S_co = TypeVar("S_co", bound=Solution, covariant=True)
Objective = Literal["max", "min"]
Integers = Sequence[int] | NDArray[Any]


class Options:
    """What the frozen dataclasses below share."""

    def _set(self, **values: object) -> None:
        vars(self).update(values)

    def __getstate__(self: Any) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __setstate__(self: Any, state: dict[str, Any]) -> None:
        self.__init__(**state)

    def __repr__(self: Any) -> str:
        # A trellis may have lists of thousands.
        given = (
            f"{field.name}={self._spell(value)}"
            for field in fields(self)
            if (value := getattr(self, field.name)) != field.default or field.default is MISSING
        )
        return f"{type(self).__name__}({', '.join(given)})"

    @staticmethod
    def _spell(value: object) -> str:
        spelling = reprlib.Repr()
        spelling.maxtuple, spelling.maxother = 8, 200
        return spelling.repr(value)


class Problem(Options, Generic[S_co]):
    """A problem with its options. It is immutable, hashable and picklable."""

    _native: _core.Problem

    def solve(
        self, grid: GridLike, *, wall: SupportsFloat | None = None, with_path: bool = True
    ) -> S_co | None:
        """Solves `grid` on this thread, without the GIL. None means that there is no path.

        `grid` is any 2-D array-like of real numbers. No path stands on a wall: a cell that is NaN,
        infinite, masked or equal to `wall`. But an infinity that would be the best cell is an
        error, unless `wall` names it. Without `with_path`, the solution's paths are empty. A bad
        job raises `JobError`.

        >>> gp.Descent(objective="max").solve([[1, 9], [2, 3]], wall=9).max
        ScoredPath(total=4, cols=array([0, 1]))
        >>> print(gp.Descent().solve([[1, 2], [np.nan, np.nan]]))
        None
        """
        found: Any
        if wall is not None or (found := self._native.solve_array(grid, with_path)) is None:
            found = self._native.solve(to_grid(grid, wall), bool(with_path))
        return None if type(found) is str else found

    def why_no_path(self, grid: GridLike, *, wall: SupportsFloat | None = None) -> str | None:
        """The reason why `solve` returns None, or None if there is a path.

        >>> gp.Trellis.ctc([1, 2, 1]).why_no_path(np.zeros((2, 3)))
        'a path needs at least 3 frames, one a row, but the grid has 2; if its frames are columns, transpose it'
        """
        found = self._native.solve(to_grid(grid, wall), False)
        return found if isinstance(found, str) else None


@dataclass(frozen=True, repr=False)
class Booster(Problem[BoosterSolution]):
    """The fewest jumps from the top left cell to the bottom right cell.

    From a cell that holds n, a jump goes 1 to n cells right or down, over walls too.

    >>> gp.Booster().solve([[2, 0, 1], [0, 0, 1]])
    BoosterSolution(jumps=2, rows=array([0, 0, 1]), cols=array([0, 2, 2]))
    """

    def __post_init__(self) -> None:
        self._set(_native=_core.Problem.booster())


@dataclass(frozen=True, kw_only=True, repr=False)
class Descent(Problem[DescentSolution]):
    """The highest and lowest totals of a path that takes one cell from each row.

    Without an `objective` it finds both. A step moves at most `max_step` columns sideways, and one
    of d columns worsens the total by `step_penalty * d * d`. `start_col` and `end_col` pin the
    path's ends, and a negative one counts from the last column.

    >>> gp.Descent(objective="max", max_step=2, step_penalty=0.5).solve([[9, 0, 0], [0, 0, 9]]).max
    ScoredPath(total=16.0, cols=array([0, 2]))
    """

    objective: Objective | None = None
    max_step: int = 1
    step_penalty: float = 0.0
    start_col: int | None = None
    end_col: int | None = None

    def __post_init__(self) -> None:
        self._set(
            max_step=_options.whole("max_step", self.max_step),
            step_penalty=_options.real("step_penalty", self.step_penalty),
            start_col=_options.position("start_col", self.start_col),
            end_col=_options.position("end_col", self.end_col),
        )
        objective = _options.objective(self.objective, is_optional=True)
        native = _core.Problem.descent(
            objective, self.max_step, self.step_penalty, self.start_col, self.end_col
        )
        self._set(_native=native)


@dataclass(frozen=True, kw_only=True, repr=False)
class Harvest(Problem[HarvestSolution]):
    """The most that robots collect together on their way down. A cell counts once.

    `start_cols` has a column for each robot, at most 64, and a negative one counts from the last.
    Without it, two robots start in the top corners.

    >>> solution = gp.Harvest().solve([[3, 1, 1], [2, 5, 1], [1, 5, 5], [2, 1, 1]])
    >>> solution.total, solution.paths[1].cols
    (24, array([2, 1, 2, 2]))
    """

    start_cols: Integers = ()

    def __post_init__(self) -> None:
        start_cols = _options.wholes("start_cols", self.start_cols, LEAST)
        self._set(start_cols=start_cols, _native=_core.Problem.harvest(start_cols))


@dataclass(frozen=True, repr=False)
class StepTable(Options):
    """The steps by which a path may arrive at a state, and what each costs.

    A step of `first + i` states worsens the total by `penalties[i]`. None, NaN or an infinity
    forbids that step.

    >>> gp.StepTable(-1, [0, None, 0])
    StepTable(first=-1, penalties=(0.0, inf, 0.0))
    """

    first: int
    penalties: Sequence[float | None] | NDArray[Any]

    def __post_init__(self) -> None:
        self._set(
            first=_options.whole("first", self.first, LEAST, MOST),
            penalties=_options.penalties(self.penalties),
        )


@dataclass(frozen=True, kw_only=True, repr=False)
class Trellis(Problem[TrellisSolution]):
    """The best path that stands on one state in each row, by steps of your own: Viterbi decoding.

    `state_cols` gives the column that each state scores; without it the states are the columns.
    `state_steps` gives each state's table in `steps`; without it all use the first. A path starts
    on one of `start_states` and ends on one of `end_states`, or anywhere if they are empty. A
    negative one counts from the last state.

    >>> linear = gp.StepTable(-3, [3, 2, 1, 0, 1, 2, 3])
    >>> gp.Trellis(objective="max", steps=[linear]).solve([[9, 0, 0, 0], [0, 0, 0, 9]])
    TrellisSolution(total=15, states=array([0, 3]))
    """

    objective: Objective
    steps: Sequence[StepTable]
    state_cols: Integers = ()
    state_steps: Integers = ()
    start_states: Integers = ()
    end_states: Integers = ()

    def __post_init__(self) -> None:
        steps = _options.entries("steps", self.steps)
        if not all(isinstance(table, StepTable) for table in steps):
            raise JobError("steps must be a sequence of StepTable")
        state_cols = _options.wholes("state_cols", self.state_cols)
        state_steps = _options.wholes("state_steps", self.state_steps)
        starts = _options.wholes("start_states", self.start_states, LEAST)
        ends = _options.wholes("end_states", self.end_states, LEAST)
        tables = [(table.first, table.penalties) for table in steps]
        objective = _options.objective(self.objective)
        self._set(
            steps=tuple(steps),
            state_cols=state_cols,
            state_steps=state_steps,
            start_states=starts,
            end_states=ends,
            _native=_core.Problem.trellis(objective, state_cols, tables, state_steps, starts, ends),
        )

    @classmethod
    def monotonic(cls) -> "Trellis":
        """From the first column to the last, staying or advancing by one. Rows are frames.

        >>> gp.Trellis.monotonic().solve([[1, 0, 0], [0, 0, 9], [9, 1, 0], [0, 0, 1]])
        TrellisSolution(total=3, states=array([0, 0, 1, 2]))
        """
        return cls(objective="max", steps=[StepTable(0, [0, 0])], start_states=[0], end_states=[-1])

    @classmethod
    def ctc(cls, tokens: Integers, *, blank: int = 0) -> "Trellis":
        """CTC alignment of `tokens`. Rows are frames, and `tokens[i]` is the state `2 * i + 1`.

        >>> gp.Trellis.ctc([1, 1]).solve([[-3, -1], [-3, -1], [-3, -1]])
        TrellisSolution(total=-5, states=array([1, 2, 3]))
        """
        state_cols, steps, state_steps, starts, ends = _core.ctc(
            _options.wholes("tokens", tokens), _options.whole("blank", blank, most=MOST)
        )
        return cls(
            objective="max",
            steps=[StepTable(*table) for table in steps],
            state_cols=state_cols,
            state_steps=state_steps,
            start_states=starts,
            end_states=ends,
        )

    @classmethod
    def from_matrix(cls, log_transitions: GridLike) -> "Trellis":
        """A hidden Markov model's steps. `log_transitions[a, b]` scores that from `a` to `b`.

        >>> gp.Trellis.from_matrix([[0, -5], [-1, 0]]).solve([[-2, 0], [0, -3], [-1, 0]])
        TrellisSolution(total=-2, states=array([1, 0, 0]))
        """
        steps = [StepTable(*table) for table in _core.matrix_steps(to_grid(log_transitions, None))]
        return cls(objective="max", steps=steps, state_steps=range(len(steps)))


@dataclass(frozen=True, kw_only=True, repr=False)
class Ridges(Problem[RidgesSolution]):
    """`count` descents that never cross, with the best sum of totals.

    In every row, each lies `min_gap` to `max_gap` columns to the right of the one before.
    `max_step` and `step_penalty` are as in `Descent`.

    >>> solution = gp.Ridges(objective="max", count=2, min_gap=2).solve([[6, 9, 6, 0]])
    >>> solution.total, [ridge.cols for ridge in solution.ridges]
    (12, [array([0]), array([2])])
    """

    objective: Objective
    count: int
    min_gap: int = 1
    max_gap: int | None = None
    max_step: int = 1
    step_penalty: float = 0.0

    def __post_init__(self) -> None:
        self._set(
            count=_options.whole("count", self.count),
            min_gap=_options.whole("min_gap", self.min_gap),
            max_gap=None if self.max_gap is None else _options.whole("max_gap", self.max_gap),
            max_step=_options.whole("max_step", self.max_step),
            step_penalty=_options.real("step_penalty", self.step_penalty),
        )
        objective = _options.objective(self.objective)
        native = _core.Problem.ridges(
            objective, self.count, self.min_gap, self.max_gap, self.max_step, self.step_penalty
        )
        self._set(_native=native)


@dataclass(frozen=True)
class Unusable:
    """It stands in for phrases that are at fault, until their job is solved."""

    cause: str


@dataclass(frozen=True, repr=False)
class Alignment(Problem[AlignmentSolution]):
    """When each word of a transcript is spoken. Rows are frames, and cells log probabilities.

    `phrases` are lists of words, and a word is a list of columns: empty if it cannot be spelled.
    A frame of speech that the transcript lacks costs `gap_penalty`, and a phrase that was never
    spoken `skip_penalty` for each token. A negative `blank` counts from the last column. Faulty
    phrases fail as their job, so they do not end a generator of jobs.

    >>> solution = gp.Alignment([[[1]], [[2, 2]]]).solve([[0, -99, -99], [-99, 0, -99]])
    >>> solution.total, solution.words[0], solution.words[1].start
    (-4.0, Span(start=1, end=2, confidence=1.0), None)
    """

    phrases: Sequence[Sequence[Integers]]
    _: KW_ONLY
    blank: int = 0
    separator: int | None = None
    gap_penalty: float = 3
    skip_penalty: float = 2

    def __post_init__(self) -> None:
        separator = self.separator
        self._set(
            phrases=frozen_phrases(self.phrases),
            blank=_options.whole("blank", self.blank, LEAST, MOST),
            separator=None if separator is None else _options.whole("separator", separator),
            gap_penalty=_options.real("gap_penalty", self.gap_penalty),
            skip_penalty=_options.real("skip_penalty", self.skip_penalty),
        )

    @cached_property
    def _native(self) -> _core.Problem:  # type: ignore[override]
        phrases: Any = self.phrases
        if isinstance(phrases, Unusable):
            raise JobError(phrases.cause)
        return _core.Problem.alignment(
            phrases, self.blank, self.separator, self.gap_penalty, self.skip_penalty
        )


def frozen_phrases(phrases: Any) -> object:
    if isinstance(phrases, Unusable):
        return phrases
    try:
        return tuple(
            tuple(
                _options.wholes(f"phrases[{number}].words[{place}].tokens", word)
                for place, word in enumerate(_options.entries(f"phrases[{number}]", words))
            )
            for number, words in enumerate(_options.entries("phrases", phrases))
        )
    except JobError as error:
        return Unusable(error.message)


@dataclass(frozen=True, repr=False)
class Warp(Problem[WarpSolution]):
    """The best path from corner to corner: minimum path sum, and dynamic time warping.

    A step goes right, down or diagonally. `steps` can forbid the diagonal, or count the cell that
    it enters twice. A `band` keeps the path near the diagonal. With `subsequence` it starts
    anywhere in the top row, and ends anywhere in the bottom row.

    >>> gp.Warp("min", steps="no_diagonal").solve([[1, 3, 1], [1, 5, 1], [4, 2, 1]])
    WarpSolution(total=7, rows=array([0, 0, 0, 1, 2]), cols=array([0, 1, 2, 2, 2]))
    """

    objective: Objective
    _: KW_ONLY
    steps: Literal["no_diagonal", "double_diagonal"] | None = None
    band: int | None = None
    subsequence: bool = False

    def __post_init__(self) -> None:
        known = [None, "no_diagonal", "double_diagonal"]
        if not isinstance(self.steps, str | None) or self.steps not in known:
            raise JobError(f"steps must be one of {known}, but is {self.steps!r}")
        self._set(
            band=None if self.band is None else _options.whole("band", self.band),
            subsequence=bool(self.subsequence),
        )
        objective = _options.objective(self.objective)
        native = _core.Problem.warp(objective, known.index(self.steps), self.band, self.subsequence)
        self._set(_native=native)
