//! Takes a job from its cells to its totals: memory, overflow, and the precision of reals.

use std::ops::{Add, Mul};

use super::costs::{Costs, REAL_RANGE};
use super::limits::Limits;
use super::search::Search;
use crate::checkpoint::Meter;
use crate::grid::Number;
use crate::solve::blame::{Summation, check_infinities};
use crate::solve::mask::{Visit, check_masks, may_be_masked};
use crate::solve::total::{EXACT_LIMIT, REAL_LIMIT};
use crate::{Error, Grid, Objective, ScoredPath, Total};

/// Two ridges or more, whose gaps fit in their grid.
pub(super) struct RidgesJob<'a> {
    pub grid: &'a Grid<'a>,
    pub limits: Limits,
    pub objective: Objective,
    pub penalty: f64,
    pub with_path: bool,
}

/// The sum of the totals, and the ridges from left to right.
type BestRidges = (Total, Vec<ScoredPath>);

impl RidgesJob<'_> {
    pub fn solve(&self, meter: &mut Meter) -> Result<Option<BestRidges>, Error> {
        let has_penalty = self.penalty > 0.0;
        let path_bytes = if self.with_path { self.limits.lines() * size_of::<u32>() } else { 0 };
        let bytes = Search::bytes(self.limits, has_penalty) + path_bytes as u128;
        // Asking for the peak first refuses a job that cannot fit before it has cost anything.
        meter.scope(|meter| meter.hold(bytes.try_into().unwrap_or(usize::MAX)))?;
        check_infinities(self.grid, self.objective, meter)?;
        let search = &mut Search::new(self.limits, has_penalty, meter)?;
        if self.grid.is_exact() && self.penalty.fract() == 0.0 {
            self.solve_exact(search, meter)
        } else {
            self.solve_real(search, meter)
        }
    }

    fn solve_exact(
        &self,
        search: &mut Search,
        meter: &mut Meter,
    ) -> Result<Option<BestRidges>, Error> {
        let Limits { rows, count, max_step, .. } = self.limits;
        let mut largest = 0;
        self.for_each_cell(meter, |cell: i64| largest = largest.max(cell.unsigned_abs()))?;
        let penalty = self.penalty_within(max_step);
        let squares = ((rows - 1) * count) as u128 * (max_step as u128).pow(2);
        let cells = u128::from(largest) * self.limits.lines() as u128;
        if (penalty as u128).saturating_mul(squares).saturating_add(cells) > EXACT_LIMIT as u128
            || largest > self.grid.greatest_exact_cell() as u64
        {
            return Err(self.out_of_range(true, meter));
        }
        let costs = Costs::exact(self.grid, self.sign(), penalty);
        let Some(cols) = search.find(self.limits, &costs, meter)? else { return Ok(None) };
        self.score(cols, penalty as i64 * self.sign(), Total::Exact, meter).map(Some)
    }

    /// Reals are scaled so that the largest term fills an integer. A mask such as -1e30 would round
    /// all other cells to nothing, although no ridge touches it. So if the ridges turn out to use
    /// only far smaller terms, the large ones are forbidden, and the job is solved again. Ridges that
    /// do use a large term have been compared to within their own rounding, and were no better. If
    /// their large terms cancel, that rounding hides much, so the job is solved again then too.
    fn solve_real(
        &self,
        search: &mut Search,
        meter: &mut Meter,
    ) -> Result<Option<BestRidges>, Error> {
        let mut limits = self.limits;
        let mut largest_cell = self.largest_cell(f64::MAX, meter)?;
        let penalties = ((limits.rows - 1) * limits.count) as f64 * self.step_cost(limits.max_step);
        if largest_cell * limits.lines() as f64 + penalties > REAL_LIMIT {
            return Err(self.out_of_range(false, meter));
        }
        let mut best = None;
        loop {
            let largest = largest_cell.greater(self.step_cost(limits.max_step));
            let costs =
                Costs::real(self.grid, self.sign(), self.penalty_within(limits.max_step), largest);
            let Some(cols) = search.find(limits, &costs, meter)? else { return Ok(best) };
            let precise = largest * REAL_RANGE;
            if self.largest_term(cols, meter)? >= precise {
                let found =
                    self.score(cols, self.penalty * self.sign() as f64, Total::Real, meter)?;
                let has_cancelled = found.0.to_f64().abs() < precise;
                let cost = |answer: &BestRidges| answer.0.to_f64() * self.sign() as f64;
                if may_be_masked(found.0) {
                    check_masks(self.grid, self.visits(cols), &|_| 0..limits.cols, meter)?;
                }
                best = best.filter(|best| cost(best) <= cost(&found)).or(Some(found));
                if !has_cancelled {
                    return Ok(best);
                }
            }
            // Each round shrinks the largest term by 32 bits, so the rounds end.
            largest_cell = self.largest_cell(precise, meter)?;
            while self.step_cost(limits.max_step) > precise {
                limits.max_step -= 1;
                meter.tick(5)?;
            }
        }
    }

    /// -1 for the highest total, and 1 for the lowest.
    fn sign(&self) -> i64 {
        if self.objective == Objective::Max { -1 } else { 1 }
    }

    fn out_of_range(&self, exact: bool, meter: &mut Meter) -> Error {
        let terms = self.limits.lines();
        Summation { objective: self.objective, exact, terms }.out_of_range(self.grid, meter)
    }

    fn visits(&self, cols: &[u32]) -> impl Iterator<Item = Visit> + Clone {
        (0..self.limits.lines()).map(move |line| Visit {
            row: line / self.limits.count,
            col: cols[line % cols.len()] as usize,
            penalty: self.step_cost(self.term::<f64>(cols, line).1),
        })
    }

    /// Ridges that cannot move pay no penalty, however large it is.
    fn penalty_within(&self, max_step: usize) -> f64 {
        if max_step == 0 { 0.0 } else { self.penalty }
    }

    fn step_cost(&self, length: usize) -> f64 {
        self.penalty * (length as f64 * length as f64)
    }

    /// The largest magnitude among the cells, of those up to `limit`.
    fn largest_cell(&self, limit: f64, meter: &mut Meter) -> Result<f64, Error> {
        let mut largest = 0.0;
        self.for_each_cell(meter, |cell: f64| {
            if cell.abs() <= limit {
                largest = cell.abs().greater(largest);
            }
        })?;
        Ok(largest)
    }

    /// Visits the cells that are no walls.
    fn for_each_cell<T: Number>(
        &self,
        meter: &mut Meter,
        mut visit: impl FnMut(T),
    ) -> Result<(), Error> {
        for row in 0..self.limits.rows {
            for col in 0..self.limits.cols {
                if let Some(cell) = self.grid.get(row, col) {
                    visit(cell);
                }
                meter.tick(10)?;
            }
        }
        Ok(())
    }

    /// The cell that `line` stands on, and the length of the step that led there. If `cols` holds
    /// only the top row, it stands for every row.
    fn term<T: Number>(&self, cols: &[u32], line: usize) -> (T, usize) {
        let count = self.limits.count;
        let col = cols[line % cols.len()];
        let step =
            line.checked_sub(count).map_or(0, |above| col.abs_diff(cols[above % cols.len()]));
        (self.grid.get(line / count, col as usize).unwrap_or_default(), step as usize)
    }

    /// The largest magnitude among the cells and the penalties of the ridges on `cols`.
    fn largest_term(&self, cols: &[u32], meter: &mut Meter) -> Result<f64, Error> {
        let mut largest = 0.0;
        for line in 0..self.limits.lines() {
            let (cell, step) = self.term::<f64>(cols, line);
            largest = cell.abs().greater(self.step_cost(step)).greater(largest);
            meter.tick(30)?;
        }
        Ok(largest)
    }

    /// Sums the ridges on `cols` from the grid's own cells. `penalty` has its sign.
    fn score<T>(
        &self,
        cols: &[u32],
        penalty: T,
        to_total: fn(T) -> Total,
        meter: &mut Meter,
    ) -> Result<BestRidges, Error>
    where
        T: Number + Add<Output = T> + Mul<Output = T>,
    {
        let Limits { rows, count, .. } = self.limits;
        let mut sum = T::default();
        let mut ridges = Vec::with_capacity(count);
        for ridge in 0..count {
            let mut total = T::default();
            let mut path = meter.with_capacity(if self.with_path { rows } else { 0 })?;
            for line in (ridge..self.limits.lines()).step_by(count) {
                let (cell, step) = self.term(cols, line);
                total = total + penalty * T::from_i64((step as i64).pow(2)) + cell;
                if self.with_path {
                    path.push(cols[line % cols.len()]);
                }
                meter.tick(30)?;
            }
            sum = sum + total;
            ridges.push(ScoredPath { total: to_total(total), cols: path });
        }
        Ok((to_total(sum), ridges))
    }
}
