//! Jobs in, results out, on a bounded number of workers and within one memory budget.
//!
//! It takes and gives protobuf messages, and knows nothing of HTTP or sockets.

mod call;
#[cfg(test)]
mod gate;
mod gzip;
mod inbox;
mod job_checkpoint;
mod limits;
mod memory;
mod observer;
mod outbox;
mod pipeline;
mod runner;
mod source;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

pub(crate) use call::{Call, Output};
#[cfg(test)]
pub(crate) use gate::Gate;
pub(crate) use inbox::Message;
pub(crate) use limits::Limits;
pub(crate) use memory::Memory;
use memory::{Holdings, Resources};
pub(crate) use observer::{JobSample, Observer};
pub(crate) use outbox::Mode;
use pipeline::Pipeline;

use crate::schedule::{Caller, Deadline, Load, Scheduler};

/// The tenant of callers who are not told apart.
pub(crate) const ANONYMOUS: &str = "anonymous";

/// Its threads end when it is dropped.
pub(crate) struct Engine {
    resources: Arc<Resources>,
    scheduler: Scheduler<Pipeline>,
    /// What each tenant holds of the budget.
    holdings: Mutex<HashMap<Arc<str>, Weak<TenantHoldings>>>,
}

/// Of its ordinary calls, and of its bulk calls.
type TenantHoldings = [Arc<Holdings>; 2];

/// Callers who count as one in the sharing of workers and memory.
pub(crate) struct Tenant {
    pub name: Arc<str>,
    weight: u32,
    holdings: Arc<TenantHoldings>,
    observer: Arc<dyn Observer>,
}

pub(crate) struct CallOptions {
    pub mode: Mode,
    /// Whether results with long paths are compressed.
    pub gzip: bool,
    pub is_bulk: bool,
    pub deadline: Option<Deadline>,
}

impl Engine {
    pub fn new(limits: Limits) -> io::Result<Self> {
        Ok(Self {
            scheduler: Scheduler::new(limits.workers)?,
            resources: Arc::new(Resources::new(limits)),
            holdings: Mutex::default(),
        })
    }

    /// Tenants of one name are the same tenant. `observer` hears of its jobs.
    pub fn tenant(&self, name: &str, weight: u32, observer: Arc<dyn Observer>) -> Tenant {
        let (name, mut known) = (Arc::<str>::from(name), self.holdings.lock());
        let holdings = known.get(&name).and_then(Weak::upgrade).unwrap_or_else(|| {
            let have_neighbours = [&*name != ANONYMOUS, true];
            let holdings = Arc::new(have_neighbours.map(|has| Holdings::new(&self.resources, has)));
            known.retain(|_, holdings| holdings.strong_count() > 0);
            known.insert(name.clone(), Arc::downgrade(&holdings));
            holdings
        });
        Tenant { name, weight, holdings, observer }
    }

    /// A new call's access to the budget.
    pub fn memory(&self, tenant: &Tenant, is_bulk: bool) -> Memory {
        Memory::new(self.resources.clone(), tenant.holdings[usize::from(is_bulk)].clone())
    }

    pub fn open(&self, tenant: &Tenant, options: CallOptions) -> Call {
        let CallOptions { mode, gzip, is_bulk, deadline } = options;
        let pipeline =
            Pipeline::new(self.memory(tenant, is_bulk), tenant.observer.clone(), mode, gzip);
        let pipeline = Arc::new(pipeline);
        let caller =
            Caller { tenant: tenant.name.clone(), weight: tenant.weight, is_bulk, deadline };
        Call::new(self.scheduler.open(pipeline.clone(), &caller), pipeline)
    }

    pub fn load(&self) -> Load {
        self.scheduler.load()
    }

    pub fn budget_in_use(&self) -> usize {
        self.resources.budget.in_use()
    }
}
