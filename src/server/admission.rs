//! Lets requests into the memory budget, or refuses them as overload.

use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use tokio::sync::Semaphore;

use super::Config;
use super::connection::STREAM_WINDOW;
use crate::schedule::{Budget, Purpose, Reservation};
use crate::wire::CallError;

pub(super) struct Admission {
    pub budget: Budget,
    /// A call that the server is not reading may hold a whole HTTP/2 window of memory, outside the
    /// budget. So there are only so many seats to wait in.
    seats: Semaphore,
    /// The unsent results at which a call's jobs pause.
    pub outbox_bytes: usize,
}

impl Admission {
    pub fn new(config: &Config) -> Self {
        let bytes = config.memory_budget_bytes;
        Self {
            budget: Budget::new(bytes, config.max_request_bytes),
            seats: Semaphore::new((bytes / 8 / STREAM_WINDOW as usize).max(64)),
            outbox_bytes: (bytes / 4096).clamp(16 << 10, 512 << 10),
        }
    }

    /// Waits up to `patience` for room for a request.
    pub async fn reserve(
        &self,
        bytes: usize,
        patience: Duration,
    ) -> Result<Reservation, CallError> {
        if let Some(reservation) = self.budget.try_reserve(Purpose::Request, bytes) {
            return Ok(reservation);
        }
        let room = tokio::time::timeout(patience, self.budget.reserve(Purpose::Request, bytes));
        self.seated(Box::pin(room)).await?.map_err(|_| CallError::Overloaded)
    }

    /// Awaits `future` in a seat, unless it is ready at once.
    pub async fn seated<T>(&self, future: impl Future<Output = T>) -> Result<T, CallError> {
        let mut future = pin!(future);
        if let Poll::Ready(output) =
            poll_fn(|context| Poll::Ready(future.as_mut().poll(context))).await
        {
            return Ok(output);
        }
        let _seat = self.seats.try_acquire().map_err(|_| CallError::Overloaded)?;
        Ok(future.await)
    }
}
