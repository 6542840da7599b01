//! Sees one lot of jobs through to its results, in as many calls as that takes.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::OwnedSemaphorePermit;
use tokio::time::Instant;
use tonic::Status;

use super::encoded::{self, EncodedJob};
use super::limits::ServerLimits;
use super::progress::Progress;
use super::remedy::{Remedy, explain, refusal, remedy};
use super::replicas::{Picked, Replicas};
use crate::proto::{ErrorCode, JobError, JobResult, Results};
use crate::stream::{Error, Options, Tally};

const FIRST_BACKOFF: Duration = Duration::from_millis(25);
const LONGEST_BACKOFF: Duration = Duration::from_secs(2);
/// Bytes a second on the slowest link that should not be taken for a hung call.
const SLOW_LINK: usize = 64 << 10;
/// A slow link can make every replica look frozen, so a lot leaves only so many of them.
const MOST_TAKEOVERS: usize = 3;
const DEFAULT_RESULT_BYTES: u32 = 4 << 20;
/// Enough for the `Results` around a result of the largest size.
const ENVELOPE_BYTES: usize = 1024;

/// What the deliveries of one stream share.
pub(super) struct Dispatch {
    pub replicas: Replicas,
    pub limits: ServerLimits,
    pub options: Options,
    pub deadline: Option<Instant>,
    pub progress: Progress,
    pub tally: Arc<Tally>,
}

pub(super) struct Delivery {
    /// The open call carries the first of these. One that is answered leaves a hole until it ends.
    jobs: Vec<Option<EncodedJob>>,
    waiting: usize,
    takeovers: usize,
    /// This lot's share of `max_concurrency`. None at all sets no limit.
    slots: OwnedSemaphorePermit,
}

impl Delivery {
    pub fn new(jobs: Vec<EncodedJob>, slots: OwnedSemaphorePermit) -> Self {
        Self {
            waiting: jobs.len(),
            jobs: jobs.into_iter().map(Some).collect(),
            takeovers: 0,
            slots,
        }
    }

    pub async fn run(mut self, dispatch: &Dispatch) {
        if let Err(error) = self.deliver(dispatch).await {
            dispatch.tally.end(error);
        }
    }

    async fn deliver(&mut self, dispatch: &Dispatch) -> Result<(), Error> {
        let mut jobs_per_call = self.jobs.len();
        let mut backoff = FIRST_BACKOFF;
        let mut delay = Duration::ZERO;
        while self.waiting > 0 {
            self.jobs.retain(Option::is_some);
            let _open = dispatch.progress.begin_call(std::mem::take(&mut delay)).await?;
            let sent = jobs_per_call.min(self.jobs.len());
            let ending = self.call_until_silent(dispatch, sent).await;

            let missing = self.jobs[..sent].iter().flatten().count();
            if missing < sent {
                backoff = FIRST_BACKOFF;
            }
            if missing == 0 {
                jobs_per_call = sent * 2;
                continue;
            }
            let status = ending
                .err()
                .unwrap_or_else(|| Status::unknown("a call ended with results missing"));
            match remedy(&status) {
                Remedy::Retry { hint } => {
                    tracing::debug!(jobs = missing, cause = ?explain(&status), "resubmitting");
                    dispatch.progress.note_break(explain(&status));
                    // Jitter keeps the calls that broke together from coming back together.
                    delay = backoff.max(hint.unwrap_or_default());
                    delay = delay.saturating_add(backoff.mul_f64(fastrand::f64()));
                    backoff = (backoff * 2).min(LONGEST_BACKOFF);
                }
                Remedy::Split if sent > 1 => jobs_per_call = sent / 2,
                // The job is too large by itself, so no retry can help.
                Remedy::Split => {
                    let index = self.jobs[0].take().expect("it is missing").index;
                    let code = ErrorCode::ResourceExhausted.into();
                    dispatch.tally.fail(index, JobError { code, message: status.message().into() });
                    self.count_answers(1, dispatch);
                }
                Remedy::GiveUp => return Err(refusal(&status)),
            }
        }
        Ok(())
    }

