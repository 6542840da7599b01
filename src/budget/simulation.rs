//! Seeded schedules of uploads and jobs, with every invariant checked after every event.

use std::task::{Context, Waker};

use fastrand::Rng;

use super::*;

const MIB: usize = 1 << 20;
const BUDGET: usize = 64 * MIB;

fn is_granted(reservation: &mut Reservation) -> bool {
    reservation.poll_granted(&mut Context::from_waker(Waker::noop())).is_ready()
}

fn ask(allowance: &Allowance, pool: Pool, bytes: usize) -> Reservation {
    let mut reservation = allowance.open(pool);
    reservation.ask(bytes, None);
    reservation
}

/// A call: its message arrives in pieces and perhaps expands, and then its job needs scratch space.
struct Call {
    allowance: Allowance,
    message: Reservation,
    scratch: Option<Reservation>,
    /// What it will ask of its message's reservation, last first.
    steps: Vec<(usize, Option<usize>)>,
    scratch_bytes: usize,
}

impl Call {
    fn random(budget: &Budget, rng: &mut Rng) -> Self {
        let tenant = rng.u64(..3);
        let allowance = budget.allowance(Account::new(tenant, tenant > 0));
        let mut size = |most: usize| (most as f64).powf(0.6 + 0.4 * rng.f64()) as usize;
        let most = size(budget.capacity(Pool::Requests));
        let scratch_bytes = size(budget.capacity(Pool::Work));
        let len = if rng.bool() { most } else { rng.usize(1..=most) };
        let mut pieces: Vec<_> = (0..rng.usize(..4)).map(|_| rng.usize(1..=len)).collect();
        pieces.sort();
        let arriving = [len].into_iter().chain(pieces).chain([len]);
        let mut steps: Vec<_> = arriving.map(|held| (held, Some(most - held))).collect();
        steps.push((rng.usize(len..=most), None));
        steps.reverse();
        Self {
            message: allowance.open(Pool::Requests),
            allowance,
            scratch: None,
            steps,
            scratch_bytes,
        }
    }

    /// `None` if it waits, and otherwise whether it has ended.
    fn advance(&mut self) -> Option<bool> {
        is_granted(self.scratch.as_mut().unwrap_or(&mut self.message)).then_some(())?;
        match (self.steps.pop(), &self.scratch) {
            (Some((bytes, claim)), _) => self.message.ask(bytes, claim),
            (None, None) => {
                self.scratch = Some(ask(&self.allowance, Pool::Work, self.scratch_bytes))
            }
            (None, Some(_)) => return Some(true),
        }
        Some(false)
    }
}

#[test]
fn the_budget_is_never_exceeded_and_nobody_waits_in_a_circle() {
    let mut waits = 0;
    for seed in 0..3000 {
        let rng = &mut Rng::with_seed(seed);
        let budget = Budget::new(BUDGET, [8, 32][rng.usize(..2)] * MIB);
        let mut calls: Vec<_> = (0..rng.usize(2..25)).map(|_| Call::random(&budget, rng)).collect();
        while !calls.is_empty() {
            rng.shuffle(&mut calls);
            let moved =
                calls.iter_mut().enumerate().find_map(|(at, call)| Some((at, call.advance()?)));
            let (at, has_ended) = moved.unwrap_or_else(|| panic!("seed {seed}: all wait"));
            waits += at;
            if has_ended {
                calls.swap_remove(at);
            } else if rng.u8(..50) == 0 {
                // Any call may be cancelled, even while it waits.
                calls.swap_remove(0);
            }
            for pool in [Pool::Requests, Pool::Work, Pool::Reserve] {
                assert!(budget.used(pool) <= budget.capacity(pool), "seed {seed}");
            }
            assert!(budget.in_use() <= BUDGET);
        }
        assert_eq!(budget.in_use(), 0, "seed {seed}");
    }
    assert!(waits > 1000, "the budget was hardly ever short");
}

#[test]
fn a_demand_for_a_whole_pool_is_met_amid_endless_smaller_ones_and_tiny_ones_never_wait() {
    for pool in [Pool::Requests, Pool::Work] {
        let budget = Budget::new(BUDGET, 32 * MIB);
        let allowance = budget.allowance(Account::new(1, true));
        let mut others = Vec::from([(); 4].map(|()| ask(&allowance, pool, 3 * MIB)));
        let mut large = ask(&allowance, pool, budget.capacity(pool));
        for _ in 0..4 {
            assert!(!is_granted(&mut large));
            assert!(allowance.try_reserve(pool, 10_000).is_some());
            others.push(ask(&allowance, pool, 3 * MIB));
            others.remove(0);
        }
        assert!(is_granted(&mut large));
        assert!(allowance.try_reserve(pool, 10_000).is_some());
    }
}

#[test]
fn a_tenant_leaves_a_third_for_its_neighbours_even_while_its_own_demands_wait() {
    let budget = Budget::new(BUDGET, 8 * MIB);
    let [ann, bob] = [1, 2].map(|tenant| budget.allowance(Account::new(tenant, true)));
    let _flood: Vec<_> = (0..1000).map(|_| ask(&ann, Pool::Requests, 100_000)).collect();
    assert!(bob.try_reserve(Pool::Requests, 7 * MIB).is_some());
}

#[test]
fn a_call_is_wanted_only_while_another_waits_for_a_pool_that_it_holds_much_of() {
    let budget = Budget::new(BUDGET, 32 * MIB);
    let [reader, tiny, waiter] = [(); 3].map(|()| budget.allowance(Account::new(0, false)));
    let _held = [ask(&reader, Pool::Requests, 20 * MIB), ask(&tiny, Pool::Requests, 1000)];
    let _own = ask(&reader, Pool::Requests, 20 * MIB);
    let _work = [ask(&tiny, Pool::Work, 20 * MIB), ask(&waiter, Pool::Work, 20 * MIB)];
    assert!(!reader.is_wanted());
    drop(_work);
    let _waiting = ask(&waiter, Pool::Requests, 20 * MIB);
    assert!(reader.is_wanted() && !tiny.is_wanted());
}
