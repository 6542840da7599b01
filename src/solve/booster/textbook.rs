//! Booster as a textbook has it: the oracle of the tests and the baseline of the benchmark.

use std::collections::VecDeque;

/// A breadth-first search that tries every jump, and stops once it has seen the goal.
pub fn fewest_jumps<Cell: Copy + Into<i64>>(cells: &[Cell], cols: usize) -> Option<u32> {
    const UNSEEN: u32 = u32::MAX;
    let rows = cells.len() / cols;
    let goal = cells.len() - 1;
    let mut jumps = vec![UNSEEN; cells.len()];
    let mut queue = VecDeque::from([(0, 0)]);
    jumps[0] = 0;
    while jumps[goal] == UNSEEN {
        let (row, col) = queue.pop_front()?;
        let length = cells[row * cols + col].into() as usize;
        let next = jumps[row * cols + col] + 1;
        let mut land = |row: usize, col: usize| {
            if jumps[row * cols + col] == UNSEEN {
                jumps[row * cols + col] = next;
                queue.push_back((row, col));
            }
        };
        for right in col + 1..cols.min(col + length + 1) {
            land(row, right);
        }
        for down in row + 1..rows.min(row + length + 1) {
            land(down, col);
        }
    }
    Some(jumps[goal])
}
