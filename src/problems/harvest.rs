//! `Harvest` and `HarvestSolution`.

use fearless_simd::Level;

use super::answer::{Answer, Route, Score, StepPenalties};
use super::definition::{Definition, Positions, no_path};
use crate::checkpoint::Meter;
use crate::proto::job_result::Outcome;
use crate::{Error, Grid, Harvest, HarvestSolution, proto};

pub(super) const SCORES: &[&str] = &["total"];

fn solver(proto::Harvest { start_cols }: &proto::Harvest) -> Result<Harvest, Error> {
    Harvest::validate_robots(start_cols.len())?;
    Ok(Harvest::new().start_cols(&start_cols[..]))
}

impl Definition for proto::Harvest {
    fn cost_per_cell(&self) -> u64 {
        40 * self.start_cols.len().clamp(2, 64) as u64
    }

    fn smaller_job(&self, _: bool) -> &'static str {
        "a smaller grid"
    }

    fn validate(&self, _: &mut Meter) -> Result<(), Error> {
        solver(self)?.validate()
    }

    fn positions(&mut self) -> Vec<Positions<'_>> {
        vec![Positions::of_columns("start_cols", &mut self.start_cols)]
    }

    fn solve(&self, grid: &Grid, with_path: bool, meter: &mut Meter) -> Result<Outcome, Error> {
        let harvest = solver(self)?.with_path(with_path);
        let Some(HarvestSolution { total, paths }) = harvest.run(grid, Level::new(), meter)? else {
            return harvest.why_no_path(grid, meter).map(no_path);
        };
        let paths = paths.into_iter().map(|cols| proto::RobotPath { cols }).collect();
        let exact_total = total.exact();
        let total = Some(total.to_f64());
        Ok(Outcome::Harvest(proto::HarvestSolution { total, exact_total, paths }))
    }

    fn take_answer(&self, outcome: &mut Outcome) -> Option<Answer> {
        let Outcome::Harvest(solution) = outcome else { return None };
        let total = Score::total(solution.exact_total, solution.total);
        let robots = (1..).zip(solution.paths.drain(..));
        let routes = robots.map(|(n, mut path)| Route::down(format!("robot {n}"), &mut path.cols));
        Some(Answer::new(Score { label: "collected", ..total }, routes))
    }

    fn penalties(&self) -> Option<StepPenalties<'_>> {
        None
    }
}
