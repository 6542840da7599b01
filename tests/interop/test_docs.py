"""The grpcurl commands in the manual print what it shows."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from pages import comparable, transcript
from processes import GRIDPATH, ROOT, attempt

ADDRESS = re.compile(r"(?:localhost|127\.0\.0\.1):(\d+)")


def calls_server(command):
    return "grpcurl " in command or "--server https://" in command


@pytest.mark.parametrize("page", ["README.md", "docs/api.md", "docs/clients.md"])
def test_grpcurl_commands_print_what_the_page_shows(page, server, guarded_server, checkout):
    commands = [s for s in transcript((ROOT / page).read_text()) if calls_server(s.command)]
    assert commands, f"{page} calls no server in a console block"

    addresses = {"50051": server.address, "50443": guarded_server.address}
    env = os.environ | {"PATH": f"{Path(GRIDPATH).parent}:{os.environ['PATH']}"}
    for shown in commands:
        ports = ADDRESS.findall(shown.command)
        assert ports and {*ports} <= {*addresses}, f"no test server for: {shown.command}"
        command = ADDRESS.sub(lambda match: addresses[match[1]], shown.command)
        done = attempt("bash", "-c", command, cwd=checkout, env=env, stderr=subprocess.STDOUT)
        assert comparable(done.stdout) == comparable(shown.output), f"$ {command}{done.stdout}"
