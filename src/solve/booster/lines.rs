//! Many lines side by side, so that a vector can move them all past a cell each.

use fearless_simd::prelude::*;

use super::line::{Count, Line, Stacks};
use crate::Error;
use crate::checkpoint::Meter;

pub(super) type Vector<C, S> = <C as SimdIntElement>::Native<S>;
/// The most lanes in a vector of any level.
pub(super) const MOST_LANES: usize = 32;

/// Many [`Line`]s, field by field.
pub(super) struct Lines<C> {
    jumps: Vec<C>,
    near: Vec<C>,
    far: Vec<C>,
    stacked: Vec<C>,
    top: Vec<u32>,
}

/// As many lines as a vector has lanes.
pub(super) struct LinesView<'a, C> {
    pub jumps: &'a mut [C],
    near: &'a mut [C],
    far: &'a mut [C],
    stacked: &'a [C],
}

impl<C: Count> Lines<C> {
    pub fn new(len: usize, meter: &mut Meter) -> Result<Self, Error> {
        let Line { jumps, near, far, stacked, top } = Line::EMPTY;
        Ok(Self {
            jumps: meter.filled(len, jumps)?,
            near: meter.filled(len, near)?,
            far: meter.filled(len, far)?,
            stacked: meter.filled(len, stacked)?,
            top: meter.filled(len, top)?,
        })
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Line<C> {
        let jumps = self.jumps[index];
        let near = self.near[index];
        let far = self.far[index];
        Line { jumps, near, far, stacked: self.stacked[index], top: self.top[index] }
    }

    #[inline(always)]
    pub fn set(&mut self, index: usize, line: Line<C>) {
        self.jumps[index] = line.jumps;
        self.near[index] = line.near;
        self.far[index] = line.far;
        self.stacked[index] = line.stacked;
        self.top[index] = line.top;
    }

    #[inline(always)]
    pub fn view(&mut self, first: usize, lanes: usize) -> LinesView<'_, C> {
        LinesView {
            jumps: &mut self.jumps[first..first + lanes],
            near: &mut self.near[first..first + lanes],
            far: &mut self.far[first..first + lanes],
            stacked: &self.stacked[first..first + lanes],
        }
    }

    /// Calls [`Line::pass`] for the lanes in the bit set `to_redo`. Lane 0 is the line `first`.
    #[inline(always)]
    pub fn redo(
        &mut self,
        first: usize,
        mut to_redo: u64,
        [at, count, length]: [&[C]; 3],
        stacks: &mut Stacks<C>,
        meter: &mut Meter,
    ) -> Result<(), Error> {
        while to_redo != 0 {
            let lane = to_redo.trailing_zeros() as usize;
            to_redo &= to_redo - 1;
            let mut line = self.get(first + lane);
            line.pass(at[lane], count[lane], length[lane], stacks, meter)?;
            self.set(first + lane, line);
        }
        Ok(())
    }
}

impl<C: Count> LinesView<'_, C> {
    /// [`Line::pass`] in every lane that needs no stack. Returns the other lanes, as a bit set.
    #[inline(always)]
    pub fn pass<S: Simd>(
        self,
        simd: S,
        at: Vector<C, S>,
        count: Vector<C, S>,
        length: Vector<C, S>,
    ) -> u64 {
        let jumps = Vector::<C, S>::from_slice(simd, self.jumps);
        let near = Vector::<C, S>::from_slice(simd, self.near);
        let far = Vector::<C, S>::from_slice(simd, self.far);

        let offered = count + C::ONE;
        let reach =
            count.simd_eq(C::NONE).select(Vector::<C, S>::splat(simd, C::ZERO), at + length);
        let must_push = offered.simd_lt(jumps) & far.simd_gt(reach);
        let new_near = offered.simd_le(jumps).select(near.max(reach), near);
        let new_far = far.max(reach);
        let new_jumps = jumps.min(offered);

        let past_near = new_near.simd_le(at);
        let new_jumps = past_near.select(new_jumps + C::ONE, new_jumps);
        let new_jumps = new_far.simd_le(at).select(Vector::<C, S>::splat(simd, C::NONE), new_jumps);
        let new_near = past_near.select(new_far, new_near);

        let to_redo = must_push | Vector::<C, S>::from_slice(simd, self.stacked).simd_le(new_jumps);
        to_redo.select(jumps, new_jumps).store_slice(self.jumps);
        to_redo.select(near, new_near).store_slice(self.near);
        to_redo.select(far, new_far).store_slice(self.far);
        to_redo.to_bitmask()
    }
}
