//! The books of the memory budget: three pools, who holds what, and who waits.
//!
//! Requests have one pool and the work on them another, so that requests can never take the
//! memory that solving them needs. The third is a reserve for small things of both kinds, so that
//! they do not queue behind large ones.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::Waker;
use std::time::{Duration, Instant};

/// Up to this size, and 1/16 of the reserve, a reservation tries the reserve first.
const LARGEST_SMALL: usize = 4 << 20;
/// How long a job that waits for memory lets others pass, and then how long it holds them up.
///
/// A strict queue would let one job that needs nearly everything hold up all others for as long as
/// one result stays unread. No queue would starve that job.
const PHASE: Duration = Duration::from_secs(2);
/// Ending a call that holds less than this would help nobody.
const LEAST_WORTH_EVICTING: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Purpose {
    Request,
    /// Scratch space, and results until they are sent.
    Work,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Pool {
    Requests,
    Work,
    Reserve,
}

impl From<Purpose> for Pool {
    fn from(purpose: Purpose) -> Self {
        match purpose {
            Purpose::Request => Self::Requests,
            Purpose::Work => Self::Work,
        }
    }
}

/// What one call, or one tenant, holds of each pool. It changes only under the ledger's lock.
#[derive(Debug, Default)]
pub(crate) struct Account {
    held: [AtomicUsize; 3],
    tenant: Option<Arc<Account>>,
    /// For a call: the last period in which it was counted as stalled.
    stalled_in: AtomicUsize,
    /// For a tenant: there may be others, so it must leave them some of the pool for requests.
    has_neighbours: bool,
}

impl Account {
    pub fn of_tenant(has_neighbours: bool) -> Arc<Self> {
        Arc::new(Self { has_neighbours, ..Self::default() })
    }

    pub fn of_call(tenant: &Arc<Self>) -> Arc<Self> {
        Arc::new(Self { tenant: Some(tenant.clone()), ..Self::default() })
    }

    fn held(&self, pool: Pool) -> usize {
        self.held[pool as usize].load(Relaxed)
    }

    fn tenant(&self) -> &Self {
        self.tenant.as_deref().unwrap_or(self)
    }

    fn and_tenant(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.tenant.as_deref())
    }
}

/// What somebody asks of the budget.
#[derive(Clone, Copy, Debug)]
pub(super) struct Demand {
    pub purpose: Purpose,
    pub bytes: usize,
    /// What the request may need on top, before it can be solved and give all of it back.
    pub claim: usize,
    /// What the same message holds already of the pool for requests.
    pub held: usize,
    /// It adds to a reservation in the pool for its purpose, and so must come from there too.
    pub is_growth: bool,
}

impl Demand {
    /// The first of its request or job, which will need nothing more to give it back.
    pub fn new(purpose: Purpose, bytes: usize) -> Self {
        Self { purpose, bytes, claim: 0, held: 0, is_growth: false }
    }
}

pub(super) struct Waiter {
    pub ticket: u64,
    pub account: Arc<Account>,
    pub demand: Demand,
    pub since: Instant,
    pub waker: Waker,
    pub granted: Option<Pool>,
}

/// What stalled calls hold, as summed over this period and the last. Each reports at least once a period.
struct Stalled {
    period: usize,
    began: Instant,
    held: [[usize; 3]; 2],
}

impl Stalled {
    const PERIOD: Duration = Duration::from_millis(500);

    fn new() -> Self {
        Self { period: 1, began: Instant::now(), held: [[0; 3]; 2] }
    }

    /// Counts `account`, and returns the sum for each pool.
    fn add(&mut self, account: &Account) -> [usize; 3] {
        let age = self.began.elapsed();
        if age >= Self::PERIOD {
            let last = if age < 2 * Self::PERIOD { self.held[0] } else { [0; 3] };
            *self = Self { period: self.period + 1, began: Instant::now(), held: [[0; 3], last] };
        }
        let is_new = account.stalled_in.swap(self.period, Relaxed) != self.period;
        std::array::from_fn(|pool| {
            self.held[0][pool] += if is_new { account.held[pool].load(Relaxed) } else { 0 };
            self.held[0][pool].max(self.held[1][pool])
        })
    }
}

