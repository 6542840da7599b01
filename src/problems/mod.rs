//! One file a problem: its message, its checks, its cost, and its scores and routes.
//!
//! The traits have no default methods, messages are taken apart without `..`, and the matches here
//! have no wildcard arm. So a new problem or field does not compile until all of it is handled.

mod alignment;
mod answer;
mod booster;
mod definition;
mod descent;
mod harvest;
mod ridges;
mod trellis;
mod warp;

#[cfg(feature = "cli")]
pub(crate) use answer::{Answer, Route, Score, spell_real};

use crate::checkpoint::Meter;
use crate::proto::NoPath;
use crate::proto::job::Problem;
use crate::proto::job_result::Outcome;
use crate::{Error, Grid};

use definition::{Definition, Positions};

macro_rules! problems {
    ($($variant:ident: $name:literal),*) => {
        #[derive(Clone, Copy)]
        enum Kind {
            $($variant),*
        }

        /// The names of the problems, as in a job's message.
        pub(crate) const NAMES: &[&str] = &[$($name),*];

        impl Problem {
            /// Its place in [`NAMES`].
            pub(crate) fn kind(&self) -> usize {
                match self {
                    $(Self::$variant(_) => Kind::$variant as usize),*
                }
            }

            /// Roughly the nanoseconds that a cell of hard input takes. It never changes a result.
            pub(crate) fn cost_per_cell(&self) -> u64 {
                match self {
                    $(Self::$variant(message) => message.cost_per_cell()),*
                }
            }

            /// What would make a job fit that needs too much memory.
            pub(crate) fn smaller_job(&self) -> &'static str {
                match self {
                    $(Self::$variant(message) => message.smaller_job()),*
                }
            }

            /// Checks the rules of its options that need no grid.
            pub fn validate(&self) -> Result<(), Error> {
                let mut unwatched = crate::checkpoint::unwatched;
                let meter = &mut Meter::new(&mut unwatched);
                match self {
                    $(Self::$variant(message) => message.validate(meter)),*
                }
            }

            fn positions(&mut self) -> Vec<Positions<'_>> {
                match self {
                    $(Self::$variant(message) => message.positions()),*
                }
            }

            pub(crate) fn solve(
                &self,
                grid: &Grid,
                with_path: bool,
                meter: &mut Meter,
            ) -> Result<Outcome, Error> {
                let solved = match self {
                    $(Self::$variant(message) => {
                        message.solve(grid, with_path, meter)?.map(Outcome::$variant)
                    })*
                };
                Ok(solved.unwrap_or_else(|reason| Outcome::NoPath(NoPath { reason })))
            }

            /// The scores and routes of a solution. `None` if `outcome` is no solution of this.
            #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the command shows them"))]
            pub(crate) fn answer(&self, outcome: &Outcome) -> Option<answer::Answer> {
                match self {
                    $(Self::$variant(message) => {
                        let Outcome::$variant(solution) = outcome else { return None };
                        Some(message.answer(solution))
                    })*
                }
            }
        }

        impl Outcome {
            /// Leaves it as it would be had the job not asked for paths.
            #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the command does"))]
            pub(crate) fn clear_paths(&mut self) {
                match self {
                    $(Self::$variant(solution) => crate::proto::$variant::clear_paths(solution),)*
                    Self::NoPath(_) | Self::Error(_) => {}
                }
            }
        }
    };
}

problems! {
    Booster: "booster",
    Descent: "descent",
    Harvest: "harvest",
    Trellis: "trellis",
    Ridges: "ridges",
    Alignment: "alignment",
    Warp: "warp"
}

impl Problem {
    /// Lets columns and states count from the end, as front ends offer. Each that is a negative
    /// `i32`, cast to `u32`, is replaced by its place in a grid of `cols` columns.
    pub fn resolve(&self, cols: usize) -> Result<Self, Error> {
        let mut resolved = self.clone();
        for Positions { field, states, indexes } in resolved.positions() {
            let count = states.unwrap_or(cols);
            for index in indexes.iter_mut().filter(|index| index.cast_signed() < 0) {
                let negative = index.cast_signed();
                *index = (count as u32).checked_add_signed(negative).ok_or_else(|| {
                    let things = if states.is_some() { "states" } else { "columns" };
                    let cause = format!("has {negative}, but there are only {count} {things}");
                    Error::InvalidOption { field: field.into(), cause }
                })?;
            }
        }
        Ok(resolved)
    }

    /// Whether [`resolve`](Self::resolve) would change it.
    pub fn counts_from_end(&mut self) -> bool {
        let positions = self.positions();
        positions.iter().flat_map(|list| &*list.indexes).any(|index| index.cast_signed() < 0)
    }
}
