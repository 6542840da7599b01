//! What an operator may set, and the limits that are fixed.

use std::net::IpAddr;
use std::num::NonZeroUsize;
use std::time::Duration;

use bytesize::ByteSize;

use super::auth::{Tls, Token};
use crate::engine::{Engine, Limits};

const MOST_WORKERS: usize = 4096;
pub(crate) const LEAST_BUDGET: usize = 8 << 20;
const BUDGET_LIMIT: u64 = 4 << 40;
/// Protobuf's own limit.
const LARGEST_MESSAGE: usize = i32::MAX as usize;
/// Longer times are no different in practice, and could overflow a clock.
pub(super) const LONGEST_TIME: Duration = Duration::from_secs(365 * 24 * 3600);

/// The default drain is the longest job and this.
pub(crate) const DRAIN_MARGIN: Duration = Duration::from_secs(5);

/// The settings of a [`Server`](super::Server). The defaults are those of `gridpath serve` where
/// memory is plenty.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// The most jobs computing at once.
    pub workers: usize,
    /// The largest message, after decompression.
    pub max_request_bytes: usize,
    /// The most jobs in one `Batch`.
    pub max_batch_jobs: usize,
    /// Requests, scratch space and unsent results together. At least 8 MiB, and twice the largest
    /// message.
    pub memory_budget_bytes: usize,
    /// The computing time of one job.
    pub max_job_time: Duration,
    /// How long open calls may go on once shutdown has begun.
    pub drain_timeout: Duration,
    /// Serve over TLS.
    pub tls: Option<Tls>,
    /// Bearer tokens, one of which every call but a health check must carry.
    pub tokens: Option<Vec<Token>>,
    /// Lets [`serve`](super::Server::serve) listen beyond loopback without TLS, or with neither
    /// tokens nor client certificates.
    pub insecure: bool,
    pub(crate) timeouts: Timeouts,
}

/// How long the server waits for things. No flag changes it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Timeouts {
    /// For TLS and the HTTP/2 preface.
    pub handshake: Duration,
    /// For a call on a connection that has none.
    pub idle: Duration,
    /// Between pings.
    pub keepalive: Duration,
    /// For memory in the budget, before a call is refused.
    pub admission: Duration,
    /// For memory in the budget, once a stream is under way.
    pub next_message: Duration,
    /// For the next 64 KiB of a message.
    pub upload: Duration,
    /// The same while other calls wait for its memory.
    pub contended_upload: Duration,
    /// For a reader to take anything.
    pub reader: Duration,
    /// The same while other calls wait for its memory.
    pub contended_reader: Duration,
    /// For a stream's next result, before it sends an empty message instead.
    pub heartbeat: Duration,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            workers: std::thread::available_parallelism().map_or(1, NonZeroUsize::get),
            max_request_bytes: 256 << 20,
            max_batch_jobs: 1_000_000,
            memory_budget_bytes: 2 << 30,
            max_job_time: Duration::from_secs(60),
            drain_timeout: Duration::from_secs(60) + DRAIN_MARGIN,
            tls: None,
            tokens: None,
            insecure: false,
            timeouts: Timeouts {
                handshake: Duration::from_secs(10),
                idle: Duration::from_secs(300),
                keepalive: Duration::from_secs(60),
                admission: Duration::from_secs(3),
                next_message: Duration::from_secs(60),
                upload: Duration::from_secs(30),
                contended_upload: Duration::from_secs(1),
                reader: Duration::from_secs(300),
                contended_reader: Duration::from_secs(2),
                heartbeat: Duration::from_secs(10),
            },
        }
    }
}

impl Config {
    /// Fails if strangers could call, or read the calls of, a server that listens at `address`.
    pub(super) fn check_address(&self, address: IpAddr) -> Result<(), ConfigError> {
        let lacks = match &self.tls {
            _ if self.insecure || address.to_canonical().is_loopback() => return Ok(()),
            Some(tls) if tls.checks_clients() || self.tokens.is_some() => return Ok(()),
            Some(_) => "--token-file or --tls-client-ca",
            None if self.tokens.is_some() => "--tls-cert and --tls-key",
            None => "--tls-cert and --tls-key, with --token-file or --tls-client-ca",
        };
        Err(ConfigError(format!(
            "other machines can reach {address}, so listening there needs {lacks}; or pass --insecure, if a proxy or the network keeps strangers out"
        )))
    }

    /// Checks the limits, and starts the workers.
    pub(crate) fn start_engine(&self) -> Result<Engine, ConfigError> {
        self.check()?;
        let Self { workers, max_request_bytes, memory_budget_bytes, .. } = *self;
        let max_job_time = self.max_job_time.min(LONGEST_TIME);
        let limits = Limits { workers, max_request_bytes, memory_budget_bytes, max_job_time };
        Engine::new(limits).map_err(|cause| {
            ConfigError(format!("cannot start {} --workers: {cause}", self.workers))
        })
    }

    /// The default, with the most memory and time that can be given.
    pub(crate) fn unlimited() -> Self {
        Self {
            memory_budget_bytes: usize::try_from(BUDGET_LIMIT - 1).unwrap_or(usize::MAX),
            max_request_bytes: LARGEST_MESSAGE,
            max_job_time: LONGEST_TIME,
            ..Self::default()
        }
    }

    fn check(&self) -> Result<(), ConfigError> {
        let [budget, request] =
            [self.memory_budget_bytes, self.max_request_bytes].map(|bytes| ByteSize(bytes as u64));
        let complaint = if !(1..=MOST_WORKERS).contains(&self.workers) {
            format!("--workers is {}, but must be 1 to {MOST_WORKERS}", self.workers)
        } else if self.memory_budget_bytes < LEAST_BUDGET || budget.0 >= BUDGET_LIMIT {
            format!("--memory-budget is {budget}, but must be at least 8 MiB and less than 4 TiB")
        } else if !(1..=LARGEST_MESSAGE).contains(&self.max_request_bytes) {
            format!("--max-request-size is {request}, but must be more than 0 and less than 2 GiB")
        } else if !(1..=u32::MAX as usize).contains(&self.max_batch_jobs) {
            format!("--max-batch-jobs is {}, but must be 1 to {}", self.max_batch_jobs, u32::MAX)
        } else if budget.0 < 2 * request.0 {
            format!(
                "--memory-budget ({budget}) must be at least twice --max-request-size ({request}), to leave room for solving"
            )
        } else if self.max_job_time.is_zero() {
            "--max-job-time must be more than 0".into()
        } else {
            return Ok(());
        };
        Err(ConfigError(complaint))
    }
}

/// Why a server cannot start. It names the flag of `gridpath serve` that is at fault.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(pub(crate) String);
