//! The name of each recording that is aligned, and its file under `--output-dir`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::cli::args::SolveArgs;
use crate::cli::input::Inputs;

/// The id of each job and the file that it gets, by its index.
pub(in crate::cli) type JobFiles = Vec<(String, PathBuf)>;

/// The path of `file` below the folder given, or else its own name, without the ending.
pub(in crate::cli) fn recording_name(args: &SolveArgs, file: &Path) -> PathBuf {
    let mut below = args.files.iter().filter_map(|named| file.strip_prefix(named).ok());
    let name = below.find(|below| below.file_name().is_some());
    name.or(file.file_name().map(Path::new)).unwrap_or("_".as_ref()).with_extension("")
}

/// Empty without `--output-dir`. It refuses two recordings of one name, which would share a file,
/// or be one in a CTM.
pub(super) fn job_files(args: &SolveArgs, inputs: &Inputs) -> Result<JobFiles, String> {
    let Some(format) = args.timed_format() else { return Ok(Vec::new()) };
    let mut ids = HashMap::new();
    let mut files = Vec::new();
    for input in inputs.iter() {
        let name = recording_name(args, input.path().unwrap_or("stdin".as_ref()));
        let id = input.name();
        if let Some(other) = ids.insert(name.clone(), id.clone()) {
            return Err(format!("both {other} and {id} would be written as {name:?}"));
        }
        let file = name.with_added_extension(format.ending());
        files.extend(args.output_dir().map(|folder| (id, folder.join(file))));
    }
    Ok(files)
}
