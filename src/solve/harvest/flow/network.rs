//! The flow's nodes and the robots on them. Its arcs are offsets between cells, and are not stored.

use super::gain::Gain;
use super::queue::Queue;
use crate::checkpoint::Meter;
use crate::{Error, Stopped};

/// The moves down are 0 to 2, from left to right. This one is between a cell's own two nodes.
pub(super) const WITHIN: u8 = 3;

/// The exit of a cell that a robot has visited.
#[derive(Clone, Copy, Default)]
pub(super) struct Visit<G> {
    pub cell: u32,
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

    /// The moves by which robots leave, as a bit set.
    pub fn steps(&self) -> u8 {
        let [left, middle, right] = self.leaving.map(|robots| u8::from(robots > 0));
        left | middle << 1 | right << 2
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
    pub distances: &'a mut [G],
    pub marks: Vec<Mark>,
    /// The first is a placeholder, which no robot leaves.
    pub visits: Vec<Visit<G>>,
    pub queue: Queue,
}

impl<'a, G: Gain> Flow<'a, G> {
    /// `space` has three numbers for each cell: first the gains, and the rest dead.
    pub fn new(
        space: &'a mut [G],
        rows: usize,
        cols: usize,
        robots: usize,
        meter: &mut Meter,
    ) -> Result<Self, Error> {
        let pitch = cols + 1;
        let len = space.len() / 3;
        let (gains, rest) = space.split_at_mut(len);
        let (potentials, distances) = rest.split_at_mut(len);
        let mut visits = meter.with_capacity(rows * robots.min(cols) * 3 / 2 + 1)?;
        visits.push(Visit::default());
        Ok(Self {
            pitch,
            bottom: rows * pitch + 1,
            gains,
            potentials,
            distances,
            marks: meter.filled(len, Mark::default())?,
            visits,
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
            let visit = Visit {
                cell: cell as u32,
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
            cell = self.below(cell, step as u8);
            col = col + step as u32 - 1;
            path.push(col);
            meter.tick(50)?;
        }
        Ok(())
    }

    pub fn rows(&self) -> usize {
        self.bottom / self.pitch
    }

    pub fn cell(&self, row: usize, col: usize) -> usize {
        (row + 1) * self.pitch + 1 + col
    }

    /// The row and the column of `cell`.
    pub fn position(&self, cell: usize) -> (usize, usize) {
        (cell / self.pitch - 1, cell % self.pitch - 1)
    }

    pub fn below(&self, cell: usize, step: u8) -> usize {
        cell + self.pitch + usize::from(step) - 1
    }

    /// The cell from which `step` leads to `cell`.
    pub fn above(&self, cell: usize, step: u8) -> usize {
        cell + 1 - self.pitch - usize::from(step)
    }
}
