//! Finds where a booster's jumps stop.

use crate::checkpoint::Meter;
use crate::solve::no_path::DeadEnd;
use crate::{Error, Grid};

/// The row after the lowest that a jump lands in. Jumps may pass over rows above that.
pub(super) fn find(grid: &Grid, meter: &mut Meter) -> Result<DeadEnd, Error> {
    // For each column, the first row that no jump down it reaches.
    let mut below_reach = meter.filled(grid.cols(), 0)?;
    below_reach[0] = 1;
    let mut rows_landed_in = 0;
    for row in 0..grid.rows() {
        let mut past_reach = 0;
        for (col, below_reach) in below_reach.iter_mut().enumerate() {
            if (col < past_reach || row < *below_reach)
                && let Some(length) = grid.get::<f64>(row, col).map(|length| length as usize)
            {
                past_reach = past_reach.max(col.saturating_add(length).saturating_add(1));
                *below_reach = row.saturating_add(length).saturating_add(1).max(*below_reach);
                rows_landed_in = row + 1;
            }
            meter.tick(10)?;
        }
    }
    Ok(if rows_landed_in < grid.rows() { DeadEnd::Row(rows_landed_in) } else { DeadEnd::End })
}