pub(super) struct Ledger {
    pub capacity: [usize; 3],
    free: [usize; 3],
    largest_request: usize,
    /// What requests hold that need more before they can give anything back.
    unfinished: usize,
    stalled: Stalled,
    pub waiters: Vec<Waiter>,
    pub next_ticket: u64,
}

impl Ledger {
    /// `largest_request` must be at most half of `bytes`.
    pub fn new(bytes: usize, largest_request: usize) -> Self {
        let reserve = bytes / 8;
        let requests = largest_request.max(3 * reserve);
        let capacity = [requests, bytes - requests - reserve, reserve];
        Self {
            capacity,
            free: capacity,
            largest_request,
            unfinished: 0,
            stalled: Stalled::new(),
            waiters: Vec::new(),
            next_ticket: 0,
        }
    }

    pub fn in_use(&self) -> usize {
        self.capacity.iter().sum::<usize>() - self.free.iter().sum::<usize>()
    }

    /// Takes what is asked for, unless it is not there or somebody is ahead in the queue for it.
    pub fn try_take(&mut self, account: &Account, demand: Demand) -> Option<Pool> {
        let is_ahead = |waiter: &Waiter| {
            waiter.demand.purpose == demand.purpose
                && self.rank(&waiter.account, waiter.demand) <= self.rank(account, demand)
                && self.holds_up(waiter, account)
        };
        let is_held_up = !demand.is_growth && self.waiters.iter().any(is_ahead);
        self.take(account, demand, is_held_up)
    }

    pub fn give_back(&mut self, account: &Account, pool: Pool, bytes: usize) {
        self.free[pool as usize] += bytes;
        for account in account.and_tenant() {
            account.held[pool as usize].fetch_sub(bytes, Relaxed);
        }
    }

    /// Notes that what a request holds while it has a claim went from `before` to `after`.
    pub fn restate_unfinished(&mut self, before: usize, after: usize) {
        self.unfinished = self.unfinished + after - before;
    }

    /// Serves the waiters: first the requests that are under way, then the tenants that hold least.
    pub fn serve_waiters(&mut self) {
        if self.waiters.is_empty() {
            return;
        }
        let mut waiters = std::mem::take(&mut self.waiters);
        waiters.sort_by_key(|waiter| (self.rank(&waiter.account, waiter.demand), waiter.ticket));
        // Of those that were not served, the first to hold up each tenant.
        let mut blockers: Vec<&Waiter> = Vec::new();
        for waiter in waiters.iter_mut().filter(|waiter| waiter.granted.is_none()) {
            let (account, demand) = (&waiter.account, waiter.demand);
            let is_held_up = blockers.iter().any(|ahead| {
                ahead.demand.purpose == demand.purpose && self.holds_up(ahead, account)
            });
            waiter.granted = self.take(account, demand, is_held_up && !demand.is_growth);
            if waiter.granted.is_some() {
                waiter.waker.wake_by_ref();
            } else if !is_held_up && self.holds_up(waiter, account) {
                blockers.push(waiter);
            }
        }
        self.waiters = waiters;
    }

    /// Notes that the call of `account` has stalled, which it does every few tenths of a second.
    /// Returns whether ending the stalled calls would serve a waiter, and this one is needed for that.
    pub fn is_wanted(&mut self, account: &Arc<Account>, is_upload: bool) -> bool {
        if self.waiters.is_empty() {
            return false;
        }
        let stalled = self.stalled.add(account);
        let holds = |pool| account.held(pool) >= LEAST_WORTH_EVICTING;
        self.waiters.iter().any(|&Waiter { account: ref other, demand, granted, .. }| {
            let own = Pool::from(demand.purpose);
            let needed = demand.bytes + self.kept_for_neighbours(other, demand);
            let free = self.free[own as usize];
            // Only the end of an upload changes what the banker's rule allows.
            let would_help = is_upload || (free < needed && self.could_finish(other, demand));
            let frees_own = holds(own) && would_help && free + stalled[own as usize] >= needed;
            let frees_reserve = holds(Pool::Reserve)
                && self.suits_reserve(demand)
                && stalled[Pool::Reserve as usize] >= demand.bytes;
            granted.is_none() && !Arc::ptr_eq(other, account) && (frees_own || frees_reserve)
        })
    }

