use fastrand::Rng;
use proptest::prelude::*;

use super::*;
use crate::Total;
use crate::solve::samples::{Sample, assert_overflows, at_every_level, seeded, size};

/// A total in quarters, so that a fractional penalty stays exact, and its path.
type Best = Option<(i128, Vec<u32>)>;

/// The cost, in quarters, of a step that is allowed and of the cell that it lands on.
fn step_cost(
    sample: &Sample,
    options: &Descent,
    sign: i128,
    row: usize,
    from: usize,
    col: usize,
) -> Option<i128> {
    let distance = if row == 0 { 0 } else { from.abs_diff(col) as i128 };
    let pinned =
        |pin: Option<u32>, at: usize| row != at || pin.is_none_or(|pin| pin as usize == col);
    let allowed = distance <= options.max_step.into()
        && pinned(options.start_col, 0)
        && pinned(options.end_col, sample.rows() - 1);
    let cell = sample.at(row, col).filter(|_| allowed)?;
    Some(4 * sign * i128::from(cell) + (4.0 * options.step_penalty) as i128 * distance * distance)
}

fn score(sample: &Sample, options: &Descent, sign: i128, path: &[u32]) -> Option<i128> {
    assert_eq!(path.len(), sample.rows());
    let step = |row: usize| {
        step_cost(
            sample,
            options,
            sign,
            row,
            path[row.saturating_sub(1)] as usize,
            path[row] as usize,
        )
    };
    (0..path.len()).map(step).sum()
}

/// Scores every path, and takes the leftmost column that a best one has in each row.
fn search_all_paths(sample: &Sample, options: &Descent, sign: i128) -> Best {
    let rows = sample.rows() as u32;
    let cols = sample.cols as u32;
    let paths = (0..cols.pow(rows))
        .map(|code| (0..rows).map(|row| code / cols.pow(row) % cols).collect::<Vec<_>>());
    let scored: Vec<_> =
        paths.filter_map(|path| Some((score(sample, options, sign, &path)?, path))).collect();
    let least = scored.iter().map(|(cost, _)| *cost).min()?;
    let leftmost = |row| {
        scored.iter().filter(|(cost, _)| *cost == least).map(|(_, path)| path[row]).min().unwrap()
    };
    Some((least, (0..rows as usize).map(leftmost).collect()))
}

/// Tries every step into every cell.
fn try_every_step(sample: &Sample, options: &Descent, sign: i128) -> Best {
    let cols = sample.cols;
    let reach = options.max_step as usize;
    let mut table = vec![vec![Some((0, 0)); cols]];
    for row in 0..sample.rows() {
        let arrive = |col: usize| {
            let sources = col.saturating_sub(reach)..cols.min(col + reach + 1);
            sources
                .filter_map(|from| {
                    Some((
                        table[row][from]?.0 + step_cost(sample, options, sign, row, from, col)?,
                        from,
                    ))
                })
                .min()
        };
        table.push((0..cols).map(arrive).collect());
    }
    let (least, mut col) = (0..cols).filter_map(|col| Some((table.last()?[col]?.0, col))).min()?;
    let mut path = vec![0; sample.rows()];
    for row in (0..sample.rows()).rev() {
        path[row] = col as u32;
        col = table[row + 1][col]?.1;
    }
    Some((least, path))
}

/// Holds every encoding of the sample, at every level, with and without paths, to the oracle.
fn check(
    sample: &Sample,
    options: &Descent,
    rng: &mut Rng,
    oracle: impl Fn(&Sample, &Descent, i128) -> Best,
) {
    let expected = [(-1, Objective::Min), (1, Objective::Max)].map(|(sign, other)| {
        (sign, if options.objective == other { None } else { oracle(sample, options, sign) })
    });
    let fits_a_float = sample.cells.iter().flatten().all(|cell| cell.abs() < 1 << 36);
    for grid in sample.encodings(rng) {
        let exact = !grid.cell_type().is_real() && options.step_penalty.fract() == 0.0;
        for with_path in [false, true].into_iter().filter(|_| exact || fits_a_float) {
            let descent = options.clone().with_path(with_path);
            let solution = at_every_level(|level, meter| descent.run(&grid, level, meter)).unwrap();
            assert_eq!(solution.is_none(), expected.iter().all(|(_, best)| best.is_none()));
            let solution = solution.unwrap_or_default();
            for (found, (sign, best)) in [solution.max, solution.min].into_iter().zip(&expected) {
                let wanted = best.as_ref().map(|(cost, path)| ScoredPath {
                    total: if exact {
                        Total::Exact((sign * cost / 4) as i64)
                    } else {
                        Total::Real((sign * cost) as f64 / 4.0)
                    },
                    cols: if with_path { path.clone() } else { Vec::new() },
                });
                assert_eq!(found, wanted, "{grid:?}, {descent:?}");
            }
        }
    }
}

