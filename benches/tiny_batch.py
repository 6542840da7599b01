"""Prints the seconds of two batches, with whichever pygridpath is on the path."""

import numpy as np
import pygridpath as gp
from timing import seconds_of

TINY = np.array([[3, 1, 1], [2, 5, 1], [1, 5, 5], [2, 1, 1]], np.uint8)


def tiny_jobs() -> float:
    jobs = [gp.Job(gp.Harvest(), TINY, with_path=False)] * 100_000
    return seconds_of(lambda: sum(result.solution.total for result in gp.solve_batch(jobs)))


def fresh_arrays() -> float:
    rng, problem = np.random.default_rng(0), gp.Descent(objective="min")
    jobs = (gp.Job(problem, rng.random((150, 150))) for _ in range(2000))
    return seconds_of(lambda: sum(1 for _ in gp.solve_batch(jobs)))


if __name__ == "__main__":
    print(min(tiny_jobs(), tiny_jobs()), min(fresh_arrays(), fresh_arrays()))
