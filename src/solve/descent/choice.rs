//! Picks the kernels and the lanes that a descent is tried in.

use super::narrow_bytes::{self, NarrowBytes};
use super::three_wide;
use super::unit_step::{self, InRegisters, InRuns};
use crate::CellType;
use crate::checkpoint::Meter;
use crate::solve::attempt::AttemptError;
use crate::solve::sweep::{
    Attempt, Bytes, Doubles, Floats, Integers, Kernel, Lanes, Longs, Steps, SweepJob, Swept,
    TwoRows, best_paths, general_attempts,
};

/// The attempts to make, from the narrowest lanes to the widest.
pub(super) fn attempts(job: &SweepJob) -> impl Iterator<Item = Attempt> + use<> {
    let is_unpinned = job.starts.is_empty() && job.ends.is_empty();
    let is_unit = matches!(job.steps, [Steps::Quadratic { reach: 1, penalty: 0.0 }]);

    // Cells from 0 to 255 have the quickest kernels, so any whole cells are tried in those first.
    let in_bytes: Option<Attempt> = match job.states {
        _ if !is_unit || !job.exact => None,
        // One or two columns are quicker in scalar registers.
        1 | 2 => None,
        3 if is_unpinned && job.with_path => Some(three_wide::solve::<true>),
        3 if is_unpinned => Some(three_wide::solve::<false>),
        3..=narrow_bytes::WIDEST => Some(with::<Bytes, NarrowBytes>),
        _ => Some(with::<Bytes, InRuns>),
    };
    let fits_registers = job.states <= unit_step::WIDEST_IN_REGISTERS;
    let others: &[Attempt] = match (job.exact, job.grid.cell_type(), fits_registers) {
        _ if !is_unit => general_attempts(job),
        (true, _, true) => &[with::<Integers, InRegisters>, with::<Longs, InRegisters>],
        (true, _, false) => &[with::<Integers, InRuns>, with::<Longs, InRuns>],
        // With no penalty, no sum of `f32` cells can outgrow an `f64`.
        (false, CellType::F32, true) => &[with::<Floats, InRegisters>],
        (false, CellType::F32, false) if TwoRows::suits(job) => &[two_rows],
        (false, CellType::F32, false) => &[with::<Floats, InRuns>],
        (false, _, true) => &[with::<Doubles, InRegisters>],
        (false, _, false) => &[with::<Doubles, InRuns>],
    };
    in_bytes.into_iter().chain(others.iter().copied())
}

fn two_rows(job: &SweepJob, meter: &mut Meter) -> Result<Swept, AttemptError> {
    best_paths(job, &mut TwoRows::new(job, &InRuns), meter)
}

fn with<L: Lanes, K: Kernel<L> + Default>(
    job: &SweepJob,
    meter: &mut Meter,
) -> Result<Swept, AttemptError> {
    best_paths::<L>(job, &mut K::default(), meter)
}
