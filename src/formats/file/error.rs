//! Why a file was refused.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::Error;

/// Why a file was refused. Text from the file is escaped.
#[derive(Debug, thiserror::Error)]
pub(crate) enum FileError {
    #[error(transparent)]
    Grid(#[from] Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("the decoder failed on this file, which may be damaged")]
    Panic,
    #[error("{0}")]
    Format(String),
}

impl FileError {
    /// Makes a panic in a decoder the error of one file, so that the others are still solved.
    pub(super) fn catch<T>(read: impl FnOnce() -> Result<T, Self>) -> Result<T, Self> {
        catch_unwind(AssertUnwindSafe(read)).unwrap_or(Err(Self::Panic))
    }

    /// For a format that is known, but not read.
    pub(super) fn unreadable(kind: &str, advice: &str) -> Self {
        Self::Format(format!("the file is {kind}; {advice}"))
    }
}
