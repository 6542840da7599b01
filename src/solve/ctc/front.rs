//! One row of sums, and the kernel that takes it a step on.
//!
//! ```text
//! blank[pair] = blank's cost + min(blank[pair], token[pair - 1])
//! token[pair] = token's cost + min(token[pair], blank[pair], token[pair - 1] + jump[pair])
//! ```
//!
//! Blanks and tokens have vectors of their own, so only the tokens' costs need gathering. Gaps are
//! few, and each depends on the one before, so a scalar loop corrects them afterwards.

use std::ops::Range;

use fearless_simd::{f64x4, prelude::*};

use super::chain::{BLANK_SLOT, Chain, GAP_SLOT, Links, PAIRS, State};
use crate::checkpoint::{Meter, STRIDE};
use crate::grid::{Number, pieces};
use crate::{Error, Stopped};

/// The sum of a state that no path reaches.
pub(super) const DEAD: f64 = f64::INFINITY;

#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Block {
    blanks: [f64; PAIRS],
    tokens: [f64; PAIRS],
}

impl Block {
    const DEAD: Self = Self { blanks: [DEAD; PAIRS], tokens: [DEAD; PAIRS] };

    #[inline(always)]
    fn least_by_pair<S: Simd>(&self, simd: S) -> f64x4<S> {
        f64x4::load_array(simd, self.blanks).min(f64x4::load_array(simd, self.tokens))
    }
}

/// Consecutive blocks of a row. All others are dead.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub first: usize,
    pub blocks: &'a [Block],
}

impl Row<'_> {
    /// Before the first step, a path stands in the first gap.
    pub const START: Row<'static> =
        Row { first: 0, blocks: &[Block { blanks: [0.0, DEAD, DEAD, DEAD], ..Block::DEAD }] };

    #[inline]
    pub fn sum(self, state: State) -> f64 {
        let pair = state.pair();
        match self.blocks.get((pair / PAIRS).wrapping_sub(self.first)) {
            Some(block) if state.is_token() => block.tokens[pair % PAIRS],
            Some(block) => block.blanks[pair % PAIRS],
            None => DEAD,
        }
    }
}

pub(super) struct Front<'a> {
    chain: &'a Chain,
    /// The sums of all states. Those outside the `window` are dead.
    blocks: Vec<Block>,
    window: Range<usize>,
    /// The window does not grow past this block.
    last_block: usize,
    /// The first gap that is not left of the window.
    first_gap: usize,
    /// For each gap in the window, the least sum that a step can bring there.
    arrivals: Vec<f64>,
}

impl<'a> Front<'a> {
    pub fn new(chain: &'a Chain, meter: &mut Meter) -> Result<Self, Error> {
        Ok(Self {
            chain,
            blocks: meter.filled(chain.links.len(), Block::DEAD)?,
            window: 0..0,
            last_block: 0,
            first_gap: 0,
            arrivals: meter.filled(chain.gaps.len(), DEAD)?,
        })
    }

