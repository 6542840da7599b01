//! Values with threads behind them, which a forked child inherits without those threads.

use std::{mem, process};

use pyo3::PyResult;
use pyo3::exceptions::PyRuntimeError;

/// A value that only the process that made it may use or drop.
pub struct ProcessBound<T> {
    value: Option<T>,
    process: u32,
}

impl<T> ProcessBound<T> {
    pub fn new(value: T) -> Self {
        Self { value: Some(value), process: process::id() }
    }

    pub fn get(&mut self) -> PyResult<&mut T> {
        self.value.as_mut().filter(|_| self.process == process::id()).ok_or_else(|| {
            PyRuntimeError::new_err("a batch cannot go on in a forked child; start a new one there")
        })
    }
}

impl<T> Drop for ProcessBound<T> {
    fn drop(&mut self) {
        if self.process != process::id() {
            // Dropping it would wait for threads, or take locks that they held.
            mem::forget(self.value.take());
        }
    }
}
