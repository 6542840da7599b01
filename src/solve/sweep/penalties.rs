//! One table of steps in the type of the sums: its curve, and the search for a state's best source.

use std::hint::select_unpredictable as select;
use std::ops::Range;

use super::job::Steps;
use super::sum::Sum;
use crate::checkpoint::Meter;
use crate::grid::pieces;
use crate::{Error, Stopped};

/// The sources that are searched together. It is the number of bits in a `u64`.
const GROUP: usize = 64;
const LANES: usize = 8;

/// How the penalty changes from the first length to the last.
#[derive(Clone, Copy, PartialEq)]
pub enum Curve {
    /// Every step is allowed, for the same penalty.
    Flat,
    /// Every step is allowed, and the slope never falls.
    Convex,
    Irregular,
}

pub struct Penalties<S> {
    /// The least and the greatest length in the table.
    pub first: isize,
    pub last: isize,
    pub curve: Curve,
    /// The number of steps that are not forbidden.
    pub allowed: usize,
    /// From the last length to the first, which is the order of the sources. Dead where a step is
    /// forbidden. A flat table keeps at most a `GROUP` of them.
    by_source: Vec<S>,
}

impl<S: Sum> Penalties<S> {
    pub fn new(steps: Steps, meter: &mut Meter) -> Result<Self, Error> {
        let (first, last) = steps.lengths().into_inner();
        let width = first.abs_diff(last) + 1;
        let (curve, allowed) = match steps {
            Steps::Quadratic { penalty: 0.0, .. } => (Curve::Flat, width),
            Steps::Quadratic { .. } => (Curve::Convex, width),
            Steps::Listed { penalties, .. } => survey::<S>(penalties, meter)?,
        };
        let kept = if curve == Curve::Flat { width.min(GROUP) } else { width };
        let mut by_source = meter.with_capacity(kept)?;
        for length in (first..=last).rev().take(kept) {
            by_source.push(steps.penalty(length));
            meter.tick(3)?;
        }
        Ok(Self { first, last, curve, allowed, by_source })
    }

    /// The number of lengths from the first to the last.
    pub fn width(&self) -> usize {
        self.first.abs_diff(self.last) + 1
    }

    /// The penalty of a step of any length. It is dead if the step is forbidden.
    pub fn of(&self, length: isize) -> S {
        match (self.first..=self.last).contains(&length) {
            true => self.starting_at(self.last.abs_diff(length), 1)[0],
            false => S::DEAD,
        }
    }

    /// Those of the `candidates` from which a step in the table's range leads to one of `cols`.
    #[inline(always)]
    pub fn sources(&self, cols: Range<usize>, candidates: Range<usize>) -> Range<usize> {
        let end = cols.end.saturating_add_signed(-self.first).min(candidates.end);
        cols.start.saturating_add_signed(-self.last).max(candidates.start).min(end)..end
    }

    /// The lowest cost of arriving at `col` from the row `above`.
    #[inline(always)]
    pub fn arrival(&self, above: &[S], col: usize, meter: &mut Meter) -> Result<S, Stopped> {
        let sources = self.sources(col..col + 1, 0..above.len());
        Ok(self.best_group(above, col, sources, meter)?.0)
    }

    /// The leftmost of the best `candidates` to step to `col` from, if any can.
    #[inline(always)]
    pub fn best_source(
        &self,
        above: &[S],
        col: usize,
        candidates: Range<usize>,
        meter: &mut Meter,
    ) -> Result<Option<usize>, Stopped> {
        let sources = self.sources(col..col + 1, candidates);
        if sources.is_empty() {
            return Ok(None);
        }
        if sources.len() < LANES {
            let mut best = (S::DEAD, 0);
            for (source, &penalty) in sources.clone().zip(self.between(&sources, col)) {
                let sum = above[source].plus(penalty);
                best = (sum.lesser(best.0), select(sum < best.0, source, best.1));
            }
            return Ok((!best.0.is_dead()).then_some(best.1));
        }
        let (least, group) = self.best_group(above, col, sources, meter)?;
        if least.is_dead() {
            return Ok(None);
        }
        // A bit for each source, since a loop that can end early does not vectorise.
        let sums = above[group.clone()].iter().zip(self.between(&group, col)).enumerate();
        let best = sums.fold(0, |best, (index, (sum, &penalty))| {
            best | u64::from(sum.plus(penalty) == least) << index
        });
        Ok(Some(group.start + best.trailing_zeros() as usize))
    }

