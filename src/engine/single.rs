//! A closure as a batch of one job.

use parking_lot::Mutex;

use super::batch::{Batch, Extent};
use super::job_run::JobRun;
use crate::schedule::Shape;

type Work<T> = dyn FnMut(&mut JobRun) -> Option<T> + Send;

pub(super) struct Single<T> {
    bytes: usize,
    work: Mutex<Box<Work<T>>>,
}

impl<T> Single<T> {
    /// The time of `work` should grow in step with `bytes`.
    pub fn new(bytes: usize, work: impl FnMut(&mut JobRun) -> Option<T> + Send + 'static) -> Self {
        Self { bytes, work: Mutex::new(Box::new(work)) }
    }
}

impl<T: Send + 'static> Batch for Single<T> {
    type Answer = T;
    type Results = Option<T>;

    fn bytes(&self) -> usize {
        self.bytes
    }

    fn extent(&self, cursor: usize) -> Extent {
        Extent { bytes: self.bytes, next_cursor: cursor + 1 }
    }

    fn shape(&self, _: usize) -> Shape {
        Shape { kind: u32::MAX, work: self.bytes as u64 }
    }

    fn run(&self, _: usize, _: u64, run: &mut JobRun) -> Option<T> {
        self.work.lock()(run)
    }

    fn gather(&self, answer: T, results: &mut Option<T>) -> usize {
        *results = Some(answer);
        0
    }
}
