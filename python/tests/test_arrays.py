import tracemalloc
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pygridpath as gp
import pytest
from scipy import sparse

DTYPES = [*"?BbHhIiLlQqefdg", ">u2", ">i4", ">u8", ">i8", ">f4", ">f8"]
DESCENT = gp.Descent()


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


def field_of_records(array):
    records = np.zeros(array.shape, [("flag", "u1"), ("cell", array.dtype)])
    records["cell"] = array
    return records["cell"]


BORROWED = {
    "C order": lambda array: array,
    "Fortran order": lambda array: array.T,
    "rows": lambda array: array[1:-1],
    "every other row": lambda array: array[::2],
    "upside down": lambda array: array[::-1],
    "a region": lambda array: array[1:, 2:-1],
    "a transposed region": lambda array: array[1:, 2:-1].T[:, ::-1],
    "one row repeated": lambda array: np.broadcast_to(array[0], array.shape),
    "one row": lambda array: array[:1],
    "one column": lambda array: array[:, 3:4],
}
CONVERTED = {
    "mirrored": lambda array: array[:, ::-1],
    "every other column": lambda array: array[:, ::2],
    "one cell repeated": lambda array: np.broadcast_to(array[0, 0], array.shape),
    "unaligned": unaligned,
    "an unaligned region": lambda array: unaligned(array)[:, 1:],
    "a field of records": field_of_records,
}


def extremes(rows, is_wall=lambda cell: False):
    """The highest and lowest totals, by the textbook's table."""
    totals = []
    for sign in 1, -1:
        best = [0] * len(rows[0])
        for row in rows:
            best = [
                -np.inf if is_wall(cell) else sign * cell + max(best[max(col - 1, 0) : col + 2])
                for col, cell in enumerate(row)
            ]
        totals.append(sign * max(best))
    return totals


def totals(grid, **options):
    solution = DESCENT.solve(grid, **options)
    return [solution.max.total, solution.min.total]


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_in_every_layout_is_read_rightly(dtype):
    array = np.random.default_rng(1).integers(0, 2 if dtype == "?" else 100, (9, 12)).astype(dtype)
    for name, layout in (BORROWED | CONVERTED).items():
        grid = layout(array)
        assert totals(grid) == extremes(grid.tolist()), name
        assert DESCENT.solve(grid) == DESCENT.solve(np.array(grid.tolist(), dtype)), name
        assert isinstance(totals(grid)[0], int) == (array.dtype.kind != "f"), name


@pytest.mark.parametrize("dtype", DTYPES[1:])
def test_masks_and_a_wall_value_are_walls_together(dtype):
    array = np.random.default_rng(2).integers(0, 10, (9, 12)).astype(dtype)
    for grid in array, array.T, array[:, ::-1]:
        assert totals(grid, wall=9) == extremes(grid.tolist(), lambda cell: cell == 9)
        masked = np.ma.masked_equal(grid, 0)
        expected = extremes(grid.tolist(), lambda cell: cell in (0, 9))
        assert totals(masked, wall=9) == totals(list(masked), wall=9) == expected
        assert isinstance(totals(masked)[0], int) == (array.dtype.kind != "f")


@pytest.mark.parametrize("layout", BORROWED)
@pytest.mark.parametrize("dtype", ["?", "u1", "u8", "i8", "f4"])
def test_these_are_not_copied(layout, dtype):
    grid = BORROWED[layout](np.ones((1000, 1000), dtype))
    tracemalloc.start()
    DESCENT.solve(grid, wall=7, with_path=False)
    [_] = gp.solve_batch([gp.Job(DESCENT, grid, with_path=False)])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 100_000


def test_a_mapped_file_is_solved_with_less_memory_than_it_takes(python, tmp_path):
    printed = python(
        """
        import resource
        with open(sys.argv[1], "wb") as file:
            file.truncate(400_000_001)
        grid = np.memmap(sys.argv[1], np.float32, "r", offset=1, shape=(10_000, 10_000))
        with open("/proc/self/status") as status:
            [used] = (int(line.split()[1]) << 10 for line in status if line.startswith("VmData"))
        # This limit counts what is allocated, and not what is mapped from a file.
        resource.setrlimit(resource.RLIMIT_DATA, (used + (50 << 20),) * 2)
        print(*(gp.Descent(objective="min").solve(view).min.total for view in (grid, grid.T)))
        """,
        tmp_path / "cells",
    )
    assert printed == "0.0 0.0\n"


