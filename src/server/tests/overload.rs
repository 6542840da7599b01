//! The scheduler's decisions reach callers. Its policy has tests of its own, on a simulated clock.

use std::time::Duration;

use tokio::task::JoinSet;
use tonic::Code;

use super::harness::*;
use crate::proto::solver_client::SolverClient;

/// The server has `jobs` jobs, and has had the time to start more than it should.
async fn until_queued(server: &Running, jobs: usize) {
    until(|| server.load().running + server.load().queued == jobs).await;
    server.client().solve(ones("", 300, 300)).await.unwrap();
}

#[tokio::test]
async fn of_many_long_calls_only_a_few_start_and_all_are_answered_in_the_end() {
    let server = start(2).await;
    let mut calls = JoinSet::new();
    for call in 0..300 {
        let mut client = SolverClient::new(endpoint(server.address).connect_lazy());
        let job = heavy("hold");
        calls.spawn(async move {
            let jobs = batch([job.clone()]);
            match call % 3 {
                0 => client.solve(job).await.unwrap().into_inner(),
                1 => all_results(client.solve_batch(jobs).await.unwrap().into_inner(), 1)
                    .await
                    .remove(0),
                _ => {
                    let stream = client.solve_stream(tokio_stream::once(jobs)).await.unwrap();
                    collect(stream.into_inner()).await.0.pop().unwrap().results.remove(0)
                }
            }
        });
    }
    until_queued(&server, 300).await;
    assert!(server.load().started <= 12, "{:?}", server.load());
    assert!(server.gate.started().len() < 100, "most are not even tried");
    server.gate.release("hold");
    assert!(calls.join_all().await.iter().all(|result| highest(result) == 6));
    server.until_idle().await;
}

#[tokio::test]
async fn a_small_job_overtakes_a_thousand_waiting_calls() {
    let server = start(2).await;
    let mut waiting = JoinSet::new();
    for _ in 0..5 {
        let client = SolverClient::new(endpoint(server.address).connect_lazy());
        for mut client in vec![client; 200] {
            waiting.spawn(async move { client.solve(ones("hold", 2, 2000)).await });
        }
    }
    until_queued(&server, 1000).await;
    for (small, total) in [(job("tiny"), 6), (ones("small", 30, 30), 30)] {
        assert_eq!(highest(server.client().solve(small).await.unwrap().get_ref()), total);
    }
    assert!(waiting.try_join_next().is_none());
}

#[tokio::test]
async fn a_call_that_cannot_meet_its_deadline_is_refused_before_its_headers_and_costs_no_work() {
    let server = start(1).await;
    // This teaches the server that a heavy job takes a while. Then another has the worker.
    let timed = crate::proto::Job { timeout: Some(Duration::from_secs(1).into()), ..heavy("hold") };
    assert_eq!(server.client().solve(timed).await.unwrap_err().code(), Code::DeadlineExceeded);
    let mut backlog = Vec::new();
    for _ in 0..200 {
        backlog.push(server.batch([heavy("hold")]).await);
    }
    let raw = server.raw().await;
    let late = heavy("hold late");
    let jobs = framed(&batch([late.clone()]));
    for (method, body) in [("Solve", &framed(&late)), ("SolveBatch", &jobs), ("SolveStream", &jobs)]
    {
        let response = raw.call(method, &[("grpc-timeout", "5S")], body).await.await.unwrap();
        let status = tonic::Status::from_header_map(response.headers()).unwrap();
        assert_status(&status, Code::Unavailable, "overloaded");
        assert!(status.metadata().contains_key("grpc-retry-pushback-ms"));
    }
    assert!(!server.gate.started().contains(&late.id));
    assert!(
        server.metrics().contains(r#"shed_calls_total{reason="deadline",tenant="anonymous"} 3"#)
    );
    let patient = raw.call("SolveBatch", &[("grpc-timeout", "1H")], &jobs).await;
    server.gate.release("hold");
    assert_eq!(status_of(patient).await.code(), Code::Ok);
}

#[tokio::test]
async fn a_shorter_job_overtakes_the_long_ones_of_its_own_call() {
    let server = start(2).await;
    let timeout = Some(Duration::from_millis(20).into());
    let shorter = crate::proto::Job { timeout, ..ones("hold shorter", 30, 30) };
    let mut results = server.batch([heavy("hold"), heavy("hold"), shorter.clone(), shorter]).await;
    for _ in 0..2 {
        assert_eq!(results.message().await.unwrap().unwrap().id, "hold shorter");
    }
}
