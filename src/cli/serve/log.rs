//! The log on stderr. A thread of its own writes it, so a reader that stalls stops nothing.

use std::io::{self, BufWriter, IsTerminal, Stderr, Write};
use std::time::Duration;

use tracing_appender::non_blocking::{ErrorCounter, NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

/// A few megabytes. Lines past these are dropped.
const MOST_WAITING_LINES: usize = 8192;
/// The writer pauses for this long after each write, so that busy calls do not wake it line by line.
const PAUSE: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum LogFormat {
    Text,
    Json,
}

/// The guard is for [`finish`].
pub(super) fn start(format: LogFormat) -> (WorkerGuard, ErrorCounter) {
    let (writer, guard) = NonBlockingBuilder::default()
        .lossy(true)
        .buffered_lines_limit(MOST_WAITING_LINES)
        .thread_name("gridpath-log")
        .finish(Batching(BufWriter::new(io::stderr())));
    let dropped = writer.error_counter();
    let filter = std::env::var("RUST_LOG").ok().filter(|text| !text.is_empty());
    let filter = filter.and_then(|text| text.parse().ok());
    let filter = filter.unwrap_or_else(|| Targets::new().with_default(LevelFilter::INFO));
    let log = tracing_subscriber::fmt::layer()
        .with_writer(writer)
        .with_target(false)
        .log_internal_errors(false);
    let has_colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let log = match format {
        LogFormat::Text => log.with_ansi(has_colour).boxed(),
        LogFormat::Json => log.json().flatten_event(true).boxed(),
    };
    tracing_subscriber::registry().with(log).with(filter).init();
    // The default hook would put lines into the log that are not in its format.
    std::panic::set_hook(Box::new(|panic| tracing::error!(cause = ?panic.to_string(), "panic")));
    (guard, dropped)
}

/// Writes the waiting lines, for up to a second.
pub(super) fn finish(guard: WorkerGuard) {
    // If the queue is full, dropping the guard complains on stdout, which may have stalled too.
    let (done, is_done) = std::sync::mpsc::sync_channel::<()>(0);
    if std::thread::Builder::new().spawn(move || drop((guard, done))).is_ok() {
        let _ = is_done.recv_timeout(Duration::from_secs(1));
    }
}

struct Batching(BufWriter<Stderr>);

impl Write for Batching {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    /// If stderr is closed, there is nobody to tell.
    fn flush(&mut self) -> io::Result<()> {
        let _ = self.0.flush();
        std::thread::sleep(PAUSE);
        Ok(())
    }
}
