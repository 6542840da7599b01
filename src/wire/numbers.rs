//! The number of each field, such as `job::GRID`, which `build.rs` takes from the proto file.

#![allow(dead_code, reason = "there is one for every field")]

include!(concat!(env!("OUT_DIR"), "/field_numbers.rs"));
