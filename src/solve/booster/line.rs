//! What a row or a column knows, as a sweep moves along it, about the jumps that land further on.
//!
//! On one line alone, a greedy rule would do: remember how far the fewest jumps get, and how far
//! one more gets. But a cell may be reached in far fewer jumps across the line than along it. Its
//! jump is then the best way to the next few cells, while earlier jumps with a higher count may
//! still be the best way to those beyond. These wait on a stack until the short jump has been
//! passed.

use std::hint::select_unpredictable as select;

use fearless_simd::SimdIntElement;

use crate::Error;
use crate::checkpoint::Meter;
use crate::grid::Number;

/// A lane for jump counts, positions and jump lengths.
pub(super) trait Count: Number + SimdIntElement {
    const ZERO: Self;
    const ONE: Self;
    /// The count of a cell that no jump lands on. One more than it still fits.
    const NONE: Self;
    /// Longer jumps are cut to this, so that a position plus a length fits.
    const LONGEST_JUMP: Self;

    #[inline(always)]
    fn of(number: usize) -> Self {
        Self::from_i64(number as i64)
    }
}

macro_rules! counts {
    ($($int:ty),*) => {$(
        impl Count for $int {
            const ZERO: Self = 0;
            const ONE: Self = 1;
            const NONE: Self = Self::MAX - 1;
            const LONGEST_JUMP: Self = Self::MAX / 2 + 1;
        }
    )*};
}
counts!(u16, u32);

#[derive(Clone, Copy)]
pub(super) struct Line<C> {
    /// The fewest jumps that land on the next cell.
    pub jumps: C,
    /// The last position that as many jumps get to.
    pub near: C,
    /// The last position that one more gets to.
    pub far: C,
    /// The count on top of the stack, which is always more than `jumps`.
    pub stacked: C,
    /// The top of the stack, as an index into [`Stacks`].
    pub top: u32,
}

impl<C: Count> Line<C> {
    pub const EMPTY: Self =
        Self { jumps: C::NONE, near: C::ZERO, far: C::ZERO, stacked: C::GREATEST, top: SENTINEL };
    /// The first column, which the start lies on.
    pub const START: Self = Self { jumps: C::ZERO, ..Self::EMPTY };

    /// Moves past the cell at position `at`, from which jumps of `length` start after `count`
    /// jumps. `count` is `NONE` if none start there.
    #[inline(always)]
    pub fn pass(
        &mut self,
        at: C,
        count: C,
        length: C,
        stacks: &mut Stacks<C>,
        meter: &mut Meter,
    ) -> Result<(), Error> {
        let jumps = count + C::ONE;
        let reach = select(count == C::NONE, C::ZERO, at + length);
        if (jumps < self.jumps) & (self.far > reach) {
            *self = self.push_jumps(reach, stacks, meter)?;
        }
        self.near = select(jumps <= self.jumps, self.near.max(reach), self.near);
        self.far = self.far.max(reach);
        self.jumps = self.jumps.min(jumps);

        // Past `near`, one more jump is needed.
        let past_near = self.near <= at;
        self.jumps = select(self.far <= at, C::NONE, self.jumps + C::from(past_near));
        self.near = select(past_near, self.far, self.near);
        if self.stacked <= self.jumps {
            *self = self.pop_jumps(at, stacks, meter)?;
        }
        Ok(())
    }

    /// Makes way for a cheaper jump that ends at `reach`, and stacks what goes further.
    #[inline]
    fn push_jumps(
        mut self,
        reach: C,
        stacks: &mut Stacks<C>,
        meter: &mut Meter,
    ) -> Result<Self, Error> {
        if self.far > self.near {
            self.stacked = self.jumps + C::ONE;
            self.top = stacks.push(self.top, self.stacked, self.far, meter)?;
        }
        if self.near > reach {
            self.stacked = self.jumps;
            self.top = stacks.push(self.top, self.stacked, self.near, meter)?;
        }
        Ok(Self { near: reach, far: reach, ..self })
    }

    /// Takes back the stacked jumps that are now the cheapest way past `at`.
    #[inline]
    fn pop_jumps(
        mut self,
        at: C,
        stacks: &mut Stacks<C>,
        meter: &mut Meter,
    ) -> Result<Self, Error> {
        while self.stacked <= self.jumps {
            let Entry { jumps, reach, below } = stacks.pop(self.top);
            self.top = below;
            self.stacked = stacks.entries[below as usize].jumps;
            if reach > at {
                self.jumps = jumps;
                self.near = self.near.max(reach);
                self.far = self.far.max(reach);
            }
            meter.tick(20)?;
        }
        Ok(self)
    }

    /// Ends the line, and frees its stack for others.
    pub fn end(self, stacks: &mut Stacks<C>) {
        let mut top = self.top;
        while top != SENTINEL {
            top = stacks.pop(top).below;
        }
    }
}

/// The entry beneath every stack.
const SENTINEL: u32 = 0;

#[derive(Clone, Copy)]
struct Entry<C> {
    jumps: C,
    reach: C,
    below: u32,
}

/// The stacks of all lines, as linked lists in one allocation.
pub(super) struct Stacks<C> {
    entries: Vec<Entry<C>>,
    free: u32,
}

impl<C: Count> Stacks<C> {
    pub fn new(meter: &mut Meter) -> Result<Self, Error> {
        let floor = Entry { jumps: C::GREATEST, reach: C::ZERO, below: SENTINEL };
        Ok(Self { entries: meter.filled(1, floor)?, free: SENTINEL })
    }

    #[inline]
    fn push(&mut self, below: u32, jumps: C, reach: C, meter: &mut Meter) -> Result<u32, Error> {
        let entry = Entry { jumps, reach, below };
        let index = self.free;
        if index == SENTINEL {
            meter.push(&mut self.entries, entry)?;
            return Ok(self.entries.len() as u32 - 1);
        }
        self.free = std::mem::replace(&mut self.entries[index as usize], entry).below;
        Ok(index)
    }

    #[inline]
    fn pop(&mut self, top: u32) -> Entry<C> {
        let entry = self.entries[top as usize];
        self.entries[top as usize].below = std::mem::replace(&mut self.free, top);
        entry
    }
}
