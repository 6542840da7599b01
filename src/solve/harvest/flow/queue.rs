//! The priority queue of the flow's search: a radix heap with 64 buckets to a level.
//!
//! It relies on keys never falling below the last one popped. An entry sits at the level of the
//! highest digit in which it differs from that key. Small integer keys thus go straight to their
//! own bucket, and large or real ones move down a few times. Among equal keys the newest comes
//! first, which sends the search straight down a run of equally good cells.

use crate::checkpoint::Meter;
use crate::{Error, Stopped};

const DIGIT_BITS: u32 = 6;
const LEVELS: usize = u64::BITS.div_ceil(DIGIT_BITS) as usize;
const END: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Entry {
    key: u64,
    node: u32,
    next: u32,
}

pub(super) struct Queue {
    /// The buckets and the free entries, as linked lists.
    entries: Vec<Entry>,
    free: u32,
    heads: [[u32; 1 << DIGIT_BITS]; LEVELS],
    /// The buckets of each level that hold entries, as a bit set.
    occupied: [u64; LEVELS],
    floor: u64,
}

impl Queue {
    pub fn new() -> Self {
        Self { entries: Vec::new(), free: END, heads: [[END; _]; _], occupied: [0; _], floor: 0 }
    }

    pub fn clear(&mut self) {
        let mut entries = std::mem::take(&mut self.entries);
        entries.clear();
        *self = Self { entries, ..Self::new() };
    }

    #[inline(always)]
    pub fn push(&mut self, key: u64, node: u32, meter: &mut Meter) -> Result<(), Error> {
        let mut index = self.free;
        match self.entries.get(index as usize) {
            Some(entry) => self.free = entry.next,
            None => {
                index = self.entries.len() as u32;
                meter.push(&mut self.entries, Entry { key, node, next: END })?;
            }
        }
        self.link(index, key, node);
        Ok(())
    }

    /// Removes an entry with the least key.
    #[inline(always)]
    pub fn pop(&mut self, meter: &mut Meter) -> Result<Option<(u64, u32)>, Stopped> {
        if self.occupied[0] == 0 && !self.refill(meter)? {
            return Ok(None);
        }
        let digit = self.occupied[0].trailing_zeros() as usize;
        let index = self.heads[0][digit];
        let Entry { key, node, next } = self.entries[index as usize];
        self.heads[0][digit] = next;
        self.occupied[0] &= !(u64::from(next == END) << digit);
        self.entries[index as usize].next = std::mem::replace(&mut self.free, index);
        Ok(Some((key, node)))
    }

    #[inline(always)]
    fn link(&mut self, index: u32, key: u64, node: u32) {
        let level = ((key ^ self.floor) | 1).ilog2() / DIGIT_BITS;
        let digit = (key >> (level * DIGIT_BITS)) as usize % (1 << DIGIT_BITS);
        let next = std::mem::replace(&mut self.heads[level as usize][digit], index);
        self.occupied[level as usize] |= 1 << digit;
        self.entries[index as usize] = Entry { key, node, next };
    }

    /// Spreads the first bucket over the levels below it. False if there is none.
    fn refill(&mut self, meter: &mut Meter) -> Result<bool, Stopped> {
        let Some(level) = self.occupied.iter().position(|&buckets| buckets != 0) else {
            return Ok(false);
        };
        let digit = self.occupied[level].trailing_zeros() as usize;
        self.occupied[level] &= !(1 << digit);
        let head = std::mem::replace(&mut self.heads[level][digit], END);

        self.floor = u64::MAX;
        let mut index = head;
        while let Some(entry) = self.entries.get(index as usize) {
            self.floor = self.floor.min(entry.key);
            index = entry.next;
            meter.tick(10)?;
        }
        index = head;
        while let Some(&Entry { key, node, next }) = self.entries.get(index as usize) {
            self.link(index, key, node);
            index = next;
            meter.tick(10)?;
        }
        Ok(true)
    }
}
