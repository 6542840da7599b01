//! The scheduler's promises, on the simulated clock.

use std::time::Duration;

use fastrand::Rng;

use super::simulation::{Job, Simulation};
use crate::schedule::terms::*;

const ANY: usize = usize::MAX;
const MS: Duration = Duration::from_millis(1);
const SECOND: Duration = Duration::from_secs(1);

fn jobs(count: usize, time: Duration) -> Vec<Job> {
    vec![Job::of(time); count]
}

/// From 10 µs to `longest`, evenly in the logarithm.
fn random_time(rng: &mut Rng, longest: Duration) -> Duration {
    Duration::from_nanos((1e4 * (longest.as_nanos() as f64 / 1e4).powf(rng.f64())) as u64)
}

/// The shapes of some tell their time, and those of others mislead.
fn random_jobs(rng: &mut Rng) -> Vec<Job> {
    let job = |rng: &mut Rng| match (random_time(rng, 20 * MS), rng.bool()) {
        (time, true) => Job::of(time),
        (time, false) => Job::shaped(time, Shape { kind: rng.u32(1..4), work: 1 }),
    };
    (0..rng.usize(0..6)).map(|_| job(rng)).collect()
}

fn finish(simulation: &mut Simulation) {
    simulation.run_for(3600 * SECOND);
    assert!(simulation.is_idle());
}

#[test]
fn every_invariant_holds_in_thousands_of_random_schedules() {
    let [mut shed, mut restarts, mut answered] = [0; 3];
    for seed in 0..5000 {
        let rng = &mut Rng::with_seed(seed);
        let mut simulation = Simulation::new(rng.usize(1..=4));
        let mut ids = Vec::new();
        for _ in 0..rng.usize(1..30) {
            match (rng.u8(..8), rng.choice(&ids).copied()) {
                (0, Some(id)) => simulation.close(id),
                (1, Some(id)) if simulation.calls[&id].is_open => {
                    simulation.send(id, random_jobs(rng))
                }
                _ => {
                    let tenant = rng.u64(..3);
                    let timeout = rng.bool().then(|| random_time(rng, 200 * MS));
                    let mut caller = simulation.caller(tenant, 1 + 2 * tenant as u32, timeout);
                    caller.owner.is_bulk = rng.u8(..4) == 0;
                    let limit = [1, 2, ANY, ANY][rng.usize(..4)];
                    ids.push(simulation.call(caller, random_jobs(rng), limit));
                }
            }
            simulation.run_for(random_time(rng, 5 * MS));
        }
        finish(&mut simulation);
        for call in simulation.calls.values() {
            let was_waited_for = call.is_open && !call.was_shed;
            assert!(!was_waited_for || call.answers.len() == call.sent, "seed {seed}");
            shed += usize::from(call.was_shed);
            answered += call.answers.len();
        }
        restarts += simulation.restarts;
    }
    assert!(shed > 1000 && restarts > 10 && answered > 50_000, "{shed} {restarts} {answered}");
}

#[test]
fn busy_tenants_are_never_far_from_their_weights_whatever_their_calls_and_jobs() {
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let workers = rng.usize(1..=3);
        let mut simulation = Simulation::new(workers);
        let weights: Vec<_> = (0..rng.usize(2..=6)).map(|_| rng.u32(1..=5)).collect();
        for (tenant, &weight) in (0..).zip(&weights) {
            for _ in 0..rng.usize(1..=4) {
                let time = random_time(rng, SECOND).max(MS / 5);
                simulation.call(simulation.caller(tenant, weight, None), jobs(8000, time), ANY);
            }
        }
        let end = simulation.now + 400 * MS;
        while simulation.step(end) {
            let mut served = vec![0.0; weights.len()];
            for call in simulation.calls.values() {
                let seconds = call.served.as_secs_f64() / f64::from(call.caller.weight);
                served[call.caller.owner.tenant as usize] += seconds;
            }
            let most = served.iter().copied().fold(0.0, f64::max);
            let least = served.iter().copied().fold(most, f64::min);
            // So nobody starves either.
            assert!(most - least < 0.012, "seed {seed}: {served:?}");
        }
    }
}

/// The part of all time on workers that went to `ids`.
fn share(simulation: &Simulation, ids: &[CallId]) -> f64 {
    let all: Duration = simulation.calls.values().map(|call| call.served).sum();
    ids.iter().map(|id| simulation.calls[id].served).sum::<Duration>().div_duration_f64(all)
}

