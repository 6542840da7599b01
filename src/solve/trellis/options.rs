//! Checks a trellis's lists, and cuts its tables down to the steps that a path could take.

use super::step_table::StepTable;
use crate::checkpoint::{Meter, STRIDE};
use crate::solve::sweep::Steps;
use crate::{Error, Stopped};

/// Checks that each entry of the list `field` is one of `count` things, which `plural` names.
pub(super) fn check_entries(
    (field, entries): (&str, &[u32]),
    (plural, count): (&str, usize),
    meter: &mut Meter,
) -> Result<(), Error> {
    for (piece, entries) in entries.chunks(STRIDE).enumerate() {
        if let Some(index) = entries.iter().position(|&entry| entry as usize >= count) {
            let cause = format!("is {}, but {plural} are 0 to {}", entries[index], count - 1);
            return Err(Error::invalid_option(
                format!("{field}[{}]", piece * STRIDE + index),
                cause,
            ));
        }
        meter.tick(entries.len())?;
    }
    Ok(())
}

pub(super) fn check_tables(tables: &[StepTable], meter: &mut Meter) -> Result<(), Error> {
    if tables.is_empty() {
        return Err(Error::invalid_option("steps", "has 0 tables, but it needs at least one"));
    }
    for (index, table) in tables.iter().enumerate() {
        if table.penalties.is_empty() {
            let field = format!("steps[{index}].penalties");
            return Err(Error::invalid_option(field, "is empty, but it needs at least one entry"));
        }
        meter.tick(2)?;
    }
    Ok(())
}

/// Whether the penalty of every allowed step is a whole number.
pub(super) fn are_whole(tables: &[StepTable], meter: &mut Meter) -> Result<bool, Stopped> {
    for piece in tables.iter().flat_map(|table| table.penalties.chunks(STRIDE)) {
        if piece.iter().any(|penalty| penalty.is_finite() && penalty.fract() != 0.0) {
            return Ok(false);
        }
        meter.tick(4 * piece.len())?;
    }
    Ok(true)
}

/// Each table's steps of at most `longest` states either way. A table that no state uses has none,
/// so it neither slows the sweep nor counts towards an overflow.
pub(super) fn usable_steps<'a>(
    tables: &'a [StepTable],
    state_steps: &[u32],
    longest: usize,
    meter: &mut Meter,
) -> Result<Vec<Steps<'a>>, Error> {
    let mut is_used = meter.filled(tables.len(), false)?;
    is_used[0] = state_steps.is_empty();
    for piece in state_steps.chunks(STRIDE) {
        piece.iter().for_each(|&table| is_used[table as usize] = true);
        meter.tick(piece.len())?;
    }
    let mut steps = meter.with_capacity(tables.len())?;
    for (table, is_used) in tables.iter().zip(is_used) {
        steps.push(if is_used { trim(table, longest, meter)? } else { Steps::NONE });
        meter.tick(5)?;
    }
    Ok(steps)
}

/// From the table's first step that is allowed and at most `longest`, to its last.
fn trim<'a>(table: &'a StepTable, longest: usize, meter: &mut Meter) -> Result<Steps<'a>, Stopped> {
    let mut kept = None;
    let mut largest = 0f64;
    for (index, penalty) in table.penalties.iter().enumerate() {
        let length = i64::from(table.first) + index as i64;
        if penalty.is_finite() && length.unsigned_abs() <= longest as u64 {
            let (start, first) = kept.map_or((index, length), |(start, _, first)| (start, first));
            kept = Some((start, index, first));
            largest = largest.max(penalty.abs());
        }
        meter.tick(3)?;
    }
    Ok(kept.map_or(Steps::NONE, |(start, end, first)| Steps::Listed {
        first: first as isize,
        penalties: &table.penalties[start..=end],
        largest,
    }))
}
