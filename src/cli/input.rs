//! The files that a command reads: those named, those in folders, and standard input.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::formats::file::{self, Limit, OpenInput};

/// The limit on `Job.id`.
pub(super) const MAX_ID_BYTES: usize = 1024;
const TEXT_LIMIT: Limit = Limit { bytes: 32 << 20, what: "for a file that a flag names" };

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
    /// Whether 2 comes before 10 in a folder. If not, names are in the order of their bytes.
    pub is_natural: bool,
    /// Whether a folder's inputs are only its arrays, which have transcripts beside them.
    pub is_corpus: bool,
}

impl Inputs {
    pub fn new(named: &[PathBuf], written: Vec<PathBuf>, is_corpus: bool) -> Self {
        let named = if named.is_empty() { vec!["-".into()] } else { named.to_vec() };
        Self { named, written, is_natural: true, is_corpus }
    }

    pub fn has_stdin(&self) -> bool {
        self.named.iter().any(|path| path == Path::new("-"))
    }

    pub fn iter(&self) -> impl Iterator<Item = Input> {
        self.named.iter().flat_map(|path| self.within(path))
    }

    /// The inputs that one name on the command line stands for.
    fn within<'a>(&'a self, path: &'a Path) -> Box<dyn Iterator<Item = Input> + 'a> {
        if path == Path::new("-") {
            return Box::new(std::iter::once(Input::Stdin));
        }
        if !path.is_dir() {
            return Box::new(std::iter::once(Input::File(path.into())));
        }
        let mut files = self.files_in(path);
        let kind = if self.is_corpus { ".npy or .npz " } else { "" };
        let empty = || Input::Unreadable(path.into(), format!("the folder has no {kind}files"));
        Box::new(std::iter::once(files.next().unwrap_or_else(empty)).chain(files))
    }

    /// Every file that is read, with the transcripts.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.iter().flat_map(|input| {
            let path = input.path().unwrap_or("/dev/stdin".as_ref());
            [Some(path.into()), self.is_corpus.then(|| transcript_beside(path))]
                .into_iter()
                .flatten()
        })
    }

    fn files_in(&self, folder: &Path) -> impl Iterator<Item = Input> {
        let is_hidden = |path: &Path| {
            path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
        };
        let is_array = |path: &Path| {
            path.extension().is_some_and(|end| {
                ["npy", "npz"].iter().any(|known| end.eq_ignore_ascii_case(known))
            })
        };
        let is_other_file = move |path: &Path| !path.is_dir() && !is_array(path);
        let is_natural = self.is_natural;
        let walk = WalkDir::new(folder).follow_links(true).sort_by(move |a, b| {
            // Comparing whole paths is quicker than finding their last parts.
            let [a, b] = [a, b].map(|entry| entry.path().as_os_str());
            if is_natural { natural_key(a).cmp(natural_key(b)).then(a.cmp(b)) } else { a.cmp(b) }
        });
        let entries = walk
            .into_iter()
            .filter_entry(move |entry| entry.depth() == 0 || !is_hidden(entry.path()));
        entries.filter_map(move |entry| match entry {
            Ok(entry) if entry.file_type().is_dir() || self.is_written(entry.path()) => None,
            Ok(entry) if self.is_corpus && !is_array(entry.path()) => None,
            Ok(entry) if entry.file_type().is_file() => Some(Input::File(entry.into_path())),
            // Opening a named pipe could wait for ever.
            Ok(entry) => {
                Some(Input::Unreadable(entry.into_path(), "it is not a regular file".into()))
            }
            Err(error) if error.depth() > 0 && error.path().is_some_and(is_hidden) => None,
            Err(error) if self.is_corpus && error.path().is_some_and(is_other_file) => None,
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
        namesakes.any(|file| identity(file).is_some_and(|file| Some(file) == identity(path)))
    }
}

/// Takes each run of digits for one character, which sorts among others of its kind by its value.
fn natural_key(name: &OsStr) -> impl Iterator<Item = (u8, usize, &[u8])> {
    let runs = name.as_encoded_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
    runs.map(|run| {
        let digits = &run[run.iter().take_while(|&&byte| byte == b'0').count()..];
        (if run[0].is_ascii_digit() { b'0' } else { run[0] }, digits.len(), digits)
    })
}

/// What all the names of a file share, through symbolic and hard links.
#[cfg(unix)]
pub(super) fn identity(path: &Path) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    path.metadata().ok().map(|file| (file.dev(), file.ino()))
}

#[cfg(not(unix))]
pub(super) fn identity(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok()
}

pub(super) fn buffered_text(file: impl Read) -> impl BufRead {
    BufReader::with_capacity(64 << 10, file::decode(file))
}

/// Reads a list, a token or the like.
pub(super) fn read_text(path: &Path) -> io::Result<String> {
    let bytes = TEXT_LIMIT.read_all(file::decode(File::open(path)?))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

pub(super) fn transcript_beside(scores: &Path) -> PathBuf {
    scores.with_extension("txt")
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

    pub fn open(&self) -> io::Result<OpenInput<'static>> {
        match self {
            Self::Stdin => Ok(OpenInput::Pipe(Box::new(io::stdin().lock()))),
            Self::File(path) if path.is_file() => File::open(path).map(OpenInput::File),
            Self::File(path) => Ok(OpenInput::Pipe(Box::new(File::open(path)?))),
            Self::Unreadable(_, cause) => Err(io::Error::other(cause.clone())),
        }
    }
}
