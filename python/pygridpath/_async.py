"""Solves jobs on gridpath servers, from asyncio."""

import asyncio
import itertools
import time
from collections.abc import AsyncGenerator, AsyncIterable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

import numpy as np

from . import _core, _options
from ._batch import Job, Result, Run
from ._client import ServerInfo, Servers
from ._errors import ServerTimeout
from ._problems import S_co

# Handing a smaller array to a thread would take longer than copying it.
MOST_CELLS_ON_LOOP = 1 << 16
END: Any = object()


class AsyncClient(Servers):
    """`Client` for asyncio. It never blocks the event loop, and cancelling a task cancels its calls.

    It connects in `async with`, or else at its first use. One event loop may use it at a time.

    >>> async def jumps():
    ...     async with gp.AsyncClient(url) as client:
    ...         return (await client.solve(gp.Job(gp.Booster(), [[1, 1], [1, 1]]))).jumps
    >>> import asyncio
    >>> asyncio.run(jumps())
    2
    """

    _wakeups: "Wakeups | None" = None

    async def solve(self, job: Job[S_co], *, timeout: float | None = None) -> S_co | None:
        """As `Client.solve`."""
        [result] = [result async for result in self.solve_batch([job], timeout=timeout)]
        if result.error is not None:
            raise result.error
        return result.solution

    async def solve_batch(
        self,
        jobs: Iterable[Job[S_co]] | AsyncIterable[Job[S_co]],
        *,
        max_concurrency: int | None = None,
        timeout: float | None = None,
    ) -> AsyncGenerator[Result[S_co], None]:
        """As `Client.solve_batch`. Since a plain generator may block, it is drawn on a thread."""
        began = time.monotonic()
        if timeout is not None:
            timeout = _options.seconds("timeout", timeout)
        try:
            await asyncio.wait_for(self._connected(), timeout)
        except TimeoutError:
            raise ServerTimeout(f"no server answered within the timeout of {timeout} s") from None
        if timeout is not None:
            timeout = max(timeout - (time.monotonic() - began), 1e-9)
        run: Run[S_co] = self._open(jobs, max_concurrency, timeout)
        if self._wakeups is None or self._wakeups.loop is not asyncio.get_running_loop():
            self._wakeups = Wakeups()
        wakeups = self._wakeups
        key = next(wakeups.keys)
        drawing = asyncio.create_task(draw(run, jobs, wakeups))
        drawing.add_done_callback(lambda _: wakeups.wake(key))
        with run.ending(may_wait=False):
            try:
                while not drawing.done() or run.under_way:
                    finished = run.batch.take(wakeups.native, key)
                    for result in run.results(finished):
                        yield result
                    await (asyncio.sleep(0) if finished else wakeups.wait(key))
                # A source that was cancelled has not ended.
                drawing.result()
            finally:
                drawing.cancel()

    async def info(self) -> ServerInfo:
        """Asks the server, or one of the replicas."""
        return ServerInfo(*await asyncio.to_thread(lambda: self._connect().info()))

    async def _connected(self) -> None:
        if not self._is_connected():
            await asyncio.to_thread(self._connect)

    async def __aenter__(self) -> Self:
        await self._connected()
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.close()


async def draw(run: Run[Any], jobs: Iterable[Any] | AsyncIterable[Any], wakeups: "Wakeups") -> None:
    key = next(wakeups.keys)
    try:
        source: Any = aiter(jobs) if isinstance(jobs, AsyncIterable) else iter(jobs)
        for drawn in itertools.count(1):
            while not run.batch.has_room(wakeups.native, key):
                await wakeups.wait(key)
            if isinstance(jobs, AsyncIterable):
                job = await anext(source, END)
            else:
                job = (
                    await asyncio.to_thread(next, source, END) if run.copies else next(source, END)
                )
            if job is END:
                break
            grid = getattr(job, "grid", None)
            if type(grid) is np.ndarray and grid.size <= MOST_CELLS_ON_LOOP:
                run.submit(job)
            else:
                await asyncio.to_thread(run.submit, job)
            if drawn % 64 == 0:
                await asyncio.sleep(0)
    except Exception as error:  # noqa: BLE001
        run.source_error = error
    finally:
        run.batch.finish()


class Wakeups:
    """Wakes the tasks that wait for their batches. One thread listens for all of them."""

    def __init__(self) -> None:
        self.native = _core.Wakeups()
        self.loop = asyncio.get_running_loop()
        self.keys = itertools.count()
        self._waiting: dict[int, asyncio.Future[None]] = {}
        self._thread = ThreadPoolExecutor(1, "gridpath-wakeups")
        self._listening: asyncio.Future[set[int]] | None = None

    async def wait(self, key: int) -> None:
        future = self._waiting[key] = self.loop.create_future()
        self._listen()
        try:
            await future
        finally:
            del self._waiting[key]

    def wake(self, key: int) -> None:
        if (future := self._waiting.get(key)) and not future.done():
            future.set_result(None)

    def _listen(self) -> None:
        if self._waiting and self._listening is None:
            self._listening = self.loop.run_in_executor(self._thread, self.native.wait)
            self._listening.add_done_callback(self._hear)

    def _hear(self, listening: asyncio.Future[set[int]]) -> None:
        self._listening = None
        # After a silence all look around, which is when a frozen server is noticed.
        for key in listening.result() or list(self._waiting):
            self.wake(key)
        self._listen()
