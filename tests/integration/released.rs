//! What was saved with a release reads back whole, and its jobs get the same answers.
//!
//! The files in `tests/released/` came from that release's own command and server, and the jobs'
//! protobuf from buf, with that release's proto file. Only the result of the job `infinite` is from
//! a later version: its best cell is an infinity, which is an error.

use gridpath::proto::job_result::Outcome;
use gridpath::proto::{Batch, JobResult, Results};
use prost::Message;
use serde_json::Value;

use crate::workdir::Workdir;

const JOBS_JSON: &str = include_str!("../released/v1/jobs.json");
const JOBS_PROTOBUF: &[u8] = include_bytes!("../released/v1/jobs.binpb");
const RESULTS_JSON: &str = include_str!("../released/v1/results.jsonl");
const RESULTS_PROTOBUF: &[u8] = include_bytes!("../released/v1/results.binpb");

/// Without the timings, and without the words of an error or a reason, which may get better.
fn answers(results: impl IntoIterator<Item = JobResult>) -> Vec<JobResult> {
    let answer = |mut result: JobResult| {
        if let Some(Outcome::Error(error)) = &mut result.outcome {
            assert!(!std::mem::take(&mut error.message).is_empty());
        }
        if let Some(Outcome::NoPath(none)) = &mut result.outcome {
            none.reason.clear();
        }
        assert!(result.queue_time.take().is_some() && result.compute_time.take().is_some());
        result
    };
    let mut answers: Vec<_> = results.into_iter().map(answer).collect();
    answers.sort_by_key(JobResult::index);
    answers
}

fn from_lines(lines: &str) -> impl Iterator<Item = JobResult> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap())
}

#[test]
fn saved_jobs_read_back_whole() {
    let from_protobuf = Batch::decode(JOBS_PROTOBUF).unwrap();
    // A field that was not understood would be missing here.
    assert_eq!(from_protobuf.encoded_len(), JOBS_PROTOBUF.len());
    let from_json: Batch = serde_json::from_str(JOBS_JSON).unwrap();
    assert_eq!(format!("{from_json:?}"), format!("{from_protobuf:?}"));
}

#[test]
fn saved_results_read_back_whole() {
    for (result, line) in from_lines(RESULTS_JSON).zip(RESULTS_JSON.lines()) {
        assert_eq!(
            serde_json::to_value(result).unwrap(),
            serde_json::from_str::<Value>(line).unwrap()
        );
    }
    let from_protobuf = Results::decode(RESULTS_PROTOBUF).unwrap();
    assert_eq!(from_protobuf.encoded_len(), RESULTS_PROTOBUF.len());
    assert_eq!(answers(from_protobuf.results), answers(from_lines(RESULTS_JSON)));
}

#[test]
fn saved_jobs_get_their_saved_answers() {
    let ran = Workdir::new().pipe(JOBS_JSON, "batch --json");
    let expected = answers(from_lines(RESULTS_JSON));
    assert_eq!(expected.len(), serde_json::from_str::<Batch>(JOBS_JSON).unwrap().jobs.len());
    // Harvest has no rule for ties, so its paths may change from release to release.
    let without_columns = |mut answers: Vec<JobResult>| {
        for answer in &mut answers {
            if let Some(Outcome::Harvest(harvest)) = &mut answer.outcome {
                harvest.paths.iter_mut().for_each(|path| path.cols.fill(0));
            }
        }
        answers
    };
    assert_eq!(without_columns(answers(from_lines(&ran.stdout))), without_columns(expected));
}
