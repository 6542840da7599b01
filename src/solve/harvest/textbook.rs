//! Harvest as a textbook has it: the oracle of the tests and the baseline of the benchmark.

/// Two robots from the top corners: nine moves into every pair of columns, row by row.
pub fn most_for_two<Cell: Copy + Into<i64>>(cells: &[Cell], cols: usize) -> i64 {
    const UNREACHED: i64 = -1;
    let gain = |row: &[Cell], left: usize, right: usize| {
        row[left].into() + if left == right { 0 } else { row[right].into() }
    };
    let mut totals = vec![UNREACHED; cols * cols];
    let mut next = totals.clone();
    totals[cols - 1] = gain(cells, 0, cols - 1);
    for row in cells.chunks(cols).skip(1) {
        for left in 0..cols {
            for right in 0..cols {
                let mut best = UNREACHED;
                for from_left in [left.wrapping_sub(1), left, left + 1] {
                    for from_right in [right.wrapping_sub(1), right, right + 1] {
                        if from_left < cols && from_right < cols {
                            best = best.max(totals[from_left * cols + from_right]);
                        }
                    }
                }
                next[left * cols + right] =
                    if best == UNREACHED { best } else { best + gain(row, left, right) };
            }
        }
        std::mem::swap(&mut totals, &mut next);
    }
    totals.into_iter().fold(UNREACHED, i64::max)
}
