//! Dijkstra's search for one more robot's way down, over the arcs' reduced costs.
//!
//! It sees only the cells that are nearer than the end of the best way. With exact potentials the
//! best way costs nothing, and the search sees little else.

use super::gain::Gain;
use super::network::{Flow, Mark, WITHIN};
use crate::Error;
use crate::checkpoint::Meter;
use crate::hints::prefetch;

/// Marks a node as the exit of a visit, where other nodes are the entrances of cells.
const EXIT: u32 = 1 << 31;

pub(super) enum Outcome<G> {
    /// The best way down: its bottom cell, and its length.
    Found { end: usize, loss: G },
    /// The distance that the search had got to.
    Abandoned { radius: G },
}

impl<G: Gain> Flow<'_, G> {
    /// Finds the best way down from `start`, unless that takes more than `most_nodes`.
    pub(super) fn search(
        &mut self,
        start: usize,
        most_nodes: usize,
        meter: &mut Meter,
    ) -> Result<Outcome<G>, Error> {
        self.queue.clear();
        self.reach_entrance(start, G::default(), WITHIN, meter)?;
        let mut radius = G::default();
        for _ in 0..most_nodes {
            let (key, node) = self.queue.pop(meter)?.expect("a live start has a way down");
            meter.tick(50)?;
            let (cell, distance, potential, gain) = if node & EXIT == 0 {
                let cell = node as usize;
                (cell, self.distances[cell], self.potentials[cell], self.gains[cell])
            } else {
                let visit = self.visits[(node ^ EXIT) as usize];
                (visit.cell as usize, visit.distance, visit.potential, G::default())
            };
            if key != distance.key() {
                continue;
            }
            radius = distance;
            let visit = self.marks[cell].visit();
            if visit != 0 && node & EXIT == 0 {
                self.leave_entrance(cell, visit, meter)?;
                continue;
            }
            if cell >= self.bottom {
                return Ok(Outcome::Found { end: cell, loss: distance });
            }
            if visit != 0 && self.visits[visit].robots > 0 {
                let refund = self.visits[visit].refund();
                let cost = G::reduced_cost(potential, refund, self.potentials[cell]);
                self.reach_entrance(cell, distance.plus(cost), WITHIN, meter)?;
            }
            // The search tends to go on downwards, where every row is a cache miss.
            let ahead = cell + 3 * self.pitch;
            prefetch(self.gains, ahead);
            prefetch(self.potentials, ahead);
            prefetch(self.distances, ahead);
            prefetch(&self.marks, ahead);
            for step in [0, 2, 1] {
                let below = self.below(cell, step);
                if !self.gains[below].is_dead() {
                    let cost = G::reduced_cost(potential, gain, self.potentials[below]);
                    self.reach_entrance(below, distance.plus(cost), step, meter)?;
                }
            }
        }
        Ok(Outcome::Abandoned { radius })
    }

    /// From the entrance of a visited cell: on to its exit, or back along a robot that came in.
    fn leave_entrance(
        &mut self,
        cell: usize,
        visit: usize,
        meter: &mut Meter,
    ) -> Result<(), Error> {
        for step in 0..WITHIN {
            let source = self.marks[self.above(cell, step)].visit();
            if self.visits[source].leaving[usize::from(step)] > 0 {
                self.reach_exit(cell, source, G::default(), step, meter)?;
            }
        }
        self.reach_exit(cell, visit, self.gains[cell], WITHIN, meter)
    }

    #[inline(always)]
    fn reach_entrance(
        &mut self,
        cell: usize,
        distance: G,
        arrival: u8,
        meter: &mut Meter,
    ) -> Result<(), Error> {
        if distance.key() >= self.distances[cell].key() {
            return Ok(());
        }
        self.distances[cell] = distance;
        self.marks[cell] = Mark::new(self.marks[cell].visit(), arrival);
        self.queue.push(distance.key(), cell as u32, meter)
    }

    fn reach_exit(
        &mut self,
        from: usize,
        index: usize,
        gain: G,
        arrival: u8,
        meter: &mut Meter,
    ) -> Result<(), Error> {
        let visit = &mut self.visits[index];
        let distance = self.distances[from].plus(G::reduced_cost(
            self.potentials[from],
            gain,
            visit.potential,
        ));
        if distance.key() >= visit.distance.key() {
            return Ok(());
        }
        visit.distance = distance;
        visit.arrival = arrival;
        self.queue.push(distance.key(), EXIT | index as u32, meter)
    }

    /// Sends a robot along the way that the search found, which is followed from its `end`.
    pub(super) fn augment(
        &mut self,
        start: usize,
        end: usize,
        meter: &mut Meter,
    ) -> Result<(), Error> {
        let mut exit = self.visit(end, meter)?;
        loop {
            meter.tick(50)?;
            let visit = &mut self.visits[exit];
            let cell = visit.cell as usize;
            let arrival = visit.arrival;
            let entrance = if arrival == WITHIN {
                visit.robots += 1;
                self.gains[cell] = G::default();
                cell
            } else {
                visit.leaving[usize::from(arrival)] -= 1;
                self.below(cell, arrival)
            };
            if entrance == start {
                return Ok(());
            }
            let mark = self.marks[entrance];
            if mark.arrival() == WITHIN {
                exit = mark.visit();
                let visit = &mut self.visits[exit];
                self.gains[entrance] = G::default().minus(visit.refund());
                visit.robots -= 1;
            } else {
                exit = self.visit(self.above(entrance, mark.arrival()), meter)?;
                self.visits[exit].leaving[usize::from(mark.arrival())] += 1;
            }
        }
    }
}
