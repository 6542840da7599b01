//! The limits that `gridpath serve` and the solving commands both take.

use std::num::NonZeroUsize;
use std::time::Duration;

use bytesize::ByteSize;

use crate::server::Config;

// A doc comment here would show in `--help`.
#[derive(clap::Args)]
pub(super) struct LimitArgs {
    /// The most jobs computing at once [default: the cores available]
    #[arg(long, env = "GRIDPATH_WORKERS", value_name = "N")]
    pub workers: Option<NonZeroUsize>,
    /// The largest message, after decompression [default: 256MiB]
    #[arg(long, env = "GRIDPATH_MAX_REQUEST_SIZE", value_name = "SIZE")]
    pub max_request_size: Option<ByteSize>,
    /// Requests, scratch space and unsent results together [default: 2GiB]
    #[arg(long, env = "GRIDPATH_MEMORY_BUDGET", value_name = "SIZE")]
    pub memory_budget: Option<ByteSize>,
    /// The computing time of one job [default: 60s]
    #[arg(long, env = "GRIDPATH_MAX_JOB_TIME", value_name = "TIME", value_parser = humantime::parse_duration)]
    pub max_job_time: Option<Duration>,
}

impl LimitArgs {
    /// Overrides only what was given.
    pub(super) fn apply(&self, config: &mut Config) {
        let bytes = |size: ByteSize| usize::try_from(size.0).unwrap_or(usize::MAX);
        config.workers = self.workers.map_or(config.workers, NonZeroUsize::get);
        config.max_request_bytes = self.max_request_size.map_or(config.max_request_bytes, bytes);
        config.memory_budget_bytes = self.memory_budget.map_or(config.memory_budget_bytes, bytes);
        config.max_job_time = self.max_job_time.unwrap_or(config.max_job_time);
    }
}
