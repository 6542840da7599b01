//! Makes one job of each grid file.

use super::feed::Feed;
use super::input::Input;
use super::problems::Rules;
use crate::formats::file::{self, FileError, Reading};
use crate::proto::Job;

pub(super) fn submit(input: &Input, rules: &dyn Rules, options: &file::Options, feed: &mut Feed) {
    let id = input.name();
    let Reading { grid, notes } = match read(input, options) {
        Ok(reading) => reading,
        Err(error) => return feed.reject(format_args!("{id}: {error}")),
    };
    for note in notes {
        feed.console().note(format_args!("{id}: {note}"));
    }
    match rules.problem(if feed.transposes() { grid.rows() } else { grid.cols() }) {
        Ok(problem) => feed.submit(Job {
            id,
            grid: Some(grid.into()),
            problem: Some(problem),
            ..Job::default()
        }),
        Err(cause) => feed.reject(format_args!("{id}: {cause}")),
    }
}

/// The file's bytes are freed before its grid travels.
fn read(input: &Input, options: &file::Options) -> Result<Reading, FileError> {
    let bytes = input.read_all().map_err(|error| FileError::Format(error.to_string()))?;
    file::read(&bytes, options)
}
