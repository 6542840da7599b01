//! One file a problem: its message, its checks, its cost, and its scores and routes.
//!
//! The trait has no default methods, messages are taken apart without `..`, and the matches here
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
pub(crate) use answer::{Answer, Route, Score, StepPenalties, spell_real};

use self::definition::{Definition, Positions};
use crate::Error;
use crate::checkpoint::{Meter, unwatched};
use crate::proto::job::Problem;

macro_rules! problems {
    ($($variant:ident: $module:ident),*) => {
        #[derive(Clone, Copy)]
        pub(crate) enum Kind {
            $($variant),*
        }

        #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the command has tables"))]
        impl Kind {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The names of the scores that its solutions may have.
            pub fn scores(self) -> &'static [&'static str] {
                match self {
                    $(Self::$variant => $module::SCORES),*
                }
            }
        }

        /// The names of the problems, as in a job's message.
        pub(crate) const NAMES: &[&str] = &[$(stringify!($module)),*];

        impl Problem {
            /// Its place in [`NAMES`].
            pub(crate) fn kind(&self) -> usize {
                match self {
                    $(Self::$variant(_) => Kind::$variant as usize),*
                }
            }

            pub(crate) fn definition(&self) -> &dyn Definition {
                match self {
                    $(Self::$variant(message) => message),*
                }
            }

            fn positions(&mut self) -> Vec<Positions<'_>> {
                match self {
                    $(Self::$variant(message) => message.positions()),*
                }
            }
        }
    };
}

problems! {
    Booster: booster,
    Descent: descent,
    Harvest: harvest,
    Trellis: trellis,
    Ridges: ridges,
    Alignment: alignment,
    Warp: warp
}

impl Problem {
    /// Checks the rules of its options that need no grid.
    pub fn validate(&self) -> Result<(), Error> {
        self.definition().validate(&mut Meter::new(&mut unwatched))
    }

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
