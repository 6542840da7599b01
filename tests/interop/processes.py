"""Runs programs, and sees to it that none outlives its test."""

import contextlib
import os
import signal
import socket
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
GRIDPATH = os.environ["GRIDPATH_BIN"]
# Generous, because it only ever ends a test that has failed.
TIMEOUT = 120.0


@contextlib.contextmanager
def started(*command: str | Path, **options: Any) -> Iterator[subprocess.Popen[str]]:
    """Starts a program in a process group of its own, and kills the group on leaving."""
    options.setdefault("stdin", subprocess.DEVNULL)
    process = subprocess.Popen(command, text=True, start_new_session=True, **options)
    try:
        yield process
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def attempt(
    *command: str | Path, timeout: float = TIMEOUT, **options: Any
) -> subprocess.CompletedProcess[str]:
    """Runs a program to its end, whatever its exit status."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    with started(*command, **options) as process:
        stdout, stderr = process.communicate(timeout=timeout)
        return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)


def run(*command: str | Path, **options: Any) -> str:
    """Runs a program that must succeed, and returns its standard output."""
    done = attempt(*command, **options)
    if done.returncode != 0:
        raise RuntimeError(f"{command} exited with {done.returncode}\n{done.stdout}{done.stderr}")
    return done.stdout


def wait_until(condition: Callable[[], object], what: str, timeout: float = TIMEOUT) -> None:
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:g}s for {what}")
        time.sleep(0.05)


@contextlib.contextmanager
def reserved_address() -> Iterator[str]:
    """A loopback address that stays ours, also while its server restarts.

    A bound socket that does not listen keeps the port from being handed out, and Linux still
    lets a server with SO_REUSEADDR bind it by number.
    """
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{holder.getsockname()[1]}"


def http_get(url: str) -> str:
    """Returns the body of a page on loopback, or nothing if it is not served yet."""
    # Not through a proxy, whatever the environment says.
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(url, timeout=TIMEOUT) as response:
            return str(response.read().decode())
    except OSError:
        return ""
