//! What an engine may use.

use std::time::Duration;

#[derive(Clone)]
pub(crate) struct Limits {
    pub workers: usize,
    /// The largest message, after decompression. At most half of the budget.
    pub max_request_bytes: usize,
    pub max_batch_jobs: usize,
    pub memory_budget_bytes: usize,
    pub max_job_time: Duration,
    #[cfg(test)]
    pub gate: Option<std::sync::Arc<super::gate::Gate>>,
}
