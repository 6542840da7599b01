//! The four RPCs. The three that solve are one pipeline, fed in different ways.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use h2::RecvStream;
use http::Request;
use prost::Message as _;
use tokio::time::{sleep, timeout};

use super::call::{Method, Tally};
use super::pipeline::{OnError, Pipeline};
use super::reply::Reply;
use super::request::{Incoming, Message};
use super::{Shared, gzip};
use crate::checkpoint::{Meter, unwatched};
use crate::proto::ServerInfo;
use crate::schedule::{Purpose, Queue};
use crate::solve::vector_levels;
use crate::wire::{Batch, CallError, Framing, PREFIX_LEN};

/// A batch up to this size is scanned on the spot. That is quicker than handing it to a worker.
const LARGEST_SCANNED_HERE: usize = 16 << 10;
/// Some clients send a stream's first batch only after its headers. Those must wait a moment,
/// since overload is best refused before them.
const FIRST_BATCH_WAIT: Duration = Duration::from_millis(20);

pub(super) async fn solve(
    method: Method,
    request: Request<RecvStream>,
    reply: &mut Reply,
    tally: &mut Tally,
    shared: &Shared,
) -> Result<(), CallError> {
    let resources = &shared.resources;
    let mut incoming = Incoming::new(request, resources)?;
    reply.gzip = incoming.wants_gzip;
    let framing = if method == Method::SolveStream { Framing::Grouped } else { Framing::Single };
    let pipeline = Arc::new(Pipeline::new(resources.clone(), framing, incoming.wants_gzip));
    let call = Call { queue: shared.scheduler.open(pipeline.clone()), pipeline };
    let _tally = TallyOnDrop(&call.pipeline, tally);

    if method == Method::Solve {
        *call.pipeline.on_error.lock() = OnError::Fail;
        let job = reply
            .unless_hung_up(async { call.expand(incoming.only_message().await?).await })
            .await?;
        call.pipeline.submit(&call.queue, |inbox| inbox.push_job(job));
        return call.send_results(reply, async { Ok(()) }).await;
    }

    let (admission, patience) = (&resources.admission, resources.config.patience);
    let outbox_room = || admission.reserve(admission.outbox_bytes, patience.admission);
    if method == Method::SolveBatch {
        let _outbox_room = reply.unless_hung_up(outbox_room()).await?;
        reply
            .unless_hung_up(async { call.take_batch(incoming.only_message().await?, true).await })
            .await?;
        reply.open()?;
        return call.send_results(reply, async { Ok(()) }).await;
    }

    if timeout(FIRST_BATCH_WAIT, incoming.has_more()).await.is_err() {
        reply.open()?;
    }
    let mut room = None;
    if incoming.has_more().await? {
        let first_batch = async {
            room = Some(outbox_room().await?);
            call.take_batch(incoming.message(patience.admission).await?, true).await
        };
        reply.unless_hung_up(first_batch).await?;
    }
    reply.open()?;
    let later_batches = async {
        // Once this fails, what the caller still sends is dropped rather than buffered.
        let mut incoming = incoming;
        loop {
            // A silent stream gives back the room for its results.
            while room.is_some()
                && timeout(patience.contended_upload, incoming.has_more()).await.is_err()
            {
                room.take_if(|_| call.pipeline.is_drained());
            }
            if !incoming.has_more().await? {
                return Ok(());
            }
            admission.seated(call.pipeline.wants_input()).await?;
            if room.is_none() {
                room = Some(outbox_room().await?);
            }
            call.take_batch(incoming.message(patience.next_message).await?, false).await?;
        }
    };
    call.send_results(reply, later_batches).await
}

/// Dropping it cancels its jobs.
struct Call {
    queue: Queue<Pipeline>,
    pipeline: Arc<Pipeline>,
}

