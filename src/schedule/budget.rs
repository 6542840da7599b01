//! The memory budget: reservations that are returned when they are dropped, and waiting for them.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Poll, Waker};
use std::time::Instant;

use parking_lot::Mutex;

use super::ledger::{Account, Demand, Ledger, Pool, Purpose, Waiter};

/// Even an empty message takes some memory.
const SMALLEST_RESERVATION: usize = 1024;

#[derive(Clone)]
pub(crate) struct Budget {
    ledger: Arc<Mutex<Ledger>>,
    capacity: [usize; 3],
}

/// Bytes of the budget, returned when this is dropped.
pub(crate) struct Reservation {
    budget: Budget,
    account: Arc<Account>,
    pool: Pool,
    bytes: usize,
    /// What its request may still ask for. Only one in the pool for requests has any.
    claim: usize,
}

impl Budget {
    /// `largest_request` must be at most half of `bytes`.
    pub fn new(bytes: usize, largest_request: usize) -> Self {
        let ledger = Ledger::new(bytes, largest_request.max(SMALLEST_RESERVATION));
        Self { capacity: ledger.capacity, ledger: Arc::new(Mutex::new(ledger)) }
    }

    /// The most that one reservation can ever get.
    pub fn capacity(&self, purpose: Purpose) -> usize {
        self.capacity[Pool::from(purpose) as usize]
    }

    pub fn in_use(&self) -> usize {
        self.ledger.lock().in_use()
    }

    /// For a call that has stalled: whether ending it would help another that waits for memory.
    pub fn is_wanted(&self, account: &Arc<Account>, is_upload: bool) -> bool {
        self.ledger.lock().is_wanted(account, is_upload)
    }

    /// Waits for `bytes`, for a holder that may need `claim` more before it can give any back.
    /// Together they must be within the capacity.
    pub async fn reserve(
        &self,
        account: &Arc<Account>,
        purpose: Purpose,
        bytes: usize,
        claim: usize,
    ) -> Reservation {
        let bytes = bytes.max(SMALLEST_RESERVATION);
        self.wait(account, Demand { claim, ..Demand::new(purpose, bytes) }).await
    }

    pub fn try_reserve(
        &self,
        account: &Arc<Account>,
        purpose: Purpose,
        bytes: usize,
    ) -> Option<Reservation> {
        self.try_take(account, Demand::new(purpose, bytes))
    }

    /// Raises `held` to `bytes` of memory for work, if there is that much right now.
    pub fn try_grow_work(
        &self,
        account: &Arc<Account>,
        held: &mut Option<Reservation>,
        bytes: usize,
    ) -> bool {
        let try_reserve = |bytes, is_growth| {
            self.try_take(account, Demand { is_growth, ..Demand::new(Purpose::Work, bytes) })
        };
        match held {
            Some(held) if held.bytes >= bytes => true,
            Some(held) if held.pool == Pool::Work => {
                try_reserve(bytes - held.bytes, true).map(|more| held.absorb(more)).is_some()
            }
            _ => try_reserve(bytes, false).map(|larger| *held = Some(larger)).is_some(),
        }
    }

    fn try_take(&self, account: &Arc<Account>, demand: Demand) -> Option<Reservation> {
        let pool = self.ledger.lock().try_take(account, demand);
        pool.map(|pool| self.reservation(account, pool, demand))
    }

    async fn wait(&self, account: &Arc<Account>, demand: Demand) -> Reservation {
        let place = {
            let mut ledger = self.ledger.lock();
            if let Some(pool) = ledger.try_take(account, demand) {
                return self.reservation(account, pool, demand);
            }
            ledger.next_ticket += 1;
            let (ticket, account, waker) =
                (ledger.next_ticket, account.clone(), Waker::noop().clone());
            ledger.waiters.push(Waiter {
                ticket,
                account,
                demand,
                since: Instant::now(),
                waker,
                granted: None,
            });
            PlaceInQueue { budget: self, ticket }
        };
        poll_fn(|context| {
            let mut ledger = self.ledger.lock();
            // Whether a job holds up others changes with time, and not only with what is freed.
            if demand.purpose == Purpose::Work {
                ledger.serve_waiters();
            }
            let index = place.index(&ledger).expect("only this future removes its waiter");
            let Some(pool) = ledger.waiters[index].granted else {
                ledger.waiters[index].waker.clone_from(context.waker());
                return Poll::Pending;
            };
            ledger.waiters.swap_remove(index);
            Poll::Ready(self.reservation(account, pool, demand))
        })
        .await
    }

