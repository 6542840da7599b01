//! The solvers. They know nothing of tokio, protobuf or files.

pub(crate) mod alignment;
mod attempt;
mod blame;
pub(crate) mod booster;
mod ctc;
pub(crate) mod descent;
pub(crate) mod harvest;
#[cfg(any(test, feature = "service"))]
mod levels;
mod mask;
mod no_path;
mod objective;
mod options;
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

pub use self::alignment::{Alignment, AlignmentSolution, Span};
pub use self::booster::{Booster, BoosterSolution};
pub use self::descent::{Descent, DescentSolution};
pub use self::harvest::{Harvest, HarvestSolution};
#[cfg(any(test, feature = "service"))]
pub(crate) use self::levels::vector_levels;
pub use self::objective::Objective;
pub use self::ridges::{Ridges, RidgesSolution};
pub use self::scores::{check_log_probs, check_scores};
pub use self::solver::Solver;
pub use self::total::{ScoredPath, Total};
pub use self::trellis::{StepTable, Trellis, TrellisSolution};
pub use self::warp::{Warp, WarpSolution, WarpSteps};
