//! Any number of robots, exactly, by successive shortest paths.
//!
//! A cell is two nodes, its entrance and its exit, and the first robot between them gains the
//! cell's value. Robots are added one at a time. Each takes the best way down, which may also run
//! backwards along earlier robots' paths, and so reroutes them. Dijkstra's search finds that way,
//! by each arc's regret against potentials that begin as the exact best totals to the bottom. It
//! therefore sees only the cells whose regret is less than what the robot loses to the others.
//!
//! The graph is never built. Until a robot visits a cell, its two nodes act as one.

use fearless_simd::dispatch;

use super::gain::Gain;
use super::queue::Queue;
use super::{HarvestSolution, Job};
use crate::checkpoint::{Meter, STRIDE};
use crate::grid::{Bands, pieces};
use crate::hints::prefetch;
use crate::solve::Halt;
use crate::{Error, Stopped};

/// Marks a node as the exit of a visit, where other nodes are the entrances of cells.
const EXIT: u32 = 1 << 31;
/// The moves down are 0 to 2, from left to right. This one is between a cell's own two nodes.
const WITHIN: u8 = 3;

pub(super) fn solve<G: Gain>(
    job: &Job,
    meter: &mut Meter,
) -> Result<Option<HarvestSolution>, Halt> {
    let mut flow = Flow::<G>::load(job, meter)?;
    dispatch!(job.level, _ => flow.set_first_potentials(meter))?;
    let starts = job.starts.iter().map(|&col| flow.pitch + 1 + col as usize).collect::<Vec<_>>();
    if starts.iter().any(|&start| flow.gains[start].is_dead()) {
        return Ok(None);
    }
    let path_len = if job.with_path { job.grid.rows() } else { 0 };
    let robots = if job.with_path { starts.len() } else { 0 };
    let mut paths =
        (0..robots).map(|_| meter.with_capacity(path_len)).collect::<Result<Vec<_>, _>>()?;

    let mut loss = G::default();
    for &start in &starts {
        dispatch!(job.level, _ => flow.reprice(loss, meter))?;
        let end;
        (end, loss) = flow.search(start, meter)?;
        flow.augment(start, end, meter)?;
    }
    let mut total = G::default();
    for visit in flow.visits.iter().filter(|visit| visit.robots > 0) {
        total = total.plus(flow.gains[visit.cell as usize]);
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
    robots: u8,
    /// The robots that leave by each move.
    leaving: [u8; 3],
    /// The move by which the search arrived, backwards unless it is `WITHIN`.
    arrival: u8,
    potential: G,
    distance: G,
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
struct Flow<G> {
    pitch: usize,
    /// The first cell of the bottom row.
    bottom: usize,
    gains: Vec<G>,
    /// Of each cell's entrance, like `distances`.
    potentials: Vec<G>,
    /// Zero for a dead cell, which the search can therefore never improve on.
    distances: Vec<G>,
    marks: Vec<Mark>,
    /// The first is a placeholder, which no robot leaves.
    visits: Vec<Visit<G>>,
    queue: Queue,
}

impl<G: Gain> Flow<G> {
    fn load(job: &Job, meter: &mut Meter) -> Result<Self, Halt> {
        let (rows, cols) = (job.grid.rows(), job.grid.cols());
        let pitch = cols + 1;
        let len = (rows + 1) * pitch + 1;
        // All is reserved before any is touched, so that a job too large fails at once.
        let bytes = len * (3 * size_of::<G>() + size_of::<Mark>());
        meter.scope(|meter| meter.hold(bytes))?;

        let mut gains = meter.filled(len, G::DEAD)?;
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
            potentials: meter.filled(len, G::DEAD)?,
            distances: meter.filled(len, G::default())?,
            marks: meter.filled(len, Mark::default())?,
            visits,
            queue: Queue::new(),
        })
    }

    /// Finds each cell's best total to the bottom, and marks the cells that have none as dead.
    #[inline(always)]
    fn set_first_potentials(&mut self, meter: &mut Meter) -> Result<(), Stopped> {
        let (pitch, cols) = (self.pitch, self.pitch - 1);
        for piece in pieces(self.bottom..self.bottom + cols, STRIDE) {
            self.potentials[piece.clone()].copy_from_slice(&self.gains[piece.clone()]);
            meter.tick(piece.len())?;
        }
        for row_start in (pitch + 1..self.bottom).step_by(pitch).rev() {
            for piece in pieces(row_start..row_start + cols, STRIDE) {
                let (here, below) = self.potentials[piece.start..].split_at_mut(pitch - 1);
                let below = &below[..piece.len() + 2];
                let moves = below.iter().zip(&below[1..]).zip(&below[2..]);
                for ((potential, gain), ((&left, &middle), &right)) in
                    here.iter_mut().zip(&mut self.gains[piece.clone()]).zip(moves)
                {
                    let best = left.greater(middle).greater(right);
                    let dead = best.is_dead() | gain.is_dead();
                    *potential = if dead { G::DEAD } else { best.plus(*gain) };
                    *gain = if dead { G::DEAD } else { *gain };
                }
                meter.tick(10 + piece.len())?;
            }
        }
        Ok(())
    }

    /// Folds the last search into the potentials, so that no regret is negative, and forgets it.
    #[inline(always)]
    fn reprice(&mut self, loss: G, meter: &mut Meter) -> Result<(), Stopped> {
        let repriced = |potential: G, distance: G| {
            if distance.key() < loss.key() {
                potential.minus(loss.minus(distance))
            } else {
                potential
            }
        };
        for piece in pieces(0..self.gains.len(), STRIDE) {
            let nodes =
                self.potentials[piece.clone()].iter_mut().zip(&mut self.distances[piece.clone()]);
            for ((potential, distance), gain) in nodes.zip(&self.gains[piece.clone()]) {
                *potential = if gain.is_dead() { G::DEAD } else { repriced(*potential, *distance) };
                *distance = if gain.is_dead() { G::default() } else { G::UNSEEN };
            }
            meter.tick(piece.len())?;
        }
        for visit in &mut self.visits {
            (visit.potential, visit.distance) =
                (repriced(visit.potential, visit.distance), G::UNSEEN);
            meter.tick(2)?;
        }
        Ok(())
    }

    /// Finds the best way down from `start`. Returns its bottom cell and its regret.
    fn search(&mut self, start: usize, meter: &mut Meter) -> Result<(usize, G), Error> {
        self.queue.clear();
        self.reach_entrance(start, G::default(), WITHIN, meter)?;
        loop {
            let (key, node) = self.queue.pop(meter)?.expect("a live start has a way down");
            meter.tick(50)?;
            let (cell, distance, potential, gain) = if node & EXIT == 0 {
                let cell = node as usize;
                (cell, self.distances[cell], self.potentials[cell], self.gains[cell])
            } else {
                let visit = self.visits[(node ^ EXIT) as usize];
                (visit.cell as usize, visit.distance, visit.potential, G::default())
            };
            if key != distance.key() {
                continue;
            }
            let visit = self.marks[cell].visit();
            if visit != 0 && node & EXIT == 0 {
                self.leave_entrance(cell, visit, meter)?;
                continue;
            }
            if cell >= self.bottom {
                return Ok((cell, distance));
            }
            if visit != 0 && self.visits[visit].robots > 0 {
                // Taking the last robot off a cell gives its value back.
                let alone = self.visits[visit].robots == 1;
                let refund =
                    if alone { G::default().minus(self.gains[cell]) } else { G::default() };
                let regret = G::regret(potential, refund, self.potentials[cell]);
                self.reach_entrance(cell, distance.plus(regret), WITHIN, meter)?;
            }
            // The search tends to go on downwards, where every row is a cache miss.
            let ahead = cell + 3 * self.pitch;
            prefetch(&self.gains, ahead);
            prefetch(&self.potentials, ahead);
            prefetch(&self.distances, ahead);
            prefetch(&self.marks, ahead);
            for step in [0, 2, 1] {
                let below = self.below(cell, step);
                let regret = G::regret(potential, gain, self.potentials[below]);
                self.reach_entrance(below, distance.plus(regret), step, meter)?;
            }
        }
    }

    /// From the entrance of a visited cell: on to its exit, or back along a robot that came in.
    fn leave_entrance(
        &mut self,
        cell: usize,
        visit: usize,
        meter: &mut Meter,
    ) -> Result<(), Error> {
        for step in 0..WITHIN {
            let source = self.marks[self.above(cell, step)].visit();
            if self.visits[source].leaving[usize::from(step)] > 0 {
                self.reach_exit(cell, source, G::default(), step, meter)?;
            }
        }
        let gain = if self.visits[visit].robots == 0 { self.gains[cell] } else { G::default() };
        self.reach_exit(cell, visit, gain, WITHIN, meter)
    }

    #[inline(always)]
    fn reach_entrance(
        &mut self,
        cell: usize,
        distance: G,
        arrival: u8,
        meter: &mut Meter,
    ) -> Result<(), Error> {
        if distance.key() >= self.distances[cell].key() {
            return Ok(());
        }
        self.distances[cell] = distance;
        self.marks[cell] = Mark::new(self.marks[cell].visit(), arrival);
        self.queue.push(distance.key(), cell as u32, meter)
    }

    fn reach_exit(
        &mut self,
        from: usize,
        index: usize,
        gain: G,
        arrival: u8,
        meter: &mut Meter,
    ) -> Result<(), Error> {
        let visit = &mut self.visits[index];
        let distance =
            self.distances[from].plus(G::regret(self.potentials[from], gain, visit.potential));
        if distance.key() >= visit.distance.key() {
            return Ok(());
        }
        (visit.distance, visit.arrival) = (distance, arrival);
        self.queue.push(distance.key(), EXIT | index as u32, meter)
    }

    /// Sends a robot along the way that the search found, which is followed from its `end`.
    fn augment(&mut self, start: usize, end: usize, meter: &mut Meter) -> Result<(), Error> {
        let mut exit = self.visit(end, meter)?;
        loop {
            meter.tick(50)?;
            let visit = &mut self.visits[exit];
            let (cell, arrival) = (visit.cell as usize, visit.arrival);
            let entrance = if arrival == WITHIN {
                visit.robots += 1;
                cell
            } else {
                visit.leaving[usize::from(arrival)] -= 1;
                self.below(cell, arrival)
            };
            if entrance == start {
                return Ok(());
            }
            let mark = self.marks[entrance];
            if mark.arrival() == WITHIN {
                exit = mark.visit();
                self.visits[exit].robots -= 1;
            } else {
                exit = self.visit(self.above(entrance, mark.arrival()), meter)?;
                self.visits[exit].leaving[usize::from(mark.arrival())] += 1;
            }
        }
    }

    /// The visit of `cell`, which splits it into two nodes if it has none yet.
    fn visit(&mut self, cell: usize, meter: &mut Meter) -> Result<usize, Error> {
        let mark = self.marks[cell];
        if mark.visit() == 0 {
            let potential = self.potentials[cell].minus(self.gains[cell]);
            let distance = self.distances[cell];
            self.marks[cell] = Mark::new(self.visits.len(), mark.arrival());
            let visit = Visit {
                cell: cell as u32,
                arrival: WITHIN,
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
