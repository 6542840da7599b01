//! Measures what a solver uses.

use gridpath::{Checkpoint, Stopped};

/// A solver checks in after a fixed amount of counted work, so checks measure it without a clock.
#[derive(Debug, Default)]
pub struct Cost {
    pub checks: usize,
    pub bytes: usize,
}

impl Checkpoint for Cost {
    fn check(&mut self) -> Result<(), Stopped> {
        self.checks += 1;
        Ok(())
    }

    fn reserve(&mut self, total_bytes: usize) -> Result<(), Stopped> {
        self.bytes = total_bytes;
        Ok(())
    }
}
