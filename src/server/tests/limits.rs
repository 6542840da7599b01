//! Memory holds, and limits refuse by name.

use std::time::Duration;

use prost::Message;
use tonic::Code;

use super::harness::*;
use crate::proto::job::Problem;
use crate::proto::job_result::Outcome;
use crate::proto::{ErrorCode, Harvest, Job};

/// Takes 16 bytes of scratch space a cell.
fn flow(id: &str, side: u32) -> Job {
    Job {
        problem: Some(Problem::Harvest(Harvest { start_cols: vec![0, 1, 2] })),
        ..ones(id, side, side)
    }
}

#[tokio::test]
async fn an_oversized_message_is_refused_from_its_prefix() {
    let server = start_with(tight).await;
    let raw = server.raw().await;
    for method in ["Solve", "SolveBatch", "SolveStream"] {
        let (response, _unfinished) = raw.open(method, &[], &prefix(false, 4 * MIB + 1)).await;
        let status = status_of(response).await;
        assert_status(&status, Code::ResourceExhausted, "--max-request-size of 4.0 MiB");
        assert!(status.message().contains("SolveStream"));
    }
    let status = server.client().solve(ones("", 3000, 3000)).await.unwrap_err();
    assert_status(&status, Code::ResourceExhausted, "--max-request-size");
}

#[tokio::test]
async fn gzip_cannot_expand_past_the_limit_or_past_the_size_it_states() {
    let server = start_with(tight).await;
    let (raw, mut bomb) = (server.raw().await, gzipped(&vec![0; 64 * MIB]));
    let status = status_of(raw.call("SolveBatch", &[("grpc-encoding", "gzip")], &bomb).await).await;
    assert_status(&status, Code::ResourceExhausted, "--max-request-size");
    *bomb.last_chunk_mut().unwrap() = 1000u32.to_le_bytes();
    let status = status_of(raw.call("SolveBatch", &[("grpc-encoding", "gzip")], &bomb).await).await;
    assert_status(&status, Code::InvalidArgument, "gzip");
    let status = status_of(raw.call("Solve", &[("grpc-encoding", "zstd")], &[]).await).await;
    assert_status(&status, Code::Unimplemented, "gzip");
    server.until_idle().await;
}

#[tokio::test]
async fn a_batch_of_too_many_jobs_is_refused_whole() {
    let server = start_with(tight).await;
    let status =
        server.client().solve_batch(batch(vec![Job::default(); 10_001])).await.unwrap_err();
    assert_status(&status, Code::ResourceExhausted, "--max-batch-jobs of 10000");
    all_results(server.batch(vec![Job::default(); 10_000]).await, 10_000).await;
}

#[tokio::test]
async fn a_job_that_can_never_fit_or_whose_result_is_too_large_fails_alone() {
    let server = start_with(tight).await;
    let wordy = |max_result_bytes| Job { with_path: true, max_result_bytes, ..ones("", 5000, 2) };
    let results =
        all_results(server.batch([job(""), flow("", 1000), wordy(10_000), wordy(10_100)]).await, 4)
            .await;
    for (result, limit) in
        results[1..].iter().zip(["--memory-budget", "max_result_bytes allows 10000"])
    {
        assert_eq!(error(result).code(), ErrorCode::ResourceExhausted);
        assert!(error(result).message.contains(limit), "{result:?}");
    }
    assert_eq!((highest(&results[0]), highest(&results[3])), (6, 5000));
    assert!(results[3].encoded_len() <= 10_100);
}

#[tokio::test]
async fn a_result_is_held_to_a_clients_default_limit_unless_the_job_raises_it() {
    let server = start(1).await;
    let tall = Job { with_path: true, ..ones("", 2_200_000, 1) };
    assert_status(
        &server.client().solve(tall.clone()).await.unwrap_err(),
        Code::ResourceExhausted,
        "allows 4194304",
    );
    let raised = server.client().solve(Job { max_result_bytes: u32::MAX, ..tall }).await;
    assert_eq!(highest(&raised.unwrap().into_inner()), 2_200_000);
    server.until_idle().await;
}

#[tokio::test]
async fn jobs_that_fit_only_one_at_a_time_all_finish() {
    let server = start_with(|config| (tight(config), config.workers = 4).0).await;
    let mut calls = Vec::new();
    for _ in 0..4 {
        calls.push(server.batch(vec![flow("", 380); 4]).await);
    }
    for call in calls {
        for result in all_results(call, 4).await {
            assert!(matches!(result.outcome, Some(Outcome::Harvest(_))), "{result:?}");
        }
    }
    server.until_idle().await;
}

#[tokio::test]
async fn overload_is_refused_before_any_header_with_a_retry_hint_and_spares_small_calls() {
    let server = start_with(|config| {
        (tight(config), config.timeouts.admission = Duration::from_millis(20)).0
    })
    .await;
    let large = || batch([ones("hold", 3000, 1000)]);
    let holder = server.client().solve_batch(large()).await.unwrap().into_inner();
    server.until_held(1).await;
    let refusals = [
        server.client().solve_batch(large()).await.unwrap_err(),
        server.client().solve(ones("", 3000, 1000)).await.unwrap_err(),
    ];
    for status in refusals {
        assert_status(&status, Code::Unavailable, "memory budget");
        assert!(
            status
                .metadata()
                .get("grpc-retry-pushback-ms")
                .unwrap()
                .to_str()
                .unwrap()
                .parse::<u32>()
                .unwrap()
                > 0
        );
    }
    all_results(server.batch([job("small")]).await, 1).await;
    server.gate.release("hold");
    all_results(holder, 1).await;
    all_results(server.batch(large().jobs).await, 1).await;
}

