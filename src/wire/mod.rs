//! Between protobuf messages and the library's types.
//!
//! prost decodes all but two things. A batch is split by hand, because decoding it whole would
//! expand empty jobs thirtyfold and let one malformed job fail the others. A grid's cells are read
//! by hand, because prost would copy them.

mod batch;
mod decode;
mod failure;
mod fields;
mod grid;
mod job;
pub(crate) mod numbers;
mod packing;
#[cfg(all(test, feature = "cli"))]
mod tests;

pub(crate) use batch::{BatchScan, next_job};
pub(crate) use failure::{CallError, JobError, Oversized};
pub(crate) use fields::{FieldValue, Fields, begin_field, field_len};
#[cfg(feature = "cli")]
pub(crate) use grid::read_decoded;
pub(crate) use job::{Attempt, Cells, decode_job, encoded_shape, shape, solve};
