//! Where results go: to stdout or a file, in order if their format has one, and after any kept ones.

mod csv;
mod folder;
mod guard;
mod replace;
mod resume;
mod run_file;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::csv::Table;
use self::folder::JobFiles;
pub(super) use self::folder::recording_name;
pub(super) use self::guard::check_files;
pub(super) use self::replace::replace_file;
pub(super) use self::resume::Kept;
use self::run_file::RunFile;
use super::args::SolveArgs;
use super::console::Console;
use super::failure::Failure;
use super::format::Format;
use super::input::Inputs;

const WRITE_BYTES: usize = 64 << 10;
/// No more jobs are read while results of this size wait for an earlier one.
const MOST_EARLY_BYTES: usize = 32 << 20;
/// About what an entry of `early` takes besides its text.
const ENTRY_BYTES: usize = 64;

#[derive(Default)]
pub(super) struct Output {
    /// `None` is stdout.
    file: Option<File>,
    pub table: Table,
    job_files: JobFiles,
    is_in_order: bool,
    /// Only its place tells whose a result is.
    is_bare: bool,
    pub kept: Arc<Kept>,
    /// It is there if the run can be resumed.
    run_file: Option<RunFile>,
    /// A table that was resumed, whose rows may need sorting at the end.
    resumed_table: Option<PathBuf>,
    unwritten: Vec<u8>,
    /// The results that came before their turn, and whose turn it is.
    early: BTreeMap<u64, Vec<u8>>,
    early_bytes: usize,
    turn: u64,
    has_failed: bool,
}

impl Output {
    /// `job_files` are from [`check_files`]. A resumed run puts `inputs` in the order that they had.
    pub fn open(
        args: &SolveArgs,
        inputs: &mut Inputs,
        job_files: JobFiles,
    ) -> Result<Self, Failure> {
        let is_terminal = args.output.is_none() && io::stdout().is_terminal();
        let mut output = Self {
            table: Table { scores: args.scores.clone(), has_path: args.path, is_terminal },
            is_in_order: args.format().is_in_order(),
            is_bare: args.format() == Format::Judge,
            job_files,
            ..Self::default()
        };
        if let Some(folder) = args.output_dir() {
            fs::create_dir_all(folder)
                .map_err(|error| Failure::OutputFile(folder.into(), error))?;
            let saved =
                (0..).zip(&output.job_files).filter(|(_, (_, file))| args.resume && file.is_file());
            output.kept = Kept::of(saved.map(|(index, (id, _))| (index, &id[..]))).into();
        }
        if let Some(path) = &args.output {
            let refuse =
                |cause| Failure::Usage(format!("cannot resume {}: {cause}", path.display()));
            if args.resume {
                run_file::can_resume(args).map_err(|cause| refuse(io::Error::other(cause)))?;
            }
            if args.resume && path.metadata().is_ok_and(|old| old.len() > 0) {
                output.resume(path, args, inputs).map_err(refuse)?;
            } else {
                let created = output.create(path, args, inputs);
                created.map_err(|error| Failure::OutputFile(path.clone(), error))?;
            }
        }
        let written = output.file.as_ref().map(File::metadata).transpose()?;
        if args.format() == Format::Csv && written.is_none_or(|file| file.len() == 0) {
            output.unwritten = output.table.header();
        }
        Ok(output)
    }

    fn resume(&mut self, path: &Path, args: &SolveArgs, inputs: &mut Inputs) -> io::Result<()> {
        self.run_file.insert(RunFile::lock(path, false)?).check(args, inputs)?;
        let saved = resume::Saved::read(path, args.format(), &self.table.header())?;
        self.kept = saved.keep_answers()?.into();
        self.resumed_table = self.is_in_order.then(|| path.into());
        self.file = Some(File::options().append(true).open(path)?);
        Ok(())
    }

    fn create(&mut self, path: &Path, args: &SolveArgs, inputs: &Inputs) -> io::Result<()> {
        let can_resume = run_file::can_resume(args).is_ok();
        if can_resume || run_file::read(path).is_some() {
            self.run_file = Some(RunFile::lock(path, true)?);
        }
        // The old results go first, so that a kill cannot leave them with the new run's file.
        self.file = Some(File::create(path)?);
        if let Some(outdated) = self.run_file.take_if(|_| !can_resume) {
            outdated.remove()?;
        }
        self.run_file.as_mut().map_or(Ok(()), |run_file| run_file.write(args, inputs))
    }

    pub fn can_resume(&self) -> bool {
        self.run_file.is_some() || !self.job_files.is_empty()
    }

    /// Writes the file that `--output-dir` has for the job at `index`. A job with no path has no
    /// text, and must not keep the file of an earlier run.
    pub fn save(&self, index: u64, id: &str, text: Option<String>) -> Result<(), String> {
        let planned = self.job_files.get(index as usize).filter(|(planned, _)| planned == id);
        let (_, path) =
            planned.ok_or("its folder has changed since the start; run again with --resume")?;
        let saved = match text {
            Some(text) => fs::create_dir_all(path.parent().unwrap_or(path))
                .and_then(|()| replace_file(path, |file| file.write_all(text.as_bytes()))),
            None if path.is_file() => fs::remove_file(path),
            None => Ok(()),
        };
        saved.map_err(|error| format!("cannot write {}: {error}", path.display()))
    }

    /// Takes the text of the job at `index`. In a format with an order, every job must have one.
    pub fn push(&mut self, index: u64, text: Vec<u8>) {
        if !self.is_in_order {
            return self.unwritten.extend(text);
        }
        self.early_bytes += text.len() + ENTRY_BYTES;
        self.early.insert(index, text);
        loop {
            match self.early.remove(&self.turn) {
                Some(text) => {
                    self.early_bytes -= text.len() + ENTRY_BYTES;
                    self.unwritten.extend(text);
                }
                None if self.kept.contains(self.turn) => {}
                None => return,
            }
            self.turn += 1;
        }
    }

    pub fn is_backed_up(&self) -> bool {
        self.early_bytes > MOST_EARLY_BYTES
    }

    pub fn is_full(&self) -> bool {
        self.unwritten.len() >= WRITE_BYTES
    }

    pub fn flush(&mut self, console: &Console) -> io::Result<()> {
        // Whatever followed a write that was cut short would be joined to half a line.
        if self.unwritten.is_empty() || self.has_failed {
            return Ok(());
        }
        let text = &self.unwritten;
        let mut stdout = io::stdout();
        let written = match &mut self.file {
            Some(file) => file.write_all(text),
            None => console.without_bar(|| stdout.write_all(text).and_then(|()| stdout.flush())),
        };
        self.unwritten.clear();
        self.has_failed = written.is_err();
        written
    }

    /// Writes the results that still wait for an earlier one, so that none is solved twice.
    pub fn finish(&mut self, is_complete: bool, console: &Console) -> io::Result<()> {
        if !self.is_bare {
            self.unwritten.extend(std::mem::take(&mut self.early).into_values().flatten());
        }
        self.flush(console)?;
        match self.resumed_table.as_ref().filter(|_| is_complete) {
            Some(path) => resume::Saved::read(path, Format::Csv, &self.table.header())?.sort(),
            None => Ok(()),
        }
    }
}
