import pickle
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pygridpath as gp
import pytest

TINY = gp.Job(gp.Harvest(), [[1, 2]])


def test_solve_returns_and_raises_as_a_problem_does(serve):
    with gp.Client(serve("--max-request-size", "1MiB").url) as client:
        assert client.solve(TINY) == TINY.problem.solve(TINY.grid)
        assert client.solve(gp.Job(gp.Booster(), [[0, 1]])) is None
        with pytest.raises(gp.JobError, match="row 0, column 0"):
            client.solve(gp.Job(gp.Harvest(), [[-1]]))
        with pytest.raises(gp.JobError, match="max-request-size") as caught:
            client.solve(gp.Job(gp.Descent(), np.zeros((1000, 1000))))
        assert caught.value.code is gp.ErrorCode.RESOURCE_EXHAUSTED
        assert client.info().max_request_bytes == 1 << 20
    with pytest.raises(ValueError, match="closed"):
        client.solve(TINY)


def test_a_batch_outlives_the_closing_of_its_client(serve):
    with gp.Client(serve("--max-batch-jobs", "7").url) as client:
        results = client.solve_batch([TINY] * 100)
    assert sorted(result.index for result in results) == list(range(100))


def test_threads_share_a_client_and_a_pickled_one_connects_anew(serve, tmp_path):
    client = gp.Client(serve("--listen", f"unix:{tmp_path}/socket").url)
    with ThreadPoolExecutor(8) as threads:
        assert {solution.total for solution in threads.map(client.solve, [TINY] * 200)} == {3}
    assert pickle.loads(pickle.dumps(client)).solve(TINY).total == 3


def test_replicas_share_the_work_and_the_death_of_one_loses_nothing(serve):
    first, second = serve(), serve()
    job = gp.Job(gp.Descent(), np.ones((500, 500), np.uint8), with_path=False)
    with gp.Client([first.url, second.url]) as client:
        indexes = []
        for result in client.solve_batch([job] * 3000):
            assert result.solution.max.total == 500
            indexes.append(result.index)
            if len(indexes) == 500:
                first.kill()
        assert client.info().workers > 0
    assert sorted(indexes) == list(range(3000))
    assert first.lines("SolveStream") and second.lines("SolveStream")


def test_when_no_server_is_left_the_error_names_the_unanswered_jobs(serve):
    server = serve()
    client = gp.Client(server.url, patience=0.2)
    server.kill()
    jobs = [
        gp.Job(gp.Harvest(), grid, id=id) for id, grid in [("a", [[1]]), ("b", 0), ("c", [[1]])]
    ]
    results = client.solve_batch(jobs)
    assert next(results).id == "b"
    with pytest.raises(gp.ServerError, match="unanswered: job 0 'a', job 2 'c'") as caught:
        next(results)
    assert pickle.loads(pickle.dumps(caught.value)).unanswered == [(0, "a"), (2, "c")]
    with pytest.raises(gp.ServerError, match="cannot reach"):
        client.info()


def test_a_bad_url_and_a_silent_port_are_told_apart():
    with pytest.raises(ValueError, match="http://host:port"):
        gp.Client("localhost:50051")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(gp.ServerError, match="cannot reach"):
            gp.Client(f"http://127.0.0.1:{unused.getsockname()[1]}")


def test_mutual_tls_a_token_and_bulk_priority_reach_the_server(serve, tmp_path):
    cert, key, tokens = tmp_path / "cert.pem", tmp_path / "key.pem", tmp_path / "tokens"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    request += " -addext basicConstraints=CA:FALSE"
    command = ["openssl", *request.split(), "-keyout", key, "-out", cert]
    subprocess.run(command, check=True, capture_output=True)
    tokens.write_text("ann s3cret-0123456789\n")
    server = serve(
        "--tls-cert", cert, "--tls-key", key, "--tls-client-ca", cert, "--token-file", tokens
    )
    url = f"https://{server.address}"
    tls = {"tls_ca": cert, "tls_cert": str(cert), "tls_key": key.read_bytes()}

    with pytest.raises(gp.ServerError, match="token"):
        gp.Client(url, token="wrong", **tls)
    with gp.Client(url, token="s3cret-0123456789", bulk=True, **tls) as client:
        assert client.solve(TINY).total == 3
        assert "s3cret-0123456789" not in repr(client)
    server.process.terminate()
    server.process.wait()
    [call] = server.lines("SolveStream")
    assert (call["tenant"], call["priority"]) == ("ann", "bulk")


def test_no_pickle_or_repr_holds_a_secret(serve, tmp_path):
    token = "s3cret-0123456789"
    (tmp_path / "token").write_text(token + "\n")
    url = serve("--token-file", tmp_path / "token").url.replace("//", "//ann:s3cret@")
    given, from_file = (gp.Client(url, token=it) for it in (token, tmp_path / "token"))
    for client in given, from_file:
        assert b"s3cret" not in pickle.dumps(client) and "s3cret" not in repr(client)
    assert pickle.loads(pickle.dumps(from_file)).solve(TINY).total == 3
    with pytest.raises(ValueError, match="give them as paths"):
        pickle.loads(pickle.dumps(given)).solve(TINY)


def test_a_token_does_not_go_in_the_clear_to_another_machine():
    # It is refused before any connection is made.
    with pytest.raises(ValueError, match="insecure"):
        gp.Client("http://server.invalid:1", token="s3cret-0123456789")


def test_a_timeout_bounds_a_call_to_a_server_that_has_stopped(serve):
    server = serve()
    client = gp.Client(server.url)
    server.process.send_signal(signal.SIGSTOP)
    with pytest.raises(TimeoutError) as caught:
        client.solve(TINY, timeout=0.3)
    assert pickle.loads(pickle.dumps(caught.value)).unanswered == [(0, "")]


def test_a_frozen_replica_is_reported_and_the_other_takes_over(serve, caplog):
    frozen, working = serve(), serve()
    client = gp.Client([frozen.url, working.url])
    frozen.process.send_signal(signal.SIGSTOP)
    job = gp.Job(gp.Harvest(start_cols=[0] * 64), np.ones((2, 2048), np.uint8))
    assert len(list(client.solve_batch([job] * 50, timeout=25))) == 50
    assert caplog.messages == [f"no answer from {frozen.url}; still trying"]
