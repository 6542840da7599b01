//! Refuses, before any work, to write over an input, over other content, or under a false name.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::run_file;
use crate::cli::args::SolveArgs;
use crate::cli::input::{Inputs, identity};

/// Endings that promise a format in which no results are written.
const OTHER_FORMATS: [&str; 22] = [
    "npy", "npz", "mat", "h5", "nc", "pkl", "parquet", "tsv", "xls", "xlsx", "ods", "xml", "html",
    "pdf", "svg", "png", "jpg", "jpeg", "tif", "tiff", "gz", "zip",
];

/// A file that the command is going to write.
pub(super) struct Target<'a> {
    pub flag: &'static str,
    pub path: &'a Path,
    /// Whether what it holds is from an earlier run that this one goes on with, or takes over from.
    pub is_own: bool,
}

/// Checks the files of `--output` and `--plot`.
pub(in crate::cli) fn check_files(args: &SolveArgs) -> Result<(), String> {
    check_names(args)?;
    let earlier = args.output.as_deref().and_then(run_file::read);
    let run_path = args.output.as_deref().map(run_file::path_of);
    let mut targets = Vec::new();
    if let Some(path) = &args.output {
        // `--resume` itself refuses a file that is not of this run.
        targets.push(Target { flag: "--output", path, is_own: args.resume });
    }
    if let Some(path) = &run_path
        && (earlier.is_some() || run_file::can_resume(args).is_ok())
    {
        targets.push(Target { flag: "--output", path, is_own: earlier.is_some() });
    }
    // Results that have their run file are known not to be grids, in whichever folder they lie.
    let mut results: Vec<PathBuf> = match earlier {
        Some(_) => targets.iter().map(|target| target.path.into()).collect(),
        None => Vec::new(),
    };
    if let Some(path) = &args.plot {
        let was_plotted = earlier.is_some_and(|run| run["plot"] == *path.to_string_lossy());
        results.extend(was_plotted.then(|| path.clone()));
        targets.push(Target { flag: "--plot", path, is_own: args.resume && was_plotted });
    }
    check_targets(&targets, &Inputs::new(&args.files, results), args)
}

/// No target may be an input, and none may have content unless it is the run's own or is forced.
pub(super) fn check_targets(
    targets: &[Target],
    inputs: &Inputs,
    args: &SolveArgs,
) -> Result<(), String> {
    // A device or a pipe holds nothing that could be lost.
    let existing = || targets.iter().filter(|target| target.path.is_file());
    let by_identity: HashMap<_, _> =
        existing().filter_map(|target| Some((identity(target.path)?, target))).collect();
    if by_identity.is_empty() {
        return Ok(());
    }
    let remote = &args.remote;
    let credentials = [&remote.token_file, &remote.tls_ca, &remote.tls_cert, &remote.tls_key];
    let mut read = inputs
        .iter()
        .map(|input| input.path().unwrap_or("/dev/stdin".as_ref()).to_owned())
        .chain(args.list_files().map(PathBuf::from))
        .chain(credentials.into_iter().flatten().cloned());
    if let Some(Target { flag, path, .. }) =
        read.find_map(|path| by_identity.get(&identity(&path)?))
    {
        return Err(format!("{flag} would overwrite {path:?}, which is among the inputs"));
    }
    let has_content = |path: &Path| path.metadata().is_ok_and(|file| file.len() > 0);
    match existing().find(|target| !args.force && !target.is_own && has_content(target.path)) {
        None => Ok(()),
        Some(Target { flag, path, .. }) => {
            let other_way = run_file::read(path).map_or("", |_| ", or --resume to go on with it");
            Err(format!("{flag} would overwrite {path:?}; pass --force to replace it{other_way}"))
        }
    }
}

fn check_names(args: &SolveArgs) -> Result<(), String> {
    let ending = |path: &Option<PathBuf>| {
        Some(path.as_ref()?.extension()?.to_string_lossy().to_ascii_lowercase())
    };
    if let Some(ending) = ending(&args.plot).filter(|ending| ending != "png") {
        return Err(format!("--plot writes a PNG picture; end its name in .png, not .{ending}"));
    }
    let ending = ending(&args.output).unwrap_or_default();
    let advice = match &ending[..] {
        "csv" if !args.csv => "pass --csv",
        "json" | "jsonl" | "ndjson" if !args.json => "pass --json",
        other if OTHER_FORMATS.contains(&other) => "it writes text, --csv or --json",
        _ => return Ok(()),
    };
    Err(format!("--output names a .{ending} file, but would not write one; {advice}"))
}
