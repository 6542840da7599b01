//! Reads one `Batch`. Its options may follow its jobs, so it is read twice, and never held whole.

use std::cell::Cell;
use std::fmt;
use std::io::{self, BufReader, Read, Seek, SeekFrom};

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::jobs::JobSink;
use super::json::{self, describe};
use crate::client::Options;
use crate::proto::Batch;

const FIELDS: &[&str] =
    &["jobs", "maxConcurrency", "max_concurrency", "stopOnError", "stop_on_error"];

pub(super) fn is_batch_field(name: &[u8]) -> bool {
    FIELDS.iter().any(|field| field.as_bytes() == name)
}

/// Broken JSON submits no job at all, since its options are in doubt.
pub(super) fn read(mut file: impl Read + Seek, jobs: &mut JobSink) -> io::Result<()> {
    let start = file.stream_position()?;
    let Batch { max_concurrency, stop_on_error, .. } = scan(&mut file, &mut |_, _| {})?;
    file.seek(SeekFrom::Start(start))?;
    let JobSink { name, wall, .. } = *jobs;
    jobs.feed.with_options(
        Options { max_concurrency, stop_on_error, ..Options::default() },
        |feed| {
            let mut jobs = JobSink { name, wall, feed };
            scan(file, &mut |json, line| jobs.submit(json, line)).map(drop)
        },
    )
}

/// Hands each job to `on_job` with its first line, and returns the rest of the batch.
fn scan(file: impl Read, on_job: &mut dyn FnMut(&[u8], usize)) -> io::Result<Batch> {
    let line = Cell::new(1);
    let mut json = serde_json::Deserializer::from_reader(LineCounter {
        reader: BufReader::new(file),
        line: &line,
    });
    let batch = json
        .deserialize_any(&mut Scan { line: &line, on_job })
        .and_then(|batch| json.end().map(|()| batch));
    batch.map_err(
        |error| if error.is_io() { error.into() } else { io::Error::other(describe(&error, 1)) },
    )
}

/// serde_json reads a byte at a time, so this knows which line it is on.
struct LineCounter<'a, R> {
    reader: R,
    line: &'a Cell<usize>,
}

impl<R: Read> Read for LineCounter<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.reader.read(buffer)?;
        self.line.update(|line| line + line_ends(&buffer[..len]));
        Ok(len)
    }
}

fn line_ends(text: &[u8]) -> usize {
    text.iter().filter(|&&byte| byte == b'\n').count()
}

struct Scan<'a> {
    line: &'a Cell<usize>,
    on_job: &'a mut dyn FnMut(&[u8], usize),
}

impl<'de> Visitor<'de> for &mut Scan<'_> {
    type Value = Batch;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an array of jobs")
    }

    /// In proto3 JSON, `null` is a field that is not set.
    fn visit_none<E: Error>(self) -> Result<Batch, E> {
        Ok(Batch::default())
    }

    fn visit_some<D: Deserializer<'de>>(self, jobs: D) -> Result<Batch, D::Error> {
        jobs.deserialize_seq(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Batch, A::Error> {
        let mut options = serde_json::Map::new();
        while let Some(name) = fields.next_key::<String>()? {
            if name == "jobs" {
                fields.next_value_seed(&mut *self)?;
            } else if is_batch_field(name.as_bytes()) {
                options.insert(name, fields.next_value()?);
            } else {
                return Err(A::Error::unknown_field(&name, FIELDS));
            }
        }
        json::parse("Batch", serde_json::Value::from(options).to_string().as_bytes()).map_err(
            |error| {
                A::Error::custom(format_args!("in the batch's options: {}", json::cause(&error)))
            },
        )
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut jobs: A) -> Result<Batch, A::Error> {
        while let Some(job) = jobs.next_element::<Box<RawValue>>()? {
            let json = job.get().as_bytes();
            (self.on_job)(json, self.line.get() - line_ends(json));
        }
        Ok(Batch::default())
    }
}

impl<'de> DeserializeSeed<'de> for &mut Scan<'_> {
    type Value = Batch;

    fn deserialize<D: Deserializer<'de>>(self, jobs: D) -> Result<Batch, D::Error> {
        jobs.deserialize_option(self)
    }
}
