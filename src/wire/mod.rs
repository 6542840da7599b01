//! Between the bytes of protobuf messages and the library's types.
//!
//! prost decodes all but two things. A batch is split by hand, because decoding it whole would
//! expand empty jobs thirtyfold and let one malformed job fail the others. A grid's cells are read
//! by hand, because prost would copy them.

mod batch;
mod decode;
mod failure;
mod fields;
mod framing;
mod grid;
mod job;
mod long_field;
mod long_result;
pub(crate) mod numbers;
mod packing;
mod problems;
#[cfg(all(test, feature = "cli"))]
mod tests;

pub(crate) use batch::{BatchScan, next_job};
pub(crate) use failure::{CallError, JobError, JobTooLarge, Oversized};
pub(crate) use fields::{begin_field, field_len};
pub(crate) use framing::{Framing, PREFIX_LEN};
#[cfg(feature = "cli")]
pub(crate) use grid::read_decoded;
pub(crate) use job::{Job, job_shape};
pub(crate) use long_result::LongResult;
pub(crate) use problems::{PROBLEM_NAMES, path_steps, solve};
