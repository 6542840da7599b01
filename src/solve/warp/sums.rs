//! Computes the sums from the top row down, and traces the path back up.
//!
//! Only one row of sums is kept. For a path, so are two bits for each cell: the step into it.

use std::mem::take;
use std::ops::Range;

use fearless_simd::Level;

use super::region::Region;
use super::wavefront::{
    Choices, FRONTS, HEIGHT, PITCH, Step, Tile, Upcoming, VectorSum, WarpSteps, Wavefront,
};
use crate::checkpoint::{Meter, STRIDE};
use crate::grid::{Accept, Bands, Cells, GREATEST_EXACT_REAL, pieces};
use crate::solve::attempt::AttemptError;
use crate::solve::total::{EXACT_LIMIT, REAL_LIMIT};
use crate::{Error, Grid, Objective, Total};

/// The best total, and its path.
///
/// Where the total is exact, a tie goes to the leftmost end, and from there backwards to starting
/// here, then to the diagonal step, then to the step down.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WarpSolution {
    /// The sum of the path's cells.
    pub total: Total,
    /// The row of each cell stood on, from start to end. Empty unless asked for.
    pub rows: Vec<u32>,
    /// The column of each.
    pub cols: Vec<u32>,
}

/// A warp whose options are valid.
pub(super) struct WarpJob<'a> {
    pub grid: &'a Grid<'a>,
    pub level: Level,
    pub objective: Objective,
    pub steps: WarpSteps,
    pub region: Region,
    pub subsequence: bool,
    pub with_path: bool,
}

impl WarpJob<'_> {
    /// The most cells in a total. A doubled cell takes the place of two.
    pub fn most_cells(&self) -> usize {
        self.grid.rows() + self.grid.cols() - 1
    }

    /// The rows below the top one, as the kernel takes them.
    fn strips(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        pieces(1..self.grid.rows(), HEIGHT)
    }

    /// A strip's fronts, each named by its column in the strip's first row.
    fn fronts(&self, strip: &Range<usize>) -> Range<usize> {
        let cols = self.region.span(strip);
        cols.start..cols.end + strip.len() - 1
    }
}

pub(super) fn solve<T: VectorSum>(
    job: &WarpJob,
    meter: &mut Meter,
) -> Result<Option<WarpSolution>, AttemptError> {
    let mut sums = Sums::<T>::new(job, meter)?;
    sums.fill_top_row(meter)?;
    for strip in job.strips() {
        sums.advance(strip, meter)?;
    }
    let Some(end) = sums.best_end(meter)? else { return Ok(None) };
    let sum = sums.border[end];
    let sign = sums.reader.sign;
    let total = match job.grid.is_exact() {
        true => Total::Exact(sum.to_i64() * sign.to_i64()),
        // Adding zero turns -0.0 into 0.0.
        false => Total::Real(sum.to_f64() * sign.to_f64() + 0.0),
    };
    let mut solution = WarpSolution { total, rows: Vec::new(), cols: Vec::new() };
    if job.with_path {
        // The path takes the place of what only the way down needed.
        meter.release(size_of_val(&take(&mut sums.border)[..]));
        meter.release(size_of_val(&take(&mut sums.cells)[..]));
        sums.trace(end, &mut solution, meter)?;
    }
    Ok(Some(solution))
}

/// Converts cells to the type of the sums.
struct CellReader<T> {
    level: Level,
    accept: Accept<T>,
    /// A cell times this is its cost.
    sign: T,
}

impl<T: VectorSum> CellReader<T> {
    fn new(job: &WarpJob) -> Self {
        let terms = job.most_cells() as i64;
        let greatest = match (job.grid.is_exact(), T::IS_REAL) {
            (true, true) => T::from_i64(GREATEST_EXACT_REAL / terms),
            (true, false) => T::from_i64(EXACT_LIMIT / terms),
            (false, _) => T::from_f64(REAL_LIMIT / terms as f64),
        };
        let is_max = job.objective == Objective::Max;
        let accept = Accept {
            least: greatest.negated(),
            greatest,
            wall: if is_max { T::DEAD.negated() } else { T::DEAD },
            refused_infinity: job.objective.best_infinity(),
        };
        Self { level: job.level, accept, sign: T::from_i64(if is_max { -1 } else { 1 }) }
    }

    fn convert(&self, cells: Cells, lanes: &mut [T]) -> Result<(), AttemptError> {
        let found = cells.convert(self.level, self.accept, lanes);
        if found.all_in_range() { Ok(()) } else { Err(AttemptError::Outgrown) }
    }

    fn cost(&self, cell: T) -> T {
        if self.sign < T::default() { cell.negated() } else { cell }
    }
}

struct Sums<'a, T> {
    job: &'a WarpJob<'a>,
    bands: Bands<'a>,
    reader: CellReader<T>,
    /// The last row of sums, and room for the fronts that stick out past it.
    border: Vec<T>,
    cells: Vec<[T; PITCH]>,
    /// For the path of a subsequence: whether it is best to start on each cell of the top row.
    starts_here: Vec<bool>,
    /// For a path, those of every front so far. Otherwise those of one tile, which nobody reads.
    choices: Vec<Choices>,
}

impl<'a, T: VectorSum> Sums<'a, T> {
    fn new(job: &'a WarpJob<'a>, meter: &mut Meter) -> Result<Self, Error> {
        let cols = job.grid.cols();
        let mut kept_fronts = 0;
        for strip in job.strips().take_while(|_| job.with_path) {
            kept_fronts += job.fronts(&strip).len();
            meter.tick(5)?;
        }
        let kept_starts = if job.with_path && job.subsequence { cols } else { 0 };
        Ok(Self {
            job,
            choices: meter.with_capacity(kept_fronts.max(FRONTS))?,
            bands: Bands::new(job.grid, HEIGHT, meter)?,
            reader: CellReader::new(job),
            border: meter.filled(cols + HEIGHT, T::DEAD)?,
            cells: meter.filled(HEIGHT, [T::default(); PITCH])?,
            starts_here: meter.filled(kept_starts, false)?,
        })
    }

