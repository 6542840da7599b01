//! Decides when a run has stopped making progress.
//!
//! The clock starts when a call breaks, and any result stops it. Once it has run out, no call
//! begins. The calls that are still open may be computing long jobs, so they get to finish, and
//! the run ends only if none of them brings a result.

use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use crate::stream::{Error, ErrorKind};

pub(super) struct Progress {
    limit: Duration,
    state: watch::Sender<State>,
}

struct State {
    open_calls: usize,
    last_message: Instant,
    stall: Option<Stall>,
}

#[derive(Clone)]
struct Stall {
    since: Instant,
    latest_cause: String,
}

/// Counts as an open call until it is dropped.
pub(super) struct OpenCall<'a>(&'a Progress);

impl Progress {
    pub(super) fn new(limit: Duration) -> Self {
        let state = State { open_calls: 0, last_message: Instant::now(), stall: None };
        Self { limit, state: watch::Sender::new(state) }
    }

    /// Waits for `delay`, and then for leave to begin a call.
    pub(super) async fn begin_call(&self, delay: Duration) -> Result<OpenCall<'_>, Error> {
        let start = Instant::now();
        let mut changes = self.state.subscribe();
        loop {
            let (open_calls, stall) = {
                let state = changes.borrow_and_update();
                (state.open_calls, state.stall.clone())
            };
            let stalled_for = stall.as_ref().map_or(Duration::ZERO, |stall| stall.since.elapsed());
            let delay_left = delay.min(self.limit).saturating_sub(start.elapsed());
            match stall {
                Some(stall) if stalled_for >= self.limit && open_calls == 0 => {
                    let message = format!(
                        "gave up after {:?} with no result: {}",
                        self.limit, stall.latest_cause
                    );
                    return Err(Error::new(ErrorKind::NoProgress, message));
                }
                // The sender is in `self`, so the channel cannot close.
                Some(_) if stalled_for >= self.limit => _ = changes.changed().await,
                _ if delay_left.is_zero() => break,
                _ => sleep(delay_left.min(self.limit - stalled_for)).await,
            }
        }
        self.state.send_modify(|state| state.open_calls += 1);
        Ok(OpenCall(self))
    }

    pub(super) fn note_result(&self) {
        self.state.send_modify(|state| {
            state.last_message = Instant::now();
            state.stall = None;
        });
    }

    pub(super) fn note_break(&self, latest_cause: String) {
        self.state.send_modify(|state| {
            let since = state.stall.as_ref().map_or_else(Instant::now, |stall| stall.since);
            state.stall = Some(Stall { since, latest_cause });
        });
    }

    pub(super) fn note_message(&self) {
        // Nobody waits for this to change.
        self.state.send_if_modified(|state| {
            state.last_message = Instant::now();
            false
        });
    }

    /// Resolves once no call has had a message for `allowance` plus the patience.
    pub(super) async fn silence(&self, allowance: Duration) {
        let longest = allowance.saturating_add(self.limit);
        let mut left = longest;
        while !left.is_zero() {
            sleep(left).await;
            left = longest.saturating_sub(self.state.borrow().last_message.elapsed());
        }
    }
}

impl Drop for OpenCall<'_> {
    fn drop(&mut self) {
        self.0.state.send_modify(|state| state.open_calls -= 1);
    }
}
