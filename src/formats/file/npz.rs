//! Splits NumPy's `.npz` archives into their arrays.

use std::io::{self, BufReader, Read, Seek};

use bytesize::ByteSize;
use zip::ZipArchive;

use super::error::FileError;
use super::npy::{self, Header};
use super::options::Options;
use super::stack::{self, Array};
use super::unread::{Parts, Unread};
use super::unwind;

/// Any zip archive begins so, an empty one too.
pub(super) const MAGIC: &[u8] = b"PK";

/// Deflate cannot expand its input by more than about this.
const MOST_EXPANSION: u64 = 1100;

/// Returns false, and pushes nothing, unless the file is a zip archive with a `.npy` in it.
pub(super) fn split(file: impl Read + Seek, options: &Options, parts: &mut dyn Parts) -> bool {
    let Ok(mut archive) = ZipArchive::new(BufReader::new(file)) else { return false };
    let name_at = |archive: &ZipArchive<_>, index| match archive.name_for_index(index) {
        Some(Ok(name)) => name.into_owned(),
        _ => index.to_string(),
    };
    // An archive that was made of a folder also lists that, and may have a Mac's hidden files.
    let is_array = |name: &String| {
        name.rsplit('/').next().is_some_and(|last| !last.is_empty() && !last.starts_with("._"))
    };
    let mut names = (0..archive.len()).map(|index| name_at(&archive, index)).filter(is_array);
    if !names.any(|name| name.ends_with(".npy")) {
        return false;
    }
    for index in 0..archive.len() {
        let name = name_at(&archive, index);
        if !is_array(&name) {
            continue;
        }
        let name = format!("[{}]", name.strip_suffix(".npy").unwrap_or(&name));
        let entry = &mut Entry { archive: &mut archive, index };
        if let Err(error) = unwind::catch(|| split_entry(entry, &name, options, parts)) {
            parts.push(&name, Some(Unread::failed(error)));
        }
    }
    true
}

fn split_entry(
    entry: &mut impl Array,
    name: &str,
    options: &Options,
    parts: &mut dyn Parts,
) -> Result<(), FileError> {
    let (header, mut file) = entry.open()?;
    if let Some(limit) = options.largest_grid.filter(|&limit| header.grid_bytes() > limit) {
        let [bytes, limit] = [header.grid_bytes(), limit].map(|bytes| ByteSize(bytes as u64));
        let cause =
            format!("its grid would expand to {bytes}, past the --max-request-size of {limit}");
        // The grids keep their places, so that a run with a higher limit can be resumed from this one.
        return match header.stacked {
            Some(count) => {
                stack::fail(0..count, name, &cause, parts);
                Ok(())
            }
            None => Err(FileError::Format(cause)),
        };
    }
    match header.stacked {
        None if !parts.wants_next() => parts.push(name, None),
        None => {
            let data = npy::read_data(&mut file, header.grid_bytes())?;
            expect_end(&mut file, 0)?;
            let read =
                move |options: &_, notes: &mut _| npy::into_grid(header, data, options, notes);
            parts.push(name, Some(Unread::new(header.grid_bytes(), read)));
        }
        Some(count) => {
            // The checksum comes last, and no grid may be solved before it is known to be right.
            expect_end(&mut file, count as u64 * header.grid_bytes() as u64)?;
            drop(file);
            stack::split(entry, header, name, parts);
        }
    }
    Ok(())
}

/// Reads on to the end, where the checksum is checked, but not past what the header has promised.
fn expect_end(file: &mut impl Read, left: u64) -> Result<(), FileError> {
    match io::copy(&mut file.take(left.saturating_add(1)), &mut io::sink())? == left {
        true => Ok(()),
        false => {
            Err(FileError::Format("the array is not of the size that the archive states".into()))
        }
    }
}

struct Entry<'a, R> {
    archive: &'a mut ZipArchive<R>,
    index: usize,
}

impl<R: Read + Seek> Array for Entry<'_, R> {
    fn open(&mut self) -> Result<(Header, Box<dyn Read + '_>), FileError> {
        let mut file = self.archive.by_index(self.index).map_err(io::Error::other)?;
        let len = file.size();
        if len / MOST_EXPANSION > file.compressed_size() {
            return Err(FileError::Format(
                "the archive is damaged: it states too large a size".into(),
            ));
        }
        Ok((Header::read(&mut file, len)?, Box::new(file)))
    }
}
