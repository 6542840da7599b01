//! Finds the answers in the output of an earlier run.
//!
//! A resumed run only appends, and the file is otherwise only cut or replaced whole. So it can be
//! killed at any moment too, and lose nothing.

use std::collections::BTreeMap;
use std::fs::File;
use std::hash::Hasher;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::ops::Range;
use std::path::Path;

use fnv::FnvHasher;
use serde_json::value::RawValue;

use super::replace::replace_file;
use crate::cli::format::Format;

/// The jobs that need not be solved again.
#[derive(Default)]
pub(in crate::cli) struct Kept {
    /// By index.
    lines: Vec<SavedResult>,
}

impl Kept {
    /// Takes each job's index and id, in order.
    pub(super) fn of<'a>(jobs: impl Iterator<Item = (u64, &'a str)>) -> Self {
        let line =
            |(index, id)| SavedResult { index, id_hash: hash(id), is_error: false, bytes: 0..0 };
        Self { lines: jobs.map(line).collect() }
    }

    pub fn contains(&self, index: u64) -> bool {
        self.find(index).is_some()
    }

    /// Whether the answer kept for `index` is that of another job. A file that failed whole, and now
    /// turns out to hold many grids, moves those after it.
    pub fn is_of_another(&self, index: u64, id: &str) -> bool {
        self.find(index).is_some_and(|line| line.id_hash != hash(id))
    }

    fn find(&self, index: u64) -> Option<&SavedResult> {
        self.lines.binary_search_by_key(&index, |line| line.index).ok().map(|at| &self.lines[at])
    }
}

/// The whole lines of a file of results.
pub(super) struct Saved<'a> {
    path: &'a Path,
    /// A table's header comes before this.
    start: u64,
    lines: Vec<SavedResult>,
}

struct SavedResult {
    index: u64,
    id_hash: u32,
    is_error: bool,
    bytes: Range<u64>,
}

impl<'a> Saved<'a> {
    /// Leaves out a last line that was cut short. Any other damage is an error.
    pub fn read(path: &'a Path, format: Format, header: &[u8]) -> io::Result<Self> {
        let mut file = BufReader::new(File::open(path)?);
        let header = if format == Format::Csv { header } else { &[] };
        let mut text = Vec::new();
        file.by_ref().take(header.len() as u64).read_to_end(&mut text)?;
        if !header.starts_with(&text) {
            return Err(io::Error::other("its header is not that of this command"));
        }
        let start = if text == header { header.len() as u64 } else { 0 };
        // With one more byte, the last record is always one that was cut short.
        let file = file.chain(&b"?"[..]);
        let mut reader = csv::ReaderBuilder::new();
        reader.terminator(csv::Terminator::Any(b'\n'));
        if format == Format::Json {
            reader.quoting(false).delimiter(0);
        }
        let reader = reader.has_headers(false).flexible(true).from_reader(file);
        let mut records = reader.into_byte_records();
        let mut lines = Vec::new();
        let mut record = records.next().transpose()?.unwrap_or_default();
        for next in records {
            let next = next?;
            let [from, to] =
                [&record, &next].map(|at| start + at.position().map_or(0, |at| at.byte()));
            let line = match format {
                Format::Csv => parse_row(&record, header, from..to),
                _ => parse_json(&record[0], from..to).filter(|_| record.len() == 1),
            };
            let damaged = || format!("its result number {} is damaged", lines.len() + 1);
            lines.push(line.ok_or_else(|| io::Error::other(damaged()))?);
            record = next;
        }
        Ok(Self { path, start, lines })
    }

    /// Cuts the file down to its answers. Errors are tried again, since their cause may be gone.
    pub fn keep_answers(mut self) -> io::Result<Kept> {
        let end = self.lines.last().map_or(self.start, |line| line.bytes.end);
        let count = self.lines.len();
        self.lines.retain(|line| !line.is_error);
        match self.lines.len() == count {
            true => File::options().write(true).open(self.path)?.set_len(end)?,
            false => self.rewrite()?,
        }
        self.lines.sort_unstable_by_key(|line| line.index);
        Ok(Kept { lines: self.lines })
    }

    /// Puts the file's lines in the order of the input.
    pub fn sort(mut self) -> io::Result<()> {
        if self.lines.is_sorted_by_key(|line| line.index) {
            return Ok(());
        }
        self.lines.sort_by_key(|line| line.index);
        self.rewrite()
    }

    fn rewrite(&self) -> io::Result<()> {
        let mut old = BufReader::new(File::open(self.path)?);
        let pieces =
            std::iter::once(0..self.start).chain(self.lines.iter().map(|line| line.bytes.clone()));
        replace_file(self.path, |new| {
            let mut new = BufWriter::new(new);
            let mut at = 0;
            let mut piece = Vec::new();
            for Range { start, end } in pieces {
                old.seek_relative(start as i64 - at as i64)?;
                piece.resize((end - start) as usize, 0);
                old.read_exact(&mut piece)?;
                new.write_all(&piece)?;
                at = end;
            }
            new.flush()
        })
    }
}

/// A table may have put a quote in front of the id.
fn hash(id: &str) -> u32 {
    let mut hasher = FnvHasher::default();
    hasher.write(id.trim_start_matches('\'').as_bytes());
    hasher.finish() as u32
}

fn parse_row(row: &csv::ByteRecord, header: &[u8], bytes: Range<u64>) -> Option<SavedResult> {
    let text = |column| str::from_utf8(row.get(column)?).ok();
    let is_whole = row.len() == header.split(|&byte| byte == b',').count();
    let status = text(2).filter(|s| is_whole && ["solved", "no_path", "error"].contains(s))?;
    let index = text(0)?.parse().ok()?;
    Some(SavedResult { index, id_hash: hash(text(1)?), is_error: status == "error", bytes })
}

fn parse_json(line: &[u8], bytes: Range<u64>) -> Option<SavedResult> {
    let fields: BTreeMap<&str, &RawValue> = serde_json::from_slice(line).ok()?;
    let text = |name| serde_json::from_str::<String>(fields.get(name)?.get()).ok();
    let id_hash = hash(&text("id").unwrap_or_default());
    // The outcome is the only field that is an object.
    let (&outcome, _) = fields.iter().find(|(_, value)| value.get().starts_with('{'))?;
    Some(SavedResult {
        index: text("index")?.parse().ok()?,
        id_hash,
        is_error: outcome == "error",
        bytes,
    })
}
