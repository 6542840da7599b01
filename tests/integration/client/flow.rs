//! What holds over all the calls of a run: memory, concurrency, and stopping.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use gridpath::client::{ErrorKind, Options};
use gridpath::proto::job_result::Outcome;
use gridpath::proto::{JobError, NoPath, ServerInfo};
use tokio_stream::StreamExt;

use super::mock::{Call, Mock};
use super::*;

/// A source of jobs, and how many of them have been read.
fn counted(jobs: impl Stream<Item = Job>) -> (impl Stream<Item = Job>, Arc<AtomicU64>) {
    let read = Arc::new(AtomicU64::new(0));
    let counter = Arc::clone(&read);
    let jobs = jobs.map(move |job| {
        counter.fetch_add(1, SeqCst);
        job
    });
    (jobs, read)
}

#[tokio::test]
async fn a_reader_that_pauses_stops_the_source_and_later_gets_everything() {
    let mut mock =
        Mock::with_info(Ok(ServerInfo { max_batch_jobs: 10, ..Default::default() })).await;
    let (jobs, read) = counted(small_jobs(5000));
    let results = mock.client().await.solve(jobs, Options::default());

    mock.calls(32).await.into_iter().for_each(Call::answer_all);
    mock.assert_no_call().await;
    assert_eq!(read.load(SeqCst), 320);
    mock.run(Call::answer_all);
    assert_each_answered_once(results, 5000).await;
}

#[tokio::test]
async fn large_jobs_are_read_only_until_they_fill_half_the_servers_budget() {
    let info = ServerInfo { memory_budget_bytes: 20 << 20, ..Default::default() };
    let mut mock = Mock::with_info(Ok(info)).await;
    let grid = Grid { packed: vec![0; 3 << 20].into(), ..Default::default() };
    let job = move |index| Job { grid: Some(grid.clone()), ..small_job(index) };
    let (jobs, read) = counted(Ready((0..10).map(job)));
    let results = mock.client().await.solve(jobs, Options::default());

    let calls = mock.calls(4).await;
    mock.assert_no_call().await;
    assert_eq!(read.load(SeqCst), 4);
    calls.into_iter().for_each(Call::answer_all);
    mock.run(Call::answer_all);
    assert_each_answered_once(results, 10).await;
}

#[tokio::test]
async fn a_paused_reader_survives_a_frame_for_every_result() {
    let mut mock = Mock::start().await;
    let results = mock.client().await.solve(small_jobs(12 * 4096), Options::default());
    let calls = mock.calls(12).await;
    for position in 0..4096 {
        calls.iter().for_each(|call| call.answer([position]));
        tokio::task::yield_now().await;
    }
    drop(calls);
    mock.assert_no_call().await;
    assert_each_answered_once(results, 12 * 4096).await;
}

#[tokio::test]
async fn max_concurrency_holds_over_all_calls() {
    let mut mock = Mock::start().await;
    let jobs =
        (0..12).map(|index| if (1..7).contains(&index) { small_job } else { slow_job }(index));
    let options = options(|options| options.max_concurrency = 4);
    let results = mock.client().await.solve(Ready(jobs), options);

    // One slot for the slow job, and the other three for the small ones.
    let calls = mock.calls(2).await;
    assert_eq!((calls[1].ids().len(), calls[1].batch.max_concurrency), (6, 3));
    calls[1].answer(0..3);
    mock.assert_no_call().await;

    // With one small job left, two slots are free.
    calls[1].answer(3..5);
    let more = mock.calls(2).await;
    assert_eq!(more.iter().flat_map(Call::ids).collect::<Vec<_>>(), [7, 8]);
    mock.assert_no_call().await;

    calls.into_iter().chain(more).for_each(Call::answer_all);
    mock.run(Call::answer_all);
    assert_each_answered_once(results, 12).await;
}

#[tokio::test]
async fn stop_on_error_ends_every_call_after_the_first_error() {
    let mut mock = Mock::start().await;
    let jobs = Ready([slow_job(0), small_job(1), small_job(2), small_job(3)].into_iter());
    let options = options(|options| options.stop_on_error = true);
    let results = mock.client().await.solve(jobs.chain(tokio_stream::pending()), options);

    let calls = mock.calls(2).await;
    let failure = || Outcome::Error(JobError::default());
    let outcomes = [Outcome::NoPath(NoPath::default()), failure(), failure()];
    calls[1].send((0..).zip(outcomes).map(|(at, outcome)| calls[1].result(at, outcome)).collect());

    let (answered, error) = drain(results).await;
    let error = error.unwrap();
    assert_eq!(answered.iter().map(JobResult::index).collect::<Vec<_>>(), [1, 2]);
    assert_eq!((error.kind(), unanswered(&error)), (ErrorKind::Stopped, vec![0, 3]));
    for call in calls {
        call.cancelled().await;
    }
}

#[tokio::test]
async fn every_job_that_was_read_is_answered_or_named() {
    let mut mock = Mock::start().await;
    let job = |index| if index % 2 == 0 { small_job(index) } else { slow_job(index) };
    let (jobs, read) = counted(Ready((0..).map(job)));
    let options = options(|options| options.max_concurrency = 3);
    let results = mock.client().await.solve(jobs, options);
    let mut calls = mock.calls(3).await;
    calls.remove(0).fail(tonic::Status::permission_denied("no"));

    let error = drain(results).await.1.unwrap();
    assert_eq!(unanswered(&error), Vec::from_iter(0..read.load(SeqCst)));
}

#[tokio::test]
async fn dropping_the_results_cancels_the_calls() {
    let mut mock = Mock::start().await;
    let client = mock.client().await;
    let results = client.solve(slow_jobs(100), Options::default());
    let calls = mock.calls(32).await;
    calls[0].send(Vec::new()); // one call has its headers, and the others still wait for theirs

    drop(results);
    for call in calls {
        call.cancelled().await;
    }
    mock.run(Call::answer_all);
    assert_each_answered_once(client.solve(small_jobs(1), Options::default()), 1).await;
}

#[tokio::test]
#[should_panic(expected = "the source broke")]
async fn a_source_that_panics_does_not_pass_for_one_that_ended() {
    let mock = Mock::start().await;
    let jobs = small_jobs(1).map(|_| panic!("the source broke"));
    drain(mock.client().await.solve(jobs, Options::default())).await;
}
