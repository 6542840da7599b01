//! A file named on the command line, or standard input.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// The limit on `Job.id`.
const MAX_NAME_BYTES: usize = 1024;

pub(super) enum Input {
    Stdin,
    File(PathBuf),
}

impl Input {
    pub fn all(files: &[PathBuf]) -> Vec<Self> {
        if files.is_empty() {
            return vec![Self::Stdin];
        }
        files
            .iter()
            .map(|file| if file == Path::new("-") { Self::Stdin } else { Self::File(file.clone()) })
            .collect()
    }

    /// What messages call it. It is also the id of its job, so a very long path loses its start.
    pub fn name(&self) -> String {
        let Self::File(path) = self else { return "stdin".to_owned() };
        let name = path.to_string_lossy();
        name[name.ceil_char_boundary(name.len().saturating_sub(MAX_NAME_BYTES))..].to_owned()
    }

    pub fn open(&self) -> io::Result<Box<dyn Read>> {
        Ok(match self {
            Self::Stdin => Box::new(io::stdin().lock()),
            Self::File(path) => Box::new(File::open(path)?),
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
