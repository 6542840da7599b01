//! `--output-dir`: a file for each job.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::cli::args::SolveArgs;
use crate::cli::input::Inputs;

/// The id of each job and the file that it gets, by its index. Empty without `--output-dir`.
pub(super) fn files(args: &SolveArgs, inputs: &Inputs) -> Vec<(String, PathBuf)> {
    let Some((folder, format)) = args.output_dir().zip(args.timed_format()) else {
        return Vec::new();
    };
    let mut files = Vec::new();
    for named in inputs.named() {
        files.extend(inputs.within(named).map(|input| {
            let path = input.path().unwrap_or("stdin".as_ref());
            let below = path.strip_prefix(named).ok().filter(|below| below.file_name().is_some());
            let name = below.or(path.file_name().map(Path::new)).unwrap_or("_".as_ref());
            (input.name(), folder.join(name).with_extension(format.ending()))
        }));
    }
    files
}

pub(super) fn check_distinct(files: &[(String, PathBuf)]) -> Result<(), String> {
    let mut writers = HashMap::new();
    for (id, file) in files {
        if let Some(other) = writers.insert(file, id) {
            return Err(format!("--output-dir would write both {other} and {id} to {file:?}"));
        }
    }
    Ok(())
}
