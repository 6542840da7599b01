"""The package's exceptions."""

from collections.abc import Iterable
from enum import IntEnum

JOBS_NAMED = 10


class ErrorCode(IntEnum):
    """Why a job failed. The numbers are those of gRPC's status codes."""

    UNSPECIFIED = 0
    INVALID_ARGUMENT = 3
    DEADLINE_EXCEEDED = 4
    RESOURCE_EXHAUSTED = 8
    OUT_OF_RANGE = 11
    INTERNAL = 13

    @classmethod
    def _missing_(cls, value: object) -> "ErrorCode":
        # A newer server may know more codes.
        return cls.UNSPECIFIED


class JobError(ValueError):
    """A job is malformed, or past a limit. `code` says which, and the message says why.

    >>> try:
    ...     gp.Harvest().solve([[1, -1]])
    ... except gp.JobError as error:
    ...     print(error.code.name)
    INVALID_ARGUMENT
    """

    def __init__(self, message: str, code: int = ErrorCode.INVALID_ARGUMENT) -> None:
        super().__init__(message)
        self.message = message
        self.code = ErrorCode(code)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, JobError):
            return NotImplemented
        return (self.code, self.message) == (other.code, other.message)

    def __hash__(self) -> int:
        return hash((self.code, self.message))


class ServerError(Exception):
    """No server could be reached, one refused the caller, or calls kept breaking.

    `unanswered` has the index and id of each job that was drawn and got no result. Later jobs are
    still in their iterator.
    """

    def __init__(self, reason: str, unanswered: Iterable[tuple[int, str]] = ()) -> None:
        super().__init__(reason)
        self.reason = reason
        self.unanswered = sorted(unanswered)

    def __str__(self) -> str:
        names = [f"job {index} {id!r}" if id else f"job {index}" for index, id in self.unanswered]
        if not names:
            return self.reason
        more = f" and {len(names) - JOBS_NAMED} more" if len(names) > JOBS_NAMED else ""
        return f"{self.reason}; unanswered: {', '.join(names[:JOBS_NAMED])}{more}"


class ServerTimeout(ServerError, TimeoutError):
    """A client's `timeout` passed before every job had its result."""
