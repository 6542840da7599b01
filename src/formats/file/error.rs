//! Why a file was refused.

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
    /// For a format that is known, but not read.
    pub(super) fn unreadable(kind: &str, advice: &str) -> Self {
        Self::Format(format!("the file is {kind}; {advice}"))
    }
}
