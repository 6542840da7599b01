//! The policies on a simulated clock, so that shares are exact.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use super::costs::TRIAL;
use super::fairness::{Ended, Next, Queues};
use super::group::{LEAD, QueueId};
use super::*;

const TICK: Duration = Duration::from_micros(500);
const ENDLESS: usize = usize::MAX / 2;

/// Has as many large jobs as it is told, each of which takes `ticks`.
struct Supply {
    jobs: AtomicUsize,
    ticks: usize,
}

impl Source for Supply {
    type Job = ();

    fn peek(&self) -> Option<Head> {
        let head = Head {
            size: Size::Large,
            shape: Some(self.ticks as u64),
            alike: 1,
            is_long: false,
            is_urgent: false,
        };
        (self.waiting() > 0).then_some(head)
    }
    fn take(&self, _: impl FnOnce(Head) -> bool) -> Option<((), Head)> {
        let head = self.peek()?;
        self.jobs.fetch_sub(1, Relaxed);
        Some(((), head))
    }
    fn run(&self, (): (), _: &mut dyn Turn) -> Option<()> {
        None
    }
    fn put_back(&self, (): ()) {
        self.jobs.fetch_add(1, Relaxed);
    }
    fn waiting(&self) -> usize {
        self.jobs.load(Relaxed)
    }
    fn flush(&self) {}
    fn shed(&self) {}
    fn panicked(&self) {}
}

/// A job that has started.
struct Job {
    queue: QueueId,
    ticks: usize,
    done: usize,
    has_permit: bool,
}

struct Simulation {
    queues: Queues<Supply, Job>,
    workers: Vec<Option<Job>>,
    /// Each queue's ticks on jobs that were not dropped, and its finished jobs.
    ticks: HashMap<QueueId, usize>,
    finished: Vec<QueueId>,
    most_started: usize,
}

impl Simulation {
    fn new(workers: usize) -> Self {
        let (queues, workers) = (Queues::new(workers), (0..workers).map(|_| None).collect());
        Self { queues, workers, ticks: HashMap::new(), finished: Vec::new(), most_started: 0 }
    }

    fn open(&mut self, jobs: usize, ticks: usize) -> QueueId {
        self.open_as(("", 1, false), jobs, ticks)
    }

    fn open_as(
        &mut self,
        (tenant, weight, is_bulk): (&str, u32, bool),
        jobs: usize,
        ticks: usize,
    ) -> QueueId {
        let caller = Caller { tenant: tenant.into(), weight, is_bulk, deadline: None };
        let id = self.queues.open(Arc::new(Supply { jobs: jobs.into(), ticks }), &caller);
        self.queues.wake(id);
        id
    }

    fn run(&mut self, ticks: usize) {
        for worker in (0..self.workers.len()).cycle().take(ticks * self.workers.len()) {
            let job = self.workers[worker].take().or_else(|| self.next_job());
            self.workers[worker] = job.and_then(|job| self.tick(job));
            self.most_started = self.most_started.max(self.queues.active());
        }
    }

    fn next_job(&mut self) -> Option<Job> {
        match self.queues.next()? {
            (id, Next::Resume) => self.queues.resume(id),
            (id, Next::Start) => {
                let started = self.queues.start(id)?;
                Some(Job {
                    queue: id,
                    ticks: started.source.ticks,
                    done: 0,
                    has_permit: started.has_permit,
                })
            }
        }
    }

    /// Returns the job if it keeps its worker.
    fn tick(&mut self, mut job: Job) -> Option<Job> {
        let (id, shape) = (job.queue, Some(job.ticks as u64));
        job.done += 1;
        *self.ticks.entry(id).or_default() += 1;
        self.queues.charge(id, TICK);
        let (is_done, cost) = (job.done == job.ticks, TICK * job.done as u32);
        if !is_done && cost >= TRIAL && !job.has_permit {
            job.has_permit = self.queues.request_permit(id, shape);
        }
        if is_done || (cost >= TRIAL && !job.has_permit) {
            let ended = Ended {
                unfinished: (!is_done).then_some(()),
                was_interrupted: !is_done,
                has_permit: job.has_permit,
                shape,
                cost,
            };
            self.queues.end(id, ended, Duration::ZERO);
            match is_done {
                true => self.finished.push(id),
                false => *self.ticks.entry(id).or_default() -= job.done,
            }
        } else if job.has_permit && self.queues.should_yield(id, Duration::ZERO) {
            self.queues.suspend(id, job);
        } else {
            return Some(job);
        }
        None
    }

    /// The part of all useful ticks that went to `ids`.
    fn share(&self, ids: &[QueueId]) -> f64 {
        let ticks = ids.iter().filter_map(|id| self.ticks.get(id));
        ticks.sum::<usize>() as f64 / self.ticks.values().sum::<usize>() as f64
    }
}

