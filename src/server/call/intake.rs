//! Turns a request's messages into jobs. What is slow in that happens on a worker.

use std::sync::Arc;

use parking_lot::Mutex;

use super::gzip;
use super::request::{Message, Messages};
use crate::checkpoint::{Meter, unwatched};
use crate::engine::Engine;
use crate::schedule::Caller;
use crate::wire::{BatchScan, CallError};

/// A batch up to this size is scanned on the spot. That is quicker than handing it to a worker.
const LARGEST_SCANNED_HERE: usize = 16 << 10;

pub(super) struct Intake<'a> {
    pub messages: Messages<'a>,
    pub engine: &'a Engine,
    pub caller: Caller,
}

impl Intake<'_> {
    pub async fn expand(&mut self, message: Message) -> Result<Message, CallError> {
        if message.is_compressed { Box::pin(self.expand_gzip(message)).await } else { Ok(message) }
    }

    pub async fn scan(&mut self, message: Message) -> Result<(Message, BatchScan), CallError> {
        let message = self.expand(message).await?;
        let most_jobs = self.messages.config.max_batch_jobs;
        let scan = move |bytes: &[u8], meter: &mut Meter| BatchScan::of(bytes, most_jobs, meter);
        if message.bytes.len() > LARGEST_SCANNED_HERE {
            return Box::pin(self.on_worker(message, scan)).await;
        }
        let scan = scan(&message.bytes, &mut Meter::new(&mut unwatched))?;
        Ok((message, scan))
    }

    async fn expand_gzip(&mut self, mut message: Message) -> Result<Message, CallError> {
        let size = gzip::stated_size(&message.bytes);
        let held = message.reservation.bytes();
        if size > self.messages.most_expanded(held) {
            // Only expanding it tells whether it is too large or damaged.
            let limit = self.messages.config.max_request_bytes;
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
        let shared = Arc::new(Mutex::new(Some(message)));
        let lent = shared.clone();
        let output = self.engine.run(self.caller, size, move |run| {
            let message = lent.lock();
            match work(&message.as_ref()?.bytes, &mut run.meter()) {
                Err(CallError::Stopped) => None,
                output => Some(output),
            }
        });
        let output = output.await??;
        Ok((shared.lock().take().expect("only this takes it"), output))
    }
}
