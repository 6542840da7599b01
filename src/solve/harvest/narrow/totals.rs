//! Finds the most that one more robot can add from each cell.
//!
//! By the moves down, a cell's total is its gain plus the best of the three below, so a sweep up
//! finds them all. A way may also run back up an earlier robot's path, and a sweep down raises the
//! totals that gain by that. The two take turns until no total rises. Such a way seldom runs back
//! more than a few rows, so the rows are added a few at a time from the bottom, and the sweeps stay
//! near the newest.

use std::hint::select_unpredictable as select;
use std::ops::Range;

use fearless_simd::{Level, f64x4, mask64x4, prelude::*};

use super::cells::{Cells, DEAD};
use super::robots::{Robots, Row};
use crate::checkpoint::Meter;
use crate::grid::{dispatch_256, pieces};
use crate::solve::attempt::AttemptError;

pub(super) const LANES: usize = 4;
/// The rows that are added together.
const NEW_ROWS: usize = 8;
/// Past this many sweeps of each row, the ways run so far back that the flow's search is quicker.
const MOST_SWEEPS: usize = 100;

/// For each set of four columns, a vector that has the first number in those and the second in the
/// others.
type Lookup = [[f64; LANES]; 1 << LANES];
const ALL_BITS: f64 = f64::from_bits(u64::MAX);
static BITS_IN: Lookup = lookup(ALL_BITS, 0.0);
static DEAD_OUTSIDE: Lookup = lookup(0.0, DEAD);

const fn lookup(inside: f64, outside: f64) -> Lookup {
    let mut vectors = [[outside; LANES]; _];
    let mut index = 0;
    while index < LANES << LANES {
        if (index / LANES) >> (index % LANES) & 1 == 1 {
            vectors[index / LANES][index % LANES] = inside;
        }
        index += 1;
    }
    vectors
}

impl Cells {
    pub(super) fn find_totals(
        &mut self,
        level: Level,
        robots: &Robots,
        meter: &mut Meter,
    ) -> Result<(), AttemptError> {
        dispatch_256!(level, simd => match self.pitch / LANES {
            1 => Sweeps::<_, 1>::new(simd, self, robots).run(meter),
            2 => Sweeps::<_, 2>::new(simd, self, robots).run(meter),
            4 => Sweeps::<_, 4>::new(simd, self, robots).run(meter),
            _ => Sweeps::<_, 8>::new(simd, self, robots).run(meter),
        })
    }
}

/// The cells, in rows of `N` vectors.
struct Sweeps<'a, S, const N: usize> {
    simd: S,
    values: &'a [[[f64; LANES]; N]],
    totals: &'a mut [[[f64; LANES]; N]],
    robots: &'a [Row],
}

impl<'a, S: Simd, const N: usize> Sweeps<'a, S, N> {
    #[inline(always)]
    fn new(simd: S, cells: &'a mut Cells, robots: &'a Robots) -> Self {
        let robots = &robots.rows[..];
        let values = &cells.values.as_chunks().0.as_chunks().0[..robots.len()];
        let totals = &mut cells.totals.as_chunks_mut().0.as_chunks_mut().0[..robots.len()];
        Self { simd, values, totals, robots }
    }

    #[inline(always)]
    fn run(mut self, meter: &mut Meter) -> Result<(), AttemptError> {
        let bottom = self.robots.len() - 1;
        self.totals[bottom] = [[DEAD; LANES]; N];
        self.raise(bottom, self.values_in(bottom, !self.robots[bottom].taken));
        let has_robots = self.robots[0].taken != 0;
        let mut rows_left = MOST_SWEEPS * (bottom + NEW_ROWS);
        for from_bottom in pieces(0..bottom, NEW_ROWS) {
            let top = bottom - from_bottom.end;
            let new_rows = top..bottom - from_bottom.start;
            self.totals[new_rows.clone()].fill([[DEAD; LANES]; N]);
            let mut stale = new_rows;
            while !stale.is_empty() {
                let mut row = stale.end - 1;
                while (self.sweep_up(row) | (row > stale.start)) & (row > top) {
                    row -= 1;
                    meter.tick(4 * N)?;
                }
                let swept = row..stale.end;
                stale = if has_robots { self.sweep_down(swept.clone(), meter)? } else { 0..0 };
                let count = swept.end.max(stale.end) - swept.start;
                rows_left = rows_left.checked_sub(count).ok_or(AttemptError::Outgrown)?;
            }
        }
        Ok(())
    }

