//! The four RPCs. The three that solve differ only in how they feed the engine.

use std::time::Duration;

use bytes::Bytes;
use http::HeaderMap;
use prost::Message as _;
use tokio::time::timeout;

use super::config::Timeouts;
use super::headers;
use super::record::Record;
use super::reply::Reply;
use super::request::{Incoming, Messages};
use super::shared::Shared;
use crate::engine::{Call, CallOptions, Memory, Mode, Output};
use crate::proto::{GetServerInfoRequest, ServerInfo};
use crate::schedule::Deadline;
use crate::solve::vector_levels;
use crate::wire::{CallError, Framing, PREFIX_LEN};

/// Some clients send a stream's first batch only after its headers. Those must wait a moment,
/// since overload is best refused before them.
const FIRST_BATCH_WAIT: Duration = Duration::from_millis(20);

/// A call that has been let in.
pub(super) struct Rpc<'a> {
    pub headers: &'a HeaderMap,
    pub deadline: Option<Deadline>,
    pub incoming: &'a mut Incoming,
    pub reply: &'a mut Reply,
    pub record: &'a mut Record,
    pub shared: &'a Shared,
}

impl<'a> Rpc<'a> {
    pub async fn solve(self) -> Result<(), CallError> {
        let timeouts = self.shared.config.timeouts;
        let (call, mut messages, reply) = self.open(Mode::Unary)?;
        call.submit_job(messages.only().await?, timeouts.admission).await?;
        call.end_input(Ok(()));
        send_results(call, reply, None).await
    }

    pub async fn solve_batch(self) -> Result<(), CallError> {
        let timeouts = self.shared.config.timeouts;
        let (call, mut messages, reply) = self.open(Mode::Batch)?;
        call.submit_batch(messages.only().await?, timeouts.admission).await?;
        call.check_admitted()?;
        call.end_input(Ok(()));
        reply.open();
        send_results(call, reply, None).await
    }

    pub async fn solve_stream(self) -> Result<(), CallError> {
        let (timeouts, max_job_time) =
            (self.shared.config.timeouts, self.shared.config.max_job_time);
        let (call, mut messages, reply) = self.open(Mode::Stream)?;
        if timeout(FIRST_BATCH_WAIT, messages.incoming.has_more()).await.is_err() {
            reply.open();
        }
        if messages.incoming.has_more().await? {
            call.submit_batch(messages.next(timeouts.admission).await?, timeouts.admission).await?;
            call.check_admitted()?;
        }
        reply.open();
        let feed = async {
            call.end_input(submit_later_batches(call, &mut messages, timeouts).await);
            // After an error, what the caller still sends must not pile up meanwhile.
            messages.incoming.discard().await;
            std::future::pending().await
        };
        let heartbeat = timeouts.heartbeat.min(max_job_time.max(Duration::from_secs(1)));
        tokio::select! {
            biased;
            never = feed => never,
            outcome = send_results(call, reply, Some(heartbeat)) => outcome,
        }
    }

    pub async fn get_server_info(self) -> Result<(), CallError> {
        let (config, engine) = (&self.shared.config, &self.shared.engine);
        let memory = engine.memory(&self.record.tenant.in_engine, false);
        let gzip = headers::sends_gzip(self.headers)?;
        Messages::new(self.incoming, &memory, config.timeouts, gzip, false).only().await?;
        // There is nothing to decode for as long as this pattern compiles.
        let GetServerInfoRequest {} = GetServerInfoRequest::default();
        let load = engine.load();
        let info = ServerInfo {
            version: env!("CARGO_PKG_VERSION").into(),
            simd: simd_name().into(),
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
        self.reply.send(message.into(), None).await
    }

    fn open(self, mode: Mode) -> Result<(&'a Call, Messages<'a>, &'a mut Reply), CallError> {
        let Self { headers, deadline, incoming, reply, record, shared } = self;
        let sends_gzip = headers::sends_gzip(headers)?;
        reply.gzip = sends_gzip && headers::accepts_gzip(headers);
        let options =
            CallOptions { mode, gzip: reply.gzip, is_bulk: headers::is_bulk(headers), deadline };
        let call = &*record.jobs.insert(shared.engine.open(&record.tenant.in_engine, options));
        let (timeouts, is_one_job) = (shared.config.timeouts, mode == Mode::Unary);
        Ok((call, Messages::new(incoming, call.memory(), timeouts, sends_gzip, is_one_job), reply))
    }
}

async fn submit_later_batches(
    call: &Call,
    messages: &mut Messages<'_>,
    timeouts: Timeouts,
) -> Result<(), CallError> {
    while messages.incoming.has_more().await? {
        call.wants_input().await?;
        call.submit_batch(messages.next(timeouts.next_message).await?, timeouts.next_message)
            .await?;
    }
    Ok(())
}

/// Jobs that share the workers can all take long. With a `heartbeat`, an empty message at that
/// interval tells the caller, and any proxy, that the call is alive.
async fn send_results(
    call: &Call,
    reply: &mut Reply,
    heartbeat: Option<Duration>,
) -> Result<(), CallError> {
    let memory: Option<&Memory> = Some(call.memory());
    loop {
        match call.next(heartbeat).await? {
            Output::Chunk(mut chunk) => {
                let bytes = std::mem::take(&mut chunk.bytes);
                let len = bytes.len();
                reply.send(bytes.into(), memory).await?;
                drop(chunk);
                call.sent(len);
            }
            Output::Heartbeat => reply.offer(Bytes::from_static(&[0; PREFIX_LEN])),
            Output::CaughtUp => {
                reply.flush(memory).await?;
                call.release_memory();
            }
            Output::End => return Ok(()),
        }
    }
}

pub(super) fn simd_name() -> &'static str {
    vector_levels()[0].0
}
