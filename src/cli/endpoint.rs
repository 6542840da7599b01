//! Where jobs are solved: on the servers that `--server` names, or on workers in this process.

use std::fs;
use std::path::Path;
use std::pin::Pin;
use std::time::Duration;

use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tokio_stream::{Stream, StreamExt};

use super::args::{RemoteArgs, SolveArgs};
use super::failure::Failure;
use super::limit_args::LimitArgs;
use super::token_file;
use crate::client::{self, Client, Credentials, Options};
use crate::local::{self, Workers};
use crate::proto::{self, JobResult};
use crate::server::Config;

/// Nobody else waits for this process's workers, and its user can press Ctrl-C.
const EMBEDDED_JOB_TIME: Duration = Duration::from_secs(24 * 60 * 60);

pub(super) enum Endpoint {
    Local(Workers, Capacity),
    Remote(Client),
}

/// What the readers of files need to know of an endpoint.
#[derive(Clone, Copy)]
pub(super) struct Capacity {
    pub is_local: bool,
    pub largest_job: usize,
    /// How many files to read at once.
    pub threads: usize,
}

impl Endpoint {
    pub async fn connect(args: &SolveArgs) -> Result<Self, Failure> {
        let Some(urls) = args.remote.server() else {
            let config = embedded_config(&args.limits, usable_memory());
            let workers =
                Workers::new(&config).map_err(|error| Failure::Usage(error.to_string()))?;
            let (largest_job, threads) = (config.max_request_bytes, config.workers);
            return Ok(Self::Local(workers, Capacity { is_local: true, largest_job, threads }));
        };
        let credentials = read_credentials(&args.remote).map_err(Failure::Usage)?;
        let urls = urls.split(',').map(str::trim);
        Ok(Self::Remote(Client::connect_to_replicas(urls, credentials).await?))
    }

    pub fn capacity(&self) -> Capacity {
        match self {
            Self::Local(_, capacity) => *capacity,
            Self::Remote(client) => Capacity {
                is_local: false,
                largest_job: client.largest_job(),
                threads: Config::default().workers,
            },
        }
    }

    pub fn solve(
        &self,
        jobs: mpsc::Receiver<local::Job>,
        options: Options,
    ) -> Pin<Box<dyn Stream<Item = Result<JobResult, client::Error>>>> {
        let jobs = ReceiverStream::new(jobs);
        match self {
            Self::Local(workers, _) => Box::pin(workers.solve(jobs, options)),
            Self::Remote(client) => Box::pin(client.solve(jobs.map(proto::Job::from), options)),
        }
    }
}

fn read_credentials(args: &RemoteArgs) -> Result<Credentials, String> {
    let read = |path: &Path| fs::read(path).map_err(|error| format!("{}: {error}", path.display()));
    let tokens = args.token_file.as_deref().map(token_file::read).transpose()?;
    Ok(Credentials {
        tls_ca: args.tls_ca.as_deref().map(read).transpose()?,
        tls_cert: args.tls_cert.as_deref().map(read).transpose()?,
        tls_key: args.tls_key.as_deref().map(read).transpose()?,
        token: tokens.and_then(|tokens| tokens.into_iter().next()).map(|token| token.secret),
    })
}

/// Half of `memory` is left for the files that are being read, and for everything else.
fn embedded_config(limits: &LimitArgs, memory: Option<usize>) -> Config {
    let mut config = Config { max_job_time: EMBEDDED_JOB_TIME, ..Config::default() };
    if let Some(memory) = memory {
        config.memory_budget_bytes = memory / 2;
    }
    limits.apply(&mut config);
    // A limit that was not given makes way for one that was.
    if limits.max_request_size.is_none() {
        config.max_request_bytes = (config.memory_budget_bytes / 2).min(i32::MAX as usize);
    } else if limits.memory_budget.is_none() {
        config.memory_budget_bytes =
            config.memory_budget_bytes.max(config.max_request_bytes.saturating_mul(2));
    }
    config
}

/// The machine's memory, or the limit of this process's control group if that is less.
fn usable_memory() -> Option<usize> {
    let mut system = System::new().ok()?;
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let group = sysinfo::get_current_pid().ok().and_then(|pid| {
        let nothing = ProcessRefreshKind::nothing().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, nothing);
        system.process(pid)?.cgroup_limits()
    });
    let bytes = system.total_memory().min(group.map_or(u64::MAX, |limits| limits.total_memory));
    (bytes > 0).then(|| usize::try_from(bytes).unwrap_or(usize::MAX))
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

    #[test]
    fn embedded_limits_fit_the_memory_and_each_other() {
        for (flag, budget_and_request_mib) in [
            ("--workers=1", (256, 128)),
            ("--memory-budget=16MiB", (16, 8)),
            ("--max-request-size=1MiB", (256, 1)),
            ("--max-request-size=1GiB", (2048, 1024)),
        ] {
            let config =
                embedded_config(&Flags::parse_from(["gridpath", flag]).limits, Some(512 << 20));
            assert_eq!(
                (config.memory_budget_bytes >> 20, config.max_request_bytes >> 20),
                budget_and_request_mib
            );
        }
    }
}
