"""What a Python user would pick instead of gridpath, timed on one thread.

The benchmark sends a line `task type rows cols` and the cells on standard input. Each peer answers
with a line of its name, best time and answer, and an empty line ends the task.
"""

import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from loops import NEVER, Array, lowest_seam, padded_sums
from numba import njit
from ortools.graph.python.min_cost_flow import SimpleMinCostFlow
from seam_carving.carve import _get_backward_seam

TYPES = {"u8": np.uint8, "u16": np.uint16, "f32": np.float32}


class Peer(NamedTuple):
    name: str
    solve: Callable[[], Any]
    """The part that is timed."""
    score: Callable[[Any], float] = float


@njit
def three_columns(grid: Array) -> float:
    """Keeps the best of the left two and of the right two columns in registers."""
    high_left = high_right = low_left = low_right = np.int64(0)
    for row in range(grid.shape[0]):
        a, b, c = np.int64(grid[row, 0]), np.int64(grid[row, 1]), np.int64(grid[row, 2])
        high, low = max(high_left, high_right) + b, min(low_left, low_right) + b
        high_left, high_right = max(high_left + a, high), max(high_right + c, high)
        low_left, low_right = min(low_left + a, low), min(low_right + c, low)
    return float(max(high_left, high_right) * 1e7 + min(low_left, low_right))


@njit
def rolling_rows(grid: Array) -> float:
    cols = grid.shape[1]
    high, next_high = np.full(cols + 2, -NEVER, np.int32), np.full(cols + 2, -NEVER, np.int32)
    low, next_low = np.full(cols + 2, NEVER, np.int32), np.full(cols + 2, NEVER, np.int32)
    high[1:-1] = low[1:-1] = 0
    for index in range(grid.shape[0]):
        row = grid[index]
        for col in range(cols):
            next_high[col + 1] = max(high[col], high[col + 1], high[col + 2]) + row[col]
        for col in range(cols):
            next_low[col + 1] = min(low[col], low[col + 1], low[col + 2]) + row[col]
        high, next_high, low, next_low = next_high, high, next_low, low
    return float(high.max() * 1e7 + low.min())


@njit
def every_jump(grid: Array) -> int:
    """Breadth-first search, until it sees the goal."""
    rows, cols = grid.shape
    jumps = np.full((rows, cols), -1, np.int32)
    queue = np.empty((rows * cols, 2), np.int32)
    jumps[0, 0] = queue[0, 0] = queue[0, 1] = 0
    done, seen = 0, 1
    while done < seen and jumps[-1, -1] < 0:
        row, col = queue[done, 0], queue[done, 1]
        done += 1
        length, count = np.int64(grid[row, col]), jumps[row, col] + 1
        for right in range(col + 1, min(cols, col + length + 1)):
            if jumps[row, right] < 0:
                jumps[row, right], queue[seen, 0], queue[seen, 1] = count, row, right
                seen += 1
        for down in range(row + 1, min(rows, row + length + 1)):
            if jumps[down, col] < 0:
                jumps[down, col], queue[seen, 0], queue[seen, 1] = count, down, col
                seen += 1
    return int(jumps[-1, -1])


@njit(inline="always")
def next_unseen(skips: Array, line: int, position: int) -> int:
    while skips[line, position] != position:
        skips[line, position] = skips[line, skips[line, position]]
        position = skips[line, position]
    return position


@njit
def skipping_seen(grid: Array) -> int:
    """The same search, with a union-find per line to skip the cells that it has seen."""
    rows, cols = grid.shape
    across, down = np.empty((rows, cols + 1), np.int32), np.empty((cols, rows + 1), np.int32)
    for skips in (across, down):
        for line in range(skips.shape[0]):
            for position in range(skips.shape[1]):
                skips[line, position] = position
    queue = np.empty((rows * cols, 3), np.int32)
    queue[0] = 0
    done, seen = 0, 1
    while done < seen:
        row, col, count = queue[done, 0], queue[done, 1], queue[done, 2] + 1
        done += 1
        length = np.int64(grid[row, col])
        to = next_unseen(across, row, col + 1)
        while to < min(cols, col + length + 1):
            across[row, to], down[to, row] = to + 1, row + 1
            queue[seen, 0], queue[seen, 1], queue[seen, 2] = row, to, count
            seen += 1
            to = next_unseen(across, row, to + 1)
        to = next_unseen(down, col, row + 1)
        while to < min(rows, row + length + 1):
            down[col, to], across[to, col] = to + 1, col + 1
            queue[seen, 0], queue[seen, 1], queue[seen, 2] = to, col, count
            seen += 1
            to = next_unseen(down, col, to + 1)
        if across[rows - 1, cols - 1] == cols:
            return int(count)
    return -1


@njit(inline="always")
def fewest_within(stack: Array, size: int, reach: int) -> int:
    """The stack holds positions that fall and counts that rise, so the first in reach is best."""
    low, high = 0, size
    while low < high:
        middle = (low + high) // 2
        if stack[middle, 0] > reach:
            low = middle + 1
        else:
            high = middle
    return int(stack[low, 1]) if low < size else NEVER


@njit(inline="always")
def stacked(stack: Array, size: int, position: int, count: int) -> int:
    while size > 0 and stack[size - 1, 1] >= count:
        size -= 1
    stack[size, 0], stack[size, 1] = position, count
    return size + 1


