//! What an operator may set, and the limits that are fixed.

use std::collections::HashMap;
use std::fmt;
use std::net::IpAddr;
use std::num::NonZeroUsize;
use std::time::Duration;

use bytesize::ByteSize;

use crate::engine::{Engine, Limits};

const MOST_WORKERS: usize = 4096;
const LEAST_BUDGET: usize = 8 << 20;
const BUDGET_LIMIT: u64 = 4 << 40;
const MOST_WEIGHT: u32 = 1000;
const LONGEST_NAME: usize = 128;
/// Protobuf's own limit.
const LARGEST_MESSAGE: usize = i32::MAX as usize;
/// Longer times are no different in practice, and could overflow a clock.
pub(super) const LONGEST_TIME: Duration = Duration::from_secs(365 * 24 * 3600);

/// The settings of a [`Server`](super::Server). The defaults are those of `gridpath serve`.
#[derive(Clone)]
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
    /// Bearer tokens, one of which every call but a health check must carry. Each is a tenant of
    /// its own, named `token-N` by its place here, from 1.
    pub tokens: Option<Vec<String>>,
    /// More such tokens, with the names and weights of their tenants.
    pub named_tokens: Vec<Token>,
    pub(crate) timeouts: Timeouts,
    #[cfg(test)]
    pub(crate) gate: Option<std::sync::Arc<crate::engine::Gate>>,
}

/// A bearer token, and the tenant whose calls carry it.
#[derive(Clone)]
pub struct Token {
    pub(crate) name: String,
    pub(crate) secret: String,
    weight: Option<u32>,
}

impl Token {
    /// Tokens with the same `name` are one tenant. Both are printable ASCII without spaces.
    pub fn new(name: impl Into<String>, secret: impl Into<String>) -> Self {
        Self { name: name.into(), secret: secret.into(), weight: None }
    }

    /// The tenant's share of the workers against other busy tenants: 1 to 1000, and 1 unless set.
    #[must_use]
    pub fn with_weight(self, weight: u32) -> Self {
        Self { weight: Some(weight), ..self }
    }

    /// A token with no name, at `place` among all tokens, from 1.
    pub(crate) fn bare(place: usize, secret: impl Into<String>) -> Self {
        Self::new(format!("token-{place}"), secret)
    }

    /// Checks `tokens`, and returns each tenant's weight. No error quotes a name, since a line
    /// with its words in the wrong order has the secret there.
    pub(super) fn weights_by_name(tokens: &[Self]) -> Result<HashMap<&str, u32>, ConfigError> {
        let is_word =
            |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic());
        if tokens.is_empty() || !tokens.iter().all(|token| is_word(&token.secret)) {
            return Err(ConfigError(
                "there must be at least one token, and each must be printable ASCII without spaces"
                    .into(),
            ));
        }
        let secrets: std::collections::HashSet<_> =
            tokens.iter().map(|token| &token.secret).collect();
        let mut weights = HashMap::new();
        for (place, Self { name, weight, .. }) in (1..).zip(tokens) {
            let given = weights.entry(name.as_str()).or_insert(*weight);
            let complaint = if !is_word(name) || name.len() > LONGEST_NAME {
                format!(
                    "a name that is not 1 to {LONGEST_NAME} characters of printable ASCII without spaces"
                )
            } else if secrets.contains(name) {
                "a name that is also a token, and names are logged".into()
            } else if weight.is_some_and(|weight| !(1..=MOST_WEIGHT).contains(&weight)) {
                format!("a weight that is not 1 to {MOST_WEIGHT}")
            } else if weight.is_some_and(|weight| weight != *given.get_or_insert(weight)) {
                "another weight than an earlier token with the same name".into()
            } else {
                continue;
            };
            return Err(ConfigError(format!("token {place} has {complaint}")));
        }
        Ok(weights.into_iter().map(|(name, weight)| (name, weight.unwrap_or(1))).collect())
    }
}

/// Leaves out the secret.
impl fmt::Debug for Token {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, weight, secret: _ } = self;
        formatter
            .debug_struct("Token")
            .field("name", name)
            .field("weight", weight)
            .finish_non_exhaustive()
    }
}