    #[inline(always)]
    pub fn row(&self) -> Row<'_> {
        Row { first: self.window.start, blocks: &self.blocks[self.window.clone()] }
    }

    /// Starts again from `row`, for paths to `target`, whose block is not left of the row's first.
    pub fn restore(&mut self, row: Row, target: State, meter: &mut Meter) -> Result<(), Stopped> {
        for piece in self.blocks[self.window.clone()].chunks_mut(STRIDE) {
            piece.fill(Block::DEAD);
            meter.tick(4 * piece.len())?;
        }
        self.last_block = target.pair() / PAIRS;
        self.window = row.first..(row.first + row.blocks.len()).min(self.last_block + 1);
        self.first_gap = self.chain.gaps.partition_point(|gap| gap.pair / PAIRS < row.first);
        meter.copy(row.blocks, &mut self.blocks[self.window.clone()])
    }

    /// Takes one step. Skips lead out of the window only while they cost at most `limit`.
    #[inline(always)]
    pub fn advance<S: Simd>(
        &mut self,
        simd: S,
        costs: &[f64],
        limit: f64,
        meter: &mut Meter,
    ) -> Result<(), Stopped> {
        let last_token = self.blocks[self.window.end - 1].tokens[PAIRS - 1];
        self.window.end += usize::from((last_token < DEAD) & (self.window.end <= self.last_block));

        let gaps = &self.chain.gaps[self.first_gap..];
        let mut within = 0;
        for gap in gaps.iter().take_while(|gap| gap.pair < self.window.end * PAIRS) {
            let token =
                gap.pair.checked_sub(1).map(|pair| self.blocks[pair / PAIRS].tokens[pair % PAIRS]);
            let own = self.blocks[gap.pair / PAIRS].blanks[gap.pair % PAIRS];
            self.arrivals[within] = own.lesser(token.unwrap_or(DEAD));
            within += 1;
        }

        let mut tokens_before = f64x4::splat(simd, DEAD);
        for piece in pieces(self.window.clone(), STRIDE) {
            meter.tick(20 + 3 * piece.len())?;
            let blocks = &mut self.blocks[piece.clone()];
            let links = &self.chain.links[piece];
            tokens_before = advance_blocks(simd, blocks, links, costs, tokens_before);
        }

        let mut sum = DEAD;
        for (gap, arrival) in gaps.iter().zip(&self.arrivals[..within]) {
            sum = (arrival + costs[GAP_SLOT]).lesser(sum + gap.skip);
            self.blocks[gap.pair / PAIRS].blanks[gap.pair % PAIRS] = sum;
        }
        for gap in &gaps[within..] {
            sum += gap.skip;
            if sum > limit || gap.pair / PAIRS > self.last_block {
                break;
            }
            self.blocks[gap.pair / PAIRS].blanks[gap.pair % PAIRS] = sum;
            self.window.end = gap.pair / PAIRS + 1;
        }
        meter.tick(3 * within)
    }

    #[inline(always)]
    pub fn least<S: Simd>(&self, simd: S) -> f64 {
        let mut least = f64x4::splat(simd, DEAD);
        for block in self.row().blocks {
            least = least.min(block.least_by_pair(simd));
        }
        least.reduce_min()
    }

    /// Drops blocks from both ends of the window: those whose sums are all past `limit`, and those
    /// before the pair `first_pair`. Returns whether any is left.
    #[inline(always)]
    pub fn prune<S: Simd>(&mut self, simd: S, limit: f64, first_pair: usize) -> bool {
        let Self { blocks, window, .. } = self;
        while window.start < window.end
            && (window.start < first_pair / PAIRS
                || blocks[window.start].least_by_pair(simd).simd_gt(limit).all_true())
        {
            blocks[window.start] = Block::DEAD;
            window.start += 1;
        }
        while window.start < window.end
            && blocks[window.end - 1].least_by_pair(simd).simd_gt(limit).all_true()
        {
            window.end -= 1;
            blocks[window.end] = Block::DEAD;
        }
        let gaps = &self.chain.gaps[self.first_gap..];
        self.first_gap += gaps.iter().take_while(|gap| gap.pair / PAIRS < window.start).count();
        window.start < window.end
    }
}

/// Takes and returns the sums that the tokens of the block before had, before the step.
#[inline(always)]
fn advance_blocks<S: Simd>(
    simd: S,
    blocks: &mut [Block],
    links: &[Links],
    costs: &[f64],
    mut tokens_before: f64x4<S>,
) -> f64x4<S> {
    let blank_cost = f64x4::splat(simd, costs[BLANK_SLOT]);
    // The mask changes no slot. It shows the compiler that none needs a bounds check.
    let mask = costs.len() - 1;
    for (block, Links { slots, jumps }) in blocks.iter_mut().zip(links) {
        let blanks = f64x4::load_array(simd, block.blanks);
        let tokens = f64x4::load_array(simd, block.tokens);
        let previous = tokens_before.slide::<3>(tokens);
        let cost = |lane: usize| costs[slots[lane] as usize & mask];
        let token_costs = f64x4::load_array(simd, [cost(0), cost(1), cost(2), cost(3)]);
        let jump = |lane: usize| f64::from(jumps[lane]);
        let jumped = previous + f64x4::load_array(simd, [jump(0), jump(1), jump(2), jump(3)]);
        block.blanks = (blanks.min(previous) + blank_cost).to_array();
        block.tokens = (tokens.min(blanks).min(jumped) + token_costs).to_array();
        tokens_before = tokens;
    }
    tokens_before
}
