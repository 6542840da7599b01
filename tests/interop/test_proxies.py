"""Python's grpcio against the server: through HAProxy, through nginx, and directly."""

import functools
import json
import re
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from google.protobuf import descriptor_pb2, message_factory
from processes import GRIDPATH, ROOT, TIMEOUT, attempt, run, started, wait_until
from servers import Nginx, Proxy, Server

PROXIES = {"HAProxy": Proxy, "nginx": Nginx}


@functools.cache
def messages():
    build = ["buf", "build", "--as-file-descriptor-set", "-o", "-"]
    files = descriptor_pb2.FileDescriptorSet.FromString(subprocess.check_output(build, cwd=ROOT))
    return message_factory.GetMessages(files.file)


def job(size=1, **fields):
    grid = {"rows": size, "cols": 1, "packed": bytes(size), "packed_type": "CELL_TYPE_UINT8"}
    return {"grid": grid, "descent": {}} | fields


def encode(name, **fields):
    return messages()[f"gridpath.v1.{name}"](**fields).SerializeToString()


def connect(stack, address, *options):
    """A channel with a connection of its own."""
    options = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0), *options]
    return stack.enter_context(grpc.insecure_channel(address, options))


def solve(channel, request, **options):
    return channel.unary_unary("/gridpath.v1.Solver/Solve")(request, timeout=TIMEOUT, **options)


@pytest.mark.parametrize("proxy", PROXIES)
def test_a_paused_reader_holds_up_no_other_caller(stack, proxy):
    replica = Server(stack)
    address = PROXIES[proxy](stack, [replica]).address
    solve(connect(stack, address), encode("Job", **job()))
    paused = connect(stack, address, ("grpc.http2.bdp_probe", 0))
    flood = encode("Batch", jobs=[job(id="x" * 1000)] * 50_000)
    results = paused.unary_stream("/gridpath.v1.Solver/SolveBatch")(flood, timeout=TIMEOUT)
    counts = []
    wait_until(
        lambda: (
            counts.append(replica.jobs_done()) or (len(counts) > 5 and counts[-5] == counts[-1] > 1)
        ),
        "the jobs to pause",
    )
    assert counts[-1] < 50_000
    for _ in range(16):
        call = connect(stack, address).unary_unary("/gridpath.v1.Solver/Solve")
        call(encode("Job", **job()), timeout=20)
    assert sum(1 for _ in results) == 50_000


@pytest.mark.parametrize("proxy", PROXIES)
def test_a_refusal_during_an_upload_arrives_as_its_own_status(stack, proxy, tmp_path):
    (tmp_path / "tokens").write_text("secret-0123456789")
    replica = Server(stack, "--max-request-size=8MiB", "--token-file", tmp_path / "tokens")
    channel = connect(stack, PROXIES[proxy](stack, [replica]).address)
    token = [("authorization", "Bearer secret-0123456789")]
    too_large = encode("Job", **job(20 << 20))
    failing = encode("Batch", jobs=[{"id": "bad"}], stop_on_error=True)
    more = encode("Batch", jobs=[job(4 << 20)])

    def stop_on_error():
        stream = channel.stream_stream("/gridpath.v1.Solver/SolveStream")
        list(stream(iter([failing] + [more] * 5), timeout=TIMEOUT, metadata=token))

    refusals = {
        grpc.StatusCode.RESOURCE_EXHAUSTED: lambda: solve(channel, too_large, metadata=token),
        grpc.StatusCode.UNAUTHENTICATED: lambda: solve(channel, too_large),
        grpc.StatusCode.INVALID_ARGUMENT: stop_on_error,
    }
    for code, call in [*refusals.items()] * 10:
        with pytest.raises(grpc.RpcError) as refusal:
            call()
        assert refusal.value.code() == code


def test_the_health_checks_of_haproxy_count_as_ok(stack, server):
    Proxy(stack, [server])
    assert 'method="Health",status="OK"' in server.metrics()
    assert "INTERNAL" not in server.metrics()


def test_nginx_passes_a_large_job_and_its_default_limit_is_named_at_once(stack, server, tmp_path):
    (tmp_path / "grid").write_text("1000000 1\n" * 400_000)

    def descend(proxy):
        flags = ["--no-header", f"--server=http://{proxy.address}"]
        return attempt(GRIDPATH, "descent", *flags, tmp_path / "grid", timeout=30)

    assert "max 400000000000" in descend(Nginx(stack, [server])).stdout
    refused = descend(Nginx(stack, [server], without="client_max_body_size"))
    assert refused.returncode == 1 and "client_max_body_size" in refused.stderr


