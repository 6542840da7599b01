import asyncio
import signal
import threading

import numpy as np
import pygridpath as gp
import pytest

TINY = gp.Job(gp.Harvest(), [[1, 2]])


def test_lists_generators_and_async_generators_get_every_result(serve):
    buffer = np.zeros((300, 300), np.int32)

    def jobs():
        for value in range(50):
            buffer[:] = value
            yield gp.Job(gp.Descent(), buffer)

    async def async_jobs():
        for job in jobs():
            await asyncio.sleep(0)
            yield job

    async def main():
        listed = [gp.Job(job.problem, job.grid.copy()) for job in jobs()]
        async with gp.AsyncClient(serve().url) as client:
            for source in listed, jobs(), async_jobs():
                totals = {r.index: r.solution.max.total async for r in client.solve_batch(source)}
                assert totals == {value: 300 * value for value in range(50)}
            assert [result async for result in client.solve_batch([])] == []
            assert (await client.info()).workers > 0
            with pytest.raises(gp.JobError, match="row 0, column 0"):
                await client.solve(gp.Job(gp.Harvest(), [[-1]]))

    asyncio.run(main())


def test_a_thousand_tasks_share_a_client_and_a_few_threads(serve):
    async def main():
        async with gp.AsyncClient(serve().url) as client:
            solutions = await asyncio.gather(*(client.solve(TINY) for _ in range(1000)))
            assert {solution.total for solution in solutions} == {3}
            assert threading.active_count() < 50

    asyncio.run(main())


def test_the_loop_goes_on_while_a_source_blocks_and_its_results_still_come(serve):
    first_result = threading.Event()

    def jobs():
        yield TINY
        assert first_result.wait(60), "the loop was blocked"
        raise OSError("unreadable")

    async def main():
        async for _ in gp.AsyncClient(serve().url).solve_batch(jobs()):
            first_result.set()

    with pytest.raises(OSError, match="unreadable"):
        asyncio.run(main())


def test_cancelling_a_task_cancels_its_call(serve):
    steps = [gp.StepTable(-500, np.random.default_rng(0).random(1001))]
    problem = gp.Trellis(objective="max", steps=steps, state_cols=[0] * 100_000)
    endless = gp.Job(problem, np.zeros((1_000_000, 1), np.float32), with_path=False)

    async def until_running(client, jobs):
        while (await client.info()).running_jobs != jobs:
            await asyncio.sleep(0.01)

    async def main():
        async with asyncio.timeout(30), gp.AsyncClient(serve().url) as client:
            task = asyncio.create_task(client.solve(endless))
            await until_running(client, 1)
            task.cancel()
            await until_running(client, 0)

    asyncio.run(main())


def test_a_timeout_bounds_a_call_to_a_server_that_has_stopped(serve):
    server = serve()

    async def main():
        async with gp.AsyncClient(server.url) as client:
            server.process.send_signal(signal.SIGSTOP)
            await client.solve(TINY, timeout=0.3)

    with pytest.raises(gp.ServerTimeout):
        asyncio.run(main())


def test_a_source_that_is_cancelled_does_not_pass_for_one_that_ended(serve):
    async def jobs():
        yield gp.Job(gp.Booster(), [[1]])
        raise asyncio.CancelledError

    async def solve():
        async with gp.AsyncClient(serve().url) as client:
            return [result async for result in client.solve_batch(jobs())]

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(solve())
