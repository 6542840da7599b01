//! How jobs are cut into calls.

use gridpath::client::Options;
use gridpath::proto::job_result::Outcome;
use gridpath::proto::{BoosterSolution, ErrorCode, JobResult, ServerInfo};
use prost::Message;
use tokio::sync::mpsc;
use tokio_stream::StreamExt;
use tokio_stream::wrappers::ReceiverStream;
use tonic::Status;

use super::mock::{Call, Mock};
use super::*;

fn job_of_bytes(index: u64, bytes: usize) -> Job {
    let grid = Grid { packed: vec![0; bytes].into(), ..Default::default() };
    Job { grid: Some(grid), ..small_job(index) }
}

/// The indices and messages of the results that say RESOURCE_EXHAUSTED.
fn too_large(results: &[JobResult]) -> Vec<(u64, &str)> {
    let failures = results.iter().filter_map(|result| match &result.outcome {
        Some(Outcome::Error(error)) if error.code() == ErrorCode::ResourceExhausted => {
            Some((result.index(), error.message.as_str()))
        }
        _ => None,
    });
    failures.collect()
}

#[tokio::test]
async fn no_jobs_make_no_call() {
    let mut mock = Mock::start().await;
    assert_each_answered_once(mock.client().await.solve(small_jobs(0), Options::default()), 0)
        .await;
    mock.assert_no_call().await;
}

#[tokio::test]
async fn small_jobs_travel_thousands_to_a_call() {
    let mut mock = Mock::start().await;
    let results = mock.client().await.solve(small_jobs(10_000), Options::default());
    let calls = mock.calls(3).await;
    assert_eq!(calls.iter().flat_map(Call::ids).collect::<Vec<_>>(), Vec::from_iter(0..10_000));
    calls.into_iter().for_each(Call::answer_all);
    assert_each_answered_once(results, 10_000).await;
}

#[tokio::test]
async fn slow_jobs_travel_alone_in_a_bounded_number_of_calls() {
    for (workers, max_concurrency, bound) in [(1, 0, 32), (20, 0, 40), (1, 70, 70)] {
        let mut mock = Mock::with_info(Ok(ServerInfo { workers, ..Default::default() })).await;
        let options = options(|options| options.max_concurrency = max_concurrency);
        let results = mock.client().await.solve(slow_jobs(100), options);

        let calls = mock.calls(bound).await;
        mock.assert_no_call().await;
        assert!(calls.iter().all(|call| call.batch.jobs.len() == 1));
        calls.into_iter().for_each(Call::answer_all);
        mock.run(Call::answer_all);
        assert_each_answered_once(results, 100).await;
    }
}

#[tokio::test]
async fn a_small_job_overtakes_a_large_one() {
    for large in [slow_job(0), job_of_bytes(0, 8 << 20)] {
        let info = ServerInfo { memory_budget_bytes: 1 << 20, ..Default::default() };
        let mut mock = Mock::with_info(Ok(info)).await;
        let jobs = Ready([large, small_job(1)].into_iter());
        let mut results = mock.client().await.solve(jobs, Options::default());
        let mut calls = mock.calls(2).await;
        calls.remove(1).answer_all();
        assert_eq!(results.next().await.unwrap().unwrap().index, Some(1));
    }
}

#[tokio::test]
async fn a_job_from_a_slow_source_is_sent_without_waiting_for_the_next() {
    let mock = Mock::start().await;
    let (keyboard, jobs) = mpsc::channel(1);
    let mut results = mock.client().await.solve(ReceiverStream::new(jobs), Options::default());
    mock.run(Call::answer_all);
    for index in 0..3 {
        keyboard.send(small_job(index)).await.unwrap();
        assert_eq!(results.next().await.unwrap().unwrap().index, Some(index));
    }
    drop(keyboard);
    assert!(results.next().await.is_none());
}

#[tokio::test]
async fn calls_keep_to_the_limits_that_the_server_states() {
    let info = ServerInfo { max_batch_jobs: 7, max_request_bytes: 2000, ..Default::default() };
    let mock = Mock::with_info(Ok(info)).await;
    // Lone jobs just under and over the limit, between runs of jobs that are cut by count.
    let size = |index| if index % 10 == 0 { 1960 + index as usize / 10 } else { index as usize };
    let jobs: Vec<_> = (0..500).map(|index| job_of_bytes(index, size(index))).collect();
    let oversized = (0..).zip(&jobs).filter(|(_, job)| job.encoded_len() + 3 > 2000);
    let oversized: Vec<u64> = oversized.map(|(index, _)| index).collect();
    assert!((10..40).contains(&oversized.len()));

    let options = options(|options| options.max_concurrency = 300);
    let results = mock.client().await.solve(Ready(jobs.into_iter()), options);
    mock.run(|call| match call.batch.jobs.len() <= 7 && call.batch.encoded_len() <= 2000 {
        true => call.answer_all(),
        false => call.fail(Status::invalid_argument("past the stated limits")),
    });

    let results = assert_each_answered_once(results, 500).await;
    let (indices, messages): (Vec<_>, Vec<_>) = too_large(&results).into_iter().unzip();
    assert_eq!(indices, oversized);
    assert!(messages[0].contains("--max-request-size is 2000 bytes"), "{}", messages[0]);
}

#[tokio::test]
async fn a_call_refused_as_too_large_is_split_until_only_the_culprit_fails() {
    let mock = Mock::start().await;
    let job = |index| job_of_bytes(index, if index == 41 { 5000 } else { 100 });
    let results = mock.client().await.solve(Ready((0..100).map(job)), Options::default());
    mock.run(|call| match call.batch.encoded_len() <= 2000 {
        true => call.answer_all(),
        false => call.fail(Status::resource_exhausted("past 2000 bytes")),
    });
    let results = assert_each_answered_once(results, 100).await;
    assert_eq!(too_large(&results), [(41, "past 2000 bytes")]);
}

#[tokio::test]
async fn a_result_may_be_as_large_as_its_job_allows() {
    let mut mock = Mock::start().await;
    let job = Job { max_result_bytes: 6 << 20, ..small_job(0) };
    let results = mock.client().await.solve(tokio_stream::once(job), Options::default());

    let call = mock.call().await;
    let path = BoosterSolution { rows: vec![1; (6 << 20) - 20], ..Default::default() };
    let large = call.result(0, Outcome::Booster(path));
    call.send(vec![large.clone()]);
    drop(call);
    assert!(assert_each_answered_once(results, 1).await == [large]);
}
