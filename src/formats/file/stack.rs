//! Splits a 3-D array into the grids along its first axis, holding few at a time.

use std::io::{self, BufReader, Read};
use std::ops::Range;

use super::error::FileError;
use super::npy::{self, Header};
use super::unread::{Parts, Unread};

/// In Fortran order the grids are interleaved, so a pass over the array gathers this much of them.
const PASS_BYTES: usize = 128 << 20;
const PASS_GRIDS: usize = 1 << 16;

/// A `.npy` file that can be read more than once.
pub(super) trait Array {
    /// Its header, and a reader of the data after it.
    fn open(&mut self) -> Result<(Header, Box<dyn Read + '_>), FileError>;
}

pub(super) fn split(array: &mut impl Array, header: Header, name: &str, parts: &mut dyn Parts) {
    let count = header.stacked.unwrap_or(1);
    let mut stack = Stack { header, name, count, pushed: 0, parts };
    let split =
        if header.is_by_columns { stack.split_interleaved(array) } else { stack.split(array) };
    if let Err(error) = split {
        fail(stack.pushed..count, name, &error.to_string(), parts);
    }
}

/// Gives each of `grids` the error, so that the grids of later files keep their places.
pub(super) fn fail(grids: Range<usize>, name: &str, cause: &str, parts: &mut dyn Parts) {
    for grid in grids {
        parts.push(
            &format!("{name}[{grid}]"),
            Some(Unread::failed(FileError::Format(cause.into()))),
        );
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
    fn split(&mut self, array: &mut impl Array) -> Result<(), FileError> {
        let (mut file, len) = (BufReader::new(array.open()?.1), self.header.grid_bytes());
        for _ in 0..self.count {
            if self.parts.wants_next() {
                self.push_grid(npy::read_data(&mut file, len)?);
            } else {
                skip(&mut file, len)?;
                self.push(None);
            }
        }
        Ok(())
    }

    fn split_interleaved(&mut self, array: &mut impl Array) -> Result<(), FileError> {
        let (size, len) = (self.header.cell_bytes, self.header.grid_bytes());
        while self.pushed < self.count {
            if !self.parts.wants_next() {
                self.push(None);
                continue;
            }
            let gathered = (PASS_BYTES / len).clamp(1, PASS_GRIDS).min(self.count - self.pushed);
            let (mut grids, mut cells) = (vec![Vec::new(); gathered], vec![0; gathered * size]);
            for grid in &mut grids {
                grid.try_reserve_exact(len).map_err(io::Error::from)?;
            }
            let (mut file, mut others) = (BufReader::new(array.open()?.1), self.pushed);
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
        let (header @ Header { rows, cols, .. }, count) = (self.header, self.count);
        let may_be_picture = self.pushed == 0 && matches!((count, rows, cols), (16.., 16.., 3 | 4));
        self.push(Some(Unread::new(data.len(), move |options, notes| {
            if may_be_picture {
                notes.push(format!(
                    "read as {count} grids of {rows} x {cols}; if it is one colour picture, save one channel of it"
                ));
            }
            npy::into_grid(header, data, options, notes)
        })));
    }

    fn push(&mut self, unread: Option<Unread>) {
        self.parts.push(&format!("{}[{}]", self.name, self.pushed), unread);
        self.pushed += 1;
    }
}

fn skip(file: &mut impl Read, bytes: usize) -> io::Result<()> {
    if bytes == 0 {
        Ok(())
    } else {
        io::copy(&mut file.take(bytes as u64), &mut io::sink()).map(drop)
    }
}