#[test]
fn queues_share_evenly_whatever_the_size_of_their_jobs() {
    let mut simulation = Simulation::new(1);
    let queues = [simulation.open(5, ENDLESS), simulation.open(ENDLESS, 1)];
    simulation.run(10_000);
    let [long, short] = queues.map(|id| simulation.ticks[&id] as u32);
    assert!(long.abs_diff(short) * TICK <= 4 * LEAD, "{long} and {short}");
}

#[test]
fn more_queues_than_permits_share_evenly_too() {
    let mut simulation = Simulation::new(2);
    let [long, short] = [400, 20].map(|ticks| [(); 6].map(|()| simulation.open(ENDLESS, ticks)));
    simulation.run(100_000);
    assert!((0.45..0.55).contains(&simulation.share(&long)), "{}", simulation.share(&short));
}

#[test]
fn a_newcomer_goes_ahead_of_busy_queues() {
    let mut simulation = Simulation::new(1);
    simulation.open(1, ENDLESS);
    (0..5).for_each(|_| _ = simulation.open(ENDLESS, 1));
    simulation.run(200);
    for _ in 0..500 {
        let newcomer = simulation.open(1, 1);
        // A long job gives way at its next tick.
        simulation.run(2);
        assert!(simulation.finished.contains(&newcomer));
        simulation.queues.cancel(newcomer);
        simulation.run(10);
    }
}

#[test]
fn a_flood_of_newcomers_starves_nobody() {
    let mut simulation = Simulation::new(1);
    let long = simulation.open(1, ENDLESS);
    (0..3).for_each(|_| _ = simulation.open(1, 1));
    for _ in 0..4000 {
        simulation.run(1);
        for id in std::mem::take(&mut simulation.finished) {
            simulation.queues.cancel(id);
            simulation.open(1, 1);
        }
    }
    // It is one of four callers at any time.
    assert!((800..1600).contains(&simulation.ticks[&long]), "{}", simulation.ticks[&long]);
}

#[test]
fn a_crowd_is_answered_one_after_another_with_little_waste() {
    let mut simulation = Simulation::new(2);
    (0..400).for_each(|_| _ = simulation.open(1, 200));
    simulation.run(20_000);
    assert!(simulation.finished.len() >= 190, "{} of the 200 that fit", simulation.finished.len());
    assert!(simulation.most_started <= 6, "{}", simulation.most_started);
}

#[test]
fn the_first_of_24_equal_jobs_comes_within_a_quarter_of_the_run() {
    for (queues, jobs) in [(24, 1), (1, 24)] {
        let mut simulation = Simulation::new(2);
        (0..queues).for_each(|_| _ = simulation.open(jobs, 200));
        simulation.run(24 * 200 / 2 / 4);
        assert!(!simulation.finished.is_empty());
    }
}

#[test]
fn tenants_share_by_weight_however_many_queues_they_have() {
    for (weight, ticks, share) in [(1, 200, 0.5), (3, 200, 0.75), (3, 1, 0.75), (9, 30, 0.9)] {
        let mut simulation = Simulation::new(2);
        (0..200).for_each(|_| _ = simulation.open_as(("crowd", 1, false), ENDLESS, 200));
        let batch = simulation.open_as(("other", weight, false), ENDLESS, ticks);
        simulation.run(20_000);
        let found = simulation.share(&[batch]);
        assert!((found - share).abs() < 0.04, "{found} for the weight {weight} and {ticks} ticks");
    }
}

#[test]
fn weights_hold_among_more_tenants_than_permits() {
    let mut simulation = Simulation::new(2);
    let names: Vec<_> = (0..30).map(|tenant| tenant.to_string()).collect();
    names.iter().for_each(|name| _ = simulation.open_as((name, 1, false), ENDLESS, 50));
    let heavy = simulation.open_as(("heavy", 10, false), ENDLESS, 50);
    simulation.run(50_000);
    assert!((simulation.share(&[heavy]) - 0.25).abs() < 0.04, "{}", simulation.share(&[heavy]));
    assert!(simulation.most_started <= 10, "{}", simulation.most_started);
}

#[test]
fn bulk_gives_way_and_never_starves() {
    let mut simulation = Simulation::new(2);
    let bulk: Vec<_> = (0..200).map(|_| simulation.open_as(("", 1, true), ENDLESS, 200)).collect();
    simulation.open(ENDLESS, 200);
    simulation.run(20_000);
    assert!((0.07..0.13).contains(&simulation.share(&bulk)), "{}", simulation.share(&bulk));
}

fn at_once<T>(future: impl Future<Output = T>) -> Option<T> {
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(output) => Some(output),
        Poll::Pending => None,
    }
}

#[test]
fn requests_cannot_take_the_memory_of_work_or_of_small_requests() {
    let (budget, account) = (Budget::new(64 << 20, 32 << 20), Account::of_tenant(false));
    let request = |bytes| at_once(budget.reserve(&account, Purpose::Request, bytes, 0));
    let large = request(32 << 20).unwrap();
    assert!(request(2 << 20).is_none());
    let small = request(100).unwrap();
    let mut work = None;
    assert!(budget.try_grow_work(&account, &mut work, 1000));
    assert!(budget.try_grow_work(&account, &mut work, 24 << 20));
    assert!(!budget.try_grow_work(&account, &mut work, 25 << 20));
    assert_eq!(budget.in_use(), (56 << 20) + 1024);
    work.as_mut().unwrap().shrink_to(1 << 20);
    assert_eq!(budget.in_use(), (33 << 20) + 1024);
    drop((large, small, work));
    assert_eq!(budget.in_use(), 0);
}

