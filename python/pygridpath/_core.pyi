from collections.abc import Sequence
from typing import Any, final

from numpy.typing import NDArray

__all__ = ["VERSION", "Batch", "Client", "Grid", "Problem", "borrow", "cores", "count_fork", "ctc"]

VERSION: str

@final
class Grid: ...

def borrow(array: NDArray[Any], wall: float | None) -> Grid | None: ...
def ctc(
    tokens: Sequence[int], blank: int
) -> tuple[list[int], list[tuple[int, list[float]]], list[int], list[int], list[int]]: ...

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
    def solve(self, grid: Grid, with_path: bool) -> tuple[Any, ...] | None: ...

@final
class Batch:
    def __new__(cls, workers: int) -> Batch: ...
    def submit(self, problem: Problem, grid: Grid, with_path: bool) -> int: ...
    def finish(self) -> None: ...
    def cancel(self) -> None: ...
    def take(self, wait: bool) -> list[tuple[int, Any]]: ...

@final
class Client:
    def __new__(
        cls,
        urls: Sequence[str],
        token: str | None,
        tls_ca: bytes | None,
        tls_cert: bytes | None,
        tls_key: bytes | None,
    ) -> Client: ...
    def batch(self, max_concurrency: int, bulk: bool, patience: float) -> Batch: ...
    def info(self) -> tuple[str, str, int, int, int, int, float, int, int]: ...

def cores() -> int: ...
def count_fork() -> None: ...
