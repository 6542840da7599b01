//! `Harvest` and `HarvestSolution`.

use fearless_simd::Level;

use crate::checkpoint::Meter;
use crate::proto::job_result::Outcome;
use crate::wire::failure::JobError;
use crate::wire::long_field::LongField;
use crate::wire::numbers::{harvest_solution, job_result, robot_path};
use crate::{Grid, Harvest, HarvestSolution, Stopped, proto};

pub(super) fn solve(
    proto::Harvest { start_cols }: &proto::Harvest,
    grid: &Grid,
    with_path: bool,
    meter: &mut Meter,
) -> Result<Option<Outcome>, JobError> {
    meter.hold(size_of_val(&start_cols[..]))?;
    let harvest = Harvest::new().start_cols(&start_cols[..]).with_path(with_path);
    Ok(harvest.run(grid, Level::new(), meter)?.map(|HarvestSolution { total, paths }| {
        Outcome::Harvest(proto::HarvestSolution {
            total: Some(total.to_f64()),
            exact_total: total.exact(),
            paths: paths.into_iter().map(|cols| proto::RobotPath { cols }).collect(),
        })
    }))
}

pub(super) fn path_steps(solution: &proto::HarvestSolution) -> usize {
    solution.paths.iter().map(|path| path.cols.len()).sum()
}

pub(super) fn take(
    solution: &mut proto::HarvestSolution,
    meter: &mut Meter,
) -> Result<LongField, Stopped> {
    let mut paths = Vec::new();
    for mut robot in std::mem::take(&mut solution.paths) {
        let cols = LongField::path(robot_path::COLS, &mut robot.cols, meter)?;
        paths.push(LongField::message(harvest_solution::PATHS, &robot, vec![cols]));
    }
    Ok(LongField::message(job_result::HARVEST, solution, paths))
}
