//! What the fuzz targets under `tests/fuzz` assert. `cargo test` runs the same on seeded input.

use prost::Message;

use crate::checkpoint::Meter;
use crate::formats::{file, text};
use crate::proto::job_result::Outcome;
use crate::wire::{self, BatchScan, CallError, Cells, JobError, next_job};
use crate::{Checkpoint, Grid, Stopped, proto};

const LONGEST_MESSAGE: usize = 500;

/// Keeps each input quick and small, as the server's limits would.
struct Quota {
    checks_left: usize,
}

impl Checkpoint for Quota {
    fn check(&mut self) -> Result<(), Stopped> {
        self.checks_left = self.checks_left.checked_sub(1).ok_or(Stopped)?;
        Ok(())
    }

    fn reserve(&mut self, total_bytes: usize) -> Result<(), Stopped> {
        if total_bytes < 64 << 20 { Ok(()) } else { Err(Stopped) }
    }
}

fn metered<T>(work: impl FnOnce(&mut Meter) -> T) -> T {
    work(&mut Meter::new(&mut Quota { checks_left: 2000 }))
}

fn assert_fit_to_show(error: impl ToString) {
    let message = error.to_string();
    assert!(message.len() < LONGEST_MESSAGE && !message.contains(char::is_control), "{message:?}");
}

fn cells(grid: &Grid) -> Vec<Vec<Option<f64>>> {
    (0..grid.rows()).map(|row| (0..grid.cols()).map(|col| grid.get(row, col)).collect()).collect()
}

/// Text is refused with a fit message, or reads the same when written out and read again.
pub fn text(bytes: &[u8]) {
    let grid = match metered(|meter| text::parse(bytes, None, meter)) {
        Ok(grid) => grid,
        Err(error) => return assert_fit_to_show(error),
    };
    let word = |cell: &Option<f64>| cell.map_or("x".into(), |cell| format!("{cell:e}"));
    let line = |row: &Vec<_>| row.iter().map(word).collect::<Vec<_>>().join(" ") + "\n";
    let written: String = cells(&grid).iter().map(line).collect();
    assert_eq!(cells(&Grid::parse(&written).unwrap()), cells(&grid));
}

/// Reads every grid of a file, one after another.
pub(crate) fn read_all(
    bytes: &[u8],
    options: &file::Options,
) -> Vec<Result<file::Reading, file::FileError>> {
    struct All(Vec<file::Unread>);
    impl file::Parts for All {
        fn wants_next(&self) -> bool {
            true
        }

        fn push(&mut self, _: &str, unread: Option<file::Unread>) {
            self.0.extend(unread);
        }
    }
    let mut parts = All(Vec::new());
    file::split(Ok(file::OpenInput::Pipe(Box::new(bytes))), options, &mut parts);
    parts.0.into_iter().map(|unread| unread.read(options)).collect()
}

/// Any file, under the flags that its first two bytes pick, is read or refused with a fit message.
pub fn file(bytes: &[u8]) {
    let Some((&flags, bytes)) = bytes.split_first_chunk() else { return };
    let flags = u16::from_le_bytes(flags);
    let choice = |shift: u8| [None, None, Some(true), Some(false)][usize::from(flags >> shift & 3)];
    let limit = file::Limit { bytes: 16 << 20, what: "of this test" };
    let options = file::Options {
        header: choice(0),
        index: choice(2),
        digits: choice(8),
        judge: flags & 16 != 0,
        wall: file::parse_wall("-1").ok().filter(|_| flags & 32 != 0),
        channel: (flags & 64 != 0).then_some(file::Channel::Luma),
        decimal: (flags & 128 != 0).then_some(file::Decimal::Comma),
        skip_rows: usize::from(flags >> 10 & 3),
        columns: ["1-", "0,2-3"]
            .get(usize::from(flags >> 12 & 7) ^ 7)
            .and_then(|list| list.parse().ok()),
        keeps_nan: flags >> 15 != 0,
        limits: file::ReadLimits { memory: limit, job: limit },
    };
    for reading in read_all(bytes, &options) {
        match reading {
            Ok(reading) => reading.notes.iter().for_each(assert_fit_to_show),
            Err(file::FileError::Panic) => panic!("a reader panicked"),
            Err(error) => assert_fit_to_show(error),
        }
    }
}

/// The generated decoder is stricter in two ways: it counts the messages around a group towards
/// its depth, and it checks the UTF-8 of a text that a later one replaces.
fn is_stricter(error: &prost::DecodeError) -> bool {
    ["recursion limit", "Grid.text"].iter().any(|cause| error.to_string().contains(cause))
}

/// A batch splits into the jobs and options that the generated decoder finds, or both refuse it.
pub fn batch(bytes: &[u8]) {
    let generated = proto::Batch::decode(bytes);
    let scan = match metered(|meter| BatchScan::of(bytes, usize::MAX, meter)) {
        Ok(scan) => scan,
        Err(CallError::Stopped) => return,
        Err(error) => {
            assert!(generated.is_err() || error.to_string().contains("in a row"), "{error}");
            return assert_fit_to_show(error);
        }
    };
    let ranges = std::iter::successors(next_job(bytes, 0), |job| next_job(bytes, job.end));
    let jobs: Vec<_> = ranges.map(|range| proto::Job::decode(&bytes[range])).collect();
    assert_eq!(jobs.len(), scan.jobs);
    match (jobs.into_iter().collect(), generated) {
        // As bytes, since NaN is not equal to itself.
        (Ok(jobs), Ok(generated)) => {
            assert_eq!(
                proto::Batch { jobs, ..scan.options }.encode_to_vec(),
                generated.encode_to_vec()
            );
        }
        (Ok(_), Err(error)) => assert!(is_stricter(&error), "{error}"),
        (Err(_), generated) => assert!(generated.is_err()),
    }
}

/// A job gets the answer or the error that it gets when the generated decoder reads all of it,
/// however oddly it was encoded.
pub fn job(bytes: &[u8]) {
    let walked = solve(bytes);
    if let Err(error) = &walked {
        assert_fit_to_show(error);
    }
    let message = match proto::Job::decode(bytes) {
        Ok(message) => message,
        Err(error) => return assert!(walked.is_err() || is_stricter(&error), "{error}"),
    };
    let generated = metered(|meter| wire::solve(&message, Cells::InMessage, meter));
    // Reading the cells costs the two differently, so they need not run out together.
    let stopped = Err(Stopped.into());
    if walked != stopped && generated != stopped {
        assert_eq!(format!("{walked:?}"), format!("{generated:?}"));
    }
}

pub(crate) fn solve(bytes: &[u8]) -> Result<Outcome, JobError> {
    let mut job = proto::Job::default();
    metered(|meter| wire::decode_job(&mut job, bytes, meter))?;
    metered(|meter| wire::solve(&job, Cells::Encoded(bytes), meter))
}
