//! Finds the grids in a file: one in most, and any number in a stack or an archive.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};

use super::error::FileError;
use super::npy::{self, Header};
use super::options::Options;
use super::stack::{self, Array};
use super::unread::{Context, Parts, Unread};
use super::{npz, picture, single};
use crate::Error;

/// Enough for any signature, and for a picture's size.
const HEAD_BYTES: usize = 40;
/// A text and its cells take up to about this many times its length.
const TEXT_EXPANSION: usize = 4;

/// What holds the grids.
pub(crate) enum OpenInput<'a> {
    File(File),
    /// It can be read only once, and so is held whole.
    Pipe(Box<dyn Read + 'a>),
}

/// Pushes at least one part. A file that is one grid is hardly read.
pub(crate) fn split(input: io::Result<OpenInput>, options: &Options, parts: &mut dyn Parts) {
    let split = FileError::catch(|| match input? {
        OpenInput::File(file) => find_parts(Box::new(file), options, parts),
        OpenInput::Pipe(pipe) => {
            let bytes = options.limits.memory.divided_by(2).read_all(pipe)?;
            find_parts(Box::new(Cursor::new(bytes)), options, parts)
        }
    });
    if let Err(error) = split {
        parts.push("", Some(Unread::failed(error)));
    }
}

fn find_parts(
    mut file: Box<dyn npz::Seekable>,
    options: &Options,
    parts: &mut dyn Parts,
) -> Result<(), FileError> {
    let mut head = Vec::with_capacity(HEAD_BYTES);
    file.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut head)?;
    // Some files of /proc cannot tell their length.
    let len = file.seek(SeekFrom::End(0)).unwrap_or(0);
    if head.starts_with(npy::MAGIC) {
        let mut array = NpyFile { file, len };
        let (header, _) = array.open()?;
        if header.stacked.is_some() {
            stack::split(&mut array, header, "", options, parts);
            return Ok(());
        }
        header.check_size(options)?;
        let read = move |context: &mut Context| npy::read_grid(array.file, header, context);
        parts.push("", Some(Unread::new(header.reading_bytes(), read)));
    } else if !(head.starts_with(npz::MAGIC) && npz::split(&mut *file, options, parts)) {
        let len = usize::try_from(len).unwrap_or(usize::MAX);
        let cells_bytes =
            picture::reading_bytes(&head).unwrap_or(len.saturating_mul(TEXT_EXPANSION - 1));
        let read = move |context: &mut Context| {
            let mut bytes = context.meter.with_capacity(len)?;
            file.rewind()?;
            let limit = context.options.limits.memory.bytes as u64;
            single::decode(file).take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
            context.meter.hold(bytes.len().saturating_sub(len)).map_err(Error::from)?;
            single::read(&mut bytes, context)
        };
        parts.push("", Some(Unread::new(len.saturating_add(cells_bytes), read)));
    }
    Ok(())
}

struct NpyFile {
    file: Box<dyn npz::Seekable>,
    len: u64,
}

impl Array for NpyFile {
    fn open(&mut self) -> Result<(Header, Box<dyn Read + '_>), FileError> {
        self.file.rewind()?;
        Ok((Header::read(&mut self.file, self.len)?, Box::new(&mut self.file)))
    }
}
