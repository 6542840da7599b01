//! What a sweep is asked to do.

use fearless_simd::Level;

use super::sum::Sum;
use crate::checkpoint::Meter;
use crate::solve::blame::Summation;
use crate::{Error, Grid, Objective};

/// A descent or a trellis whose options are known to suit its grid.
#[derive(Clone, Copy)]
pub struct SweepJob<'a> {
    pub grid: &'a Grid<'a>,
    pub level: Level,
    pub sides: &'static [Side],
    pub states: usize,
    /// Each state's column. Empty if the states are the columns.
    pub state_cols: &'a [u32],
    pub steps: &'a [Steps<'a>],
    /// For each state, the index of the `steps` that arrive there. Empty means the first, for all.
    pub state_steps: &'a [u32],
    /// The states allowed in the top row, and in the bottom row. Empty means any.
    pub starts: &'a [u32],
    pub ends: &'a [u32],
    /// Whether the cells and the penalties are whole, so that the total must be exact.
    pub exact: bool,
    pub with_path: bool,
    /// Whether to look in every row for a live sum, and to stop at the first that has none.
    pub seeks_dead_row: bool,
}

impl<'a> SweepJob<'a> {
    /// A path through one row takes no step, so no penalty can then be too large.
    pub fn without_needless_steps(self) -> Self {
        match self.grid.rows() {
            1 => Self { steps: &[Steps::NONE], state_steps: &[], ..self },
            _ => self,
        }
    }

    /// The steps that arrive at a state.
    pub fn steps_to(&self, state: usize) -> Steps<'a> {
        self.steps[self.state_steps.get(state).map_or(0, |&table| table as usize)]
    }

    /// The states from which a listed step leads to `state`, the lowest first, with their penalties.
    pub fn sources_of(&self, state: usize) -> impl Iterator<Item = (usize, f64)> + use<'a> {
        let (first, penalties) = match self.steps_to(state) {
            Steps::Listed { first, penalties, .. } => (first, penalties),
            Steps::Quadratic { .. } => (0, &[][..]),
        };
        let highest = state.wrapping_add_signed(-first);
        let states = self.states;
        let steps = penalties.iter().enumerate().rev();
        steps
            .map(move |(index, &penalty)| (highest.wrapping_sub(index), penalty))
            .filter(move |&(source, penalty)| penalty.is_finite() && source < states)
    }

    pub fn objective(&self) -> Objective {
        match self.sides {
            [Side::Max] => Objective::Max,
            [Side::Min] => Objective::Min,
            _ => Objective::Both,
        }
    }

    /// Why no lanes are wide enough.
    pub fn out_of_range(&self, meter: &mut Meter) -> Error {
        let objective = self.objective();
        let terms = self.grid.rows();
        Summation { objective, exact: self.exact, terms }.out_of_range(self.grid, meter)
    }

    /// The most states that one step can move to the left, and to the right.
    pub fn reach(&self) -> (usize, usize) {
        let lengths = self.steps.iter().map(|steps| steps.lengths());
        let (first, last) = lengths.fold((0, 0), |(first, last), lengths| {
            (first.min(*lengths.start()), last.max(*lengths.end()))
        });
        (first.unsigned_abs(), last.unsigned_abs())
    }
}

/// One of the two objectives.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Max,
    Min,
}

/// The steps by which a path may arrive at a state. A step from `a` to `b` has the length `b - a`.
#[derive(Clone, Copy)]
pub enum Steps<'a> {
    /// Up to `reach` states either way, for `penalty` times the square of the length.
    Quadratic { reach: usize, penalty: f64 },
    /// A penalty for each length from `first` on. One that is not finite forbids its step.
    /// `largest` is the largest magnitude among the others.
    Listed { first: isize, penalties: &'a [f64], largest: f64 },
}

impl Steps<'_> {
    pub const UNIT: Self = Self::Quadratic { reach: 1, penalty: 0.0 };
    pub const NONE: Self = Self::Listed { first: 0, penalties: &[f64::NAN], largest: 0.0 };

    /// No step of any other length is allowed.
    pub fn lengths(self) -> std::ops::RangeInclusive<isize> {
        match self {
            Self::Quadratic { reach, .. } => -(reach as isize)..=reach as isize,
            Self::Listed { first, penalties, .. } => first..=first + (penalties.len() - 1) as isize,
        }
    }

    /// The number of lengths from the first to the last.
    pub fn width(self) -> usize {
        self.lengths().start().abs_diff(*self.lengths().end()) + 1
    }

    /// The penalty of a step of any length. It is dead if the step is forbidden.
    #[inline]
    pub fn penalty<S: Sum>(self, length: isize) -> S {
        match self {
            _ if !self.lengths().contains(&length) => S::DEAD,
            Self::Quadratic { penalty, .. } => match (length as i64).pow(2) {
                squared if S::IS_REAL => S::from_f64(penalty * squared as f64),
                squared => S::from_i64(penalty as i64 * squared),
            },
            Self::Listed { first, penalties, .. } => match penalties[length.abs_diff(first)] {
                penalty if penalty.is_finite() => S::from_f64(penalty),
                _ => S::DEAD,
            },
        }
    }

    /// The largest magnitude of a penalty, as two factors, since their product might be rounded.
    pub fn largest_penalty(self) -> (f64, i64) {
        match self {
            Self::Quadratic { reach, penalty } => (penalty, (reach as i64).pow(2)),
            Self::Listed { largest, .. } => (largest, 1),
        }
    }
}