#[tokio::test]
async fn many_large_callers_take_turns_within_the_budget() {
    let server = start_with(|config| {
        (tight(config), config.timeouts.admission = Duration::from_secs(600)).0
    })
    .await;
    let mut calls = tokio::task::JoinSet::new();
    for _ in 0..32 {
        let mut client = server.client();
        calls.spawn(async move { client.solve(ones("", 1500, 1000)).await });
    }
    while let Some(answer) = calls.join_next().await {
        assert_eq!(highest(&answer.unwrap().unwrap().into_inner()), 1500);
    }
    server.until_idle().await;
}

#[tokio::test]
async fn a_caller_who_sends_most_of_a_large_message_and_stalls_blocks_nobody() {
    let server = start_with(|config| {
        (tight(config), config.timeouts.admission = Duration::from_secs(600)).0
    })
    .await;
    let (raw, most) = (server.raw().await, [prefix(false, 4 * MIB), vec![0; 4 * MIB - 1]].concat());
    let (response, _stalled) = raw.open("Solve", &[], &most).await;
    until(|| server.budget_in_use() >= 4 * MIB - 1).await;
    assert_eq!(
        highest(&server.client().solve(ones("", 2000, 1000)).await.unwrap().into_inner()),
        2000
    );
    assert_status(&status_of(response).await, Code::Unavailable, "too slowly");
}

#[tokio::test]
async fn a_stalled_upload_is_timed_out_even_if_nobody_waits() {
    let server = start_with(|config| config.timeouts.upload = Duration::from_millis(30)).await;
    let raw = server.raw().await;
    for sent in [Vec::new(), prefix(false, MIB), framed(&job("unended"))] {
        let (response, _stalled) = raw.open("Solve", &[], &sent).await;
        assert_status(&status_of(response).await, Code::Unavailable, "too slowly");
    }
    server.until_idle().await;
}

#[tokio::test]
async fn many_large_compressed_callers_leave_each_other_room_to_expand() {
    let server = start_with(|config| {
        (tight(config), config.timeouts.admission = Duration::from_secs(600)).0
    })
    .await;
    let mut noisy = ones("", 1500, 1000);
    let mut rng = fastrand::Rng::with_seed(1);
    noisy.grid.as_mut().unwrap().packed = (0..1_500_000).map(|_| rng.u8(..16)).collect();
    let raw = server.raw().await;
    let message = gzipped(&noisy.encode_to_vec());
    let mut responses = Vec::new();
    for _ in 0..12 {
        responses.push(raw.call("Solve", &[("grpc-encoding", "gzip")], &message).await);
    }
    for response in responses {
        assert_eq!(status_of(response).await.code(), Code::Ok);
    }
}

#[tokio::test]
async fn calls_past_the_most_that_may_wait_are_refused_at_once() {
    let server = start_with(|config| {
        (tight(config), config.timeouts.admission = Duration::from_secs(600)).0
    })
    .await;
    let _holder = server.batch([ones("hold", 3000, 1000)]).await;
    let raw = server.raw().await;
    let mut waiting = tokio::task::JoinSet::new();
    let mut requests = Vec::new();
    for _ in 0..65 {
        let (response, request) = raw.open("Solve", &[], &prefix(false, 2 * MIB)).await;
        waiting.spawn(status_of(response));
        requests.push(request);
    }
    assert_status(&waiting.join_next().await.unwrap().unwrap(), Code::Unavailable, "memory budget");
    assert!(waiting.try_join_next().is_none());
}

#[tokio::test]
async fn a_silent_stream_holds_none_of_the_budget() {
    let server = start(2).await;
    let (sender, receiver) = tokio::sync::mpsc::channel(1);
    let batches = tokio_stream::wrappers::ReceiverStream::new(receiver);
    let mut results = server.client().solve_stream(batches).await.unwrap().into_inner();
    for _ in 0..2 {
        server.until_idle().await;
        sender.send(batch([job("")])).await.unwrap();
        assert_eq!(highest(&results.message().await.unwrap().unwrap().results[0]), 6);
    }
}

#[tokio::test]
async fn a_job_that_waits_for_a_stalled_readers_memory_lets_small_ones_pass() {
    let server = start_with(|config| {
        (tight(config), config.timeouts.contended_reader = Duration::from_secs(600)).0
    })
    .await;
    let raw = server.raw().await;
    let tall = Job { with_path: true, ..ones("", 70_000, 17) };
    let _unread = raw.call("Solve", &[], &framed(&tall)).await.await.unwrap();
    let _waiting = server.batch([flow("", 432)]).await;
    server.until_paused().await;
    let passing = all_results(server.batch([flow("", 100)]).await, 1).await;
    assert!(matches!(passing[0].outcome, Some(Outcome::Harvest(_))));
    assert_eq!(server.load().queued, 1);
}
