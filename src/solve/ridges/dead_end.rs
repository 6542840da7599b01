//! Finds the first row in which the ridges have no room.

use super::limits::Limits;
use crate::checkpoint::Meter;
use crate::{Error, Grid};

/// Adds one row at a time, and keeps the leftmost ridges that meet the rules so far.
///
/// Every rule says that a ridge which stands this far right forces a neighbour that far right. So
/// a ridge only ever moves right, and there is no room once one has left the grid.
pub(super) fn first_row_without_room(
    grid: &Grid,
    limits: Limits,
    meter: &mut Meter,
) -> Result<Option<usize>, Error> {
    let Limits { rows, count, min_gap, max_gap, max_step, .. } = limits;
    let mut cols: Vec<u32> = meter.filled(limits.lines(), 0)?;
    // Lines with a column that each must reach.
    let mut pending: Vec<(usize, usize)> = Vec::new();
    for last_row in 0..rows {
        let new_lines = last_row * count..(last_row + 1) * count;
        for line in new_lines.clone() {
            let above = line.checked_sub(count).map_or(0, |above| cols[above] as usize);
            meter.push(&mut pending, (line, above.saturating_sub(max_step)))?;
        }
        // A bit for each ridge that has been given a place in the new row.
        let mut placed = 0u64;
        while let Some((line, mut col)) = pending.pop() {
            meter.tick(20)?;
            let row = line / count;
            let ridge = line % count;
            if col <= cols[line] as usize && (row < last_row || placed >> ridge & 1 == 1) {
                continue;
            }
            while col < grid.cols() && grid.get::<f64>(row, col).is_none() {
                col += 1;
                meter.tick(10)?;
            }
            if col >= grid.cols() {
                return Ok(Some(last_row));
            }
            cols[line] = col as u32;
            placed |= u64::from(row == last_row) << ridge;
            let neighbours = [
                (row > 0).then(|| (line - count, col.saturating_sub(max_step))),
                (row < last_row).then(|| (line + count, col.saturating_sub(max_step))),
                max_gap.filter(|_| ridge > 0).map(|gap| (line - 1, col.saturating_sub(gap))),
                (ridge + 1 < count).then(|| (line + 1, col + min_gap)),
            ];
            for (other, forced) in neighbours.into_iter().flatten() {
                if forced > cols[other] as usize {
                    meter.push(&mut pending, (other, forced))?;
                }
            }
        }
    }
    Ok(None)
}
