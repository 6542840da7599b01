//! Any number of robots, exactly, by successive shortest paths.
//!
//! A cell is two nodes, its entrance and its exit, and the first robot between them gains the
//! cell's value. Robots are added one at a time. Each takes the best way down, which may also run
//! backwards along earlier robots' paths, and so reroutes them.
//!
//! A [`search`] finds that way. It is guided by [`potentials`], upper bounds on what each node can
//! still gain, and the closer they are, the fewer nodes it sees. Where robots compete the bounds
//! become loose, and vectorised sweeps [`tighten`] them first.
//!
//! The graph is never built. Until a robot visits a cell, its two nodes act as one. Only the
//! [`strips`] of columns that the robots can reach are held, one at a time.

mod back_arcs;
mod choice;
mod gain;
mod network;
mod potentials;
mod queue;
mod search;
mod settle;
mod strips;
mod tighten;
mod tiles;

use std::ops::Range;

use fearless_simd::Level;

use self::choice::Choice;
use self::gain::Gain;
use self::network::{Flow, Mark};
use self::search::Outcome;
use super::job::{HarvestJob, HarvestSolution};
use crate::Error;
use crate::checkpoint::Meter;
use crate::grid::dispatch_256;
use crate::solve::attempt::AttemptError;

pub(super) fn solve<G: Gain>(
    job: &HarvestJob,
    meter: &mut Meter,
) -> Result<Option<HarvestSolution>, AttemptError> {
    solve_with_budget::<G>(job, tighten::BUDGET, meter)
}

/// Tightening gives up after `budget` nanoseconds a cell. Rounding aside, that changes only the
/// time.
pub(super) fn solve_with_budget<G: Gain>(
    job: &HarvestJob,
    budget: usize,
    meter: &mut Meter,
) -> Result<Option<HarvestSolution>, AttemptError> {
    let rows = job.grid.rows();
    let strips = strips::strips(job);
    let widest = strips.clone().map(|strip| strip.len()).max().unwrap_or(0);
    // The cells' space is reserved before any is touched, so that a job too large fails at once.
    let cell_bytes = 3 * size_of::<G>() + size_of::<Mark>();
    meter.scope(|meter| meter.hold(padded_cells(rows, widest) * cell_bytes))?;
    if widest < job.grid.cols() {
        meter.scope(|meter| strips::check_grid::<G>(job, meter))?;
    }
    let robots = if job.with_path { job.starts.len() } else { 0 };
    let paths = (0..robots).map(|_| meter.with_capacity(rows)).collect::<Result<_, _>>()?;
    let mut solution = HarvestSolution { total: G::NO_TOTAL, paths };
    for strip in strips {
        if !meter.scope(|meter| add_strip::<G>(job, strip, budget, &mut solution, meter))? {
            return Ok(None);
        }
    }
    Ok(Some(solution))
}

/// The cells of a [`Flow`], with its dead row and column.
fn padded_cells(rows: usize, cols: usize) -> usize {
    (rows + 1) * (cols + 1) + 1
}

/// Adds the robots that start in `strip` to `solution`. False if walls stop one of them.
fn add_strip<G: Gain>(
    job: &HarvestJob,
    strip: Range<usize>,
    budget: usize,
    solution: &mut HarvestSolution,
    meter: &mut Meter,
) -> Result<bool, AttemptError> {
    let rows = job.grid.rows();
    let cols = strip.len();
    let robots = job.starts.iter().enumerate().filter(|&(_, &col)| strip.contains(&(col as usize)));
    // Three allocations would make the allocator return their pages after every job.
    let mut space = meter.filled(3 * padded_cells(rows, cols), G::DEAD)?;
    strips::load(job, strip.clone(), &mut space[cols + 2..], cols + 1, meter)?;
    let mut flow = Flow::new(&mut space, rows, cols, robots.clone().count(), meter)?;
    dispatch_256!(job.level, _ => flow.set_first_potentials(meter))?;
    let starts: Vec<_> =
        robots.clone().map(|(_, &col)| flow.cell(0, col as usize - strip.start)).collect();
    if starts.iter().any(|&start| flow.gains[start].is_dead()) {
        return Ok(false);
    }

    flow.add_robots(job.level, &starts, budget, meter)?;
    for visit in flow.visits.iter().filter(|visit| visit.robots > 0) {
        solution.total = visit.value.add_to(solution.total);
        meter.tick(20)?;
    }
    for ((robot, &col), &start) in robots.zip(&starts) {
        if let Some(path) = solution.paths.get_mut(robot) {
            flow.extract_path(start, col, path, meter)?;
        }
    }
    Ok(true)
}

impl<G: Gain> Flow<'_, G> {
    fn add_robots(
        &mut self,
        level: Level,
        starts: &[usize],
        budget: usize,
        meter: &mut Meter,
    ) -> Result<(), Error> {
        let mut choice = Choice::new(budget);
        let mut loss = G::default();
        for (robot, &start) in starts.iter().enumerate() {
            if loss != G::default() {
                dispatch_256!(level, _ => self.update_potentials(loss, meter))?;
            }
            let mut most_nodes = choice.most_nodes(self);
            let end;
            (end, loss) = loop {
                if most_nodes > 0 {
                    // A new flow's nodes are all unseen.
                    if robot > 0 {
                        self.forget_distances(meter)?;
                    }
                    match self.search(start, most_nodes, meter)? {
                        Outcome::Found { end, loss } => break (end, loss),
                        Outcome::Abandoned { radius } => choice.abandoned_at(radius.to_f64()),
                    }
                }
                let bound = self.potentials[start];
                let budget = choice.budget();
                let nanos =
                    meter.scope(|meter| dispatch_256!(level, _ => self.tighten(budget, meter)))?;
                choice.tightened(nanos, bound.minus(self.potentials[start]).to_f64());
                most_nodes = usize::MAX;
            };
            self.augment(start, end, meter)?;
        }
        Ok(())
    }
}
