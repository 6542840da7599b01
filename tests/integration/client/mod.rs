//! `gridpath::client`, over real sockets.

mod breaks;
mod connecting;
mod cutting;
mod flow;
mod mock;
mod relay;
mod replicas;
mod served;

use std::pin::Pin;
use std::task::{Context, Poll};

use gridpath::client::{Error, Options, Results};
use gridpath::proto::{Descent, Grid, Harvest, Job, JobResult, job::Problem};
use tokio_stream::{Stream, StreamExt};

/// Its id is its index, so that a result shows whether the two still belong together.
fn small_job(index: u64) -> Job {
    Job {
        id: index.to_string(),
        grid: Some(Grid { cols: 2, cells: vec![index as i32, -1, 1, 0], ..Default::default() }),
        problem: Some(Problem::Descent(Descent::default())),
        ..Default::default()
    }
}

/// A job whose shape promises a long computation.
fn slow_job(index: u64) -> Job {
    let grid =
        Grid { rows: 128, cols: 128, packed: vec![1; 128 * 128].into(), ..Default::default() };
    let problem = Some(Problem::Harvest(Harvest { start_cols: (0..64).collect() }));
    Job { id: index.to_string(), grid: Some(grid), problem, ..Default::default() }
}

/// Never pending, unlike `tokio_stream::iter`, so that how jobs are cut does not hang on the clock.
struct Ready<I>(I);

impl<I: Iterator + Unpin> Stream for Ready<I> {
    type Item = I::Item;

    fn poll_next(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Option<I::Item>> {
        Poll::Ready(self.0.next())
    }
}

fn small_jobs(count: u64) -> impl Stream<Item = Job> {
    Ready((0..count).map(small_job))
}

fn slow_jobs(count: u64) -> impl Stream<Item = Job> {
    Ready((0..count).map(slow_job))
}

fn options(change: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    change(&mut options);
    options
}

/// Reads to the end: the results in order of index, and the error that ended them.
async fn drain(mut results: Results) -> (Vec<JobResult>, Option<Error>) {
    let (mut all, mut ending) = (Vec::new(), None);
    while let Some(item) = results.next().await {
        assert!(ending.is_none(), "{item:?} came after {ending:?}");
        match item {
            Ok(result) => all.push(result),
            Err(error) => ending = Some(error),
        }
    }
    all.sort_by_key(JobResult::index);
    (all, ending)
}

async fn assert_each_answered_once(results: Results, count: u64) -> Vec<JobResult> {
    let (all, ending) = drain(results).await;
    assert!(ending.is_none(), "{ending:?}");
    assert_eq!(all.len() as u64, count);
    for (index, result) in (0..).zip(&all) {
        assert_eq!((result.index, &result.id), (Some(index), &index.to_string()));
    }
    all
}

fn unanswered(error: &Error) -> Vec<u64> {
    assert!(error.unanswered().iter().all(|job| job.id == job.index.to_string()));
    error.unanswered().iter().map(|job| job.index).collect()
}
