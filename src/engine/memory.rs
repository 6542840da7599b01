//! Lets a call's requests into the memory budget, or refuses them as overload.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

use super::gzip;
use super::limits::Limits;
use crate::schedule::{Account, Budget, Purpose, Reservation};
use crate::wire::CallError;

/// What the transport may hold of a call that is not being read, outside the budget.
const UNREAD_BYTES: usize = 1 << 20;
/// So only one call may wait for each this much of the budget.
const BUDGET_PER_WAITING_CALL: usize = 8 * UNREAD_BYTES;
pub(super) const SMALLEST_OUTBOX: usize = 16 << 10;
const FEWEST_WAITING_CALLS: usize = 64;

/// What all calls share.
pub(super) struct Resources {
    limits: Limits,
    pub budget: Budget,
    waiting_calls: Semaphore,
}

impl Resources {
    pub fn new(limits: Limits) -> Self {
        let budget = Budget::new(limits.memory_budget_bytes, limits.max_request_bytes);
        Self { budget, waiting_calls: Semaphore::new(most_waiting_calls(&limits)), limits }
    }
}

fn most_waiting_calls(limits: &Limits) -> usize {
    (limits.memory_budget_bytes / BUDGET_PER_WAITING_CALL).max(FEWEST_WAITING_CALLS)
}

/// What the calls of one tenant at one priority hold together.
pub(super) struct Holdings {
    account: Arc<Account>,
    waiting_calls: Semaphore,
}

impl Holdings {
    /// One that `has_neighbours` leaves them some of everything.
    pub fn new(resources: &Resources, has_neighbours: bool) -> Arc<Self> {
        let all = most_waiting_calls(&resources.limits);
        let waiting_calls = Semaphore::new(if has_neighbours { all * 3 / 4 } else { all });
        Arc::new(Self { account: Account::of_tenant(has_neighbours), waiting_calls })
    }
}

/// One call's access to the budget.
pub(crate) struct Memory {
    resources: Arc<Resources>,
    holdings: Arc<Holdings>,
    pub(super) account: Arc<Account>,
}

impl Memory {
    pub(super) fn new(resources: Arc<Resources>, holdings: Arc<Holdings>) -> Self {
        Self { resources, account: Account::of_call(&holdings.account), holdings }
    }

    pub fn limits(&self) -> &Limits {
        &self.resources.limits
    }

    pub(super) fn budget(&self) -> &Budget {
        &self.resources.budget
    }

    /// The most unsent results that a call may have before its jobs pause.
    pub(super) fn outbox_bytes(&self) -> usize {
        (self.limits().memory_budget_bytes / 4096).clamp(SMALLEST_OUTBOX, 512 << 10)
    }

    /// For a call whose reader has stalled: whether ending it would help another that waits.
    pub fn is_wanted(&self) -> bool {
        self.budget().is_wanted(&self.account, false)
    }

    /// The same for a call whose upload has stalled.
    pub fn is_upload_wanted(&self) -> bool {
        self.budget().is_wanted(&self.account, true)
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

    /// Waits for the memory of a message for as long as it takes, and with no runtime.
    pub async fn reserve_patiently(&self, bytes: usize) -> Reservation {
        self.budget().reserve(&self.account, Purpose::Request, bytes, 0).await
    }

    /// The most memory that a compressed message of `bytes` can get for its contents.
    pub(super) fn most_expanded(&self, bytes: usize) -> usize {
        let beside_it = self.budget().capacity(Purpose::Request).saturating_sub(bytes);
        gzip::most_expanded(bytes).min(self.limits().max_request_bytes).min(beside_it)
    }

    /// `bytes` of the memory for requests, if they are free right now.
    pub(super) fn try_reserve(&self, bytes: usize) -> Option<Reservation> {
        self.budget().try_reserve(&self.account, Purpose::Request, bytes)
    }

    /// Awaits memory, or gives up as overloaded.
    pub async fn wait_up_to<T>(
        &self,
        limit: Duration,
        memory: impl Future<Output = T>,
    ) -> Result<T, CallError> {
        let waited =
            holding_while_pending(timeout(limit, memory), || self.waiting_permits()).await?;
        waited.map_err(|_| CallError::OutOfBudget)
    }

    /// Awaits `future` while a stream is not being read. If too many calls wait already, it pays
    /// for what its transport holds out of the budget.
    pub(super) async fn wait_unread(
        &self,
        future: impl Future<Output = ()>,
    ) -> Result<(), CallError> {
        let hold =
            || self.waiting_permits().map(Ok).or_else(|| self.try_reserve(UNREAD_BYTES).map(Err));
        holding_while_pending(future, hold).await
    }

    fn waiting_permits(&self) -> Option<[SemaphorePermit<'_>; 2]> {
        let own = self.holdings.waiting_calls.try_acquire().ok()?;
        Some([own, self.resources.waiting_calls.try_acquire().ok()?])
    }
}

/// Awaits `future`. Unless it is ready at once, that takes what `hold` returns.
async fn holding_while_pending<T, Held>(
    future: impl Future<Output = T>,
    hold: impl FnOnce() -> Option<Held>,
) -> Result<T, CallError> {
    let mut future = pin!(future);
    if let Poll::Ready(output) = poll_fn(|context| Poll::Ready(future.as_mut().poll(context))).await
    {
        return Ok(output);
    }
    let _held = hold().ok_or(CallError::OutOfBudget)?;
    Ok(future.await)
}
