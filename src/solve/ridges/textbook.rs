//! Ridges as a textbook has them: Ishikawa's graph, arc by arc, and Dinic's maximum flow. It is the
//! oracle of the tests.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

const NEVER: i128 = 1 << 100;
const SOURCE: usize = 0;
const SINK: usize = 1;

/// The leftmost of the `count` ridges with the lowest total. A cell of `None` is a wall.
pub fn lowest_ridges(
    cells: &[Option<i64>],
    cols: usize,
    count: usize,
    gaps: RangeInclusive<i64>,
    max_step: i64,
    step_penalty: i64,
) -> Option<Vec<Vec<u32>>> {
    let rows = cells.len() / cols;
    let width = cols as i64;
    // The statement that a ridge stands on `col` or right of it. True ones lie on the source's side.
    let at_least = |row: usize, ridge: usize, col: i64| match col {
        ..=0 => SOURCE,
        _ if col >= width => SINK,
        _ => 2 + (row * count + ridge) * cols + col as usize,
    };
    let least = i128::from(*cells.iter().flatten().min()?);
    let mut network =
        Network { arcs: Vec::new(), arcs_from: vec![Vec::new(); 2 + cells.len() * count] };
    for (row, ridge) in (0..rows).flat_map(|row| (0..count).map(move |ridge| (row, ridge))) {
        for col in 0..width {
            let node = at_least(row, ridge, col);
            let next = at_least(row, ridge, col + 1);
            let cell = cells[row * cols + col as usize];
            network.add(node, next, cell.map_or(NEVER, |cell| i128::from(cell) - least));
            network.add(next, node, NEVER);
            if ridge + 1 < count {
                network.add(node, at_least(row, ridge + 1, col + gaps.start()), NEVER);
            }
            if ridge > 0 {
                network.add(node, at_least(row, ridge - 1, col - gaps.end()), NEVER);
            }
            for other in [row.wrapping_sub(1), row + 1].into_iter().filter(|&other| other < rows) {
                network.add(node, at_least(other, ridge, col - max_step), NEVER);
                for offset in 0..max_step.min(col) {
                    let price = i128::from(step_penalty) * if offset == 0 { 1 } else { 2 };
                    network.add(node, at_least(other, ridge, col - offset), price);
                }
            }
        }
    }
    let distances = network.saturate()?;
    let col = |row, ridge| {
        (1..width).filter(|&col| distances[at_least(row, ridge, col)].is_some()).count()
    };
    Some((0..count).map(|ridge| (0..rows).map(|row| col(row, ridge) as u32).collect()).collect())
}

struct Network {
    /// Each arc's head and room. The reverse of arc `a` is `a ^ 1`.
    arcs: Vec<(usize, i128)>,
    arcs_from: Vec<Vec<usize>>,
}

impl Network {
    fn add(&mut self, tail: usize, head: usize, capacity: i128) {
        for (tail, head, room) in [(tail, head, capacity), (head, tail, 0)] {
            self.arcs_from[tail].push(self.arcs.len());
            self.arcs.push((head, room));
        }
    }

    /// Sends all the flow that fits, and returns the distances of the nodes that the source still
    /// reaches. `None` if every cut breaks a rule.
    fn saturate(&mut self) -> Option<Vec<Option<usize>>> {
        let mut flow = 0;
        while flow < NEVER {
            let distances = self.distances();
            if distances[SINK].is_none() {
                return Some(distances);
            }
            flow += self.send(SOURCE, NEVER, &distances, &mut vec![0; distances.len()]);
        }
        None
    }

    fn distances(&self) -> Vec<Option<usize>> {
        let mut distances = vec![None; self.arcs_from.len()];
        distances[SOURCE] = Some(0);
        let mut queue = VecDeque::from([(SOURCE, 0)]);
        while let Some((tail, distance)) = queue.pop_front() {
            for (head, room) in self.arcs_from[tail].iter().map(|&arc| self.arcs[arc]) {
                if room > 0 && distances[head].is_none() {
                    distances[head] = Some(distance + 1);
                    queue.push_back((head, distance + 1));
                }
            }
        }
        distances
    }

    /// Sends up to `most` to the sink on shortest paths. `spent` counts each node's useless arcs.
    fn send(
        &mut self,
        tail: usize,
        most: i128,
        distances: &[Option<usize>],
        spent: &mut [usize],
    ) -> i128 {
        if tail == SINK {
            return most;
        }
        let mut sent = 0;
        while sent < most
            && let Some(&arc) = self.arcs_from[tail].get(spent[tail])
        {
            let (head, room) = self.arcs[arc];
            if room > 0 && distances[head] > distances[tail] {
                let more = self.send(head, room.min(most - sent), distances, spent);
                self.arcs[arc].1 -= more;
                self.arcs[arc ^ 1].1 += more;
                sent += more;
            }
            spent[tail] += usize::from(sent < most);
        }
        sent
    }
}