    /// Pings reach no further than a proxy, so a replica that hangs behind one looks alive. It is
    /// given away by its silence, since a live one sends empty messages while its jobs are slow.
    async fn call_until_silent(&mut self, dispatch: &Dispatch, sent: usize) -> Result<(), Status> {
        let bytes: usize = self.jobs[..sent].iter().flatten().map(EncodedJob::len).sum();
        let upload = Duration::from_secs((bytes / SLOW_LINK) as u64);
        let allowance = dispatch.limits.job_time.saturating_mul(2).saturating_add(upload);
        let replica = dispatch.replicas.pick();
        let may_leave = self.takeovers < MOST_TAKEOVERS;
        let ending = tokio::select! {
            biased;
            ending = self.call(dispatch, &replica, sent) => ending,
            () = dispatch.replicas.until_replaceable(&replica), if may_leave => {
                self.takeovers += 1;
                Err(Status::unavailable("the server has frozen"))
            }
            () = dispatch.progress.silence(allowance) => {
                Err(Status::deadline_exceeded("the server was silent for longer than a job may take"))
            }
        };
        match ending.as_ref().err().map(remedy) {
            Some(Remedy::Retry { hint }) => replica.avoid(hint),
            None => replica.trust(),
            Some(Remedy::Split | Remedy::GiveUp) => {}
        }
        ending
    }

    /// `stop_on_error` stays off on the wire, so that a call's status is never one job's error.
    /// Results are read as they come, however slow their reader is: a server cuts off a reader that
    /// stalls, and h2 ends a connection that buffers many small frames.
    async fn call(
        &mut self,
        dispatch: &Dispatch,
        replica: &Picked<'_>,
        sent: usize,
    ) -> Result<(), Status> {
        let jobs: Vec<_> = self.jobs[..sent].iter().flatten().collect();
        let largest =
            jobs.iter().map(|job| job.max_result_bytes).fold(DEFAULT_RESULT_BYTES, u32::max);
        let max_reply_bytes = (largest as usize).saturating_add(ENVELOPE_BYTES);
        let batch = encoded::batch(&jobs, self.slots.num_permits() as u32);
        let path = "/gridpath.v1.Solver/SolveStream";
        let call =
            replica.connection().call::<Results>(path, batch, max_reply_bytes, dispatch.headers());
        let mut replies = call.await?;
        while let Some(Results { mut results }) = replies.message().await? {
            dispatch.progress.note_message();
            replica.note_message();
            results.retain_mut(|result| self.claim(result, sent));
            let count = results.len();
            dispatch.tally.post(results);
            self.count_answers(count, dispatch);
        }
        Ok(())
    }

    /// Gives a result its job's own index. False if it answers no waiting job of the first `sent`.
    fn claim(&mut self, result: &mut JobResult, sent: usize) -> bool {
        let position = result.index.and_then(|index| usize::try_from(index).ok());
        let job = position.and_then(|position| self.jobs[..sent].get_mut(position)?.take());
        result.index = job.map(|job| job.index);
        result.index.is_some()
    }

    fn count_answers(&mut self, count: usize, dispatch: &Dispatch) {
        if count > 0 {
            self.waiting -= count;
            dispatch.progress.note_result();
            drop(self.slots.split(self.slots.num_permits().saturating_sub(self.waiting)));
        }
    }
}

impl Dispatch {
    fn headers(&self) -> http::HeaderMap {
        let mut request = tonic::Request::new(());
        if let Some(deadline) = self.deadline {
            request.set_timeout(deadline.saturating_duration_since(Instant::now()));
        }
        let mut headers = request.into_parts().0.into_headers();
        if self.options.bulk {
            headers.insert("gridpath-priority", http::HeaderValue::from_static("bulk"));
        }
        headers
    }
}
