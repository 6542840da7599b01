//! `FILE.run`, which says what inputs and options the results in `FILE` are of.

use std::fs::{self, File, TryLockError};
use std::hash::Hasher;
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use fnv::FnvHasher;
use serde_json::{Value, json};

use crate::cli::args::SolveArgs;
use crate::cli::input::Inputs;

/// In version 1 a folder's files were in the order of their names' bytes.
const VERSION: u64 = 2;

/// It keeps other commands from its results for as long as it is open.
pub(super) struct RunFile {
    output: PathBuf,
    file: File,
}

pub(super) fn path_of(output: &Path) -> PathBuf {
    output.with_added_extension("run")
}

/// What the run file of `output` holds, unless it is missing, damaged or someone else's.
pub(super) fn read(output: &Path) -> Option<Value> {
    let path = Some(path_of(output)).filter(|path| path.is_file())?;
    let run: Value = serde_json::from_reader(BufReader::new(File::open(path).ok()?)).ok()?;
    (run["options"]["command"].is_array() && run["inputs"].is_string()).then_some(run)
}

/// An error says why the run could not be told from another, and so gets no run file.
pub(super) fn can_resume(args: &SolveArgs) -> Result<(), &'static str> {
    let is_device =
        |path: &Path| path.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir());
    let mut named = args.files.iter().map(PathBuf::as_path).chain(args.flag_files());
    if !(args.csv || args.json) || args.output.as_deref().is_none_or(is_device) {
        Err("it is not a regular file")
    } else if args.files.is_empty() || named.any(|path| path == "-" || is_device(path)) {
        Err("a pipe may give other jobs each time, so name files or folders")
    } else {
        Ok(())
    }
}

impl RunFile {
    pub fn lock(output: &Path, may_create: bool) -> io::Result<Self> {
        let path = path_of(output);
        let opened = File::options().write(true).create(may_create).truncate(false).open(&path);
        let file =
            opened.map_err(|error| io::Error::other(format!("{}: {error}", path.display())))?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => Err(io::Error::other("another command is writing it")),
            // Some file systems have no locks.
            Ok(()) | Err(TryLockError::Error(_)) => Ok(Self { output: output.into(), file }),
        }
    }

    pub fn write(&mut self, args: &SolveArgs, inputs: &Inputs) -> io::Result<()> {
        let run = json!({
            "version": VERSION,
            "options": args.typed,
            "inputs": hash(args, inputs),
            "plot": args.plot.as_deref().and_then(Path::to_str),
        });
        self.file.set_len(0)?;
        self.file.write_all(format!("{run}\n").as_bytes())
    }

    /// An error says how the earlier run differs. If it does not, `inputs` get its order.
    pub fn check(&self, args: &SolveArgs, inputs: &mut Inputs) -> io::Result<()> {
        let earlier = read(&self.output).unwrap_or_default();
        let (Some(options), Some(version @ 1..=VERSION)) =
            (earlier["options"].as_object(), earlier["version"].as_u64())
        else {
            return Err(io::Error::other("its .run file is damaged, or of a later version"));
        };
        inputs.is_natural = version > 1;
        let mut flags = args.typed.keys().chain(options.keys());
        match flags.find(|&flag| json!(args.typed.get(flag)) != earlier["options"][flag]) {
            Some(flag) => Err(io::Error::other(format!("it was written with another {flag}"))),
            None if earlier["inputs"] == hash(args, inputs) => Ok(()),
            None => Err(io::Error::other(
                "it is of other inputs: a file's name, size or time of change differs",
            )),
        }
    }

    pub fn remove(self) -> io::Result<()> {
        fs::remove_file(path_of(&self.output))
    }
}

/// Of the path, size and time of change of every input, and of every file that a flag names.
fn hash(args: &SolveArgs, inputs: &Inputs) -> String {
    let mut hasher = FnvHasher::default();
    for path in inputs.files().chain(args.flag_files().map(PathBuf::from)) {
        hasher.write(path.as_os_str().as_encoded_bytes());
        hasher.write_u8(0);
        if let Some(file) = path.metadata().ok().filter(|file| file.is_file()) {
            let changed =
                file.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
            hasher.write_u64(file.len());
            hasher.write_u128(changed.unwrap_or_default().as_nanos());
        }
    }
    format!("{:016x}", hasher.finish())
}
