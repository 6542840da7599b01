//! How a caller watches over long work: its time and its memory.

#[cfg(test)]
pub(crate) mod recorder;

use crate::error::{Error, Stopped};
use crate::hints::prefer_huge_pages;

/// The caller's hook into a running solver: it can pause the solver, stop it, and cap its memory.
///
/// The solver calls both methods on the thread that is solving, and only during
/// [`solve_with`](crate::Solver::solve_with). Either may block for as long as it likes, which
/// pauses the solver. Either may return [`Stopped`]. The solver then frees its memory and returns
/// [`Error::Stopped`], without calling the checkpoint again. A checkpoint that never stops the
/// solver has no effect on the answer.
///
/// A closure that returns `Result<(), Stopped>` is a checkpoint with no limit on memory.
///
/// ```
/// use std::time::{Duration, Instant};
///
/// use gridpath::{Checkpoint, Descent, Error, Grid, Stopped};
///
/// struct Limits {
///     deadline: Instant,
///     max_bytes: usize,
/// }
///
/// impl Checkpoint for Limits {
///     fn check(&mut self) -> Result<(), Stopped> {
///         if Instant::now() < self.deadline { Ok(()) } else { Err(Stopped) }
///     }
///
///     fn reserve(&mut self, total_bytes: usize) -> Result<(), Stopped> {
///         if total_bytes <= self.max_bytes { Ok(()) } else { Err(Stopped) }
///     }
/// }
///
/// // Rows this wide need more than a kilobyte.
/// let grid = Grid::from_vec(vec![1u8; 20_000], 10_000)?;
/// let deadline = Instant::now() + Duration::from_secs(60);
/// let mut limits = Limits { deadline, max_bytes: 1024 };
/// assert_eq!(Descent::new().solve_with(&grid, &mut limits), Err(Error::Stopped));
/// # Ok::<(), Error>(())
/// ```
pub trait Checkpoint {
    /// Called at least once per millisecond of work, page faults aside, and usually far more often,
    /// so it should be cheap. A shorter job may finish without a call.
    fn check(&mut self) -> Result<(), Stopped>;

    /// Called before an allocation brings the solver's memory to `total_bytes`, a new peak.
    ///
    /// The figure rises from call to call. It includes the solution's paths, but not the grid, nor
    /// about a kilobyte of fixed size. By default any amount is allowed.
    fn reserve(&mut self, total_bytes: usize) -> Result<(), Stopped> {
        let _ = total_bytes;
        Ok(())
    }
}

impl<F: FnMut() -> Result<(), Stopped>> Checkpoint for F {
    fn check(&mut self) -> Result<(), Stopped> {
        self()
    }
}

/// The checkpoint of work that nobody watches.
pub(crate) fn unwatched() -> Result<(), Stopped> {
    Ok(())
}

/// The cells that a loop handles between two ticks, give or take a small factor. They also fit the
/// first-level cache.
pub(crate) const STRIDE: usize = 4096;

/// Estimated nanoseconds between checks. It leaves room for estimates that are ten times too low.
const CHECK_INTERVAL: usize = 100_000;

/// Counts work and memory, and consults the checkpoint when either calls for it.
///
/// Every allocation that grows with the input goes through the meter, so what a job is charged
/// cannot drift from what it uses.
pub(crate) struct Meter<'a> {
    checkpoint: &'a mut dyn Checkpoint,
    unchecked_nanos: usize,
    held_bytes: usize,
    peak_bytes: usize,
}

impl<'a> Meter<'a> {
    pub fn new(checkpoint: &'a mut dyn Checkpoint) -> Self {
        Self { checkpoint, unchecked_nanos: 0, held_bytes: 0, peak_bytes: 0 }
    }

    /// Brings the next check forward, to after about `nanos` of work.
    #[cfg(feature = "service")]
    pub fn check_after(&mut self, nanos: usize) {
        self.unchecked_nanos = CHECK_INTERVAL.saturating_sub(nanos);
    }

