//! Lets a call's requests into the memory budget, or refuses them as overload.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::gzip;
use super::limits::Limits;
use crate::schedule::{Account, Budget, Purpose, Reservation};
use crate::wire::CallError;

/// A call that is not being read may hold a mebibyte in its transport, outside the budget. So only
/// one call may wait for each this much of the budget.
const BUDGET_PER_WAITING_CALL: usize = 8 << 20;
const FEWEST_WAITING_CALLS: usize = 64;

/// What all calls share.
pub(super) struct Resources {
    limits: Limits,
    pub budget: Budget,
    waiting_calls: Semaphore,
}

impl Resources {
    pub fn new(limits: Limits) -> Self {
        let bytes = limits.memory_budget_bytes;
        Self {
            budget: Budget::new(bytes, limits.max_request_bytes),
            waiting_calls: Semaphore::new(
                (bytes / BUDGET_PER_WAITING_CALL).max(FEWEST_WAITING_CALLS),
            ),
            limits,
        }
    }
}

/// One call's access to the budget.
#[derive(Clone)]
pub(crate) struct Memory {
    resources: Arc<Resources>,
    pub(super) account: Arc<Account>,
}

impl Memory {
    pub(super) fn new(resources: Arc<Resources>, account: Arc<Account>) -> Self {
        Self { resources, account }
    }

    pub fn limits(&self) -> &Limits {
        &self.resources.limits
    }

    pub(super) fn budget(&self) -> &Budget {
        &self.resources.budget
    }

    /// The unsent results at which the call's jobs pause.
    pub(super) fn outbox_bytes(&self) -> usize {
        (self.limits().memory_budget_bytes / 4096).clamp(16 << 10, 512 << 10)
    }

    /// Whether another call is waiting for memory that this one holds.
    pub fn is_wanted(&self) -> bool {
        self.budget().is_wanted(&self.account)
    }

    /// Waits up to `limit` for the memory of a message, which a compressed one may later add to.
    pub async fn reserve(
        &self,
        bytes: usize,
        is_compressed: bool,
        limit: Duration,
    ) -> Result<Reservation, CallError> {
        let claim = if is_compressed { self.most_expanded(bytes) } else { 0 };
        self.wait_up_to(limit, self.budget().reserve(&self.account, Purpose::Request, bytes, claim))
            .await
    }

    /// The most memory that a compressed message of `bytes` can get for its contents.
    pub(super) fn most_expanded(&self, bytes: usize) -> usize {
        let beside_it = self.budget().capacity(Purpose::Request).saturating_sub(bytes);
        gzip::most_expanded(bytes).min(self.limits().max_request_bytes).min(beside_it)
    }

    /// Awaits memory, or gives up as overloaded.
    pub async fn wait_up_to<T>(
        &self,
        limit: Duration,
        memory: impl Future<Output = T>,
    ) -> Result<T, CallError> {
        self.wait(timeout(limit, memory)).await?.map_err(|_| CallError::OutOfBudget)
    }

    /// Awaits `future` as one of the calls that are not being read, unless it is ready at once.
    pub(super) async fn wait<T>(&self, future: impl Future<Output = T>) -> Result<T, CallError> {
        let mut future = pin!(future);
        if let Poll::Ready(output) =
            poll_fn(|context| Poll::Ready(future.as_mut().poll(context))).await
        {
            return Ok(output);
        }
        let _permit =
            self.resources.waiting_calls.try_acquire().map_err(|_| CallError::OutOfBudget)?;
        Ok(future.await)
    }
}
