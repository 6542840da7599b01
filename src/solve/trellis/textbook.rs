//! Viterbi as a textbook has it: the oracle of the tests and the baseline of the benchmark.

use std::ops::Add;

/// A trellis with every list written out.
pub struct Model<Sum> {
    pub state_cols: Vec<usize>,
    /// For each state, the states that lead to it with their penalties, the lowest state first.
    pub sources: Vec<Vec<(usize, Sum)>>,
    pub starts: Vec<usize>,
    /// The lowest first.
    pub ends: Vec<usize>,
}

/// The lowest total and its path. `cost` is given a row and a column, and is `None` on a wall.
pub fn min_with_path<Sum: Copy + PartialOrd + Add<Output = Sum>>(
    model: &Model<Sum>,
    rows: usize,
    cost: impl Fn(usize, usize) -> Option<Sum>,
) -> Option<(Sum, Vec<u32>)> {
    let states = model.state_cols.len();
    let mut sums = vec![None; states];
    for &start in &model.starts {
        sums[start] = cost(0, model.state_cols[start]);
    }
    let mut next = sums.clone();
    let mut came_from = vec![0u32; rows * states];
    for row in 1..rows {
        for state in 0..states {
            let mut best = None;
            for &(source, penalty) in &model.sources[state] {
                let Some(sum) = sums[source].map(|sum| sum + penalty) else { continue };
                if best.is_none_or(|best| sum < best) {
                    best = Some(sum);
                    came_from[row * states + state] = source as u32;
                }
            }
            next[state] =
                best.zip(cost(row, model.state_cols[state])).map(|(sum, cost)| sum + cost);
        }
        std::mem::swap(&mut sums, &mut next);
    }
    let live_ends = model.ends.iter().filter_map(|&end| Some((sums[end]?, end)));
    let (total, mut state) =
        live_ends.reduce(|best, end| if end.0 < best.0 { end } else { best })?;
    let mut path = vec![0; rows];
    for row in (0..rows).rev() {
        path[row] = state as u32;
        state = came_from[row * states + state] as usize;
    }
    Some((total, path))
}
