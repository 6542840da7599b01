//! The files that a command reads: those named, those in folders, and standard input.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// The limit on `Job.id`.
const MAX_ID_BYTES: usize = 1024;

pub(super) enum Input {
    Stdin,
    File(PathBuf),
    /// It is in a folder, or is one, and cannot be read for this reason.
    Unreadable(PathBuf, String),
}

/// The command's inputs, which can be gone through more than once.
pub(super) struct Inputs {
    named: Vec<PathBuf>,
    /// What the command writes, which a folder may hold too.
    written: Vec<PathBuf>,
}

impl Inputs {
    pub fn new(named: &[PathBuf], written: Vec<PathBuf>) -> Self {
        Self { named: if named.is_empty() { vec!["-".into()] } else { named.to_vec() }, written }
    }

    pub fn has_stdin(&self) -> bool {
        self.named.iter().any(|path| path == Path::new("-"))
    }

    pub fn iter(&self) -> impl Iterator<Item = Input> {
        self.named.iter().flat_map(|path| -> Box<dyn Iterator<Item = Input>> {
            if path == Path::new("-") {
                return Box::new(std::iter::once(Input::Stdin));
            }
            if !path.is_dir() {
                return Box::new(std::iter::once(Input::File(path.clone())));
            }
            let mut files = self.files_in(path);
            let empty = || Input::Unreadable(path.clone(), "the folder has no files".into());
            Box::new(std::iter::once(files.next().unwrap_or_else(empty)).chain(files))
        })
    }

    fn files_in(&self, folder: &Path) -> impl Iterator<Item = Input> {
        let is_hidden = |path: &Path| {
            path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
        };
        // Comparing whole paths as bytes is quicker than finding their last parts.
        let walk = WalkDir::new(folder)
            .follow_links(true)
            .sort_by(|a, b| a.path().as_os_str().cmp(b.path().as_os_str()));
        let entries = walk
            .into_iter()
            .filter_entry(move |entry| entry.depth() == 0 || !is_hidden(entry.path()));
        entries.filter_map(move |entry| match entry {
            Ok(entry) if entry.file_type().is_dir() || self.is_written(entry.path()) => None,
            Ok(entry) if entry.file_type().is_file() => Some(Input::File(entry.into_path())),
            // Opening a named pipe could wait for ever.
            Ok(entry) => {
                Some(Input::Unreadable(entry.into_path(), "it is not a regular file".into()))
            }
            Err(error) if error.depth() > 0 && error.path().is_some_and(is_hidden) => None,
            Err(error) => Some(Input::Unreadable(
                error.path().unwrap_or(folder).to_owned(),
                error
                    .io_error()
                    .map_or("it links to a folder above it".into(), ToString::to_string),
            )),
        })
    }

    fn is_written(&self, path: &Path) -> bool {
        let mut namesakes = self.written.iter().filter(|file| file.file_name() == path.file_name());
        namesakes.any(|file| is_same_file(file, path))
    }
}

pub(super) fn is_same_file(a: &Path, b: &Path) -> bool {
    matches!((a.canonicalize(), b.canonicalize()), (Ok(a), Ok(b)) if a == b)
}

pub(super) fn is_within(file: &Path, folder: &Path) -> bool {
    matches!((file.canonicalize(), folder.canonicalize()), (Ok(file), Ok(folder)) if file.starts_with(&folder))
}

impl Input {
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Stdin => None,
            Self::File(path) | Self::Unreadable(path, _) => Some(path),
        }
    }

    /// What messages call it, and the id of its job.
    pub fn name(&self) -> String {
        self.name_of_part("")
    }

    /// The same for a part of it, such as `[0]`. A very long name loses its start.
    pub fn name_of_part(&self, part: &str) -> String {
        let mut name =
            self.path().map_or("stdin".into(), Path::to_string_lossy).into_owned() + part;
        name.drain(..name.ceil_char_boundary(name.len().saturating_sub(MAX_ID_BYTES)));
        name
    }

    pub fn open(&self) -> io::Result<Box<dyn Read>> {
        Ok(match self {
            Self::Stdin => Box::new(io::stdin().lock()),
            Self::File(path) => Box::new(File::open(path)?),
            Self::Unreadable(_, cause) => return Err(io::Error::other(cause.clone())),
        })
    }

    /// The file, if it can be read a second time, as a pipe cannot.
    pub fn reopen(&self) -> Option<File> {
        match self {
            Self::File(path) if fs::metadata(path).is_ok_and(|file| file.is_file()) => {
                File::open(path).ok()
            }
            _ => None,
        }
    }

    pub fn read_all(&self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open()?.read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}
