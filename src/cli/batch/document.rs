//! Reads one `Batch`. Its options may follow its jobs, so it is read twice, and never held whole.

use std::io::{self, BufRead, Read, Seek};

use super::jobs::JobSink;
use super::message;
use crate::cli::input::buffered_text;
use crate::formats::file::Limit;
use crate::proto::Batch;

/// Broken JSON submits no job at all, since its options are in doubt.
pub(super) fn read(mut file: impl Read + Seek, jobs: &mut JobSink) -> io::Result<()> {
    let longest = jobs.longest();
    let mut check = |json: Vec<u8>, line| match message::check_syntax(&json) {
        Err(fault) if json.len() <= longest.bytes => {
            Err(io::Error::other(fault.describe(&json, line)))
        }
        _ => Ok(()),
    };
    let mut outline = split(&mut file, longest, &mut check)?;
    if outline.trim_ascii_start().starts_with(b"[") {
        outline = [b"{\"jobs\":", &outline[..], b"}"].concat();
    }
    let Batch { max_concurrency, stop_on_error, .. } = message::read("Batch", &outline)
        .map_err(|fault| io::Error::other(format!("in the batch's options: {}", fault.cause)))?;
    jobs.feed.set_options(max_concurrency, stop_on_error);
    let submitted = split(&mut file, longest, &mut |json, line| {
        jobs.submit(json, line);
        Ok(())
    });
    jobs.feed.set_options(0, false);
    submitted.map(drop)
}

/// Hands each item of its list to `on_job` with its first line, and returns the text without them.
/// A parser would have to hold a job of any length, so this follows only strings and brackets.
fn split(
    file: &mut (impl Read + Seek),
    longest: Limit,
    on_job: &mut dyn FnMut(Vec<u8>, usize) -> io::Result<()>,
) -> io::Result<Vec<u8>> {
    file.rewind()?;
    let mut text = buffered_text(file);
    let mut outline = Vec::new();
    let mut job = Vec::new();
    let mut job_line = 1;
    let mut line = 1;
    // The brackets that are open, from that of the list on.
    let mut depth = 0_usize;
    let mut strings = Strings::default();
    while let chunk @ [_, ..] = text.fill_buf()? {
        let mut rest = chunk;
        while let [byte, after @ ..] = rest {
            let byte = *byte;
            rest = after;
            line += usize::from(byte == b'\n');
            match (strings.contain(byte), byte, depth) {
                (false, b',' | b']', 1) => {
                    if byte == b',' || !job.is_empty() {
                        on_job(std::mem::take(&mut job), job_line)?;
                    }
                    depth = usize::from(byte == b',');
                }
                (false, b'[', 0) => {
                    outline.extend(b"[]");
                    depth = 1;
                }
                (_, _, 0) if outline.len() < longest.bytes => outline.push(byte),
                (_, _, 0) => return Err(longest.exceeded_by("the text around the jobs")),
                (false, _, 1) if job.is_empty() && byte.is_ascii_whitespace() => {}
                (is_quoted, ..) => {
                    job_line = if job.is_empty() { line } else { job_line };
                    job.extend((job.len() <= longest.bytes).then_some(byte));
                    match byte {
                        b'[' | b'{' if !is_quoted => depth += 1,
                        b']' | b'}' if !is_quoted => depth = (depth - 1).max(1),
                        // Nearly all of a large job is copied here, in one piece.
                        b'0'..=b'9' | b'A'..=b'Z' if depth > 1 => {
                            let plain = &rest[..plain_len(rest)];
                            rest = &rest[plain.len()..];
                            job.extend(if job.len() <= longest.bytes { plain } else { &[] });
                        }
                        _ => {}
                    }
                }
            }
        }
        let len = chunk.len();
        text.consume(len);
    }
    match depth {
        0 => Ok(outline),
        _ => Err(io::Error::other(format!("line {line}: the text ends within the list of jobs"))),
    }
}

/// The bytes before the next that may open or close something, or end a line.
fn plain_len(text: &[u8]) -> usize {
    let is_mark = |byte: &u8| matches!(byte, b'"' | b'\\' | b'[' | b']' | b'{' | b'}' | b'\n');
    text.iter().position(is_mark).unwrap_or(text.len())
}

#[derive(Default)]
struct Strings {
    is_open: bool,
    is_escaped: bool,
}

impl Strings {
    /// Takes the text's next byte, and returns whether a string is open after it.
    fn contain(&mut self, byte: u8) -> bool {
        self.is_open ^= byte == b'"' && !self.is_escaped;
        self.is_escaped = self.is_open && byte == b'\\' && !self.is_escaped;
        self.is_open
    }
}
