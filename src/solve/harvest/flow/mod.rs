//! Any number of robots, exactly, by successive shortest paths.
//!
//! A cell is two nodes, its entrance and its exit, and the first robot between them gains the
//! cell's value. Robots are added one at a time. Each takes the best way down, which may also run
//! backwards along earlier robots' paths, and so reroutes them.
//!
//! A [`search`] finds that way. It is guided by [`potentials`], upper bounds on what each node can
//! still gain, and the closer they are, the fewer nodes it sees. Where robots compete the bounds
//! become loose, and a vectorised sweep tries to [`tighten`] them first.
//!
//! The graph is never built. Until a robot visits a cell, its two nodes act as one.

mod gain;
mod network;
mod potentials;
mod queue;
mod search;
mod tighten;

use fearless_simd::{Level, dispatch};

use self::gain::Gain;
use self::network::{Flow, Mark};
use super::job::{HarvestSolution, Job};
use crate::Error;
use crate::checkpoint::Meter;
use crate::solve::AttemptError;

pub(super) fn solve<G: Gain>(
    job: &Job,
    meter: &mut Meter,
) -> Result<Option<HarvestSolution>, AttemptError> {
    solve_with_budget::<G>(job, tighten::BUDGET, meter)
}

/// Tightening gives up after `budget` nanoseconds a cell. Rounding aside, that changes only the
/// time.
pub(super) fn solve_with_budget<G: Gain>(
    job: &Job,
    budget: usize,
    meter: &mut Meter,
) -> Result<Option<HarvestSolution>, AttemptError> {
    let cells = (job.grid.rows() + 1) * (job.grid.cols() + 1) + 1;
    // The cells' space is reserved before any is touched, so that a job too large fails at once.
    meter.scope(|meter| meter.hold(cells * (3 * size_of::<G>() + size_of::<Mark>())))?;
    // Three allocations would make the allocator return their pages after every job.
    let mut space = meter.filled(3 * cells, G::DEAD)?;
    let mut flow = Flow::load(job, &mut space, meter)?;
    dispatch!(job.level, _ => flow.set_first_potentials(meter))?;
    let starts = job.starts.iter().map(|&col| flow.pitch + 1 + col as usize).collect::<Vec<_>>();
    if starts.iter().any(|&start| flow.gains[start].is_dead()) {
        return Ok(None);
    }
    let path_len = if job.with_path { job.grid.rows() } else { 0 };
    let robots = if job.with_path { starts.len() } else { 0 };
    let mut paths =
        (0..robots).map(|_| meter.with_capacity(path_len)).collect::<Result<Vec<_>, _>>()?;

    flow.add_robots(job.level, &starts, budget, meter)?;
    let mut total = G::default();
    for visit in flow.visits.iter().filter(|visit| visit.robots > 0) {
        total = total.plus(visit.value);
        meter.tick(20)?;
    }
    for ((path, &start), &col) in paths.iter_mut().zip(&starts).zip(job.starts) {
        flow.extract_path(start, col, path, meter)?;
    }
    Ok(Some(HarvestSolution { total: total.total(), paths }))
}

impl<G: Gain> Flow<'_, G> {
    fn add_robots(
        &mut self,
        level: Level,
        starts: &[usize],
        mut budget: usize,
        meter: &mut Meter,
    ) -> Result<(), Error> {
        let mut loss = G::default();
        for &start in starts {
            if loss != G::default() {
                dispatch!(level, _ => self.update_potentials(loss, meter))?;
            }
            // A search may go on for about as long as tightening would take.
            let worthwhile =
                2 * self.visits_by_row.len() + self.visits.len() + self.gains.len() / 128;
            let mut most_nodes =
                if budget > 0 && self.visits.len() > 1 { worthwhile } else { usize::MAX };
            let end;
            (end, loss) = loop {
                dispatch!(level, _ => self.forget_distances(meter))?;
                if let Some(way) = self.search(start, most_nodes, meter)? {
                    break way;
                }
                // Once it has given up it is not tried again, since each robot makes it slower.
                if !dispatch!(level, _ => self.tighten(budget, meter))? {
                    budget = 0;
                }
                most_nodes = usize::MAX;
            };
            self.augment(start, end, meter)?;
        }
        Ok(())
    }
}
