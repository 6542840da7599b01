//! The flow's nodes and the robots on them. Its arcs are offsets between cells, and are not stored.

use super::gain::Gain;
use super::queue::Queue;
use crate::checkpoint::{Meter, STRIDE};
use crate::grid::{Bands, pieces};
use crate::solve::AttemptError;
use crate::solve::harvest::job::Job;
use crate::{Error, Stopped};

/// The moves down are 0 to 2, from left to right. This one is between a cell's own two nodes.
pub(super) const WITHIN: u8 = 3;

/// The exit of a cell that a robot has visited.
#[derive(Clone, Copy, Default)]
pub(super) struct Visit<G> {
    pub cell: u32,
    /// Another visit in the same row, or 0.
    pub next_in_row: u32,
    pub robots: u8,
    /// The robots that leave by each move.
    pub leaving: [u8; 3],
    /// The move by which the search arrived, backwards unless it is `WITHIN`.
    pub arrival: u8,
    /// What the cell holds.
    pub value: G,
    pub potential: G,
    pub distance: G,
}

impl<G: Gain> Visit<G> {
    /// What taking one robot off the cell gains: the last to go gives its value back.
    pub fn refund(&self) -> G {
        if self.robots == 1 { G::default().minus(self.value) } else { G::default() }
    }
}

/// Per cell: the index of its visit, or 0, and the move by which the search reached its entrance.
#[derive(Clone, Copy, Default)]
pub(super) struct Mark(u32);

impl Mark {
    pub fn new(visit: usize, arrival: u8) -> Self {
        Self((visit as u32) << 2 | u32::from(arrival))
    }

    pub fn visit(self) -> usize {
        self.0 as usize >> 2
    }

    pub fn arrival(self) -> u8 {
        self.0 as u8 & 3
    }
}

/// Cells have a dead row above them and a dead column between their rows, so no move needs a check.
pub(super) struct Flow<'a, G> {
    pub pitch: usize,
    /// The first cell of the bottom row.
    pub bottom: usize,
    /// What is left to gain, which is nothing in a cell that has a robot.
    pub gains: &'a mut [G],
    /// Of each cell's entrance, like `distances`.
    pub potentials: &'a mut [G],
    /// Zero for a dead cell, which the search can therefore never improve on.
    pub distances: &'a mut [G],
    pub marks: Vec<Mark>,
    /// The first is a placeholder, which no robot leaves.
    pub visits: Vec<Visit<G>>,
    /// The newest visit in each row, the dead one included, or 0.
    pub visits_by_row: Vec<u32>,
    pub queue: Queue,
}

impl<'a, G: Gain> Flow<'a, G> {
    /// `space` has three dead numbers for each cell.
    pub fn load(job: &Job, space: &'a mut [G], meter: &mut Meter) -> Result<Self, AttemptError> {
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

    /// The visit of `cell`, which splits it into two nodes if it has none yet.
    pub fn visit(&mut self, cell: usize, meter: &mut Meter) -> Result<usize, Error> {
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
    pub fn extract_path(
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

    pub fn below(&self, cell: usize, step: u8) -> usize {
        cell + self.pitch + usize::from(step) - 1
    }

    /// The cell from which `step` leads to `cell`.
    pub fn above(&self, cell: usize, step: u8) -> usize {
        cell + 1 - self.pitch - usize::from(step)
    }
}
