//! Cuts a stream's jobs into the lots that travel in one call each, and starts their deliveries.

use std::sync::Arc;
use std::time::Duration;

use bytes::BytesMut;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio::time::sleep;

use super::delivery::{Delivery, Dispatch};
use super::encoded::EncodedJob;
use super::limits::ServerLimits;
use crate::proto::job::Problem;
use crate::stream::Numbered;

/// Enough work to dwarf the cost of a call. A job with more travels alone, so that slow jobs
/// spread over replicas and hold no small one up.
const CALL_NANOS: u64 = 10_000_000;
/// How long a lot waits for company. A parser on another thread is often not ready for a moment; a
/// person at a keyboard will not notice.
const LINGER: Duration = Duration::from_millis(2);
/// While jobs keep coming, a lot waits up to this many times, so that its call is worth its cost.
const MOST_LINGERS: usize = 10;

/// Returns once every job has its result.
pub(super) async fn run(dispatch: Arc<Dispatch>) {
    let max_concurrency = dispatch.options.max_concurrency;
    let calls = Arc::new(Semaphore::new(dispatch.limits.calls(max_concurrency)));
    // These share `max_concurrency` out among the calls.
    let slots = Arc::new(Semaphore::new(max_concurrency as usize));
    let mut deliveries = JoinSet::new();
    let mut arena = BytesMut::new();
    loop {
        // Permits come first, so that jobs pile up and then travel together.
        let call = calls.clone().acquire_owned().await.expect("it is never closed");
        let first_slot = slots.clone().acquire_many_owned(max_concurrency.min(1));
        let mut own_slots = first_slot.await.expect("it is never closed");
        let Some(lot) = next_lot(&dispatch).await else { break };
        let more_slots = slots.available_permits().min(lot.len() - 1);
        if let Ok(more) = slots.clone().try_acquire_many_owned(more_slots as u32) {
            own_slots.merge(more);
        }
        let encode = |job: Numbered| EncodedJob::new(job.index, job.job.into(), &mut arena);
        let delivery = Delivery::new(lot.into_iter().map(encode).collect(), own_slots);
        let dispatch = dispatch.clone();
        deliveries.spawn(async move {
            delivery.run(&dispatch).await;
            drop(call);
        });
        while let Some(delivered) = deliveries.try_join_next() {
            delivered.expect("a delivery does not panic");
        }
    }
    deliveries.join_all().await;
}

/// The first jobs that wait, as many as suit one call. `None` after the last.
async fn next_lot(dispatch: &Dispatch) -> Option<Vec<Numbered>> {
    let mut size = LotSize::default();
    let mut lot = dispatch.tally.take(|job| size.add(job, dispatch.limits)).await?;
    for _ in 0..MOST_LINGERS {
        if size.is_full || dispatch.tally.is_closed() {
            break;
        }
        sleep(LINGER).await;
        let more = dispatch.tally.take_ready(|job| size.add(job, dispatch.limits));
        if more.is_empty() {
            break;
        }
        lot.extend(more);
    }
    Some(lot)
}

#[derive(Default)]
struct LotSize {
    jobs: usize,
    bytes: usize,
    nanos: u64,
    is_full: bool,
}

impl LotSize {
    /// Returns whether the job fits, as the first always does.
    fn add(&mut self, Numbered { job, bytes, .. }: &Numbered, limits: ServerLimits) -> bool {
        let problem = job.message.problem.as_ref().map(Problem::definition);
        let cost_per_cell = problem.map_or(0, |problem| problem.cost_per_cell());
        self.nanos = self.nanos.saturating_add(cost_per_cell.saturating_mul(job.cells()));
        self.bytes += bytes;
        self.jobs += 1;
        let fits = self.jobs <= limits.call_jobs()
            && self.bytes <= limits.call_bytes()
            && self.nanos <= CALL_NANOS;
        self.is_full = !fits || self.jobs == limits.call_jobs();
        fits || self.jobs == 1
    }
}
