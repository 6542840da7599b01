//! `Booster` and `BoosterSolution`.

use fearless_simd::Level;

use super::answer::{Answer, Route, Score};
use super::definition::{Definition, Positions, Solved, unzip};
use crate::checkpoint::Meter;
use crate::{Booster, BoosterSolution, Error, Grid, proto};

impl Definition for proto::Booster {
    type Solution = proto::BoosterSolution;

    fn cost_per_cell(&self) -> u64 {
        3
    }

    fn smaller_job(&self) -> &'static str {
        "a smaller grid, or no path"
    }

    fn validate(&self, _: &mut Meter) -> Result<(), Error> {
        let Self {} = self;
        Booster::new().validate()
    }

    fn positions(&mut self) -> Vec<Positions<'_>> {
        Vec::new()
    }

    fn solve(
        &self,
        grid: &Grid,
        with_path: bool,
        meter: &mut Meter,
    ) -> Result<Solved<Self::Solution>, Error> {
        let booster = Booster::new().with_path(with_path);
        let Some(BoosterSolution { jumps, path }) = booster.run(grid, Level::new(), meter)? else {
            return booster.why_no_path(grid, meter).map(Err);
        };
        let [rows, cols] = unzip(&path, meter)?;
        Ok(Ok(Self::Solution { jumps: Some(jumps), rows, cols }))
    }

    fn answer(&self, solution: &Self::Solution) -> Answer {
        let exact = Some(solution.jumps().into());
        let jumps = Score { name: "jumps", label: "jumps", exact, ..Score::default() };
        Answer::new(jumps, [Route::through("path".into(), &solution.rows, &solution.cols)])
    }

    fn clear_paths(solution: &mut Self::Solution) {
        solution.rows.clear();
        solution.cols.clear();
    }
}
