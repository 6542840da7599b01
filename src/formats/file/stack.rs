//! Splits a 3-D array into the grids along its first axis, holding few at a time.

use std::io::{self, BufReader, Read};

use super::error::FileError;
use super::npy::{self, Header};
use super::options::Options;
use super::unread::{Context, Parts, Unread};

/// In Fortran order the grids are interleaved, so a pass over the array gathers this much of them.
const PASS_BYTES: usize = 128 << 20;
const PASS_GRIDS: usize = 1 << 16;

/// A `.npy` file that can be read more than once.
pub(super) trait Array {
    /// Its header, and a reader of the data after it.
    fn open(&mut self) -> Result<(Header, Box<dyn Read + '_>), FileError>;

    /// Checks its checksum, if it has one. No grid may be solved before that is known to be right.
    fn verify(&mut self) -> Result<(), FileError> {
        Ok(())
    }
}

pub(super) fn split(
    array: &mut dyn Array,
    header: Header,
    name: &str,
    options: &Options,
    parts: &mut dyn Parts,
) {
    let count = header.stacked.unwrap_or(1);
    let mut stack = Stack { header, name, count, pushed: 0, parts };
    let split = header.check_size(options).and_then(|()| array.verify());
    let split = split.and_then(|()| match header.is_by_columns {
        true => stack.split_interleaved(array, PASS_BYTES.min(options.limits.memory.bytes / 4)),
        false => stack.split(array),
    });
    if let Err(error) = split {
        // Each grid that is left gets the error, so that those of later files keep their places.
        while stack.pushed < count {
            stack.push(Some(Unread::failed(FileError::Format(error.to_string()))));
        }
    }
}

struct Stack<'a> {
    header: Header,
    name: &'a str,
    count: usize,
    pushed: usize,
    parts: &'a mut dyn Parts,
}

impl Stack<'_> {
    fn split(&mut self, array: &mut dyn Array) -> Result<(), FileError> {
        let mut file = BufReader::new(array.open()?.1);
        let len = self.header.grid_bytes();
        for _ in 0..self.count {
            if self.parts.wants_next() {
                self.push_grid(npy::read_data(&mut file, self.header)?);
            } else {
                skip(&mut file, len)?;
                self.push(None);
            }
        }
        Ok(())
    }

    fn split_interleaved(
        &mut self,
        array: &mut dyn Array,
        pass_bytes: usize,
    ) -> Result<(), FileError> {
        let size = self.header.dtype.size;
        let len = self.header.grid_bytes();
        while self.pushed < self.count {
            if !self.parts.wants_next() {
                self.push(None);
                continue;
            }
            let gathered = (pass_bytes / len).clamp(1, PASS_GRIDS).min(self.count - self.pushed);
            let mut grids = vec![Vec::new(); gathered];
            let mut cells = vec![0; gathered * size];
            for grid in &mut grids {
                grid.try_reserve_exact(len).map_err(io::Error::from)?;
            }
            let mut file = BufReader::new(array.open()?.1);
            let mut others = self.pushed;
            for _ in 0..len / size {
                skip(&mut file, others * size)?;
                file.read_exact(&mut cells)?;
                grids.iter_mut().zip(cells.chunks(size)).for_each(|(grid, cell)| grid.extend(cell));
                others = self.count - gathered;
            }
            grids.into_iter().for_each(|data| self.push_grid(data));
        }
        Ok(())
    }

    fn push_grid(&mut self, data: Vec<u8>) {
        let Self { header: header @ Header { rows, cols, .. }, count, .. } = *self;
        let may_be_picture = self.pushed == 0 && matches!((count, rows, cols), (16.., 16.., 3 | 4));
        self.push(Some(Unread::new(header.reading_bytes(), move |context: &mut Context| {
            if may_be_picture {
                context.notes.push(format!(
                    "read as {count} grids of {rows} x {cols}; if it is one colour picture, save one channel of it"
                ));
            }
            npy::into_grid(header, data, context)
        })));
    }

    fn push(&mut self, unread: Option<Unread>) {
        self.parts.push(&format!("{}[{}]", self.name, self.pushed), unread);
        self.pushed += 1;
    }
}

fn skip(file: &mut impl Read, bytes: usize) -> io::Result<()> {
    io::copy(&mut file.take(bytes as u64), &mut io::sink()).map(drop)
}
