//! A grid that has been found in a file, and can be read on any thread.

use super::error::FileError;
use super::options::Options;
use super::{unwind, wall};
use crate::Grid;

/// A file's grid, and what the user should know of how it was read.
#[derive(Debug)]
pub(crate) struct Reading {
    pub grid: Grid<'static>,
    pub notes: Vec<String>,
}

type Read = dyn FnOnce(&Options, &mut Vec<String>) -> Result<Grid<'static>, FileError> + Send;

pub(crate) struct Unread {
    bytes: usize,
    read: Box<Read>,
}

/// Takes the grids of a file, in order.
pub(crate) trait Parts {
    /// If not, the next part may be pushed as `None`.
    fn wants_next(&self) -> bool;

    /// `name` is empty for a file that is one grid, and otherwise like `[0]`.
    fn push(&mut self, name: &str, unread: Option<Unread>);
}

impl Unread {
    /// `read` may add notes.
    pub(super) fn new(
        bytes: usize,
        read: impl FnOnce(&Options, &mut Vec<String>) -> Result<Grid<'static>, FileError>
        + Send
        + 'static,
    ) -> Self {
        Self { bytes, read: Box::new(read) }
    }

    pub(super) fn failed(error: FileError) -> Self {
        Self::new(0, |_, _| Err(error))
    }

    /// About the memory that reading it takes.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// It takes time and memory linear in the bytes and in the cells, and never panics.
    pub fn read(self, options: &Options) -> Result<Reading, FileError> {
        unwind::catch(|| {
            let mut notes = Vec::new();
            let grid = (self.read)(options, &mut notes)?;
            notes.extend(options.wall.and_then(|wall| wall::near_miss(&grid, wall.to_f64())));
            Ok(Reading { grid, notes })
        })
    }
}
