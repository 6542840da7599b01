//! Time warping as a textbook has it: the oracle of the tests and the baseline of the benchmark.

use std::ops::Add;

/// The lowest total, and the row and column of each cell on its path.
///
/// `cost` is `None` on a wall. A cell that is entered diagonally counts `diagonal_weight` times,
/// and a weight of 0 forbids that step.
pub fn min_with_path<Sum: Copy + Default + PartialOrd + Add<Output = Sum>>(
    (rows, cols): (usize, usize),
    diagonal_weight: usize,
    subsequence: bool,
    cost: impl Fn(usize, usize) -> Option<Sum>,
) -> Option<(Sum, Vec<(usize, usize)>)> {
    let mut sums: Vec<Option<Sum>> = vec![None; rows * cols];
    let mut came_from = vec![0; rows * cols];
    for cell in 0..rows * cols {
        let row = cell / cols;
        let col = cell % cols;
        let Some(cost) = cost(row, col) else { continue };
        let mut best = (row == 0 && (col == 0 || subsequence)).then(Sum::default);
        came_from[cell] = cell;
        for (up, back, weight) in [(1, 1, diagonal_weight), (1, 0, 1), (0, 1, 1)] {
            if weight == 0 || up > row || back > col {
                continue;
            }
            let source = cell - up * cols - back;
            let Some(sum) = sums[source] else { continue };
            let sum = if weight == 2 { sum + cost } else { sum };
            if best.is_none_or(|best| sum < best) {
                best = Some(sum);
                came_from[cell] = source;
            }
        }
        sums[cell] = best.map(|sum| sum + cost);
    }
    let ends = rows * cols - if subsequence { cols } else { 1 }..rows * cols;
    let live_ends = ends.filter_map(|end| Some((sums[end]?, end)));
    let (total, mut cell) =
        live_ends.reduce(|best, end| if end.0 < best.0 { end } else { best })?;
    let mut path = vec![(cell / cols, cell % cols)];
    while came_from[cell] != cell {
        cell = came_from[cell];
        path.push((cell / cols, cell % cols));
    }
    path.reverse();
    Some((total, path))
}
