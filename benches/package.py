"""pygridpath beside numba, monotonic-alignment-search and grpcio. Usage: package.py HOST:PORT"""

import importlib
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import grpc
import numpy as np
import pygridpath as gp
from loops import Array, lowest_seam, monotonic_paths, padded_sums
from monotonic_alignment_search.core import maximum_path_c
from scipy.ndimage import gaussian_filter, sobel
from seam_carving.carve import _get_backward_seam
from timing import by_turns, duration, figure, row, seconds_of, table

ROOT = Path(__file__).parent.parent
TINY = np.array([[3, 1, 1], [2, 5, 1], [1, 5, 5], [2, 1, 1]], np.uint8)
LOWEST = gp.Descent(objective="min")


def report(workload: str, ours: float, peer: str, theirs: float) -> None:
    row(workload, duration(ours), peer, duration(theirs), f"{figure(theirs / ours)}x")


def one_tiny_grid() -> None:
    solve, sums = LOWEST.solve, padded_sums(3, np.int32)
    assert np.array_equal(solve(TINY).min.cols, lowest_seam(TINY, sums))
    ours, theirs = by_turns(
        lambda: timeit.timeit(lambda: solve(TINY), number=1000) / 1000,
        lambda: timeit.timeit(lambda: lowest_seam(TINY, sums), number=1000) / 1000,
    )
    report("one `solve` of 4 x 3, with its path", ours, "a numba function", theirs)


def alignment() -> None:
    scores = np.random.default_rng(0).normal(size=(64, 200, 900)).astype(np.float32)
    sums, marks = scores.copy(), np.zeros(scores.shape, np.int32)
    tokens, frames = (np.full(64, size, np.int32) for size in scores.shape[1:])

    def cython() -> float:
        # Its core sums in place. Restoring the scores is not timed.
        sums[:], marks[:] = scores, 0
        return seconds_of(lambda: maximum_path_c(marks, sums, tokens, frames))

    aligned = gp.monotonic_align(scores)
    assert np.array_equal(aligned, monotonic_paths(scores))
    ours, one_core, numba, theirs = by_turns(
        lambda: seconds_of(lambda: gp.monotonic_align(scores)),
        lambda: seconds_of(lambda: gp.monotonic_align(scores, max_concurrency=1)),
        lambda: seconds_of(lambda: monotonic_paths(scores)),
        cython,
    )
    # It sums in 32-bit floats, so it may part ways at a near tie.
    assert np.mean(marks.argmax(axis=1) == aligned) > 0.99
    workload = "`monotonic_align`, 64 of 200 x 900 f32"
    report(workload, ours, "a numba loop", numba)
    report(workload, ours, "monotonic-alignment-search", theirs)
    report("the same on one core", one_core, "monotonic-alignment-search", theirs)


def seams() -> None:
    noise = np.random.default_rng(0).random((872, 1000))
    picture = (gaussian_filter(noise, 3) * 2000 % 256).astype(np.uint8).astype(np.float32)
    finders: list[Callable[[Array], Array]] = [
        lambda energy: LOWEST.solve(energy).min.cols,
        lambda energy: lowest_seam(energy, padded_sums(energy.shape[1], np.float64)),
        lambda energy: lowest_seam(energy, padded_sums(energy.shape[1], np.float32)),
        _get_backward_seam,
    ]
    for find in finders:
        find(picture)
    shares, pictures = [0.0] * len(finders), [picture] * len(finders)
    # They take turns seam by seam, each on the energy that it has just worked out.
    for _ in range(200):
        for index, (find, grey) in enumerate(zip(finders, pictures, strict=True)):
            energy = np.abs(sobel(grey, axis=0)) + np.abs(sobel(grey, axis=1))
            began = timeit.default_timer()
            seam = find(energy)
            shares[index] += timeit.default_timer() - began
            pictures[index] = grey[np.arange(grey.shape[1]) != seam[:, None]].reshape(872, -1)
    assert all(np.array_equal(pictures[0], other) for other in pictures)
    workload = "finding 200 seams in an 872 x 1000 picture, f32"
    report(workload, shares[0], "a vectorised numba loop", shares[1])
    report(workload, shares[0], "the same with 32-bit sums", shares[2])
    report(workload, shares[0], "seam-carving's numba loop", shares[3])


def remote(address: str) -> None:
    with tempfile.TemporaryDirectory() as stubs:
        # In a process of its own, since protoc's copy of protobuf crashes beside torch's.
        protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{ROOT}/proto"]
        outputs = [f"--python_out={stubs}", f"--grpc_python_out={stubs}"]
        subprocess.run([*protoc, *outputs, "gridpath/v1/gridpath.proto"], check=True)
        sys.path += [stubs, f"{ROOT}/examples/python"]
        example = importlib.import_module("client")
    messages, stub = example.pb, example.SolverStub(grpc.insecure_channel(address))
    client = gp.Client(f"http://{address}")
    harvest = gp.Harvest()

    def package() -> None:
        results = client.solve_batch(gp.Job(harvest, TINY, with_path=False) for _ in range(100_000))
        assert sum(result.solution.total == 24 for result in results) == 100_000

    def grpcio() -> None:
        def job() -> Any:
            return messages.Job(grid=example.grid(TINY), harvest=messages.Harvest())

        batches = (messages.Batch(jobs=[job() for _ in range(1000)]) for _ in range(100))
        results = (result for ready in stub.SolveStream(batches) for result in ready.results)
        assert sum(result.harvest.exact_total == 24 for result in results) == 100_000

    ours, theirs = by_turns(lambda: seconds_of(package), lambda: seconds_of(grpcio))
    report("100,000 jobs of 4 x 3 through `Client`", ours, "the grpcio example", theirs)


def two_cores() -> None:
    grid = np.random.default_rng(0).random((1500, 1500), np.float32)
    problem = gp.Descent(max_step=3, step_penalty=0.1)
    jobs = [gp.Job(problem, grid)] * 100

    def batch(cores: int) -> float:
        return seconds_of(lambda: list(gp.solve_batch(jobs, max_concurrency=cores)))

    def bare(cores: int) -> float:
        def share(_: int) -> list[object]:
            return [problem.solve(grid) for _ in range(len(jobs) // cores)]

        with ThreadPoolExecutor(cores) as threads:
            return seconds_of(lambda: list(threads.map(share, range(cores))))

    times = by_turns(lambda: batch(1), lambda: batch(2), lambda: bare(1), lambda: bare(2))
    table("A second core, from Python", "100 descents of 1500² f32", "one", "two", "speed-up")
    for name, (one, two) in ("`solve_batch`", times[:2]), ("bare threads", times[2:]):
        row(name, duration(one), duration(two), f"{figure(one / two)}x")


if __name__ == "__main__":
    table("From Python", "workload", "pygridpath", "peer", "its time", "speed-up")
    one_tiny_grid()
    alignment()
    seams()
    remote(sys.argv[1])
    two_cores()
