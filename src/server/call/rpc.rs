//! The four RPCs. The three that solve differ only in how they feed the engine.

use std::time::Duration;

use bytes::Bytes;
use http::HeaderMap;
use prost::Message as _;
use tokio::time::timeout;

use super::framing::{Framing, PREFIX_LEN};
use super::headers;
use super::intake::Intake;
use super::jobs::{EncodedJobs, Replies, Terms};
use super::method::Method;
use super::record::CallLog;
use super::reply::Reply;
use super::request::{Incoming, Message, Messages};
use super::results::Sender;
use crate::budget::Allowance;
use crate::engine::{Batch, Call, JobRun};
use crate::proto::{GetServerInfoRequest, ServerInfo};
use crate::schedule::{Caller, Deadline, Owner};
use crate::server::auth::Peer;
use crate::server::shared::Shared;
use crate::solve::vector_levels;
use crate::wire::CallError;

/// A `Solve` up to this size is tried on the spot, since handing it to a worker would take longer.
const LARGEST_TRIED_HERE: usize = 256;
/// Some clients send a stream's first batch only after its headers. Those must wait a moment,
/// since overload is best refused before them.
const FIRST_BATCH_WAIT: Duration = Duration::from_millis(20);

/// Answers a call of the `Solver` service that has been let in.
pub(super) async fn answer(
    headers: &HeaderMap,
    deadline: Option<Deadline>,
    incoming: &mut Incoming,
    reply: &mut Reply,
    record: &mut CallLog,
    shared: &Shared,
) -> Result<(), CallError> {
    let Shared { config, engine, .. } = shared;
    let CallLog { method, peer, tenant, jobs, failures, .. } = record;
    let owner = Owner { tenant: tenant.id, is_bulk: headers::is_bulk(headers)? };
    let caller = Caller { owner, weight: tenant.weight, deadline };
    let allowance = &engine.allowance(owner);
    let may_be_compressed = headers::sends_gzip(headers)?;
    let is_one_job = *method == Method::Solve;
    let patience = config.timeouts.admission;
    let messages =
        Messages { incoming, allowance, config, may_be_compressed, is_one_job, patience };
    reply.gzip = may_be_compressed && headers::accepts_gzip(headers);
    let terms = Terms {
        solve: shared.solve.clone(),
        metrics: tenant.metrics.clone(),
        max_job_time: config.max_job_time,
        framing: if *method == Method::SolveStream { Framing::Grouped } else { Framing::Single },
        gzip: reply.gzip,
        stops_on_error: is_one_job,
        is_one_job,
    };
    let sender = Sender::new(reply, allowance, failures, terms.framing);
    let intake = Intake { messages, engine, caller };
    let submitter = Submitter { intake, allowance, terms, jobs, headers, peer, shared };
    match method {
        Method::Solve => solve(submitter, sender).await,
        Method::SolveBatch => Box::pin(solve_batch(submitter, sender)).await,
        Method::SolveStream => Box::pin(solve_stream(submitter, sender)).await,
        _ => Box::pin(get_server_info(submitter, sender)).await,
    }
}

/// The way from a request to the engine.
struct Submitter<'a> {
    intake: Intake<'a>,
    allowance: &'a Allowance,
    terms: Terms,
    /// How many have been received.
    jobs: &'a mut u64,
    headers: &'a HeaderMap,
    peer: &'a Peer,
    shared: &'a Shared,
}

impl Submitter<'_> {
    fn open(&self) -> Call<EncodedJobs> {
        self.shared.engine.open(self.intake.caller, self.allowance.clone())
    }

    /// Takes a `Batch`. The first one sets the call's options.
    async fn submit(
        &mut self,
        call: &Call<EncodedJobs>,
        message: Message,
        is_first: bool,
    ) -> Result<(), CallError> {
        // A stream may outlive its token, or its certificate's authority.
        self.shared.access.admit(self.headers, self.peer)?;
        let (message, scan) = self.intake.scan(message).await?;
        let crate::proto::Batch { jobs: _, max_concurrency, stop_on_error } = scan.options;
        if is_first {
            self.terms.stops_on_error = stop_on_error;
            call.limit_concurrency(max_concurrency);
        }
        *self.jobs += scan.jobs as u64;
        call.submit(EncodedJobs { message, terms: self.terms.clone() }, scan.jobs);
        if call.is_refused() { Err(CallError::Shed) } else { Ok(()) }
    }

    async fn submit_later_batches(&mut self, call: &Call<EncodedJobs>) -> Result<(), CallError> {
        self.intake.messages.patience = self.shared.config.timeouts.next_message;
        while self.intake.messages.incoming.has_more().await? {
            self.intake.messages.wait_unread(call.wants_input()).await?;
            let message = self.intake.messages.next().await?;
            self.submit(call, message, false).await?;
        }
        Ok(())
    }
}

