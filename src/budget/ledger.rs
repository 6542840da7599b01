//! The books of the budget: who holds what, who waits, and the one rule for who gets more.
//!
//! A demand is met if nobody waits ahead of it, and if the pool keeps a margin for others both now
//! and once the demand's whole claim has been met beside the other unfinished holdings.
//!
//! - Nobody starves, since nobody passes one who waits, except a tenant that holds less.
//! - Nobody waits in a circle. A job waits only with empty hands. An upload waits with what it has,
//!   but the last one to get any can always finish, and then the one before it: the banker's rule.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::Waker;

use fnv::FnvHashMap;

/// Ending a call that holds less than this would help nobody.
const LEAST_WORTH_EVICTING: usize = 64 << 10;
const POOLS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Pool {
    /// Messages, until their last job ends. They cannot take the room that solving them needs.
    Requests,
    /// Scratch space, and results until they are sent.
    Work,
    /// Small demands of either kind, where they would otherwise have to wait.
    Reserve,
    /// What the transport holds of calls that are not being read. It lies outside the budget.
    Unread,
}

/// What one call holds of each pool. It changes only under the ledger's lock.
#[derive(Debug)]
pub(crate) struct Account {
    tenant: u64,
    /// There may be other tenants, so it must leave them room.
    has_neighbours: bool,
    held: [AtomicUsize; POOLS],
}

impl Account {
    pub fn new(tenant: u64, has_neighbours: bool) -> Arc<Self> {
        Arc::new(Self { tenant, has_neighbours, held: Default::default() })
    }
}

/// Bytes of one pool, as they are held or asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Holding {
    pub pool: Pool,
    pub bytes: usize,
    /// For a message that is still arriving, what it may need on top.
    pub claim: Option<usize>,
}

impl Holding {
    fn bytes_in(self, pool: Pool) -> usize {
        if self.pool == pool { self.bytes } else { 0 }
    }

    fn unfinished_in(self, pool: Pool) -> usize {
        if self.claim.is_some() { self.bytes_in(pool) } else { 0 }
    }
}

pub(super) struct Waiter {
    pub ticket: u64,
    account: Arc<Account>,
    pub held: Holding,
    /// `None` once it has been met, and is what is held.
    pub demand: Option<Holding>,
    pub waker: Waker,
}

pub(super) struct Ledger {
    capacity: [usize; POOLS],
    pub used: [usize; POOLS],
    /// What is held by those who have a claim.
    unfinished: [usize; POOLS],
    tenants: FnvHashMap<u64, [usize; POOLS]>,
    pub waiters: Vec<Waiter>,
    last_ticket: u64,
}

impl Ledger {
    pub fn new(capacity: [usize; POOLS]) -> Self {
        Self {
            capacity,
            used: [0; POOLS],
            unfinished: [0; POOLS],
            tenants: FnvHashMap::default(),
            waiters: Vec::new(),
            last_ticket: 0,
        }
    }

    /// Changes `held` to `demand` if that can be done now, as it always can for a smaller one.
    pub fn try_change(
        &mut self,
        account: &Account,
        held: Holding,
        demand: Holding,
    ) -> Option<Holding> {
        if demand.bytes <= held.bytes {
            let smaller = Holding { pool: held.pool, ..demand };
            self.book(account, held, smaller);
            self.serve_waiters();
            return Some(smaller);
        }
        let own = self.held_by_tenant(account, demand.pool);
        let is_behind = self.waiters.iter().any(|waiter| {
            waiter.demand.is_some_and(|other| other.pool == demand.pool)
                && self.held_by_tenant(&waiter.account, demand.pool) <= own
        });
        self.grant(account, held, demand, is_behind)
    }

    /// Queues a demand that [`try_change`](Self::try_change) refused, and returns its ticket.
    pub fn enqueue(&mut self, account: Arc<Account>, held: Holding, demand: Holding) -> u64 {
        self.last_ticket += 1;
        let ticket = self.last_ticket;
        let waker = Waker::noop().clone();
        self.waiters.push(Waiter { ticket, account, held, demand: Some(demand), waker });
        ticket
    }

