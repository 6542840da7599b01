//! Memory is charged as it is used.

use std::time::Duration;

use bytes::Bytes;
use prost::Message;
use tokio::task::JoinSet;
use tokio_stream::wrappers::ReceiverStream;
use tonic::Code;

use super::harness::*;
use crate::proto::Job;
use crate::proto::solver_client::SolverClient;

#[tokio::test]
async fn slow_uploads_hold_what_they_have_sent_and_all_finish_though_they_do_not_fit_together() {
    let server = start_with(|config| {
        tight(config);
        config.timeouts.admission = Duration::from_secs(600);
        config.timeouts.contended_upload = Duration::from_secs(600);
    })
    .await;
    let raw = server.raw().await;
    let message = Bytes::from(framed(&ones("", 3000, 1000)));
    let mut uploads = Vec::new();
    for begun in 1..=4 {
        uploads.push(raw.open("Solve", &[], &message[..200_000]).await);
        until(|| (begun * 199_000..=begun * 200_000).contains(&server.budget_in_use())).await;
    }
    assert_eq!(highest(server.client().solve(ones("", 2000, 1000)).await.unwrap().get_ref()), 2000);
    for (_, request) in &mut uploads {
        request.send_data(message.slice(200_000..), true).unwrap();
    }
    for (response, _) in uploads {
        assert_eq!(status_of(response).await.code(), Code::Ok);
    }
    server.until_idle().await;
}

#[tokio::test]
async fn sixty_four_gzip_uploads_are_under_way_at_once() {
    let server =
        start_with(|config| config.timeouts.contended_upload = Duration::from_secs(600)).await;
    let mut noisy = ones("", 300, 1000);
    let mut rng = fastrand::Rng::with_seed(1);
    noisy.grid.as_mut().unwrap().packed = (0..300_000).map(|_| rng.u8(..)).collect();
    let raw = server.raw().await;
    let message = Bytes::from(gzipped(&noisy.encode_to_vec()));
    let mut uploads = Vec::new();
    for _ in 0..64 {
        uploads.push(raw.open("Solve", &[("grpc-encoding", "gzip")], &message[..100_000]).await);
    }
    until(|| server.budget_in_use() >= 64 * 99_000).await;
    assert!(server.budget_in_use() <= 64 * message.len());
    // The last to begin finishes first, so it cannot have been waiting for the others.
    for (response, mut request) in uploads.into_iter().rev() {
        request.send_data(message.slice(100_000..), true).unwrap();
        assert_eq!(status_of(response).await.code(), Code::Ok);
    }
}

#[tokio::test]
async fn a_stalled_reader_keeps_its_memory_until_another_call_needs_it() {
    let server = start_with(|config| {
        tight(config);
        config.timeouts.contended_reader = Duration::from_millis(10);
        config.timeouts.admission = Duration::from_secs(600);
    })
    .await;
    let raw = server.raw().await;
    let stalled = raw.call("SolveBatch", &[], &framed(&batch(flood().take(3500)))).await;
    server.until_paused().await;
    all_results(server.batch([job("fits beside it")]).await, 1).await;
    tokio::time::sleep(Duration::from_millis(600)).await;
    assert!(server.budget_in_use() > 3 * MIB);
    assert_eq!(highest(server.client().solve(ones("", 2000, 1000)).await.unwrap().get_ref()), 2000);
    assert_status(&status_of(stalled).await, Code::Unavailable, "another call needs its memory");
    assert!(server.metrics().contains(r#"reason="stalled_reader",tenant="anonymous"} 1"#));
}

#[tokio::test]
async fn a_reader_that_stalls_within_a_large_result_frees_it_and_learns_why() {
    let server = start_with(|config| config.timeouts.reader = Duration::from_millis(100)).await;
    let tall = Job { with_path: true, max_result_bytes: u32::MAX, ..ones("", 3_000_000, 1) };
    let raw = server.raw().await;
    let stalled = raw.call("Solve", &[], &framed(&tall)).await;
    until(|| server.metrics().contains(r#"status="UNAVAILABLE""#)).await;
    server.until_idle().await;
    assert_status(&status_of(stalled).await, Code::Unavailable, "took no results");
}

#[tokio::test]
async fn a_medium_job_begins_beside_requests_that_fill_their_share() {
    let server = start_with(|config| {
        config.memory_budget_bytes = 64 * MIB;
        config.max_request_bytes = 8 * MIB;
        config.timeouts.admission = Duration::from_millis(20);
    })
    .await;
    let mut holders = Vec::new();
    for _ in 0..3 {
        holders.push(server.batch([ones("hold", 8300, 1000)]).await);
    }
    assert_eq!(highest(server.client().solve(ones("", 900, 1000)).await.unwrap().get_ref()), 900);
}

#[tokio::test]
async fn thousands_of_streams_that_each_send_a_tiny_job_fit_a_small_budget() {
    let server = start_with(|config| {
        (config.memory_budget_bytes, config.max_request_bytes) = (64 * MIB, MIB)
    })
    .await;
    let mut streams = JoinSet::new();
    let all_open = std::sync::Arc::new(tokio::sync::Barrier::new(3000));
    for _ in 0..12 {
        for mut client in vec![SolverClient::new(endpoint(server.address).connect_lazy()); 250] {
            let all_open = all_open.clone();
            streams.spawn(async move {
                let (sender, batches) = tokio::sync::mpsc::channel(1);
                let mut results =
                    client.solve_stream(ReceiverStream::new(batches)).await.unwrap().into_inner();
                for _ in 0..2 {
                    all_open.wait().await;
                    sender.send(batch([job("")])).await.unwrap();
                    assert_eq!(highest(&results.message().await.unwrap().unwrap().results[0]), 6);
                }
            });
        }
    }
    streams.join_all().await;
    server.until_idle().await;
}

#[tokio::test]
async fn bulk_calls_that_fill_the_budget_leave_their_tenants_other_calls_enough_to_begin() {
    let server = start_with(|config| {
        config.memory_budget_bytes = 64 * MIB;
        config.max_request_bytes = 8 * MIB;
        config.timeouts.admission = Duration::from_millis(20);
    })
    .await;
    let bulk = || with_headers(batch([ones("hold", 3000, 1000)]), &[("gridpath-priority", "bulk")]);
    let mut held = Vec::new();
    while let Ok(call) = server.client().solve_batch(bulk()).await {
        held.push(call);
    }
    assert_eq!(held.len(), 5);
    assert_eq!(highest(server.client().solve(ones("", 2000, 3000)).await.unwrap().get_ref()), 2000);
}

#[tokio::test]
async fn more_streams_than_may_wait_for_free_are_ahead_of_their_jobs_and_all_are_answered() {
    let server = start_with(|config| {
        (config.memory_budget_bytes, config.max_request_bytes) = (512 * MIB, MIB)
    })
    .await;
    let mut streams = Vec::new();
    for _ in 0..70 {
        let batches = tokio_stream::iter(vec![batch(vec![heavy("hold"); 5]); 3]);
        streams.push(server.client().solve_stream(batches).await.unwrap().into_inner());
    }
    until(|| server.load().running + server.load().queued >= 700).await;
    server.gate.release("hold");
    for stream in streams {
        let (messages, status) = collect(stream).await;
        assert_eq!(
            (messages.iter().map(|message| message.results.len()).sum(), status.code()),
            (15, Code::Ok)
        );
    }
}
