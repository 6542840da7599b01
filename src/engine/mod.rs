//! Jobs in, results out, on a bounded number of workers and within one memory budget.
//!
//! A job is whatever a [`Batch`] can run, so this knows nothing of grids, protobuf or sockets.

mod batch;
mod call;
mod exchange;
mod inbox;
mod job_run;
mod single;
mod task;
#[cfg(test)]
mod tests;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::time::Duration;

pub(crate) use batch::{Batch, Extent};
pub(crate) use call::Call;
pub(crate) use exchange::Ending;
pub(crate) use job_run::{Exceeded, JobRun, Stop};

use crate::budget::{Account, Allowance, Budget};
use crate::schedule::{Caller, Load, Owner, Scheduler};

/// The tenant of callers who are not told apart.
pub(crate) const ANONYMOUS: &str = "anonymous";

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub workers: usize,
    /// At most half of the budget.
    pub max_request_bytes: usize,
    pub memory_budget_bytes: usize,
    pub max_job_time: Duration,
}

/// Its threads end when it is dropped.
pub(crate) struct Engine {
    pub limits: Limits,
    pub budget: Budget,
    scheduler: Scheduler,
}

/// Tenants of one name are the same tenant.
pub(crate) fn tenant_id(name: &str) -> u64 {
    if name == ANONYMOUS { 0 } else { hash(name) }
}

fn hash(value: impl std::hash::Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

impl Engine {
    pub fn new(limits: Limits) -> io::Result<Self> {
        let budget = Budget::new(limits.memory_budget_bytes, limits.max_request_bytes);
        Ok(Self { limits, budget, scheduler: Scheduler::new(limits.workers)? })
    }

    /// A new call's access to the budget. Bulk calls count as a tenant of their own.
    pub fn allowance(&self, owner: Owner) -> Allowance {
        self.budget.allowance(Account::new(hash(owner), owner != Owner::default()))
    }

    pub fn open<B: Batch>(&self, caller: Caller, allowance: Allowance) -> Call<B> {
        Call::new(&self.scheduler, caller, allowance, self.limits.workers)
    }

    /// Does `work` on a worker, as one job of `caller`. If it is stopped it returns `None`, and begins again.
    pub async fn run<T: Send + 'static>(
        &self,
        caller: Caller,
        bytes: usize,
        work: impl FnMut(&mut JobRun) -> Option<T> + Send + 'static,
    ) -> Result<T, Ending> {
        let call = self.open(caller, self.allowance(caller.owner));
        call.submit(single::Single::new(bytes, work), 1);
        let results = call.next().await?.into_iter().flatten();
        results.flatten().next().ok_or(Ending::Panic)
    }

    pub fn load(&self) -> Load {
        self.scheduler.load()
    }
}
