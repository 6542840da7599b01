//! A call as the scheduler sees it, and the running of its jobs on a worker.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::batch::Batch;
use super::exchange::{Ending, Exchange, Scratch};
use super::inbox::Jobs;
use super::job_run::{JobRun, Stop};
use crate::budget::Reservation;
use crate::schedule::{Cost, Interrupt, Offer, Source, Task, Turn};

/// How long a task goes on beginning jobs, and so how long their results wait for each other.
const SLICE: Duration = Duration::from_micros(250);

pub(super) struct Dispatcher<B: Batch>(pub Arc<Exchange<B>>);

impl<B: Batch> Source for Dispatcher<B> {
    fn offer(&self) -> Option<Offer> {
        let state = self.0.state.lock();
        state.may_start().then(|| state.inbox.offer())?
    }

    fn take(&self, is_quick: bool) -> Option<Task> {
        let mut state = self.0.state.lock();
        let jobs = state.may_start().then(|| state.inbox.take(is_quick))??;
        let scratch = match std::mem::take(&mut state.scratch) {
            Scratch::Granted(reservation) => Some(reservation),
            Scratch::NotNeeded | Scratch::Awaited(..) => None,
        };
        let exchange = self.0.clone();
        Some(Box::new(move |turn| {
            let results = B::Results::default();
            let task = Running { exchange: &exchange, jobs, results, answers: 0, bytes: 0 };
            let cost = catch_unwind(AssertUnwindSafe(|| task.run(scratch, turn)));
            cost.inspect_err(|_| exchange.end_with(Ending::Panic)).ok()
        }))
    }

    fn waiting(&self) -> usize {
        self.0.state.lock().inbox.jobs
    }

    fn shed(&self) {
        self.0.end_with(Ending::Shed);
    }
}

/// A task on its worker. It gathers results, to touch what workers share only once for all of them.
struct Running<'a, B: Batch> {
    exchange: &'a Exchange<B>,
    /// The first is the one that runs.
    jobs: Jobs<B>,
    results: B::Results,
    answers: u64,
    bytes: usize,
}

impl<B: Batch> Running<'_, B> {
    fn run(mut self, mut scratch: Option<Reservation>, turn: &Turn) -> Cost {
        let exchange = self.exchange;
        let batch = self.jobs.batch.clone();
        let began = Instant::now();
        let mut now = began;
        loop {
            let Jobs { cursor, arrived, .. } = self.jobs;
            let index = self.jobs.indexes.start;
            let cost = |time, is_finished| Cost { shape: batch.shape(cursor), time, is_finished };
            let mut report = |worked| {
                self.part_with_others(turn);
                turn.report(cost(worked, false))
            };
            let mut run = JobRun::new(&exchange.allowance, now, Some(&mut report));
            run.queued = now.saturating_duration_since(arrived);
            run.reservation = scratch.take();
            let answer = batch.run(cursor, index, &mut run);
            let worked;
            (now, worked) = run.progress();
            let JobRun { stop, reservation, .. } = run;

            let Some(answer) = answer else {
                drop(reservation);
                batch.on_waste(worked);
                self.jobs.at_least = self.jobs.at_least.max(worked);
                self.give_up(stop.expect("a job without an answer was stopped"));
                return cost(worked, false);
            };
            self.bytes += batch.gather(answer, &mut self.results);
            self.answers += 1;
            self.jobs.drop_first();
            if self.jobs.len() == 0 || now - began >= SLICE || reservation.is_some() {
                self.deliver(reservation);
                exchange.state.lock().inbox.insert(self.jobs);
                return cost(worked, stop.is_none());
            }
        }
    }

    /// The running job is slow, so neither the results before it nor the jobs after it wait for it.
    fn part_with_others(&mut self, turn: &Turn) {
        self.deliver(None);
        if self.jobs.len() > 1 {
            let mut later = self.jobs.duplicate();
            later.drop_first();
            self.jobs.indexes.end = later.indexes.start;
            self.exchange.state.lock().inbox.insert(later);
            turn.update();
        }
    }

    fn give_up(mut self, stop: Stop) {
        self.deliver(None);
        match stop {
            Stop::NoMemory(bytes) => self.exchange.await_scratch(self.jobs, bytes),
            Stop::Interrupted(Interrupt::StartOver) => {
                self.exchange.state.lock().inbox.insert(self.jobs);
            }
            Stop::Interrupted(Interrupt::Cancelled) => {}
            Stop::Exceeded(_) => unreachable!("a job that has failed has an answer"),
        }
    }

    fn deliver(&mut self, reservation: Option<Reservation>) {
        if self.answers > 0 {
            let mut results = std::mem::take(&mut self.results);
            self.jobs.batch.on_delivery(&mut results);
            self.exchange.deliver(results, self.answers, self.bytes, reservation);
            self.answers = 0;
            self.bytes = 0;
        }
    }
}
