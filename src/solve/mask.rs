//! Refuses a path that a huge mask has left to chance.
//!
//! A *mask* is a value such as -1e30 that stands for "not here". A path that can avoid it loses
//! nothing. One that cannot has a sum so large that adding ordinary cells no longer changes it, so
//! its other rows are chosen by the tie rule.
//!
//! A mask differs from cells that are merely large by the gap below it: the path's other terms are
//! billions of times smaller. So a grid that is only scaled has none.

use std::ops::Range;

use super::blame::bad_cell;
use super::total::Total;
use crate::checkpoint::Meter;
use crate::{Error, Grid};

/// No smaller total has met a mask. Without this floor, a row of rounding errors near 1e-16 would
/// make masks of all other cells.
const LEAST_MASK: f64 = 1e9;
/// The gap below a mask, in bits. Terms past it keep fewer than 21 of their 53 in a sum.
const GAP_BITS: usize = 32;
const EXPONENTS: usize = 2048;

/// A cell that a path stands on, and the penalty of the step that led there.
#[derive(Clone, Copy)]
pub(super) struct Visit {
    pub row: usize,
    pub col: usize,
    pub penalty: f64,
}

/// Whether a path with this total needs [`check_masks`]. Few do, so the others pay nothing.
pub(super) fn may_be_masked(total: Total) -> bool {
    matches!(total, Total::Real(total) if total.abs() >= LEAST_MASK)
}

/// The visits of a path with a column in each row, whose steps cost `penalty` times their square.
pub(super) fn quadratic_visits(cols: &[u32], penalty: f64) -> impl Iterator<Item = Visit> + Clone {
    cols.iter().enumerate().map(move |(row, &col)| {
        let length = f64::from(col.abs_diff(cols[row.saturating_sub(1)]));
        Visit { row, col: col as usize, penalty: penalty * length * length }
    })
}

/// Fails if the path crosses a mask, and in some row had a choice between cells that the mask
/// rounds away. It could choose among the columns `within` that row.
#[cold]
pub(super) fn check_masks(
    grid: &Grid,
    visits: impl Iterator<Item = Visit> + Clone,
    within: &dyn Fn(usize) -> Range<usize>,
    meter: &mut Meter,
) -> Result<(), Error> {
    let cell_of = |visit: Visit| grid.get::<f64>(visit.row, visit.col).unwrap_or_default();
    let mut is_used = [false; EXPONENTS];
    let mut largest = 0.0;
    let mut culprit = None;
    for visit in visits.clone() {
        for term in [cell_of(visit), visit.penalty] {
            is_used[exponent(term)] = true;
            if term.abs() > largest {
                largest = term.abs();
                culprit = Some(visit);
            }
        }
        meter.tick(20)?;
    }
    let Some(culprit) = culprit.filter(|_| largest >= LEAST_MASK) else { return Ok(()) };
    let mut above_gap = exponent(largest);
    while let Some(lower) = (above_gap.saturating_sub(GAP_BITS)..above_gap).find(|&at| is_used[at])
    {
        above_gap = lower;
    }
    let is_lost = |cell: f64| exponent(cell) + GAP_BITS < above_gap;

    let mut searched_row = None;
    for visit in visits {
        let own = cell_of(visit);
        meter.tick(10)?;
        if !is_lost(own) || searched_row.replace(visit.row) == Some(visit.row) {
            continue;
        }
        for col in within(visit.row) {
            if grid.get(visit.row, col).is_some_and(|other| other != own && is_lost(other)) {
                return Err(masked(grid, culprit, largest));
            }
            meter.tick(10)?;
        }
    }
    Ok(())
}

fn exponent(number: f64) -> usize {
    (number.abs().to_bits() >> (f64::MANTISSA_DIGITS - 1)) as usize
}

fn masked(grid: &Grid, Visit { row, col, penalty }: Visit, largest: f64) -> Error {
    if penalty.abs() == largest {
        return Error::HugePenalty { row, penalty };
    }
    let rule = "a sum that holds it rounds the other cells away, and the best path stands on it; if it marks cells to avoid, give it as wall, or else bring it nearer to the others";
    bad_cell(grid, (row, col), rule)
}
