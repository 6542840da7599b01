//! Each way that a call can end badly.

use std::time::{Duration, Instant};

use gridpath::client::{ErrorKind, Options, Results};
use gridpath::proto::job_result::Outcome;
use gridpath::proto::{ErrorCode, JobError, JobResult, NoPath, ServerInfo};
use tokio_stream::StreamExt;
use tonic::{Code, Status};

use super::mock::{Mock, connect, overloaded};
use super::relay::{Fault, Relay};
use super::*;

/// Moves the runtime's clock on without waiting.
async fn skip(time: Duration) {
    tokio::time::pause();
    tokio::time::advance(time).await;
    tokio::time::resume();
}

#[tokio::test]
async fn only_jobs_without_a_result_are_resubmitted() {
    use Code::*;
    for code in [Unavailable, Unknown, Internal, Cancelled, Aborted, DeadlineExceeded, Ok] {
        let mut mock = Mock::start().await;
        let results = mock.client().await.solve(small_jobs(5), Options::default());

        let call = mock.call().await;
        call.answer([3, 0]);
        call.fail(Status::new(code, "broken"));
        let call = mock.call().await;
        assert_eq!(call.ids(), [1, 2, 4], "after {code:?}");
        call.answer_all();

        assert_each_answered_once(results, 5).await;
    }
}

#[tokio::test]
async fn a_connection_that_closes_is_replaced() {
    let mut mock = Mock::start().await;
    let relay = Relay::to(mock.address).await;
    let mut results = connect(relay.address).await.solve(small_jobs(3), Options::default());
    let first = mock.call().await;
    first.answer([1]);
    assert_eq!(results.next().await.unwrap().unwrap().index, Some(1));

    relay.inflict(Fault::Close);
    let second = mock.call().await;
    assert_eq!(second.ids(), [0, 2]);
    second.answer_all();
    assert_eq!(drain(results).await.0.iter().map(JobResult::index).collect::<Vec<_>>(), [0, 2]);
}

#[tokio::test]
async fn a_peer_that_stops_answering_pings_is_left() {
    let mut mock = Mock::start().await;
    let relay = Relay::to(mock.address).await;
    let results = connect(relay.address).await.solve(small_jobs(1), Options::default());
    let _first = mock.call().await;

    relay.inflict(Fault::Freeze);
    for ping_interval_then_timeout in [11, 21] {
        tokio::time::sleep(Duration::from_millis(50)).await;
        skip(Duration::from_secs(ping_interval_then_timeout)).await;
    }
    mock.call().await.answer_all();
    assert_each_answered_once(results, 1).await;
}

/// The server allows its jobs no time, so the client's patience is all that a call has.
async fn one_job_that_may_be_silent_for(patience: Duration) -> (Mock, Results) {
    let max_job_time = Some(gridpath::proto::Duration { seconds: 0, nanos: 1 });
    let mock = Mock::with_info(Ok(ServerInfo { max_job_time, ..Default::default() })).await;
    let options = options(|options| options.patience = patience);
    let results = mock.client().await.solve(small_jobs(1), options);
    (mock, results)
}

#[tokio::test]
async fn a_call_that_is_silent_for_longer_than_any_job_may_take_is_replaced() {
    let (mut mock, results) = one_job_that_may_be_silent_for(Duration::from_secs(5)).await;
    let hung = mock.call().await;

    skip(Duration::from_secs(8)).await;
    hung.cancelled().await;
    mock.call().await.answer_all();
    assert_each_answered_once(results, 1).await;
}

#[tokio::test]
async fn a_slow_call_that_sends_empty_messages_is_left_alone() {
    let (mut mock, results) = one_job_that_may_be_silent_for(Duration::from_secs(5)).await;
    let slow = mock.call().await;

    for _ in 0..5 {
        skip(Duration::from_secs(2)).await;
        slow.send(Vec::new());
        mock.assert_no_call().await;
    }
    slow.answer_all();
    assert_each_answered_once(results, 1).await;
}

#[tokio::test]
async fn results_that_answer_no_waiting_job_are_dropped() {
    let mut mock = Mock::start().await;
    let results = mock.client().await.solve(small_jobs(3), Options::default());

    let call = mock.call().await;
    let stray = |index| JobResult { index, ..call.result(1, Outcome::NoPath(NoPath::default())) };
    call.answer([0, 0]);
    call.answer([0, 2]);
    call.send(vec![stray(None), stray(Some(3)), stray(Some(u64::MAX))]);
    drop(call);
    let call = mock.call().await;
    assert_eq!(call.ids(), [1]);
    call.answer_all();

    assert_each_answered_once(results, 3).await;
}

