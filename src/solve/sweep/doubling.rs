//! Long steps that all cost the same, in a time that grows with the logarithm of their range.
//!
//! A state's best source is then the least sum in a window of the row above. The minima of all
//! windows of 2 sums come from one pass over the row, those of 4 from a pass over these, and so on:
//!
//! ```text
//! doubled[i] = min(minima[i], minima[i + span])
//! ```
//!
//! Two overlapping windows of the last span cover one of any length.

use std::ops::Range;

use super::penalties::{Curve, Penalties};
use super::sum::Sum;
use crate::checkpoint::{Meter, STRIDE};
use crate::grid::pieces;
use crate::{Error, Stopped};

/// Scratch space, which any number of tables can share.
#[derive(Default)]
pub struct Doubling<S> {
    minima: Vec<S>,
    doubled: Vec<S>,
}

impl<S: Sum> Doubling<S> {
    /// For rows of at most `states`, and tables of at most `width` steps.
    pub fn new(states: usize, width: usize, meter: &mut Meter) -> Result<Self, Error> {
        let len = states + width - 1;
        Ok(Self { minima: meter.filled(len, S::DEAD)?, doubled: meter.filled(len, S::DEAD)? })
    }

    /// Writes the lowest cost of arriving at each of `cols` from the row `above`.
    #[inline(always)]
    pub fn arrive(
        &mut self,
        steps: &Penalties<S>,
        above: &[S],
        cols: Range<usize>,
        arrivals: &mut [S],
        meter: &mut Meter,
    ) -> Result<(), Stopped> {
        debug_assert!(steps.curve == Curve::Flat && arrivals.len() == cols.len());
        let mut minima = &mut self.minima[..];
        let mut doubled = &mut self.doubled[..];
        let window = steps.width();
        let mut span = 1;
        let mut len = cols.len() + window - 1;

        // The windows may stick out of the row on either side, where the sums are dead.
        let sources = steps.sources(cols.clone(), 0..above.len());
        let outside = (steps.last - cols.start as isize).clamp(0, len as isize) as usize;
        let (left, rest) = minima[..len].split_at_mut(outside);
        let (inside, right) = rest.split_at_mut(sources.len());
        for piece in left.chunks_mut(STRIDE).chain(right.chunks_mut(STRIDE)) {
            piece.fill(S::DEAD);
            meter.tick(piece.len())?;
        }
        meter.copy(&above[sources], inside)?;

        while 2 * span < window {
            len -= span;
            combine(&mut doubled[..len], minima, &minima[span..], S::lesser, meter)?;
            std::mem::swap(&mut minima, &mut doubled);
            span *= 2;
        }
        let penalty = steps.of(steps.first);
        combine(arrivals, minima, &minima[window - span..], |a, b| a.lesser(b).plus(penalty), meter)
    }
}

/// Sets each lane of `out` from the same lanes of `first` and `second`.
#[inline(always)]
fn combine<S: Sum>(
    out: &mut [S],
    first: &[S],
    second: &[S],
    operation: impl Fn(S, S) -> S,
    meter: &mut Meter,
) -> Result<(), Stopped> {
    for lanes in pieces(0..out.len(), STRIDE) {
        let inputs = first[lanes.clone()].iter().zip(&second[lanes.clone()]);
        for (lane, (&a, &b)) in out[lanes.clone()].iter_mut().zip(inputs) {
            *lane = operation(a, b);
        }
        meter.tick(10 + lanes.len() / 2)?;
    }
    Ok(())
}
