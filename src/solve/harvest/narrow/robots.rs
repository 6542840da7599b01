//! Where the robots stand in each row.
//!
//! What they collect does not depend on which of them is which. So they keep their order from left
//! to right, and their moves follow from their sorted columns.

use crate::checkpoint::Meter;
use crate::{Error, Stopped};

/// Fills the places of the robots that are yet to come. It sorts after every column.
const NO_ROBOT: u8 = u8::MAX;

/// Sets of columns in one row.
#[derive(Clone, Copy, Default)]
pub(super) struct Row {
    /// Those with a robot, and those with exactly one.
    pub taken: u32,
    pub alone: u32,
    /// The columns of the next row in which a robot arrives from the left, from straight above, and
    /// from the right.
    pub arrivals: [u32; 3],
}

/// A new robot's way passes through a cell, down or up. Going up takes a robot off the cell.
pub(super) struct Crossing {
    pub row: usize,
    pub col: u8,
    pub is_down: bool,
}

pub(super) struct Robots {
    pub rows: Vec<Row>,
    /// For each row, `pitch` sorted columns.
    cols: Vec<u8>,
    pitch: usize,
    count: usize,
}

impl Robots {
    pub fn new(rows: usize, most: usize, meter: &mut Meter) -> Result<Self, Error> {
        let cols = meter.filled(rows.saturating_mul(most), NO_ROBOT)?;
        Ok(Self { rows: meter.filled(rows, Row::default())?, cols, pitch: most, count: 0 })
    }

    /// A way crosses each row down and up by turns, so no row ever has more than one new robot.
    pub fn add(
        &mut self,
        crossings: impl Iterator<Item = Crossing>,
        meter: &mut Meter,
    ) -> Result<(), Stopped> {
        self.count += 1;
        for Crossing { row, col, is_down } in crossings {
            let cols = &mut self.cols[row * self.pitch..][..self.count];
            if is_down {
                insert(cols, col)
            } else {
                remove(cols, col)
            }
            meter.tick(10 + self.count)?;
        }
        let last = self.rows.len() - 1;
        for (index, row) in self.rows.iter_mut().enumerate() {
            let cols = &self.cols[index * self.pitch..][..self.count];
            let below = &self.cols[last.min(index + 1) * self.pitch..][..self.count];
            let mut taken = 0;
            let mut shared = 0;
            let mut arrivals = [0; 3];
            for (&col, &next) in cols.iter().zip(below) {
                shared |= taken & 1 << col;
                taken |= 1 << col;
                arrivals[0] |= u32::from(col < next) << next;
                arrivals[1] |= u32::from(col == next) << next;
                arrivals[2] |= u32::from(col > next) << next;
            }
            *row = Row { taken, alone: taken & !shared, arrivals };
            meter.tick(5 + 2 * self.count)?;
        }
        self.rows[last].arrivals = [0; 3];
        Ok(())
    }

    /// A path for each of the `starts`. One that was left out follows another from its column.
    pub fn paths(&self, starts: &[u32], meter: &mut Meter) -> Result<Vec<Vec<u32>>, Error> {
        let top = &self.cols[..self.count];
        let mut paths = Vec::with_capacity(starts.len());
        for (robot, &start) in starts.iter().enumerate() {
            let earlier = starts[..robot].iter().filter(|&&other| other == start).count();
            let first = top.partition_point(|&col| u32::from(col) < start);
            let end = top.partition_point(|&col| u32::from(col) <= start);
            let place = (first + earlier).min(end - 1);
            let mut path = meter.with_capacity(self.rows.len())?;
            for cols in self.cols.chunks_exact(self.pitch) {
                path.push(cols[place].into());
                meter.tick(2)?;
            }
            paths.push(path);
        }
        Ok(paths)
    }
}

/// Into sorted columns whose last place is free.
fn insert(cols: &mut [u8], new: u8) {
    let mut before = 0;
    for col in cols {
        let old = *col;
        *col = new.clamp(before, old);
        before = old;
    }
}

fn remove(cols: &mut [u8], gone: u8) {
    let mut after = NO_ROBOT;
    for col in cols.iter_mut().rev() {
        let old = *col;
        *col = if old < gone { old } else { after };
        after = old;
    }
}
