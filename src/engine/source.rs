//! A pipeline as the scheduler sees it.

use std::sync::atomic::Ordering::Relaxed;

use super::inbox::Jobs;
use super::pipeline::{Handover, Input, Pipeline, Preparation};
use super::runner;
use crate::schedule::{Head, Size, Source, Turn};
use crate::wire::CallError;

pub(super) enum Task {
    Jobs(Jobs),
    Preparation(Preparation),
    /// It happens as the worker is given back. Any sooner, the call would look busy to the
    /// scheduler, which could then not refuse it before its headers.
    Handover(Handover),
}

impl Pipeline {
    fn head(&self, input: &Input) -> Option<Head> {
        match input.preparation {
            Some(Preparation { size, .. }) => Some(Head {
                size,
                shape: None,
                alike: 1,
                is_long: false,
                is_urgent: size == Size::Small,
            }),
            None if self.is_paused.load(Relaxed) || self.is_stopped() => None,
            None => input.inbox.peek(),
        }
    }
}

impl Source for Pipeline {
    type Job = Task;

    fn peek(&self) -> Option<Head> {
        self.head(&self.input.lock())
    }

    fn take(&self, is_wanted: impl FnOnce(Head) -> bool) -> Option<(Task, Head)> {
        let mut input = self.input.lock();
        let head = self.head(&input).filter(|&head| is_wanted(head))?;
        let preparation = input.preparation.take().map(Task::Preparation);
        Some((preparation.or_else(|| input.inbox.pop().map(Task::Jobs))?, head))
    }

    fn run(&self, task: Task, turn: &mut dyn Turn) -> Option<Task> {
        match task {
            Task::Jobs(jobs) => runner::run(jobs, self, turn).map(Task::Jobs),
            Task::Preparation(mut work) => {
                Some((work.step)().map_or(Task::Preparation(work), Task::Handover))
            }
            handover @ Task::Handover(_) => Some(handover),
        }
    }

    fn put_back(&self, task: Task) {
        let mut input = self.input.lock();
        match task {
            Task::Jobs(jobs) => input.inbox.insert(jobs),
            Task::Preparation(work) => input.preparation = Some(work),
            Task::Handover(handover) => handover(),
        }
    }

    fn waiting(&self) -> usize {
        self.input.lock().inbox.jobs()
    }

    fn flush(&self) {
        self.announce();
    }

    fn shed(&self) {
        self.end_with(CallError::Shed);
        self.input.lock().preparation = None;
    }

    fn panicked(&self) {
        self.end_with(CallError::Panic);
    }
}
