"""Linters for the proto file, and for these tests themselves."""

import pytest
from processes import ROOT, run

PYTHON = "tests/interop benches/replicas"


@pytest.mark.parametrize(
    "command",
    [
        "buf lint",
        "buf format --diff --exit-code",
        "haproxy -c -f examples/deploy/haproxy.cfg",
        "shellcheck tests/interop/run tests/interop/tools.sh benches/replicas/run",
        f"ruff check --no-cache {PYTHON}",
        f"ruff format --no-cache --check {PYTHON}",
        f"mypy --strict --cache-dir /dev/null --exclude /test_ {PYTHON}",
    ],
)
def test_finds_nothing(command):
    run(*command.split(), cwd=ROOT, timeout=600)
