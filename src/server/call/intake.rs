//! Turns a request's messages into jobs. What is slow in that happens on a worker.

use http::HeaderMap;

use super::gzip;
use super::jobs::{EncodedJobs, Terms};
use super::request::{Message, Messages};
use crate::budget::Pool;
use crate::checkpoint::{Meter, unwatched};
use crate::engine::Call;
use crate::proto::Batch;
use crate::schedule::Caller;
use crate::server::auth::Peer;
use crate::server::shared::Shared;
use crate::wire::{BatchScan, CallError};

/// A batch up to this size is scanned on the spot. That is quicker than handing it to a worker.
const LARGEST_SCANNED_HERE: usize = 16 << 10;

pub(super) struct Intake<'a> {
    pub messages: Messages<'a>,
    pub caller: Caller,
    pub terms: Terms,
    /// How many have been received.
    pub jobs: &'a mut u64,
    pub headers: &'a HeaderMap,
    pub peer: &'a Peer,
    pub shared: &'a Shared,
}

impl Intake<'_> {
    pub fn open_call(&self) -> Call<EncodedJobs> {
        self.shared.engine.open(self.caller, self.messages.allowance.clone())
    }

    /// Takes the request of `Solve`.
    pub async fn only_job(&mut self) -> Result<EncodedJobs, CallError> {
        let message = self.messages.only().await?;
        let message = self.expand(message).await?;
        *self.jobs = 1;
        Ok(EncodedJobs { message, terms: self.terms.clone() })
    }

    /// Takes a `Batch`. The first one sets the call's options.
    pub async fn submit(
        &mut self,
        call: &Call<EncodedJobs>,
        message: Message,
        is_first: bool,
    ) -> Result<(), CallError> {
        // A stream may outlive its token, or its certificate's authority.
        self.shared.access.admit(self.headers, self.peer)?;
        let (message, scan) = self.scan(message).await?;
        let Batch { jobs: _, max_concurrency, stop_on_error } = scan.options;
        if is_first {
            self.terms.stops_on_error = stop_on_error;
            call.limit_concurrency(max_concurrency);
        }
        *self.jobs += scan.jobs as u64;
        call.submit(EncodedJobs { message, terms: self.terms.clone() }, scan.jobs);
        if call.is_refused() { Err(CallError::Shed) } else { Ok(()) }
    }

    pub async fn submit_later_batches(
        &mut self,
        call: &Call<EncodedJobs>,
    ) -> Result<(), CallError> {
        self.messages.patience = self.shared.config.timeouts.next_message;
        while self.messages.incoming.has_more().await? {
            // If too many calls wait already, this one pays out of the budget.
            self.messages.wait_unread(&[Pool::Unread, Pool::Requests], call.wants_input()).await?;
            let message = self.messages.next().await?;
            self.submit(call, message, false).await?;
        }
        Ok(())
    }

    async fn scan(&mut self, message: Message) -> Result<(Message, BatchScan), CallError> {
        let message = self.expand(message).await?;
        let most_jobs = self.shared.config.max_batch_jobs;
        let scan = move |bytes: &[u8], meter: &mut Meter| BatchScan::of(bytes, most_jobs, meter);
        if message.bytes.len() > LARGEST_SCANNED_HERE {
            return Box::pin(self.on_worker(message, scan)).await;
        }
        let scan = scan(&message.bytes, &mut Meter::new(&mut unwatched))?;
        Ok((message, scan))
    }

    async fn expand(&mut self, message: Message) -> Result<Message, CallError> {
        if message.is_compressed { Box::pin(self.expand_gzip(message)).await } else { Ok(message) }
    }

    async fn expand_gzip(&mut self, mut message: Message) -> Result<Message, CallError> {
        let size = gzip::stated_size(&message.bytes);
        let held = message.reservation.bytes();
        if size > self.messages.most_expanded(held) {
            // Only expanding it tells whether it is too large or damaged.
            let limit = self.shared.config.max_request_bytes;
            let measure =
                move |bytes: &[u8], meter: &mut Meter| gzip::expand(bytes, limit, meter, |_| {});
            let (_, size) = self.on_worker(message, measure).await?;
            let is_oversized = size > limit;
            return Err(if is_oversized {
                self.messages.too_large(size, true)
            } else {
                CallError::CannotExpand
            });
        }
        let patience = self.messages.patience;
        let growth = message.reservation.resize(held + size, None);
        self.messages.wait_for_memory(patience, growth).await?;
        let expand = move |compressed: &[u8], meter: &mut Meter| {
            let mut bytes = Vec::new();
            bytes.try_reserve_exact(size).map_err(|_| CallError::OutOfBudget)?;
            let found = gzip::expand(compressed, size, meter, |piece| bytes.extend(piece))?;
            if found == size { Ok(bytes) } else { Err(gzip::BROKEN) }
        };
        let (Message { mut reservation, .. }, bytes) = self.on_worker(message, expand).await?;
        reservation.try_resize(size.max(held));
        Ok(Message { bytes, is_compressed: false, reservation })
    }

    /// Does `work` on the message's bytes, on its caller's time.
    async fn on_worker<T: Send + 'static>(
        &mut self,
        message: Message,
        work: impl Fn(&[u8], &mut Meter) -> Result<T, CallError> + Send + 'static,
    ) -> Result<(Message, T), CallError> {
        let size = message.reservation.bytes();
        // The reservation travels with the bytes, which a worker may hold for longer than the call lives.
        let mut message = Some(message);
        let output = self.shared.engine.run(self.caller, size, move |run| {
            match work(&message.as_ref()?.bytes, &mut run.meter()) {
                Err(CallError::Stopped) => None,
                output => message.take().map(|message| Ok((message, output?))),
            }
        });
        output.await?
    }
}
