//! The memory budget, in three shares that cannot starve each other.
//!
//! Requests have one share and the work on them another, so that requests can never take the room
//! that solving them needs. Small reservations of both kinds try a third share first, so that they
//! do not queue behind large ones.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::Poll;
use std::time::{Duration, Instant};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// The bytes that one permit stands for.
const UNIT: usize = 1024;
const LARGEST_SMALL: usize = 4 << 20;
/// How long a job that waits for room lets others pass, and then how long it holds them up.
const PHASE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Purpose {
    Request,
    /// Scratch space, and results until they are sent.
    Work,
}

pub(crate) struct Budget {
    requests: Share,
    work: Share,
    small: Share,
}

/// Bytes of the budget, returned when this is dropped.
#[derive(Debug)]
pub(crate) struct Reservation(OwnedSemaphorePermit);

struct Share {
    units: Arc<Semaphore>,
    capacity: usize,
    waiters: AtomicUsize,
}

impl Budget {
    /// The largest budget whose reservations a semaphore can count.
    pub const MOST_BYTES: u64 = u32::MAX as u64 * UNIT as u64;

    /// `largest_request` must be at most half of `bytes`.
    pub fn new(bytes: usize, largest_request: usize) -> Self {
        let small = bytes / 8;
        let requests = largest_request.max(3 * small).next_multiple_of(UNIT);
        Self {
            requests: Share::new(requests),
            work: Share::new(bytes - requests - small),
            small: Share::new(small),
        }
    }

    /// The most that one reservation can ever get.
    pub fn capacity(&self, purpose: Purpose) -> usize {
        self.share(purpose).capacity
    }

    pub fn in_use(&self) -> usize {
        let shares = [&self.requests, &self.work, &self.small];
        shares.iter().map(|share| share.capacity - UNIT * share.units.available_permits()).sum()
    }

    /// Whether somebody is waiting for room.
    pub fn is_contended(&self, purpose: Purpose) -> bool {
        self.share(purpose).waiters.load(Ordering::Relaxed) > 0
    }

    pub fn try_reserve(&self, purpose: Purpose, bytes: usize) -> Option<Reservation> {
        let small =
            if bytes <= self.largest_small() { self.small.try_reserve(bytes) } else { None };
        small.or_else(|| self.share(purpose).try_reserve(bytes))
    }

    /// Waits for room, first come, first served. `bytes` must be within the capacity.
    pub async fn reserve(&self, purpose: Purpose, bytes: usize) -> Reservation {
        if let Some(reservation) = self.try_reserve(purpose, bytes) {
            return reservation;
        }
        let share = self.share(purpose);
        let _waiter = Waiter::join(&share.waiters);
        let permit = share.units.clone().acquire_many_owned(units(bytes)).await;
        Reservation(permit.expect("the budget is never closed"))
    }

    /// Waits for room for work. It must be polled every few milliseconds, as a [`Turn`](super::Turn)
    /// does.
    ///
    /// A strict queue would let one job that needs nearly everything hold up all others for as long
    /// as a stalled reader keeps its result. No queue would starve that job. So it takes turns.
    pub async fn reserve_work(&self, bytes: usize) -> Reservation {
        loop {
            let began = Instant::now();
            let mut queued = pin!(self.reserve(Purpose::Work, bytes));
            let room = poll_fn(|context| match began.elapsed() {
                waited if waited < PHASE => self
                    .try_reserve(Purpose::Work, bytes)
                    .map_or(Poll::Pending, |room| Poll::Ready(Some(room))),
                waited if waited < 2 * PHASE => queued.as_mut().poll(context).map(Some),
                _ => Poll::Ready(None),
            });
            if let Some(room) = room.await {
                return room;
            }
        }
    }

    /// Raises `held` to `bytes`, if there is room right now.
    pub fn try_grow(&self, purpose: Purpose, held: &mut Option<Reservation>, bytes: usize) -> bool {
        let share = self.share(purpose);
        match held {
            Some(held) if held.bytes() >= bytes => true,
            Some(held) if Arc::ptr_eq(held.0.semaphore(), &share.units) => {
                share.try_reserve(bytes - held.bytes()).map(|more| held.0.merge(more.0)).is_some()
            }
            _ => self.try_reserve(purpose, bytes).map(|larger| *held = Some(larger)).is_some(),
        }
    }

    fn largest_small(&self) -> usize {
        LARGEST_SMALL.min(self.small.capacity / 16)
    }

    fn share(&self, purpose: Purpose) -> &Share {
        match purpose {
            Purpose::Request => &self.requests,
            Purpose::Work => &self.work,
        }
    }
}

impl Share {
    fn new(bytes: usize) -> Self {
        let units = bytes / UNIT;
        Self {
            units: Arc::new(Semaphore::new(units)),
            capacity: units * UNIT,
            waiters: AtomicUsize::new(0),
        }
    }

    fn try_reserve(&self, bytes: usize) -> Option<Reservation> {
        self.units.clone().try_acquire_many_owned(units(bytes)).ok().map(Reservation)
    }
}

impl Reservation {
    pub fn bytes(&self) -> usize {
        self.0.num_permits() * UNIT
    }

    /// Takes `bytes` out, if `kept` bytes then remain.
    pub fn split_off(&mut self, bytes: usize, kept: usize) -> Option<Self> {
        let enough = self.0.num_permits() >= units(bytes) as usize + units(kept) as usize;
        enough.then(|| self.0.split(units(bytes) as usize)).flatten().map(Self)
    }

    /// Returns all but `bytes` to the budget.
    pub fn shrink_to(&mut self, bytes: usize) {
        drop(self.0.split(self.0.num_permits().saturating_sub(units(bytes) as usize)));
    }
}

/// Even an empty message takes some room.
fn units(bytes: usize) -> u32 {
    bytes.div_ceil(UNIT).clamp(1, u32::MAX as usize) as u32
}

struct Waiter<'a>(&'a AtomicUsize);

impl<'a> Waiter<'a> {
    fn join(waiters: &'a AtomicUsize) -> Self {
        waiters.fetch_add(1, Ordering::Relaxed);
        Self(waiters)
    }
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}