#[test]
fn two_busy_tenants_keep_their_workers_and_do_not_swap_them_to_and_fro() {
    for workers in [2, 4, 16] {
        let mut simulation = Simulation::new(workers);
        for tenant in [1, 2] {
            simulation.call(simulation.caller(tenant, 1, None), jobs(200, 31 * MS), ANY);
            simulation.run_for(7 * MS);
        }
        finish(&mut simulation);
        assert!(simulation.pauses < 2 * 400, "{} with {workers} workers", simulation.pauses);
    }
}

#[test]
fn a_weight_holds_among_many_tenants_with_long_jobs() {
    let mut simulation = Simulation::new(2);
    for tenant in 1..=15 {
        simulation.call(simulation.caller(tenant, 1, None), jobs(1000, 25 * MS), ANY);
    }
    let heavy = simulation.call(simulation.caller(0, 5, None), jobs(1000, 25 * MS), ANY);
    simulation.run_for(5 * SECOND);
    assert!((share(&simulation, &[heavy]) - 0.25).abs() < 0.02, "{}", share(&simulation, &[heavy]));
}

#[test]
fn a_crowd_of_tenants_starts_a_bounded_number_of_jobs_and_all_finish() {
    let mut simulation = Simulation::new(1);
    for tenant in 0..200 {
        simulation.call(simulation.caller(tenant, 1, None), jobs(1, 10 * MS), ANY);
    }
    finish(&mut simulation);
    assert!(simulation.most_started <= 100, "{}", simulation.most_started);
    assert!(simulation.calls.values().all(|call| call.answers.len() == 1));
}

#[test]
fn bulk_calls_get_a_tenth_beside_their_tenants_others() {
    let mut simulation = Simulation::new(2);
    let mut caller = simulation.caller(0, 1, None);
    simulation.call(caller, jobs(1000, 100 * MS), ANY);
    caller.owner.is_bulk = true;
    let bulk: Vec<_> = (0..50).map(|_| simulation.call(caller, jobs(10, 100 * MS), ANY)).collect();
    simulation.run_for(5 * SECOND);
    assert!((0.08..0.12).contains(&share(&simulation, &bulk)), "{}", share(&simulation, &bulk));
}

#[test]
fn a_flood_of_short_calls_starves_neither_a_long_job_nor_a_batch_like_them() {
    let mut simulation = Simulation::new(1);
    let caller = simulation.caller(0, 1, None);
    let long = simulation.call(caller, jobs(1, 100 * MS), ANY);
    let batch = simulation.call(caller, jobs(50, MS / 10), ANY);
    let mut flood: Vec<_> =
        (0..3).map(|_| simulation.call(caller, jobs(1, MS / 10), ANY)).collect();
    let end = simulation.now + 220 * MS;
    while simulation.step(end) {
        for id in &mut flood {
            if !simulation.calls[id].answers.is_empty() {
                simulation.close(*id);
                *id = simulation.call(caller, jobs(1, MS / 10), ANY);
            }
        }
    }
    assert_eq!([long, batch].map(|id| simulation.calls[&id].answers.len()), [1, 50]);
}

#[test]
fn a_short_job_overtakes_its_tenants_long_ones_which_still_finish_steadily() {
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let workers = rng.usize(1..=3);
        let mut simulation = Simulation::new(workers);
        let caller = simulation.caller(0, 1, None);
        let short = MS + random_time(rng, 3 * MS);
        let began = simulation.now;
        let calls = [1, 24][rng.usize(..2)];
        let long: Vec<_> = (0..calls)
            .map(|_| simulation.call(caller, jobs(24 / calls, 100 * short), ANY))
            .collect();
        // The first time its shape is new, and then it is known.
        for _ in 0..3 {
            simulation.run_for(short.mul_f64(60.0 * rng.f64()));
            let id = simulation.call(caller, jobs(1, short), ANY);
            simulation.run_for(10 * short);
            assert_eq!(simulation.calls[&id].answers.len(), 1, "seed {seed}");
        }
        finish(&mut simulation);
        let mut ends: Vec<_> = long.iter().flat_map(|id| &simulation.calls[id].answers).collect();
        ends.sort();
        let whole = *ends[23] - began;
        assert!(*ends[11] - began < whole.mul_f64(0.6), "seed {seed}: they end together");
        assert!(
            whole < (2400 * short / workers as u32).mul_f64(1.15),
            "seed {seed}: work was lost"
        );
    }
}

