//! A grid that has been found in a file, and can be read on any thread.

use super::error::FileError;
use super::options::Options;
use super::wall;
use crate::checkpoint::Meter;
use crate::{Error, Grid};

/// A file's grid, and what the user should know of how it was read.
#[derive(Debug)]
pub(crate) struct Reading {
    pub grid: Grid<'static>,
    pub notes: Vec<String>,
}

/// What a format's reader works with.
pub(super) struct Context<'a> {
    pub options: Options,
    pub notes: Vec<String>,
    /// It stops the reader at the limit on memory.
    pub meter: Meter<'a>,
}

type ReadGrid = dyn FnOnce(&mut Context) -> Result<Grid<'static>, FileError> + Send;

pub(crate) struct Unread {
    bytes: usize,
    read: Box<ReadGrid>,
}

/// Takes the grids of a file, in order.
pub(crate) trait Parts {
    /// If not, the next part may be pushed as `None`.
    fn wants_next(&self) -> bool;

    /// `name` is empty for a file that is one grid, and otherwise like `[0]`.
    fn push(&mut self, name: &str, unread: Option<Unread>);
}

impl Unread {
    pub(super) fn new(
        bytes: usize,
        read: impl FnOnce(&mut Context) -> Result<Grid<'static>, FileError> + Send + 'static,
    ) -> Self {
        Self { bytes, read: Box::new(read) }
    }

    pub fn failed(error: FileError) -> Self {
        Self::new(0, |_| Err(error))
    }

    /// About the memory that reading it takes.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// It takes time and memory linear in the bytes and in the cells, and never panics.
    pub fn read(self, options: &Options) -> Result<Reading, FileError> {
        let mut memory = options.limits.memory;
        let mut context =
            Context { options: options.clone(), notes: Vec::new(), meter: Meter::new(&mut memory) };
        let grid = match FileError::catch(|| (self.read)(&mut context)) {
            Err(FileError::Grid(Error::Stopped)) => {
                return Err(options.limits.memory.exceeded_by("reading it").into());
            }
            read => read?,
        };
        options.wall.map_or(Ok(()), |wall| wall::refuse_near_miss(&grid, wall.to_f64()))?;
        Ok(Reading { grid, notes: context.notes })
    }
}
