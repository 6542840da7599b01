//! The server's limits, and the sizes of calls that follow from them.

use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::time::{Instant, sleep, timeout_at};
use tonic::Status;

use super::connection::Connection;
use super::remedy::{Remedy, refusal, remedy};
use super::replicas::Replicas;
use crate::proto::ServerInfo;
use crate::stream::{Error, ErrorKind, ReadAhead};

/// Long enough for a server that was started a moment ago, or a balancer that is switching over.
const KEEP_ASKING: Duration = Duration::from_secs(2);
const ASK_TIMEOUT: Duration = Duration::from_secs(5);

/// How long the other replicas have to answer, once one has.
const STRAGGLER_WAIT: Duration = Duration::from_millis(500);

const CALL_JOBS: usize = 4096;
const CALL_BYTES: usize = 1 << 20;
const HELD_BYTES: usize = 256 << 20;
const FEWEST_CALLS: usize = 32;
const MOST_CALLS: usize = 512;
/// A batch's `max_concurrency` field, which travels in the same message as its jobs.
const OPTIONS_BYTES: usize = 6;

#[derive(Clone, Copy, Debug)]
pub(super) struct ServerLimits {
    workers: usize,
    batch_jobs: usize,
    memory_budget: usize,
    pub(super) request_bytes: usize,
    pub(super) job_time: Duration,
}

impl ServerLimits {
    /// The limits that suit all the replicas that answer.
    pub(super) async fn ask_all(replicas: &Replicas) -> Result<Self, Error> {
        let mut answers: FuturesUnordered<_> = replicas.connections().map(Self::ask).collect();
        let mut limits = None::<Self>;
        let mut complaints = Vec::new();
        let mut deadline = Instant::now() + 2 * ASK_TIMEOUT;
        while let Ok(Some(answer)) = timeout_at(deadline, answers.next()).await {
            match answer {
                Ok(answer) => {
                    limits = Some(limits.map_or(answer, |limits| limits.together_with(answer)));
                    deadline = deadline.min(Instant::now() + STRAGGLER_WAIT);
                }
                Err(error) if error.kind() == ErrorKind::Unreachable => {
                    complaints.push(error.to_string())
                }
                Err(error) => return Err(error),
            }
        }
        limits.ok_or_else(|| Error::new(ErrorKind::Unreachable, complaints.join("; ")))
    }

    fn together_with(self, other: Self) -> Self {
        Self {
            workers: self.workers + other.workers,
            batch_jobs: self.batch_jobs.min(other.batch_jobs),
            memory_budget: self.memory_budget.min(other.memory_budget),
            request_bytes: self.request_bytes.min(other.request_bytes),
            job_time: self.job_time.max(other.job_time),
        }
    }

    /// The first call of a connection, so it also finds out whether anybody is there.
    async fn ask(connection: &Connection) -> Result<Self, Error> {
        let start = Instant::now();
        loop {
            let status = match server_info(connection, start).await {
                Ok(info) => return Ok(Self::from(info)),
                Err(status) => status,
            };
            match remedy(&status) {
                Remedy::Retry { .. } if start.elapsed() < KEEP_ASKING => {
                    sleep(KEEP_ASKING / 10).await
                }
                // A server that is too busy to say is there all the same.
                Remedy::Retry { hint: Some(_) } => return Ok(Self::from(ServerInfo::default())),
                Remedy::Retry { hint: None } => return Err(connection.unreachable(&status)),
                Remedy::Split | Remedy::GiveUp => return Err(refusal(&status)),
            }
        }
    }

    /// The most jobs in one call.
    pub(super) fn call_jobs(&self) -> usize {
        self.batch_jobs.min(CALL_JOBS)
    }

    /// The most bytes of jobs that share a call.
    pub(super) fn call_bytes(&self) -> usize {
        self.request_bytes.saturating_sub(OPTIONS_BYTES).min(CALL_BYTES)
    }

    /// The most calls that are open at once.
    pub(super) fn calls(&self, max_concurrency: u32) -> usize {
        self.workers.saturating_mul(2).max(max_concurrency as usize).clamp(FEWEST_CALLS, MOST_CALLS)
    }

    /// More bytes than half a server's budget would only be refused as overload.
    pub(super) fn read_ahead(&self, max_concurrency: u32) -> ReadAhead {
        ReadAhead {
            most_jobs: self.calls(max_concurrency) * self.call_jobs(),
            most_bytes: (self.memory_budget / 2).clamp(CALL_BYTES, HELD_BYTES),
            least_jobs: 3,
            largest_job: self.request_bytes,
        }
    }
}

impl From<ServerInfo> for ServerLimits {
    /// A limit that is not stated is found out by the calls that it refuses.
    fn from(info: ServerInfo) -> Self {
        // A message's length prefix has 32 bits.
        let stated = |limit| match u32::try_from(limit) {
            Ok(0) | Err(_) => u32::MAX as usize,
            Ok(limit) => limit as usize,
        };
        let job_seconds = info.max_job_time.and_then(|time| u64::try_from(time.seconds).ok());
        Self {
            workers: info.workers as usize,
            batch_jobs: stated(u64::from(info.max_batch_jobs)),
            memory_budget: stated(info.memory_budget_bytes),
            request_bytes: stated(info.max_request_bytes),
            job_time: job_seconds.map_or(Duration::MAX, |whole| Duration::from_secs(whole + 1)),
        }
    }
}

/// `start` is when the caller first asked.
pub(super) async fn server_info(
    connection: &Connection,
    start: Instant,
) -> Result<ServerInfo, Status> {
    let ask = async {
        let mut replies =
            connection.call_without_fields("/gridpath.v1.Solver/GetServerInfo").await?;
        let info = replies.message().await?;
        replies.trailers().await?;
        info.ok_or_else(|| Status::unknown("the server's reply was empty"))
    };
    let silence = |_| Status::unavailable(format!("no answer in {ASK_TIMEOUT:?}"));
    timeout_at(start + ASK_TIMEOUT, ask).await.map_err(silence)?
}
