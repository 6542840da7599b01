//! Why the client could not connect, or ended before every job had its result.

use std::fmt;

use crate::escaped::Escaped;
use crate::proto::JobResult;

/// How many unanswered jobs a message names. [`Error::unanswered`] has them all.
const JOBS_NAMED: usize = 10;
const ID_CHARS_SHOWN: usize = 80;

/// Why the client could not connect, or ended before every job had its result.
///
/// A job that fails is not an `Error`: it has a result, whose outcome says what went wrong.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    unanswered: Vec<Unanswered>,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The URL or the credentials are malformed, or contradict each other.
    Config,
    /// No server ever answered.
    Unreachable,
    /// The server refused in a way that no retry can help, as it does for a wrong token.
    Refused,
    /// Calls kept breaking for longer than [`Options::patience`](super::Options::patience).
    NoProgress,
    /// A job failed, and [`Options::stop_on_error`](super::Options::stop_on_error) is set.
    Stopped,
    /// [`Options::timeout`](super::Options::timeout) has passed.
    TimedOut,
}

/// A job that was read and got no result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unanswered {
    /// The job's position in its stream, from 0.
    pub index: u64,
    /// The job's id.
    pub id: String,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), unanswered: Vec::new() }
    }

    pub(super) fn stopped_by(result: &JobResult) -> Self {
        let job = Unanswered { index: result.index(), id: result.id.clone() };
        Self::new(ErrorKind::Stopped, format!("stopped because {job} failed"))
    }

    pub(super) fn leaving(mut self, mut unanswered: Vec<Unanswered>) -> Self {
        unanswered.sort_unstable_by_key(|job| job.index);
        self.unanswered = unanswered;
        self
    }

    /// What kind of error this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The message, without the unanswered jobs.
    pub fn reason(&self) -> String {
        // It may quote a server, and is likely to reach a terminal.
        Escaped(&self.message).to_string()
    }

    /// The jobs that were read and got no result, by index. Later jobs were never read.
    pub fn unanswered(&self) -> &[Unanswered] {
        &self.unanswered
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reason())?;
        for (position, job) in self.unanswered.iter().take(JOBS_NAMED).enumerate() {
            write!(f, "{}{job}", if position == 0 { "; unanswered: " } else { ", " })?;
        }
        if self.unanswered.len() > JOBS_NAMED {
            write!(f, " and {} more", self.unanswered.len() - JOBS_NAMED)?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

impl fmt::Display for Unanswered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "job {}", self.index)?;
        match self.id.char_indices().nth(ID_CHARS_SHOWN) {
            Some((cut, _)) => write!(f, " {:?}...", &self.id[..cut]),
            None if self.id.is_empty() => Ok(()),
            None => write!(f, " {:?}", self.id),
        }
    }
}
