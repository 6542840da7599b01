"""grpcurl calls every RPC by reflection: in plain text, and with TLS and a token."""

import json

import pytest
from jobs import BATCH
from pages import pieces
from processes import GRIDPATH, attempt, run

ANSWERS = {
    "booster": {"jumps": 3},
    "descent": {"max": {"total": 18, "exactTotal": "18"}, "min": {"total": 6, "exactTotal": "6"}},
    "harvest": {"total": 24, "exactTotal": "24"},
}


@pytest.fixture(params=["plain text", "TLS and a token"])
def target(request, checkout):
    """The arguments with which grpcurl reaches a server."""
    if request.param == "plain text":
        return ["-plaintext", request.getfixturevalue("server").address]
    address = request.getfixturevalue("guarded_server").address
    token = (checkout / "tokens").read_text().strip()
    return ["-cacert", checkout / "ca.pem", "-H", f"authorization: Bearer {token}", address]


def call(target, method, *requests):
    data = "\n".join(map(json.dumps, requests))
    return pieces(run("grpcurl", "-d", data, *target, f"gridpath.v1.Solver/{method}"))


def assert_answers(results, batches):
    results = sorted(results, key=lambda result: int(result["index"]))
    assert [result["index"] for result in results] == [str(n) for n in range(4 * batches)]
    assert [result["id"] for result in results] == [*ANSWERS, "bad"] * batches
    for result in results:
        if result["id"] == "bad":
            assert result["error"]["code"] == "ERROR_CODE_INVALID_ARGUMENT"
        else:
            assert result[result["id"]] == ANSWERS[result["id"]]


def test_reflection_lists_and_describes_the_services(target):
    assert {"gridpath.v1.Solver", "grpc.health.v1.Health"} <= {
        *run("grpcurl", *target, "list").split()
    }
    assert run("grpcurl", *target, "describe", "gridpath.v1.Solver").count("  rpc ") == 4


def test_solve_answers_one_job(target):
    [result] = call(target, "Solve", BATCH["jobs"][2])
    assert result["harvest"] == ANSWERS["harvest"]


def test_solve_gives_a_bad_job_its_error_as_the_status(target):
    with pytest.raises(RuntimeError, match="Code: InvalidArgument"):
        call(target, "Solve", BATCH["jobs"][3])


def test_solve_batch_answers_every_job(target):
    assert_answers(call(target, "SolveBatch", BATCH), batches=1)


def test_solve_stream_counts_on_across_batches(target):
    replies = call(target, "SolveStream", BATCH, BATCH)
    assert_answers([result for reply in replies for result in reply["results"]], batches=2)


def test_get_server_info_names_the_version_and_limits(target):
    [info] = call(target, "GetServerInfo", {})
    assert info["version"] in run(GRIDPATH, "--version").split()
    assert info["maxRequestBytes"] == str(256 << 20)


def test_health_check_says_serving(target):
    assert pieces(run("grpcurl", *target, "grpc.health.v1.Health/Check")) == [{"status": "SERVING"}]


@pytest.mark.parametrize("header", ["x-no-token: here", "authorization: Bearer wrong"])
def test_a_caller_without_the_token_is_refused(header, guarded_server, checkout):
    flags = ["-cacert", "ca.pem", "-H", header, "-proto", "proto/gridpath/v1/gridpath.proto"]
    method = "gridpath.v1.Solver/GetServerInfo"
    done = attempt("grpcurl", *flags, guarded_server.address, method, cwd=checkout)
    assert "Code: Unauthenticated" in done.stderr
