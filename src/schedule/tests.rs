use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use super::fairness::{LEAD, Next, QueueId, Queues};
use super::*;

/// Has as many heavy jobs as it is told.
struct Supply(AtomicUsize);

impl Source for Supply {
    type Job = ();

    fn peek(&self) -> Option<Weight> {
        (self.waiting() > 0).then_some(Weight::Heavy)
    }
    fn take(&self, _: Weight) -> Option<()> {
        self.0.fetch_update(Relaxed, Relaxed, |jobs| jobs.checked_sub(1)).ok().map(drop)
    }
    fn waiting(&self) -> usize {
        self.0.load(Relaxed)
    }
    fn run(&self, (): (), _: &mut Turn<Self>) {}
    fn flush(&self) {}
    fn panicked(&self) {}
}

/// One worker on a simulated clock, so that shares are exact.
struct Simulation {
    queues: Queues<Supply>,
}

const TICK: Duration = Duration::from_micros(500);

impl Simulation {
    fn open(&mut self, jobs: usize) -> QueueId {
        let id = self.queues.open(Arc::new(Supply(jobs.into())));
        self.queues.wake(id);
        id
    }

    /// Gives the worker away once, and returns to whom and for how many ticks. The jobs of `long`
    /// never end, and all others take one tick.
    fn turn(&mut self, long: QueueId) -> (QueueId, u32) {
        let (id, next) = self.queues.next().unwrap();
        match next {
            Next::Start(weight) => drop(self.queues.start(id, weight).unwrap()),
            Next::Resume => drop(self.queues.resume(id).unwrap()),
        }
        for ticks in 1..1000 {
            self.queues.charge(id, TICK);
            if id != long {
                self.queues.end(id);
                return (id, ticks);
            }
            if self.queues.should_yield(id, ticks * TICK) {
                self.queues.suspend(id, Arc::default());
                return (id, ticks);
            }
        }
        panic!("the long job never gave way");
    }
}

#[test]
fn queues_share_evenly_whatever_the_size_of_their_jobs() {
    let mut simulation = Simulation { queues: Queues::new(1) };
    let (long, _) = (simulation.open(5), simulation.open(usize::MAX));
    let mut shares = [0; 2];
    for _ in 0..5000 {
        let (id, ticks) = simulation.turn(long);
        shares[usize::from(id == long)] += ticks;
    }
    assert!(shares[0].abs_diff(shares[1]) * TICK <= 4 * LEAD, "{shares:?}");
}

#[test]
fn a_newcomer_goes_ahead_of_busy_queues() {
    let mut simulation = Simulation { queues: Queues::new(1) };
    let long = simulation.open(1);
    (0..5).for_each(|_| _ = simulation.open(usize::MAX));
    (0..200).for_each(|_| _ = simulation.turn(long));
    for _ in 0..500 {
        let newcomer = simulation.open(1);
        assert_eq!(simulation.turn(long).0, newcomer);
        simulation.queues.cancel(newcomer);
        (0..10).for_each(|_| _ = simulation.turn(long));
    }
}

#[test]
fn a_flood_of_newcomers_starves_nobody() {
    let mut simulation = Simulation { queues: Queues::new(1) };
    let long = simulation.open(1);
    (0..3).for_each(|_| _ = simulation.open(1));
    let mut long_ticks = 0;
    for _ in 0..4000 {
        match simulation.turn(long) {
            (id, ticks) if id == long => long_ticks += ticks,
            (id, _) => {
                simulation.queues.cancel(id);
                simulation.open(1);
            }
        }
    }
    // It is one of four callers at any time.
    assert!((800..1600).contains(&long_ticks), "{long_ticks}");
}

#[test]
fn requests_cannot_take_the_room_of_work_or_of_small_requests() {
    let budget = Budget::new(64 << 20, 32 << 20);
    let request = budget.try_reserve(Purpose::Request, 32 << 20).unwrap();
    assert!(budget.try_reserve(Purpose::Request, 2 << 20).is_none());
    let small = budget.try_reserve(Purpose::Request, 100).unwrap();
    let mut work = None;
    assert!(budget.try_grow(Purpose::Work, &mut work, 1000));
    assert!(budget.try_grow(Purpose::Work, &mut work, 24 << 20));
    assert!(!budget.try_grow(Purpose::Work, &mut work, 25 << 20));
    assert_eq!(budget.in_use(), (56 << 20) + 1024);
    work.as_mut().unwrap().shrink_to(1 << 20);
    assert_eq!(budget.in_use(), (33 << 20) + 1024);
    drop((request, small, work));
    assert_eq!(budget.in_use(), 0);
}