#[tokio::test]
async fn a_retry_waits_for_the_servers_hint() {
    let mut mock = Mock::start().await;
    let results = mock.client().await.solve(small_jobs(1), Options::default());
    let call = mock.call().await;
    let refused = Instant::now();
    call.fail(overloaded("400"));

    mock.call().await.answer_all();
    assert!(refused.elapsed() >= Duration::from_millis(400));
    assert_each_answered_once(results, 1).await;
}

#[tokio::test]
async fn retries_back_off() {
    let mut mock = Mock::start().await;
    let _results = mock.client().await.solve(small_jobs(1), Options::default());
    let mut call = mock.call().await;
    for least_millis in [25, 50, 100, 200] {
        let refused = Instant::now();
        call.fail(Status::unavailable("down"));
        call = mock.call().await;
        assert!(refused.elapsed() >= Duration::from_millis(least_millis));
    }
}

#[tokio::test]
async fn a_refusal_that_no_retry_can_help_ends_the_run() {
    let refusals = [
        Status::unauthenticated("who\u{1b}[2J"),
        Status::permission_denied("no"),
        Status::unimplemented("no"),
        Status::invalid_argument("no"),
        overloaded("-1"),
    ];
    for refusal in refusals {
        let mut mock = Mock::start().await;
        let results = mock.client().await.solve(slow_jobs(2), Options::default());
        let mut calls = mock.calls(2).await;
        calls.remove(0).fail(refusal);

        let error = drain(results).await.1.unwrap();
        assert_eq!((error.kind(), unanswered(&error)), (ErrorKind::Refused, vec![0, 1]));
        assert!(!error.to_string().contains(char::is_control), "{error:?}");
        calls[0].cancelled().await;
    }
}

#[tokio::test]
async fn a_jobs_own_error_is_its_result_and_is_not_retried() {
    let mut mock = Mock::start().await;
    let results = mock.client().await.solve(small_jobs(1), Options::default());
    let call = mock.call().await;
    let error =
        Outcome::Error(JobError { code: ErrorCode::Internal.into(), message: "bug".into() });
    call.send(vec![call.result(0, error.clone())]);
    call.fail(Status::internal("bug"));

    assert_eq!(assert_each_answered_once(results, 1).await[0].outcome, Some(error));
    mock.assert_no_call().await;
}

#[tokio::test]
async fn with_no_progress_it_stops_and_names_the_unanswered_jobs() {
    let mut mock = Mock::start().await;
    let options = options(|options| options.patience = Duration::from_millis(200));
    let results = mock.client().await.solve(small_jobs(14), options);
    mock.call().await.answer([0, 2]);
    mock.run(|call| call.fail(Status::unavailable("down for good")));

    let (answered, error) = drain(results).await;
    let error = error.unwrap();
    assert_eq!((answered.len(), error.kind()), (2, ErrorKind::NoProgress));
    assert_eq!(unanswered(&error), [1, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13]);
    let message = error.to_string();
    assert!(message.contains(r#"unanswered: job 1 "1", job 3 "3""#), "{message}");
    assert!(message.ends_with("and 2 more"), "{message}");
}

#[tokio::test]
async fn a_hint_longer_than_the_patience_does_not_prolong_it() {
    let mock = Mock::start().await;
    let options = options(|options| options.patience = Duration::from_millis(100));
    let results = mock.client().await.solve(small_jobs(1), options);
    mock.run(|call| call.fail(overloaded(&u64::MAX.to_string())));
    assert_eq!(drain(results).await.1.unwrap().kind(), ErrorKind::NoProgress);
}

#[tokio::test]
async fn calls_that_take_turns_breaking_do_not_keep_a_run_alive() {
    let mock = Mock::start().await;
    let options = options(|options| options.patience = Duration::from_millis(200));
    let results = mock.client().await.solve(slow_jobs(8), options);
    mock.run(|call| {
        tokio::spawn(async move {
            tokio::time::sleep(Duration::from_millis(100 + 30 * call.ids()[0])).await;
            call.fail(Status::unknown("the replica died"));
        });
    });
    assert_eq!(unanswered(&drain(results).await.1.unwrap()), Vec::from_iter(0..8));
}

#[tokio::test]
async fn a_long_job_on_a_live_call_outlasts_the_patience_and_renews_it() {
    let mut mock = Mock::start().await;
    let options = options(|options| options.patience = Duration::from_millis(100));
    let results = mock.client().await.solve(slow_jobs(2), options);
    let mut calls = mock.calls(2).await;
    calls.remove(1).fail(overloaded("100"));

    tokio::time::sleep(Duration::from_millis(300)).await;
    calls.remove(0).answer_all();
    mock.call().await.answer_all();
    assert_each_answered_once(results, 2).await;
}
