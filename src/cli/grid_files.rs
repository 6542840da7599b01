//! Makes one job of each grid in the files.
//!
//! This thread finds the grids, a pool reads them side by side, and a third thread submits them in
//! order. A grid takes its memory from a fixed allowance before it is read.

use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread;

use futures_util::future::Either;
use tokio::runtime::{Builder, Handle};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::JoinHandle;

use super::feed::Feed;
use super::input::{Input, Inputs};
use super::output::Kept;
use super::problems::Rules;
use crate::check_log_probs;
use crate::checkpoint::unwatched;
use crate::formats::file::{self, FileError, Parts, Reading, Unread};
use crate::proto::Job;

/// Each grid that waits to be read may hold its file open, and `ulimit -n` may be as low as 64.
const MOST_PENDING: usize = 24;
/// Handing less than this to the pool takes longer than reading it.
const LEAST_POOLED_BYTES: usize = 16 << 10;
/// The allowance is counted in these, since permits are taken by the `u32`.
const PERMIT_BYTES: usize = 1024;

type Read = Result<Reading, FileError>;
/// A grid's id, and unless its answer is kept, its reading and its memory.
type Pending = (String, Option<(Either<Read, JoinHandle<Read>>, OwnedSemaphorePermit)>);

pub(super) fn submit(inputs: &Inputs, rules: &dyn Rules, options: file::Options, feed: &mut Feed) {
    let options = Arc::new(file::Options { limits: feed.limits(), ..options });
    let pool = Builder::new_current_thread().max_blocking_threads(feed.capacity().threads).build();
    let pool = pool.expect("a runtime without drivers asks nothing of the system");
    // The other half is left for solving.
    let permits = (options.limits.memory.bytes / 2 / PERMIT_BYTES).clamp(1, u32::MAX as usize >> 3);
    let (sender, pending) = sync_channel::<Pending>(MOST_PENDING);
    let mut finder = Finder {
        options: options.clone(),
        pool: pool.handle().clone(),
        allowance: Arc::new(Semaphore::new(permits)),
        permits,
        kept: feed.kept(),
        sender,
        input: Input::Stdin,
        index: 0,
    };
    thread::scope(|scope| {
        scope.spawn(|| {
            for (id, grid) in pending {
                match grid {
                    None => feed.skip(&id),
                    Some((Either::Left(read), permit)) => {
                        submit_grid(id, read, permit, rules, feed)
                    }
                    Some((Either::Right(reading), permit)) => {
                        let read = pool.block_on(reading).unwrap_or(Err(FileError::Panic));
                        submit_grid(id, read, permit, rules, feed);
                    }
                }
            }
        });
        for input in inputs.iter() {
            finder.input = input;
            match finder.input.reopen() {
                Some(file) => file::split_file(file, &options, &mut finder),
                None => file::split_pipe(finder.input.open(), &options, &mut finder),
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
        let _ = self.sender.send((self.input.name_of_part(part), grid));
        self.index += 1;
    }
}

fn submit_grid(
    id: String,
    read: Read,
    mut permit: OwnedSemaphorePermit,
    rules: &dyn Rules,
    feed: &mut Feed,
) {
    let Reading { grid, notes } = match read {
        Ok(reading) => reading,
        Err(error) => return feed.reject(&id, error),
    };
    // What reading took beyond the grid is free again.
    drop(permit.split(permit.num_permits().saturating_sub(grid.bytes().div_ceil(PERMIT_BYTES))));
    for note in notes {
        feed.console().note_reading(&id, &note);
    }
    let solved = if feed.transposes() { grid.borrowed().transposed() } else { grid.borrowed() };
    let scores =
        if rules.is_alignment() { check_log_probs(&solved, &mut unwatched) } else { Ok(()) };
    match scores.map_err(|error| error.to_string()).and_then(|()| rules.problem(solved.cols())) {
        Ok(problem) => {
            feed.submit(Job { id, problem: Some(problem), ..Job::default() }, Some((grid, permit)))
        }
        Err(cause) => feed.reject(&id, cause),
    }
}
