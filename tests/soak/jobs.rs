//! Jobs, good and bad, and what each must come to.

use gridpath::proto::job_result::Outcome;
use gridpath::proto::{ErrorCode, Grid, Job, JobResult, WarpSteps};
use gridpath::{Alignment, Booster, Descent, Harvest, Ridges, StepTable, Trellis, Warp};

use crate::grids::{self, job, score};

pub struct Known {
    pub job: Job,
    pub expected: Result<i64, ErrorCode>,
    pub is_for_bursts: bool,
}

impl Known {
    pub fn check(&self, result: &JobResult) {
        let outcome = match &result.outcome {
            Some(Outcome::Error(error)) => Err(error.code()),
            _ => Ok(score(result).unwrap()),
        };
        assert_eq!((&result.id, outcome), (&self.job.id, self.expected));
    }
}

/// Good jobs are solved in process first. The tiny ones come first, and then ever larger ones.
pub fn stock() -> Vec<Known> {
    let failing = |job, code| Known { job, expected: Err(code), is_for_bursts: false };
    let text = |text: &str| Job {
        grid: Some(Grid { text: text.into(), ..Default::default() }),
        ..grids::tiny_job()
    };
    let mut stock = vec![
        failing(Job::default(), ErrorCode::InvalidArgument),
        failing(text("[[1,2],[3]]"), ErrorCode::InvalidArgument),
        failing(text("[[9e18,9e18]]"), ErrorCode::OutOfRange),
        failing(Job { max_result_bytes: 1, ..grids::tiny_job() }, ErrorCode::ResourceExhausted),
    ];
    let exact = |total: gridpath::Total| total.exact().unwrap();
    let trellis = Trellis::new().steps([StepTable::new(0, [0.0, 0.0, 3.0])]);
    for (rows, cols) in [(4, 3), (70, 70), (3000, 9), (400, 400), (1000, 1000)] {
        let cells = grids::ridge(rows, cols);
        let (grid, starts) =
            (gridpath::Grid::new(&cells, cols).unwrap(), grids::evenly_spaced(3, cols));
        let scores = [
            (
                grids::booster(),
                Booster::new().solve(&grid).unwrap().map_or(-1, |solution| solution.jumps.into()),
            ),
            (
                grids::descent(),
                Descent::new().solve(&grid).unwrap().unwrap().max.unwrap().total.exact().unwrap(),
            ),
            (
                grids::harvest(starts.clone()),
                Harvest::new()
                    .start_cols(starts)
                    .solve(&grid)
                    .unwrap()
                    .unwrap()
                    .total
                    .exact()
                    .unwrap(),
            ),
            (grids::trellis(), exact(trellis.solve(&grid).unwrap().unwrap().total)),
            (
                grids::warp(WarpSteps::Unspecified),
                exact(Warp::new().solve(&grid).unwrap().unwrap().total),
            ),
            (
                grids::alignment(),
                Alignment::new().phrases(grids::phrases()).solve(&grid).unwrap().unwrap().total
                    as i64,
            ),
        ];
        // Ridges on the larger grids would not fit the budget.
        let ridges = (rows * cols < 30_000).then(|| {
            (grids::ridges(2), exact(Ridges::new().count(2).solve(&grid).unwrap().unwrap().total))
        });
        stock.extend(scores.into_iter().chain(ridges).map(|(problem, score)| Known {
            job: Job { with_path: true, ..job(problem, &cells, cols) },
            expected: Ok(score),
            is_for_bursts: false,
        }));
    }
    let (cells, starts) = (grids::ridge(160, 160), grids::evenly_spaced(24, 160));
    let harvest =
        Harvest::new().start_cols(starts.clone()).solve(&gridpath::Grid::new(&cells, 160).unwrap());
    stock.push(Known {
        job: job(grids::harvest(starts), &cells, 160),
        expected: Ok(exact(harvest.unwrap().unwrap().total)),
        is_for_bursts: true,
    });
    stock.push(failing(job(grids::ridges(0), &cells, 160), ErrorCode::InvalidArgument));
    stock.push(failing(
        job(grids::ridges(8), &vec![1u8; 3_000_000], 1000),
        ErrorCode::ResourceExhausted,
    ));
    let slow = job(grids::harvest(grids::evenly_spaced(64, 900)), &grids::ridge(900, 900), 900);
    stock.push(failing(
        Job { timeout: Some(std::time::Duration::from_millis(20).into()), ..slow },
        ErrorCode::DeadlineExceeded,
    ));
    stock.push(failing(
        job(grids::harvest(vec![0; 3]), &vec![1u8; 3_000_000], 1000),
        ErrorCode::ResourceExhausted,
    ));
    for (index, known) in stock.iter_mut().enumerate() {
        known.job.id = format!("{index:-<200}");
    }
    stock
}

/// How many of the stock are tiny.
pub const TINY: usize = 11;
