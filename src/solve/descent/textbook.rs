//! Descent as a textbook has it: the oracle of the tests and the baseline of the benchmark.

use std::ops::Add;

/// The highest and the lowest total.
pub fn max_and_min<Cell: Copy + Into<i64>>(cells: &[Cell], cols: usize) -> (i64, i64) {
    let mut highest: Vec<i64> = cells[..cols].iter().map(|&cell| cell.into()).collect();
    let mut lowest = highest.clone();
    let mut next_highest = highest.clone();
    let mut next_lowest = lowest.clone();
    for row in cells.chunks(cols).skip(1) {
        for col in 0..cols {
            let mut high = i64::MIN;
            let mut low = i64::MAX;
            for from in [col.wrapping_sub(1), col, col + 1] {
                if from < cols {
                    high = high.max(highest[from]);
                    low = low.min(lowest[from]);
                }
            }
            next_highest[col] = high + row[col].into();
            next_lowest[col] = low + row[col].into();
        }
        std::mem::swap(&mut highest, &mut next_highest);
        std::mem::swap(&mut lowest, &mut next_lowest);
    }
    (highest.into_iter().fold(i64::MIN, i64::max), lowest.into_iter().fold(i64::MAX, i64::min))
}

/// The lowest total and its leftmost path.
pub fn min_with_path<Cell, Sum>(cells: &[Cell], cols: usize) -> (Sum, Vec<u32>)
where
    Cell: Copy + Into<Sum>,
    Sum: Copy + PartialOrd + Add<Output = Sum>,
{
    let rows = cells.len() / cols;
    let mut sums: Vec<Sum> = cells[..cols].iter().map(|&cell| cell.into()).collect();
    let mut next = sums.clone();
    let mut steps = vec![0i8; cells.len()];
    for row in 1..rows {
        for col in 0..cols {
            let mut best = col.saturating_sub(1);
            for from in [col, col + 1] {
                if from < cols && sums[from] < sums[best] {
                    best = from;
                }
            }
            next[col] = sums[best] + cells[row * cols + col].into();
            steps[row * cols + col] = best.wrapping_sub(col) as i8;
        }
        std::mem::swap(&mut sums, &mut next);
    }
    let mut col = (0..cols).fold(0, |best, col| if sums[col] < sums[best] { col } else { best });
    let total = sums[col];
    let mut path = vec![0; rows];
    for row in (0..rows).rev() {
        path[row] = col as u32;
        col = col.wrapping_add_signed(steps[row * cols + col].into());
    }
    (total, path)
}