    /// Raises the totals of `row` by the moves down from it. Returns whether any rose.
    #[inline(always)]
    fn sweep_up(&mut self, row: usize) -> bool {
        let mut offers = self.best_below(row);
        let gains = self.values_in(row, !self.robots[row].taken);
        for index in 0..N {
            offers[index] += gains[index];
        }
        self.raise(row, offers)
    }

    /// Follows the robots from the `swept` rows, and on for as long as totals rise. Returns the
    /// rows from the first to the last that lie just above a total that rose.
    #[inline(always)]
    fn sweep_down(
        &mut self,
        swept: Range<usize>,
        meter: &mut Meter,
    ) -> Result<Range<usize>, AttemptError> {
        let mut first = usize::MAX;
        let mut end = 0;
        let mut row = swept.start;
        while ((row < swept.end) | (row == end)) && row + 1 < self.robots.len() {
            let rose = self.follow_robots(row);
            first = first.min(select(rose, row, usize::MAX));
            row += 1;
            end = select(rose, row, end);
            meter.tick(4 * N)?;
        }
        Ok(first..end)
    }

    /// From where a robot arrives, a way can go back to the cell in `row` that it left. From there
    /// it goes down by another move, or on up, which gives the value back if no robot is left there.
    #[inline(always)]
    fn follow_robots(&mut self, row: usize) -> bool {
        let Row { alone, arrivals, .. } = self.robots[row];
        let mut exits = self.best_below(row);
        let totals = self.load(&self.totals[row]);
        let refunds = self.values_in(row, alone);
        for index in 0..N {
            exits[index] = exits[index].max(totals[index] - refunds[index]);
        }
        let [lefts, rights] = self.neighbours(exits);
        let mut offers = exits;
        for index in 0..N {
            let from_left = lefts[index] + self.look_up(&DEAD_OUTSIDE, arrivals[0], index);
            let from_above = exits[index] + self.look_up(&DEAD_OUTSIDE, arrivals[1], index);
            let from_right = rights[index] + self.look_up(&DEAD_OUTSIDE, arrivals[2], index);
            offers[index] = from_left.max(from_right).max(from_above);
        }
        self.raise(row + 1, offers)
    }

    #[inline(always)]
    fn raise(&mut self, row: usize, offers: [f64x4<S>; N]) -> bool {
        let mut rose = mask64x4::splat(self.simd, false);
        for (totals, offers) in self.totals[row].iter_mut().zip(offers) {
            let old = f64x4::load_array_ref(self.simd, totals);
            rose |= offers.simd_gt(old);
            offers.max(old).store_slice(totals);
        }
        rose.any_true()
    }

    #[inline(always)]
    fn best_below(&self, row: usize) -> [f64x4<S>; N] {
        let mut best = self.load(&self.totals[row + 1]);
        let [lefts, rights] = self.neighbours(best);
        for index in 0..N {
            best[index] = best[index].max(lefts[index]).max(rights[index]);
        }
        best
    }

    /// Each number's left neighbour, and its right one. Loading those from memory would stall on
    /// what has just been written.
    #[inline(always)]
    fn neighbours(&self, row: [f64x4<S>; N]) -> [[f64x4<S>; N]; 2] {
        let dead = f64x4::splat(self.simd, DEAD);
        let mut lefts = row;
        let mut rights = row;
        let mut before = dead.slide::<2>(row[0]);
        for index in 0..N {
            let after = row[index].slide::<2>(if index + 1 < N { row[index + 1] } else { dead });
            lefts[index] = before.slide_within_blocks::<1>(row[index]);
            rights[index] = row[index].slide_within_blocks::<1>(after);
            before = after;
        }
        [lefts, rights]
    }

    /// The values of `row` in the set `cols`, and zeros elsewhere.
    #[inline(always)]
    fn values_in(&self, row: usize, cols: u32) -> [f64x4<S>; N] {
        let mut values = self.load(&self.values[row]);
        for (index, values) in values.iter_mut().enumerate() {
            let mask = self.look_up(&BITS_IN, cols, index);
            *values = f64x4::from_bits(values.to_bits() & mask.to_bits());
        }
        values
    }

    #[inline(always)]
    fn look_up(&self, lookup: &Lookup, cols: u32, index: usize) -> f64x4<S> {
        f64x4::load_array_ref(self.simd, &lookup[(cols >> (index * LANES)) as usize % lookup.len()])
    }

    #[inline(always)]
    fn load(&self, row: &[[f64; LANES]; N]) -> [f64x4<S>; N] {
        let mut vectors = [f64x4::splat(self.simd, 0.0); N];
        for (vector, numbers) in vectors.iter_mut().zip(row) {
            *vector = f64x4::load_array_ref(self.simd, numbers);
        }
        vectors
    }
}
