//! The engine alone, on jobs that are closures.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use super::*;
use crate::schedule::Shape;
use crate::{Checkpoint, Stopped};

const MIB: usize = 1 << 20;

type Work = Box<dyn Fn(u64, &mut JobRun) -> Result<(), Stopped> + Send + Sync>;

/// Each job's answer is its index, and takes `answer_bytes`.
struct Closures {
    work: Work,
    answer_bytes: usize,
}

impl Batch for Closures {
    type Answer = u64;
    type Results = Vec<u64>;

    fn bytes(&self) -> usize {
        0
    }

    fn extent(&self, cursor: usize) -> Extent {
        Extent { bytes: 1, next_cursor: cursor + 1 }
    }

    fn shape(&self, _: usize) -> Shape {
        Shape::default()
    }

    fn run(&self, _: usize, index: u64, run: &mut JobRun) -> Option<u64> {
        (self.work)(index, run).ok().map(|()| index)
    }

    fn gather(&self, answer: u64, results: &mut Vec<u64>) -> usize {
        results.push(answer);
        self.answer_bytes
    }
}

fn engine(workers: usize) -> Engine {
    let max_job_time = Duration::MAX;
    let limits =
        Limits { workers, max_request_bytes: MIB, memory_budget_bytes: 8 * MIB, max_job_time };
    Engine::new(limits).unwrap()
}

fn submit(
    engine: &Engine,
    jobs: usize,
    answer_bytes: usize,
    work: impl Fn(u64, &mut JobRun) -> Result<(), Stopped> + Send + Sync + 'static,
) -> Call<Closures> {
    let owner = Owner::default();
    let call = engine.open(Caller { owner, weight: 1, deadline: None }, engine.allowance(owner));
    call.submit(Closures { work: Box::new(work), answer_bytes }, jobs);
    call.end_input();
    call
}

async fn take(call: &Call<Closures>, count: usize) -> Vec<u64> {
    let mut answers = Vec::new();
    while answers.len() < count {
        answers.extend(call.next().await.unwrap().unwrap().into_iter().flatten());
    }
    answers.sort();
    answers
}

#[tokio::test]
async fn a_slow_job_among_quick_ones_holds_none_of_them_up() {
    let engine = engine(1);
    let is_released = Arc::new(AtomicBool::new(false));
    let release = is_released.clone();
    let call = submit(&engine, 10_000, 0, move |index, run| {
        while index == 5 && !is_released.load(SeqCst) {
            run.check()?;
        }
        Ok(())
    });
    assert!(take(&call, 9999).await.into_iter().eq((0..10_000).filter(|&index| index != 5)));
    release.store(true, SeqCst);
    assert_eq!(take(&call, 1).await, [5]);
    assert_eq!(call.next().await, Ok(None));
}

#[tokio::test]
async fn jobs_that_fit_only_one_at_a_time_each_get_one_answer_within_the_budget() {
    let engine = engine(4);
    let budget = engine.budget.clone();
    let call = submit(&engine, 40, 0, move |index, run| {
        for total in [MIB, 2 * MIB + 10_000 * index as usize] {
            run.reserve(total)?;
            assert!((total..=4 * MIB).contains(&budget.in_use()));
            std::thread::yield_now();
        }
        Ok(())
    });
    assert!(take(&call, 40).await.into_iter().eq(0..40));
    assert_eq!(call.next().await, Ok(None));
    assert_eq!(engine.budget.in_use(), 0);
}

#[tokio::test]
async fn results_that_nobody_takes_pause_their_call_and_count_in_the_budget() {
    let engine = engine(1);
    let ran = Arc::new(AtomicUsize::new(0));
    let count = ran.clone();
    let unread = submit(&engine, 30, 200_000, move |_, _| Ok(_ = count.fetch_add(1, SeqCst)));
    // Calls take turns, so the first has had every chance by the time that these are through.
    for _ in 0..50 {
        take(&submit(&engine, 1, 0, |_, _| Ok(())), 1).await;
    }
    assert_eq!(ran.load(SeqCst), 3);
    assert!(engine.budget.in_use() >= 600_000);
    assert!(take(&unread, 30).await.into_iter().eq(0..30));
}

#[tokio::test]
async fn a_panic_outside_a_jobs_own_guard_ends_its_call_and_no_other() {
    let engine = engine(1);
    let broken = submit(&engine, 1, 0, |_, _| panic!("a test asked for this panic"));
    assert_eq!(broken.next().await, Err(Ending::Panic));
    assert_eq!(take(&submit(&engine, 1, 0, |_, _| Ok(())), 1).await, [0]);
}
