//! Tries a few steps in turn, for a run of states at once.
//!
//! ```text
//! for each length:
//!     best[state] = min(best[state], above[state - length] + penalty of that length at that state)
//! ```
//!
//! The sources of a run are the same run of the row above, shifted by the length. So a step takes
//! one load, one addition and one minimum for each vector.

use super::kernel::{LONGEST_RUN, Run, first_of};
use super::penalties::Penalties;
use super::sum::Sum;
use crate::Error;
use crate::checkpoint::{Meter, STRIDE};

/// Each step is held as its *offset*: where its source lies in a row that begins one margin early.
pub struct Stencil<S> {
    pub margin: usize,
    /// Two steps that cost nothing at any state, or one such step twice. They need no addition.
    free: Option<[usize; 2]>,
    /// Other steps with the same penalty at every state.
    singles: Vec<(usize, S)>,
    /// Two such steps with equal penalties, as in a symmetric table, share the addition.
    pairs: Vec<([usize; 2], S)>,
    /// Steps with a penalty for each state.
    varying: Vec<(usize, Vec<S>)>,
}

impl<S: Sum> Stencil<S> {
    /// Takes the steps of `lengths` from each state's table. A table that is `None` is left to
    /// another method, so the stencil forbids every step to its states. `users` counts each table's
    /// states.
    pub fn new(
        lengths: &[isize],
        tables: &[Option<&Penalties<S>>],
        users: &[usize],
        state_tables: &[u32],
        meter: &mut Meter,
    ) -> Result<Self, Error> {
        let margin = lengths.iter().map(|length| length.unsigned_abs()).max().unwrap_or(0);
        let mut uniform = meter.with_capacity(lengths.len())?;
        let mut varying = meter.with_capacity(lengths.len())?;
        let mut by_table = meter.with_capacity(tables.len())?;
        for &length in lengths {
            let offset = margin.wrapping_add_signed(-length);
            by_table.clear();
            by_table
                .extend(tables.iter().map(|table| table.map_or(S::DEAD, |table| table.of(length))));
            meter.tick(5 * tables.len())?;
            let mut used = by_table.iter().zip(users).filter(|&(_, &users)| users > 0);
            if let Some((&first, _)) = used.next()
                && used.all(|(&penalty, _)| penalty == first)
            {
                uniform.push((offset, first));
                continue;
            }
            let mut by_state = meter.with_capacity(state_tables.len())?;
            for piece in state_tables.chunks(STRIDE) {
                by_state.extend(piece.iter().map(|&table| by_table[table as usize]));
                meter.tick(2 * piece.len())?;
            }
            varying.push((offset, by_state));
        }

        let mut take_free = || {
            let index = uniform.iter().position(|&(_, penalty)| penalty == S::default())?;
            Some(uniform.swap_remove(index).0)
        };
        let free = take_free().map(|first| [first, take_free().unwrap_or(first)]);
        uniform.sort_unstable_by(|(_, a), (_, b)| a.partial_cmp(b).expect("no penalty is NaN"));
        let mut singles = meter.with_capacity(uniform.len())?;
        let mut pairs = meter.with_capacity(uniform.len() / 2)?;
        for equals in uniform.chunk_by(|(_, a), (_, b)| a == b) {
            let (twos, odd_one) = equals.as_chunks();
            pairs.extend(
                twos.iter().map(|&[(first, penalty), (second, _)]| ([first, second], penalty)),
            );
            singles.extend_from_slice(odd_one);
        }
        Ok(Self { margin, free, singles, pairs, varying })
    }

    /// The additions for each state.
    pub fn terms(&self) -> usize {
        self.singles.len() + self.pairs.len() + self.varying.len()
    }
}

/// A stencil, and what other methods have found for each state, if there are any.
pub struct Seeded<'a, S> {
    stencil: &'a Stencil<S>,
    arrivals: &'a [S],
    dead: [S; LONGEST_RUN],
}

impl<'a, S: Sum> Seeded<'a, S> {
    pub fn new(stencil: &'a Stencil<S>, arrivals: &'a [S]) -> Self {
        // The stencil forbids every step to the other methods' states, so none is free at all
        // states.
        debug_assert!(arrivals.is_empty() || stencil.free.is_none());
        Self { stencil, arrivals, dead: [S::DEAD; _] }
    }
}

impl<S: Sum> Run<S> for Seeded<'_, S> {
    #[inline(always)]
    fn arrivals<const N: usize>(&self, above: &[S], state: usize) -> [S; N] {
        // Choosing between slices, and not between runs, lets the compiler keep `best` in
        // registers.
        let (first, second) = match (self.stencil.free, self.arrivals) {
            (Some([first, second]), _) => (&above[first..], &above[second..]),
            (None, []) => (&self.dead[..], &self.dead[..]),
            (None, arrivals) => (&arrivals[state..], &arrivals[state..]),
        };
        let (mut best, second): ([S; N], [S; N]) = (first_of(first), first_of(second));
        for lane in 0..N {
            best[lane] = best[lane].lesser(second[lane]);
        }
        for &([first, second], penalty) in &self.stencil.pairs {
            let [first, second]: [[S; N]; 2] =
                [first_of(&above[first..]), first_of(&above[second..])];
            for lane in 0..N {
                best[lane] = best[lane].lesser(first[lane].lesser(second[lane]).plus(penalty));
            }
        }
        for &(offset, penalty) in &self.stencil.singles {
            let sources: [S; N] = first_of(&above[offset..]);
            for lane in 0..N {
                best[lane] = best[lane].lesser(sources[lane].plus(penalty));
            }
        }
        for (offset, by_state) in &self.stencil.varying {
            let [sources, penalties]: [[S; N]; 2] =
                [first_of(&above[*offset..]), first_of(&by_state[state..])];
            for lane in 0..N {
                best[lane] = best[lane].lesser(sources[lane].plus(penalties[lane]));
            }
        }
        best
    }
}
