"""Turns what users hold into grids: borrowed where that is possible, and otherwise converted."""

import math
import numbers
from collections.abc import Iterator, Sequence
from typing import Any, SupportsFloat

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._errors import ErrorCode, JobError

MOST_CELLS = 1_000_000_000
# NumPy does not look for Ctrl-C within one operation, so a large array is handled in blocks.
BLOCK_CELLS = 1 << 18

Array = NDArray[Any]
GridLike = ArrayLike | Sequence[Sequence[float]] | _core.Grid


def to_grid(grid: GridLike, wall: SupportsFloat | None) -> _core.Grid:
    if wall is None and type(grid) is np.ndarray and (borrowed := _core.borrow(grid, None)):
        return borrowed
    if type(grid) is _core.Grid:
        return grid
    try:
        return borrow_or_convert(grid, wall)
    except MemoryError:
        raise JobError(
            "there is no memory to convert the grid", ErrorCode.RESOURCE_EXHAUSTED
        ) from None


def borrow_or_convert(grid: Any, wall: Any) -> _core.Grid:
    array = to_array(grid)
    if hasattr(wall, "item") and math.prod(wall.shape) == 1:
        wall = wall.item()
    if isinstance(wall, numbers.Real) and is_tensor(grid) and grid.is_floating_point():
        # The cells may have been widened, so the wall is rounded as they were.
        wall = grid.new_tensor(wall).item()
    check_shape(array)
    cells = np.asarray(array)
    mask = np.ma.getmaskarray(array) if np.ma.getmask(array) is not np.ma.nomask else None
    cell = wall_cell(wall, cells.dtype)
    # A grid names its wall by a float, which does not hold every 64-bit integer.
    value = None if cell is None else float(cell)
    has_plain_walls = mask is None and (cell is None or value == cell.item())
    if has_plain_walls and (borrowed := _core.borrow(same_cells(cells), value)):
        return borrowed
    borrowed = _core.borrow(*convert(cells, mask, cell))
    assert borrowed, "a converted array is contiguous, and of a native type"
    return borrowed


def to_array(grid: Any) -> Array:
    """Any array-like of real numbers as an array. A masked one keeps its mask."""
    if hasattr(grid, "toarray"):
        raise JobError("the grid is a sparse matrix; pass grid.toarray()")
    try:
        array = stack(grid)
    except JobError:
        raise
    except (RuntimeError, TypeError, ValueError) as error:
        raise JobError(f"the grid must be a rectangle of numbers, but: {error}") from None
    if array.dtype.kind == "c":
        raise JobError("the grid is complex; pass real scores, such as np.abs(grid)")
    if array.dtype.kind == "O":
        raise JobError(
            "the grid holds Python objects, such as None or integers past 64 bits; "
            "pass np.asarray(grid, dtype=float), in which None becomes a wall"
        )
    if not np.can_cast(array.dtype, np.longdouble) or array.dtype.names:
        raise JobError(f"the grid's dtype is {array.dtype}; convert it to numbers, with astype")
    return array


def stack(item: Any) -> Array:
    if is_tensor(item):
        return np.asarray(detach(item))
    if is_nullable_frame(item):
        dtype = np.result_type(*(getattr(dtype, "numpy_dtype", dtype) for dtype in item.dtypes))
        return np.ma.masked_array(item.to_numpy(dtype, na_value=0), item.isna().to_numpy())
    if not (isinstance(item, list | tuple) and needs_care(item)):
        array: Array = np.asanyarray(item)
        return array
    parts = [stack(part) for part in item]
    has_masks = any(isinstance(part, np.ma.MaskedArray) for part in parts)
    stacked: Array = np.ma.stack(parts) if has_masks else np.stack(parts)
    return stacked


def needs_care(item: Any) -> bool:
    """Whether NumPy would drop a mask within it, or refuse a tensor."""
    if isinstance(item, list | tuple):
        return bool(item) and not np.isscalar(item[0]) and any(map(needs_care, item))
    return is_tensor(item) or isinstance(item, np.ma.MaskedArray)


def is_nullable_frame(item: Any) -> bool:
    """Whether it is a pandas frame that can hold `<NA>`, of which NumPy would make objects."""
    is_frame = hasattr(item, "columns") and hasattr(item, "isna")
    return is_frame and any(hasattr(dtype, "numpy_dtype") for dtype in item.dtypes)


def is_tensor(item: object) -> bool:
    return hasattr(item, "requires_grad")