fn random_options(rng: &mut Rng, cols: usize, steps: &[u32]) -> Descent {
    let mut column = || (rng.u8(..3) == 0).then(|| rng.u32(..cols as u32));
    Descent::new()
        .start_col(column())
        .end_col(column())
        .objective([Objective::Both, Objective::Max, Objective::Min][rng.usize(..3)])
        .max_step(steps[rng.usize(..steps.len())])
        .step_penalty([0.0, 0.0, 0.0, 0.25, 1.0, 7.0, 1000.0][rng.usize(..7)])
}

fn random_sample(rng: &mut Rng, rows: usize, cols: usize) -> Sample {
    let huge = (1 << 61) / rows as i64;
    let ranges = [
        (0, 1),
        (0, 9),
        (0, 255),
        (-128, 127),
        (0, 65535),
        (-(1 << 31), (1 << 31) - 1),
        (0, (1 << 32) - 1),
        (0, huge >> 7),
        (-huge, huge),
    ];
    let (least, greatest) = ranges[rng.usize(..ranges.len())];
    Sample::random(rng, rows, cols, least, greatest)
}

fn check_against_textbook(sample: &Sample, rng: &mut Rng) {
    let (max, min) = textbook::max_and_min(&sample.values(), sample.cols);
    check(sample, &Descent::new(), rng, |sample, _, sign| {
        let mirrored: Vec<i64> = sample.values().iter().map(|cell| sign as i64 * cell).collect();
        let (total, path) = textbook::min_with_path::<i64, i64>(&mirrored, sample.cols);
        assert_eq!(total, if sign == 1 { min } else { -max });
        Some((4 * i128::from(total), path))
    });
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn agrees_with_the_textbook(rows in size(200), cols in size(140), seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        check_against_textbook(&random_sample(rng, rows, cols), rng);
    }

    #[test]
    fn every_mixture_of_options_agrees_with_a_search_of_all_paths(rows in 1..=5usize, cols in 1..=5usize, seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        for walls in [0, 10, 40] {
            let sample = random_sample(rng, rows, cols).with_walls(rng, walls);
            check(&sample, &random_options(rng, cols, &[0, 1, 1, 2, 3, u32::MAX]), rng, search_all_paths);
        }
    }

    #[test]
    fn long_steps_and_walls_agree_with_trying_every_step(rows in size(70), cols in size(150), seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let walls = [0, 0, 5, 50, 90][rng.usize(..5)];
        let sample = random_sample(rng, rows, cols).with_walls(rng, walls);
        check(&sample, &random_options(rng, cols, &[0, 1, 1, 2, 8, 24, 25, 40, 1000]), rng, try_every_step);
    }
}

#[test]
fn tall_and_very_wide_grids_agree_with_the_textbook() {
    let rng = &mut Rng::with_seed(1);
    let three_wide = [255, 256, 700, 3840, 3841, 8000].map(|rows| (rows, 3));
    let narrow = [1, 2, 4, 8, 9, 10, 11, 16, 17].map(|cols| (1100, cols));
    for (rows, cols) in
        three_wide.into_iter().chain(narrow).chain([(3, 4097), (70, 8200), (3, 32800)])
    {
        for greatest in [1, 255, 256] {
            check_against_textbook(&Sample::random(rng, rows, cols, 0, greatest), rng);
        }
    }
}

#[test]
fn tall_grids_of_a_few_columns_agree_with_trying_every_step() {
    let rng = &mut Rng::with_seed(6);
    for cols in 1..=8 {
        for (rows, max_step) in [(600, 1), (600, 2), (4200, 7)] {
            let sample = random_sample(rng, rows, cols).with_walls(rng, u8::from(cols > 3));
            let penalty = [0.25, 1.0, 7.0][rng.usize(..3)];
            let options = random_options(rng, cols, &[max_step]).step_penalty(penalty);
            check(&sample, &options, rng, try_every_step);
        }
    }
}

#[test]
fn a_grid_too_large_to_keep_many_sums_of_is_traced_like_a_small_one() {
    let rng = &mut Rng::with_seed(5);
    let rows = 1500;
    let cols = 1500;
    let cells: Vec<i64> = (0..rows * cols).map(|_| rng.i64(0..3) << 40).collect();
    let (total, path) = textbook::min_with_path::<i64, i64>(&cells, cols);
    let grid = Grid::new(&cells, cols).unwrap();
    let descent = Descent::new().with_path(true);
    let min = at_every_level(|level, meter| descent.run(&grid, level, meter).unwrap().unwrap().min);
    assert_eq!(min, Some(ScoredPath { total: Total::Exact(total), cols: path }));
}

