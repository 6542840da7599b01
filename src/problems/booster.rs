//! `Booster` and `BoosterSolution`.

use fearless_simd::Level;

use super::answer::{Answer, Route, Score, StepPenalties};
use super::definition::{Definition, Positions, no_path, smaller_grid};
use crate::checkpoint::{Meter, STRIDE};
use crate::proto::job_result::Outcome;
use crate::{Booster, BoosterSolution, Error, Grid, proto};

pub(super) const SCORES: &[&str] = &["jumps"];

impl Definition for proto::Booster {
    fn cost_per_cell(&self) -> u64 {
        3
    }

    fn smaller_job(&self, with_path: bool) -> &'static str {
        smaller_grid(with_path)
    }

    fn validate(&self, _: &mut Meter) -> Result<(), Error> {
        let Self {} = self;
        Booster::new().validate()
    }

    fn positions(&mut self) -> Vec<Positions<'_>> {
        Vec::new()
    }

    fn solve(&self, grid: &Grid, with_path: bool, meter: &mut Meter) -> Result<Outcome, Error> {
        let booster = Booster::new().with_path(with_path);
        let Some(BoosterSolution { jumps, path }) = booster.run(grid, Level::new(), meter)? else {
            return booster.why_no_path(grid, meter).map(no_path);
        };
        let mut rows = meter.with_capacity(path.len())?;
        let mut cols = meter.with_capacity(path.len())?;
        for piece in path.chunks(STRIDE) {
            rows.extend(piece.iter().map(|cell| cell.0));
            cols.extend(piece.iter().map(|cell| cell.1));
            meter.tick(4 * piece.len())?;
        }
        Ok(Outcome::Booster(proto::BoosterSolution { jumps: Some(jumps), rows, cols }))
    }

    fn take_answer(&self, outcome: &mut Outcome) -> Option<Answer> {
        let Outcome::Booster(solution) = outcome else { return None };
        let jumps = Score::total(Some(solution.jumps().into()), None);
        let route = Route::through(&mut solution.rows, &mut solution.cols);
        Some(Answer::new(Score { name: "jumps", label: "jumps", ..jumps }, [route]))
    }

    fn penalties(&self) -> Option<StepPenalties<'_>> {
        None
    }
}