def detach(tensor: Any) -> Any:
    """A PyTorch tensor in a form that NumPy takes."""
    if tensor.device.type != "cpu":
        raise JobError(f"the tensor is on {tensor.device}; pass tensor.cpu()")
    # NumPy has no bfloat16.
    is_narrow = tensor.is_floating_point() and tensor.element_size() < 4
    return tensor.detach().float() if is_narrow else tensor.detach().resolve_conj()


def check_shape(array: Array) -> None:
    if array.ndim != 2:
        advice = "pass a 2-D array"
        if array.ndim == 1:
            advice = "pass grid[None, :] for one row, or grid[:, None] for one column"
        elif array.ndim > 2:
            advice = "give a stack of grids to solve_batch, or reduce a picture to one channel"
        raise JobError(f"a grid has 2 dimensions, but this has the shape {array.shape}; {advice}")
    if array.size == 0:
        raise JobError("the grid has no cells; it needs at least one row and one column")
    if array.size > MOST_CELLS:
        rows, cols = array.shape
        raise JobError(f"a grid of {rows} x {cols} is past the limit of {MOST_CELLS} cells")


def wall_cell(wall: object, dtype: np.dtype[Any]) -> Any:
    """The wall as a cell of `dtype` holds it, or None if no cell can."""
    if wall is None:
        return None
    if not isinstance(wall, numbers.Real):
        raise JobError(f"wall must be a number, but is {wall!r}")
    number: Any = wall
    if dtype.kind not in "biu":
        try:
            with np.errstate(over="ignore"):
                cell = dtype.type(number)
        except OverflowError:
            return None
        return cell if np.isfinite(cell) or abs(number) == math.inf else None
    least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return dtype.type(number) if least <= number <= most and number == int(number) else None


def same_cells(cells: Array) -> Array:
    """A view of bool or uint64 cells as a type that the solvers read, if that changes no value."""
    # Pillow stores True as 255.
    for stored, read, most in (np.bool_, np.uint8, 1), (np.uint64, np.int64, 2**63 - 1):
        if cells.dtype == stored:
            bits = cells.view(f"u{cells.itemsize}")
            if all(bits[block].max() <= most for block in blocks(cells)):
                return cells.view(read)
    return cells


def convert(cells: Array, mask: Array | None, wall: Any) -> tuple[Array, float | None]:
    """A contiguous copy in a native type, and the value that its walls have."""
    has_walls = mask is not None or wall is not None
    dtype = native_type(cells.dtype, has_walls)
    spare = np.iinfo(dtype).min if dtype.kind == "i" else math.nan
    copy = np.empty(cells.shape, dtype, order="F" if is_by_columns(cells) else "C")
    for block in blocks(cells):
        source, target = cells[block], copy[block]
        with np.errstate(all="ignore"):
            target[...] = source
        is_wall = np.False_ if wall is None else source == wall
        if mask is not None:
            is_wall = is_wall | mask[block]
        if cells.itemsize >= 8 and np.any(is_lost(source, target, has_walls) & ~is_wall):
            raise JobError(f"the grid has a cell too large for {dtype}", ErrorCode.OUT_OF_RANGE)
        if has_walls:
            target[is_wall] = spare
    return copy, float(spare) if has_walls else None


def native_type(dtype: np.dtype[Any], has_walls: bool) -> np.dtype[Any]:
    """A type that holds every value of `dtype`, and one more for walls, as far as any does."""
    if dtype.kind not in "biu":
        return np.dtype(np.float32 if dtype.itemsize <= 4 else np.float64)
    if has_walls or dtype.itemsize == 8:
        return np.dtype(f"i{min(2 * dtype.itemsize, 8)}")
    return np.dtype(np.uint8) if dtype.kind == "b" else dtype.newbyteorder("=")


def is_lost(source: Array, target: Array, has_walls: bool) -> Any:
    """Which cells wrapped around in their copy, or look like walls there."""
    if source.dtype.kind == "u":
        return target < 0
    if source.dtype.kind == "i":
        return (target == np.iinfo(np.int64).min) & has_walls
    return np.isinf(target) & np.isfinite(source)


def is_by_columns(cells: Array) -> bool:
    return bool(abs(cells.strides[0]) < abs(cells.strides[1]))


def blocks(cells: Array) -> Iterator[tuple[slice, slice]]:
    """Rectangles of up to BLOCK_CELLS that cover `cells`, in the order of their memory."""
    if is_by_columns(cells):
        yield from (block[::-1] for block in blocks(cells.T))
        return
    rows, cols = cells.shape
    height = max(BLOCK_CELLS // cols, 1)
    for top in range(0, rows, height):
        for left in range(0, cols, BLOCK_CELLS):
            yield slice(top, top + height), slice(left, left + BLOCK_CELLS)