#[test]
fn stripes_that_outgrow_sixteen_bits_stay_exact() {
    let stripes = Sample::from_fn(600, 400, |_, col| if col == 0 { 0 } else { 255 });
    let rng = &mut Rng::with_seed(2);
    check_against_textbook(&stripes, rng);
    check(&stripes, &Descent::new().end_col(399), rng, try_every_step);
    check(&stripes, &Descent::new().start_col(399), rng, try_every_step);
}

#[test]
fn a_large_cell_in_the_last_row_widens_the_lanes() {
    for large in [-1, 256, 1 << 30, 1 << 50] {
        let sample =
            Sample::from_fn(300, 40, |row, col| if (row, col) == (299, 39) { large } else { 7 });
        check_against_textbook(&sample, &mut Rng::with_seed(3));
    }
}

#[test]
fn fractions_sum_exactly_as_the_textbook_does() {
    let rng = &mut Rng::with_seed(4);
    let cells: Vec<f32> = (0..150 * 333).map(|_| rng.f32() - 0.3).collect();
    let (total, cols) = textbook::min_with_path::<f32, f64>(&cells, 333);
    let grid = Grid::new(&cells, 333).unwrap();
    let descent = Descent::new().with_path(true);
    let solution = at_every_level(|level, meter| descent.run(&grid, level, meter));
    assert_eq!(
        solution.unwrap().unwrap().min,
        Some(ScoredPath { total: Total::Real(total), cols })
    );
}

/// Walls come seldom and late, so that tiles without any are followed by one that has some.
#[test]
fn rare_walls_among_f32_cells_agree_with_trying_every_step() {
    let rng = &mut Rng::with_seed(7);
    for (rows, cols) in [(70, 17), (67, 18), (40, 33), (131, 34), (100, 90), (80, 4100)] {
        for walls in [1, 1, 2, 6] {
            let mut sample = Sample::random(rng, rows, cols, -99, 99);
            for _ in 0..walls {
                let col = [0, 1, cols - 2, cols - 1, rng.usize(..cols)][rng.usize(..5)];
                sample.cells[rng.usize(..rows) * cols + col] = None;
            }
            let options = random_options(rng, cols, &[1]).step_penalty(0.0);
            check(&sample, &options, rng, try_every_step);
        }
    }
}

#[test]
fn one_odd_f32_cell_is_seen_wherever_it_lies() {
    let (rows, cols) = (38, 35);
    let sample = Sample::random(&mut Rng::with_seed(8), rows, cols, -9, 9);
    for at in 0..rows * cols {
        for odd in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
            let mut cells: Vec<f32> = sample.values().iter().map(|&cell| cell as f32).collect();
            cells[at] = odd;
            let doubles: Vec<f64> = cells.iter().map(|&cell| cell.into()).collect();
            let grids = [Grid::new(&cells, cols).unwrap(), Grid::new(&doubles, cols).unwrap()];
            for objective in [Objective::Both, Objective::Min] {
                let descent = Descent::new().objective(objective).with_path(true);
                let found = at_every_level(|level, meter| descent.run(&grids[0], level, meter));
                assert_eq!(found, descent.solve(&grids[1]), "{odd} at {at}");
            }
        }
    }
}

#[test]
fn totals_are_exact_up_to_the_limit_and_refused_past_it() {
    let max = |cells: &[i64], descent: Descent| {
        Ok(descent.solve(&Grid::new(cells, 2)?)?.unwrap().max.unwrap().total)
    };
    let half = 1 << 61;
    assert_eq!(max(&[half, 0, half, -half], Descent::new()), Ok(Total::Exact(1 << 62)));
    assert_overflows(max(&[half + 1, 0, 0, 0], Descent::new()), "2^62");
    assert_overflows(max(&[i64::MIN, 0], Descent::new()), "2^62");
    assert_overflows(max(&[half, 0, half, 0], Descent::new().step_penalty(1.0)), "2^62");
    assert_overflows(max(&[1, 0, 1, 0], Descent::new().step_penalty(1e300)), "2^62");
    assert_eq!(
        max(&[1, 0, 1, 0], Descent::new().step_penalty(1e300).max_step(0)),
        Ok(Total::Exact(2))
    );
    assert_overflows(Descent::new().solve(&Grid::new(&[1e308, 1e308], 1).unwrap()), "1e307");
}
