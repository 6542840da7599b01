"""Jobs, their results, and the loop that keeps a batch supplied."""

import logging
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, Generic, SupportsFloat

from . import _core, _options
from ._arrays import GridLike, to_grid
from ._errors import JobError, ServerError
from ._problems import Problem, S_co

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_WORKERS = 4096


@dataclass(slots=True, eq=False)
class Job(Generic[S_co]):
    """One job of a batch: the arguments of `problem.solve`, and an `id` for its result.

    `timeout` is the most seconds that it may compute. In a list or tuple of jobs the grid is
    borrowed, so leave it unchanged until the result has come. From any other source it is copied.
    """

    problem: Problem[S_co]
    grid: GridLike = field(repr=False)
    _: KW_ONLY
    id: str = ""
    wall: SupportsFloat | None = None
    with_path: bool = True
    timeout: float | None = None


@dataclass(slots=True)
class Result(Generic[S_co]):
    """What became of the job at `index` in its batch.

    A job that failed has an `error`. One with no path has the reason in `no_path`. The times are
    the seconds that it waited for a worker, and that it computed.
    """

    index: int
    id: str
    solution: S_co | None
    error: JobError | None
    no_path: str | None = field(default=None, compare=False)
    queue_time: float = field(default=0.0, compare=False, repr=False)
    compute_time: float = field(default=0.0, compare=False, repr=False)

    def plot(self, ax: "Axes | None" = None, **options: Any) -> "Axes":
        """Draws the solution, as `Solution.plot` does."""
        if self.solution is None:
            raise ValueError(f"job {self.index} has no path to draw") from self.error
        return self.solution.plot(ax, **options)


def solve_batch(
    jobs: Iterable[Job[S_co]], *, max_concurrency: int | None = None
) -> Generator[Result[S_co], None, None]:
    """Solves `jobs` on this machine's cores, and yields each result as its job finishes.

    At most `max_concurrency` jobs compute at once. Jobs are drawn only as fast as results are
    taken, so `jobs` may be endless. A bad job's error is in its result, and is not raised. Closing
    or dropping the iterator cancels the jobs under way.

    >>> grids = {"good": [[1, 2]], "bad": [[1, -2]]}
    >>> jobs = (gp.Job(gp.Harvest(), grid, id=name) for name, grid in grids.items())
    >>> good, bad = sorted(gp.solve_batch(jobs), key=lambda result: result.index)
    >>> good.id, good.solution.total, bad.id, bad.error.code.name
    ('good', 3, 'bad', 'INVALID_ARGUMENT')
    """
    return local_run(jobs, max_concurrency).solve(iter(jobs))


def local_run(jobs: Iterable[Job[S_co]], max_concurrency: int | None) -> "Run[S_co]":
    workers = concurrency(max_concurrency) or min(_core.cores(), MOST_WORKERS)
    # A generator may make or read its arrays, so few are drawn ahead. A list's are there already.
    read_ahead = (1024 if isinstance(jobs, list | tuple) else 16) * workers
    return Run(_core.Batch(workers, read_ahead), jobs)


def concurrency(limit: int | None) -> int:
    """0 stands for no limit."""
    return 0 if limit is None else _options.whole("max_concurrency", limit, 1, MOST_WORKERS)


class Run(Generic[S_co]):
    """A native batch, with what only Python knows of its jobs."""

    def __init__(self, batch: _core.Batch, jobs: object, client: _core.Client | None = None):
        self.batch = batch
        # Any other source may fill one buffer again and again.
        self.copies = not isinstance(jobs, list | tuple)
        self.under_way: dict[int, str] = {}
        self.source_error: Exception | None = None
        self._client = client
        self._drawn = 0
        self._frozen: list[str] = []

    def solve(self, jobs: Iterator[Job[S_co]]) -> Generator[Result[S_co], None, None]:
        """Draws jobs on the caller's thread, since their source may not be safe on another."""
        has_jobs = True
        with self.ending(may_wait=True):
            while has_jobs or self.under_way:
                if not (has_jobs and self.batch.has_room()):
                    yield from self.results(self.batch.wait())
                    continue
                try:
                    self.submit(next(jobs))
                except Exception as error:  # noqa: BLE001
                    # It is raised once the jobs before it have had their results.
                    self.source_error = None if isinstance(error, StopIteration) else error
                    has_jobs = False
                    self.batch.finish()
                # Jobs start when results are looked for. A list's can wait for a few others.
                if self.copies or self._drawn % 64 == 0 or self._drawn & (self._drawn - 1) == 0:
                    yield from self.results(self.batch.take())

    def submit(self, job: Job[S_co]) -> None:
        check_job(job)
        # Its index is known in advance, since its result may come before `submit` returns.
        self.under_way[self._drawn] = job.id
        try:
            timeout = 0.0 if job.timeout is None else _options.seconds("timeout", job.timeout)
            grid = to_grid(job.grid, job.wall)
            self.batch.submit(job.problem._native, grid, bool(job.with_path), timeout, self.copies)
        except JobError as error:
            self.batch.submit_failed(error.message.encode(errors="replace").decode(), error.code)
        except BaseException:
            del self.under_way[self._drawn]
            raise
        self._drawn += 1

    def results(self, finished: list[tuple[int, Any, float, float]]) -> Iterator[Result[S_co]]:
        if self._client and (frozen := self._client.frozen_servers()) != self._frozen:
            for url in set(frozen) - set(self._frozen):
                logging.getLogger("pygridpath").warning("no answer from %s; still trying", url)
            self._frozen = frozen
        for index, found, *times in finished:
            id = self.under_way.pop(index)
            if type(found) is str:
                yield Result(index, id, None, None, found, *times)
            elif isinstance(found, Exception):
                yield Result(index, id, None, found, None, *times)  # type: ignore[arg-type]
            else:
                yield Result(index, id, found, None, None, *times)

    @contextmanager
    def ending(self, *, may_wait: bool) -> Iterator[None]:
        try:
            yield
        except ServerError as error:
            unanswered = list(self.under_way.items())
            raise type(error)(error.reason, unanswered) from self.source_error
        finally:
            # A traceback would keep the batch alive, and its jobs running.
            self.batch.cancel(may_wait)
            self._client = None
        if self.source_error is not None:
            raise self.source_error


def check_job(job: object) -> None:
    if not isinstance(job, Job):
        raise TypeError(f"a batch takes Job(problem, grid), but got a {type(job).__name__}")
    if not isinstance(job.problem, Problem):
        raise TypeError(f"a job needs a problem such as Descent(), but got {job.problem!r}")
