//! Sees one lot of jobs through to its results, in as many calls as that takes.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::OwnedSemaphorePermit;
use tonic::Status;

use super::call::{self, Remedy};
use super::connection::Connection;
use super::encoded::EncodedJob;
use super::error::{Error, explain};
use super::limits::Limits;
use super::progress::Progress;
use super::replicas::Replicas;
use super::results_channel::{InFlight, ResultSender};
use crate::proto::{ErrorCode, JobError, JobResult, job_result::Outcome};
use crate::wire::JobTooLarge;

const FIRST_BACKOFF: Duration = Duration::from_millis(25);
const LONGEST_BACKOFF: Duration = Duration::from_secs(2);
/// Bytes a second on the slowest link that should not be taken for a hung call.
const SLOW_LINK: usize = 64 << 10;

/// What the deliveries of one `Client::solve` share.
pub(super) struct RunState {
    pub(super) replicas: Replicas,
    pub(super) limits: Limits,
    pub(super) is_bulk: bool,
    pub(super) progress: Progress,
    pub(super) sender: ResultSender,
}

pub(super) struct Delivery {
    run: Arc<RunState>,
    /// The open call carries the first of these. Answered jobs stay in place until it ends.
    jobs: Vec<EncodedJob>,
    answered: Vec<bool>,
    waiting: usize,
    permits: Arc<InFlight>,
    /// This lot's share of `max_concurrency`, if there is one.
    slots: Option<OwnedSemaphorePermit>,
}

impl Delivery {
    pub(super) fn new(
        run: Arc<RunState>,
        jobs: Vec<EncodedJob>,
        permits: InFlight,
        slots: Option<OwnedSemaphorePermit>,
    ) -> Self {
        let waiting = jobs.len();
        Self {
            run,
            jobs,
            answered: vec![false; waiting],
            waiting,
            permits: Arc::new(permits),
            slots,
        }
    }

    /// Returns the jobs left unanswered, of which there are none unless the run ended early.
    pub(super) async fn run(mut self) -> Vec<EncodedJob> {
        let run = Arc::clone(&self.run);
        if let Some(Err(error)) = run.sender.until_ended(self.deliver(&run)).await {
            run.sender.end(error);
        }
        self.forget_answered();
        self.jobs
    }

    async fn deliver(&mut self, run: &RunState) -> Result<(), Error> {
        let limit = run.limits.request_bytes;
        if let [job] = &self.jobs[..]
            && job.len() > limit
        {
            self.fail_first(JobTooLarge { bytes: job.len(), limit }.to_string());
            return Ok(());
        }

        let mut jobs_per_call = self.jobs.len();
        let mut backoff = FIRST_BACKOFF;
        let mut delay = Duration::ZERO;
        while self.waiting > 0 {
            self.forget_answered();
            let _open = run.progress.begin_call(std::mem::take(&mut delay)).await?;
            let sent = jobs_per_call.min(self.jobs.len());
            let ending = self.call_until_silent(run, sent).await;

            let missing = self.answered[..sent].iter().filter(|answered| !**answered).count();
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
            match call::remedy(&status) {
                Remedy::Retry { hint } => {
                    tracing::debug!(jobs = missing, cause = ?explain(&status), "resubmitting");
                    run.progress.note_break(explain(&status));
                    // Jitter keeps the calls that broke together from coming back together.
                    delay = backoff.max(hint.unwrap_or_default());
                    delay = delay.saturating_add(backoff.mul_f64(fastrand::f64()));
                    backoff = (backoff * 2).min(LONGEST_BACKOFF);
                }
                Remedy::Split if sent > 1 => jobs_per_call = sent / 2,
                Remedy::Split => self.fail_first(status.message().to_owned()),
                Remedy::GiveUp => return Err(Error::refused(&status)),
            }
        }
        Ok(())
    }

    /// Pings reach no further than a proxy, so a replica that hangs behind one looks alive. It is
    /// given away by its silence, since a live one sends empty messages while its jobs are slow.
    async fn call_until_silent(&mut self, run: &RunState, sent: usize) -> Result<(), Status> {
        let bytes: usize = self.jobs[..sent].iter().map(EncodedJob::len).sum();
        let upload = Duration::from_secs((bytes / SLOW_LINK) as u64);
        let allowance = run.limits.job_time.saturating_mul(2).saturating_add(upload);
        let replica = run.replicas.pick();
        let ending = tokio::select! {
            biased;
            ending = self.call(run, replica.connection(), sent) => ending,
            () = run.progress.silence(allowance) => {
                Err(Status::deadline_exceeded("the server was silent for longer than a job may take"))
            }
        };
        match ending.as_ref().err().map(call::remedy) {
            Some(Remedy::Retry { hint }) => replica.avoid(hint),
            None => replica.trust(),
            Some(Remedy::Split | Remedy::GiveUp) => {}
        }
        ending
    }

    async fn call(
        &mut self,
        run: &RunState,
        connection: &Connection,
        sent: usize,
    ) -> Result<(), Status> {
        let slots = self.slots.as_ref().map_or(0, |slots| slots.num_permits() as u32);
        let mut replies = call::open(connection, &self.jobs[..sent], slots, run.is_bulk).await?;
        while let Some(reply) = replies.message().await? {
            run.progress.note_message();
            self.accept(reply.results, sent);
        }
        Ok(())
    }

    /// Passes results on under their jobs' own indices. One that answers no waiting job among the
    /// first `sent` is dropped, so whatever a server sends, no job is answered twice.
    fn accept(&mut self, mut results: Vec<JobResult>, sent: usize) {
        let mut positions = Vec::with_capacity(results.len());
        results.retain_mut(|result| {
            let position = result.index.and_then(|index| usize::try_from(index).ok());
            let Some(position) = position.filter(|&at| at < sent && !self.answered[at]) else {
                return false;
            };
            self.answered[position] = true;
            positions.push(position);
            result.index = Some(self.jobs[position].index);
            true
        });
        let posted = self.run.sender.post(results, &self.permits);
        for &withheld in &positions[posted..] {
            self.answered[withheld] = false;
        }
        if posted > 0 {
            self.waiting -= posted;
            self.run.progress.note_result();
        }
        if let Some(slots) = &mut self.slots {
            drop(slots.split(slots.num_permits().saturating_sub(self.waiting)));
        }
    }

    /// Answers the first job on the server's behalf: it is too large, and no retry can help.
    fn fail_first(&mut self, message: String) {
        let error = JobError { code: ErrorCode::ResourceExhausted.into(), message };
        let result = JobResult {
            id: self.jobs[0].id(),
            index: Some(0),
            outcome: Some(Outcome::Error(error)),
            ..Default::default()
        };
        self.accept(vec![result], 1);
    }

    fn forget_answered(&mut self) {
        let mut answered = self.answered.drain(..);
        self.jobs.retain(|_| answered.next() == Some(false));
        drop(answered);
        self.answered.resize(self.jobs.len(), false);
    }
}
