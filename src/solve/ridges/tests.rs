use fastrand::Rng;
use proptest::prelude::*;

use super::*;
use crate::checkpoint::recorder::Recorder;
use crate::solve::samples::{Sample, assert_overflows, at_every_level, seeded, size};
use crate::solve::total::EXACT_LIMIT;

/// Each ridge's column in each row.
type Paths = Vec<Vec<u32>>;

fn max(count: u32) -> Ridges {
    Ridges::new().objective(Objective::Max).count(count).with_path(true)
}

fn min(count: u32) -> Ridges {
    max(count).objective(Objective::Min)
}

/// What turns a total into a cost.
fn sign(ridges: &Ridges) -> i64 {
    if ridges.objective == Objective::Max { -1 } else { 1 }
}

fn paths_of(solution: &RidgesSolution) -> Paths {
    solution.ridges.iter().map(|ridge| ridge.cols.clone()).collect()
}

/// Every way to place the ridges in one row.
fn placements(ridges: &Ridges, cols: usize) -> Vec<Vec<u32>> {
    let gaps = ridges.min_gap..=ridges.max_gap.unwrap_or(u32::MAX);
    let columns =
        |bits: u32| (0..cols as u32).filter(|col| bits >> col & 1 == 1).collect::<Vec<_>>();
    (0..1u32 << cols)
        .filter(|bits| bits.count_ones() == ridges.count)
        .map(columns)
        .filter(|placed| placed.windows(2).all(|pair| gaps.contains(&(pair[1] - pair[0]))))
        .collect()
}

/// Tries every placement after every other. It gives each ridge the leftmost column that it has in
/// any best answer, so it does not presume that those columns make a best answer together.
fn search_all_placements(sample: &Sample, ridges: &Ridges) -> Option<Paths> {
    let placements = placements(ridges, sample.cols);
    let rows = sample.rows();
    let cells = |row: usize, placed: &[u32]| -> Option<i128> {
        placed
            .iter()
            .map(|&col| Some(i128::from(sample.at(row, col as usize)? * sign(ridges))))
            .sum()
    };
    let steps = |from: &[u32], to: &[u32]| -> Option<i128> {
        let lengths = from.iter().zip(to).map(|(from, to)| from.abs_diff(*to));
        lengths
            .map(|d| {
                (d <= ridges.max_step).then(|| ridges.step_penalty as i128 * i128::from(d * d))
            })
            .sum()
    };
    // The lowest cost of reaching each placement in each row of `order`, without its own cells.
    let sweep = |order: Vec<usize>| {
        let mut costs = vec![vec![Some(0); placements.len()]; rows];
        for pair in order.windows(2) {
            let arrive = |to: &Vec<u32>| {
                let sources = placements.iter().zip(&costs[pair[0]]);
                sources
                    .filter_map(|(from, &cost)| {
                        Some(cost? + steps(from, to)? + cells(pair[0], from)?)
                    })
                    .min()
            };
            costs[pair[1]] = placements.iter().map(arrive).collect();
        }
        costs
    };
    let down = sweep((0..rows).collect());
    let up = sweep((0..rows).rev().collect());
    let through = |row: usize, index: usize| {
        Some(down[row][index]? + cells(row, &placements[index])? + up[row][index]?)
    };
    let best = (0..placements.len()).filter_map(|index| through(0, index)).min()?;
    let leftmost = |ridge: usize, row: usize| {
        let tied = (0..placements.len()).filter(|&index| through(row, index) == Some(best));
        tied.map(|index| placements[index][ridge]).min()
    };
    (0..ridges.count as usize)
        .map(|ridge| (0..rows).map(|row| leftmost(ridge, row)).collect())
        .collect()
}

fn ask_textbook(sample: &Sample, ridges: &Ridges) -> Option<Paths> {
    let costs: Vec<_> =
        sample.cells.iter().map(|cell| cell.map(|cell| cell * sign(ridges))).collect();
    let gaps = ridges.min_gap.into()..=ridges.max_gap.unwrap_or(u32::MAX).into();
    let count = ridges.count as usize;
    let penalty = ridges.step_penalty as i64;
    textbook::lowest_ridges(&costs, sample.cols, count, gaps, ridges.max_step.into(), penalty)
}

fn total_of(sample: &Sample, ridges: &Ridges, path: &[u32]) -> i64 {
    let cells: i64 =
        path.iter().enumerate().map(|(row, &col)| sample.at(row, col as usize).unwrap()).sum();
    let squares: i64 =
        path.windows(2).map(|step| i64::from(step[0].abs_diff(step[1])).pow(2)).sum();
    cells + sign(ridges) * ridges.step_penalty as i64 * squares
}

