"""Solves jobs on gridpath servers."""

import os
from collections.abc import Generator, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from . import _core, _options
from ._batch import Job, Result, Window, concurrency, run
from ._problems import S_co

Pem = str | os.PathLike[str] | bytes

LONGEST_PATIENCE = 365 * 24 * 3600.0


@dataclass(frozen=True, slots=True)
class ServerInfo:
    """A server's version, limits and load. `max_job_time` is in seconds."""

    version: str
    simd: str
    workers: int
    max_request_bytes: int
    max_batch_jobs: int
    memory_budget_bytes: int
    max_job_time: float
    running_jobs: int
    queued_jobs: int


class Client:
    """A connection to a server, or to each of several replicas.

    A URL is `http://host:port`, `https://host:port` or `unix:PATH`. `tls_ca`, `tls_cert` and
    `tls_key` are the paths of PEM files, or their bytes. With `bulk`, jobs give way to the tenant's
    other calls. Jobs whose call breaks are sent again, until no result has come for `patience`
    seconds.

    It raises `ServerError` if no server answers within five seconds. Threads may share a client,
    and a forked or unpickled one connects anew.

    >>> with gp.Client(url) as client:
    ...     client.solve(gp.Job(gp.Booster(), [[1, 1], [1, 1]])).jumps
    2
    """

    def __init__(
        self,
        urls: str | Iterable[str],
        *,
        token: str | None = None,
        tls_ca: Pem | None = None,
        tls_cert: Pem | None = None,
        tls_key: Pem | None = None,
        bulk: bool = False,
        patience: float = 60.0,
    ) -> None:
        self._urls = [urls] if isinstance(urls, str) else list(urls)
        self._credentials = token, read_pem(tls_ca), read_pem(tls_cert), read_pem(tls_key)
        self._bulk = bool(bulk)
        if not _options.real("patience", patience) >= 0:
            raise ValueError(f"patience is {patience}, but must be 0 or more seconds")
        self._patience = min(patience, LONGEST_PATIENCE)
        self._is_closed = False
        self._connection: tuple[int, _core.Client] | None = None
        self._connect()

    def solve(self, job: Job[S_co]) -> S_co | None:
        """Solves one job, and returns or raises as `problem.solve` does."""
        [result] = self.solve_batch([job])
        if result.error is not None:
            raise result.error
        return result.solution

    def solve_batch(
        self, jobs: Iterable[Job[S_co]], *, max_concurrency: int | None = None
    ) -> Generator[Result[S_co], None, None]:
        """As `pygridpath.solve_batch`. It raises `ServerError` rather than miss a result.

        >>> jobs = [gp.Job(gp.Descent(objective="min"), [[n, 5]]) for n in range(3)]
        >>> with gp.Client(url) as client:
        ...     sorted(result.solution.min.total for result in client.solve_batch(jobs))
        [0, 1, 2]
        """
        batch = self._connect().batch(concurrency(max_concurrency), self._bulk, self._patience)
        window = Window(least_jobs=2, most_jobs=16_384, most_bytes=256 << 20)
        return run(batch, iter(jobs), window)

    def info(self) -> ServerInfo:
        """Asks the server, or one of the replicas.

        >>> with gp.Client(url) as client:
        ...     client.info().max_job_time
        60.0
        """
        return ServerInfo(*self._connect().info())

    def close(self) -> None:
        """Closes the connections, once the batches that are under way have ended."""
        self._is_closed, self._connection = True, None

    def _connect(self) -> _core.Client:
        if self._is_closed:
            raise ValueError("the client is closed")
        connection = self._connection
        # A forked child has none of its parent's threads, and must not use its sockets.
        if connection is None or connection[0] != os.getpid():
            connection = os.getpid(), _core.Client(self._urls, *self._credentials)
            self._connection = connection
        return connection[1]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_connection": None}

    def __repr__(self) -> str:
        return f"Client({self._urls[0] if len(self._urls) == 1 else self._urls!r})"


def read_pem(pem: Pem | None) -> bytes | None:
    if isinstance(pem, str) and "-----BEGIN" in pem:
        # The error of opening it as a path would quote a private key.
        return pem.encode()
    return pem if pem is None or isinstance(pem, bytes) else Path(pem).read_bytes()
