//! The graph whose minimum cut is the best ridges, after Ishikawa.
//!
//! A line has one node for each column `c` from its left bound up to, but not including, its right
//! bound. The node states that the ridge lies to the right of `c`. A cut makes every node true or
//! false, and pays for each arc from a true node to a false one.
//!
//! - **Cells.** Making a node true moves the ridge from `c` to `c + 1`. What that saves is the
//!   node's *excess*, which stands for an arc from the source, or to the sink if it is negative.
//! - **Limits.** Each is an implication, and so an arc of unlimited capacity. A ridge to the right of
//!   `c` is to the right of `c - 1`, and of `c + 1` if that is a wall. The next ridge is to the right
//!   of `c + min_gap`, and the previous one of `c - max_gap`. In the rows above and below, it is to
//!   the right of `c - max_step`.
//! - **Penalties.** A *step arc* leads from `c` to `c - e` in the rows above and below, with the
//!   capacity of one penalty for `e = 0` and of two for the others. A step of `d` columns cuts `d - e`
//!   arcs of each offset, and `d + 2 (d - 1) + 2 (d - 2) + ...` is `d * d`.
//!
//! No arc is stored, since its head lies at a fixed offset from its tail. The pseudoflow leaves every
//! arc outside its trees empty or full, so one bit says which way a step arc has room.

use std::ops::Range;

use super::bounds::Bounds;
use super::costs::{Amount, Costs};
use super::limits::Limits;
use crate::Error;
use crate::checkpoint::Meter;

/// More than all the flow that there can be.
const UNLIMITED: Amount = Amount::MAX / 2;

/// The step arcs whose bits share a byte. Their heads are consecutive, so one vector comparison
/// searches them all.
const GROUP: usize = 8;

#[derive(Clone, Copy)]
pub(super) enum ArcKind {
    Rule,
    Step,
}

#[derive(Clone, Copy)]
pub(super) struct Arc {
    pub head: u32,
    pub kind: ArcKind,
}

/// Where a line's nodes lie among all nodes. The numbers wrap, so that they can be negative.
#[derive(Clone, Copy)]
struct Line {
    /// The node that column 0 would have.
    origin: u32,
    /// From a node to the one of the same column, in the row above and in the row below.
    to_rows: [u32; 2],
    /// From a node to the ones that it implies, in the next ridge and in the previous one.
    to_ridges: [u32; 2],
}

/// The most that a graph has to hold.
#[derive(Clone, Copy)]
pub(super) struct GraphSize {
    pub lines: usize,
    pub nodes: usize,
    pub span: usize,
}

/// What a graph is laid out for.
#[derive(Clone, Copy)]
pub(super) struct Problem<'a> {
    pub limits: Limits,
    pub costs: &'a Costs<'a>,
    /// They must be tight, so that no rule leads from a node to a statement that is always false.
    pub bounds: &'a Bounds,
    /// Step arcs have offsets below this. Longer steps are charged too little.
    pub span: usize,
}

pub(super) struct Graph {
    max_step: u32,
    span: usize,
    step_capacity: Amount,
    lines: Vec<Line>,
    line_of: Vec<u32>,
    /// For each node, a bit for each arc out of it that has room and is in no tree. One byte holds
    /// the rules, in the order of [`Self::rule_heads`]. Then come the groups of step arcs, from left
    /// to right, and in turn for the row above and the row below.
    open: Vec<u8>,
}

/// The bytes that a node has in [`Graph::open`].
#[inline(always)]
fn open_bytes(span: usize) -> usize {
    1 + 2 * (2 * span).div_ceil(GROUP)
}

impl Graph {
    /// Spans up to a multiple of this take the same bytes, and the same time to search.
    pub const SPAN_UNIT: usize = GROUP / 2;

    pub fn bytes(size: GraphSize) -> u128 {
        let node_bytes = size_of::<u32>() + open_bytes(size.span);
        size.lines as u128 * size_of::<Line>() as u128 + size.nodes as u128 * node_bytes as u128
    }

    pub fn new(size: GraphSize, meter: &mut Meter) -> Result<Self, Error> {
        Ok(Self {
            max_step: 0,
            span: 0,
            step_capacity: 0,
            lines: meter.with_capacity(size.lines)?,
            line_of: meter.with_capacity(size.nodes)?,
            open: meter.with_capacity(size.nodes.saturating_mul(open_bytes(size.span)))?,
        })
    }

