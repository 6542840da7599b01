//! Work stops when nobody waits.

use std::time::Duration;

use tokio_stream::StreamExt;
use tonic::Code;

use super::harness::*;
use crate::proto::job::Problem;
use crate::proto::{Booster, ErrorCode, Grid, Harvest, Job, Ridges, StepTable, Trellis};

#[tokio::test]
async fn a_cancel_stops_running_jobs_and_drops_queued_ones() {
    let server = start(1).await;
    let results = server.batch([heavy("hold 1"), heavy("hold 2")]).await;
    server.until_held(1).await;
    drop(results);
    server.until_idle().await;
    assert_eq!(server.gate.started(), ["hold 1"]);
}

#[tokio::test]
async fn a_cancel_or_a_disconnect_stops_every_kind_of_call() {
    let server = start(1).await;
    let one = framed(&batch([job("hold")]));
    for (method, body, ends) in [
        ("Solve", framed(&job("hold")), true),
        ("SolveBatch", one.clone(), true),
        ("SolveStream", one, false),
    ] {
        for disconnect in [false, true] {
            let raw = server.raw().await;
            let (_response, mut request) = raw.open(method, &[], &body).await;
            request.send_data(Default::default(), ends).unwrap();
            server.until_held(1).await;
            if disconnect {
                raw.connection.abort()
            } else {
                request.send_reset(h2::Reason::CANCEL)
            }
            server.until_idle().await;
        }
    }
}

#[tokio::test]
async fn a_deadline_covers_the_whole_call() {
    let server = start(1).await;
    let raw = server.raw().await;
    for (method, body) in [
        ("Solve", framed(&job("hold"))),
        ("SolveBatch", framed(&batch([job("done"), job("hold")]))),
    ] {
        let status = status_of(raw.call(method, &[("grpc-timeout", "50m")], &body).await).await;
        assert_status(&status, Code::DeadlineExceeded, "deadline");
        server.until_idle().await;
    }
}

#[tokio::test]
async fn a_deadline_fires_while_the_reader_is_stalled() {
    let server = start(1).await;
    let raw = server.raw().await;
    let response = raw
        .call("SolveBatch", &[("grpc-timeout", "1S")], &framed(&batch(flood().take(2000))))
        .await;
    until(|| server.budget_in_use() > 0).await;
    server.until_idle().await;
    assert_eq!(status_of(response).await.code(), Code::DeadlineExceeded);
}

#[tokio::test]
async fn a_reader_that_takes_nothing_is_cut_off() {
    let server = start_with(|config| config.timeouts.reader = Duration::from_millis(100)).await;
    let stalled = server.batch(flood()).await;
    server.until_idle().await;
    assert_status(&collect(stalled).await.1, Code::Unavailable, "took no results");
}

#[tokio::test]
async fn a_timeout_costs_its_job_alone_and_the_server_caps_it() {
    let server = start_with(|config| config.max_job_time = Duration::from_millis(60)).await;
    let timed = |timeout: Duration| Job { timeout: Some(timeout.into()), ..job("hold") };
    let jobs = [
        timed(Duration::from_millis(5)),
        timed(Duration::from_secs(1 << 60)),
        timed(Duration::ZERO),
        job("quick"),
    ];
    let results = all_results(server.batch(jobs).await, 4).await;
    for (result, limit) in
        results.iter().zip(["timeout of 5ms", "--max-job-time of 60ms", "--max-job-time of 60ms"])
    {
        assert_eq!(error(result).code(), ErrorCode::DeadlineExceeded);
        assert!(error(result).message.contains(limit), "{result:?}");
    }
    assert_eq!(highest(&results[3]), 6);
}

#[tokio::test]
async fn a_timeout_ends_its_job_long_before_the_servers_limit() {
    let server = start(1).await;
    let timed = Job { timeout: Some(Duration::from_millis(5).into()), ..job("hold") };
    let results = all_results(server.batch([timed]).await, 1).await;
    assert!(error(&results[0]).message.contains("timeout of 5ms"), "{results:?}");
}

#[tokio::test]
async fn every_solver_and_decoder_heeds_its_checkpoint() {
    let server = start(2).await;
    let hurried = |job: Job| Job { timeout: Some(Duration::from_nanos(1).into()), ..job };
    let posing = |problem| hurried(Job { problem: Some(problem), ..ones("", 2000, 2000) });
    // Each of these grids is malformed at its very end, so only its decoder can have stopped it.
    let decoding = |grid| hurried(Job { grid: Some(grid), ..job("") });
    let jobs = [
        hurried(ones("", 2000, 2000)),
        hurried(ones("", 1, 4_000_000)),
        hurried(ones("", 1_000_000, 3)),
        posing(Problem::Booster(Booster {})),
        posing(Problem::Harvest(Harvest::default())),
        posing(Problem::Trellis(Trellis {
            objective: 1,
            steps: vec![StepTable { first: 0, penalties: vec![0.0; 3] }],
            ..Default::default()
        })),
        posing(Problem::Ridges(Ridges { objective: 1, count: 2, ..Default::default() })),
        decoding(Grid { text: "1 2\n".repeat(500_000) + "?", ..Default::default() }),
        decoding(Grid { cells: vec![1; 1_000_001], cols: 2, ..Default::default() }),
    ];
    let results: Vec<_> =
        server.batch(jobs).await.map(|result| error(&result.unwrap()).code()).collect().await;
    assert_eq!(results, [ErrorCode::DeadlineExceeded; 9]);
}