def test_a_rolling_restart_fails_no_call_of_a_client_that_never_retries(stack):
    replicas = [Server(stack, "--workers", "1") for _ in range(2)]
    proxy, done, request = Proxy(stack, replicas), threading.Event(), encode("Job", **job())

    def call_until_done(channel):
        for _ in range(200_000):
            if not done.is_set():
                solve(channel, request)

    with ThreadPoolExecutor(8) as pool:
        channels = [connect(stack, proxy.address, ("grpc.enable_retries", 0)) for _ in range(8)]
        callers = [pool.submit(call_until_done, channel) for channel in channels]
        try:
            for replica in replicas * 4:
                wait_until(
                    lambda r=replica: r.jobs_done() > 100 or any(c.done() for c in callers), "calls"
                )
                replica.process.terminate()
                assert replica.process.wait(TIMEOUT) == 0
                replica.start()
                wait_until(lambda r=replica: proxy.finds_healthy(r), "HAProxy to notice")
        finally:
            done.set()
    for caller in callers:
        caller.result()


def test_a_list_of_addresses_and_a_unix_socket_work_with_a_default_authority(stack, tmp_path):
    first, second = Server(stack), Server(stack)
    listen = f"--listen=unix:{tmp_path}/solver.sock"
    stack.enter_context(started(GRIDPATH, "serve", listen, stderr=subprocess.DEVNULL))
    wait_until((tmp_path / "solver.sock").exists, "the socket")
    for target in (f"ipv4:{first.address},{second.address}", f"unix:{tmp_path}/solver.sock"):
        channel = connect(stack, target, ("grpc.default_authority", "gridpath"))
        assert solve(channel, encode("Job", **job()))


def test_a_client_certificate_of_version_1_is_explained_in_the_log(stack, tmp_path):
    new = "openssl req -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc"
    make = f"""
        {new} -x509 -subj /CN=authority -keyout ca.key -out ca.pem
        {new} -x509 -subj /CN=server -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key \
            -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE
        {new} -subj /CN=client -keyout client.key -out client.csr
        sign='openssl x509 -req -in client.csr -CA ca.pem -CAkey ca.key'
        $sign -out old.pem
        echo basicConstraints=CA:FALSE > extensions
        $sign -out mended.pem -extfile extensions
    """
    run("bash", "-ec", make, cwd=tmp_path)
    files = {"cert": "server.pem", "key": "server.key", "client-ca": "ca.pem"}
    server = Server(stack, *(f"--tls-{flag}={tmp_path / name}" for flag, name in files.items()))

    def check_health(certificate):
        flags = ["-cacert", "ca.pem", "-cert", certificate, "-key", "client.key", "-max-time", "5"]
        method = "grpc.health.v1.Health/Check"
        return attempt("grpcurl", *flags, server.address, method, cwd=tmp_path).returncode

    assert check_health("old.pem") != 0
    wait_until(lambda: "version 1" in server.log(), "the log to explain it")
    assert check_health("mended.pem") == 0

    (tmp_path / "grid").write_text("1")
    flags = ["--tls-ca=ca.pem", "--tls-cert=old.pem", "--tls-key=client.key"]
    url = f"--server=https://{server.address}"
    assert "-extfile" in attempt(GRIDPATH, "descent", "grid", url, *flags, cwd=tmp_path).stderr


def test_the_budget_alert_fires_on_what_a_server_full_of_requests_reports(stack, tmp_path):
    server = Server(stack, "--workers=1", "--memory-budget=64MiB", "--max-request-size=16MiB")
    # Results that nobody reads keep their requests in the budget.
    request = encode("Batch", jobs=[job(id="x" * 1000)] * 6000)
    channel = connect(stack, server.address, ("grpc.http2.bdp_probe", 0))
    solve_batch = channel.unary_stream("/gridpath.v1.Solver/SolveBatch")
    calls = [solve_batch(request, timeout=TIMEOUT) for _ in range(3)]

    def gauges():
        return dict(re.findall(r"^(gridpath_\w*memory\w*) (\d+)$", server.metrics(), re.MULTILINE))

    wait_until(lambda: int(gauges()["gridpath_memory_budget_used_bytes"]) > 18e6, "the requests")
    series = [{"series": name, "values": f"{value}x40"} for name, value in gauges().items()]
    firing = {
        "expr": 'count(ALERTS{alertname="GridpathBudgetFull",alertstate="firing"})',
        "eval_time": "30m",
        "exp_samples": [{"labels": "{}", "value": 1}],
    }
    tests = [{"interval": "1m", "input_series": series, "promql_expr_test": [firing]}]
    rules = {"rule_files": [str(ROOT / "examples/deploy/alerts.yml")], "tests": tests}
    (tmp_path / "test.yml").write_text(json.dumps(rules))
    run("promtool", "test", "rules", tmp_path / "test.yml")
    assert all(call.cancel() for call in calls)