    fn fill_top_row(&mut self, meter: &mut Meter) -> Result<(), AttemptError> {
        let cols = self.job.region.cols(0);
        let (cells, _) = self.bands.read_window(0..1, cols.clone(), meter)?;
        let mut left = T::default();
        for cols in pieces(cols, FRONTS) {
            self.reader.convert(cells.slice(cols.clone()), &mut self.border[cols.clone()])?;
            meter.tick(3 * cols.len())?;
            for col in cols {
                if self.job.subsequence {
                    left = left.lesser(T::default());
                }
                if let Some(starts_here) = self.starts_here.get_mut(col) {
                    *starts_here = left == T::default();
                }
                left = left.plus(self.reader.cost(self.border[col]));
                self.border[col] = left;
            }
        }
        Ok(())
    }

    /// Replaces the row of sums above `strip` by the strip's last.
    fn advance(&mut self, strip: Range<usize>, meter: &mut Meter) -> Result<(), AttemptError> {
        let job = self.job;
        let span = job.region.span(&strip);
        let fronts = job.fronts(&strip);
        let (window, pitch) = self.bands.read_window(strip.clone(), span.clone(), meter)?;
        let corner = span.start.checked_sub(1).map_or(T::DEAD, |col| self.border[col]);
        let mut wavefront = Wavefront::new(job.steps, self.reader.sign, strip.len(), corner);
        let size = job.grid.cell_type().size();
        for tile in pieces(fronts, FRONTS) {
            for (index, row) in strip.clone().enumerate() {
                // The row's cell in a front lies `index` columns left of the first row's.
                let cols = job.region.cols(row);
                let start = (cols.start + index).clamp(tile.start, tile.end);
                let end = (cols.end + index).clamp(tile.start, tile.end);
                let (before, rest) =
                    self.cells[index][..tile.len()].split_at_mut(start - tile.start);
                let (inside, after) = rest.split_at_mut(end - start);
                before.fill(self.reader.accept.wall);
                after.fill(self.reader.accept.wall);
                if start < end {
                    let first = index * pitch + start - index - span.start;
                    let cells = window.slice(first..first + inside.len());
                    self.reader.convert(cells, inside)?;
                }
            }
            let bytes =
                window.bytes().get((tile.end - span.start) * size..).unwrap_or(window.bytes());
            let upcoming = Upcoming { bytes, pitch: pitch * size, size };
            let kept = if job.with_path { self.choices.len() } else { 0 };
            self.choices.resize(kept + tile.len(), Choices::default());
            let cells = self.cells.first_chunk().expect("there is a row for each of the strip's");
            let border = &mut self.border[tile.clone()];
            wavefront.advance(
                job.level,
                Tile { cells, border, choices: &mut self.choices[kept..], upcoming },
            );
            meter.tick(300 + 2 * HEIGHT * tile.len())?;
        }
        // The last row lags behind the first, so its sums have come out too far to the right.
        let lag = strip.len() - 1;
        for cols in pieces(span.clone(), STRIDE) {
            self.border.copy_within(cols.start + lag..cols.end + lag, cols.start);
            meter.tick(cols.len())?;
        }
        self.border[span.end..span.end + lag].fill(T::DEAD);
        Ok(())
    }

    /// The leftmost column of the bottom row on which a best path may end.
    fn best_end(&self, meter: &mut Meter) -> Result<Option<usize>, Error> {
        let last = self.job.grid.cols() - 1;
        let first = if self.job.subsequence { 0 } else { last };
        let mut best = first;
        for col in first..=last {
            if self.border[col] < self.border[best] {
                best = col;
            }
            meter.tick(2)?;
        }
        Ok((!self.border[best].is_dead()).then_some(best))
    }

    fn trace(
        &self,
        end: usize,
        WarpSolution { rows, cols, .. }: &mut WarpSolution,
        meter: &mut Meter,
    ) -> Result<(), Error> {
        let job = self.job;
        let mut row = job.grid.rows() - 1;
        let mut col = end;
        *rows = meter.with_capacity(row + col + 1)?;
        *cols = meter.with_capacity(row + col + 1)?;
        let mut choices = &self.choices[..];
        while row > 0 {
            let top = row - (row - 1) % HEIGHT;
            let fronts = job.fronts(&(top..row + 1));
            let (earlier, own) = choices.split_at(choices.len() - fronts.len());
            choices = earlier;
            while row >= top {
                rows.push(row as u32);
                cols.push(col as u32);
                let step = own[col + row - top - fronts.start].step(row - top);
                row -= usize::from(!matches!(step, Step::Right));
                col -= usize::from(!matches!(step, Step::Down));
                meter.tick(10)?;
            }
        }
        for col in (0..=col).rev() {
            rows.push(0);
            cols.push(col as u32);
            if self.starts_here.get(col) == Some(&true) {
                break;
            }
            meter.tick(5)?;
        }
        reverse(rows, meter)?;
        reverse(cols, meter)
    }
}

fn reverse(path: &mut [u32], meter: &mut Meter) -> Result<(), Error> {
    for index in 0..path.len() / 2 {
        path.swap(index, path.len() - 1 - index);
        meter.tick(2)?;
    }
    Ok(())
}
