//! Reads the text rasters of ESRI and GRASS: lines of a key and a value, and then the cells.
//!
//! The header gives the shape, so the ends of lines among the cells mean nothing.

use super::lines::{Line, line_len, lines};
use super::options::Options;
use super::table::{self, parse_leniently};
use super::{wall, word};
use crate::checkpoint::Meter;
use crate::formats::cells::CellBuilder;
use crate::formats::number::Value;
use crate::formats::scanner::quote;
use crate::grid::count_cells;
use crate::{Error, Grid};

/// The most lines of a header, with its titles.
const HEAD_LINES: usize = 64;

/// How far into a line a word is looked for that shows it to be no row of cells.
const TITLE_WORDS: usize = 8;

/// The keys of a format, in lower case.
struct Dialect {
    name: &'static str,
    rows: &'static str,
    cols: &'static str,
    nodata: &'static [&'static str],
    /// How a missing cell is written if the header does not say.
    default_nodata: &'static [u8],
    /// The keys that change no cell, such as those that place the raster on a map.
    others: &'static [&'static str],
}

const ESRI: Dialect = Dialect {
    name: "ESRI ASCII",
    rows: "nrows",
    cols: "ncols",
    nodata: &["nodata_value", "nodata"],
    default_nodata: b"-9999",
    others: &["xllcorner", "yllcorner", "xllcenter", "yllcenter", "cellsize", "dx", "dy"],
};

const GRASS: Dialect = Dialect {
    name: "GRASS ASCII",
    rows: "rows",
    cols: "cols",
    nodata: &["null"],
    default_nodata: b"*",
    others: &["north", "south", "east", "west", "type", "multiplier"],
};

impl Dialect {
    fn knows(&self, key: &str) -> bool {
        [&[self.rows, self.cols], self.nodata, self.others].iter().any(|keys| keys.contains(&key))
    }
}

/// A line above the cells.
struct Entry<'a> {
    line: Line<'a>,
    key: String,
    value: &'a [u8],
}

impl<'a> Entry<'a> {
    /// Nothing if the line is one of cells. A spreadsheet pads the value with its separators.
    fn new(line: Line<'a>) -> Option<Self> {
        let is_padding = |byte: &u8| b" \t:=,;\"".contains(byte);
        let text = &line.text[line.text.iter().position(|byte| !is_padding(byte))?..];
        let (key, rest) = text.split_at(text.iter().position(is_padding).unwrap_or(text.len()));
        let start = rest.iter().position(|byte| !is_padding(byte)).unwrap_or(0);
        let end = rest.iter().rposition(|byte| !is_padding(byte)).map_or(0, |last| last + 1);
        let is_word = |word: &[u8]| word::has_letter(word) && parse_leniently(word).is_none();
        // `null` is a wall, but `null:` is a key. A title may start with a number.
        let is_cell = (parse_leniently(key).is_some() || key == b"*")
            && !rest.starts_with(b":")
            && !rest.split(is_padding).take(TITLE_WORDS).any(is_word);
        let key = String::from_utf8_lossy(&key[..key.len().min(32)]).to_ascii_lowercase();
        (!is_cell).then(|| Self { line, key, value: &rest[start..end] })
    }

    fn has_number(&self) -> bool {
        matches!(self.value, [b'0'..=b'9' | b'-' | b'+' | b'.', ..])
    }
}

/// A raster, found but not yet read.
pub(super) struct Raster<'a> {
    text: &'a [u8],
    dialect: &'static Dialect,
    header: Vec<Entry<'a>>,
}

pub(super) fn find(text: &[u8]) -> Option<Raster<'_>> {
    let header: Vec<_> = lines(text)
        .filter(|line| line.comment().is_none() && !line.is_fence())
        .filter(|line| line.text.iter().any(|byte| !b",;\t".contains(byte)))
        .take(HEAD_LINES)
        .map_while(Entry::new)
        .collect();
    let has = |key: &str| header.iter().any(|entry| entry.key == key && entry.has_number());
    // GRASS's keys are everyday words, so it takes several to tell its header from a title.
    let dialect = if ["ncols", "nrows", "xllcorner", "xllcenter"].into_iter().any(has) {
        &ESRI
    } else if ["north", "south", "rows", "cols"].into_iter().all(has) {
        &GRASS
    } else {
        return None;
    };
    Some(Raster { text, dialect, header })
}