/// Offers four times the capacity of two workers, in calls of `batch` jobs of about 30 ms that allow
/// 2 s. Returns the part of the workers' time that ended in answers.
fn overload(simulation: &mut Simulation, batch: usize, lasting: Duration, seed: u64) -> f64 {
    let rng = &mut Rng::with_seed(seed);
    let timeout = 2 * SECOND;
    let offered_for = lasting.max(timeout);
    let calls = (8 * offered_for).as_millis() as u32 / 30 / batch as u32;
    for _ in 0..calls {
        let job = |_| Job::shaped(MS.mul_f64(24.0 + 12.0 * rng.f64()), Shape::default());
        simulation.call(simulation.caller(0, 1, Some(timeout)), (0..batch).map(job).collect(), ANY);
        simulation.run_for(lasting / calls);
    }
    let first = simulation.calls.values().next().unwrap().arrived;
    finish(simulation);
    let last = simulation.calls.values().flat_map(|call| &call.answers).max().unwrap();
    let useful: Duration = simulation.calls.values().map(|call| call.useful).sum();
    useful.div_duration_f64(2 * (*last - first).max(offered_for - timeout / 10))
}

#[test]
fn at_four_times_the_capacity_nearly_all_time_ends_in_answers() {
    for (seed, (batch, lasting)) in (0..).zip([(1, 0), (4, 0), (1, 10), (4, 10)]) {
        let useful = overload(&mut Simulation::new(2), batch, lasting * SECOND, seed);
        assert!(useful > 0.95, "{useful} for batches of {batch} over {lasting} s");
    }
}

#[test]
fn under_lasting_overload_the_excess_is_refused_whole_and_the_rest_answered_early() {
    for batch in [1, 4] {
        let mut simulation = Simulation::new(2);
        let settled = simulation.now + 5 * SECOND;
        overload(&mut simulation, batch, 10 * SECOND, 1);
        let later = || simulation.calls.values().filter(|call| call.arrived > settled);
        let begun = || later().filter(|call| !call.answers.is_empty());
        assert!(later().all(|call| call.answers.len() == batch || call.was_shed));
        assert!(begun().count() > later().count() / 5);
        assert!(begun().filter(|call| call.was_shed).count() <= begun().count() / 20);
        assert!(begun().all(|call| *call.answers.last().unwrap() - call.arrived < SECOND));
    }
}

#[test]
fn a_call_is_shed_for_too_little_time_only_if_others_want_every_worker() {
    for (others, is_shed) in [(1, false), (2, true)] {
        let mut simulation = Simulation::new(2);
        simulation.call(simulation.caller(0, 1, None), jobs(1, 400 * MS), ANY);
        simulation.run_for(SECOND);
        simulation.call(simulation.caller(0, 1, None), jobs(others, 400 * MS), ANY);
        let hurried =
            simulation.call(simulation.caller(0, 1, Some(500 * MS)), jobs(3, 400 * MS), ANY);
        assert_eq!(simulation.calls[&hurried].was_shed, is_shed);
    }
}

#[test]
fn a_tenant_is_not_shed_for_anothers_backlog() {
    let mut simulation = Simulation::new(2);
    for _ in 0..200 {
        simulation.call(simulation.caller(1, 1, None), jobs(4, 30 * MS), ANY);
    }
    for _ in 0..5 {
        let id = simulation.call(simulation.caller(2, 1, Some(SECOND)), jobs(20, 30 * MS), ANY);
        simulation.run_for(700 * MS);
        assert_eq!(simulation.calls[&id].answers.len(), 20);
    }
}

#[test]
fn one_slow_job_keeps_those_of_its_shape_out_only_for_a_while() {
    let mut simulation = Simulation::new(1);
    let like_it = |time| vec![Job::shaped(time, Shape::default())];
    simulation.call(simulation.caller(0, 1, None), like_it(SECOND), ANY);
    simulation.run_for(SECOND);
    simulation.call(simulation.caller(1, 1, None), jobs(1, 7 * SECOND), ANY);
    for (after, answers) in [(0, 0), (6, 1)] {
        simulation.run_for(after * SECOND);
        let id = simulation.call(simulation.caller(0, 1, Some(SECOND)), like_it(MS), ANY);
        simulation.run_for(10 * MS);
        assert_eq!(simulation.calls[&id].answers.len(), answers);
    }
}
