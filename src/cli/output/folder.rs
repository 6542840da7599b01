//! The name of each recording that is aligned, and its file under `--output-dir`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::cli::args::SolveArgs;
use crate::cli::input::{Input, Inputs};

/// The path of `file` below the folder given, or else its own name, without the ending.
pub(in crate::cli) fn recording_name(args: &SolveArgs, file: &Path) -> PathBuf {
    let mut below = args.files.iter().filter_map(|named| file.strip_prefix(named).ok());
    let name = below.find(|below| below.file_name().is_some());
    name.or(file.file_name().map(Path::new)).unwrap_or("_".as_ref()).with_extension("")
}

fn name_of(args: &SolveArgs, input: &Input) -> PathBuf {
    recording_name(args, input.path().unwrap_or("stdin".as_ref()))
}

/// The id of each job and the file that it gets, by its index. Empty without `--output-dir`.
pub(super) fn files(args: &SolveArgs, inputs: &Inputs) -> Vec<(String, PathBuf)> {
    let Some((folder, format)) = args.output_dir().zip(args.timed_format()) else {
        return Vec::new();
    };
    let file =
        |input: &Input| folder.join(name_of(args, input).with_added_extension(format.ending()));
    inputs.iter().map(|input| (input.name(), file(&input))).collect()
}

/// Two recordings of one name would share a file, or be one in a CTM.
pub(super) fn check_distinct(args: &SolveArgs, inputs: &Inputs) -> Result<(), String> {
    if args.timed_format().is_none() {
        return Ok(());
    }
    let mut ids = HashMap::new();
    for input in inputs.iter() {
        let name = name_of(args, &input);
        let id = input.name();
        if let Some(other) = ids.insert(name.clone(), id.clone()) {
            return Err(format!("both {other} and {id} would be written as {name:?}"));
        }
    }
    Ok(())
}
