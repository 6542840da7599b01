use fastrand::Rng;
use proptest::prelude::*;

use super::*;
use crate::checkpoint::unwatched;
use crate::solve::samples::{Sample, assert_overflows, at_every_level, seeded, size};
use crate::{Solver, Total};

type Path = Vec<(usize, usize)>;
type Cost<'a> = &'a dyn Fn(usize, usize) -> Option<i128>;
type Oracle = fn((usize, usize), usize, bool, Cost) -> Option<(i128, Path)>;

const STEPS: [WarpSteps; 3] =
    [WarpSteps::NoDiagonal, WarpSteps::Diagonal, WarpSteps::DoubleDiagonal];

fn by_textbook(
    shape: (usize, usize),
    weight: usize,
    subsequence: bool,
    cost: Cost,
) -> Option<(i128, Path)> {
    textbook::min_with_path(shape, weight, subsequence, cost)
}

/// Scores every path, from its end backwards. They come in the order of the tie rule, so the first
/// best wins.
fn search_all_paths(
    (rows, cols): (usize, usize),
    diagonal_weight: usize,
    subsequence: bool,
    cost: Cost,
) -> Option<(i128, Path)> {
    let ends = if subsequence { 0..cols } else { cols - 1..cols };
    let mut pending: Vec<(i128, Path)> = ends.rev().map(|col| (0, vec![(rows - 1, col)])).collect();
    let mut whole = Vec::new();
    while let Some((total, path)) = pending.pop() {
        let (row, col) = path[0];
        let Some(cost) = cost(row, col) else { continue };
        if row == 0 && (col == 0 || subsequence) {
            whole.push((total + cost, path.clone()));
        }
        for (up, back, weight) in [(0, 1, 1), (1, 0, 1), (1, 1, diagonal_weight)] {
            if weight > 0 && up <= row && back <= col {
                let longer = [&[(row - up, col - back)], &path[..]].concat();
                pending.push((total + weight as i128 * cost, longer));
            }
        }
    }
    whole.into_iter().min_by_key(|(total, _)| *total)
}

fn is_in_band(warp: &Warp, (rows, cols): (usize, usize), row: usize, col: usize) -> bool {
    let offset = col as i64 - row as i64;
    let last = cols as i64 - rows as i64;
    let within = |band: i64| (last.min(0) - band..=last.max(0) + band).contains(&offset);
    warp.band.map(i64::from).is_none_or(within)
}

fn solution(total: Total, path: &[(usize, usize)]) -> WarpSolution {
    let (rows, cols) = path.iter().map(|&(row, col)| (row as u32, col as u32)).unzip();
    WarpSolution { total, rows, cols }
}

/// Holds every encoding of the sample, at every level, to the oracle.
fn check(sample: &Sample, warp: &Warp, rng: &mut Rng, oracle: Oracle) {
    let shape = (sample.rows(), sample.cols);
    let sign = if warp.objective == Objective::Max { -1 } else { 1 };
    let cost = |row, col| {
        let cell = sample.at(row, col).filter(|_| is_in_band(warp, shape, row, col));
        cell.map(|cell| sign * i128::from(cell))
    };
    let weight = STEPS.iter().position(|&steps| steps == warp.steps).unwrap();
    let best = oracle(shape, weight, warp.subsequence, &cost);
    let fits_a_float = sample.cells.iter().flatten().all(|cell| cell.abs() < 1 << 36);
    for grid in sample.encodings(rng).iter().filter(|grid| grid.is_exact() || fits_a_float) {
        let warp = warp.clone().with_path(rng.u8(..4) > 0);
        let expected = best.as_ref().map(|(cost, path)| {
            let total = match grid.is_exact() {
                true => Total::Exact((sign * cost) as i64),
                false => Total::Real((sign * cost) as f64),
            };
            solution(total, if warp.with_path { path } else { &[] })
        });
        let found = at_every_level(|level, meter| warp.run(grid, level, meter));
        assert_eq!(found, Ok(expected), "{grid:?}, {warp:?}");
    }
}

