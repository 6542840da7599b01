//! A job whose grid need not be in its message.

use std::fmt;

use prost::Message;

use crate::grid::AsGrid;
use crate::proto;
use crate::wire::field_len;
use crate::wire::numbers::batch::JOBS;

/// The most that a packed grid takes besides its cells.
const GRID_FIELDS: usize = 40;

/// A job for [`Workers`](crate::local::Workers) or a [`JobSender`](super::JobSender). It converts
/// from and to a [`proto::Job`].
pub struct Job {
    pub(crate) message: proto::Job,
    pub(crate) grid: Option<Box<dyn AsGrid>>,
    pub(super) failure: Option<proto::JobError>,
}

impl Job {
    /// The job of `message`, on `grid` instead of the message's own.
    pub fn with_grid(message: proto::Job, grid: impl AsGrid) -> Self {
        let message = proto::Job { grid: None, ..message };
        Self { message, grid: Some(Box::new(grid)), failure: None }
    }

    /// A job that could not be made. It keeps its place in its stream, and gets `error` as its result.
    pub fn failed(id: String, error: proto::JobError) -> Self {
        Self { failure: Some(error), ..proto::Job { id, ..Default::default() }.into() }
    }

    /// What it would take in a batch, or a few bytes more.
    pub(crate) fn bytes(&self) -> usize {
        let held = self.grid.as_ref().map_or(0, |grid| grid.as_grid().bytes() + GRID_FIELDS);
        field_len(JOBS, self.message.encoded_len() + held)
    }

    /// About how many its grid has.
    pub(crate) fn cells(&self) -> u64 {
        let in_message = |grid: &proto::Grid| {
            let packed =
                (grid.rows as usize).saturating_mul(grid.cols as usize).min(grid.packed.len());
            packed + grid.cells.len() + grid.real_cells.len() + grid.text.len() / 2
        };
        let held =
            self.grid.as_ref().map(|grid| grid.as_grid()).map(|grid| grid.rows() * grid.cols());
        held.or(self.message.grid.as_ref().map(in_message)).unwrap_or(0) as u64
    }
}

impl From<proto::Job> for Job {
    fn from(message: proto::Job) -> Self {
        Self { message, grid: None, failure: None }
    }
}

/// Copies the grid into the message.
impl From<Job> for proto::Job {
    fn from(Job { message, grid, .. }: Job) -> Self {
        Self { grid: grid.map(|grid| grid.as_grid().into()).or(message.grid), ..message }
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Job").field("id", &self.message.id).finish_non_exhaustive()
    }
}
