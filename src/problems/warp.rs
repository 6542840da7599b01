//! `Warp` and `WarpSolution`.

use fearless_simd::Level;

use super::answer::{Answer, Route, Score};
use super::definition::{Definition, Positions, Solved, read_objective, unknown_value};
use crate::checkpoint::Meter;
use crate::{Error, Grid, Warp, WarpSolution, WarpSteps, proto};

fn solver(message: &proto::Warp) -> Result<Warp, Error> {
    let proto::Warp { objective, steps, band, subsequence } = *message;
    let steps = match proto::WarpSteps::try_from(steps) {
        Ok(proto::WarpSteps::Unspecified) => WarpSteps::Diagonal,
        Ok(proto::WarpSteps::NoDiagonal) => WarpSteps::NoDiagonal,
        Ok(proto::WarpSteps::DoubleDiagonal) => WarpSteps::DoubleDiagonal,
        Err(_) => return Err(unknown_value("warp.steps", steps, proto::WarpSteps::DoubleDiagonal)),
    };
    Ok(Warp::new()
        .objective(read_objective("warp.objective", objective)?)
        .steps(steps)
        .band(band)
        .subsequence(subsequence))
}

impl Definition for proto::Warp {
    type Solution = proto::WarpSolution;

    fn cost_per_cell(&self) -> u64 {
        3
    }

    fn smaller_job(&self) -> &'static str {
        "a smaller grid, a narrower band, or no path"
    }

    fn validate(&self, _: &mut Meter) -> Result<(), Error> {
        solver(self)?.validate()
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
        let warp = solver(self)?.with_path(with_path);
        let Some(WarpSolution { total, rows, cols }) = warp.run(grid, Level::new(), meter)? else {
            return warp.why_no_path(grid, meter).map(Err);
        };
        Ok(Ok(Self::Solution {
            total: Some(total.to_f64()),
            exact_total: total.exact(),
            rows,
            cols,
        }))
    }

    fn answer(&self, solution: &Self::Solution) -> Answer {
        let is_min = self.objective() == proto::Objective::Min;
        let route = Route::through("path".into(), &solution.rows, &solution.cols);
        Answer::new(Score::total(solution.exact_total, solution.total, is_min), [route])
    }

    fn clear_paths(solution: &mut Self::Solution) {
        solution.rows.clear();
        solution.cols.clear();
    }
}