fn random_sample(rng: &mut Rng, rows: usize, cols: usize) -> Sample {
    let huge = (1 << 62) / (rows + cols - 1) as i64;
    let ranges = [(0, 0), (0, 1), (-2, 2), (0, 255), (-30_000, 30_000), (-huge, huge)];
    let (least, greatest) = ranges[rng.usize(..ranges.len())];
    let walls = [0, 0, 3, 25][rng.usize(..4)];
    Sample::random(rng, rows, cols, least, greatest).with_walls(rng, walls)
}

fn random_warp(rng: &mut Rng) -> Warp {
    let warp = Warp::new()
        .objective([Objective::Max, Objective::Min][rng.usize(..2)])
        .steps(STEPS[rng.usize(..3)]);
    match rng.u8(..3) {
        0 => warp,
        1 => warp.subsequence(true),
        _ => warp.band([0, 1, 2, 17, 150, u32::MAX][rng.usize(..6)]),
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn every_mixture_of_options_agrees_with_a_search_of_all_paths(rows in 1..=5usize, cols in 1..=5usize, seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        for _ in 0..5 {
            check(&random_sample(rng, rows, cols), &random_warp(rng), rng, search_all_paths);
        }
    }

    #[test]
    fn many_strips_and_tiles_agree_with_the_textbook(rows in size(70), cols in size(600), tall: bool, seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let (rows, cols) = if tall { (cols, rows) } else { (rows, cols) };
        check(&random_sample(rng, rows, cols), &random_warp(rng), rng, by_textbook);
    }

    #[test]
    fn the_reason_names_the_first_row_that_no_path_reaches(rows in size(20), cols in size(20), seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let sample = Sample::random(rng, rows, cols, 0, 0).with_walls(rng, 30);
        let warp = random_warp(rng);
        let weight = usize::from(warp.steps != WarpSteps::NoDiagonal);
        let cost = |row, col| sample.at(row, col).filter(|_| is_in_band(&warp, (rows, cols), row, col));
        let reaches = |row: usize, col: usize| textbook::min_with_path((row + 1, col + 1), weight, warp.subsequence, cost).is_some();
        let grid = &sample.encodings(rng)[0];
        let reason = warp.explain_no_path(grid, &mut unwatched).unwrap();
        let words = match (0..rows).find(|&row| !(0..cols).any(|col| reaches(row, col))) {
            _ if reason.contains("band of 0") => "no step is diagonal".into(),
            Some(0) => "start in row 0".into(),
            Some(row) => format!("no path reaches row {row}"),
            None => "none ends".into(),
        };
        assert!(reason.contains(&words), "{reason}");
    }
}

#[test]
fn fractions_sum_exactly_as_the_textbook_does() {
    let rng = &mut Rng::with_seed(1);
    let rows = 100;
    let cols = 700;
    let cells: Vec<f64> = (0..rows * cols).map(|_| rng.f64() - 0.1).collect();
    let grid = Grid::new(&cells, cols).unwrap();
    for (weight, steps) in STEPS.into_iter().enumerate() {
        let cost = |row, col| Some(cells[row * cols + col]);
        let (total, path) = textbook::min_with_path((rows, cols), weight, false, cost).unwrap();
        let warp = Warp::new().steps(steps).with_path(true);
        let found = at_every_level(|level, meter| warp.run(&grid, level, meter));
        assert_eq!(found, Ok(Some(solution(Total::Real(total), &path))));
    }
}

#[test]
fn totals_are_exact_up_to_the_limit_and_refused_past_it() {
    let total = |cells: &[i64]| Ok(Warp::new().solve(&Grid::new(cells, 2)?)?.unwrap().total);
    assert_eq!(total(&[1 << 61, 1 << 61]), Ok(Total::Exact(1 << 62)));
    assert_eq!(total(&[1 << 53, 1]), Ok(Total::Exact((1 << 53) + 1)));
    assert_overflows(total(&[(1 << 61) + 1, 0]), "2^62");
    assert_overflows(Warp::new().solve(&Grid::new(&[1e307, 0.0], 2).unwrap()), "1e307");
}