/// A server's TLS identity, in PEM.
#[derive(Clone)]
pub struct Tls {
    pub(super) certificates: Vec<u8>,
    pub(super) key: Vec<u8>,
    pub(super) client_ca: Option<Vec<u8>>,
}

impl Tls {
    /// A certificate chain and its private key.
    pub fn new(certificates: impl Into<Vec<u8>>, key: impl Into<Vec<u8>>) -> Self {
        Self { certificates: certificates.into(), key: key.into(), client_ca: None }
    }

    /// Lets in only the callers whose certificate one of these authorities has signed.
    #[must_use]
    pub fn with_client_ca(self, certificates: impl Into<Vec<u8>>) -> Self {
        Self { client_ca: Some(certificates.into()), ..self }
    }
}

/// How long the server waits for things. Only tests change it.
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
            drain_timeout: Duration::from_secs(25),
            tls: None,
            tokens: None,
            named_tokens: Vec::new(),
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
            #[cfg(test)]
            gate: None,
        }
    }
}

impl Config {
    /// `None` if calls need no token.
    pub(super) fn all_tokens(&self) -> Option<Vec<Token>> {
        let bare = (1..)
            .zip(self.tokens.iter().flatten())
            .map(|(place, secret)| Token::bare(place, secret));
        let needs_one = self.tokens.is_some() || !self.named_tokens.is_empty();
        needs_one.then(|| bare.chain(self.named_tokens.iter().cloned()).collect())
    }

    /// Whether strangers could call a server that listens at `address`.
    pub(super) fn is_open_at(&self, address: IpAddr) -> bool {
        let checks_certificates = self.tls.as_ref().is_some_and(|tls| tls.client_ca.is_some());
        !address.to_canonical().is_loopback() && self.all_tokens().is_none() && !checks_certificates
    }

    /// Checks the limits, and starts the workers.
    pub(crate) fn start_engine(&self) -> Result<Engine, ConfigError> {
        self.check()?;
        Engine::new(self.limits()).map_err(|cause| {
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

    fn limits(&self) -> Limits {
        Limits {
            workers: self.workers,
            max_request_bytes: self.max_request_bytes,
            max_batch_jobs: self.max_batch_jobs,
            memory_budget_bytes: self.memory_budget_bytes,
            max_job_time: self.max_job_time,
            #[cfg(test)]
            gate: self.gate.clone(),
        }
    }

    fn check(&self) -> Result<(), ConfigError> {
        let [budget, request] =
            [self.memory_budget_bytes, self.max_request_bytes].map(|bytes| ByteSize(bytes as u64));
        let complaint = if !(1..=MOST_WORKERS).contains(&self.workers) {
            format!("--workers is {}, but must be 1 to {MOST_WORKERS}", self.workers)
        } else if !(1..=LARGEST_MESSAGE).contains(&self.max_request_bytes) {
            format!("--max-request-size is {request}, but must be more than 0 and less than 2 GiB")
        } else if !(1..=u32::MAX as usize).contains(&self.max_batch_jobs) {
            format!("--max-batch-jobs is {}, but must be 1 to {}", self.max_batch_jobs, u32::MAX)
        } else if self.memory_budget_bytes < LEAST_BUDGET || budget.0 >= BUDGET_LIMIT {
            format!("--memory-budget is {budget}, but must be at least 8 MiB and less than 4 TiB")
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

/// Leaves out the secrets.
impl fmt::Debug for Config {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Config")
            .field("workers", &self.workers)
            .field("max_request_bytes", &self.max_request_bytes)
            .field("max_batch_jobs", &self.max_batch_jobs)
            .field("memory_budget_bytes", &self.memory_budget_bytes)
            .field("max_job_time", &self.max_job_time)
            .field("drain_timeout", &self.drain_timeout)
            .finish_non_exhaustive()
    }
}

/// Why a server cannot start. It names the flag of `gridpath serve` that is at fault.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(pub(super) String);
