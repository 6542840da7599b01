//! The messages and stubs generated from `proto/gridpath/v1/gridpath.proto`.
//!
//! Messages read and write proto3 JSON through serde. They gain fields as the proto file does, so
//! end struct literals with `..Default::default()` and give matches a wildcard arm.

pub use generated::*;
pub use pbjson_types::Duration;

#[allow(missing_docs, clippy::all, reason = "generated code")]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/gridpath.v1.rs"));
    include!(concat!(env!("OUT_DIR"), "/gridpath.v1.serde.rs"));
}

/// The proto file and its imports, as an encoded `FileDescriptorSet`.
pub(crate) const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));
