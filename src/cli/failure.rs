//! How a command fails.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use crate::server::ConfigError;
use crate::{Error, client};

/// The exit status for a wrong command line, as clap has it.
const USAGE: u8 = 2;

/// Why a command cannot go on.
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error("cannot use {0} {1:?}: {2}")]
    Address(&'static str, String, io::Error),
    #[error(transparent)]
    Client(#[from] client::Error),
    #[error("cannot write the output: {0}")]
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

impl Failure {
    pub fn exit_code(&self) -> ExitCode {
        match self {
            Self::Usage(_) | Self::Config(_) => USAGE.into(),
            Self::Client(error) if error.kind() == client::ErrorKind::Config => USAGE.into(),
            _ => ExitCode::FAILURE,
        }
    }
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
