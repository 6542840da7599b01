//! How a command fails.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use crate::{Error, client};

/// The exit status for a wrong command line, as clap has it.
pub(super) const USAGE: u8 = 2;

/// Why a command ends before its input does.
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Client(#[from] client::Error),
    #[error("cannot write the results: {0}")]
    Output(#[from] io::Error),
    #[error("cannot write {}: {}", .0.display(), .1)]
    OutputFile(PathBuf, io::Error),
    #[error("--deadline {} has passed{}", humantime::format_duration(*.0), .1)]
    Deadline(Duration, String),
    #[error("interrupted")]
    Interrupted,
    #[error("cannot start: {0}")]
    Start(io::Error),
    #[error("the input was not read to its end")]
    ReaderPanicked,
}

/// The library's message, with the flags that stand for its options.
pub(super) fn by_flags(error: Error) -> String {
    let is_about_option = matches!(error, Error::InvalidOption { .. });
    let word = |(place, word): (usize, &str)| {
        let is_option = word.contains('_') || (place == 0 && is_about_option);
        if is_option { format!("--{}", word.replace('_', "-")) } else { word.into() }
    };
    error.to_string().split(' ').enumerate().map(word).collect::<Vec<_>>().join(" ")
}
