//! Knows an index, an axis or a list of coordinates by its numbers. A wall is NaN here.

/// How far a step may be from the mean step, as a part of it. Printed values are rounded.
const STEP_TOLERANCE: f64 = 0.05;
/// Fewer numbers than these are too often in order by chance.
const ORDERED_LEN: usize = 8;

/// The number in one of a table's rows or columns, at a place along it.
type At<'a> = &'a dyn Fn(usize, usize) -> f64;

/// Whether the first of `count` rows or columns, of `len` numbers each, runs as an axis does, with
/// or without its corner. It takes `even_len` numbers to be evenly spaced.
pub(super) fn starts_with_axis(count: usize, len: usize, even_len: usize, at: At) -> bool {
    let is_axis = |from: usize| {
        let steps = |line| (from + 1..len).map(move |place| at(line, place) - at(line, place - 1));
        let mean = |line| (at(line, len - 1) - at(line, from)) / (len - from - 1) as f64;
        let is_even = |line| {
            let mean = mean(line);
            // Any two numbers are evenly spaced, so two must count on, as years do.
            let is_telling = if len - from == 2 { from == 0 && mean == 1.0 } else { mean != 0.0 };
            is_telling && steps(line).all(|step| (step - mean).abs() <= STEP_TOLERANCE * mean.abs())
        };
        let is_ordered =
            |line| steps(line).all(|step| step > 0.0) || steps(line).all(|step| step < 0.0);
        (at(0, from) == 0.0 && steps(0).all(|step| step == 1.0))
            || (len - from >= even_len && is_even(0) && !(1..count).all(is_even))
            || (len - from >= ORDERED_LEN && is_ordered(0) && !(1..count).all(is_ordered))
    };
    count > 1 && (0..len.saturating_sub(1).min(2)).any(is_axis)
}

/// Whether the first two columns are coordinates: their pairs fill a rectangle line by line, or
/// are many and in order, as in a sparse matrix.
pub(super) fn is_one_cell_a_line(rows: usize, at: At) -> bool {
    [(0, 1), (1, 0)].into_iter().any(|(slow, fast)| {
        let stays = |row: usize| at(row, slow) == at(row - 1, slow);
        let Some(run) = (1..rows).find(|&row| !stays(row)) else { return false };
        let repeats = |row: usize| {
            stays(row) != row.is_multiple_of(run) && at(row, fast) == at(row % run, fast)
        };
        let pair = |row| (at(row, slow), at(row, fast));
        let is_full = run > 1 && rows.is_multiple_of(run) && at(0, fast) != at(1, fast);
        let is_sorted = rows >= ORDERED_LEN && (1..rows).all(|row| pair(row - 1) < pair(row));
        (is_full && (1..rows).all(repeats)) || (is_sorted && (1..rows).any(stays))
    })
}
