//! Adds one ridge at a time, and moves the others to make the best of it.
//!
//! The best `n + 1` ridges interlace with the best `n`: in every row, each old ridge lies between
//! two new ones. For if an old ridge and a new one were the wrong way round in some rows, the two
//! sets could swap their columns there. That breaks no rule, and with a convex penalty it costs no
//! more. Yet neither set can get better, and each is the leftmost of the best.
//!
//! So each new ridge keeps to the strip between two old ones, and a stage's graph has at most one
//! node for each cell, not one for each ridge and cell. The swap can break `max_gap`, though. The
//! stages leave that rule out, and if their answer breaks it, one cut places all the ridges.

use super::bounds::Bounds;
use super::costs::Costs;
use super::graph::{Graph, GraphSize, Problem};
use super::limits::Limits;
use super::pseudoflow::{MAX_NODES, Pseudoflow};
use super::single_ridge::SingleRidge;
use crate::Error;
use crate::checkpoint::Meter;

/// All the memory of a job, which serves each of its stages in turn.
pub(super) struct Stages {
    flow: Pseudoflow,
    /// `None` if the job goes straight to one cut.
    single: Option<SingleRidge>,
    bounds: Bounds,
    /// The column of each line, for the ridges found so far.
    cols: Vec<u32>,
    /// The longest step of those ridges.
    longest_step: usize,
}

/// Ridges that nearly fill the grid have so little room that one cut is less work than the stages.
fn is_crowded(limits: Limits) -> bool {
    3 * limits.slack() < limits.cols
}

fn largest_graph(limits: Limits, has_penalty: bool) -> GraphSize {
    let in_one_cut = limits.lines().saturating_mul(limits.slack());
    let in_a_stage = limits.rows * (limits.cols - 1);
    let nodes = match (is_crowded(limits), limits.max_gap) {
        (true, _) => in_one_cut,
        (false, None) => in_a_stage,
        (false, Some(_)) => in_one_cut.max(in_a_stage),
    };
    GraphSize { lines: limits.lines(), nodes, span: if has_penalty { limits.max_step } else { 0 } }
}

impl Stages {
    /// What [`Self::new`] allocates.
    pub fn bytes(limits: Limits, has_penalty: bool) -> u128 {
        Pseudoflow::bytes(largest_graph(limits, has_penalty))
            + if is_crowded(limits) { 0 } else { SingleRidge::bytes(limits) }
            + limits.lines() as u128 * (Bounds::LINE_BYTES + size_of::<u32>()) as u128
    }

    pub fn new(limits: Limits, has_penalty: bool, meter: &mut Meter) -> Result<Self, Error> {
        let size = largest_graph(limits, has_penalty);
        if size.nodes > MAX_NODES {
            let count = limits.count;
            let most = MAX_NODES / (limits.rows * limits.slack());
            let cause = format!(
                "is {count}, but with these gaps a grid this large allows about {most} ridges"
            );
            return Err(Error::InvalidOption { field: "count".into(), cause });
        }
        Ok(Self {
            flow: Pseudoflow::new(size, meter)?,
            single: (!is_crowded(limits)).then(|| SingleRidge::new(limits, meter)).transpose()?,
            bounds: Bounds::new(limits.lines(), meter)?,
            cols: meter.filled(limits.lines(), 0)?,
            longest_step: 0,
        })
    }

    /// The column of each line in the leftmost best ridges, or `None` if no ridges meet the rules.
    pub fn solve(
        &mut self,
        limits: Limits,
        costs: &Costs,
        meter: &mut Meter,
    ) -> Result<Option<&[u32]>, Error> {
        self.longest_step = 0;
        // This settles whether there is an answer. Any fewer ridges then have one too.
        if !self.bound_by_rules(limits, costs, meter)? {
            return Ok(None);
        }
        if let Some(single) = &mut self.single {
            single.solve(limits, costs, &|_| 0..limits.cols, meter)?;
            meter.copy(&single.cols, &mut self.cols[..limits.rows])?;
            self.longest_step = longest_step(&self.cols[..limits.rows], 1, meter)?;
            for count in 2..=limits.count {
                let stage = Limits { count, max_gap: None, ..limits };
                self.bound_by_last_stage(stage, costs, meter)?;
                self.bound_outer_ridges(stage, costs, meter)?;
                self.cut(stage, costs, meter)?;
            }
            if self.keeps_max_gap(limits, meter)? {
                return Ok(Some(&self.cols[..limits.lines()]));
            }
            self.bound_by_rules(limits, costs, meter)?;
        }
        self.cut(limits, costs, meter)?;
        Ok(Some(&self.cols[..limits.lines()]))
    }

