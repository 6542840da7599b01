//! A new robot's best way down: a depth-first search of the arcs that lose nothing of its total.
//!
//! Ties make cycles of such arcs, so the search marks what it has seen, and may have to back up.

use super::cells::{Cells, DEAD};
use super::robots::{Crossing, Robots};
use crate::Error;
use crate::checkpoint::Meter;
use crate::grid::Number;

/// A cell's entrance, or its exit.
#[derive(Clone, Copy)]
struct Node {
    row: u32,
    col: u8,
    is_exit: bool,
}

pub(super) struct Way {
    nodes: Vec<Node>,
    /// For each row, the set of columns whose entrance has been seen, and that for the exits.
    seen: Vec<[u32; 2]>,
}

impl Way {
    pub fn new(rows: usize, meter: &mut Meter) -> Result<Self, Error> {
        Ok(Self { nodes: meter.with_capacity(3 * rows)?, seen: meter.filled(rows, [0; 2])? })
    }

    pub fn find(
        &mut self,
        cells: &Cells,
        robots: &Robots,
        start: usize,
        meter: &mut Meter,
    ) -> Result<(), Error> {
        for seen in &mut self.seen {
            *seen = [0; 2];
            meter.tick(1)?;
        }
        self.nodes.clear();
        let bottom = self.seen.len() - 1;
        let mut node = Node { row: 0, col: start as u8, is_exit: false };
        loop {
            meter.tick(15)?;
            let row = node.row as usize;
            let col = usize::from(node.col);
            self.seen[row][usize::from(node.is_exit)] |= 1 << col;
            let next = match node.is_exit {
                true if row == bottom => return meter.push(&mut self.nodes, node),
                true => self.after_exit(cells, robots, row, col),
                false => self.after_entrance(cells, robots, row, col),
            };
            node = match next {
                Some(next) => {
                    meter.push(&mut self.nodes, node)?;
                    next
                }
                None => self.nodes.pop().expect("a live start has a way down"),
            };
        }
    }

    pub fn crossings(&self) -> impl Iterator<Item = Crossing> {
        let pairs = self.nodes.iter().zip(&self.nodes[1..]);
        pairs.filter(|(from, to)| from.row == to.row).map(|(_, to)| Crossing {
            row: to.row as usize,
            col: to.col,
            is_down: to.is_exit,
        })
    }

    /// On through the cell, or back along a robot that came in.
    #[inline(always)]
    fn after_entrance(
        &self,
        cells: &Cells,
        robots: &Robots,
        row: usize,
        col: usize,
    ) -> Option<Node> {
        let total = cells.totals[row * cells.pitch + col];
        let is_taken = robots.rows[row].taken >> col & 1 == 1;
        let gain = if is_taken { 0.0 } else { cells.values[row * cells.pitch + col] };
        let down = if row + 1 == self.seen.len() { 0.0 } else { best(below(cells, row, col)) };
        if self.seen[row][1] >> col & 1 == 0 && down + gain == total {
            return Some(Node { row: row as u32, col: col as u8, is_exit: true });
        }
        let above = row.checked_sub(1)?;
        let arrivals = robots.rows[above].arrivals;
        let sources =
            (0..3).filter(|&step| arrivals[step] >> col & 1 == 1).map(|step| col + step - 1);
        let source =
            sources.filter(|&source| self.seen[above][1] >> source & 1 == 0).find(|&source| {
                best(below(cells, above, source)).greater(back_up(cells, robots, above, source))
                    == total
            })?;
        Some(Node { row: above as u32, col: source as u8, is_exit: true })
    }

    /// Down, by the straight move if it can be, or else back through the cell.
    #[inline(always)]
    fn after_exit(&self, cells: &Cells, robots: &Robots, row: usize, col: usize) -> Option<Node> {
        let below = below(cells, row, col);
        let back = back_up(cells, robots, row, col);
        let total = best(below).greater(back);
        let [left, middle, right] = below.map(|below| u64::from(below == total));
        let open = ((left | middle << 1 | right << 2) << col >> 1) as u32 & !self.seen[row + 1][0];
        if open != 0 {
            let next = if open >> col & 1 == 1 { col as u32 } else { open.trailing_zeros() };
            return Some(Node { row: row as u32 + 1, col: next as u8, is_exit: false });
        }
        let is_open = back == total && self.seen[row][0] >> col & 1 == 0;
        is_open.then_some(Node { row: row as u32, col: col as u8, is_exit: false })
    }
}

/// The totals of the three cells below one.
#[inline(always)]
fn below(cells: &Cells, row: usize, col: usize) -> [f64; 3] {
    let totals = &cells.totals[(row + 1) * cells.pitch..][..cells.pitch];
    let at = |col: usize| totals.get(col).copied().unwrap_or(DEAD);
    [at(col.wrapping_sub(1)), at(col), at(col + 1)]
}

#[inline(always)]
fn best([left, middle, right]: [f64; 3]) -> f64 {
    left.greater(middle).greater(right)
}

/// The total from a cell's exit by way of its entrance, which takes a robot off the cell.
#[inline(always)]
fn back_up(cells: &Cells, robots: &Robots, row: usize, col: usize) -> f64 {
    let cell = row * cells.pitch + col;
    let refund = if robots.rows[row].alone >> col & 1 == 1 { cells.values[cell] } else { 0.0 };
    if robots.rows[row].taken >> col & 1 == 1 { cells.totals[cell] - refund } else { DEAD }
}
