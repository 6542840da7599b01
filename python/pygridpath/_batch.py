"""Jobs, their results, and the loop that keeps a batch supplied."""

from collections.abc import Generator, Iterable, Iterator
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, SupportsFloat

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

    The grid is borrowed, so leave it unchanged until the result has come.
    """

    problem: Problem[S_co]
    grid: GridLike = field(repr=False)
    _: KW_ONLY
    id: str = ""
    wall: SupportsFloat | None = None
    with_path: bool = True


@dataclass(slots=True)
class Result(Generic[S_co]):
    """What became of the job at `index` in its batch.

    A job that failed has an `error`. One with no path has neither that nor a `solution`.
    """

    index: int
    id: str
    solution: S_co | None
    error: JobError | None

    def plot(self, ax: "Axes | None" = None, **options: Any) -> "Axes":
        """Draws the solution, as `Solution.plot` does."""
        if self.solution is None:
            raise ValueError(f"job {self.index} has no path to draw") from self.error
        return self.solution.plot(ax, **options)


class Window(NamedTuple):
    """How far jobs are drawn ahead of their results."""

    least_jobs: int
    """This many may be under way, however large."""
    most_jobs: int
    most_bytes: int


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
    workers = concurrency(max_concurrency) or min(_core.cores(), MOST_WORKERS)
    window = Window(least_jobs=2 * workers, most_jobs=16 * workers, most_bytes=workers << 22)
    return run(_core.Batch(workers), iter(jobs), window)


def concurrency(limit: int | None) -> int:
    """0 stands for no limit."""
    return 0 if limit is None else _options.whole("max_concurrency", limit, 1, MOST_WORKERS)


def run(
    batch: _core.Batch, jobs: Iterator[Job[S_co]], window: Window
) -> Generator[Result[S_co], None, None]:
    """Draws jobs on the caller's thread, since their source may not be safe to use on another."""
    least_jobs, most_jobs, most_bytes = window
    # By the batch's own numbers, which leave out the jobs that were refused here.
    under_way: dict[int, tuple[int, str, Problem[S_co], int]] = {}
    drawn = submitted = held_bytes = 0
    has_jobs = True
    source_error = None
    try:
        while has_jobs or under_way:
            count = len(under_way)
            has_room = count < least_jobs or (count < most_jobs and held_bytes < most_bytes)
            if draws := has_jobs and has_room:
                try:
                    job = next(jobs)
                    check_job(job)
                except Exception as error:  # noqa: BLE001
                    # It is raised below, once the jobs before it have had their results.
                    source_error = None if isinstance(error, StopIteration) else error
                    has_jobs = False
                    batch.finish()
                    continue
                drawn += 1
                try:
                    size = batch.submit(
                        job.problem._native, to_grid(job.grid, job.wall), bool(job.with_path)
                    )
                except JobError as error:
                    yield Result(drawn - 1, job.id, None, error.with_traceback(None))
                else:
                    under_way[submitted] = drawn - 1, job.id, job.problem, size
                    submitted += 1
                    held_bytes += size
            for number, found in batch.take(not draws):
                index, id, problem, size = under_way.pop(number)
                held_bytes -= size
                if type(found) is tuple:
                    yield Result(index, id, problem._solution(*found), None)
                else:
                    yield Result(index, id, None, found)
    except ServerError as error:
        unanswered = ((index, id) for index, id, _, _ in under_way.values())
        raise ServerError(error.reason, unanswered) from source_error
    finally:
        # A traceback would keep the batch alive, and its jobs running.
        batch.cancel()
    if source_error is not None:
        raise source_error


def check_job(job: object) -> None:
    if not isinstance(job, Job):
        raise TypeError(f"a batch takes Job(problem, grid), but got a {type(job).__name__}")
    if not isinstance(job.problem, Problem):
        raise TypeError(f"a job needs a problem such as Descent(), but got {job.problem!r}")
