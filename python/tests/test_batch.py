"""Each of these holds on this machine's cores, and through a client."""

import itertools
import weakref

import numpy as np
import pygridpath as gp
import pytest

TINY = gp.Job(gp.Harvest(), [[1, 2]])


@pytest.fixture(params=["local", "remote"])
def solve_batch(request, serve):
    if request.param == "local":
        yield gp.solve_batch
    else:
        with gp.Client(serve().url) as client:
            yield client.solve_batch


def mixed_jobs(count):
    rng = np.random.default_rng(4)
    problems = [
        gp.Booster(),
        gp.Descent(max_step=2, step_penalty=0.25, end_col=-1),
        gp.Harvest(start_cols=[0, 0, -1]),
        gp.Trellis.monotonic(),
        gp.Trellis.ctc([1, 2, 2]),
        gp.Ridges(objective="min", count=2),
    ]
    layouts = [
        np.asarray,
        np.transpose,
        np.flip,
        np.ravel,
        lambda a: np.ma.masked_less(a[:, 1:], 1),
    ]
    for index in range(count):
        cells = rng.integers(-(index % 11 == 0), 5, rng.integers(1, 30, 2))
        grid = layouts[index % 5](cells.astype(rng.choice(["i1", "i8", "f2", "f4", ">i4"])))
        wall = 4 if index % 7 == 0 else None
        id = f"\udcff{index}" * (index % 300)
        yield gp.Job(problems[index % 6], grid, id=id, wall=wall, with_path=index % 13 > 0)


def alone(job):
    try:
        return job.problem.solve(job.grid, wall=job.wall, with_path=job.with_path), None
    except gp.JobError as error:
        return None, error


@pytest.mark.parametrize("max_concurrency", [None, 1])
def test_every_job_gets_the_result_that_it_gets_alone(solve_batch, max_concurrency):
    jobs = list(mixed_jobs(600))
    expected = [gp.Result(index, job.id, *alone(job)) for index, job in enumerate(jobs)]
    results = solve_batch(jobs, max_concurrency=max_concurrency)
    assert sorted(results, key=lambda result: result.index) == expected
    kinds = {(result.solution is None, result.error is None) for result in expected}
    assert len(kinds) == 3, "solutions, errors, and no path"


def test_no_jobs_give_no_results(solve_batch):
    assert list(solve_batch([])) == []


def test_a_path_larger_than_grpcs_default_limit_comes_whole(solve_batch):
    [result] = solve_batch([gp.Job(gp.Descent(), np.ones((2_500_000, 1), np.uint8))])
    assert result.solution.min.cols.shape == (2_500_000,)


def test_jobs_are_drawn_only_as_results_are_taken(solve_batch):
    drawn = itertools.count()
    results = solve_batch(TINY for _ in drawn)
    assert len(list(itertools.islice(results, 1000))) == 1000
    assert next(drawn) <= 1000 + 16_384 + 1


def test_large_grids_are_let_go_as_their_results_are_taken():
    alive = []

    def jobs():
        for _ in range(40):
            alive.append(weakref.ref(grid := np.zeros((4000, 2000), np.uint8)))
            yield gp.Job(gp.Descent(), grid)

    for _ in gp.solve_batch(jobs(), max_concurrency=2):
        assert sum(grid() is not None for grid in alive) <= 8


def test_a_grid_that_cannot_be_converted_costs_only_its_own_result(solve_batch):
    class Refusing:
        def __init__(self, error):
            self.error = error

        def __array__(self, dtype=None, copy=None):
            raise self.error

    bad = [gp.Job(TINY.problem, Refusing(error)) for error in (RuntimeError(), MemoryError())]
    codes = {
        result.index: result.error and result.error.code
        for result in solve_batch([TINY, *bad, TINY])
    }
    assert codes == {0: None, 1: 3, 2: 8, 3: None}


@pytest.mark.parametrize("fault", [OSError("unreadable"), "no job"])
def test_a_source_that_fails_costs_no_earlier_job_its_result(solve_batch, fault):
    def jobs():
        yield from [TINY] * 20
        if isinstance(fault, Exception):
            raise fault
        yield fault

    results = []
    with pytest.raises(OSError if isinstance(fault, Exception) else TypeError):
        for result in solve_batch(jobs()):
            results.append(result.index)
    assert sorted(results) == list(range(20))


def test_a_bad_max_concurrency_is_refused_at_once(solve_batch):
    with pytest.raises(ValueError, match="max_concurrency is 0"):
        solve_batch([TINY], max_concurrency=0)


@pytest.mark.parametrize("is_view", [False, True])
def test_a_generator_may_fill_one_buffer_again_and_again(solve_batch, is_view):
    buffer = np.zeros((150, 150), np.int32)
    view = buffer.view()
    view.flags.writeable = False

    def jobs():
        for value in range(200):
            buffer[:] = value
            yield gp.Job(gp.Descent(), view if is_view else buffer)

    totals = {result.index: result.solution.max.total for result in solve_batch(jobs())}
    assert totals == {value: 150 * value for value in range(200)}


@pytest.mark.parametrize(("source", "is_copied"), [(list, False), (tuple, False), (iter, True)])
def test_only_the_arrays_of_a_list_or_tuple_are_borrowed(python, source, is_copied):
    grown = python(f"""
        # Unlike `ru_maxrss`, this does not begin at the parent's peak.
        peak = lambda: int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
        jobs = [gp.Job(gp.Descent(), np.ones((10_000, 10_000), np.uint8), with_path=False)]
        before = peak()
        list(gp.solve_batch({source.__name__}(jobs)))
        print(peak() - before)
    """)
    assert (int(grown) > 50_000) == is_copied


def test_a_result_has_its_times_and_says_why_there_is_no_path(solve_batch):
    walled = np.ones((900, 3))
    walled[617] = np.nan
    jobs = [
        TINY,
        gp.Job(gp.Descent(), walled),
        gp.Job(gp.Trellis.ctc([1, 2] * 50), np.zeros((32, 3))),
    ]
    solved, walled_in, too_short = sorted(solve_batch(jobs), key=lambda result: result.index)
    assert solved.no_path is None and solved.compute_time > 0 and solved.queue_time >= 0
    assert "617" in walled_in.no_path
    assert "100" in too_short.no_path and "32" in too_short.no_path


def test_a_jobs_timeout_costs_only_that_job(solve_batch):
    slow = gp.Job(gp.Descent(max_step=9), np.ones((2000, 2000)), timeout=1e-6)
    jobs = [slow, gp.Job(TINY.problem, TINY.grid, timeout=-1), TINY]
    codes = {result.index: result.error and result.error.code.name for result in solve_batch(jobs)}
    assert codes == {0: "DEADLINE_EXCEEDED", 1: "INVALID_ARGUMENT", 2: None}
