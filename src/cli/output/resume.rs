//! Finds the answers in the output of an earlier run.
//!
//! A resumed run only appends, and the file is otherwise only cut or replaced whole. So it can be
//! killed at any moment too, and lose nothing.

use std::collections::BTreeMap;
use std::fs::File;
use std::hash::Hasher;
use std::io::{self, BufRead, BufReader, BufWriter, Cursor, Read, Seek, SeekFrom, Write};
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
    lines: Vec<Line>,
}

impl Kept {
    /// Takes each job's index and id, in order.
    pub(super) fn of<'a>(jobs: impl Iterator<Item = (u64, &'a str)>) -> Self {
        let line = |(index, id)| Line { index, id_hash: hash(id), is_error: false, bytes: 0..0 };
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

    fn find(&self, index: u64) -> Option<&Line> {
        self.lines.binary_search_by_key(&index, |line| line.index).ok().map(|at| &self.lines[at])
    }
}

/// The whole lines of a file of results.
pub(super) struct Saved<'a> {
    path: &'a Path,
    /// A table's header comes before this.
    start: u64,
    lines: Vec<Line>,
}

struct Line {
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
        let mut line = Vec::new();
        file.by_ref().take(header.len() as u64).read_to_end(&mut line)?;
        if !header.starts_with(&line) {
            return Err(io::Error::other("its header is not that of this command"));
        }
        let start = if line == header { header.len() as u64 } else { 0 };
        let mut lines = Vec::new();
        let mut end = start;
        let mut rows = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .from_reader(Cursor::default());
        while read_line(&mut file, format, &mut line)? {
            let parsed = if format == Format::Csv {
                parse_row(&mut rows, &line, header)
            } else {
                parse_json(&line)
            };
            let (index, id_hash, is_error) = parsed.ok_or_else(|| {
                io::Error::other(format!("its result number {} is damaged", lines.len() + 1))
            })?;
            lines.push(Line { index, id_hash, is_error, bytes: end..end + line.len() as u64 });
            end += line.len() as u64;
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
                if start != at {
                    old.seek(SeekFrom::Start(start))?;
                }
                piece.resize((end - start) as usize, 0);
                old.read_exact(&mut piece)?;
                new.write_all(&piece)?;
                at = end;
            }
            new.flush()
        })
    }
}

/// Returns whether there was a whole line. In a table, one goes on while a quote is open.
fn read_line(file: &mut impl BufRead, format: Format, line: &mut Vec<u8>) -> io::Result<bool> {
    line.clear();
    let mut quotes = 0;
    loop {
        let start = line.len();
        file.read_until(b'\n', line)?;
        if !line[start..].ends_with(b"\n") {
            return Ok(false);
        }
        quotes += memchr::memchr_iter(b'"', &line[start..]).count();
        if format != Format::Csv || quotes % 2 == 0 {
            return Ok(true);
        }
    }
}

/// A table may have put a quote in front of the id.
fn hash(id: &str) -> u32 {
    let mut hasher = FnvHasher::default();
    hasher.write(id.trim_start_matches('\'').as_bytes());
    hasher.finish() as u32
}

/// The index, the id's hash, and whether the job failed. Building a reader takes far longer
/// than parsing a row, so one serves for all.
fn parse_row(
    reader: &mut csv::Reader<Cursor<Vec<u8>>>,
    line: &[u8],
    header: &[u8],
) -> Option<(u64, u32, bool)> {
    *reader.get_mut() = Cursor::new(line.to_vec());
    reader.seek_raw(SeekFrom::Start(0), csv::Position::new()).ok()?;
    let row = reader.records().next()?.ok()?;
    let is_whole = row.len() == header.split(|&byte| byte == b',').count();
    let status =
        row.get(2).filter(|status| is_whole && ["solved", "no_path", "error"].contains(status))?;
    Some((row[0].parse().ok()?, hash(&row[1]), status == "error"))
}

fn parse_json(line: &[u8]) -> Option<(u64, u32, bool)> {
    let fields: BTreeMap<&str, &RawValue> = serde_json::from_slice(line).ok()?;
    let text = |name| serde_json::from_str::<String>(fields.get(name)?.get()).ok();
    let id = text("id").unwrap_or_default();
    // The outcome is the only field that is an object.
    let (&outcome, _) = fields.iter().find(|(_, value)| value.get().starts_with('{'))?;
    Some((text("index")?.parse().ok()?, hash(&id), outcome == "error"))
}
