//! The memory budget. A [`Reservation`] grows, shrinks, and gives its bytes back when it is dropped.

mod ledger;
#[cfg(test)]
mod simulation;

use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Context, Poll};

use parking_lot::Mutex;

pub(crate) use ledger::{Account, Pool};
use ledger::{Holding, Ledger};

/// However small the budget, this much may wait unread in the transport.
const LEAST_UNREAD: usize = 64 << 20;

#[derive(Clone)]
pub(crate) struct Budget(Arc<Pools>);

struct Pools {
    capacity: [usize; 4],
    ledger: Mutex<Ledger>,
}

impl Budget {
    /// `largest_request` must be at most half of `bytes`.
    pub fn new(bytes: usize, largest_request: usize) -> Self {
        let reserve = bytes / 8;
        let requests = largest_request.max(3 * reserve);
        let capacity = [requests, bytes - requests - reserve, reserve, reserve.max(LEAST_UNREAD)];
        Self(Arc::new(Pools { capacity, ledger: Mutex::new(Ledger::new(capacity)) }))
    }

    /// The most that one reservation can ever get.
    pub fn capacity(&self, pool: Pool) -> usize {
        self.0.capacity[pool as usize]
    }

    pub fn used(&self, pool: Pool) -> usize {
        self.0.ledger.lock().used[pool as usize]
    }

    pub fn in_use(&self) -> usize {
        self.used(Pool::Requests) + self.used(Pool::Work) + self.used(Pool::Reserve)
    }

    pub fn allowance(&self, account: Arc<Account>) -> Allowance {
        Allowance { budget: self.clone(), account }
    }
}

/// One call's access to the budget.
#[derive(Clone)]
pub(crate) struct Allowance {
    pub budget: Budget,
    account: Arc<Account>,
}

impl Allowance {
    /// A reservation of no bytes yet.
    pub fn open(&self, pool: Pool) -> Reservation {
        let held = Holding { pool, bytes: 0, claim: None };
        Reservation { allowance: self.clone(), pool, held, ticket: None }
    }

    pub fn try_reserve(&self, pool: Pool, bytes: usize) -> Option<Reservation> {
        let mut reservation = self.open(pool);
        reservation.try_resize(bytes).then_some(reservation)
    }

    /// For a call that has stalled: whether ending it would help another that waits for memory.
    pub fn is_wanted(&self) -> bool {
        self.budget.0.ledger.lock().is_wanted(&self.account)
    }
}

pub(crate) struct Reservation {
    allowance: Allowance,
    /// The pool that it asks of. What it holds may lie in the reserve instead.
    pool: Pool,
    held: Holding,
    /// Its place among the waiters. Meanwhile the ledger knows best what it holds.
    ticket: Option<u64>,
}

impl Reservation {
    pub fn bytes(&self) -> usize {
        self.held.bytes
    }

    /// Becomes `bytes` in all, if that needs no wait.
    pub fn try_resize(&mut self, bytes: usize) -> bool {
        let demand = Holding { pool: self.pool, bytes, claim: None };
        let mut ledger = self.allowance.budget.0.ledger.lock();
        let changed = ledger.try_change(&self.allowance.account, self.held, demand);
        self.held = changed.unwrap_or(self.held);
        changed.is_some()
    }

    /// Waits to become `bytes` in all. A holder that is not ready to give them back states the
    /// `claim` that it may need on top. Together they must be within the pool's capacity.
    pub async fn resize(&mut self, bytes: usize, claim: Option<usize>) {
        self.ask(bytes, claim);
        poll_fn(|context| self.poll_granted(context)).await;
    }

    /// Begins a [`resize`](Self::resize). Until it is granted, only polling and dropping may follow.
    pub fn ask(&mut self, bytes: usize, claim: Option<usize>) {
        let Allowance { budget, account } = &self.allowance;
        let demand = Holding { pool: self.pool, bytes, claim };
        let mut ledger = budget.0.ledger.lock();
        match ledger.try_change(account, self.held, demand) {
            Some(changed) => self.held = changed,
            None => self.ticket = Some(ledger.enqueue(account.clone(), self.held, demand)),
        }
    }

    pub fn poll_granted(&mut self, context: &mut Context<'_>) -> Poll<()> {
        if self.ticket.is_none() {
            return Poll::Ready(());
        }
        let waiters = &mut self.allowance.budget.0.ledger.lock().waiters;
        let index = waiters.iter().position(|waiter| Some(waiter.ticket) == self.ticket);
        let index = index.expect("only its reservation removes a waiter");
        if waiters[index].demand.is_some() {
            waiters[index].waker.clone_from(context.waker());
            return Poll::Pending;
        }
        self.held = waiters.swap_remove(index).held;
        self.ticket = None;
        Poll::Ready(())
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        if self.held.bytes == 0 && self.ticket.is_none() {
            return;
        }
        let mut ledger = self.allowance.budget.0.ledger.lock();
        let place =
            ledger.waiters.extract_if(.., |waiter| Some(waiter.ticket) == self.ticket).next();
        let held = place.map_or(self.held, |waiter| waiter.held);
        ledger.try_change(&self.allowance.account, held, Holding { bytes: 0, claim: None, ..held });
    }
}
