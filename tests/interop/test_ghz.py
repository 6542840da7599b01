"""The shipped ghz configs: 200 concurrent callers see no failed call."""

import json

import pytest
from pages import blocks
from processes import ROOT, run

SCHEMAS = {"reflection": [], "proto file": ["--proto", "proto/gridpath/v1/gridpath.proto"]}


@pytest.mark.parametrize("schema", SCHEMAS)
@pytest.mark.parametrize(("name", "jobs"), [("solve", 1), ("solve-batch", 3), ("solve-stream", 3)])
def test_no_call_fails(name, jobs, schema, server):
    path = ROOT / f"examples/ghz/{name}.json"
    config = json.loads(path.read_text())
    assert config["concurrency"] == 200

    flags = ["--config", path, "--format", "json", *SCHEMAS[schema]]
    report = json.loads(run("ghz", *flags, server.address, cwd=ROOT))
    assert report["statusCodeDistribution"] == {"OK": config["total"]}
    assert server.jobs_done() == config["total"] * jobs


def test_the_readmes_command_runs(server):
    [command] = [
        block for block in blocks((ROOT / "README.md").read_text(), "sh") if "ghz" in block
    ]
    report = run(*command.replace("localhost:50051", server.address).split(), cwd=ROOT)
    assert "[OK]   10000 responses" in report
