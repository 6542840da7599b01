//! Makes one job of each grid file.

use super::feed::Feed;
use super::input::Input;
use super::packing::pack;
use crate::formats::file::{self, FileError, Reading};
use crate::proto::{Job, job::Problem};

pub(super) fn submit(input: &Input, problem: &Problem, options: &file::Options, feed: &mut Feed) {
    let id = input.name();
    match read(input, options) {
        Ok(Reading { grid, notes }) => {
            for note in notes {
                feed.console().note(format_args!("{id}: {note}"));
            }
            feed.submit(Job {
                id,
                grid: Some(pack(grid)),
                problem: Some(problem.clone()),
                ..Job::default()
            });
        }
        Err(error) => feed.reject(format_args!("{id}: {error}")),
    }
}

/// The file's bytes are freed before its grid travels.
fn read(input: &Input, options: &file::Options) -> Result<Reading, FileError> {
    let bytes = input.read_all().map_err(|error| FileError::Format(error.to_string()))?;
    file::read(&bytes, options)
}
