//! Splits NumPy's `.npz` archives into their arrays.

use std::io::{self, BufReader, Read, Seek};

use zip::ZipArchive;

use super::error::FileError;
use super::npy::{self, Header};
use super::options::Options;
use super::stack::{self, Array};
use super::unread::{Context, Parts, Unread};

/// Any zip archive begins so, an empty one too.
pub(super) const MAGIC: &[u8] = b"PK";

/// Deflate cannot expand its input by more than about this.
const MOST_EXPANSION: u64 = 1100;

/// A file, or what was read of a pipe.
pub(super) trait Seekable: Read + Seek + Send {}

impl<T: Read + Seek + Send> Seekable for T {}

/// Returns false, and pushes nothing, unless the file is a zip archive with a `.npy` in it.
pub(super) fn split(file: &mut dyn Seekable, options: &Options, parts: &mut dyn Parts) -> bool {
    let Ok(archive) = ZipArchive::new(BufReader::new(file)) else { return false };
    let name_at = |index| match archive.name_for_index(index) {
        Some(Ok(name)) => (index, name.into_owned()),
        _ => (index, index.to_string()),
    };
    // An archive that was made of a folder also lists that, and may have a Mac's hidden files.
    let is_array = |(_, name): &(usize, String)| {
        name.rsplit('/').next().is_some_and(|last| !last.is_empty() && !last.starts_with("._"))
    };
    let names: Vec<_> = (0..archive.len()).map(name_at).filter(is_array).collect();
    if !names.iter().any(|(_, name)| name.ends_with(".npy")) {
        return false;
    }
    let mut entry = Entry { archive, index: 0 };
    for (index, name) in names {
        entry.index = index;
        let name = format!("[{}]", name.strip_suffix(".npy").unwrap_or(&name));
        if let Err(error) = FileError::catch(|| entry.split(&name, options, parts)) {
            parts.push(&name, Some(Unread::failed(error)));
        }
    }
    true
}

struct Entry<'a> {
    archive: ZipArchive<BufReader<&'a mut dyn Seekable>>,
    index: usize,
}

impl Entry<'_> {
    fn split(
        &mut self,
        name: &str,
        options: &Options,
        parts: &mut dyn Parts,
    ) -> Result<(), FileError> {
        let (header, mut file) = self.open()?;
        if header.stacked.is_some() {
            drop(file);
            stack::split(self, header, name, options, parts);
        } else if parts.wants_next() {
            header.check_size(options)?;
            let data = npy::read_data(&mut file, header)?;
            expect_end(&mut file, 0)?;
            let read = move |context: &mut Context| npy::into_grid(header, data, context);
            parts.push(name, Some(Unread::new(header.reading_bytes(), read)));
        } else {
            parts.push(name, None);
        }
        Ok(())
    }
}

impl Array for Entry<'_> {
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

    fn verify(&mut self) -> Result<(), FileError> {
        let (header, mut file) = self.open()?;
        expect_end(&mut file, header.stacked.unwrap_or(1) as u64 * header.grid_bytes() as u64)
    }
}

/// Reads on to the end, where the checksum is checked, but not past what the header has promised.
fn expect_end(file: &mut dyn Read, left: u64) -> Result<(), FileError> {
    if io::copy(&mut file.take(left.saturating_add(1)), &mut io::sink())? != left {
        return Err(FileError::Format(
            "the array is not of the size that the archive states".into(),
        ));
    }
    Ok(())
}
