"""Times `gridpath batch` against replicas of one worker each, with and without HAProxy."""

import argparse
import base64
import hashlib
import json
import os
import random
import resource
import tempfile
import time
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from jobs import Message, slow_job
from processes import GRIDPATH, ROOT, run
from servers import Proxy, Server

# Replicas, and whether they stand behind the proxy.
SETUPS = {
    "1 replica, direct": (1, False),
    "1 replica, HAProxy": (1, True),
    "2 replicas, HAProxy": (2, True),
}


@dataclass
class Workload:
    name: str
    jobs: int
    arguments: list[str | Path]


@dataclass
class Cost:
    """In seconds. All but `wall` are CPU time."""

    wall: float
    client: float
    proxy: float
    replicas: float


class Setup:
    def __init__(self, stack: ExitStack, replicas: int, proxied: bool) -> None:
        self.replicas = [Server(stack, "--workers", "1") for _ in range(replicas)]
        self.proxies = [Proxy(stack, self.replicas)] if proxied else []
        self.address = self.proxies[0].address if proxied else self.replicas[0].address

    def clocks(self) -> tuple[float, float, float, float]:
        ended_children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return (
            time.perf_counter(),
            ended_children.ru_utime + ended_children.ru_stime,
            sum(cpu_seconds(proxy.process.pid) for proxy in self.proxies),
            sum(cpu_seconds(replica.process.pid) for replica in self.replicas),
        )

    def solve(self, workload: Workload, output: Path) -> Cost:
        with output.open("w") as results:
            before = self.clocks()
            run(
                GRIDPATH,
                *workload.arguments,
                "--json",
                f"--server=http://{self.address}",
                stdout=results,
            )
            return Cost(*(end - start for start, end in zip(before, self.clocks(), strict=True)))

    def call_micros(self) -> float:
        """The median time of a small `Solve`, one call at a time."""
        flags = ["--concurrency=1", "--connections=1", "--total=3000", "--format=json"]
        config = ROOT / "examples/ghz/solve.json"
        report = json.loads(run("ghz", "--config", config, *flags, self.address))
        if report["statusCodeDistribution"] != {"OK": 3000}:
            raise RuntimeError(f"calls failed: {report['statusCodeDistribution']}")
        [median] = (p["latency"] for p in report["latencyDistribution"] if p["percentage"] == 50)
        return float(median) / 1000


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def write_workloads(folder: Path) -> list[Workload]:
    rng = random.Random(1)

    def batch(name: str, jobs: Iterable[Message]) -> list[str | Path]:
        with (folder / name).open("w") as file:
            file.writelines(json.dumps(job) + "\n" for job in jobs)
        return ["batch", folder / name]

    def small_job() -> Message:
        packed = base64.b64encode(rng.randbytes(12)).decode()
        grid = {"rows": 4, "cols": 3, "packed": packed, "packedType": "CELL_TYPE_UINT8"}
        return {"grid": grid, "descent": {}}

    header = b"{'descr': '|u1', 'fortran_order': False, 'shape': (4096, 4096), }".ljust(117) + b"\n"
    large = folder / "large.npy"
    large.write_bytes(b"\x93NUMPY\x01\x00\x76\x00" + header + rng.randbytes(4096 * 4096))
    return [
        Workload("100 harvests of 256², 32 robots", 100, batch("slow", map(slow_job, range(100)))),
        Workload(
            "1,000,000 descents of 4 x 3",
            10**6,
            batch("small", (small_job() for _ in range(10**6))),
        ),
        Workload("64 descents of 4096² u8", 64, ["descent", *[large] * 64]),
    ]


def fingerprint(output: Path, jobs: int) -> str:
    """A digest of the answers, whatever their order and timings."""
    answers = []
    with output.open() as lines:
        for result in map(json.loads, lines):
            answers.append(f"{result['index']} {result.get('descent') or result['harvest']}")
    if len(answers) != jobs:
        raise RuntimeError(f"{len(answers)} results for {jobs} jobs")
    return hashlib.sha256("".join(sorted(answers)).encode()).hexdigest()


def fastest(workload: Workload, setups: list[Setup], rounds: int, output: Path) -> list[Cost]:
    """Each setup's fastest round. They take turns, so that a busy spell does not favour one."""
    costs: list[list[Cost]] = [[] for _ in setups]
    answers = set()
    for turn in range(rounds):
        for setup, so_far in zip(setups, costs, strict=True):
            so_far.append(setup.solve(workload, output))
            if turn == 0:
                answers.add(fingerprint(output, workload.jobs))
    if len(answers) != 1:
        raise RuntimeError(f"the setups disagree on {workload.name}")
    return [min(so_far, key=lambda cost: cost.wall) for so_far in costs]


def print_table(head: list[str], rows: list[list[str]]) -> None:
    for row in [head, ["---"] + ["--:"] * (len(head) - 1), *rows]:
        print(f"| {' | '.join(row)} |")
    print()


def timing_row(workload: Workload, costs: list[Cost]) -> list[str]:
    _, one, two = costs
    return [workload.name, *(f"{cost.wall:.2f} s" for cost in costs), f"{one.wall / two.wall:.2f}x"]


def estimate_row(workload: Workload, cost: Cost) -> list[str]:
    """Scales the measured CPU times to 100 replicas that each keep one core busy."""
    tick = 1 / os.sysconf("SC_CLK_TCK")
    return [
        workload.name,
        *(f"{cpu:.2f} s" for cpu in (cost.replicas, cost.proxy, cost.client)),
        f"{float(f'{100 * workload.jobs / cost.replicas:.2g}'):,.0f}",
        *(f"{100 * max(cpu, tick) / cost.replicas:.1f}" for cpu in (cost.proxy, cost.client)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="runs of which the fastest counts")
    rounds = max(parser.parse_args().rounds, 1)

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        setups = [Setup(stack, *shape) for shape in SETUPS.values()]
        measured = [
            (w, fastest(w, setups, rounds, folder / "out")) for w in write_workloads(folder)
        ]
        latency = [f"{setup.call_micros():.0f} µs" for setup in setups]

    print_table(
        ["workload", *SETUPS, "2 over 1"],
        [*(timing_row(*row) for row in measured), ["one small `Solve`, median", *latency, ""]],
    )
    print_table(
        ["workload", "CPU: replicas", "CPU: HAProxy", "CPU: client"]
        + ["100 replicas: jobs a second", "HAProxy cores needed", "client cores needed"],
        [estimate_row(workload, costs[-1]) for workload, costs in measured],
    )


if __name__ == "__main__":
    main()