    /// Replaces the graph by that of `problem`, and calls `add_node` with each node's excess.
    pub fn lay_out(
        &mut self,
        problem: Problem,
        meter: &mut Meter,
        mut add_node: impl FnMut(Amount),
    ) -> Result<(), Error> {
        let Problem { limits, costs, bounds, span } = problem;
        self.max_step = limits.max_step as u32;
        self.span = span;
        self.step_capacity = 2 * costs.penalty;
        self.number_lines(problem, meter)?;
        self.line_of.clear();
        self.open.clear();
        let nodes_of = |line: usize| i64::from(bounds.left[line])..i64::from(bounds.right[line]);
        for line in 0..limits.lines() {
            let row = line / limits.count;
            let own = nodes_of(line);
            let [above, below, next, previous] =
                neighbours(limits, line).map(|line| line.map(nodes_of));
            let mut cost = costs.at(row, own.start as usize).unwrap_or_default();
            meter.tick(40)?;
            for col in own.clone() {
                // A statement left of a line's nodes is always true, and implying it takes no arc.
                let implies = |nodes: &Option<Range<i64>>, offset: i64| {
                    nodes.as_ref().is_some_and(|nodes| col + offset >= nodes.start)
                };
                let to_the_right = costs.at(row, col as usize + 1);
                self.open.push(to_bits([
                    col > own.start,
                    to_the_right.is_none(),
                    implies(&next, limits.min_gap as i64),
                    implies(&previous, -(limits.max_gap.unwrap_or(0) as i64)),
                    implies(&above, -(limits.max_step as i64)),
                    implies(&below, -(limits.max_step as i64)),
                ]));
                let penalties = self.add_step_arcs(col, [&above, &below]);
                // No ridge stops on a wall, so any cost will do for one.
                let next_cost = to_the_right.unwrap_or(cost);
                add_node(cost - next_cost + costs.penalty * Amount::from(penalties));
                cost = next_cost;
                self.line_of.push(line as u32);
                meter.tick(self.search_nanos())?;
            }
        }
        Ok(())
    }

    fn number_lines(&mut self, problem: Problem, meter: &mut Meter) -> Result<(), Error> {
        let Problem { limits, bounds, .. } = problem;
        self.lines.clear();
        let mut nodes = 0u32;
        for (&left, &right) in bounds.left.iter().zip(&bounds.right).take(limits.lines()) {
            self.lines.push(Line {
                origin: nodes.wrapping_sub(left),
                to_rows: [0; 2],
                to_ridges: [0; 2],
            });
            nodes += right - left;
            meter.tick(10)?;
        }
        for line in 0..limits.lines() {
            let [above, below, next, previous] = neighbours(limits, line);
            let shift = |other: Option<usize>, offset: u32| {
                other.map_or(0, |other| {
                    self.lines[other]
                        .origin
                        .wrapping_sub(self.lines[line].origin)
                        .wrapping_add(offset)
                })
            };
            let max_gap = limits.max_gap.unwrap_or(0) as u32;
            let to_rows = [shift(above, 0), shift(below, 0)];
            let to_ridges =
                [shift(next, limits.min_gap as u32), shift(previous, max_gap.wrapping_neg())];
            self.lines[line] = Line { to_rows, to_ridges, ..self.lines[line] };
            meter.tick(20)?;
        }
        Ok(())
    }

    /// Appends the bits of a node's step arcs, given the columns that have nodes in the two `rows`.
    /// Returns the penalties that the arcs add to its excess.
    fn add_step_arcs(&mut self, col: i64, rows: [&Option<Range<i64>>; 2]) -> i64 {
        let span = self.span as i64;
        let mut penalties = 0;
        let mut heads = [0..0, 0..0];
        for (side, nodes) in rows.into_iter().enumerate() {
            let Some(nodes) = nodes.as_ref().filter(|_| span > 0) else { continue };
            // Statements beyond a line's bounds are settled, so they act as the source or the sink.
            let capacity_of = |arcs: i64| (2 * arcs.min(span) - 1).max(0);
            penalties += capacity_of(nodes.start - col) - capacity_of(col + 1 - nodes.end);
            // The two arcs of offset 0 become one like the others, by filling one of them. Columns
            // take turns in which, so that the flow this sends cancels out nearby.
            let has_room = (col as usize + side).is_multiple_of(2);
            if nodes.contains(&col) {
                penalties += if has_room { 1 } else { -1 };
            }
            heads[side] = nodes.start..nodes.end.min(col + i64::from(has_room));
        }
        for first in (col + 1 - span..col + span).step_by(GROUP) {
            let before = |col: i64| ((1u32 << (col - first).clamp(0, GROUP as i64)) - 1) as u8;
            self.open.extend(heads.iter().map(|heads| before(heads.end) & !before(heads.start)));
        }
        penalties
    }

