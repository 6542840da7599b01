use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use prost::Message as _;

use super::*;
use crate::proto::job::Problem;
use crate::proto::{Batch, Booster, Grid, Job, Results};

struct Count(AtomicUsize);

impl Observer for Count {
    fn count_jobs(&self, jobs: &[JobSample]) {
        self.0.fetch_add(jobs.len(), Relaxed);
    }

    fn count_waste(&self, _: Duration) {}
}

#[tokio::test]
async fn a_batch_is_solved_with_no_server_and_no_socket() {
    let limit = Duration::from_secs(60);
    let engine = Engine::new(Limits {
        workers: 2,
        max_request_bytes: 1 << 20,
        max_batch_jobs: 1000,
        memory_budget_bytes: 8 << 20,
        max_job_time: limit,
        gate: None,
    })
    .unwrap();
    let count = Arc::new(Count(0.into()));
    let options = CallOptions { mode: Mode::Stream, gzip: false, is_bulk: false, deadline: None };
    let call = engine.open(&engine.tenant(ANONYMOUS, 1, count.clone()), options);

    let grid = Some(Grid { text: "1 1 1".into(), ..Default::default() });
    let job = Job { grid, problem: Some(Problem::Booster(Booster {})), ..Default::default() };
    let bytes = Batch { jobs: vec![job; 500], ..Default::default() }.encode_to_vec();
    let reservation = call.memory().reserve(bytes.len(), false, limit).await.unwrap();
    let message =
        Message { bytes, grid: None, is_compressed: false, arrived: Instant::now(), reservation };
    call.submit_batch(message, limit).await.unwrap();
    call.end_input(Ok(()));

    let mut indexes = Vec::new();
    loop {
        match call.next(None).await.unwrap() {
            Output::Chunk(chunk) => {
                let results = Results::decode(&chunk.bytes[5..]).unwrap().results;
                indexes.extend(results.iter().map(|result| result.index()));
                call.sent(chunk.bytes.len());
            }
            Output::CaughtUp | Output::Heartbeat => call.release_memory(),
            Output::End => break,
        }
    }
    indexes.sort();
    assert!(indexes.into_iter().eq(0..500));
    assert_eq!(count.0.load(Relaxed), 500);
}
