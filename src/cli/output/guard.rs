//! Refuses, before any work, to write over an input, over other content, or under a false name.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::{folder, run_file};
use crate::cli::args::SolveArgs;
use crate::cli::input::{Inputs, identity};

/// Endings that promise a format in which no results are written.
const OTHER_FORMATS: [&str; 22] = [
    "npy", "npz", "mat", "h5", "nc", "pkl", "parquet", "tsv", "xls", "xlsx", "ods", "xml", "html",
    "pdf", "svg", "png", "jpg", "jpeg", "tif", "tiff", "gz", "zip",
];

/// A file that the command is going to write.
struct Target<'a> {
    flag: &'static str,
    path: &'a Path,
    /// Whether what it holds is from an earlier run that this one goes on with, or takes over from.
    is_own: bool,
}

/// Checks the files of `--output`, `--plot` and `--output-dir`, and returns those of the last.
pub(in crate::cli) fn check_files(args: &SolveArgs) -> Result<folder::JobFiles, String> {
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
    let inputs = Inputs::new(&args.files, results, args.align.is_some());
    let files = folder::job_files(args, &inputs)?;
    // `--resume` replaces none of these, since it passes over their jobs.
    let is_own = args.resume;
    targets.extend(files.iter().map(|(_, path)| Target { flag: "--output-dir", path, is_own }));
    check_targets(&targets, &inputs, args).map(|()| files)
}

/// No target may be an input, and none may have content unless it is the run's own or is forced.
fn check_targets(targets: &[Target], inputs: &Inputs, args: &SolveArgs) -> Result<(), String> {
    let mut flags = HashMap::new();
    for Target { flag, path, .. } in
        targets.iter().filter(|target| target.path.is_file() || !target.path.exists())
    {
        let place = path.canonicalize().or_else(|_| std::path::absolute(path));
        if let Some(other) = place.ok().and_then(|place| flags.insert(place, flag)) {
            return Err(format!("{other} and {flag} would both write {path:?}"));
        }
    }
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
        .files()
        .chain(args.flag_files().map(PathBuf::from))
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
            let can_resume = *flag == "--output-dir" || run_file::read(path).is_some();
            let other_way = if can_resume { ", or --resume to go on with it" } else { "" };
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
    let is_written = |ending| {
        args.timed_format().is_some_and(|format| format.ending().eq_ignore_ascii_case(ending))
    };
    let advice = match &ending[..] {
        "csv" if !args.csv => "pass --csv",
        "json" | "jsonl" | "ndjson" if !args.json => "pass --json",
        "srt" | "vtt" | "ctm" | "textgrid" if !is_written(&ending) => {
            "pass that as the --format of align"
        }
        other if OTHER_FORMATS.contains(&other) => "it writes text, --csv or --json",
        _ => return Ok(()),
    };
    Err(format!("--output names a .{ending} file, but would not write one; {advice}"))
}
