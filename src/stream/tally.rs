//! The jobs of a stream that have been sent in, and whose results have not been taken.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::task::{Context, Poll, Waker};

use fnv::FnvHashMap;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::error::{Error, Unanswered};
use super::job::Job;
use crate::proto::job_result::Outcome;
use crate::proto::{self, JobResult};
use crate::wire::JobError;

/// How far jobs are read ahead of the results that have been taken.
#[derive(Clone, Copy)]
pub(crate) struct ReadAhead {
    pub most_jobs: usize,
    pub most_bytes: usize,
    /// This many fit, however large they are.
    pub least_jobs: usize,
    /// A larger job fails without reaching the backend.
    pub largest_job: usize,
}

/// A job for the backend.
pub(crate) struct Numbered {
    pub index: u64,
    pub job: Job,
    pub bytes: usize,
}

pub(crate) struct Tally {
    read_ahead: ReadAhead,
    stop_on_error: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    next_index: u64,
    is_closed: bool,
    /// The jobs that the backend has not taken, and their size.
    queue: VecDeque<Numbered>,
    queued_bytes: usize,
    /// The id of each job without a result, and what it counts as against `most_bytes`.
    unanswered: FnvHashMap<u64, (String, usize)>,
    results: VecDeque<(JobResult, usize)>,
    /// What both of those count as.
    charged_bytes: usize,
    ending: Option<Error>,
    ended: CancellationToken,
    sender: Option<Waker>,
    backend: Option<Waker>,
    reader: Option<Waker>,
}

impl Tally {
    pub(super) fn new(read_ahead: ReadAhead, stop_on_error: bool) -> Self {
        Self { read_ahead, stop_on_error, state: Mutex::default() }
    }

    /// Ready once fewer than `fewer_than` jobs are ahead, and another fits. False once the stream
    /// has ended early.
    pub(super) fn poll_room(&self, fewer_than: usize, context: &mut Context) -> Poll<bool> {
        let mut state = self.state.lock();
        let ReadAhead { most_jobs, most_bytes, .. } = self.read_ahead;
        let has_room = state.unanswered.len() + state.results.len() < most_jobs.min(fewer_than)
            && state.charged_bytes.max(state.queued_bytes) < most_bytes;
        if has_room || state.ending.is_some() {
            return Poll::Ready(state.ending.is_none());
        }
        state.sender = Some(context.waker().clone());
        Poll::Pending
    }

    /// Returns the job's index.
    pub(super) fn push(&self, mut job: Job) -> u64 {
        let ReadAhead { most_bytes, least_jobs, largest_job: limit, .. } = self.read_ahead;
        let bytes = job.bytes();
        let too_large = || (bytes > limit).then(|| JobError::TooLarge { bytes, limit }.to_proto());
        let failure = job.failure.take().or_else(too_large);
        let charge = bytes.min(most_bytes.div_ceil(least_jobs));

        let mut state = self.state.lock();
        let index = state.next_index;
        state.next_index += 1;
        state.unanswered.insert(index, (job.message.id.clone(), charge));
        state.charged_bytes += charge;
        if let Some(error) = failure {
            drop(state);
            self.fail(index, error);
        } else if state.ending.is_none() {
            state.queued_bytes += bytes;
            state.queue.push_back(Numbered { index, job, bytes });
            wake(&mut state.backend);
        }
        index
    }

    pub(super) fn close(&self) {
        let mut state = self.state.lock();
        state.is_closed = true;
        wake(&mut state.backend);
        wake(&mut state.reader);
    }

    /// Waits for jobs, and takes them while they `fit`, as the first must. `None` after the last.
    pub async fn take(&self, fits: impl FnMut(&Numbered) -> bool) -> Option<Vec<Numbered>> {
        poll_fn(|context| {
            let mut state = self.state.lock();
            if !state.queue.is_empty() || state.is_closed {
                return Poll::Ready(());
            }
            state.backend = Some(context.waker().clone());
            Poll::Pending
        })
        .await;
        Some(self.take_ready(fits)).filter(|jobs| !jobs.is_empty())
    }

    pub fn take_ready(&self, mut fits: impl FnMut(&Numbered) -> bool) -> Vec<Numbered> {
        let mut state = self.state.lock();
        let count = state.queue.iter().take_while(|job| fits(job)).count();
        let jobs: Vec<_> = state.queue.drain(..count).collect();
        if state.queued_bytes >= self.read_ahead.most_bytes {
            wake(&mut state.sender);
        }
        state.queued_bytes -= jobs.iter().map(|job| job.bytes).sum::<usize>();
        jobs
    }

    /// No more jobs will be sent.
    pub fn is_closed(&self) -> bool {
        self.state.lock().is_closed
    }

    /// Passes results on. One that answers no waiting job is dropped, so none is answered twice.
    pub fn post(&self, results: impl IntoIterator<Item = JobResult>) {
        let mut state = self.state.lock();
        for result in results {
            if state.ending.is_some() {
                break;
            }
            let Some((_, charge)) = state.unanswered.remove(&result.index()) else { continue };
            if self.stop_on_error && matches!(result.outcome, Some(Outcome::Error(_))) {
                state.end(Error::stopped_by(&result));
            }
            state.results.push_back((result, charge));
        }
        wake(&mut state.reader);
    }

    /// Answers a job that no worker will see.
    pub fn fail(&self, index: u64, error: proto::JobError) {
        let id = self.state.lock().unanswered.get(&index).map(|(id, _)| id.clone());
        let outcome = Some(Outcome::Error(error));
        self.post(id.map(|id| JobResult { id, index: Some(index), outcome, ..Default::default() }));
    }

    /// Ends the stream after the results that it has, unless it has ended already.
    pub fn end(&self, error: Error) {
        self.state.lock().end(error);
    }

    /// The same, unless every job has come and has its result.
    pub fn end_if_unanswered(&self, error: Error) {
        let mut state = self.state.lock();
        if !state.is_closed || !state.unanswered.is_empty() {
            state.end(error);
        }
    }

    pub async fn until_ended(&self) {
        let ended = self.state.lock().ended.clone();
        ended.cancelled().await;
    }

    pub(super) fn pop(&self) -> Option<JobResult> {
        let mut state = self.state.lock();
        let (result, charge) = state.results.pop_front()?;
        state.charged_bytes -= charge;
        // Waking the sender for each place would cost more than a tiny job does.
        if state.results.is_empty() {
            wake(&mut state.sender);
        }
        Some(result)
    }

    /// Ready with `Ok(true)` when there are results, and otherwise once no more will come.
    pub(super) fn poll_results(&self, context: &mut Context) -> Poll<Result<bool, Error>> {
        let mut state = self.state.lock();
        if !state.results.is_empty() {
            return Poll::Ready(Ok(true));
        }
        if let Some(error) = state.ending.clone() {
            let jobs = state.unanswered.drain().map(|(index, (id, _))| Unanswered { index, id });
            return Poll::Ready(Err(error.leaving(jobs.collect())));
        }
        if state.is_closed && state.unanswered.is_empty() {
            return Poll::Ready(Ok(false));
        }
        state.reader = Some(context.waker().clone());
        Poll::Pending
    }
}

impl State {
    fn end(&mut self, error: Error) {
        self.ending.get_or_insert(error);
        self.ended.cancel();
        self.is_closed = true;
        self.queue.clear();
        self.queued_bytes = 0;
        [&mut self.sender, &mut self.backend, &mut self.reader].into_iter().for_each(wake);
    }
}

fn wake(waker: &mut Option<Waker>) {
    if let Some(waker) = waker.take() {
        waker.wake();
    }
}
