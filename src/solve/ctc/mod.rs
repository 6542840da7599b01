//! The exact search behind alignments and CTC trellises, which visits few of their states.
//!
//! An hour of speech has billions of states, and nearly all are hopeless. They can be dropped
//! without any risk to the answer:
//!
//! 1. Each frame's best score is taken off its scores. Every [cost](costs) is then 0 or more, and
//!    the best path is the same.
//! 2. A narrow beam finds some good path. Its cost is a bound.
//! 3. Another sweep drops each state that already costs more than the bound. Sums only grow, so no
//!    best path passes through one.
//!
//! The states are a [`chain`]. Those that stay lie in a window, which the [`front`] computes in
//! vectors. The [`search`] saves some of its rows as [`snapshots`], to trace the path back from.

mod chain;
mod costs;
mod front;
mod row_reader;
mod search;
mod snapshots;

pub(super) use chain::{Chain, State};
pub(super) use costs::FrameCosts;
pub(super) use row_reader::{RowReader, highest};
pub(super) use search::{Search, Tuning};
