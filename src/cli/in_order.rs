//! Works on items side by side, and hands on what becomes of them in the order that they came.

use std::collections::{BTreeMap, VecDeque};
use std::thread;

use parking_lot::{Condvar, Mutex};

/// Items that have come and were not handed on take at most this much, unless there is only one.
const MOST_BYTES: usize = 256 << 20;
const ITEMS_PER_THREAD: usize = 16;

/// Calls `produce` on this thread. Each item that it pushes, with its size in bytes, goes through
/// `work` on one of up to `threads` others, and then to `consume`.
pub(super) fn map<Item: Send, Done: Send>(
    threads: usize,
    produce: impl FnOnce(&mut dyn FnMut(Item, usize)),
    work: impl Fn(Item) -> Done + Sync,
    consume: impl FnMut(Done) + Send,
) {
    let state = State {
        waiting: VecDeque::new(),
        early: BTreeMap::new(),
        pushed: 0,
        consumed: 0,
        bytes: 0,
        is_closed: false,
    };
    let shared =
        &Shared { state: Mutex::new(state), has_items: Condvar::new(), has_room: Condvar::new() };
    let (consume, most_items) = (&Mutex::new(consume), threads * ITEMS_PER_THREAD);
    let run = || {
        // A panic must not leave the others waiting for its item.
        let _closer = Closer(shared);
        while let Some((place, item, bytes)) = shared.take() {
            shared.finish(place, work(item), bytes, consume, most_items);
        }
    };
    thread::scope(|scope| {
        let (_closer, mut started) = (Closer(shared), 0);
        produce(&mut |item, bytes| {
            if started < threads && thread::Builder::new().spawn_scoped(scope, run).is_ok() {
                started += 1;
            }
            assert!(started > 0, "cannot start a thread to read files");
            shared.push(item, bytes, most_items);
        });
    });
}

struct Shared<Item, Done> {
    state: Mutex<State<Item, Done>>,
    has_items: Condvar,
    has_room: Condvar,
}

struct State<Item, Done> {
    waiting: VecDeque<(usize, Item, usize)>,
    /// What is done before its turn, by its place.
    early: BTreeMap<usize, (Done, usize)>,
    pushed: usize,
    consumed: usize,
    bytes: usize,
    is_closed: bool,
}

impl<Item, Done> Shared<Item, Done> {
    fn push(&self, item: Item, bytes: usize, most_items: usize) {
        let mut state = self.state.lock();
        self.has_room.wait_while(&mut state, |state| {
            let held = state.pushed - state.consumed;
            !state.is_closed && held > 0 && (held >= most_items || state.bytes + bytes > MOST_BYTES)
        });
        if !state.is_closed {
            let place = state.pushed;
            state.waiting.push_back((place, item, bytes));
            (state.pushed, state.bytes) = (place + 1, state.bytes + bytes);
            self.has_items.notify_one();
        }
    }

    fn take(&self) -> Option<(usize, Item, usize)> {
        let mut state = self.state.lock();
        self.has_items.wait_while(&mut state, |state| state.waiting.is_empty() && !state.is_closed);
        state.waiting.pop_front()
    }

    /// Whoever finishes the item that is due also hands on those that waited for it.
    fn finish(
        &self,
        place: usize,
        done: Done,
        bytes: usize,
        consume: &Mutex<impl FnMut(Done)>,
        most_items: usize,
    ) {
        let mut state = self.state.lock();
        state.early.insert(place, (done, bytes));
        loop {
            let due = state.consumed;
            let Some((done, bytes)) = state.early.remove(&due) else { return };
            parking_lot::MutexGuard::unlocked(&mut state, || consume.lock()(done));
            (state.consumed, state.bytes) = (due + 1, state.bytes - bytes);
            // Waking the producer for each small item would cost more than the item does.
            if state.pushed - state.consumed <= most_items / 2 {
                self.has_room.notify_one();
            }
        }
    }
}

struct Closer<'a, Item, Done>(&'a Shared<Item, Done>);

impl<Item, Done> Drop for Closer<'_, Item, Done> {
    fn drop(&mut self) {
        self.0.state.lock().is_closed = true;
        self.0.has_items.notify_all();
        self.0.has_room.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::*;

    #[test]
    fn items_are_worked_on_side_by_side_and_come_out_in_order_within_the_limit_on_bytes() {
        let (both_at_once, held, mut seen) = (Barrier::new(2), AtomicUsize::new(0), Vec::new());
        let work = |item: usize| {
            assert!(held.fetch_add(1, SeqCst) < 3);
            if item < 2 {
                both_at_once.wait();
            }
            item
        };
        let consume = |item| {
            held.fetch_sub(1, SeqCst);
            seen.push(item);
        };
        map(8, |push| (0..500).for_each(|item| push(item, MOST_BYTES / 3)), work, consume);
        assert!(seen.into_iter().eq(0..500));
    }

    #[test]
    #[should_panic = "a scoped thread panicked"]
    fn a_panic_is_passed_on_and_does_not_hang() {
        map(2, |push| (0..500).for_each(|item| push(item, 0)), |item| assert_ne!(item, 3), drop);
    }
}
