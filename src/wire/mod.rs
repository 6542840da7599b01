//! Between the bytes of protobuf messages and the library's types.
//!
//! Requests are read in place rather than by the generated code, which would copy text, expand a
//! batch of empty jobs thirtyfold, and decode a large grid with no checkpoint.

mod batch;
mod failure;
mod fields;
mod grid;
mod job;
mod long_result;
mod result;
#[cfg(all(test, feature = "cli"))]
mod tests;

pub(crate) use batch::{Batch, next_job};
pub(crate) use failure::{CallError, JobError, Malformed};
#[cfg(feature = "cli")]
pub(crate) use grid::CELL_TYPES;
pub(crate) use job::{Job, ProblemKind};
pub(crate) use long_result::LongResult;
pub(crate) use result::{Framing, PREFIX_LEN, path_steps};
