//! A job whose grid need not be in its message.

use std::fmt;

use prost::Message;

use crate::grid::AsGrid;
use crate::proto;

/// A job for [`Workers`](super::Workers). It converts from and to a [`proto::Job`].
pub struct Job {
    pub(super) message: proto::Job,
    pub(super) grid: Option<Box<dyn AsGrid>>,
}

impl Job {
    /// The job of `message`, on `grid` instead of the message's own.
    pub fn with_grid(message: proto::Job, grid: impl AsGrid) -> Self {
        Self { message: proto::Job { grid: None, ..message }, grid: Some(Box::new(grid)) }
    }

    /// About what it would take as a message.
    pub(super) fn bytes(&self) -> usize {
        self.message.encoded_len() + self.grid.as_ref().map_or(0, |grid| grid.as_grid().bytes())
    }
}

impl From<proto::Job> for Job {
    fn from(message: proto::Job) -> Self {
        Self { message, grid: None }
    }
}

/// Copies the grid into the message.
impl From<Job> for proto::Job {
    fn from(Job { message, grid }: Job) -> Self {
        Self { grid: grid.map(|grid| grid.as_grid().into()).or(message.grid), ..message }
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Job").field("id", &self.message.id).finish_non_exhaustive()
    }
}
