//! `Harvest` and `HarvestSolution`.

use fearless_simd::Level;

use super::answer::{Answer, Route, Score};
use super::definition::{Definition, Positions, Solved};
use crate::checkpoint::Meter;
use crate::{Error, Grid, Harvest, HarvestSolution, proto};

fn solver(proto::Harvest { start_cols }: &proto::Harvest) -> Result<Harvest, Error> {
    Harvest::validate_robots(start_cols.len())?;
    Ok(Harvest::new().start_cols(&start_cols[..]))
}

impl Definition for proto::Harvest {
    type Solution = proto::HarvestSolution;

    fn cost_per_cell(&self) -> u64 {
        40 * self.start_cols.len().clamp(2, 64) as u64
    }

    fn smaller_job(&self) -> &'static str {
        "a smaller grid"
    }

    fn validate(&self, _: &mut Meter) -> Result<(), Error> {
        solver(self)?.validate()
    }

    fn positions(&mut self) -> Vec<Positions<'_>> {
        vec![Positions::of_columns("start_cols", &mut self.start_cols)]
    }

    fn solve(
        &self,
        grid: &Grid,
        with_path: bool,
        meter: &mut Meter,
    ) -> Result<Solved<Self::Solution>, Error> {
        let harvest = solver(self)?.with_path(with_path);
        let Some(HarvestSolution { total, paths }) = harvest.run(grid, Level::new(), meter)? else {
            return harvest.why_no_path(grid, meter).map(Err);
        };
        let paths = paths.into_iter().map(|cols| proto::RobotPath { cols }).collect();
        Ok(Ok(Self::Solution { total: Some(total.to_f64()), exact_total: total.exact(), paths }))
    }

    fn answer(&self, solution: &Self::Solution) -> Answer {
        let total = Score::total(solution.exact_total, solution.total, false);
        let robots = (1..).zip(&solution.paths);
        let routes =
            robots.map(|(robot, path)| Route::down(format!("robot {robot}"), &path.cols, 0.0));
        Answer::new(Score { label: "collected", ..total }, routes)
    }

    fn clear_paths(solution: &mut Self::Solution) {
        solution.paths.clear();
    }
}
