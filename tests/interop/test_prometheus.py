"""A real Prometheus scrapes the metrics, and promtool lints them."""

import json
import re
import subprocess
from urllib.parse import urlencode

import pytest
from jobs import BATCH
from processes import ROOT, http_get, reserved_address, run, started, wait_until


@pytest.fixture
def used_server(server):
    """A server that has answered three good jobs and a bad one."""
    method = "gridpath.v1.Solver/SolveBatch"
    run("grpcurl", "-plaintext", "-d", json.dumps(BATCH), server.address, method)
    return server


def test_promtool_finds_nothing_to_lint(used_server, tmp_path):
    (tmp_path / "metrics").write_text(used_server.metrics())
    with (tmp_path / "metrics").open() as metrics:
        run("promtool", "check", "metrics", stdin=metrics)


def test_prometheus_scrapes_what_the_server_did(used_server, stack, tmp_path):
    target = {
        "job_name": "gridpath",
        "static_configs": [{"targets": [used_server.metrics_address]}],
    }
    config = {"global": {"scrape_interval": "1s"}, "scrape_configs": [target]}
    (tmp_path / "prometheus.yml").write_text(json.dumps(config))  # JSON is YAML
    address = stack.enter_context(reserved_address())
    flags = [
        f"--config.file={tmp_path}/prometheus.yml",
        f"--storage.tsdb.path={tmp_path}/data",
        f"--web.listen-address={address}",
        "--log.level=warn",
    ]
    stack.enter_context(started("prometheus", *flags, stdout=subprocess.DEVNULL))

    def query(expression):
        reply = http_get(f"http://{address}/api/v1/query?{urlencode({'query': expression})}")
        series = json.loads(reply)["data"]["result"] if reply else []
        return [float(one["value"][1]) for one in series]

    wait_until(lambda: query("up") == [1], "a scrape")
    assert query("sum(gridpath_jobs_total)") == [4]
    assert query('sum(gridpath_jobs_total{problem="harvest"})') == [2]
    assert query('sum(gridpath_calls_total{method=~".*SolveBatch"})') == [1]
    [median] = query("histogram_quantile(0.5, sum by (le) (gridpath_job_compute_seconds_bucket))")
    assert median > 0


def test_the_alert_rules_name_only_metrics_that_the_server_has(used_server):
    named = set(re.findall(r"gridpath_\w+", (ROOT / "examples/deploy/alerts.yml").read_text()))
    assert named and named <= set(re.findall(r"^gridpath_\w+", used_server.metrics(), re.MULTILINE))
