//! Decides how long a search may go on before the potentials are tightened instead.
//!
//! A search is quick if the robot meets few others, and may see the whole grid if not. That is not
//! known in advance, so it gets a share of the time that tightening would take. The choice rests on
//! counted work and never on a clock, so that the same job always gives the same paths.

use super::gain::Gain;
use super::network::Flow;

/// A node takes about 50 ns, so at this rate a search gets half of the last tightening's time.
const NANOS_FOR_A_NODE: usize = 100;

pub(super) struct Choice {
    /// The nanoseconds a cell that tightening may take, or 0 once it has given up.
    budget: usize,
    /// What the last tightening's tiles took.
    tile_nanos: usize,
    /// How far the last abandoned search got.
    radius: f64,
    /// Whether the last robot's way was far longer than that.
    is_crowded: bool,
}

impl Choice {
    pub fn new(budget: usize) -> Self {
        Self { budget, tile_nanos: 0, radius: 0.0, is_crowded: false }
    }

    pub fn budget(&self) -> usize {
        self.budget
    }

    /// The nodes that the next robot's search may see. With none, it is not even begun.
    pub fn most_nodes<G: Gain>(&self, flow: &Flow<G>) -> usize {
        // The first robot's potentials are exact already.
        if self.budget == 0 || flow.visits.len() == 1 {
            return usize::MAX;
        }
        let by_size = 2 * flow.rows() + flow.visits.len() + flow.gains.len() / 128;
        match self.tile_nanos / NANOS_FOR_A_NODE {
            by_time if by_time > by_size => by_time,
            _ if self.is_crowded => 0,
            _ => by_size,
        }
    }

    pub fn abandoned_at(&mut self, radius: f64) {
        self.radius = radius;
    }

    /// Records what tightening returned, and the `length` of the way that it showed.
    pub fn tightened(&mut self, nanos: Option<usize>, length: f64) {
        match nanos {
            Some(nanos) => (self.tile_nanos, self.is_crowded) = (nanos, length > 4.0 * self.radius),
            // It is not tried again, since each robot makes it slower.
            None => self.budget = 0,
        }
    }
}