def test_an_array_of_many_blocks_is_converted_whole():
    for shape in (700, 900), (2, 600_000):
        array = np.random.default_rng(3).integers(0, 100, shape).astype(">i2")
        for grid in array, array.T:
            assert DESCENT.solve(grid) == DESCENT.solve(grid.astype("i2"))


@pytest.mark.parametrize(
    ("grid", "wall", "highest"),
    [
        (np.array([[255, 0]], np.uint8).view(bool), None, 1),
        (np.array([[2**64 - 1, 5]], np.uint64), 2**64 - 1, 5),
        (np.array([[2**60 + 1, 2**60]]), 2**60 + 1, 2**60),
        (np.array([[2**63 - 1, 5]]), np.int64(2**63 - 1), 5),
        (np.array([[0.1, 0]], np.float16), 0.1, 0),
        (np.array([[0.1, 0]], np.float32), 0.1, 0),
        (np.array([[255, 0]], np.uint8), -1, 255),
        (np.array([[2, 0]]), 2.5, 2),
        (np.array([[2, 0]]), np.nan, 2),
        (np.array([[2.0, 0]]), 10**400, 2),
        (np.ma.array([[2**64 - 1, 5]], np.uint64, mask=[[1, 0]]), None, 5),
        (np.ma.array([[-128, 127]], np.int8, mask=[[0, 1]]), None, -128),
        (np.ma.array([[1, 2]]), None, 2),
        (((1, 2), (3, 4)), None, 6),
    ],
)
def test_values_at_the_edges_of_their_types_are_not_misread(grid, wall, highest):
    assert totals(grid, wall=wall)[0] == highest


@pytest.mark.parametrize(
    "grid",
    [
        np.array([[2**63, 5]], np.uint64),
        np.ma.array([[-(2**63), 5]], mask=[[0, 1]]),
        np.array([[np.finfo(np.longdouble).max] * 2] * 2),
    ],
)
def test_cells_that_no_type_holds_are_out_of_range(grid):
    with pytest.raises(gp.JobError) as caught:
        DESCENT.solve(grid)
    assert caught.value.code is gp.ErrorCode.OUT_OF_RANGE


@pytest.mark.parametrize(
    ("grid", "advice"),
    [
        (np.zeros(3), r"grid\[None, :\]"),
        (np.zeros((2, 3, 3)), "solve_batch"),
        (7, "2-D array"),
        (np.zeros((2, 2), complex), r"np.abs\(grid\)"),
        (np.array([[1, None]]), "dtype=float"),
        ([[2**70]], "past 64 bits"),
        ([["1"]], "astype"),
        (np.zeros((2, 2), "M8[s]"), "astype"),
        (np.zeros((2, 2), [("a", "i4")]), "astype"),
        ([[1, 2], [3]], "rectangle"),
        (np.zeros((0, 3)), "no cells"),
        (np.zeros((3, 0), np.float16), "no cells"),
        (np.broadcast_to(np.float16(0), (10**5, 10**5)), "past the limit"),
        (sparse.eye(3), "toarray"),
        (SimpleNamespace(requires_grad=False, device=SimpleNamespace(type="cuda")), r"cpu\(\)"),
    ],
)
def test_what_is_no_grid_gets_an_error_that_says_what_to_do(grid, advice):
    with pytest.raises(gp.JobError, match=advice):
        DESCENT.solve(grid)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_an_infinity_that_would_be_the_best_cell_is_an_error_unless_it_is_the_wall(dtype):
    grid = np.array([[1, np.inf], [1, 2]], dtype)
    with pytest.raises(gp.JobError, match="row 0, column 1"):
        gp.Descent(objective="max").solve(grid)
    assert gp.Descent(objective="max").solve(grid, wall=np.inf).max.total == 3


def test_a_missing_value_in_a_frame_of_nullable_integers_is_a_wall():
    frame = pd.DataFrame({"a": [1, 2**60], "b": [None, 1]}, dtype="Int64")
    assert gp.Descent().solve(frame).max.total == 2**60 + 1
