"""The example that mounts the service beside another, behind an interceptor and gRPC-Web."""

import http.client
import json
import struct
import subprocess

import pytest
from jobs import BATCH
from processes import ROOT, TIMEOUT, run, started


@pytest.fixture
def address(stack):
    run("cargo", "build", "--locked", "--example", "mounted", cwd=ROOT, timeout=1800)
    command = ["cargo", "run", "-q", "--locked", "--example", "mounted", "127.0.0.1:0"]
    example = stack.enter_context(started(*command, cwd=ROOT, stdout=subprocess.PIPE))
    return example.stdout.readline().split()[-1]


def convert(name, data, source, target):
    flags = [f"--type=gridpath.v1.{name}", f"--from=-#format={source}", f"--to=-#format={target}"]
    return subprocess.check_output(["buf", "convert", *flags], input=data, cwd=ROOT)


def call(address, path, message, **headers):
    """A gRPC-Web call over HTTP/1.1. Returns its messages and its status code."""
    connection = http.client.HTTPConnection(address, timeout=TIMEOUT)
    headers["content-type"] = "application/grpc-web+proto"
    connection.request("POST", path, struct.pack(">BI", 0, len(message)) + message, headers)
    response = connection.getresponse()
    assert (response.version, response.status) == (11, 200)
    body, messages, code = response.read(), [], response.getheader("grpc-status")
    connection.close()
    while body:
        flags, size = struct.unpack_from(">BI", body)
        frame, body = body[5 : 5 + size], body[5 + size :]
        if flags & 0x80:
            code = dict(line.split(":", 1) for line in frame.decode().splitlines())["grpc-status"]
        else:
            messages.append(frame)
    return messages, int(code)


def test_a_grpc_web_call_gets_a_batchs_results(address):
    path = "/gridpath.v1.Solver/SolveBatch"
    batch = convert("Batch", json.dumps(BATCH).encode(), "json", "binpb")
    messages, code = call(address, path, batch, **{"x-team": "speech"})
    results = [json.loads(convert("JobResult", one, "binpb", "json")) for one in messages]
    by_id = {result["id"]: result for result in results}
    assert (code, len(results)) == (0, 4)
    assert (by_id["booster"]["booster"], by_id["harvest"]["harvest"]["total"]) == ({"jumps": 3}, 24)
    assert by_id["bad"]["error"]["code"] == "ERROR_CODE_INVALID_ARGUMENT"

    permission_denied, serving = 7, b"\x08\x01"
    assert call(address, path, batch) == ([], permission_denied)
    assert call(address, "/grpc.health.v1.Health/Check", b"") == ([serving], 0)