impl<'a> Raster<'a> {
    pub fn read(
        &self,
        options: &Options,
        notes: &mut Vec<String>,
        meter: &mut Meter,
    ) -> Result<Grid<'static>, Error> {
        self.drop_titles(notes)?;
        let (rows, cols) = (self.count(self.dialect.rows)?, self.count(self.dialect.cols)?);
        let expected = count_cells(rows, cols)?;
        let declared = self.entry(self.dialect.nodata)?;
        let nodata = Nodata::new(declared.map_or(self.dialect.default_nodata, |key| key.value));
        if let Some(entry) = declared.filter(|entry| entry.has_number() && nodata.value.is_none()) {
            return Err(entry.line.error(format!("{} is not a number", quote(entry.value))));
        }

        let last = self.header[self.header.len() - 1].line;
        let body = &self.text[last.offset..];
        let body = &body[line_len(body)..];
        // A cell takes two bytes or more, so a false header cannot claim much memory.
        let mut cells = CellBuilder::new(expected.min(body.len() / 2 + 1), options.walls(), meter)?;
        let mut missing = 0_usize;
        table::for_each_cell(body, last.number, options, notes, |field, cell| {
            let is_missing = nodata.matches(field, cell.as_ref().ok());
            missing += usize::from(is_missing);
            cells.push(if is_missing { Value::Wall } else { cell? }, meter)
        })?;

        if cells.len() != expected {
            return Err(self.header[0].line.error(format!(
                "the {} header says {rows} rows of {cols}, which is {expected} cells, but the file has {}",
                self.dialect.name,
                cells.len()
            )));
        }
        if declared.is_none() && nodata.value.is_some() && missing > 0 {
            notes.push(format!(
                "read cells of {} as walls, since that is the format's default for missing cells",
                nodata.text.escape_ascii()
            ));
        }
        cells.finish(cols, meter)
    }

    /// An unknown key with a number may say how to read the cells, so it is no title.
    fn drop_titles(&self, notes: &mut Vec<String>) -> Result<(), Error> {
        let mut has_begun = false;
        for entry in &self.header {
            if self.dialect.knows(&entry.key) {
                has_begun = true;
            } else if has_begun
                && (entry.has_number() || parse_leniently(entry.key.as_bytes()).is_some())
            {
                return Err(entry.line.error(format!(
                    "{} is neither a key of {} nor a row of numbers",
                    entry.line.quoted(),
                    self.dialect.name
                )));
            } else {
                notes.push(entry.line.dropped("title"));
            }
        }
        Ok(())
    }

    /// The one entry with any of these keys.
    fn entry(&self, keys: &[&str]) -> Result<Option<&Entry<'a>>, Error> {
        let mut found = self.header.iter().filter(|entry| keys.contains(&&*entry.key));
        match (found.next(), found.next()) {
            (_, Some(again)) => Err(again.line.error(format!("{} is given twice", again.key))),
            (entry, None) => Ok(entry),
        }
    }

    fn count(&self, key: &str) -> Result<usize, Error> {
        let Some(entry) = self.entry(&[key])? else {
            let cause = format!("the {} header has no line for {key}", self.dialect.name);
            return Err(self.header[0].line.error(cause));
        };
        match parse_leniently(entry.value) {
            Some(Value::Whole(count @ 1..)) => Ok(usize::try_from(count).unwrap_or(usize::MAX)),
            _ => Err(entry.line.error(format!(
                "{key} must be a whole number above 0, but is {}",
                quote(entry.value)
            ))),
        }
    }
}

/// How a missing cell is written.
struct Nodata<'a> {
    text: &'a [u8],
    value: Option<Value>,
}

impl<'a> Nodata<'a> {
    fn new(text: &'a [u8]) -> Self {
        // No program puts marks between thousands here, so a comma is a decimal one.
        let pointed: Vec<_> =
            text.iter().map(|&byte| if byte == b',' { b'.' } else { byte }).collect();
        Self { text, value: word::parse(&pointed).ok() }
    }

    /// Programs often print the header's value with more digits than the cells.
    #[inline(always)]
    fn matches(&self, field: &[u8], cell: Option<&Value>) -> bool {
        match (cell, self.value) {
            (Some(&cell), Some(nodata)) => {
                cell == nodata || wall::is_rounded_copy(cell.to_f64(), nodata.to_f64())
            }
            _ => field == self.text,
        }
    }
}
