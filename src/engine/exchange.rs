//! Where one call's owner and its workers meet: jobs wait on one side, and results on the other.

use std::collections::VecDeque;
use std::task::Waker;

use parking_lot::Mutex;

use super::batch::Batch;
use super::inbox::{Inbox, Jobs};
use crate::budget::{Allowance, Pool, Reservation};

/// The unsent results that a call may have without asking the budget. If the budget has no room for
/// more, its jobs pause here.
const UNCHARGED_RESULTS: usize = 16 << 10;
/// Otherwise they pause at this.
const MOST_UNSENT: usize = 512 << 10;
/// What a delivery takes besides its results.
const DELIVERY_OVERHEAD: usize = 128;

/// Why a call starts no more jobs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Ending {
    /// They would miss its deadline.
    Shed,
    /// A batch panicked outside its jobs.
    Panic,
}

pub(super) struct Exchange<B: Batch> {
    pub allowance: Allowance,
    pub state: Mutex<State<B>>,
}

pub(super) struct State<B: Batch> {
    pub inbox: Inbox<B>,
    pub scratch: Scratch,
    pub outbox: VecDeque<(B::Results, Charge)>,
    /// These two include the results that are being sent.
    unsent: usize,
    uncharged: usize,
    pub submitted: u64,
    pub answered: u64,
    pub has_all_jobs: bool,
    pub ending: Option<Ending>,
    /// Wakes whoever waits for results, or for room for more jobs. One task does both.
    pub waker: Option<Waker>,
}

/// Memory for the next job, which found none when it last ran.
#[derive(Default)]
pub(super) enum Scratch {
    #[default]
    NotNeeded,
    Awaited(Reservation, usize),
    Granted(Reservation),
}

/// What a delivery counts as until it has been sent.
pub(super) struct Charge {
    pub bytes: usize,
    reservation: Option<Reservation>,
}

impl<B: Batch> Exchange<B> {
    pub fn new(allowance: Allowance) -> Self {
        let state = State {
            inbox: Inbox::new(),
            scratch: Scratch::NotNeeded,
            outbox: VecDeque::new(),
            unsent: 0,
            uncharged: 0,
            submitted: 0,
            answered: 0,
            has_all_jobs: false,
            ending: None,
            waker: None,
        };
        Self { allowance, state: Mutex::new(state) }
    }

    /// Takes the results of `count` jobs. `reservation` is the last job's, which they take over.
    pub fn deliver(
        &self,
        results: B::Results,
        count: u64,
        bytes: usize,
        reservation: Option<Reservation>,
    ) {
        let bytes = bytes + DELIVERY_OVERHEAD;
        let mut state = self.state.lock();
        let reservation = (state.unsent + bytes > UNCHARGED_RESULTS).then(|| {
            let mut reservation = reservation.unwrap_or_else(|| self.allowance.open(Pool::Work));
            reservation.try_resize(bytes);
            reservation
        });
        let charge = Charge { bytes, reservation };
        state.unsent += bytes;
        state.uncharged += charge.uncharged();
        state.answered += count;
        state.outbox.push_back((results, charge));
        state.wake();
    }

    /// Takes back jobs whose first needs `bytes` of scratch space. It has freed all that it had, so
    /// no two jobs can wait for each other.
    pub fn await_scratch(&self, jobs: Jobs<B>, bytes: usize) {
        let mut state = self.state.lock();
        state.inbox.insert(jobs);
        // Another job of the call may be waiting already, and either may be the next to start.
        let bytes = match std::mem::take(&mut state.scratch) {
            Scratch::NotNeeded => bytes,
            Scratch::Awaited(_, other) => bytes.max(other),
            Scratch::Granted(other) => bytes.max(other.bytes()),
        };
        let mut reservation = self.allowance.open(Pool::Work);
        reservation.ask(bytes, None);
        state.scratch = Scratch::Awaited(reservation, bytes);
        state.wake();
    }

    pub fn end_with(&self, ending: Ending) {
        let mut state = self.state.lock();
        state.ending.get_or_insert(ending);
        state.wake();
    }
}

impl<B: Batch> State<B> {
    /// Its reader is behind.
    pub fn is_paused(&self) -> bool {
        self.unsent >= MOST_UNSENT || self.uncharged > UNCHARGED_RESULTS
    }

    pub fn may_start(&self) -> bool {
        !self.is_paused() && self.ending.is_none() && !matches!(self.scratch, Scratch::Awaited(..))
    }

    pub fn discharge(&mut self, charge: Charge) {
        self.unsent -= charge.bytes;
        self.uncharged -= charge.uncharged();
    }

    pub fn wake(&mut self) {
        if let Some(waker) = self.waker.take() {
            waker.wake();
        }
    }
}

impl Charge {
    fn uncharged(&self) -> usize {
        self.bytes.saturating_sub(self.reservation.as_ref().map_or(0, Reservation::bytes))
    }
}