async fn solve(mut submitter: Submitter<'_>, mut sender: Sender<'_>) -> Result<(), CallError> {
    let message = submitter.intake.messages.only().await?;
    let job = EncodedJobs {
        message: submitter.intake.expand(message).await?,
        terms: submitter.terms.clone(),
    };
    *submitter.jobs = 1;
    if let Some(replies) = try_here(&job, submitter.allowance) {
        return sender.send_only(replies).await;
    }
    let call = submitter.open();
    call.submit(job, 1);
    let replies = call.next().await?.and_then(|mut all| all.pop());
    sender.send_only(replies.ok_or(CallError::Panic)?).await
}

fn try_here(job: &EncodedJobs, allowance: &Allowance) -> Option<Replies> {
    let is_tiny = job.message.bytes.len() <= LARGEST_TRIED_HERE;
    let answer = is_tiny.then(|| job.run(0, 0, &mut JobRun::without_worker(allowance)))??;
    let mut replies = Replies::default();
    job.gather(answer, &mut replies);
    job.on_delivery(&mut replies);
    Some(replies)
}

async fn solve_batch(
    mut submitter: Submitter<'_>,
    mut sender: Sender<'_>,
) -> Result<(), CallError> {
    let message = submitter.intake.messages.only().await?;
    let call = submitter.open();
    submitter.submit(&call, message, true).await?;
    call.end_input();
    sender.send_all(&call, submitter.terms.stops_on_error, None).await
}

async fn solve_stream(
    mut submitter: Submitter<'_>,
    mut sender: Sender<'_>,
) -> Result<(), CallError> {
    if timeout(FIRST_BATCH_WAIT, submitter.intake.messages.incoming.has_more()).await.is_err() {
        sender.reply.open();
    }
    let call = submitter.open();
    if submitter.intake.messages.incoming.has_more().await? {
        let message = submitter.intake.messages.next().await?;
        submitter.submit(&call, message, true).await?;
    }
    let config = &submitter.shared.config;
    let heartbeat = config.timeouts.heartbeat.min(config.max_job_time.max(Duration::from_secs(1)));
    let results = sender.send_all(&call, submitter.terms.stops_on_error, Some(heartbeat));
    // An error in the input ends the call too, but only after the jobs before it have had their results.
    let mut input = Ok(());
    let read_on = async {
        input = submitter.submit_later_batches(&call).await;
        call.end_input();
        // What the caller still sends must not pile up meanwhile.
        submitter.intake.messages.incoming.discard().await;
        std::future::pending().await
    };
    let output = tokio::select! {
        biased;
        never = read_on => never,
        output = results => output,
    };
    output.and(input)
}

async fn get_server_info(
    mut submitter: Submitter<'_>,
    sender: Sender<'_>,
) -> Result<(), CallError> {
    submitter.intake.messages.only().await?;
    // There is nothing to decode for as long as this pattern compiles.
    let GetServerInfoRequest {} = GetServerInfoRequest::default();
    let config = &submitter.shared.config;
    let load = submitter.shared.engine.load();
    let info = ServerInfo {
        version: env!("CARGO_PKG_VERSION").into(),
        simd: vector_levels()[0].0.into(),
        workers: config.workers as u32,
        max_request_bytes: config.max_request_bytes as u64,
        max_batch_jobs: config.max_batch_jobs as u32,
        memory_budget_bytes: config.memory_budget_bytes as u64,
        max_job_time: Some(config.max_job_time.into()),
        running_jobs: load.running as u32,
        queued_jobs: load.queued as u64,
    };
    let mut message = [&[0; PREFIX_LEN][..], &info.encode_to_vec()].concat();
    Framing::set_prefix(&mut message, false);
    sender.reply.send(Bytes::from(message), None).await
}
