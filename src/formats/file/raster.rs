//! Reads the text rasters of ESRI and GRASS: lines of a key and a value, and then the cells.
//!
//! The header gives the shape, so the ends of lines among the cells mean nothing.

use super::decimal::{is_cell, parse_leniently};
use super::lines::{Line, line_len, lines};
use super::table::notation;
use super::table::records::records;
use super::unread::Context;
use super::{wall, word};
use crate::formats::cells::CellBuilder;
use crate::formats::number::Value;
use crate::formats::scanner::quote;
use crate::grid::count_cells;
use crate::{Error, Grid};

/// The most lines of a header, with its titles.
const HEAD_LINES: usize = 64;
/// How far into a line a word is looked for that shows it to be no row of cells.
const TITLE_WORDS: usize = 8;

/// ESRI's keys come first, and GRASS's last.
const ROWS: &[&str] = &["nrows", "rows"];
const COLS: &[&str] = &["ncols", "cols"];
const NODATA: &[&str] = &["nodata_value", "nodata", "null"];
/// The keys that change no cell, such as those that place the raster on a map.
const OTHERS: &[&str] = &[
    "xllcorner",
    "yllcorner",
    "xllcenter",
    "yllcenter",
    "cellsize",
    "dx",
    "dy",
    "north",
    "south",
    "east",
    "west",
    "type",
    "multiplier",
];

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
        let text = &line.text[line.text.iter().position(|byte| !is_padding(byte)).unwrap_or(0)..];
        let (key, rest) = text.split_at(text.iter().position(is_padding).unwrap_or(text.len()));
        let start = rest.iter().position(|byte| !is_padding(byte)).unwrap_or(0);
        let end = rest.iter().rposition(|byte| !is_padding(byte)).map_or(0, |last| last + 1);
        let is_word = |word: &[u8]| word::has_letter(word) && !is_cell(word);
        // `null` is a wall, but `null:` is a key. A title may start with a number.
        let is_row = (is_cell(key) || key == b"*")
            && !rest.starts_with(b":")
            && !rest.split(is_padding).take(TITLE_WORDS).any(is_word);
        let key = String::from_utf8_lossy(&key[..key.len().min(32)]).to_ascii_lowercase();
        (!is_row).then(|| Self { line, key, value: &rest[start..end] })
    }

    fn is_known(&self) -> bool {
        [ROWS, COLS, NODATA, OTHERS].concat().contains(&&*self.key)
    }
}

/// A raster, found but not yet read.
pub(super) struct Raster<'a> {
    text: &'a [u8],
    is_esri: bool,
    header: Vec<Entry<'a>>,
}

pub(super) fn find(text: &[u8]) -> Option<Raster<'_>> {
    let filled = lines(text).filter(|line| line.comment().is_none());
    let header: Vec<_> = filled.take(HEAD_LINES).map_while(Entry::new).collect();
    let has =
        |key| header.iter().any(|entry| entry.key == key && word::starts_like_number(entry.value));
    let is_esri = ["ncols", "nrows", "xllcorner", "xllcenter"].into_iter().any(has);
    // GRASS's keys are everyday words, so it takes several to tell its header from a title.
    let is_grass = ["north", "south", "rows", "cols"].into_iter().all(has);
    (is_esri || is_grass).then_some(Raster { text, is_esri, header })
}

impl<'a> Raster<'a> {
    pub fn read(&self, context: &mut Context) -> Result<Grid<'static>, Error> {
        let Context { options, meter, .. } = context;
        let name = if self.is_esri { "ESRI ASCII" } else { "GRASS ASCII" };
        // Among the keys, an unknown one with a number may say how to read the cells.
        let mut unknown = self
            .header
            .iter()
            .skip_while(|entry| !entry.is_known())
            .filter(|entry| !entry.is_known());
        let has_number = |entry: &&Entry| {
            word::starts_like_number(entry.value) || word::starts_like_number(entry.line.text)
        };
        if let Some(Entry { line, .. }) = unknown.find(has_number) {
            return Err(line.error(format!(
                "{} is neither a key of {name} nor a row of numbers",
                line.quoted()
            )));
        }
        let rows = self.count(ROWS)?;
        let cols = self.count(COLS)?;
        let expected = count_cells(rows, cols)?;
        let declared = self.entry(NODATA)?;
        let spelling =
            declared.map_or(if self.is_esri { &b"-9999"[..] } else { b"*" }, |entry| entry.value);
        // No program puts marks between thousands here, so a comma is a decimal one.
        let nodata =
            word::parse(String::from_utf8_lossy(spelling).replace(',', ".").as_bytes()).ok();
        if let Some(entry) = declared.filter(has_number).filter(|_| nodata.is_none()) {
            return Err(entry.line.error(format!("{} is not a number", quote(entry.value))));
        }

        let last = self.header[self.header.len() - 1].line;
        let body = &self.text[last.offset..];
        let body = &body[line_len(body)..];
        // A cell takes two bytes or more, so a false header cannot claim much memory.
        let mut cells = CellBuilder::new(expected.min(body.len() / 2 + 1), options.walls(), meter)?;
        let separator = notation::separator(body, options);
        let lines = || records(self.text, separator).filter(|row| row.line > last.number);
        let decimal =
            options.decimal.map_or_else(|| notation::decimal(body, lines(), &|_| true), Ok)?;
        for line in lines() {
            for (column, field) in line.fields().take(line.width()).enumerate() {
                let cell = match (decimal.parse(field), nodata) {
                    // Programs often print the header's value with more digits than the cells.
                    (Ok(cell), Some(nodata)) if is_copy(cell, nodata) => Value::Wall,
                    _ if field == spelling => Value::Wall,
                    (Ok(cell), _) => cell,
                    (Err(fault), _) => {
                        Err(line.error(column, format!("{} {fault}", quote(field))))?
                    }
                };
                cells.push(cell, meter)?;
            }
        }
        if cells.len() != expected {
            return Err(self.header[0].line.error(format!(
                "the {name} header says {rows} rows of {cols}, which is {expected} cells, but the file has {}",
                cells.len()
            )));
        }
        cells.finish(cols, meter)
    }

    /// The one entry with any of these keys.
    fn entry(&self, keys: &[&str]) -> Result<Option<&Entry<'a>>, Error> {
        let mut found = self.header.iter().filter(|entry| keys.contains(&&*entry.key));
        match (found.next(), found.next()) {
            (_, Some(again)) => Err(again.line.error(format!("{} is given twice", again.key))),
            (entry, None) => Ok(entry),
        }
    }

    fn count(&self, keys: &[&str]) -> Result<usize, Error> {
        let Some(Entry { line, key, value }) = self.entry(keys)? else {
            return Err(self.header[0]
                .line
                .error(format!("the header has no line for {}", keys[0])));
        };
        match parse_leniently(value) {
            Some(Value::Whole(count @ 1..)) => Ok(usize::try_from(count).unwrap_or(usize::MAX)),
            _ => Err(line
                .error(format!("{key} must be a whole number above 0, but is {}", quote(value)))),
        }
    }
}

fn is_copy(cell: Value, nodata: Value) -> bool {
    cell == nodata || wall::is_rounded_copy(cell.to_f64(), nodata.to_f64())
}
