//! Where results go: to stdout or a file, in order if their format has one, and after any kept ones.

mod csv;
mod resume;
mod run_file;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::csv::Table;
pub(super) use self::resume::Kept;
use self::run_file::Fingerprint;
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

pub(super) struct Output {
    /// `None` is stdout.
    file: Option<File>,
    table: Table,
    is_in_order: bool,
    kept: Arc<Kept>,
    /// The locked run file, if the run can be resumed.
    run_file: Option<File>,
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
    pub fn open(args: &SolveArgs, inputs: &Inputs) -> Result<Self, Failure> {
        let is_terminal = args.output.is_none() && io::stdout().is_terminal();
        let mut output = Self {
            file: None,
            table: Table { scores: args.scores, has_path: args.path, is_terminal },
            is_in_order: args.format().is_in_order(),
            kept: Arc::default(),
            run_file: None,
            resumed_table: None,
            unwritten: Vec::new(),
            early: BTreeMap::new(),
            early_bytes: 0,
            turn: 0,
            has_failed: false,
        };
        let is_empty = match &args.output {
            Some(path) => {
                output.open_file(path, args, inputs).map_err(|failure| match failure {
                    Failure::Output(error) => Failure::OutputFile(path.clone(), error),
                    other => other,
                })?
            }
            None => true,
        };
        if is_empty && args.format() == Format::Csv {
            output.unwritten = output.table.header();
        }
        Ok(output)
    }

    /// Returns whether the file is empty.
    fn open_file(
        &mut self,
        path: &Path,
        args: &SolveArgs,
        inputs: &Inputs,
    ) -> Result<bool, Failure> {
        let old = path.metadata().ok();
        let is_regular = old.as_ref().is_none_or(|old| old.is_file());
        let refuse =
            |cause: &str| Failure::Usage(format!("cannot resume {}: {cause}", path.display()));
        let fingerprint = match args.format() {
            Format::Csv | Format::Json if is_regular => Fingerprint::of(args, inputs),
            _ => Err("it is not a regular file"),
        };
        let run_path = args.run_file().unwrap_or_default();
        let fingerprint = match fingerprint {
            Err(cause) if args.resume => return Err(refuse(cause)),
            fingerprint => fingerprint.ok(),
        };

        if let Some(fingerprint) =
            fingerprint.as_ref().filter(|_| args.resume && old.is_some_and(|old| old.len() > 0))
        {
            let mut run_file =
                run_file::lock(&run_path, false).map_err(|error| refuse(&error.to_string()))?;
            fingerprint.check(&mut run_file).map_err(|cause| refuse(&cause))?;
            let saved = resume::Saved::read(path, args.format(), &self.table.header());
            self.kept = saved.map_err(|error| refuse(&error.to_string()))?.keep_answers()?.into();
            self.resumed_table = self.is_in_order.then(|| path.into());
            self.run_file = Some(run_file);
            let file = self.file.insert(File::options().append(true).open(path)?);
            return Ok(file.metadata()?.len() == 0);
        }

        self.run_file =
            fingerprint.as_ref().map(|_| run_file::lock(&run_path, true)).transpose()?;
        // The old results go first, so that a kill cannot leave them with the new run's file.
        self.file = Some(File::create(path)?);
        match (fingerprint, &mut self.run_file) {
            (Some(fingerprint), Some(run_file)) => fingerprint.write(run_file)?,
            _ if is_regular => run_file::remove(&run_path)?,
            _ => {}
        }
        Ok(true)
    }

    pub fn kept(&self) -> Arc<Kept> {
        self.kept.clone()
    }

    pub fn table(&self) -> &Table {
        &self.table
    }

    pub fn can_resume(&self) -> bool {
        self.run_file.is_some()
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
        let (text, mut stdout) = (&self.unwritten, io::stdout());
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
        self.unwritten.extend(std::mem::take(&mut self.early).into_values().flatten());
        self.flush(console)?;
        match self.resumed_table.as_ref().filter(|_| is_complete) {
            Some(path) => resume::Saved::read(path, Format::Csv, &self.table.header())?.sort(),
            None => Ok(()),
        }
    }
}
