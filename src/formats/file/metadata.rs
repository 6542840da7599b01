//! Finds lines that are about the cells, and so must be neither dropped nor read as a row.

use super::lines::{Line, lines, lines_from_end};
use super::{wall, word};
use crate::{Error, Grid};

/// How far into a file, and into a line, metadata is looked for.
const HEAD_LINES: usize = 200;
const LINE_BYTES: usize = 200;

/// How far a printed total may be from the sum of the printed cells, as a part of it.
const ROUNDING: f64 = 1e-4;

/// What GDAL, NetCDF and people call the value of a missing cell. `_` also stands for a space.
const MISSING_VALUE_KEYS: [&str; 7] =
    ["nodata", "no_data", "no-data", "missing_value", "fill_value", "fillvalue", "null:"];

/// NetCDF's and GRASS's keys for packed cells, each with the value that changes nothing.
const SCALING_KEYS: [(&str, f64); 3] =
    [("scale_factor", 1.0), ("add_offset", 0.0), ("multiplier:", 1.0)];

/// Refuses cells that are to be multiplied or shifted. They were rounded to be stored so.
pub(super) fn refuse_scaling(text: &[u8]) -> Result<(), Error> {
    let is_scale_line = |line: &Line| {
        // `5 *` is a row of a GRASS raster, where `*` is a missing cell.
        let factor = line.text.strip_suffix(b"*").map(<[u8]>::trim_ascii);
        factor.is_some_and(|factor| {
            factor.starts_with(b"1.0") && factor.contains(&b'e') && word::parse(factor).is_ok()
        })
    };
    if let Some(line) = lines(text).take(HEAD_LINES).find(is_scale_line) {
        return Err(line.error(format!(
            "{} is MATLAB's scale factor, over cells that it has rounded; save the grid with writematrix, or print it after \"format long g\"",
            line.quoted()
        )));
    }
    for (line, words) in worded_lines(text) {
        let scales = |&(key, neutral): &(&str, f64)| {
            let value = words.split_once(key).and_then(|(_, after_key)| only_number(after_key));
            value.is_some_and(|value| value != neutral)
        };
        if SCALING_KEYS.iter().any(scales) {
            return Err(line.error(format!(
                "{} says that the cells are scaled; apply it to them, and remove this line",
                line.quoted()
            )));
        }
    }
    Ok(())
}

/// Refuses a grid that holds, as a number, the value that its file gives to missing cells.
pub(super) fn check_missing_value(text: &[u8], grid: &Grid) -> Result<(), Error> {
    for (line, words) in worded_lines(text) {
        let words = words.replace(' ', "_");
        let mut declared =
            MISSING_VALUE_KEYS.iter().filter_map(|key| first_number(words.split_once(key)?.1));
        declared.try_for_each(|missing| refuse_cells_of(missing, line, grid))?;
    }
    Ok(())
}

fn refuse_cells_of(missing: f64, line: Line, grid: &Grid) -> Result<(), Error> {
    let is_missing = |&cell: &f64| cell == missing || wall::is_rounded_copy(cell, missing);
    grid.cells::<f64>().flatten().find(is_missing).map_or(Ok(()), |cell| {
        let cell = format!("{cell:?}");
        Err(line.error(format!(
            "{} says that some cells are missing; pass --wall={} to make them walls",
            line.quoted(),
            cell.trim_end_matches(".0")
        )))
    })
}

/// Refuses a table whose last row has a label, and the sums of the rows above it.
pub(super) fn refuse_totals(text: &[u8], grid: &Grid) -> Result<(), Error> {
    let last = lines_from_end(text).next().unwrap_or_default();
    let label = last.split(|byte| b" \t,;|\"".contains(byte)).find(|word| !word.is_empty());
    let rows = grid.rows() - 1;
    let is_sum = |col| {
        let sum: Option<f64> = (0..rows).map(|row| grid.get::<f64>(row, col)).sum();
        sum.zip(grid.get::<f64>(rows, col)).is_some_and(|(sum, total)| {
            total != 0.0 && (sum - total).abs() <= ROUNDING * total.abs()
        })
    };
    if rows < 2 || !label.is_some_and(word::is_label) || !(0..grid.cols()).all(is_sum) {
        return Ok(());
    }
    let advice = "may be the totals of the rows above; remove it, or pass --index to keep it";
    let line = lines(text).filter(|line| line.text == last).last();
    line.map_or(Ok(()), |line| Err(line.error(format!("{} {advice}", line.quoted()))))
}

/// Refuses rows that are switched off by one of MATLAB's block comments, since they look like any other.
pub(super) fn refuse_block_comments(text: &[u8]) -> Result<(), Error> {
    if memchr::memmem::find(text, b"%{").is_none() {
        return Ok(());
    }
    let mut is_within = false;
    for line in lines(text) {
        is_within = line.text == b"%{" || (is_within && line.text != b"%}");
        if is_within && starts_like_row(&line) {
            return Err(
                line.error("this row is within a block comment; remove it, or begin it with %")
            );
        }
    }
    Ok(())
}

fn starts_like_row(line: &Line) -> bool {
    matches!(line.text, [b'0'..=b'9' | b'-' | b'+' | b'.', ..])
}

/// The first lines that do not start with a number, and their words.
fn worded_lines(text: &[u8]) -> impl Iterator<Item = (Line<'_>, String)> {
    lines(text)
        .take(HEAD_LINES)
        .filter(|line| !starts_like_row(line))
        .map(|line| (line, lowercase(&line)))
}

/// The start of a line, without the mark of a comment.
fn lowercase(line: &Line) -> String {
    let text = line.comment().unwrap_or(line.text);
    String::from_utf8_lossy(&text[..text.len().min(LINE_BYTES)])
        .to_ascii_lowercase()
        .replace(" :", ":")
}

fn values(after_key: &str) -> impl Iterator<Item = &str> {
    let is_filler = |word: &str| ["", "s", "value", "values", "is", "are"].contains(&word);
    after_key
        .split(|character: char| character.is_whitespace() || "_:=,;\"'()".contains(character))
        .filter(move |word| !is_filler(word))
}

fn first_number(after_key: &str) -> Option<f64> {
    number(values(after_key).next()?)
}

/// ncdump writes the type after a number, as in `-9999.f` or `-9999s`.
fn number(word: &str) -> Option<f64> {
    word.trim_end_matches(['b', 'f', 'l', 's', 'u']).parse().ok()
}

/// A key with several numbers after it is the label of a row.
fn only_number(after_key: &str) -> Option<f64> {
    first_number(after_key).filter(|_| values(after_key).nth(1).and_then(number).is_none())
}
