"""Real servers on loopback, and Pythons of their own for tests that signal, fork or exit."""

import json
import os
import subprocess
import sys
import textwrap
import time
from contextlib import ExitStack

import pytest

os.environ["MPLBACKEND"] = "Agg"


class Server:
    def __init__(self, stack, log, *flags):
        self.log = log
        command = [os.environ["GRIDPATH_BIN"], "serve", "--log-format", "json", *map(str, flags)]
        if "--listen" not in flags:
            command += ["--listen", "127.0.0.1:0"]
        self.process = subprocess.Popen(command, stderr=stack.enter_context(log.open("w")))
        stack.callback(self.kill)
        while not (lines := self.lines("listening")):
            assert self.process.poll() is None, log.read_text()
            time.sleep(0.01)
        self.address = lines[0]["address"]
        self.url = self.address if "unix:" in self.address else f"http://{self.address}"

    def lines(self, word):
        whole = self.log.read_text().split("\n")[:-1]
        entries = (json.loads(line) for line in whole if word in line)
        return [entry.get("fields", entry) for entry in entries]

    def kill(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture
def serve(tmp_path):
    logs = (tmp_path / f"server-{number}.log" for number in range(100))
    with ExitStack() as stack:
        yield lambda *flags: Server(stack, next(logs), *flags)


@pytest.fixture
def python(tmp_path):
    """Runs a script to a clean end, and returns what it printed."""

    def run(script, *arguments):
        prelude = """
            import os, signal, sys, threading, time
            import numpy as np, pygridpath as gp

            def endless():
                # Hours of work, in a few megabytes.
                steps = [gp.StepTable(-500, np.random.default_rng(0).random(1001))]
                problem = gp.Trellis(objective="max", steps=steps, state_cols=[0] * 100_000)
                return gp.Job(problem, np.zeros((1_000_000, 1), np.float32), with_path=False)
        """
        source = textwrap.dedent(prelude) + textwrap.dedent(script)
        command = [sys.executable, "-W", "ignore:This process", "-c", source, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run
