//! Cuts a stream of jobs into the lots that travel in one call each.

use std::pin::{Pin, pin};
use std::time::Duration;

use bytes::BytesMut;
use tokio::time::sleep;
use tokio_stream::{Stream, StreamExt};

use super::encoded::EncodedJob;
use super::limits::Limits;
use crate::proto::{Job, job::Problem};

/// Enough work to dwarf the cost of a call. A job with more travels alone, so that slow jobs
/// spread over replicas and hold no small one up.
const CALL_NANOS: u64 = 10_000_000;
/// How long a lot stays open for a source that is not ready. A parser on another thread is often
/// not ready for a moment; a person at a keyboard will not notice.
const LINGER: Duration = Duration::from_millis(2);
/// A source that keeps producing gets this many of those, so that its calls are worth their cost.
const MOST_LINGERS: u32 = 10;

/// Jobs that travel together.
#[derive(Default)]
pub(super) struct Lot {
    pub(super) jobs: Vec<EncodedJob>,
    pub(super) bytes: usize,
    nanos: u64,
}

impl Lot {
    fn push(&mut self, job: EncodedJob, nanos: u64) {
        self.bytes += job.len();
        self.nanos += nanos;
        self.jobs.push(job);
    }
}

pub(super) struct Cutter<S> {
    /// `None` once it has ended.
    source: Option<Pin<Box<S>>>,
    limits: Limits,
    next_index: u64,
    arena: BytesMut,
    open: Lot,
}

impl<S: Stream<Item = Job>> Cutter<S> {
    pub(super) fn new(source: S, limits: Limits) -> Self {
        let source = Some(Box::pin(source));
        Self { source, limits, next_index: 0, arena: BytesMut::new(), open: Lot::default() }
    }

    /// The next lot, or `None` after the last. Cancelling it loses no job.
    pub(super) async fn next(&mut self) -> Option<Lot> {
        if self.open.jobs.is_empty() {
            let (job, nanos) = self.read().await?;
            self.open.push(job, nanos);
        }
        let mut linger = pin!(sleep(LINGER));
        let (mut lingers, mut growing) = (1, false);
        while self.open.jobs.len() < self.limits.call_jobs() && self.has_room(0, 0) {
            let read = tokio::select! {
                biased;
                read = self.read() => read,
                () = &mut linger => {
                    if !growing || lingers == MOST_LINGERS {
                        break;
                    }
                    (lingers, growing) = (lingers + 1, false);
                    linger.set(sleep(LINGER));
                    continue;
                }
            };
            let Some((job, nanos)) = read else { break };
            growing = true;
            if !self.has_room(job.len(), nanos) {
                let full = std::mem::take(&mut self.open);
                self.open.push(job, nanos);
                return Some(full);
            }
            self.open.push(job, nanos);
        }
        Some(std::mem::take(&mut self.open))
    }

    /// The jobs that were read and are in no lot yet.
    pub(super) fn into_leftovers(self) -> Vec<EncodedJob> {
        self.open.jobs
    }

    fn has_room(&self, bytes: usize, nanos: u64) -> bool {
        self.open.bytes + bytes <= self.limits.call_bytes() && self.open.nanos + nanos <= CALL_NANOS
    }

    async fn read(&mut self) -> Option<(EncodedJob, u64)> {
        let Some(job) = self.source.as_mut()?.next().await else {
            self.source = None;
            return None;
        };
        let nanos = estimate_nanos(&job);
        let job = EncodedJob::new(self.next_index, job, &mut self.arena);
        self.next_index += 1;
        Some((job, nanos))
    }
}

/// Roughly how long a job computes, on hard input of its size. It shapes calls, never results.
fn estimate_nanos(job: &Job) -> u64 {
    let Some(grid) = &job.grid else { return 0 };
    let packed_cells = (u64::from(grid.rows) * u64::from(grid.cols)).min(grid.packed.len() as u64);
    let listed_cells = grid.cells.len() + grid.real_cells.len() + grid.text.len() / 2;
    let cells = packed_cells + listed_cells as u64;
    match &job.problem {
        Some(Problem::Harvest(harvest)) => {
            cells * 40 * harvest.start_cols.len().clamp(2, 64) as u64
        }
        Some(Problem::Descent(descent)) if descent.max_step.is_some_and(|step| step > 1) => {
            cells * 20
        }
        Some(Problem::Trellis(trellis)) => {
            let rows = if grid.transpose { grid.cols } else { grid.rows };
            let steps = trellis.steps.iter().map(|table| table.penalties.len()).max().unwrap_or(0);
            cells
                .max(u64::from(rows) * trellis.state_cols.len() as u64)
                .saturating_mul(1 + steps as u64 / 4)
        }
        Some(Problem::Ridges(ridges)) => cells * 500 * u64::from(ridges.count.clamp(1, 64)),
        Some(Problem::Booster(_) | Problem::Descent(_)) | None => cells * 3,
    }
    // Sums of these must not overflow, and anything past a call's worth travels alone.
    .min(2 * CALL_NANOS)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proto::ServerInfo;

    async fn first_lot(gap: Duration) -> usize {
        let jobs = tokio_stream::iter(std::iter::repeat_with(Job::default)).throttle(gap);
        Cutter::new(jobs, ServerInfo::default().into()).next().await.unwrap().jobs.len()
    }

    #[tokio::test(start_paused = true)]
    async fn a_lot_stays_open_while_jobs_keep_coming_but_not_for_long() {
        assert_eq!(first_lot(Duration::from_millis(5)).await, 1);
        assert!((15..=25).contains(&first_lot(Duration::from_millis(1)).await));
    }
}
