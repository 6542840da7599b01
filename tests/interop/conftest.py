"""The fixtures that topics share, and the last line of a run."""

import shutil
import signal
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest
from pages import blocks, section
from processes import ROOT, run
from servers import Server


@pytest.fixture
def stack() -> Iterator[ExitStack]:
    """Ends what a test started."""
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def server(stack: ExitStack) -> Server:
    return Server(stack)


@pytest.fixture
def checkout(tmp_path: Path) -> Path:
    """What a fresh clone would hold, with the changes that are not committed yet."""
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in names.split("\0"):
        if (ROOT / name).is_file():
            (tmp_path / "gridpath" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, tmp_path / "gridpath" / name)
    return tmp_path / "gridpath"


@pytest.fixture
def guarded_server(stack: ExitStack, checkout: Path) -> Server:
    """A server with TLS and a token, from the files that the manual makes in `checkout`."""
    make_files, serve = blocks(section("docs/clients.md", "With TLS and a token"), "sh")
    run("bash", "-ec", make_files, cwd=checkout)
    _, _, files = serve.replace("\\\n", " ").partition("gridpath serve --listen 127.0.0.1:50443")
    return Server(stack, *(word if word[0] == "-" else checkout / word for word in files.split()))


def pytest_configure() -> None:
    # So that fixtures end their processes, as they do for Ctrl-C.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)


def pytest_unconfigure(config: pytest.Config) -> None:
    if reporter := config.pluginmanager.get_plugin("terminalreporter"):
        passed, *failed = (len(reporter.stats.get(k, [])) for k in ("passed", "failed", "error"))
        reporter.write_line(f"{passed} passed, {sum(failed)} failed")