    fn take(&mut self, account: &Account, demand: Demand, is_held_up: bool) -> Option<Pool> {
        let (own, bytes) = (Pool::from(demand.purpose), demand.bytes);
        let fits_own = !is_held_up
            && bytes + self.kept_for_neighbours(account, demand) <= self.free[own as usize]
            && self.could_finish(account, demand);
        let is_small = bytes <= LARGEST_SMALL.min(self.capacity[Pool::Reserve as usize] / 16);
        let pool = match (fits_own, self.fits_reserve(account, demand)) {
            (true, true) if is_small => Pool::Reserve,
            (true, _) => own,
            (false, true) => Pool::Reserve,
            (false, false) => return None,
        };
        self.free[pool as usize] -= bytes;
        for account in account.and_tenant() {
            account.held[pool as usize].fetch_add(bytes, Relaxed);
        }
        if pool == Pool::Requests && demand.claim > 0 {
            self.unfinished += bytes;
        }
        Some(pool)
    }

    /// The banker's rule. Requests that are whole will be solved and freed, so only the unfinished
    /// ones count. A request gets memory only if it could have its whole claim beside those. The
    /// last one to get any can therefore always finish, and then the one before it.
    fn could_finish(&self, account: &Account, demand: Demand) -> bool {
        let needed = demand.bytes + demand.claim + self.kept_for_neighbours(account, demand);
        demand.purpose == Purpose::Work
            || self.unfinished + needed <= self.capacity[Pool::Requests as usize]
    }

    /// A tenant that has other requests under way leaves enough for another tenant to begin.
    fn kept_for_neighbours(&self, account: &Account, demand: Demand) -> usize {
        let tenant = account.tenant();
        let applies = tenant.has_neighbours
            && demand.purpose == Purpose::Request
            && tenant.held(Pool::Requests) > demand.held;
        if applies {
            self.largest_request.min(self.capacity[Pool::Requests as usize] / 3)
        } else {
            0
        }
    }

    fn suits_reserve(&self, demand: Demand) -> bool {
        !demand.is_growth && demand.bytes <= self.capacity[Pool::Reserve as usize] / 8
    }

    /// A tenant may hold no more of the reserve than stays free, so there is always some for others.
    /// For tiny things it may hold seven times that, so its own larger ones cannot keep them out.
    fn fits_reserve(&self, account: &Account, demand: Demand) -> bool {
        let Some(left) = self.free[Pool::Reserve as usize].checked_sub(demand.bytes) else {
            return false;
        };
        let is_tiny = demand.bytes <= self.capacity[Pool::Reserve as usize] / 1024;
        let most = if is_tiny { left.saturating_mul(7) } else { left };
        self.suits_reserve(demand) && account.tenant().held(Pool::Reserve) + demand.bytes <= most
    }

    /// Whether `account` must queue behind `waiter`. What that leaves to its neighbours stays theirs.
    fn holds_up(&self, waiter: &Waiter, account: &Account) -> bool {
        waiter.granted.is_none()
            && (std::ptr::eq(waiter.account.tenant(), account.tenant())
                || self.kept_for_neighbours(&waiter.account, waiter.demand) == 0)
            && match waiter.demand.purpose {
                Purpose::Request => self.could_finish(&waiter.account, waiter.demand),
                Purpose::Work => waiter.since.elapsed().div_duration_f64(PHASE) as u64 % 2 == 1,
            }
    }

    /// Lower goes first.
    fn rank(&self, account: &Account, demand: Demand) -> (bool, usize) {
        (!demand.is_growth, account.tenant().held(demand.purpose.into()))
    }
}
