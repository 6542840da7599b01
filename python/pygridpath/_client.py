"""Solves jobs on gridpath servers."""

import os
from collections.abc import Generator, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from . import _core, _options
from ._batch import Job, Result, Run, concurrency
from ._problems import S_co

Pem = str | os.PathLike[str] | bytes

NOT_PICKLED = (
    "a pickle holds no token or private key, so this client has none; "
    "give them as paths, such as token=Path(...), or make the client where it is used"
)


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


class Servers:
    """What `Client` and `AsyncClient` share: where the servers are, and how to be let in."""

    def __init__(
        self,
        urls: str | Iterable[str],
        *,
        token: str | os.PathLike[str] | None = None,
        tls_ca: Pem | None = None,
        tls_cert: Pem | None = None,
        tls_key: Pem | None = None,
        insecure: bool = False,
        bulk: bool = False,
        patience: float = 60.0,
    ) -> None:
        self._urls = [
            _core.without_login(url) for url in ([urls] if isinstance(urls, str) else urls)
        ]
        self._token = absolute(token) if isinstance(token, os.PathLike) else token
        self._pems = [path_or_bytes(pem) for pem in (tls_ca, tls_cert, tls_key)]
        self._insecure = bool(insecure)
        self._bulk = bool(bulk)
        if not _options.real("patience", patience) >= 0:
            raise ValueError(f"patience is {patience}, but must be 0 or more seconds")
        self._patience = min(patience, _options.LONGEST_TIME)
        self._refusal: str | None = None
        self._connection: tuple[int, _core.Client] | None = None
        self._start()

    def close(self) -> None:
        """Closes the connections, once the batches that are under way have ended."""
        self._refusal = "the client is closed"
        self._connection = None

    def _start(self) -> None:
        pass

    def _is_connected(self) -> bool:
        # A forked child has none of its parent's threads, and must not use its sockets.
        return self._connection is not None and self._connection[0] == os.getpid()

    def _connect(self) -> _core.Client:
        if self._refusal:
            raise ValueError(self._refusal)
        connection = self._connection
        if connection is None or not self._is_connected():
            token = self._token
            if isinstance(token, Path):
                token = token.read_text("utf-8-sig").strip()
            ca, cert, key = (
                pem.read_bytes() if isinstance(pem, Path) else pem for pem in self._pems
            )
            client = _core.Client(self._urls, token, ca, cert, key, self._insecure)
            connection = self._connection = os.getpid(), client
        return connection[1]

    def _open(self, jobs: object, max_concurrency: int | None, timeout: float | None) -> Run[Any]:
        limit = concurrency(max_concurrency)
        seconds = None if timeout is None else _options.seconds("timeout", timeout)
        client = self._connect()
        return Run(client.batch(limit, self._bulk, self._patience, seconds), jobs, client)

    def __getstate__(self) -> dict[str, Any]:
        state = vars(self) | {"_connection": None, "_wakeups": None}
        # A certificate's file may hold its key too.
        if isinstance(self._token, str) or any(isinstance(pem, bytes) for pem in self._pems[1:]):
            state |= {"_token": None, "_pems": [], "_refusal": NOT_PICKLED}
        return state

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._urls[0] if len(self._urls) == 1 else self._urls!r})"


class Client(Servers):
    """A connection to a server, or to each of several replicas.

    A URL is `http://host:port`, `https://host:port` or `unix:PATH`. `token` is the token itself, or
    the `Path` of a file that holds only it. It goes without TLS to another machine only if
    `insecure`. `tls_ca`, `tls_cert` and `tls_key` are the paths of PEM files, or their bytes. With
    `bulk`, jobs give way to the tenant's other calls. Jobs whose call breaks are sent again, until
    no result has come for `patience` seconds.

    It raises `ServerError` if no server answers within five seconds. Threads may share a client,
    and a forked or unpickled one connects anew. A pickle holds no secret, only paths to them.

    >>> with gp.Client(url) as client:
    ...     client.solve(gp.Job(gp.Booster(), [[1, 1], [1, 1]])).jumps
    2
    """

    def _start(self) -> None:
        self._connect()

    def solve(self, job: Job[S_co], *, timeout: float | None = None) -> S_co | None:
        """Solves one job, and returns or raises as `problem.solve` does."""
        [result] = self.solve_batch([job], timeout=timeout)
        if result.error is not None:
            raise result.error
        return result.solution

    def solve_batch(
        self,
        jobs: Iterable[Job[S_co]],
        *,
        max_concurrency: int | None = None,
        timeout: float | None = None,
    ) -> Generator[Result[S_co], None, None]:
        """As `pygridpath.solve_batch`. It raises `ServerError` rather than miss a result.

        After `timeout` seconds, retries included, that is a `ServerTimeout`.

        >>> jobs = [gp.Job(gp.Descent(objective="min"), [[n, 5]]) for n in range(3)]
        >>> with gp.Client(url) as client:
        ...     sorted(result.solution.min.total for result in client.solve_batch(jobs))
        [0, 1, 2]
        """
        return self._open(jobs, max_concurrency, timeout).solve(iter(jobs))

    def info(self) -> ServerInfo:
        """Asks the server, or one of the replicas.

        >>> with gp.Client(url) as client:
        ...     client.info().max_job_time
        60.0
        """
        return ServerInfo(*self._connect().info())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def absolute(path: str | os.PathLike[str]) -> Path:
    return Path(path).absolute()


def path_or_bytes(pem: Pem | None) -> Path | bytes | None:
    if isinstance(pem, str) and "-----BEGIN" in pem:
        # The error of opening it as a path would quote a private key.
        return pem.encode()
    return pem if pem is None or isinstance(pem, bytes) else absolute(pem)
