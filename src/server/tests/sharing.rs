//! Bounded concurrency, and no caller waiting behind another.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tokio_stream::StreamExt;
use tokio_stream::wrappers::ReceiverStream;
use tonic::Code;

use super::harness::*;
use crate::proto::solver_client::SolverClient;
use crate::proto::{Batch, GetServerInfoRequest, Job};

fn held(caller: &str, jobs: usize) -> Vec<Job> {
    (0..jobs).map(|index| heavy(&format!("hold {caller} {index}"))).collect()
}

#[tokio::test]
async fn no_more_jobs_compute_than_there_are_workers() {
    let server = start(2).await;
    let mut calls = Vec::new();
    for caller in ["a", "b", "c"] {
        calls.push(server.batch(held(caller, 4)).await);
    }
    let info = server.client().get_server_info(GetServerInfoRequest {}).await.unwrap().into_inner();
    assert_eq!(u64::from(info.running_jobs) + info.queued_jobs, 12);
    assert!((1..=2).contains(&info.running_jobs));
    until(|| server.gate.most_computing() == 2).await;
    server.gate.release("hold");
    for call in calls {
        all_results(call, 4).await;
    }
    assert_eq!(server.gate.most_computing(), 2);
}

#[tokio::test]
async fn max_concurrency_holds_and_jobs_start_in_the_order_sent() {
    let server = start(4).await;
    let ids: Vec<_> = (0..6).map(|index| format!("hold {index}")).collect();
    let jobs = Batch { max_concurrency: 2, ..batch(ids.iter().map(|id| job(id))) };
    let mut results = server.client().solve_batch(jobs).await.unwrap().into_inner();
    for (ended, id) in ids.iter().enumerate() {
        let started = ids.len().min(ended + 2);
        until(|| server.gate.started().len() >= started).await;
        // A whole other call goes by, which gives one job too many the time to start.
        server.client().solve(for_a_worker()).await.unwrap();
        let mut seen = server.gate.started();
        seen.sort();
        assert_eq!(seen, ids[..started]);
        server.gate.release(id);
        assert_eq!(&results.message().await.unwrap().unwrap().id, id);
    }
}

#[tokio::test]
async fn a_small_job_overtakes_large_ones_even_if_they_have_every_worker() {
    for workers in [1, 2] {
        let server = start(workers).await;
        let mut results = server
            .batch([job("before")].into_iter().chain(held("a", workers)).chain([job("after")]))
            .await;
        for _ in 0..2 {
            assert_eq!(highest(&results.message().await.unwrap().unwrap()), 6);
        }
        server.until_held(workers).await;
    }
}

#[tokio::test]
async fn a_job_of_any_size_is_answered_while_another_caller_has_every_worker() {
    let server = start(2).await;
    let _busy = server.batch(held("a", 10)).await;
    server.until_held(2).await;
    assert_eq!(highest(&server.client().solve(for_a_worker()).await.unwrap().into_inner()), 6);
    assert_eq!(
        highest(&server.client().solve(ones("large", 3000, 3000)).await.unwrap().into_inner()),
        3000
    );
    // Two for each worker may start before their length is known.
    assert!(server.gate.held() <= 4);
}

#[tokio::test]
async fn slow_reader_does_not_delay_other_callers_and_gets_everything_later() {
    let server = start(1).await;
    let stalled = server.batch(flood()).await;
    server.until_paused().await;
    assert_eq!(highest(&server.client().solve(for_a_worker()).await.unwrap().into_inner()), 6);
    all_results(stalled, 10_000).await;
    server.until_idle().await;
}

#[tokio::test]
async fn paused_streams_stop_being_read_and_leave_their_connection_usable() {
    let server = start(2).await;
    let sent = Arc::new(AtomicUsize::new(0));
    let mut stalled = Vec::new();
    // A client's own window for the connection must hold what its stalled calls leave unread.
    let mut client = SolverClient::new(
        endpoint(server.address).initial_stream_window_size(65_535).connect_lazy(),
    );
    for _ in 0..4 {
        let sent = sent.clone();
        let batches = tokio_stream::iter(0..200).map(move |_| {
            sent.fetch_add(1, Relaxed);
            batch(flood().take(100))
        });
        stalled.push(client.solve_stream(batches).await.unwrap().into_inner());
    }
    server.until_paused().await;
    assert_eq!(highest(&client.solve(ones("other", 2000, 2000)).await.unwrap().into_inner()), 2000);
    assert!(sent.load(Relaxed) < 400, "{sent:?} of 800 batches were read");
    for stream in stalled {
        let (messages, status) = collect(stream).await;
        assert_eq!(
            (messages.iter().map(|message| message.results.len()).sum(), status.code()),
            (20_000, Code::Ok)
        );
    }
}

#[tokio::test]
async fn a_rust_client_survives_pausing_while_results_trickle_in() {
    let server = start(1).await;
    // The client's allowance for short frames is a hundred or so with this window, not 10,000.
    let mut client = SolverClient::new(
        endpoint(server.address).initial_connection_window_size(65_535).connect_lazy(),
    );
    let (sender, batches) = tokio::sync::mpsc::channel(1);
    let paused = client.solve_stream(ReceiverStream::new(batches)).await.unwrap().into_inner();
    // Each result leaves before the next job is sent, so each has a frame of its own.
    for _ in 0..200 {
        let before = server.sent_bytes();
        sender.send(batch([job("")])).await.unwrap();
        until(|| server.sent_bytes() > before).await;
    }
    drop(sender);
    let (messages, status) = collect(paused).await;
    assert_eq!(status.code(), Code::Ok, "{status}");
    assert_eq!(
        messages
            .iter()
            .flat_map(|message| &message.results)
            .filter(|result| result.id.is_empty())
            .count(),
        200
    );
}

/// A quick job whose message is too long for it to be answered without a worker.
fn for_a_worker() -> crate::proto::Job {
    job(&"x".repeat(300))
}

#[tokio::test]
async fn a_tiny_job_that_turns_out_slow_moves_to_a_worker() {
    let server = start(1).await;
    let mut client = server.client();
    let slow = tokio::spawn(async move { client.solve(job("hold")).await });
    until(|| server.load().running == 1).await;
    assert_eq!(highest(server.client().solve(job("quick")).await.unwrap().get_ref()), 6);
    server.gate.release("hold");
    assert_eq!(highest(slow.await.unwrap().unwrap().get_ref()), 6);
    assert_eq!(server.gate.started(), ["hold"]);
}
