//! Finds the grids in a file: one in most, and any number in a stack or an archive.

use std::io::{self, Cursor, Read, Seek, SeekFrom};

use super::error::FileError;
use super::npy::{self, Header};
use super::options::Options;
use super::stack::{self, Array};
use super::unread::{Parts, Unread};
use super::{npz, single, unwind};

/// Pushes at least one part. A file that is one grid is hardly read.
pub(crate) fn split_file(
    file: impl Read + Seek + Send + 'static,
    options: &Options,
    parts: &mut dyn Parts,
) {
    if let Err(error) = unwind::catch(|| split(file, options, parts)) {
        parts.push("", Some(Unread::failed(error)));
    }
}

/// The same for what was read of a pipe.
pub(crate) fn split_bytes(bytes: io::Result<Vec<u8>>, options: &Options, parts: &mut dyn Parts) {
    match bytes {
        Ok(bytes) if bytes.starts_with(npy::MAGIC) || bytes.starts_with(npz::MAGIC) => {
            split_file(Cursor::new(bytes), options, parts)
        }
        Ok(bytes) => {
            let unread = Unread::new(bytes.len(), move |options, notes| {
                single::read(&bytes, options, notes)
            });
            parts.push("", Some(unread))
        }
        Err(error) => parts.push("", Some(Unread::failed(error.into()))),
    }
}

/// Reads every grid of a file, one after another.
#[cfg(any(test, fuzzing))]
pub(crate) fn read_all(
    bytes: &[u8],
    options: &Options,
) -> Vec<Result<super::unread::Reading, FileError>> {
    struct All(Vec<Unread>);
    impl Parts for All {
        fn wants_next(&self) -> bool {
            true
        }

        fn push(&mut self, _: &str, unread: Option<Unread>) {
            self.0.extend(unread);
        }
    }
    let mut parts = All(Vec::new());
    split_bytes(Ok(bytes.to_vec()), options, &mut parts);
    parts.0.into_iter().map(|unread| unread.read(options)).collect()
}

fn split(
    mut file: impl Read + Seek + Send + 'static,
    options: &Options,
    parts: &mut dyn Parts,
) -> Result<(), FileError> {
    let mut magic = Vec::with_capacity(32);
    file.by_ref().take(npy::MAGIC.len() as u64).read_to_end(&mut magic)?;
    // Some files of /proc cannot tell their length.
    let len = file.seek(SeekFrom::End(0)).unwrap_or(0);
    if magic == npy::MAGIC {
        let mut array = NpyFile { file, len };
        let (header, _) = array.open()?;
        if header.stacked.is_some() {
            stack::split(&mut array, header, "", parts);
        } else {
            let unread = Unread::new(header.grid_bytes(), move |options, notes| {
                npy::into_grid(
                    header,
                    npy::read_data(&mut array.file, header.grid_bytes())?,
                    options,
                    notes,
                )
            });
            parts.push("", Some(unread));
        }
    } else if !(magic.starts_with(npz::MAGIC) && npz::split(&mut file, options, parts)) {
        let unread = Unread::new(len as usize, move |options, notes| {
            let mut bytes = Vec::new();
            file.rewind()?;
            file.read_to_end(&mut bytes)?;
            single::read(&bytes, options, notes)
        });
        parts.push("", Some(unread));
    }
    Ok(())
}

struct NpyFile<R> {
    file: R,
    len: u64,
}

impl<R: Read + Seek> Array for NpyFile<R> {
    fn open(&mut self) -> Result<(Header, Box<dyn Read + '_>), FileError> {
        self.file.rewind()?;
        Ok((Header::read(&mut self.file, self.len)?, Box::new(&mut self.file)))
    }
}