@njit
def from_the_goal(grid: Array) -> int:
    """Works backwards, with a monotonic stack for the row and for each column."""
    rows, cols = grid.shape
    down, heights = np.empty((cols, rows, 2), np.int32), np.zeros(cols, np.int64)
    across, count = np.empty((cols, 2), np.int32), 0
    for row in range(rows - 1, -1, -1):
        width = 0
        for col in range(cols - 1, -1, -1):
            length = np.int64(grid[row, col]).item()
            by_row = fewest_within(across, width, col + length)
            count = 1 + min(by_row, fewest_within(down[col], heights[col], row + length))
            if row == rows - 1 and col == cols - 1:
                count = 0
            if count < NEVER:
                width = stacked(across, width, col, count)
                heights[col] = stacked(down[col], heights[col], row, count)
    return count if count < NEVER else -1


@njit
def pair_row(out: Array, up: Array, level: Array, down: Array, cells: Array, own: int) -> None:
    """Indexes from 0 over plain slices, which is what lets numba vectorise the loop."""
    for i in range(cells.size):
        left = max(up[i], level[i], down[i])
        middle = max(up[i + 1], level[i + 1], down[i + 1])
        right = max(up[i + 2], level[i + 2], down[i + 2])
        out[i] = max(left, middle, right) + cells[i] + own


@njit
def pair_table(grid: Array) -> int:
    """Only the pairs of columns that the robots can have reached, the first left of the second."""
    rows, cols = grid.shape
    totals = np.full((cols + 2, cols + 2), -NEVER, np.int32)
    following = totals.copy()
    totals[1, cols] = grid[0, 0] + grid[0, -1]
    for row in range(1, rows):
        for first in range(min(row + 1, cols - 1)):
            low = max(first + 1, cols - 1 - row)
            up, level, down = totals[first][low:], totals[first + 1][low:], totals[first + 2][low:]
            out = following[first + 1][low + 1 :]
            # numba's own type stubs allow no more than five arguments.
            pair_row(out, up, level, down, grid[row][low:], grid[row, first])  # type: ignore[call-arg]
        totals, following = following, totals
    return int(totals.max())


def flow_network(grid: Array, robots: int) -> SimpleMinCostFlow:
    """Cell n is the nodes 2n and 2n + 1, with one arc between them that pays and one that is free."""
    network = SimpleMinCostFlow()
    entrances = 2 * np.arange(grid.size).reshape(grid.shape)
    exits, sink, cols = entrances + 1, 2 * grid.size, grid.shape[1]
    arcs: list[tuple[Array, Array | int, int, Array | int]] = [
        (entrances, exits, 1, -grid.astype(np.int64)),
        (entrances, exits, robots, 0),
        (exits[:-1], entrances[1:], robots, 0),
        (exits[:-1, 1:], entrances[1:, :-1], robots, 0),
        (exits[:-1, :-1], entrances[1:, 1:], robots, 0),
        (exits[-1], sink, robots, 0),
    ]
    for fields in arcs:
        network.add_arcs_with_capacity_and_unit_cost(*map(np.ravel, np.broadcast_arrays(*fields)))
    for robot in range(robots):
        network.set_node_supply(2 * (robot * (cols - 1) // (robots - 1)), 1)
    network.set_node_supply(sink, -robots)
    return network


def peers(task: str, grid: Array) -> Iterator[Peer]:
    rows, cols = grid.shape
    if task == "max_and_min":
        yield Peer("numba", lambda: three_columns(grid) if cols == 3 else rolling_rows(grid))
    if task == "min_with_path":

        def total(seam: Array) -> float:
            return float(np.cumsum(grid[np.arange(rows), seam], dtype=np.float64)[-1])

        sums = padded_sums(cols, np.float64 if grid.dtype == np.float32 else np.int32)
        energy = grid.astype(np.float32)
        yield Peer("numba", lambda: lowest_seam(grid, sums), total)
        yield Peer("seam-carving", lambda: _get_backward_seam(energy), total)
    if task == "jumps":
        yield Peer("numba search", lambda: every_jump(grid))
        yield Peer("numba union-find", lambda: skipping_seen(grid))
        yield Peer("numba stacks", lambda: from_the_goal(grid))
    if task == "two_robots":
        wide = grid.astype(np.int32)
        yield Peer("numba", lambda: pair_table(wide))
    if task == "eight_robots" or (task == "two_robots" and grid.size < 10_000):
        network = flow_network(grid, 8 if task == "eight_robots" else 2)
        yield Peer("OR-Tools", network.solve, lambda _: -network.optimal_cost())


def best_time(solve: Callable[[], Any]) -> tuple[float, Any]:
    """Repeats for a second after the first run, which compiles. A run of 20 s is the only one."""
    times: list[float] = []
    while not times or (times[0] < 20 and (len(times) < 4 or sum(times[1:]) < 1)):
        began = time.perf_counter()
        result = solve()
        times.append(time.perf_counter() - began)
    return min(times), result


def main() -> None:
    while line := sys.stdin.buffer.readline():
        task, cell_type, rows, cols = line.decode().split()
        dtype = np.dtype(TYPES[cell_type])
        cells = sys.stdin.buffer.read(int(rows) * int(cols) * dtype.itemsize)
        grid = np.frombuffer(cells, dtype).reshape(int(rows), int(cols)).copy()
        for peer in peers(task, grid):
            seconds, result = best_time(peer.solve)
            print(peer.name, seconds, repr(float(peer.score(result))), sep="\t")
        print(flush=True)


if __name__ == "__main__":
    main()