    /// Whether another call waits for a pool of which `account` holds a good part.
    pub fn is_wanted(&self, account: &Arc<Account>) -> bool {
        let holds = |pool| account.held[pool as usize].load(Relaxed) >= LEAST_WORTH_EVICTING;
        self.waiters.iter().any(|waiter| {
            let would_help = |demand: Holding| {
                holds(demand.pool) || (holds(Pool::Reserve) && self.is_small(demand))
            };
            !Arc::ptr_eq(&waiter.account, account) && waiter.demand.is_some_and(would_help)
        })
    }

    /// Serves first the tenant that holds least, and then whoever has waited longest.
    fn serve_waiters(&mut self) {
        let mut waiters = std::mem::take(&mut self.waiters);
        waiters.sort_by_key(|waiter| {
            let held =
                waiter.demand.map(|demand| self.held_by_tenant(&waiter.account, demand.pool));
            (held, waiter.ticket)
        });
        let mut has_line = [false; POOLS];
        for waiter in &mut waiters {
            let Some(demand) = waiter.demand else { continue };
            let is_behind = &mut has_line[demand.pool as usize];
            match self.grant(&waiter.account, waiter.held, demand, *is_behind) {
                Some(granted) => {
                    waiter.held = granted;
                    waiter.demand = None;
                    waiter.waker.wake_by_ref();
                }
                None => *is_behind = true,
            }
        }
        self.waiters = waiters;
    }

    fn grant(
        &mut self,
        account: &Account,
        held: Holding,
        demand: Holding,
        is_behind: bool,
    ) -> Option<Holding> {
        // One that is under way does not queue, or it could wait for those who wait for it.
        let is_under_way = held.bytes_in(demand.pool) > 0;
        let in_reserve = Holding { pool: Pool::Reserve, claim: None, ..demand };
        let granted = if (is_under_way || !is_behind) && self.fits(account, held, demand) {
            demand
        } else if !is_under_way && self.is_small(demand) && self.fits(account, held, in_reserve) {
            in_reserve
        } else {
            return None;
        };
        self.book(account, held, granted);
        Some(granted)
    }

    fn fits(&self, account: &Account, held: Holding, demand: Holding) -> bool {
        let Holding { pool, bytes, claim } = demand;
        let tenants_other = self.held_by_tenant(account, pool) - held.bytes_in(pool);
        let for_neighbours = if account.has_neighbours { tenants_other / 2 } else { 0 };
        let for_smaller = if pool == Pool::Reserve { 3 * bytes } else { 0 };
        let others = self.used[pool as usize] - held.bytes_in(pool);
        let unfinished = self.unfinished[pool as usize] - held.unfinished_in(pool);
        others.max(unfinished + claim.unwrap_or(0)) + bytes + for_neighbours + for_smaller
            <= self.capacity[pool as usize]
    }

    fn is_small(&self, demand: Holding) -> bool {
        demand.pool != Pool::Unread && demand.bytes <= self.capacity[Pool::Reserve as usize] / 4
    }

    fn held_by_tenant(&self, account: &Account, pool: Pool) -> usize {
        self.tenants.get(&account.tenant).map_or(0, |held| held[pool as usize])
    }

    fn book(&mut self, account: &Account, before: Holding, after: Holding) {
        let tenant = self.tenants.entry(account.tenant).or_default();
        let from = before.pool as usize;
        self.used[from] -= before.bytes;
        self.unfinished[from] -= before.unfinished_in(before.pool);
        tenant[from] -= before.bytes;
        account.held[from].fetch_sub(before.bytes, Relaxed);

        let to = after.pool as usize;
        self.used[to] += after.bytes;
        self.unfinished[to] += after.unfinished_in(after.pool);
        tenant[to] += after.bytes;
        account.held[to].fetch_add(after.bytes, Relaxed);
        if *tenant == [0; POOLS] {
            self.tenants.remove(&account.tenant);
        }
    }
}
