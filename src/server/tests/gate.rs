//! A barrier inside jobs, so that tests decide when each one ends.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use parking_lot::Mutex;

use crate::Stopped;
use crate::checkpoint::Meter;

/// More work than any meter lets pass without a check.
const A_WHILE: usize = 1_000_000;

/// Jobs whose id begins with `hold` keep computing until they are released, and `panic` panics.
#[derive(Default)]
pub struct Gate(Mutex<State>);

#[derive(Default)]
struct State {
    started: Vec<String>,
    released: BTreeSet<String>,
    /// How many times each id has had a moment on a worker.
    turns: BTreeMap<String, usize>,
    held: usize,
    computing: usize,
    most_computing: usize,
}

impl Gate {
    pub fn pass(&self, id: &str, meter: &mut Meter) -> Result<(), Stopped> {
        assert!(id != "panic", "a test asked for this panic");
        if !id.starts_with("hold") {
            return Ok(());
        }
        // A job that is tried without a worker stops here, and so is counted only once it has one.
        meter.tick(A_WHILE)?;
        self.update(|state| {
            state.started.push(id.into());
            state.held += 1;
        });
        let mut outcome = Ok(());
        while outcome.is_ok() && !self.0.lock().released.iter().any(|prefix| id.starts_with(prefix))
        {
            self.update(|state| {
                state.computing += 1;
                *state.turns.entry(id.into()).or_default() += 1;
            });
            std::thread::sleep(Duration::from_micros(200));
            self.update(|state| state.computing -= 1);
            outcome = meter.tick(A_WHILE);
        }
        self.update(|state| state.held -= 1);
        outcome
    }

    fn update(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.0.lock();
        change(&mut state);
        state.most_computing = state.most_computing.max(state.computing);
    }

    /// Releases the jobs whose id begins with `prefix`, now and later.
    pub fn release(&self, prefix: &str) {
        self.0.lock().released.insert(prefix.into());
    }

    pub fn started(&self) -> Vec<String> {
        self.0.lock().started.clone()
    }

    pub fn turns(&self, id: &str) -> usize {
        self.0.lock().turns.get(id).copied().unwrap_or(0)
    }

    /// The jobs that have started and not ended.
    pub fn held(&self) -> usize {
        self.0.lock().held
    }

    pub fn most_computing(&self) -> usize {
        self.0.lock().most_computing
    }
}
