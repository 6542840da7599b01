//! A checkpoint for unit tests.

use super::{Checkpoint, Stopped};

/// Records what a solver or a reader asks for, and stops it at the limits.
#[derive(Default)]
pub struct Recorder {
    pub checks: usize,
    pub peaks: Vec<usize>,
    pub most_checks: Option<usize>,
    pub most_bytes: Option<usize>,
}

impl Checkpoint for Recorder {
    fn check(&mut self) -> Result<(), Stopped> {
        self.checks += 1;
        if self.most_checks.is_some_and(|most| self.checks > most) { Err(Stopped) } else { Ok(()) }
    }

    fn reserve(&mut self, total_bytes: usize) -> Result<(), Stopped> {
        self.peaks.push(total_bytes);
        if self.most_bytes.is_some_and(|most| total_bytes > most) { Err(Stopped) } else { Ok(()) }
    }
}
