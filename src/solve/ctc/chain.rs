//! The states of an alignment, in spoken order.
//!
//! They come in *pairs*: a blank, and the token after it. The blank before a phrase's first token
//! is a *gap*, and so is that of the last pair, which has no token. A path may stay, move on by one
//! state, *jump* from a token to the next, or *skip* from a gap to the next without taking a frame.

use crate::Error;
use crate::checkpoint::Meter;

/// The pairs that are computed together, in a *block*.
pub(super) const PAIRS: usize = 4;

/// A frame's costs are kept in *slots*: these four, and one for each column that a token has.
pub(super) const GAP_SLOT: usize = 0;
pub(super) const UNSPELLED_SLOT: usize = 1;
pub(super) const NO_TOKEN_SLOT: usize = 2;
pub(super) const BLANK_SLOT: usize = 3;

/// A blank or gap if even, and a token if odd.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct State(pub u32);

impl State {
    pub(super) fn blank(pair: usize) -> Self {
        Self(2 * pair as u32)
    }

    pub fn pair(self) -> usize {
        self.0 as usize / 2
    }

    pub fn is_token(self) -> bool {
        self.0 % 2 == 1
    }
}

/// What the kernel needs to know of a block's tokens.
#[derive(Clone, Copy)]
pub(super) struct Links {
    pub slots: [u32; PAIRS],
    /// The cost of the jump from the token before: 0, or infinity.
    pub jumps: [f32; PAIRS],
}

#[derive(Clone, Copy)]
pub(super) struct Gap {
    pub pair: usize,
    /// The cost of the skip from the gap before.
    pub skip: f64,
}

pub struct Chain {
    /// The column of each slot. The first four have the blank's.
    pub(super) cols: Vec<u32>,
    /// The slot of each column, or 0.
    slots: Vec<u32>,
    pub(super) links: Vec<Links>,
    pub(super) gaps: Vec<Gap>,
    /// For each token, the fewest frames up to and including it, if no phrase is skipped.
    pub(super) earliest: Vec<u32>,
    pub(super) may_skip: bool,
}

impl Chain {
    /// The first gap, and room for `tokens` tokens in `phrases` phrases, on a grid of `cols`.
    pub fn new(
        cols: usize,
        blank: u32,
        tokens: usize,
        phrases: usize,
        meter: &mut Meter,
    ) -> Result<Self, Error> {
        let unlinked =
            Links { slots: [NO_TOKEN_SLOT as u32; PAIRS], jumps: [f32::INFINITY; PAIRS] };
        let mut chain = Self {
            cols: meter.with_capacity(BLANK_SLOT + 1 + tokens.min(cols))?,
            slots: meter.filled(cols, 0)?,
            links: meter.filled(tokens / PAIRS + 1, unlinked)?,
            gaps: meter.with_capacity(phrases + 1)?,
            earliest: meter.with_capacity(tokens)?,
            may_skip: false,
        };
        chain.cols.extend([blank; BLANK_SLOT + 1]);
        chain.gaps.push(Gap { pair: 0, skip: f64::INFINITY });
        Ok(chain)
    }

    /// Adds a token that scores the column `col`, or that is unspelled and scores as a gap does.
    /// No jump leads to a phrase's first token, whatever `may_jump` is.
    pub fn push_token(&mut self, col: Option<u32>, may_jump: bool) {
        let pair = self.tokens();
        let may_jump = may_jump && self.gaps.last().is_some_and(|gap| gap.pair < pair);
        let slot = col.map_or(UNSPELLED_SLOT as u32, |col| self.slot_of(col));
        let links = &mut self.links[pair / PAIRS];
        links.slots[pair % PAIRS] = slot;
        links.jumps[pair % PAIRS] = if may_jump { 0.0 } else { f32::INFINITY };
        let earliest = self.earliest.last().map_or(1, |before| before + 1 + u32::from(!may_jump));
        self.earliest.push(earliest);
    }

    fn slot_of(&mut self, col: u32) -> u32 {
        let slot = &mut self.slots[col as usize];
        if *slot == 0 {
            *slot = self.cols.len() as u32;
            self.cols.push(col);
        }
        *slot
    }

    /// Ends a phrase of at least one token, which costs `skip` to leave out.
    pub fn end_phrase(&mut self, skip: f64) {
        self.gaps.push(Gap { pair: self.tokens(), skip });
        self.may_skip |= skip.is_finite();
    }

    pub fn tokens(&self) -> usize {
        self.earliest.len()
    }

    /// The fewest frames that a path needs.
    pub fn fewest_frames(&self) -> usize {
        self.earliest.last().filter(|_| !self.may_skip).map_or(0, |&frames| frames as usize)
    }

    /// The column that a state scores. `None` for a gap, or an unspelled token.
    pub fn col_of(&self, state: State) -> Option<u32> {
        let pair = state.pair();
        let slot = match state.is_token() {
            true => self.links[pair / PAIRS].slots[pair % PAIRS] as usize,
            false if self.gap_at(pair).is_some() => GAP_SLOT,
            false => BLANK_SLOT,
        };
        (slot >= BLANK_SLOT).then(|| self.cols[slot])
    }

    pub(super) fn may_jump(&self, pair: usize) -> bool {
        self.links[pair / PAIRS].jumps[pair % PAIRS] == 0.0
    }

    /// The index in `gaps` of a pair's blank, if that is a gap.
    pub(super) fn gap_at(&self, pair: usize) -> Option<usize> {
        if self.may_jump(pair) {
            return None;
        }
        self.gaps.binary_search_by_key(&pair, |gap| gap.pair).ok()
    }
}
