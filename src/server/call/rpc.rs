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
use super::request::{Incoming, Messages};
use super::results::Sender;
use crate::budget::Allowance;
use crate::engine::{Batch, JobRun};
use crate::proto::{GetServerInfoRequest, ServerInfo};
use crate::schedule::{Caller, Deadline, Owner};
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
    let intake = Intake { messages, caller, terms, jobs, headers, peer, shared };
    match method {
        Method::Solve => solve(intake, sender).await,
        Method::SolveBatch => Box::pin(solve_batch(intake, sender)).await,
        Method::SolveStream => Box::pin(solve_stream(intake, sender)).await,
        _ => Box::pin(get_server_info(intake, sender)).await,
    }
}

async fn solve(mut intake: Intake<'_>, mut sender: Sender<'_>) -> Result<(), CallError> {
    let job = intake.only_job().await?;
    if let Some(replies) = try_here(&job, intake.messages.allowance) {
        return sender.send_only(replies).await;
    }
    let call = intake.open_call();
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

async fn solve_batch(mut intake: Intake<'_>, mut sender: Sender<'_>) -> Result<(), CallError> {
    let message = intake.messages.only().await?;
    let call = intake.open_call();
    intake.submit(&call, message, true).await?;
    call.end_input();
    sender.send_all(&call, intake.terms.stops_on_error, None).await
}

async fn solve_stream(mut intake: Intake<'_>, mut sender: Sender<'_>) -> Result<(), CallError> {
    if timeout(FIRST_BATCH_WAIT, intake.messages.incoming.has_more()).await.is_err() {
        sender.reply.open();
    }
    let call = intake.open_call();
    if intake.messages.incoming.has_more().await? {
        let message = intake.messages.next().await?;
        intake.submit(&call, message, true).await?;
    }
    let config = &intake.shared.config;
    let heartbeat = config.timeouts.heartbeat.min(config.max_job_time.max(Duration::from_secs(1)));
    let results = sender.send_all(&call, intake.terms.stops_on_error, Some(heartbeat));
    // An error in the input ends the call too, but only after the jobs before it have had their results.
    let mut input = Ok(());
    let read_on = async {
        input = intake.submit_later_batches(&call).await;
        call.end_input();
        // What the caller still sends must not pile up meanwhile.
        intake.messages.incoming.discard().await;
        std::future::pending().await
    };
    let output = tokio::select! {
        biased;
        never = read_on => never,
        output = results => output,
    };
    output.and(input)
}

async fn get_server_info(mut intake: Intake<'_>, sender: Sender<'_>) -> Result<(), CallError> {
    intake.messages.only().await?;
    // There is nothing to decode for as long as this pattern compiles.
    let GetServerInfoRequest {} = GetServerInfoRequest::default();
    let config = &intake.shared.config;
    let load = intake.shared.engine.load();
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
