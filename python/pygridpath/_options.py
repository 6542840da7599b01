"""Checks that options have the types of the proto's fields. The solvers check the rest."""

import math
import operator
from typing import Any

import numpy as np

from ._errors import JobError

LEAST, MOST = -(2**31), 2**31 - 1
LONGEST_TIME = 365 * 24 * 3600.0


def objective(value: object, *, is_optional: bool = False) -> int:
    """The number of the proto's `Objective`."""
    if value is None and is_optional:
        return 0
    if not isinstance(value, str) or value not in ("max", "min"):
        raise JobError(f'objective must be "max" or "min", but is {value!r}')
    return 1 if value == "max" else 2


def whole(name: str, value: Any, least: int = 0, most: int = 2**32 - 1) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise JobError(f"{name} must be an integer, but is {value!r}") from None
    if not least <= number <= most:
        raise JobError(f"{name} is {number}, but must be {least} to {most}")
    return number


def position(name: str, value: object) -> int | None:
    """A column that may be left out, or count from the end."""
    return None if value is None else whole(name, value, LEAST, MOST)


def wholes(name: str, values: Any, least: int = 0, most: int = MOST) -> tuple[int, ...]:
    # An hour's transcript has many thousands, so a name is spelled only where it may be needed.
    return tuple(
        value
        if type(value) is int and least <= value <= most
        else whole(f"{name}[{index}]", value, least, most)
        for index, value in enumerate(entries(name, values))
    )


def real(name: str, value: Any) -> float:
    try:
        # Unlike float(), this refuses a string.
        return math.ldexp(value, 0)
    except (TypeError, OverflowError):
        raise JobError(f"{name} must be a number, but is {value!r}") from None


def seconds(name: str, value: object) -> float:
    """A time limit. A very long one is none in practice, and could overflow a clock."""
    number = real(name, value)
    if not number > 0:
        raise JobError(f"{name} is {value}, but must be more than 0 seconds")
    return min(max(number, 1e-9), LONGEST_TIME)


def penalties(values: Any) -> tuple[float, ...]:
    """Every way to forbid a step becomes infinity, so that equal tables compare equal."""
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype == np.float64:
        # A transition matrix may have a million.
        return tuple(np.where(np.isfinite(values), values, math.inf).tolist())
    numbers = (
        math.inf if value is None else real(f"penalties[{index}]", value)
        for index, value in enumerate(entries("penalties", values))
    )
    return tuple(number if math.isfinite(number) else math.inf for number in numbers)


def entries(name: str, values: Any) -> list[Any]:
    try:
        return list(np.asarray(values).tolist() if isinstance(values, np.ndarray) else values)
    except TypeError:
        raise JobError(f"{name} must be a sequence, but is {values!r}") from None