    fn reservation(&self, account: &Arc<Account>, pool: Pool, demand: Demand) -> Reservation {
        let claim = if pool == Pool::Requests { demand.claim } else { 0 };
        Reservation {
            budget: self.clone(),
            account: account.clone(),
            pool,
            bytes: demand.bytes,
            claim,
        }
    }
}

/// Leaves the queue if its wait is dropped.
struct PlaceInQueue<'a> {
    budget: &'a Budget,
    ticket: u64,
}

impl PlaceInQueue<'_> {
    fn index(&self, ledger: &Ledger) -> Option<usize> {
        ledger.waiters.iter().position(|waiter| waiter.ticket == self.ticket)
    }
}

impl Drop for PlaceInQueue<'_> {
    fn drop(&mut self) {
        let mut ledger = self.budget.ledger.lock();
        let Some(index) = self.index(&ledger) else { return };
        let Waiter { account, demand, granted, .. } = ledger.waiters.swap_remove(index);
        ledger.serve_waiters();
        drop(ledger);
        drop(granted.map(|pool| self.budget.reservation(&account, pool, demand)));
    }
}

impl Reservation {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Returns all but `bytes` to the budget for good.
    pub fn shrink_to(&mut self, bytes: usize) {
        self.restate(bytes.min(self.bytes), 0);
    }

    /// Returns all but `bytes` of a slow request's memory, which [`grow`](Self::grow) gets back.
    pub fn defer(&mut self, bytes: usize) {
        if self.pool == Pool::Requests && bytes < self.bytes {
            self.restate(bytes, self.claim + self.bytes - bytes);
        }
    }

    /// Waits for `more` of what was deferred.
    pub async fn grow(&mut self, more: usize) {
        let more = self.draw(more, self.claim - more).await;
        self.absorb(more);
    }

    /// Waits for `bytes` of the claim, as a reservation of their own, and gives up the rest of it.
    pub async fn settle(&mut self, bytes: usize) -> Reservation {
        self.restate(self.bytes, self.claim.min(bytes));
        let drawn = self.draw(bytes, 0).await;
        self.restate(self.bytes, 0);
        drawn
    }

    async fn draw(&self, bytes: usize, claim: usize) -> Reservation {
        let held = if self.pool == Pool::Requests { self.bytes } else { 0 };
        let demand =
            Demand { purpose: Purpose::Request, bytes, claim, held, is_growth: self.claim > 0 };
        self.budget.wait(&self.account, demand).await
    }

    /// Takes over the bytes and the claim of `other`, which is of the same pool.
    fn absorb(&mut self, mut other: Self) {
        let before = self.unfinished() + other.unfinished();
        self.bytes += std::mem::take(&mut other.bytes);
        self.claim = std::mem::take(&mut other.claim);
        if before > 0 {
            let mut ledger = self.budget.ledger.lock();
            ledger.restate_unfinished(before, self.unfinished());
            ledger.serve_waiters();
        }
    }

    fn restate(&mut self, bytes: usize, claim: usize) {
        let (before, freed) = (self.unfinished(), self.bytes - bytes);
        (self.bytes, self.claim) = (bytes, claim);
        if freed > 0 || before != self.unfinished() {
            let mut ledger = self.budget.ledger.lock();
            ledger.restate_unfinished(before, self.unfinished());
            ledger.give_back(&self.account, self.pool, freed);
            ledger.serve_waiters();
        }
    }

    fn unfinished(&self) -> usize {
        if self.claim > 0 { self.bytes } else { 0 }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.restate(0, 0);
    }
}
