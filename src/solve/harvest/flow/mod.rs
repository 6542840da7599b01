//! Any number of robots, exactly, by successive shortest paths.
//!
//! A cell is two nodes, its entrance and its exit, and the first robot between them gains the
//! cell's value. Robots are added one at a time. Each takes the best way down, which may also run
//! backwards along earlier robots' paths, and so reroutes them.
//!
//! A [`search`] finds that way, and is as quick as its [`potentials`] are close to the truth. Where
//! robots compete they are far from it, and a vectorised sweep tries to [`tighten`] them first.
//!
//! The graph is never built. Until a robot visits a cell, its two nodes act as one.

mod gain;
mod potentials;
mod queue;
mod search;
mod tighten;

use fearless_simd::{Level, dispatch};

use self::gain::Gain;
use self::queue::Queue;
use super::{HarvestSolution, Job};
use crate::checkpoint::{Meter, STRIDE};
use crate::grid::{Bands, pieces};
use crate::solve::Halt;
use crate::{Error, Stopped};

/// The moves down are 0 to 2, from left to right. This one is between a cell's own two nodes.
const WITHIN: u8 = 3;

pub(super) fn solve<G: Gain>(
    job: &Job,
    meter: &mut Meter,
) -> Result<Option<HarvestSolution>, Halt> {
    solve_with_patience::<G>(job, tighten::PATIENCE, meter)
}

/// `patience` decides when to give up tightening. Rounding aside, it changes only the time.
pub(super) fn solve_with_patience<G: Gain>(
    job: &Job,
    patience: usize,
    meter: &mut Meter,
) -> Result<Option<HarvestSolution>, Halt> {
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

    flow.add_robots(job.level, &starts, patience, meter)?;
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

/// The exit of a cell that a robot has visited.
#[derive(Clone, Copy, Default)]
struct Visit<G> {
    cell: u32,
    /// Another visit in the same row, or 0.
    next_in_row: u32,
    robots: u8,
    /// The robots that leave by each move.
    leaving: [u8; 3],
    /// The move by which the search arrived, backwards unless it is `WITHIN`.
    arrival: u8,
    /// What the cell holds.
    value: G,
    potential: G,
    distance: G,
}

impl<G: Gain> Visit<G> {
    /// What taking one robot off the cell gains: the last to go gives its value back.
    fn refund(&self) -> G {
        if self.robots == 1 { G::default().minus(self.value) } else { G::default() }
    }
}

/// Per cell: the index of its visit, or 0, and the move by which the search reached its entrance.
#[derive(Clone, Copy, Default)]
struct Mark(u32);

impl Mark {
    fn new(visit: usize, arrival: u8) -> Self {
        Self((visit as u32) << 2 | u32::from(arrival))
    }

    fn visit(self) -> usize {
        self.0 as usize >> 2
    }

    fn arrival(self) -> u8 {
        self.0 as u8 & 3
    }
}

/// Cells have a dead row above them and a dead column between their rows, so no move needs a check.
struct Flow<'a, G> {
    pitch: usize,
    /// The first cell of the bottom row.
    bottom: usize,
    /// What is left to gain, which is nothing in a cell that has a robot.
    gains: &'a mut [G],
    /// Of each cell's entrance, like `distances`.
    potentials: &'a mut [G],
    /// Zero for a dead cell, which the search can therefore never improve on.
    distances: &'a mut [G],
    marks: Vec<Mark>,
    /// The first is a placeholder, which no robot leaves.
    visits: Vec<Visit<G>>,
    /// The newest visit in each row, the dead one included, or 0.
    visits_by_row: Vec<u32>,
    queue: Queue,
}

