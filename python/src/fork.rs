//! Values with threads behind them, which a forked child inherits without those threads.

use std::mem;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

/// How many forks lie between this process and the first. Asking for the process's id instead would
/// take two system calls for each job.
static FORKS: AtomicU64 = AtomicU64::new(0);

/// Python must call this in each forked child.
#[pyfunction]
pub fn count_fork() {
    FORKS.fetch_add(1, Relaxed);
}

/// A value that only the process that made it may use or drop.
pub struct ProcessBound<T> {
    value: Option<T>,
    forks: u64,
}

impl<T> ProcessBound<T> {
    pub fn new(value: T) -> Self {
        Self { value: Some(value), forks: FORKS.load(Relaxed) }
    }

    pub fn get(&mut self) -> PyResult<&mut T> {
        self.value.as_mut().filter(|_| self.forks == FORKS.load(Relaxed)).ok_or_else(|| {
            PyRuntimeError::new_err("a batch cannot go on in a forked child; start a new one there")
        })
    }
}

impl<T> Drop for ProcessBound<T> {
    fn drop(&mut self) {
        if self.forks != FORKS.load(Relaxed) {
            // Dropping it would wait for threads, or take locks that they held.
            mem::forget(self.value.take());
        }
    }
}
