//! What the reading threads and the printing thread know of each other's progress.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

#[derive(Default)]
pub(super) struct Counts {
    /// All that have a place in the input so far.
    pub jobs: AtomicU64,
    /// Those whose answer the output had already.
    pub kept: AtomicU64,
    pub results: AtomicU64,
    /// The first job whose place in a resumed output is another's. No job after it is solved.
    pub misplaced: OnceLock<String>,
    /// So many results wait for an earlier one that no more jobs should be read.
    pub is_backed_up: AtomicBool,
}

impl Counts {
    pub fn finished(&self) -> u64 {
        self.results.load(Relaxed) + self.kept.load(Relaxed)
    }

    /// The jobs that were read and have no result.
    pub fn unanswered(&self) -> u64 {
        let finished = self.finished();
        self.jobs.load(Relaxed).saturating_sub(finished)
    }
}
