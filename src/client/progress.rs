//! Decides when a run has stopped making progress.
//!
//! The clock starts when a call breaks, and any result stops it. Once it has run out, no call
//! begins. The calls that are still open may be computing long jobs, so they get to finish, and
//! the run ends only if none of them brings a result.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

use crate::stream::{Error, ErrorKind};

const POLL_INTERVAL: Duration = Duration::from_millis(50);

pub(super) struct Progress {
    patience: Duration,
    state: Mutex<State>,
}

struct State {
    open_calls: usize,
    last_message: Instant,
    /// When the first call broke after the last result, and why the latest did.
    stall: Option<(Instant, String)>,
}

/// Counts as an open call until it is dropped.
pub(super) struct OpenCall<'a>(&'a Progress);

impl Progress {
    pub fn new(patience: Duration) -> Self {
        let state = State { open_calls: 0, last_message: Instant::now(), stall: None };
        Self { patience, state: Mutex::new(state) }
    }

    /// Waits for `delay`, and then for leave to begin a call.
    pub async fn begin_call(&self, delay: Duration) -> Result<OpenCall<'_>, Error> {
        let Self { patience, state } = self;
        let start = Instant::now();
        loop {
            let left = delay.min(*patience).saturating_sub(start.elapsed());
            let pause = match &mut *state.lock() {
                State { stall: Some((since, cause)), open_calls, .. }
                    if since.elapsed() >= *patience =>
                {
                    let message = format!("gave up after {patience:?} with no result: {cause}");
                    let gave_up = Error::new(ErrorKind::NoProgress, message);
                    if *open_calls == 0 { Err(gave_up)? } else { POLL_INTERVAL }
                }
                State { open_calls, .. } if left.is_zero() => {
                    *open_calls += 1;
                    return Ok(OpenCall(self));
                }
                _ => left.min(POLL_INTERVAL),
            };
            sleep(pause).await;
        }
    }

    pub fn note_result(&self) {
        self.state.lock().stall = None;
    }

    pub fn note_break(&self, cause: String) {
        self.state.lock().stall.get_or_insert((Instant::now(), String::new())).1 = cause;
    }

    pub fn note_message(&self) {
        self.state.lock().last_message = Instant::now();
    }

    /// Resolves once no call has had a message for `allowance` plus the patience.
    pub async fn silence(&self, allowance: Duration) {
        let longest = allowance.saturating_add(self.patience);
        let mut left = longest;
        while !left.is_zero() {
            sleep(left).await;
            left = longest.saturating_sub(self.state.lock().last_message.elapsed());
        }
    }
}

impl Drop for OpenCall<'_> {
    fn drop(&mut self) {
        self.0.state.lock().open_calls -= 1;
    }
}
