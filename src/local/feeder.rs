//! Feeds one stream of jobs to the engine, and takes their results.

use std::collections::{HashMap, VecDeque};
use std::pin::Pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use prost::Message as _;
use tokio_stream::{Stream, StreamExt};

use super::job::Job;
use crate::client::{Error, Options, Unanswered};
use crate::engine::{
    ANONYMOUS, Call, CallOptions, Engine, JobSample, Message, Mode, Observer, Output,
};
use crate::proto::job_result::Outcome;
use crate::proto::{self, ErrorCode, JobResult};
use crate::schedule::Reservation;
use crate::wire::{CallError, JobTooLarge, PREFIX_LEN};

/// Beyond two jobs for each worker, more are read ahead only within these limits.
const READ_AHEAD_JOBS: usize = 4096;
const READ_AHEAD_BYTES: usize = 16 << 20;

pub(super) struct Feeder<S> {
    /// `None` once it has ended, or the run has.
    jobs: Option<Pin<Box<S>>>,
    /// A job that waits for memory, and its size.
    next_job: Option<(Job, usize)>,
    /// `None` once the run has failed.
    call: Option<Call>,
    /// By the engine's index, which leaves out the jobs that were too large for it.
    under_way: HashMap<u64, (Unanswered, usize)>,
    bytes_under_way: usize,
    read: u64,
    submitted: u64,
    ready: VecDeque<Result<JobResult, Error>>,
    largest_job: usize,
    stop_on_error: bool,
    _engine: Arc<Engine>,
}

#[expect(clippy::large_enum_variant, reason = "an event is never stored")]
enum Event {
    Read(Option<Job>),
    Reserved(Reservation),
    Output(Result<Output, CallError>),
}

struct Unobserved;

impl Observer for Unobserved {
    fn count_jobs(&self, _: &[JobSample]) {}
    fn count_waste(&self, _: Duration) {}
}

impl<S: Stream<Item = Job>> Feeder<S> {
    pub fn new(engine: Arc<Engine>, largest_job: usize, jobs: S, options: &Options) -> Self {
        let call = engine.open(
            &engine.tenant(ANONYMOUS, 1, Arc::new(Unobserved)),
            CallOptions { mode: Mode::Stream, gzip: false, is_bulk: options.bulk, deadline: None },
        );
        call.limit_concurrency(options.max_concurrency);
        Self {
            jobs: Some(Box::pin(jobs)),
            next_job: None,
            call: Some(call),
            under_way: HashMap::new(),
            bytes_under_way: 0,
            read: 0,
            submitted: 0,
            ready: VecDeque::new(),
            largest_job,
            stop_on_error: options.stop_on_error,
            _engine: engine,
        }
    }

    pub async fn next(&mut self) -> Option<Result<JobResult, Error>> {
        loop {
            // Jobs that are ready together share one wake-up of the workers.
            let submitted = self.submitted;
            while let Some(event) = self.next_event().now_or_never().flatten() {
                self.handle(event);
            }
            if let Some(call) = self.call.as_ref().filter(|_| self.submitted > submitted) {
                call.start_jobs();
            }
            if let Some(result) = self.ready.pop_front() {
                return Some(result);
            }
            let event = self.next_event().await?;
            let is_submitted = matches!(event, Event::Reserved(_));
            self.handle(event);
            self.call.iter().filter(|_| is_submitted).for_each(Call::start_jobs);
        }
    }

    /// `None` if nothing can happen before the results that are ready are taken.
    async fn next_event(&mut self) -> Option<Event> {
        let call = self.call.as_ref()?;
        let (limits, held) = (call.memory().limits(), self.under_way.len() + self.ready.len());
        let has_room = held < 2 * limits.workers
            || (held < READ_AHEAD_JOBS && self.bytes_under_way < READ_AHEAD_BYTES);
        let jobs = self.jobs.as_mut().filter(|_| has_room && self.next_job.is_none());
        // Where jobs have no limit, neither has the budget.
        let charge = self.next_job.as_ref().map(|&(_, bytes)| bytes.min(limits.max_request_bytes));
        let wants_results = !self.under_way.is_empty() && self.ready.is_empty();
        tokio::select! {
            biased;
            Some(reservation) = async { Some(call.memory().reserve_patiently(charge?).await) } => {
                Some(Event::Reserved(reservation))
            }
            Some(job) = async { Some(jobs?.next().await) } => Some(Event::Read(job)),
            output = call.next(None), if wants_results => Some(Event::Output(output)),
            else => None,
        }
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Read(None) => self.jobs = None,
            Event::Read(Some(job)) => self.admit(job),
            Event::Reserved(reservation) => self.submit(reservation),
            Event::Output(Ok(Output::Chunk(chunk))) => {
                self.call.iter().for_each(|call| call.sent(chunk.bytes.len()));
                let results = proto::Results::decode(&chunk.bytes[PREFIX_LEN..]);
                for mut result in results.expect("the engine's chunk is one message").results {
                    let Some((job, bytes)) = self.under_way.remove(&result.index()) else {
                        continue;
                    };
                    self.bytes_under_way -= bytes;
                    result.index = Some(job.index);
                    self.deliver(result);
                }
            }
            // These follow only a batch, a heartbeat's interval, or the end of the input.
            Event::Output(Ok(Output::CaughtUp | Output::Heartbeat | Output::End)) => {}
            Event::Output(Err(error)) => self.fail(Error::refused(&error.to_status())),
        }
    }

    fn admit(&mut self, job: Job) {
        let (bytes, limit) = (job.bytes(), self.largest_job);
        self.read += 1;
        if bytes <= limit {
            return self.next_job = Some((job, bytes));
        }
        let message = JobTooLarge { bytes, limit }.to_string();
        let error = proto::JobError { code: ErrorCode::ResourceExhausted.into(), message };
        self.deliver(JobResult {
            id: job.message.id,
            index: Some(self.read - 1),
            outcome: Some(Outcome::Error(error)),
            ..JobResult::default()
        });
    }

    fn submit(&mut self, reservation: Reservation) {
        let (Some((Job { message, grid }, size)), Some(call)) = (self.next_job.take(), &self.call)
        else {
            return;
        };
        let (bytes, arrived) = (message.encode_to_vec(), Instant::now());
        call.push_job(Message { bytes, grid, is_compressed: false, arrived, reservation });
        let job = Unanswered { index: self.read - 1, id: message.id };
        self.under_way.insert(self.submitted, (job, size));
        self.submitted += 1;
        self.bytes_under_way += size;
    }

    fn deliver(&mut self, result: JobResult) {
        let stops = self.stop_on_error && matches!(result.outcome, Some(Outcome::Error(_)));
        let ending = stops.then(|| Error::stopped_by(&result));
        self.ready.push_back(Ok(result));
        ending.into_iter().for_each(|error| self.fail(error));
    }

    fn fail(&mut self, error: Error) {
        let waiting = self.next_job.take().map(|(job, _)| job.message.id);
        let waiting = waiting.map(|id| Unanswered { index: self.read - 1, id });
        let unanswered = self.under_way.drain().map(|(_, (job, _))| job).chain(waiting).collect();
        self.ready.push_back(Err(error.leaving(unanswered)));
        (self.jobs, self.call) = (None, None);
    }
}
