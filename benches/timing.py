"""Timing and Markdown rows, for the benchmarks that run in Python."""

import time
from collections.abc import Callable

TURNS, TURN_SECONDS = 6, 0.3


def seconds_of(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def by_turns(*contenders: Callable[[], float]) -> list[float]:
    """The best time that each contender returns. The machine drifts, so they take turns."""
    best = [float("inf")] * len(contenders)
    for _ in range(TURNS):
        for index, contender in enumerate(contenders):
            ends = time.perf_counter() + TURN_SECONDS
            best[index] = min(best[index], contender())
            while time.perf_counter() < ends:
                best[index] = min(best[index], contender())
    return best


def table(title: str, *columns: str) -> None:
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def figure(value: float) -> str:
    return f"{value:.{(value < 100) + (value < 10)}f}"


def duration(seconds: float) -> str:
    scale, unit = (1e6, "µs") if seconds < 1e-3 else (1e3, "ms") if seconds < 1 else (1, "s")
    return f"{figure(seconds * scale)} {unit}"