    /// The lowest cost of arriving at `col` from `sources`, and the first group that gives it.
    #[inline(always)]
    fn best_group(
        &self,
        above: &[S],
        col: usize,
        sources: Range<usize>,
        meter: &mut Meter,
    ) -> Result<(S, Range<usize>), Stopped> {
        let mut best = (S::DEAD, 0..0);
        for group in pieces(sources, GROUP) {
            let sum = least_sum(&above[group.clone()], self.between(&group, col));
            meter.tick(group.len())?;
            if sum < best.0 {
                best = (sum, group);
            }
        }
        Ok(best)
    }

    /// The penalties of the steps to `col` from at most a `GROUP` of `sources`.
    #[inline(always)]
    fn between(&self, sources: &Range<usize>, col: usize) -> &[S] {
        self.starting_at(
            sources.start.wrapping_add_signed(self.last).wrapping_sub(col),
            sources.len(),
        )
    }

    #[inline(always)]
    fn starting_at(&self, index: usize, len: usize) -> &[S] {
        &self.by_source[if self.curve == Curve::Flat { 0 } else { index }..][..len]
    }
}

/// The curve of a table, and the number of steps that it allows.
fn survey<S: Sum>(penalties: &[f64], meter: &mut Meter) -> Result<(Curve, usize), Stopped> {
    let mut allowed = usize::from(penalties[0].is_finite());
    let mut flat = true;
    let mut convex = true;
    let mut steepest_real = f64::NEG_INFINITY;
    let mut steepest_whole = i128::MIN;
    for (&before, &penalty) in penalties.iter().zip(&penalties[1..]) {
        allowed += usize::from(penalty.is_finite());
        flat &= penalty == before;
        if S::IS_REAL {
            // The slopes of 0.1 * |d| differ in their last bits. Each slope is held to the steepest
            // so far, and not just to the one before, so that this tolerance cannot add up.
            let rounding = 2.0 * f64::EPSILON * (penalty.abs() + before.abs());
            convex &= penalty - before + rounding >= steepest_real;
            steepest_real = steepest_real.max(penalty - before - rounding);
        } else {
            let slope = i128::from(penalty as i64) - i128::from(before as i64);
            convex &= slope >= steepest_whole;
            steepest_whole = slope;
        }
        meter.tick(5)?;
    }
    let curve = match allowed == penalties.len() {
        true if flat => Curve::Flat,
        true if convex => Curve::Convex,
        _ => Curve::Irregular,
    };
    Ok((curve, allowed))
}

/// Keeps several running minima, since the compiler may not reorder a minimum of floats by itself.
#[inline(always)]
fn least_sum<S: Sum>(sums: &[S], penalties: &[S]) -> S {
    let (sums, last_sums) = sums.as_chunks::<LANES>();
    let (penalties, last_penalties) = penalties.as_chunks::<LANES>();
    let mut least = [S::DEAD; LANES];
    for (sums, penalties) in sums.iter().zip(penalties) {
        for lane in 0..LANES {
            least[lane] = least[lane].lesser(sums[lane].plus(penalties[lane]));
        }
    }
    let rest = last_sums.iter().zip(last_penalties).map(|(sum, &penalty)| sum.plus(penalty));
    rest.chain(least).fold(S::DEAD, S::lesser)
}
