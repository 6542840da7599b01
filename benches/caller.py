"""Prints the seconds that 100,000 small jobs take from Python, through Solve and SolveStream."""

import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import grpc

JOBS, JOBS_PER_BATCH = 100_000, 1000
CELLS, ANSWER = bytes([3, 1, 1, 2, 5, 1, 1, 5, 5, 2, 1, 1]), 24


def main(address: str) -> None:
    # grpc compiles the proto file on the fly, if it finds it on the import path.
    sys.path.append(os.fspath(Path(__file__).parent.parent / "proto"))
    compiled: Any = grpc.protos_and_services("gridpath/v1/gridpath.proto")
    messages, services = compiled
    solver = services.SolverStub(grpc.insecure_channel(address))

    def job() -> Any:
        grid = messages.Grid(rows=4, cols=3, packed=CELLS, packed_type=messages.CELL_TYPE_UINT8)
        return messages.Job(grid=grid, harvest=messages.Harvest())

    def one_by_one() -> Iterator[Any]:
        return (solver.Solve(job()) for _ in range(JOBS))

    def streamed() -> Iterator[Any]:
        count = JOBS // JOBS_PER_BATCH
        batches = (
            messages.Batch(jobs=[job() for _ in range(JOBS_PER_BATCH)]) for _ in range(count)
        )
        return (result for ready in solver.SolveStream(batches) for result in ready.results)

    for results in (one_by_one, streamed):
        began = time.perf_counter()
        if sum(result.harvest.exact_total == ANSWER for result in results()) != JOBS:
            sys.exit("a result is wrong or missing")
        print(time.perf_counter() - began)


if __name__ == "__main__":
    main(sys.argv[1])