fn check(sample: &Sample, ridges: &Ridges, expected: Option<Paths>, grids: &[Grid], rng: &mut Rng) {
    let fits_a_float = sample.cells.iter().flatten().all(|&cell| cell.abs() < 1 << 36);
    for grid in grids.iter().filter(|grid| grid.is_exact() || fits_a_float) {
        let to_total =
            |total| if grid.is_exact() { Total::Exact(total) } else { Total::Real(total as f64) };
        // A descent of reals promises no tie rule.
        let with_path = rng.u8(..4) > 0 && (grid.is_exact() || ridges.count > 1);
        let expected = expected.as_ref().map(|paths| {
            let scored = |path: &Vec<u32>| ScoredPath {
                total: to_total(total_of(sample, ridges, path)),
                cols: if with_path { path.clone() } else { Vec::new() },
            };
            let total = to_total(paths.iter().map(|path| total_of(sample, ridges, path)).sum());
            RidgesSolution { total, ridges: paths.iter().map(scored).collect() }
        });
        let ridges = ridges.clone().with_path(with_path);
        let solution = at_every_level(|level, meter| ridges.run(grid, level, meter));
        assert_eq!(solution, Ok(expected), "{grid:?}, {ridges:?}");
    }
}

/// Options and cells that often tie, and often leave the ridges little room.
fn random_job(rng: &mut Rng, rows: usize, cols: usize, count: u32) -> (Sample, Ridges) {
    let min_gap = rng.u32(1..=(cols as u32 / count).clamp(1, 5));
    let ridges = [min, max][rng.usize(..2)](count)
        .min_gap(min_gap)
        .max_gap((rng.u8(..3) == 0).then(|| min_gap + rng.u32(..=cols as u32 / 2)))
        .max_step([0, 1, 1, 2, 3, 4, 5, 9, 17, u32::MAX][rng.usize(..10)])
        .step_penalty([0.0, 0.0, 1.0, 1.0, 3.0, 40.0][rng.usize(..6)]);
    let near_the_limit = (EXACT_LIMIT - (1 << 32)) / (rows as i64 * i64::from(count));
    let greatest = [1, 3, 20, 127, 1000, 1 << 20, near_the_limit][rng.usize(..7)];
    let least = [0, -greatest][rng.usize(..2)];
    let walls = [0, 0, 5, 30][rng.usize(..4)];
    (Sample::random(rng, rows, cols, least, greatest).with_walls(rng, walls), ridges)
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn agrees_with_a_search_of_all_placements(rows in 1..=6usize, cols in 1..=10usize, count in 1..=4u32, seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let (sample, ridges) = random_job(rng, rows, cols, count);
        let expected = search_all_placements(&sample, &ridges);
        assert_eq!(ask_textbook(&sample, &ridges), expected);
        check(&sample, &ridges, expected, &sample.encodings(rng), rng);
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn agrees_with_the_textbook(rows in size(24), cols in 6..=48usize, count in 2..=6u32, seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let (sample, ridges) = random_job(rng, rows, cols, count);
        let mut grids = sample.encodings(rng);
        rng.shuffle(&mut grids);
        grids.truncate(2);
        check(&sample, &ridges, ask_textbook(&sample, &ridges), &grids, rng);
    }

    #[test]
    fn fractions_of_any_size_are_best_up_to_rounding(rows in size(20), cols in 4..=30usize, count in 2..=4u32, seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let (_, ridges) = random_job(rng, rows, cols, count);
        let whole = Sample::random(rng, rows, cols, 1, 1000).values();
        let factor = [0.1, 1e-7, 3e-300, 7e290, 5e-324][rng.usize(..5)];
        let fractions: Vec<f64> = whole.iter().map(|&cell| cell as f64 * factor).collect();
        let total = |ridges: &Ridges, grid: Result<Grid, Error>| ridges.solve(&grid.unwrap()).unwrap().unwrap().total.to_f64();
        let exact = total(&ridges, Grid::new(&whole, cols));
        let real = total(&ridges.clone().step_penalty(ridges.step_penalty * factor), Grid::new(&fractions, cols));
        assert!((real / factor - exact).abs() < 1e-7, "{real} for {exact} times {factor}");
    }

    #[test]
    fn huge_cells_that_no_ridge_needs_act_as_walls(rows in size(12), cols in 8..=24usize, count in 2..=3u32, seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let ridges = random_job(rng, rows, cols, count).1.max_gap(None).min_gap(1);
        let mut sample = Sample::random(rng, rows, cols, -50, 50).with_walls(rng, 20);
        // Open columns on the right leave the ridges a way down.
        for row in sample.cells.chunks_mut(cols) {
            row[cols - 3..].fill(Some(0));
        }
        let mut mask = || [1e18, 1e30, f64::from(f32::MAX), 1e300][rng.usize(..4)] * sign(&ridges) as f64;
        let masked: Vec<f64> = sample.cells.iter().map(|cell| cell.map_or_else(&mut mask, |cell| cell as f64)).collect();
        check(&sample, &ridges, ask_textbook(&sample, &ridges), &[Grid::new(&masked, cols).unwrap()], rng);
    }
}

fn solve_text(ridges: Ridges, text: &str) -> Option<(f64, Paths)> {
    let solution = ridges.solve(&Grid::parse(text).unwrap()).unwrap()?;
    Some((solution.total.to_f64(), paths_of(&solution)))
}

#[test]
fn huge_cells_that_cancel_hide_no_better_ridges() {
    let cells =
        [[1e30, 0.0, 0.0, 0.0, 0.5], [-1e30, -1e30, 1.0, 0.0, 9.0], [0.0, 0.0, 1.0, 0.0, 9.0]];
    let solution = max(2).solve(&Grid::new(cells.as_flattened(), 5).unwrap()).unwrap().unwrap();
    assert_eq!(solution.total, Total::Real(20.5));
}

#[test]
fn beats_one_ridge_after_the_other() {
    let grid = Grid::parse("[[9,0,0,4],[9,0,0,4],[4,0,0,8],[4,0,0,8]]").unwrap();
    let solution = max(2).max_step(3).step_penalty(0.5).solve(&grid).unwrap().unwrap();
    let ridge = |total, col| ScoredPath { total: Total::Real(total), cols: vec![col; 4] };
    assert_eq!(solution.total, Total::Real(50.0));
    assert_eq!(solution.ridges, [ridge(26.0, 0), ridge(24.0, 3)]);
}

#[test]
fn the_best_single_ridge_may_be_none_of_them() {
    assert_eq!(solve_text(max(2).min_gap(2), "[[6,9,6,0]]"), Some((12.0, vec![vec![0], vec![2]])));
}

#[test]
fn max_gap_keeps_ridges_together() {
    assert_eq!(
        solve_text(max(2).max_gap(2), "[[9,0,1,0,8]]"),
        Some((10.0, vec![vec![0], vec![2]]))
    );
}

#[test]
fn a_tie_goes_to_the_leftmost_ridges() {
    assert_eq!(solve_text(max(2), "[[0,0,0],[0,0,0]]"), Some((0.0, vec![vec![0, 0], vec![1, 1]])));
}

#[test]
fn walls_or_gaps_that_leave_no_room_mean_no_path() {
    assert_eq!(solve_text(max(2), "[[5,x,5],[x,5,x]]"), None);
    assert_eq!(solve_text(max(2).min_gap(2), "[[1,1]]"), None);
    assert_eq!(solve_text(max(64).min_gap(u32::MAX), "[[1,1]]"), None);
}

#[test]
fn a_step_far_longer_than_the_first_ridge_takes_is_charged_in_full() {
    // The second ridge gains 900 by one step, which is worth its penalty only below 30 columns.
    for (length, total) in [(29, 4959.0), (31, 4900.0)] {
        let sample = Sample::from_fn(2, 40, |row, col| match (row, col) {
            (_, 0) => 1500,
            (0, 2) => 1000,
            (1, 2) => 900,
            _ if (row, col) == (1, 2 + length) => 1800,
            _ => 0,
        });
        let cells = sample.values();
        let ridges = max(2).max_step(1000).step_penalty(1.0);
        let solution = ridges.solve(&Grid::new(&cells, 40).unwrap()).unwrap().unwrap();
        assert_eq!(solution.total.to_f64(), total);
    }
}

#[test]
fn sixty_four_ridges_agree_with_the_textbook() {
    let rng = &mut Rng::with_seed(1);
    for cols in [64, 70, 110] {
        let sample = Sample::random(rng, 3, cols, 0, 99);
        let ridges = max(64).step_penalty(2.0);
        check(&sample, &ridges, ask_textbook(&sample, &ridges), &sample.encodings(rng)[..1], rng);
    }
}

#[test]
fn a_huge_penalty_does_not_round_the_cells_away() {
    let ridges = max(2).step_penalty(1e200);
    assert_eq!(
        solve_text(ridges, "[[0.5,1,0,3],[0,2,2.5,1]]"),
        Some((7.0, vec![vec![1, 1], vec![3, 3]]))
    );
}

#[test]
fn a_huge_cell_out_of_reach_does_not_round_the_others_away() {
    let solved = solve_text(max(2), "[[1e200,x,0.5,2,0,3],[x,x,x,1,0,1]]");
    assert_eq!(solved, Some((7.0, vec![vec![3, 3], vec![5, 5]])));
}

#[test]
fn totals_past_the_limit_are_refused() {
    let total = |ridges: Ridges, grid: Result<Grid, Error>| {
        ridges.solve(&grid.unwrap()).map(|solution| solution.unwrap().total)
    };
    assert_eq!(total(max(2), Grid::new(&[1i64 << 61; 3], 3)), Ok(Total::Exact(EXACT_LIMIT)));
    assert_overflows(total(max(2), Grid::new(&[(1i64 << 61) + 1, 0, 0], 3)), "2^62");
    assert_overflows(total(max(2), Grid::new(&[i64::MIN, 0, 0], 3)), "2^62");
    assert_overflows(total(max(2), Grid::parse("[[99999999999999999999,0]]")), "2^62");
    assert_overflows(total(max(2).step_penalty(1e300), Grid::new(&[0; 6], 3)), "2^62");
    assert_overflows(total(max(2), Grid::new(&[1e307, 0.0], 2)), "1e307");
    assert_overflows(total(max(2).step_penalty(f64::MAX), Grid::new(&[0.0; 6], 3)), "1e307");
    // Ridges in one row take no step.
    assert_eq!(total(max(2).step_penalty(f64::MAX), Grid::new(&[1; 3], 3)), Ok(Total::Exact(2)));
}

#[test]
fn a_bad_option_is_named() {
    let grid = Grid::new(&[0; 4], 4).unwrap();
    for (ridges, message) in [
        (max(2).objective(Objective::Both), "objective must be max or min"),
        (max(0), "count is 0, but it must be 1 to 64"),
        (max(65), "count is 65"),
        (max(1).min_gap(0), "min_gap is 0"),
        (max(2).min_gap(3).max_gap(2), "max_gap is 2, but it must be at least min_gap, which is 3"),
        (max(2).step_penalty(-1.0), "step_penalty is -1.0"),
        (max(9).step_penalty(f64::NAN), "step_penalty is NaN"),
    ] {
        let error = ridges.solve(&grid).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

/// One job for each way of solving: in stages, with one more cut, crowded, unmoving, and long steps.
fn ways_of_solving() -> [Ridges; 5] {
    let ridges = max(3).max_step(4).step_penalty(2.0);
    [
        ridges.clone(),
        ridges.clone().max_gap(5),
        ridges.clone().min_gap(25),
        ridges.clone().max_step(0),
        ridges.max_step(1000),
    ]
}

#[test]
fn all_memory_is_asked_for_before_any_work() {
    let cells = Sample::random(&mut Rng::with_seed(2), 200, 60, 0, 999).values();
    let grid = Grid::new(&cells, 60).unwrap();
    for ridges in ways_of_solving() {
        let mut recorder = Recorder::default();
        assert!(ridges.solve_with(&grid, &mut recorder).unwrap().is_some());
        let [peak] = recorder.peaks[..] else {
            panic!("{ridges:?} asked for {:?}", recorder.peaks)
        };
        assert!(peak <= 128 * 3 * cells.len());

        let mut refusing = Recorder { most_bytes: Some(peak - 1), ..Recorder::default() };
        assert_eq!(ridges.solve_with(&grid, &mut refusing), Err(Error::Stopped));
        assert_eq!(refusing.checks, 0);
    }
}

#[test]
fn a_checkpoint_stops_the_work_at_any_point() {
    let cells = Sample::random(&mut Rng::with_seed(3), 200, 60, 0, 999).values();
    let grid = Grid::new(&cells, 60).unwrap();
    for ridges in ways_of_solving() {
        let mut whole = Recorder::default();
        ridges.solve_with(&grid, &mut whole).unwrap();
        for most in [0, whole.checks / 2, whole.checks - 1] {
            let mut recorder = Recorder { most_checks: Some(most), ..Recorder::default() };
            assert_eq!(ridges.solve_with(&grid, &mut recorder), Err(Error::Stopped));
            assert_eq!(recorder.checks, most + 1);
        }
    }
}

#[test]
fn one_ridge_takes_the_memory_of_a_descent() {
    let cells = Sample::random(&mut Rng::with_seed(4), 200, 60, 0, 999).values();
    let grid = Grid::new(&cells, 60).unwrap();
    let mut for_ridge = Recorder::default();
    let mut for_descent = Recorder::default();
    min(1).solve_with(&grid, &mut for_ridge).unwrap();
    let descent = Descent::new().objective(Objective::Min).with_path(true);
    descent.solve_with(&grid, &mut for_descent).unwrap();
    assert_eq!(for_ridge.peaks, for_descent.peaks);
}

#[test]
fn a_graph_too_large_to_number_is_refused() {
    let cells = vec![0u8; 70_000_000];
    let solved = max(64).max_gap(2).solve(&Grid::new(&cells, 10_000).unwrap());
    let message = "count is 64, but with these gaps a grid this large allows about 57 ridges";
    assert_eq!(solved.unwrap_err().to_string(), message);
}
