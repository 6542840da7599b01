//! The limits that `gridpath serve` and the solving commands both take.

use std::num::NonZeroUsize;
use std::time::Duration;

use bytesize::ByteSize;
use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::server::{Config, LEAST_BUDGET};

/// Outside its budget a server needs this, or a quarter of the budget if that is more.
const LEAST_MARGIN: usize = 128 << 20;
/// Nobody else waits for a solving command's workers, and its user can press Ctrl-C.
const COMMAND_JOB_TIME: Duration = Duration::from_secs(24 * 60 * 60);

// A doc comment here would show in `--help`.
#[derive(clap::Args, Clone)]
pub(super) struct LimitArgs {
    /// The most jobs computing at once [default: the cores available]
    #[arg(long, env = "GRIDPATH_WORKERS", value_name = "N")]
    pub workers: Option<NonZeroUsize>,
    /// The largest message, after decompression [default: 256MiB, or half the budget if that is less]
    #[arg(long, env = "GRIDPATH_MAX_REQUEST_SIZE", value_name = "SIZE")]
    pub max_request_size: Option<ByteSize>,
    /// Requests, scratch space and unsent results together [default: 2GiB, or what the memory allows]
    #[arg(long, env = "GRIDPATH_MEMORY_BUDGET", value_name = "SIZE")]
    pub memory_budget: Option<ByteSize>,
    /// The computing time of one job [default: 60s]
    #[arg(long, env = "GRIDPATH_MAX_JOB_TIME", value_name = "TIME", value_parser = humantime::parse_duration)]
    pub max_job_time: Option<Duration>,
}

/// The bytes that this process may use.
#[derive(Clone, Copy)]
pub(super) struct Memory {
    bytes: usize,
    /// That is the limit of its control group, past which it is killed.
    is_limit: bool,
}

impl Memory {
    pub fn of_this_process() -> Option<Self> {
        let mut system = System::new().ok()?;
        system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
        let pid = sysinfo::get_current_pid().ok()?;
        let nothing = ProcessRefreshKind::nothing().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, nothing);
        let group = system.process(pid).and_then(|process| process.cgroup_limits());
        let limit =
            group.map(|group| group.total_memory).filter(|&bytes| bytes < system.total_memory());
        let bytes = usize::try_from(limit.unwrap_or(system.total_memory())).unwrap_or(usize::MAX);
        (bytes > 0).then_some(Self { bytes, is_limit: limit.is_some() })
    }
}

impl LimitArgs {
    pub fn for_server(&self, memory: Option<Memory>) -> Result<Config, String> {
        let bytes = memory.map_or(usize::MAX, |memory| memory.bytes);
        let fitting = bytes.saturating_sub(LEAST_MARGIN).min(bytes / 5 * 4);
        let defaults = Config::default();
        let memory_budget_bytes = defaults.memory_budget_bytes.min(fitting.max(LEAST_BUDGET));
        let config = self.over(Config { memory_budget_bytes, ..defaults });
        if memory.is_some_and(|memory| memory.is_limit) && config.memory_budget_bytes > fitting {
            let [limit, most] = [bytes, fitting].map(|bytes| ByteSize(bytes as u64));
            return Err(format!(
                "the control group allows {limit} of memory, which leaves --memory-budget at most {most}; past that, load could get the server killed"
            ));
        }
        Ok(config)
    }

    /// Half of the memory is left for the files that are being read, and for everything else.
    pub fn for_command(&self, memory: impl FnOnce() -> Option<Memory>) -> Config {
        let memory = self.memory_budget.is_none().then(memory).flatten();
        let half = memory.map_or(Config::default().memory_budget_bytes, |memory| memory.bytes / 2);
        // A budget that was not given makes way for a request size that was.
        let for_request = self.max_request_size.map_or(0, |size| bytes(size).saturating_mul(2));
        self.over(Config {
            memory_budget_bytes: half.max(for_request),
            max_request_bytes: i32::MAX as usize,
            max_job_time: COMMAND_JOB_TIME,
            ..Config::default()
        })
    }

    /// Overrides what was given. A request size that was not makes way for the budget.
    fn over(&self, defaults: Config) -> Config {
        let memory_budget_bytes = self.memory_budget.map_or(defaults.memory_budget_bytes, bytes);
        let fitting_request = defaults.max_request_bytes.min(memory_budget_bytes / 2);
        Config {
            workers: self.workers.map_or(defaults.workers, NonZeroUsize::get),
            memory_budget_bytes,
            max_request_bytes: self.max_request_size.map_or(fitting_request, bytes),
            max_job_time: self.max_job_time.unwrap_or(defaults.max_job_time),
            ..defaults
        }
    }
}

fn bytes(size: ByteSize) -> usize {
    usize::try_from(size.0).unwrap_or(usize::MAX)
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    #[derive(Parser)]
    struct Flags {
        #[command(flatten)]
        limits: LimitArgs,
    }

    fn limits(flag: &str) -> LimitArgs {
        Flags::parse_from(["gridpath", flag]).limits
    }

    fn group_of(mebibytes: usize) -> Option<Memory> {
        Some(Memory { bytes: mebibytes << 20, is_limit: true })
    }

    fn budget_and_request(config: Config) -> (usize, usize) {
        (config.memory_budget_bytes >> 20, config.max_request_bytes >> 20)
    }

    #[test]
    fn a_commands_limits_fit_the_memory_and_each_other() {
        for (flag, expected) in [
            ("--workers=1", (256, 128)),
            ("--memory-budget=16MiB", (16, 8)),
            ("--max-request-size=1MiB", (256, 1)),
            ("--max-request-size=1GiB", (2048, 1024)),
        ] {
            assert_eq!(budget_and_request(limits(flag).for_command(|| group_of(512))), expected);
        }
    }

    #[test]
    fn a_servers_default_limits_fit_its_control_group_with_their_margin() {
        for (limit, expected) in [(8192, (2048, 256)), (1024, (819, 256)), (256, (128, 64))] {
            let config = limits("--workers=1").for_server(group_of(limit)).unwrap();
            assert_eq!(budget_and_request(config), expected);
        }
    }

    #[test]
    fn limits_that_do_not_fit_the_control_group_stop_the_start() {
        let refusal = limits("--memory-budget=900MiB").for_server(group_of(1024)).unwrap_err();
        assert!(refusal.contains("at most 819.2 MiB"), "{refusal}");
        assert!(limits("--workers=1").for_server(group_of(100)).is_err());
        let config = limits("--max-request-size=500MiB").for_server(group_of(1024)).unwrap();
        assert!(crate::server::Server::new(config).is_err());
    }
}