impl Call {
    async fn expand(&self, mut message: Message) -> Result<Message, CallError> {
        if !message.compressed {
            return Ok(message);
        }
        let resources = &self.pipeline.resources;
        let (bytes, limit) =
            (gzip::stated_size(&message.bytes), resources.config.max_request_bytes);
        if bytes > limit {
            return Err(CallError::MessageTooLarge { bytes, limit, expanded: true });
        }
        let (admission, len) = (&resources.admission, message.bytes.len());
        let room = match message.room.split_off(bytes, len) {
            Some(room) => room,
            None if len + bytes > admission.budget.capacity(Purpose::Request) => {
                return Err(CallError::NoRoomToExpand);
            }
            None => {
                message.room.shrink_to(len);
                admission.reserve(bytes, resources.config.patience.admission).await?
            }
        };
        message.room.shrink_to(len);
        let expand = move |meter: &mut Meter| {
            // Moving the whole message here keeps its room reserved while it is in use.
            let compressed = message;
            let bytes = gzip::expand(&compressed.bytes, meter)?;
            Ok(Message { bytes, compressed: false, arrived: compressed.arrived, room })
        };
        self.pipeline.on_worker(&self.queue, expand).await
    }

    async fn take_batch(&self, message: Message, sets_options: bool) -> Result<(), CallError> {
        let message = self.expand(message).await?;
        let (most_jobs, len) = (self.pipeline.resources.config.max_batch_jobs, message.bytes.len());
        let scan =
            move |meter: &mut Meter| Ok((Batch::scan(&message.bytes, most_jobs, meter)?, message));
        let (batch, message) = if len <= LARGEST_SCANNED_HERE {
            scan(&mut Meter::new(&mut unwatched))?
        } else {
            self.pipeline.on_worker(&self.queue, scan).await?
        };
        if sets_options && batch.max_concurrency > 0 {
            self.queue.limit(batch.max_concurrency as usize);
        }
        if sets_options && batch.stop_on_error {
            *self.pipeline.on_error.lock() = OnError::Stop;
        }
        self.pipeline.submit(&self.queue, |inbox| inbox.push_batch(message, batch.jobs));
        Ok(())
    }

    /// Sends results while `feed` adds jobs. Only once it has ended and every job's result is sent
    /// does this return its outcome, so OK cannot hide a missing result.
    async fn send_results(
        &self,
        reply: &mut Reply,
        feed: impl Future<Output = Result<(), CallError>>,
    ) -> Result<(), CallError> {
        let (mut feed, mut fed) = (pin!(feed), None);
        loop {
            let chunk = self.pipeline.next_chunk()?;
            if let Some(outcome) = fed.take_if(|_| self.pipeline.is_drained()) {
                return outcome;
            }
            let has_chunk = chunk.is_some();
            let mut step = pin!(async {
                let Some(chunk) = chunk else { return self.await_results(reply).await };
                let len = chunk.len();
                reply.send(chunk).await?;
                self.pipeline.sent(&self.queue, len);
                Ok(())
            });
            tokio::select! {
                biased;
                outcome = &mut feed, if fed.is_none() => {
                    fed = Some(outcome);
                    if has_chunk {
                        step.await?;
                    }
                }
                done = &mut step => done?,
            }
        }
    }

    /// Jobs that share the workers can all take long. An empty `Results` now and then tells the
    /// caller, and any proxy, that the call is alive.
    async fn await_results(&self, reply: &mut Reply) -> Result<(), CallError> {
        let config = &self.pipeline.resources.config;
        let interval =
            config.patience.heartbeat.min(config.max_job_time.max(Duration::from_secs(1)));
        let beats = self.pipeline.framing == Framing::Grouped && !self.pipeline.is_drained();
        tokio::select! {
            biased;
            () = self.pipeline.output_ready() => Ok(()),
            error = reply.hung_up() => Err(error),
            () = async { sleep(interval).await }, if beats => reply.send_empty_message(),
        }
    }
}

/// Fills in the tally however the call ends.
struct TallyOnDrop<'a>(&'a Pipeline, &'a mut Tally);

impl Drop for TallyOnDrop<'_> {
    fn drop(&mut self) {
        *self.1 = self.0.tally();
    }
}

pub(super) async fn server_info(
    request: Request<RecvStream>,
    reply: &mut Reply,
    shared: &Shared,
) -> Result<(), CallError> {
    Incoming::new(request, &shared.resources)?.only_message().await?;
    let (config, load) = (&shared.resources.config, shared.scheduler.load());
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
    reply.send(message.into()).await
}

pub(super) fn simd_name() -> &'static str {
    vector_levels()[0].0
}
