from collections.abc import Sequence
from typing import Any, TypeAlias, final

from numpy.typing import NDArray

__all__ = [
    "VERSION",
    "Batch",
    "Client",
    "Grid",
    "Problem",
    "Transcript",
    "Vocabulary",
    "Wakeups",
    "Writer",
    "borrow",
    "check_scores",
    "cores",
    "count_fork",
    "ctc",
    "matrix_steps",
    "without_login",
]

VERSION: str

@final
class Grid: ...

def borrow(array: NDArray[Any], wall: float | None) -> Grid | None: ...
def check_scores(grid: Grid, log_probs: bool) -> None: ...
def ctc(
    tokens: Sequence[int], blank: int
) -> tuple[list[int], list[tuple[int, list[float]]], list[int], list[int], list[int]]: ...
def matrix_steps(log_transitions: Grid) -> list[tuple[int, NDArray[Any]]]: ...

@final
class Problem:
    @staticmethod
    def booster() -> Problem: ...
    @staticmethod
    def descent(
        objective: int,
        max_step: int,
        step_penalty: float,
        start_col: int | None,
        end_col: int | None,
    ) -> Problem: ...
    @staticmethod
    def harvest(start_cols: Sequence[int]) -> Problem: ...
    @staticmethod
    def trellis(
        objective: int,
        state_cols: Sequence[int],
        steps: Sequence[tuple[int, Sequence[float]]],
        state_steps: Sequence[int],
        start_states: Sequence[int],
        end_states: Sequence[int],
    ) -> Problem: ...
    @staticmethod
    def ridges(
        objective: int,
        count: int,
        min_gap: int,
        max_gap: int | None,
        max_step: int,
        step_penalty: float,
    ) -> Problem: ...
    @staticmethod
    def from_matrix(log_transitions: Grid) -> Problem: ...
    @staticmethod
    def alignment(
        phrases: Sequence[Sequence[Sequence[int]]],
        blank: int,
        separator: int | None,
        gap_penalty: float,
        skip_penalty: float,
    ) -> Problem: ...
    @staticmethod
    def warp(objective: int, steps: int, band: int | None, subsequence: bool) -> Problem: ...
    def solve(self, grid: Grid, with_path: bool) -> Any: ...
    def solve_array(self, grid: object, with_path: object) -> Any: ...

@final
class Vocabulary:
    def __new__(
        cls,
        tokens: Sequence[tuple[str, int]],
        blank: int | None,
        separator: int | None,
        finds_separator: bool,
    ) -> Vocabulary: ...
    def check_shape(self, scores: Grid) -> None: ...
    @property
    def blank(self) -> int: ...
    @property
    def separator(self) -> int | None: ...

_Timed: TypeAlias = tuple[str, float | None, float | None, float]

@final
class Transcript:
    def __new__(cls, text: str, by_lines: bool) -> Transcript: ...
    def words(self) -> list[list[str]]: ...
    def spell(self, vocabulary: Vocabulary) -> list[list[list[int]]]: ...
    def timestamps(
        self, words: Sequence[tuple[int | None, int | None, float]], frame_seconds: float
    ) -> list[list[_Timed]]: ...

@final
class Writer:
    def __new__(cls, words: Sequence[_Timed], phrases: Sequence[_Timed]) -> Writer: ...
    def srt(self) -> str: ...
    def vtt(self) -> str: ...
    def ctm(self, name: str) -> str: ...
    def textgrid(self) -> str: ...

@final
class Wakeups:
    def __new__(cls) -> Wakeups: ...
    def wait(self) -> set[int]: ...

@final
class Batch:
    def __new__(cls, workers: int, read_ahead: int) -> Batch: ...
    def submit(
        self, problem: Problem, grid: Grid, with_path: bool, timeout: float, is_copied: bool
    ) -> int: ...
    def submit_failed(self, message: str, code: int) -> int: ...
    def finish(self) -> None: ...
    def has_room(self, wakeups: Wakeups | None = None, key: int = 0) -> bool: ...
    def take(
        self, wakeups: Wakeups | None = None, key: int = 0
    ) -> list[tuple[int, Any, float, float]]: ...
    def wait(self) -> list[tuple[int, Any, float, float]]: ...
    def cancel(self, may_wait: bool) -> None: ...

@final
class Client:
    def __new__(
        cls,
        urls: Sequence[str],
        token: str | None,
        tls_ca: bytes | None,
        tls_cert: bytes | None,
        tls_key: bytes | None,
        insecure: bool,
    ) -> Client: ...
    def batch(
        self, max_concurrency: int, bulk: bool, patience: float, timeout: float | None
    ) -> Batch: ...
    def frozen_servers(self) -> list[str]: ...
    def info(self) -> tuple[str, str, int, int, int, int, float, int, int]: ...

def without_login(url: str) -> str: ...
def cores() -> int: ...
def count_fork() -> None: ...