    /// About how long [`Self::find_arc`] takes.
    #[inline(always)]
    pub fn search_nanos(&self) -> usize {
        60 + 2 * self.span
    }

    #[inline(always)]
    pub fn line_of(&self, node: u32) -> usize {
        self.line_of[node as usize] as usize
    }

    #[inline(always)]
    pub fn capacity(&self, kind: ArcKind) -> Amount {
        match kind {
            ArcKind::Rule => UNLIMITED,
            ArcKind::Step => self.step_capacity,
        }
    }

    /// The nodes that `node` implies, for those rules whose bit is set.
    #[inline(always)]
    fn rule_heads(&self, node: u32, line: Line) -> [u32; 6] {
        let [above, below] = line.to_rows.map(|shift| shift.wrapping_sub(self.max_step));
        let [next, previous] = line.to_ridges;
        [1u32.wrapping_neg(), 1, next, previous, above, below].map(|shift| node.wrapping_add(shift))
    }

    /// The head of the leftmost step arc from `node` to the row above (0) or below (1).
    #[inline(always)]
    fn first_step_head(&self, node: u32, line: Line, side: usize) -> u32 {
        node.wrapping_add(line.to_rows[side]).wrapping_add(1).wrapping_sub(self.span as u32)
    }

    /// An arc with room from `node` to a node that has `label`.
    ///
    /// Nine searches in ten find none. So it compares the labels of all heads, whether their arcs
    /// are open or not, and masks the outcome, which leaves few branches to mispredict.
    #[inline(always)]
    pub fn find_arc(&self, node: u32, labels: &[u32], label: u32) -> Option<Arc> {
        let line = self.lines[self.line_of(node)];
        let bytes = open_bytes(self.span);
        let (limits, steps) = self.open[node as usize * bytes..][..bytes].split_first()?;
        let has_label = |head: u32| labels.get(head as usize) == Some(&label);

        let heads = self.rule_heads(node, line);
        let found = limits & to_bits(heads.map(has_label));
        if found != 0 {
            return Some(Arc { head: heads[found.trailing_zeros() as usize], kind: ArcKind::Rule });
        }
        // Flow that arrives further right has more ways to go on, since it can always move left.
        for (group, sides) in steps.as_chunks::<2>().0.iter().enumerate().rev() {
            for (side, &open) in sides.iter().enumerate() {
                if open == 0 {
                    continue;
                }
                let first =
                    self.first_step_head(node, line, side).wrapping_add((group * GROUP) as u32);
                let found = open
                    & match labels.get(first as usize..).and_then(<[u32]>::first_chunk::<GROUP>) {
                        Some(labels) => to_bits(labels.map(|other| other == label)),
                        None => to_bits::<GROUP>(std::array::from_fn(|bit| {
                            has_label(first.wrapping_add(bit as u32))
                        })),
                    };
                if found != 0 {
                    return Some(Arc {
                        head: first.wrapping_add(found.ilog2()),
                        kind: ArcKind::Step,
                    });
                }
            }
        }
        None
    }

    /// Hides an arc that joins a tree from [`Self::find_arc`], or shows one that has left it with
    /// room from `tail` to its head. A rule always has room, and stays as it is.
    #[inline(always)]
    pub fn toggle(&mut self, tail: u32, arc: Arc) {
        if let ArcKind::Step = arc.kind {
            let side = usize::from(arc.head > tail);
            let first = self.first_step_head(tail, self.lines[self.line_of(tail)], side);
            let bit = arc.head.wrapping_sub(first) as usize;
            self.open[tail as usize * open_bytes(self.span) + 1 + 2 * (bit / GROUP) + side] ^=
                1 << (bit % GROUP);
        }
    }
}

/// The lines that rules tie to `line`: above, below, the next ridge, and the previous one.
fn neighbours(limits: Limits, line: usize) -> [Option<usize>; 4] {
    let ridge = line % limits.count;
    [
        line.checked_sub(limits.count),
        Some(line + limits.count).filter(|&below| below < limits.lines()),
        (ridge + 1 < limits.count).then_some(line + 1),
        (ridge > 0 && limits.max_gap.is_some()).then(|| line - 1),
    ]
}

/// The first flag becomes the lowest bit.
#[inline(always)]
fn to_bits<const N: usize>(flags: [bool; N]) -> u8 {
    (0..N).fold(0, |bits, bit| bits | u8::from(flags[bit]) << bit)
}