    /// Records about `nanos` of work.
    #[inline(always)]
    pub fn tick(&mut self, nanos: usize) -> Result<(), Stopped> {
        self.unchecked_nanos += nanos;
        if self.unchecked_nanos < CHECK_INTERVAL {
            return Ok(());
        }
        self.unchecked_nanos = 0;
        self.checkpoint.check()
    }

    /// Counts `bytes` that are about to be allocated.
    pub fn hold(&mut self, bytes: usize) -> Result<(), Stopped> {
        self.held_bytes = self.held_bytes.saturating_add(bytes);
        if self.held_bytes > self.peak_bytes {
            self.peak_bytes = self.held_bytes;
            self.checkpoint.reserve(self.peak_bytes)?;
        }
        Ok(())
    }

    /// Stops counting `bytes` that were freed.
    pub fn release(&mut self, bytes: usize) {
        self.held_bytes = self.held_bytes.saturating_sub(bytes);
    }

    /// Runs `work`, which frees all that it allocates.
    pub fn scope<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let held_before = self.held_bytes;
        let output = work(self);
        self.held_bytes = held_before;
        output
    }

    /// An empty vector with room for `capacity` items.
    #[inline]
    pub fn with_capacity<T>(&mut self, capacity: usize) -> Result<Vec<T>, Error> {
        let bytes = capacity.saturating_mul(size_of::<T>());
        self.hold(bytes)?;
        // Near-empty grids are common, and the infallible call is much the cheaper.
        if bytes <= STRIDE {
            return Ok(Vec::with_capacity(capacity));
        }
        reserve_large(capacity).ok_or(Error::OutOfMemory { bytes })
    }

    /// `len` copies of `value`. Touching fresh pages is slow, so this ticks as it goes.
    #[inline(always)]
    pub fn filled<T: Copy>(&mut self, len: usize, value: T) -> Result<Vec<T>, Error> {
        // Many buffers go unused by a tiny job, to which even a call is a large cost.
        if len == 0 { Ok(Vec::new()) } else { self.fill(len, value) }
    }

    fn fill<T: Copy>(&mut self, len: usize, value: T) -> Result<Vec<T>, Error> {
        let mut items = self.with_capacity(len)?;
        while items.len() < len {
            let more = (len - items.len()).min(STRIDE);
            items.resize(items.len() + more, value);
            self.tick(more * size_of::<T>() / 2)?;
        }
        Ok(items)
    }

    /// Fills `to` from the start of `from`, and ticks as it goes.
    #[inline(always)]
    pub fn copy<T: Copy>(&mut self, from: &[T], to: &mut [T]) -> Result<(), Stopped> {
        for (from, to) in from[..to.len()].chunks(STRIDE).zip(to.chunks_mut(STRIDE)) {
            to.copy_from_slice(from);
            self.tick(to.len())?;
        }
        Ok(())
    }

    /// Appends to a vector whose final size is not known in advance.
    #[inline(always)]
    pub fn push<T: Copy>(&mut self, items: &mut Vec<T>, item: T) -> Result<(), Error> {
        if items.len() == items.capacity() {
            self.grow(items, (2 * items.len()).max(32))?;
        }
        items.push(item);
        Ok(())
    }

    /// Gives a vector room for `capacity` items in all.
    #[cold]
    pub fn grow<T: Copy>(&mut self, items: &mut Vec<T>, capacity: usize) -> Result<(), Error> {
        let mut larger = self.with_capacity(capacity.max(items.len()))?;
        for piece in items.chunks(STRIDE) {
            larger.extend_from_slice(piece);
            self.tick(size_of_val(piece) / 2)?;
        }
        self.release(items.capacity() * size_of::<T>());
        *items = larger;
        Ok(())
    }
}

#[inline(never)]
fn reserve_large<T>(capacity: usize) -> Option<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(capacity).ok()?;
    prefer_huge_pages(&mut items);
    Some(items)
}
