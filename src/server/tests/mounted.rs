//! The promises hold in somebody else's tonic server too.

use std::time::Duration;

use tonic::Code;

use super::harness::*;
use crate::server::Token;

#[tokio::test]
async fn jobs_get_their_results_and_only_so_many_compute() {
    let server = start_mounted(|_| {}).await;
    let mut calls = Vec::new();
    for _ in 0..6 {
        calls.push(server.batch([heavy("hold"), bad("bad"), job("small")]).await);
    }
    until(|| server.gate.most_computing() == 2).await;
    assert_eq!(highest(server.client().solve(job("other")).await.unwrap().get_ref()), 6);
    server.gate.release("hold");
    for call in calls {
        all_results(call, 3).await;
    }
    assert_eq!(server.gate.most_computing(), 2);
    server.until_idle().await;
}

#[tokio::test]
async fn tokens_and_the_budget_hold() {
    let server = start_mounted(|config| {
        config.tokens = Some(vec![Token::new("ann", "secret-0123456789")]);
        config.timeouts.admission = Duration::from_millis(20);
        tight(config);
    })
    .await;
    assert_status(
        &server.client().solve(job("")).await.unwrap_err(),
        Code::Unauthenticated,
        "Bearer",
    );
    let large = || {
        with_headers(
            batch([ones("hold", 3000, 1000)]),
            &[("authorization", "Bearer secret-0123456789")],
        )
    };
    let _holder = server.client().solve_batch(large()).await.unwrap();
    assert_status(
        &server.client().solve_batch(large()).await.unwrap_err(),
        Code::Unavailable,
        "memory budget",
    );
}

#[tokio::test]
async fn a_deadline_is_exceeded_and_not_cancelled_before_the_headers_and_after() {
    let server = start_mounted(|_| {}).await;
    let raw = server.raw().await;
    for (method, body) in
        [("Solve", framed(&job("hold"))), ("SolveBatch", framed(&batch([job("hold")])))]
    {
        let status = status_of(raw.call(method, &[("grpc-timeout", "100m")], &body).await).await;
        assert_status(&status, Code::DeadlineExceeded, "deadline");
        server.until_idle().await;
    }
}

#[tokio::test]
async fn a_cancelled_or_broken_stream_never_counts_as_ok() {
    let server = start_mounted(|_| {}).await;
    let raw = server.raw().await;
    let whole = framed(&batch([job("hold")]));
    let (_response, mut request) = raw.open("SolveStream", &[], &whole).await;
    server.until_held(1).await;
    request.send_reset(h2::Reason::CANCEL);
    server.until_idle().await;
    // This one has no job left, so only the reset tells it from a stream that is complete.
    let (response, mut request) = raw.open("SolveStream", &[], &framed(&batch([job("")]))).await;
    let mut results = response.await.unwrap().into_body();
    results.data().await.unwrap().unwrap();
    request.send_reset(h2::Reason::CANCEL);
    until(|| server.metrics().contains("gridpath_open_calls 0")).await;
    let status = status_of(raw.call("SolveStream", &[], &whole[..9]).await).await;
    assert_status(&status, Code::InvalidArgument, "middle of a message");
    let metrics = server.metrics();
    assert!(metrics.contains(r#"status="CANCELLED""#) && !metrics.contains(r#"status="OK""#));
}

#[tokio::test]
async fn a_stalled_reader_is_cut_off_and_frees_its_memory() {
    let server = start_mounted(|config| config.timeouts.reader = Duration::from_millis(100)).await;
    let stalled = server.batch(flood()).await;
    server.until_idle().await;
    assert_status(&collect(stalled).await.1, Code::Unavailable, "took no results");
}
