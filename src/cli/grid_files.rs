//! Makes one job of each grid in the files.
//!
//! This thread finds the grids, a pool reads them side by side, and a third thread submits them in
//! order. A grid takes its memory from a fixed allowance before it is read.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread;

use futures_util::future::Either;
use tokio::runtime::{Builder, Handle};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::JoinHandle;

use super::feed::{Feed, FileGrid};
use super::input::{Input, Inputs};
use super::output::Kept;
use super::recipe::Recipe;
use crate::formats::file::{self, FileError, Parts, Reading, Unread};
use crate::proto::Job;

/// Each grid that waits to be read may hold its file open, and `ulimit -n` may be as low as 64.
const MOST_PENDING: usize = 24;
/// Handing less than this to the pool takes longer than reading it.
const LEAST_POOLED_BYTES: usize = 16 << 10;
/// The allowance is counted in these, since permits are taken by the `u32`.
const PERMIT_BYTES: usize = 1024;

type ReadResult = Result<Reading, FileError>;

struct Pending {
    id: String,
    file: Option<PathBuf>,
    /// Its reading and its memory, unless its answer is kept.
    grid: Option<(Either<ReadResult, JoinHandle<ReadResult>>, OwnedSemaphorePermit)>,
}

pub(super) fn submit(inputs: &Inputs, recipe: &Recipe, options: file::Options, feed: &mut Feed) {
    let options = Arc::new(file::Options { limits: feed.endpoint.limits, ..options });
    let pool = Builder::new_current_thread().max_blocking_threads(feed.endpoint.threads).build();
    let pool = pool.expect("a runtime without drivers asks nothing of the system");
    // The other half is left for solving.
    let permits = (options.limits.memory.bytes / 2 / PERMIT_BYTES).clamp(1, u32::MAX as usize >> 3);
    let (sender, pending) = sync_channel::<Pending>(MOST_PENDING);
    let mut finder = Finder {
        options: options.clone(),
        pool: pool.handle().clone(),
        allowance: Arc::new(Semaphore::new(permits)),
        permits,
        kept: feed.kept.clone(),
        sender,
        input: Input::Stdin,
        index: 0,
    };
    thread::scope(|scope| {
        scope.spawn(|| {
            for Pending { id, file, grid } in pending {
                let Some((reading, mut permit)) = grid else {
                    feed.skip(&id);
                    continue;
                };
                let read = match reading {
                    Either::Left(read) => read,
                    Either::Right(task) => pool.block_on(task).unwrap_or(Err(FileError::Panic)),
                };
                let Reading { grid, notes } = match read {
                    Ok(reading) => reading,
                    Err(error) => {
                        feed.reject(&id, error);
                        continue;
                    }
                };
                // What reading took beyond the grid is free again.
                let kept = grid.bytes().div_ceil(PERMIT_BYTES);
                drop(permit.split(permit.num_permits().saturating_sub(kept)));
                notes.iter().for_each(|note| feed.invocation.console.note_reading(&id, note));
                let grid = if feed.invocation.args.transpose { grid.transposed() } else { grid };
                match recipe.problem(&grid, file.as_deref()) {
                    Ok((problem, transcript)) => {
                        let job = Job { id, problem: Some(problem), ..Job::default() };
                        feed.submit(job, Some(FileGrid { grid, permit, transcript }));
                    }
                    Err(cause) => feed.reject(&id, cause),
                }
            }
        });
        for input in inputs.iter() {
            let source = input.open();
            finder.input = input;
            if inputs.is_corpus {
                let mut only = OnlyGrid { is_wanted: finder.wants_next(), grid: None, count: 0 };
                file::split(source, &options, &mut only);
                finder.push("", only.into_grid());
            } else {
                file::split(source, &options, &mut finder);
            }
        }
        drop(finder);
    });
}

/// Numbers the grids of the inputs, and starts to read those whose answer is not kept.
struct Finder {
    options: Arc<file::Options>,
    pool: Handle,
    allowance: Arc<Semaphore>,
    /// All that the allowance has. A grid that needs more takes these, and is read alone.
    permits: usize,
    kept: Arc<Kept>,
    sender: SyncSender<Pending>,
    input: Input,
    index: u64,
}

impl Parts for Finder {
    fn wants_next(&self) -> bool {
        !self.kept.contains(self.index)
    }

    fn push(&mut self, part: &str, unread: Option<Unread>) {
        let grid = unread.filter(|_| self.wants_next()).map(|unread| {
            let permits = unread.bytes().div_ceil(PERMIT_BYTES).min(self.permits) as u32;
            let permit = self.pool.block_on(self.allowance.clone().acquire_many_owned(permits));
            let options = self.options.clone();
            let reading = match unread.bytes() {
                ..LEAST_POOLED_BYTES => Either::Left(unread.read(&options)),
                _ => Either::Right(self.pool.spawn_blocking(move || unread.read(&options))),
            };
            (reading, permit.expect("the allowance is never closed"))
        });
        // It fails only if the other thread has panicked, which the scope passes on.
        let file = self.input.path().map(PathBuf::from);
        let _ = self.sender.send(Pending { id: self.input.name_of_part(part), file, grid });
        self.index += 1;
    }
}

/// A file with a transcript is one job, whatever it holds.
struct OnlyGrid {
    is_wanted: bool,
    grid: Option<Unread>,
    count: usize,
}

impl Parts for OnlyGrid {
    fn wants_next(&self) -> bool {
        self.is_wanted && self.count == 0
    }

    fn push(&mut self, _: &str, unread: Option<Unread>) {
        self.grid = unread;
        self.count += 1;
    }
}

impl OnlyGrid {
    fn into_grid(self) -> Option<Unread> {
        if self.count == 1 {
            return self.grid;
        }
        let cause = format!("it holds {} grids, but a transcript goes with one", self.count);
        Some(Unread::failed(io::Error::other(cause).into()))
    }
}
