//! The dynamic programming behind descents and trellises.
//!
//! A path stands on one *state* in each row. In a descent the states are the columns. A state's
//! *sum* is the lowest cost of any path from the top row to it, and follows from the row above:
//!
//! ```text
//! sum[row][state] = cost of its cell + min over steps of (sum[row - 1][state - length] + penalty)
//! ```
//!
//! A [`Kernel`] evaluates that formula, in the number types of some [`Lanes`]. [`best_paths()`]
//! runs it down the grid, and traces the path back up. Kernels only minimise: the highest total is
//! the lowest one of the negated cells.

mod best_paths;
mod bisection;
mod converter;
mod doubling;
mod few_states;
mod general;
mod job;
mod kernel;
mod lanes;
mod matrix;
mod penalties;
mod reader;
mod stencil;
mod sum;
mod table;
mod two_rows;

pub(super) use best_paths::{Attempt, BestPaths, Swept, best_paths};
pub(super) use converter::Converter;
pub(super) use general::{dead_end, general_attempts};
pub(super) use job::{Side, Steps, SweepJob};
pub(super) use kernel::{
    Kernel, RegisterLoop, Run, Tile, first_of, in_registers, in_runs, register_loop,
};
pub(super) use lanes::{Bytes, Doubles, Floats, Integers, Lanes, Longs};
pub(super) use sum::Sum;
pub(super) use table::{OVERRUN, Table};
pub(super) use two_rows::TwoRows;
