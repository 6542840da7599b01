//! Reads one job a line, or jobs that are pretty-printed one after another, as `jq` writes them.

use std::io::{self, BufRead, Read};

use super::jobs::JobSink;

pub(super) fn read(reader: &mut dyn BufRead, jobs: &mut JobSink) -> io::Result<()> {
    let longest = jobs.longest();
    // Appends a line, or as much of it as shows that the job is too long.
    let read_line = |reader: &mut dyn BufRead, json: &mut Vec<u8>| {
        let start = json.len();
        reader.take((longest.bytes + 1).saturating_sub(start) as u64).read_until(b'\n', json)?;
        if json.len() > longest.bytes && !json[start..].ends_with(b"\n") {
            // This is not text, so its line may never end.
            if json[start..].contains(&0) {
                return Err(longest.exceeded_by("a line"));
            }
            reader.skip_until(b'\n')?;
        }
        Ok(())
    };
    let mut line = 0;
    while !reader.fill_buf()?.is_empty() {
        let mut json = Vec::new();
        read_line(reader, &mut json)?;
        line += 1;
        let first_line = line;
        if json.trim_ascii_end() == b"{" {
            // The fields are indented. A line that is not belongs to the next job, or closes this one.
            while let Some(&start @ (b' ' | b'\t' | b'\r' | b'\n' | b'"' | b'}')) =
                reader.fill_buf()?.first()
            {
                read_line(reader, &mut json)?;
                line += 1;
                if start == b'}' {
                    break;
                }
            }
        }
        if json.len() > longest.bytes || !json.trim_ascii().is_empty() {
            jobs.submit(json, first_line);
        }
    }
    Ok(())
}
