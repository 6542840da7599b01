//! Reads jobs in proto3 JSON, one at a time, however long the input is.

mod document;
mod jobs;
mod lines;
mod message;

use std::fs::File;
use std::io::{self, BufRead, Read};

use self::jobs::JobSink;
use super::feed::Feed;
use super::input::{Input, Inputs, buffered_text};
use crate::formats::file::{OpenInput, Value};

/// How much of a piped `Batch` is kept in memory. The rest goes to a temporary file.
const SPOOL_BYTES: usize = 8 << 20;
const MAX_OPENING_BYTES: usize = 4096;

/// `--wall` as the float that a job carries. A rounded whole number would wall other cells.
pub(super) fn exact_wall(wall: Value) -> Result<f64, String> {
    let float = wall.to_f64();
    let is_rounded = match wall {
        Value::Whole(whole) => float as i128 != i128::from(whole),
        // Just below the integers, it rounds to the least of them.
        Value::Huge(_) => float == i64::MIN as f64,
        _ => false,
    };
    if is_rounded {
        return Err(format!(
            "a job's wall is a 64-bit float, so this --wall would be rounded to {float:.0}; write those cells as x in the grid's text"
        ));
    }
    Ok(float)
}

/// Submits the jobs of each input. `wall` is for those whose grid names none.
pub(super) fn submit(inputs: &Inputs, wall: Option<f64>, feed: &mut Feed) {
    for input in inputs.iter() {
        let name = input.name();
        if let Err(error) = read(&input, &mut JobSink { name: &name, wall, feed }) {
            feed.reject(&name, error);
        }
    }
}

fn read(input: &Input, jobs: &mut JobSink) -> io::Result<()> {
    match input.open()? {
        OpenInput::File(file) => read_text(&mut &file, Some(&file), jobs),
        OpenInput::Pipe(mut pipe) => read_text(&mut pipe, None, jobs),
    }
}

/// A `Batch` is read twice: from `file`, if `text` is one, and otherwise from a copy.
fn read_text(text: &mut dyn Read, file: Option<&File>, jobs: &mut JobSink) -> io::Result<()> {
    let mut reader = buffered_text(text);
    let (opening, is_document) = read_opening(&mut reader)?;
    let mut reader = opening.chain(reader);
    if !is_document {
        return lines::read(&mut reader, jobs);
    }
    if let Some(file) = file {
        return document::read(file, jobs);
    }
    let mut copy = tempfile::spooled_tempfile(SPOOL_BYTES);
    io::copy(&mut reader, &mut copy)?;
    document::read(copy, jobs)
}

/// Reads just enough to tell a `Batch`, or its array of jobs, from a `Job`. They share no field.
fn read_opening(reader: impl BufRead) -> io::Result<(Vec<u8>, bool)> {
    let mut opening = Vec::new();
    let mut compact = Vec::new();
    for byte in reader.bytes().take(MAX_OPENING_BYTES) {
        let byte = byte?;
        opening.push(byte);
        compact.extend(Some(byte).filter(|byte| !byte.is_ascii_whitespace()));
        match &compact[..] {
            [b'[', b'{' | b']'] => return Ok((opening, true)),
            [b'{', b'"', key @ .., b'"'] if message::has_field("Batch", key) => {
                return Ok((opening, true));
            }
            [b'{', b'"', .., b'"'] => break,
            [] | [b'[' | b'{'] | [b'{', b'"', ..] => {}
            _ => break,
        }
    }
    Ok((opening, false))
}
