//! The solvers. They know nothing of tokio, protobuf or files.

pub(crate) mod alignment;
mod blame;
pub(crate) mod booster;
mod ctc;
pub(crate) mod descent;
pub(crate) mod harvest;
mod mask;
mod no_path;
mod objective;
pub(crate) mod ridges;
#[cfg(test)]
mod samples;
pub(crate) mod scores;
mod solver;
mod sweep;
#[cfg(test)]
mod tests;
mod total;
pub(crate) mod trellis;
pub(crate) mod warp;

#[cfg(any(test, feature = "service"))]
use fearless_simd::Level;

pub use self::alignment::{Alignment, AlignmentSolution, Span};
pub use self::booster::{Booster, BoosterSolution};
pub use self::descent::{Descent, DescentSolution};
pub use self::harvest::{Harvest, HarvestSolution};
pub use self::objective::Objective;
pub use self::ridges::{Ridges, RidgesSolution};
pub use self::scores::{check_log_probs, check_scores};
pub use self::solver::Solver;
use self::total::{EXACT_LIMIT, REAL_LIMIT};
pub use self::total::{ScoredPath, Total};
pub use self::trellis::{StepTable, Trellis, TrellisSolution};
pub use self::warp::{Warp, WarpSolution, WarpSteps};
use crate::checkpoint::Meter;
use crate::{Error, Grid};

/// Why an attempt in one type of lane ended early.
enum AttemptError {
    /// The cells or the sums do not fit these lanes.
    Outgrown,
    Failed(Error),
}

impl<E: Into<Error>> From<E> for AttemptError {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

/// Makes the attempts in order, until one is wide enough for the job.
///
/// Narrow lanes are tried without looking first, since scanning the grid would cost as much as
/// solving it. Most grids that outgrow them do so in their first rows.
fn in_narrowest_lanes<Input, Output>(
    job: &Input,
    attempts: impl IntoIterator<Item: Fn(&Input, &mut Meter) -> Result<Output, AttemptError>>,
    out_of_range: impl FnOnce(&mut Meter) -> Error,
    meter: &mut Meter,
) -> Result<Output, Error> {
    for attempt in attempts {
        match meter.scope(|meter| attempt(job, meter)) {
            Ok(output) => return Ok(output),
            Err(AttemptError::Failed(error)) => return Err(error),
            Err(AttemptError::Outgrown) => {}
        }
    }
    Err(out_of_range(meter))
}

fn check_column(option: &'static str, col: u32, grid: &Grid) -> Result<usize, Error> {
    let cols = grid.cols();
    if col as usize >= cols {
        return Err(Error::Column { option, col, cols });
    }
    Ok(col as usize)
}

fn check_step_penalty(penalty: f64) -> Result<(), Error> {
    if penalty.is_finite() && penalty >= 0.0 { Ok(()) } else { Err(Error::StepPenalty { penalty }) }
}

/// Every vector level that this machine has, with its name, widest first.
#[cfg(any(test, feature = "service"))]
pub(crate) fn vector_levels() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let levels = [
        ("avx512", best.as_avx512().map(Level::Avx512)),
        ("avx2", best.as_avx2().map(Level::Avx2)),
        ("sse4.2", best.as_sse4_2().map(Level::Sse4_2)),
        ("sse2", best.as_sse2().map(Level::Sse2)),
    ];
    #[cfg(target_arch = "aarch64")]
    let levels = [("neon", best.as_neon().map(Level::Neon))];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64")))]
    let levels = [];
    let scalar = ("scalar", best.is_fallback().then_some(best));
    levels.into_iter().chain([scalar]).filter_map(|(name, level)| Some((name, level?))).collect()
}
