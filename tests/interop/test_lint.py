"""Linters for the proto file, for the shipped configs, and for these tests themselves."""

import pytest
from processes import ROOT, run

PYTHON = "tests/interop benches"
SCRIPTS = ".ci/run benches/run benches/replicas/run tests/fuzz/run tests/interop/run"
SCRIPTS += " python/tests/run"


@pytest.mark.parametrize(
    "command",
    [
        "buf lint",
        "buf format --diff --exit-code",
        "buf breaking --against tests/released/v1/proto",
        "promtool check rules examples/deploy/alerts.yml",
        "promtool test rules tests/interop/alerts_test.yml",
        "haproxy -c -f examples/deploy/haproxy.cfg",
        f"shellcheck {SCRIPTS} tests/interop/tools.sh",
        f"ruff check --no-cache {PYTHON}",
        f"ruff format --no-cache --check {PYTHON}",
        "mypy --strict --cache-dir /dev/null --exclude /test_ tests/interop benches/replicas",
    ],
)
def test_finds_nothing(command):
    run(*command.split(), cwd=ROOT, timeout=600)