impl<'a, G: Gain> Flow<'a, G> {
    /// `space` has three dead numbers for each cell.
    fn load(job: &Job, space: &'a mut [G], meter: &mut Meter) -> Result<Self, Halt> {
        let (rows, cols) = (job.grid.rows(), job.grid.cols());
        let (pitch, len) = (cols + 1, space.len() / 3);
        let (gains, rest) = space.split_at_mut(len);
        let (potentials, distances) = rest.split_at_mut(len);
        let band_rows = (STRIDE / cols).max(64);
        let mut bands = Bands::new(job.grid, band_rows, meter)?;
        let accept = (G::greatest_cell(job.most_cells()), Some(G::DEAD));
        for band in pieces(0..rows, band_rows) {
            let cells = bands.read(band.clone(), meter)?;
            for (index, row) in band.enumerate() {
                for piece in pieces(0..cols, STRIDE) {
                    let source = cells.slice(index * cols + piece.start..index * cols + piece.end);
                    job.load(
                        source,
                        row..row + 1,
                        accept,
                        &mut gains[(row + 1) * pitch + 1..][piece],
                        meter,
                    )?;
                }
            }
        }
        let mut visits = meter.with_capacity(job.most_cells() * 3 / 2 + 1)?;
        visits.push(Visit::default());
        Ok(Self {
            pitch,
            bottom: rows * pitch + 1,
            gains,
            potentials,
            distances,
            marks: meter.filled(len, Mark::default())?,
            visits,
            visits_by_row: meter.filled(rows + 1, 0)?,
            queue: Queue::new(),
        })
    }

    fn add_robots(
        &mut self,
        level: Level,
        starts: &[usize],
        mut patience: usize,
        meter: &mut Meter,
    ) -> Result<(), Error> {
        let mut loss = G::default();
        for &start in starts {
            if loss != G::default() {
                dispatch!(level, _ => self.reprice(loss, meter))?;
            }
            // A search may go on for about as long as tightening would take.
            let worthwhile =
                2 * self.visits_by_row.len() + self.visits.len() + self.gains.len() / 128;
            let mut most_nodes =
                if patience > 0 && self.visits.len() > 1 { worthwhile } else { usize::MAX };
            let end;
            (end, loss) = loop {
                dispatch!(level, _ => self.forget_distances(meter))?;
                if let Some(way) = self.search(start, most_nodes, meter)? {
                    break way;
                }
                // More robots would only make it harder.
                if !dispatch!(level, _ => self.tighten(patience, meter))? {
                    patience = 0;
                }
                most_nodes = usize::MAX;
            };
            self.augment(start, end, meter)?;
        }
        Ok(())
    }

    /// The visit of `cell`, which splits it into two nodes if it has none yet.
    fn visit(&mut self, cell: usize, meter: &mut Meter) -> Result<usize, Error> {
        let mark = self.marks[cell];
        if mark.visit() == 0 {
            let potential = self.potentials[cell].minus(self.gains[cell]);
            let distance = self.distances[cell];
            self.marks[cell] = Mark::new(self.visits.len(), mark.arrival());
            let newest = &mut self.visits_by_row[cell / self.pitch];
            let visit = Visit {
                cell: cell as u32,
                next_in_row: std::mem::replace(newest, self.visits.len() as u32),
                arrival: WITHIN,
                value: self.gains[cell],
                potential,
                distance,
                ..Visit::default()
            };
            meter.push(&mut self.visits, visit)?;
        }
        Ok(self.marks[cell].visit())
    }

    /// Takes one robot's path out of the flow.
    fn extract_path(
        &mut self,
        mut cell: usize,
        mut col: u32,
        path: &mut Vec<u32>,
        meter: &mut Meter,
    ) -> Result<(), Stopped> {
        path.push(col);
        while cell < self.bottom {
            let leaving = &mut self.visits[self.marks[cell].visit()].leaving;
            let step = leaving
                .iter()
                .position(|&robots| robots > 0)
                .expect("robots that enter a cell leave it");
            leaving[step] -= 1;
            (cell, col) = (self.below(cell, step as u8), col + step as u32 - 1);
            path.push(col);
            meter.tick(50)?;
        }
        Ok(())
    }

    fn below(&self, cell: usize, step: u8) -> usize {
        cell + self.pitch + usize::from(step) - 1
    }

    /// The cell from which `step` leads to `cell`.
    fn above(&self, cell: usize, step: u8) -> usize {
        cell + 1 - self.pitch - usize::from(step)
    }
}