    /// False if no ridges meet the rules.
    fn bound_by_rules(
        &mut self,
        limits: Limits,
        costs: &Costs,
        meter: &mut Meter,
    ) -> Result<bool, Error> {
        for line in 0..limits.lines() {
            let left = line % limits.count * limits.min_gap;
            self.bounds.left[line] = left as u32;
            self.bounds.right[line] = (left + limits.slack()) as u32;
            meter.tick(10)?;
        }
        self.bounds.tighten(limits, costs, meter)
    }

    /// Puts each ridge in its strip between the ridges of the stage before, which has one fewer.
    fn bound_by_last_stage(
        &mut self,
        stage: Limits,
        costs: &Costs,
        meter: &mut Meter,
    ) -> Result<(), Error> {
        let count = stage.count;
        for (row, old) in self.cols.chunks(count - 1).take(stage.rows).enumerate() {
            let left = &mut self.bounds.left[row * count..][..count];
            let right = &mut self.bounds.right[row * count..][..count];
            left[0] = 0;
            right[count - 1] = stage.cols as u32 - 1;
            left[1..].copy_from_slice(old);
            right[..count - 1].copy_from_slice(old);
            meter.tick(10 + count)?;
        }
        let has_answer = self.bounds.tighten(stage, costs, meter)?;
        debug_assert!(has_answer, "the best ridges interlace with those of the stage before");
        Ok(())
    }

    /// Trims the two outer strips, which are often most of the grid.
    ///
    /// The first ridge is pushed furthest left when the second stands on its own left bound. The best
    /// ridge in that case is a descent, and the first ridge never lies left of it. The same holds for
    /// the last ridge on the right. The bounds stay tight, since each descent obeys every rule.
    fn bound_outer_ridges(
        &mut self,
        stage: Limits,
        costs: &Costs,
        meter: &mut Meter,
    ) -> Result<(), Error> {
        let Some(single) = &mut self.single else { return Ok(()) };
        let count = stage.count;
        let gap = stage.min_gap;
        let left = &mut self.bounds.left;
        let right = &mut self.bounds.right;

        let first_strip = |row: usize| {
            let line = row * count;
            left[line] as usize..(left[line + 1] as usize - gap).min(right[line] as usize) + 1
        };
        single.solve(stage, costs, &first_strip, meter)?;
        for (row, &col) in single.cols[..stage.rows].iter().enumerate() {
            left[row * count] = col;
            meter.tick(5)?;
        }

        let last_strip = |row: usize| {
            let line = row * count + count - 1;
            (right[line - 1] as usize + gap).max(left[line] as usize)..right[line] as usize + 1
        };
        single.solve(stage, costs, &last_strip, meter)?;
        for (row, &col) in single.cols[..stage.rows].iter().enumerate() {
            right[row * count + count - 1] = col;
            meter.tick(5)?;
        }
        Ok(())
    }

    /// Finds the best ridges between the bounds.
    ///
    /// A long `max_step` with a penalty has many arcs, which seldom matter. So the graph starts with
    /// the short ones only, and undercharges long steps. If its best ridges take none, they are the
    /// best at the full price too.
    fn cut(&mut self, limits: Limits, costs: &Costs, meter: &mut Meter) -> Result<(), Error> {
        let cols = &mut self.cols[..limits.lines()];
        let full_span = if costs.penalty == 0 { 0 } else { limits.max_step };
        // A margin above the longest step so far makes a second try rare.
        let mut span =
            (self.longest_step + self.longest_step / 4 + 1).next_multiple_of(Graph::SPAN_UNIT);
        loop {
            let problem =
                Problem { limits, costs, bounds: &self.bounds, span: span.min(full_span) };
            self.flow.cut(problem, cols, meter)?;
            self.longest_step = longest_step(cols, limits.count, meter)?;
            if self.longest_step.min(full_span) <= span {
                return Ok(());
            }
            span *= 2;
        }
    }

    fn keeps_max_gap(&self, limits: Limits, meter: &mut Meter) -> Result<bool, Error> {
        let Some(max_gap) = limits.max_gap else { return Ok(true) };
        for row in self.cols[..limits.lines()].chunks(limits.count) {
            if row.windows(2).any(|pair| (pair[1] - pair[0]) as usize > max_gap) {
                return Ok(false);
            }
            meter.tick(5 + limits.count)?;
        }
        Ok(true)
    }
}

/// The longest step of the `count` ridges whose lines stand on `cols`.
fn longest_step(cols: &[u32], count: usize, meter: &mut Meter) -> Result<usize, Error> {
    let mut longest = 0;
    for (above, below) in cols.iter().zip(&cols[count..]) {
        longest = longest.max(above.abs_diff(*below));
        meter.tick(2)?;
    }
    Ok(longest as usize)
}
