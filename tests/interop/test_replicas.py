"""Three replicas behind HAProxy, while they are killed and restarted."""

import itertools
import json
import queue
import subprocess
import threading
import time

import pytest
from jobs import slow_job
from processes import GRIDPATH, TIMEOUT, run, started, wait_until
from servers import Proxy, Server

JOBS = [slow_job(seed) for seed in range(13)]
# More than the client keeps in flight, so that every replica always has a queue.
AHEAD = 40


def answer(result):
    return result.get("harvest") or result


@pytest.fixture
def replicas(stack):
    return [Server(stack, "--workers", "1") for _ in range(3)]


@pytest.fixture
def proxy(stack, replicas):
    return Proxy(stack, replicas)


@pytest.fixture
def one_servers_answers(server, tmp_path):
    (tmp_path / "jobs").write_text("".join(json.dumps(job) + "\n" for job in JOBS))
    lines = run(GRIDPATH, "batch", "--json", f"--server=http://{server.address}", tmp_path / "jobs")
    results = sorted(map(json.loads, lines.splitlines()), key=lambda result: int(result["index"]))
    answers = [answer(result) for result in results]
    assert len({json.dumps(answer) for answer in answers}) == len(JOBS)
    return answers


class Batch:
    """One `gridpath batch`, fed for as long as the test needs, whatever the machine's speed."""

    def __init__(self, stack, proxy):
        command = [GRIDPATH, "batch", "--json", f"--server=http://{proxy.address}"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = stack.enter_context(started(*command, **pipes))
        self.sent = 0
        self.results = []
        self.lines = queue.Queue()
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        for line in itertools.chain(self.process.stdout, [""]):
            self.lines.put(line)

    def _take(self):
        line = self.lines.get(timeout=TIMEOUT)
        if line:
            self.results.append(json.loads(line))
        return line

    def run_until(self, condition):
        deadline = time.monotonic() + TIMEOUT
        while not condition():
            assert time.monotonic() < deadline
            while self.sent - len(self.results) < AHEAD:
                job = JOBS[self.sent % len(JOBS)] | {"id": f"job-{self.sent}"}
                print(json.dumps(job), file=self.process.stdin, flush=True)
                self.sent += 1
            assert self._take(), "the client ended early"
            while not self.lines.empty():
                assert self._take(), "the client ended early"

    def finish_with(self, answers):
        self.run_until(lambda: self.sent >= 100)
        self.process.stdin.close()
        while self._take():
            pass
        assert self.process.wait(TIMEOUT) == 0
        self.results.sort(key=lambda result: int(result["index"]))
        assert [(r["index"], r["id"]) for r in self.results] == [
            (str(index), f"job-{index}") for index in range(self.sent)
        ]
        for index, result in enumerate(self.results):
            assert answer(result) == answers[index % len(answers)]


def test_a_killed_replica_costs_no_result(stack, replicas, proxy, one_servers_answers):
    batch = Batch(stack, proxy)
    batch.run_until(lambda: all(replica.jobs_done() > 0 for replica in replicas))
    batch.run_until(lambda: replicas[0].jobs_held() >= 5)
    replicas[0].process.kill()
    batch.finish_with(one_servers_answers)
    wait_until(lambda: not proxy.finds_healthy(replicas[0]), "HAProxy to notice")


def test_a_rolling_restart_costs_no_result(stack, replicas, proxy, one_servers_answers):
    batch = Batch(stack, proxy)

    def restart(replica):
        batch.run_until(lambda: replica.jobs_held() >= 5)
        replica.process.terminate()
        batch.run_until(lambda: replica.process.poll() is not None)
        assert replica.process.returncode == 0
        replica.start()
        batch.run_until(lambda: replica.jobs_done() > 0)

    for replica in replicas:
        restart(replica)
    batch.finish_with(one_servers_answers)


def test_a_caller_who_hangs_up_stops_the_work_behind_the_proxy(stack, tmp_path):
    replica = Server(stack, "--workers", "1")
    proxy = Proxy(stack, [replica])
    (tmp_path / "job").write_text(json.dumps(slow_job(0, side=2048, robots=64)))
    with started(GRIDPATH, "batch", f"--server=http://{proxy.address}", tmp_path / "job"):
        wait_until(lambda: replica.jobs_held() == 1, "the job to begin")
    wait_until(lambda: replica.jobs_held() == 0, "the job to end")
    metrics, tenant = replica.metrics(), 'tenant="anonymous"'
    assert f'gridpath_calls_total{{method="SolveStream",status="CANCELLED",{tenant}}} 1' in metrics
    assert f'gridpath_jobs_total{{problem="harvest",outcome="solved",{tenant}}} 0' in metrics
