//! What is started is bounded, and overload costs only the excess.

use std::time::Duration;

use tokio::task::JoinSet;
use tonic::Code;

use super::harness::*;
use crate::proto::solver_client::SolverClient;

/// Every job has been tried or is known to be long, and `started` have permits.
async fn until_settled(server: &Running, jobs: usize, started: usize) {
    let mut stable_looks = 0;
    until(|| {
        let load = server.load();
        let is_settled = load.started == started && load.running + load.queued == jobs;
        stable_looks = if is_settled { stable_looks + 1 } else { 0 };
        stable_looks == 20
    })
    .await;
}

#[tokio::test]
async fn of_many_long_calls_only_two_a_worker_start_and_all_are_answered_in_the_end() {
    let server = start(2).await;
    let mut calls = JoinSet::new();
    for call in 0..300 {
        let (mut client, job) =
            (SolverClient::new(endpoint(server.address).connect_lazy()), heavy("hold"));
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
    until_settled(&server, 300, 4).await;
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
    until_settled(&server, 1000, 4).await;
    for (small, total) in [(job("tiny"), 6), (ones("small", 30, 30), 30)] {
        assert_eq!(highest(server.client().solve(small).await.unwrap().get_ref()), total);
    }
    assert!(waiting.try_join_next().is_none());
}

#[tokio::test]
async fn a_job_that_outruns_its_trial_starts_over_later_and_keeps_its_place_in_the_call() {
    let server = start(1).await;
    let holders = [server.batch([heavy("hold 1")]).await, server.batch([heavy("hold 2")]).await];
    until_settled(&server, 2, 2).await;
    let late = server.batch([job("hold late"), job("after")]).await;
    until(|| server.gate.started().contains(&"hold late".into())).await;
    until_settled(&server, 4, 2).await;
    server.gate.release("hold");
    let ids: Vec<_> = collect(late).await.0.into_iter().map(|result| result.id).collect();
    assert_eq!(ids, ["hold late", "after"]);
    assert_eq!(server.gate.started().iter().filter(|id| *id == "hold late").count(), 2);
    for holder in holders {
        all_results(holder, 1).await;
    }
}

/// Teaches the server that a heavy job takes at least this long.
async fn teach(server: &Running, cost: Duration) {
    let timed = crate::proto::Job { timeout: Some(cost.into()), ..heavy("hold") };
    assert_eq!(server.client().solve(timed).await.unwrap_err().code(), Code::DeadlineExceeded);
}

#[tokio::test]
async fn a_call_that_cannot_meet_its_deadline_is_refused_with_a_hint_and_costs_no_work() {
    let server = start(1).await;
    teach(&server, Duration::from_millis(300)).await;
    let mut backlog = Vec::new();
    for _ in 0..100 {
        backlog.push(server.batch([heavy("hold")]).await);
    }
    until_settled(&server, 100, 2).await;
    let (raw, jobs) = (server.raw().await, framed(&batch([heavy("hold late")])));
    for (method, body) in
        [("Solve", &framed(&heavy("hold late"))), ("SolveBatch", &jobs), ("SolveStream", &jobs)]
    {
        // 100 jobs of 0.3 s are ahead of it, which is more than even a burst may queue.
        let status = status_of(raw.call(method, &[("grpc-timeout", "10S")], body).await).await;
        assert_status(&status, Code::Unavailable, "overloaded");
        assert!(status.metadata().contains_key("grpc-retry-pushback-ms"));
    }
    assert!(
        server.metrics().contains(r#"shed_calls_total{reason="deadline",tenant="anonymous"} 3"#)
    );
    let patient = raw.call("SolveBatch", &[("grpc-timeout", "1H")], &jobs).await;
    until_settled(&server, 101, 2).await;
    server.gate.release("hold");
    assert_eq!(status_of(patient).await.code(), Code::Ok);
}

#[tokio::test]
async fn a_call_with_too_little_time_is_refused_before_its_headers_only_if_others_want_the_workers()
{
    let server = start(1).await;
    teach(&server, Duration::from_millis(400)).await;
    let (raw, hurried) = (server.raw().await, [("grpc-timeout", "1S")]);
    let busy = server.batch([heavy("hold")]).await;
    server.until_held(1).await;
    let response = raw.call("SolveBatch", &hurried, &framed(&batch([heavy("hold refused")]))).await;
    assert_eq!(response.await.unwrap().headers()["grpc-status"], "14");
    assert!(!server.gate.started().contains(&"hold refused".into()));
    drop(busy);
    server.until_idle().await;
    let alone = raw.call("Solve", &hurried, &framed(&heavy("quick"))).await;
    assert_eq!(status_of(alone).await.code(), Code::Ok);
}

#[tokio::test]
async fn a_tenant_that_would_have_a_worker_to_itself_is_not_shed_for_anothers_load() {
    use crate::server::Token;
    let tokens = vec![Token::new("ann", "a"), Token::new("bob", "b")];
    let server = start_with(|config| config.named_tokens = tokens).await;
    let bob = [("authorization", "Bearer b"), ("grpc-timeout", "2S")];
    let timed =
        crate::proto::Job { timeout: Some(Duration::from_millis(500).into()), ..heavy("hold") };
    server.client().solve(with_headers(timed, &bob[..1])).await.unwrap_err();
    let crowd = with_headers(batch(vec![heavy("hold"); 4]), &[("authorization", "Bearer a")]);
    let _busy = server.client().solve_batch(crowd).await.unwrap();
    server.until_held(2).await;
    let raw = server.raw().await;
    assert_eq!(
        status_of(raw.call("Solve", &bob, &framed(&heavy("quick"))).await).await.code(),
        Code::Ok
    );
}

#[tokio::test]
async fn a_batch_that_could_not_finish_beside_those_under_way_is_refused_whole() {
    let server = start(1).await;
    teach(&server, Duration::from_millis(100)).await;
    let _under_way =
        [server.batch(vec![heavy("hold"); 50]).await, server.batch(vec![heavy("hold"); 50]).await];
    server.until_held(2).await;
    let (raw, timeout) = (server.raw().await, [("grpc-timeout", "10S")]);
    // Beside two others, 50 jobs of 0.1 s would take 15 s, and 5 would take 1.5 s.
    let long = raw.call("SolveBatch", &timeout, &framed(&batch(vec![heavy("hold"); 50]))).await;
    assert_status(&status_of(long).await, Code::Unavailable, "overloaded");
    let short = raw.call("SolveBatch", &timeout, &framed(&batch(vec![heavy("hold"); 5]))).await;
    until_settled(&server, 105, 2).await;
    server.gate.release("hold");
    assert_eq!(status_of(short).await.code(), Code::Ok);
}

#[tokio::test]
async fn a_small_job_that_outruns_its_trial_still_overtakes_the_long_ones_of_its_call() {
    let server = start(2).await;
    let timed = crate::proto::Job {
        timeout: Some(Duration::from_millis(20).into()),
        ..ones("hold small", 30, 30)
    };
    let mut results = server.batch([heavy("hold"), heavy("hold"), timed.clone(), timed]).await;
    for _ in 0..2 {
        assert_eq!(results.message().await.unwrap().unwrap().id, "hold small");
    }
}
