//! Seeded grids, and jobs made of them, for tests and benchmarks.

use std::ops::RangeInclusive;

use fastrand::Rng;
use gridpath::proto::job::Problem;
use gridpath::proto::job_result::Outcome;
use gridpath::proto::{self, Batch, CellType, Job};

pub fn uniform<T: TryFrom<u32>>(rows: usize, cols: usize, values: RangeInclusive<u32>) -> Vec<T> {
    let mut rng = Rng::with_seed((rows * 31 + cols) as u64);
    (0..rows * cols)
        .map(|_| rng.u32(values.clone()).try_into().ok().expect("the values fit the type"))
        .collect()
}

/// Cells up to 20, and one wandering line of 100 that robots compete for.
pub fn ridge(rows: usize, cols: usize) -> Vec<u8> {
    let (mut cells, mut rng, mut col) = (uniform(rows, cols, 0..=20), Rng::with_seed(7), cols / 2);
    for row in cells.chunks_mut(cols) {
        row[col] = 100;
        col = (col + rng.usize(..3)).saturating_sub(1).min(cols - 1);
    }
    cells
}

/// Long jumps, none of which lands on the goal.
pub fn unreachable_goal(side: usize) -> Vec<u16> {
    let mut cells: Vec<u16> = uniform(side, side, 0..=side as u32);
    cells[0] = side as u16 / 2;
    for distance in 1..side {
        for index in [side * side - 1 - distance, side * side - 1 - distance * side] {
            cells[index] = cells[index].min(distance as u16 - 1);
        }
    }
    cells
}

pub fn evenly_spaced(robots: u32, cols: usize) -> Vec<u32> {
    (0..robots).map(|robot| robot * (cols as u32 - 1) / (robots - 1)).collect()
}

pub fn booster() -> Problem {
    Problem::Booster(Default::default())
}

pub fn descent() -> Problem {
    Problem::Descent(Default::default())
}

pub fn harvest(start_cols: Vec<u32>) -> Problem {
    Problem::Harvest(proto::Harvest { start_cols })
}

/// The highest total by steps of 0, 1 or 2 columns to the right, the last for a penalty of 3.
pub fn trellis() -> Problem {
    let steps = vec![proto::StepTable { first: 0, penalties: vec![0.0, 0.0, 3.0] }];
    Problem::Trellis(proto::Trellis {
        objective: proto::Objective::Max.into(),
        steps,
        ..Default::default()
    })
}

/// The highest total of `count` ridges.
pub fn ridges(count: u32) -> Problem {
    Problem::Ridges(proto::Ridges {
        objective: proto::Objective::Max.into(),
        count,
        ..Default::default()
    })
}

/// The lowest total from corner to corner.
pub fn warp(steps: proto::WarpSteps) -> Problem {
    let objective = proto::Objective::Min.into();
    Problem::Warp(proto::Warp { objective, steps: steps.into(), ..Default::default() })
}

/// Three phrases, spelled in the columns 1 and 2, of which one has an unspelled word.
pub fn phrases() -> Vec<Vec<Vec<u32>>> {
    vec![vec![vec![1, 2], vec![2]], vec![vec![], vec![1, 1]], vec![vec![2]]]
}

pub fn alignment() -> Problem {
    let phrases = phrases().into_iter().map(Into::into).collect();
    Problem::Alignment(proto::Alignment { phrases, ..Default::default() })
}

/// A job on packed `u8` or `u16` cells.
pub fn job<T: bytemuck::Pod>(problem: Problem, cells: &[T], cols: usize) -> Job {
    let grid = proto::Grid {
        rows: (cells.len() / cols) as u32,
        cols: cols as u32,
        packed: bytemuck::cast_slice(cells).to_vec().into(),
        packed_type: if size_of::<T>() == 1 { CellType::Uint8 } else { CellType::Uint16 }.into(),
        ..Default::default()
    };
    Job { grid: Some(grid), problem: Some(problem), ..Default::default() }
}

/// LeetCode's example of a harvest, whose answer is 24.
pub fn tiny_job() -> Job {
    job(harvest(Vec::new()), &[3u8, 1, 1, 2, 5, 1, 1, 5, 5, 2, 1, 1], 3)
}

/// Computes for seconds.
pub fn long_job() -> Job {
    job(harvest(evenly_spaced(64, 1500)), &ridge(1500, 1500), 1500)
}

pub fn batch(jobs: Vec<Job>) -> Batch {
    Batch { jobs, ..Default::default() }
}

/// The jumps, the highest total, or the only total. -1 is "no path", and errors have no score.
pub fn score(result: &proto::JobResult) -> Option<i64> {
    match result.outcome.as_ref()? {
        Outcome::Booster(booster) => booster.jumps.map(i64::from),
        Outcome::Descent(descent) => descent.max.as_ref()?.exact_total,
        Outcome::Harvest(harvest) => harvest.exact_total,
        Outcome::Trellis(trellis) => trellis.exact_total,
        Outcome::Ridges(ridges) => ridges.exact_total,
        Outcome::Alignment(alignment) => alignment.total.map(|total| total as i64),
        Outcome::Warp(warp) => warp.exact_total,
        Outcome::NoPath(_) => Some(-1),
        Outcome::Error(_) => None,
    }
}