#[test]
fn uploads_that_grow_in_any_order_never_wait_for_each_other() {
    const STEP: usize = 1 << 20;
    for seed in 0..200 {
        let (budget, account) = (Budget::new(64 << 20, 32 << 20), Account::of_tenant(false));
        let mut rng = fastrand::Rng::with_seed(seed);
        let (mut uploads, mut finished) = (Vec::new(), 0);
        while finished < 20 {
            let len = rng.usize(2..=32) * STEP;
            if let Some(mut upload) = at_once(budget.reserve(&account, Purpose::Request, len, 0)) {
                upload.defer(STEP);
                uploads.push((upload, len));
            }
            rng.shuffle(&mut uploads);
            let grown =
                uploads.iter_mut().position(|(upload, _)| at_once(upload.grow(STEP)).is_some());
            let index = grown.expect("one of them can always go on");
            if uploads[index].0.bytes() == uploads[index].1 {
                uploads.swap_remove(index);
                finished += 1;
            }
        }
        drop(uploads);
        assert_eq!(budget.in_use(), 0);
    }
}

#[test]
fn what_a_tenant_leaves_for_its_neighbours_is_theirs_while_its_own_requests_wait() {
    const MIB: usize = 1 << 20;
    let budget = Budget::new(2048 * MIB, 256 * MIB);
    let [ann, bob] = [true; 2].map(Account::of_tenant);
    let (stream, other_call) = (Account::of_call(&ann), Account::of_call(&ann));
    let request = |account, bytes| budget.reserve(account, Purpose::Request, bytes, 0);

    let _first = at_once(request(&stream, 250 * MIB)).unwrap();
    let mut upload = at_once(request(&other_call, 250 * MIB)).unwrap();
    upload.defer(MIB);
    let _second = at_once(request(&stream, 250 * MIB)).unwrap();
    assert!(at_once(request(&stream, 250 * MIB)).is_none(), "one stream leaves the rest too");

    let mut growth = pin!(upload.grow(100 * MIB));
    assert!(at_once(growth.as_mut()).is_none());
    assert!(at_once(request(&bob, 49 * MIB)).is_some());
}

#[test]
fn a_stalled_reader_is_not_wanted_by_a_request_that_waits_for_unfinished_uploads() {
    const MIB: usize = 1 << 20;
    let (budget, tenant) = (Budget::new(64 * MIB, 32 * MIB), Account::of_tenant(false));
    let [reader, uploader, waiter] = [(); 3].map(|()| Account::of_call(&tenant));
    let _unread = at_once(budget.reserve(&reader, Purpose::Request, 2 * MIB, 0)).unwrap();
    let _upload = at_once(budget.reserve(&uploader, Purpose::Request, 12 * MIB, MIB)).unwrap();
    let mut waiting = pin!(budget.reserve(&waiter, Purpose::Request, 2 * MIB, 20 * MIB));
    assert!(at_once(waiting.as_mut()).is_none());
    assert!(!budget.is_wanted(&reader, false));
    assert!(budget.is_wanted(&uploader, true));
}

#[test]
fn jobs_that_wait_for_memory_leave_a_permit_for_a_tenant_that_arrives() {
    let mut simulation = Simulation::new(2);
    let queues: Vec<_> = (0..12).map(|_| simulation.open_as(("ann", 1, false), 1, 200)).collect();
    let bob = simulation.open_as(("bob", 1, false), 1, 200);
    for id in queues {
        if simulation.queues.request_permit(id, None) {
            simulation.queues.set_blocked(true);
        }
    }
    assert!(simulation.queues.request_permit(bob, None));
}

#[test]
fn a_lone_queue_is_never_shed_for_its_own_sake() {
    let mut queues = Queues::<Supply, Job>::new(1);
    let deadline = Deadline { at: std::time::Instant::now(), timeout: Duration::from_secs(1) };
    let caller = Caller { tenant: "".into(), weight: 1, is_bulk: false, deadline: Some(deadline) };
    let id = queues.open(Arc::new(Supply { jobs: 3.into(), ticks: 200 }), &caller);
    queues.wake(id);
    // These permits fill its share, so that its next job joins the backlog.
    assert!(queues.request_permit(id, Some(200)));
    for _ in 0..2 {
        queues.wake(id);
    }
    let ended = Ended {
        unfinished: None,
        was_interrupted: false,
        has_permit: true,
        shape: Some(200),
        cost: 200 * TICK,
    };
    queues.start(id).unwrap();
    queues.wake(id);
    queues.end(id, ended, Duration::ZERO);
    assert_eq!(queues.next(), Some((id, Next::Start)));
}
