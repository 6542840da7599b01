//! `FILE.run`, which says what inputs and options the results in `FILE` are of.

use std::fs::{self, File, TryLockError};
use std::hash::Hasher;
use std::io::{self, BufReader, Write};
use std::path::Path;
use std::time::UNIX_EPOCH;

use fnv::FnvHasher;
use serde_json::{Map, Value, json};

use crate::cli::args::SolveArgs;
use crate::cli::input::Inputs;

const VERSION: u64 = 1;

pub(super) struct Fingerprint {
    options: Map<String, Value>,
    /// Of the path, size and time of change of every input, and of every list that is in a file.
    inputs_hash: String,
}

impl Fingerprint {
    /// An error says why such a run could not be told from another.
    pub fn of(args: &SolveArgs, inputs: &Inputs) -> Result<Self, &'static str> {
        const PIPE: &str = "a pipe may give other jobs each time, so name files or folders";
        let mut hasher = FnvHasher::default();
        for input in inputs.iter() {
            let path = input.path().ok_or(PIPE)?;
            if !hash_file(path, &mut hasher) && args.files.iter().any(|named| named == path) {
                return Err(PIPE);
            }
        }
        for value in args.typed.values().flatten() {
            if value
                .split_once('@')
                .is_some_and(|(_, list)| !hash_file(Path::new(list), &mut hasher))
            {
                return Err(PIPE);
            }
        }
        let options =
            args.typed.iter().map(|(flag, values)| (flag.clone(), json!(values))).collect();
        Ok(Self { options, inputs_hash: format!("{:016x}", hasher.finish()) })
    }

    pub fn write(self, file: &mut File) -> io::Result<()> {
        let run = json!({"version": VERSION, "options": self.options, "inputs": self.inputs_hash});
        file.set_len(0)?;
        file.write_all(format!("{run}\n").as_bytes())
    }

    /// An error says how the run in `file` differs.
    pub fn check(&self, file: &mut File) -> Result<(), String> {
        let earlier: Value = serde_json::from_reader(BufReader::new(file)).unwrap_or_default();
        let (Some(options), Some(VERSION)) =
            (earlier["options"].as_object(), earlier["version"].as_u64())
        else {
            return Err("its .run file is damaged, or of a later version".into());
        };
        let mut flags = self.options.keys().chain(options.keys());
        match flags.find(|&flag| self.options.get(flag) != options.get(flag)) {
            Some(flag) => Err(format!("it was written with another {flag}")),
            None if earlier["inputs"] == self.inputs_hash => Ok(()),
            None => {
                Err("it is of other inputs: a file's name, size or time of change differs".into())
            }
        }
    }
}

/// Returns false for a pipe or a device.
fn hash_file(path: &Path, hasher: &mut FnvHasher) -> bool {
    hasher.write(path.as_os_str().as_encoded_bytes());
    hasher.write_u8(0);
    let Ok(file) = fs::metadata(path) else { return true };
    if file.is_file() {
        let changed = file.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        hasher.write_u64(file.len());
        hasher.write_u128(changed.unwrap_or_default().as_nanos());
    }
    file.is_file() || file.is_dir()
}

/// Opens the run file, and keeps other commands from its results for as long as it is open.
pub(super) fn lock(path: &Path, may_create: bool) -> io::Result<File> {
    let opened =
        File::options().read(true).write(true).create(may_create).truncate(false).open(path);
    let file = opened.map_err(|error| io::Error::other(format!("{}: {error}", path.display())))?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Err(io::Error::other("another command is writing it")),
        // Some file systems have no locks.
        Ok(()) | Err(TryLockError::Error(_)) => Ok(file),
    }
}

/// Removes the file of an earlier run, whose results are gone.
pub(super) fn remove(path: &Path) -> io::Result<()> {
    if path.is_file() { fs::remove_file(path) } else { Ok(()) }
}
