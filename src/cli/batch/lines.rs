//! Reads one job a line, or jobs that are pretty-printed one after another, as `jq` writes them.

use std::io::{self, BufRead};

use super::jobs::JobSink;

pub(super) fn read(mut reader: impl BufRead, jobs: &mut JobSink) -> io::Result<()> {
    let (mut json, mut line) = (Vec::new(), 0);
    loop {
        json.clear();
        if reader.read_until(b'\n', &mut json)? == 0 {
            return Ok(());
        }
        line += 1;
        let first_line = line;
        if json.trim_ascii_end() == b"{" {
            // The fields are indented. A line that is not belongs to the next job, or closes this one.
            while let Some(&start @ (b' ' | b'\t' | b'\r' | b'\n' | b'"' | b'}')) =
                reader.fill_buf()?.first()
            {
                reader.read_until(b'\n', &mut json)?;
                line += 1;
                if start == b'}' {
                    break;
                }
            }
        }
        if !json.trim_ascii().is_empty() {
            jobs.submit(json.trim_ascii_end(), first_line);
        }
    }
}
