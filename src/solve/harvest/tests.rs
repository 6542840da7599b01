use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use proptest::prelude::*;

use super::*;
use crate::Total;
use crate::checkpoint::unwatched;
use crate::solve::samples::{Sample, assert_overflows, at_every_level, seeded, size};
use crate::solve::total::EXACT_LIMIT;

/// What robots in these columns gain in one row, unless one stands on a wall.
fn row_gain(sample: &Sample, row: usize, cols: impl Iterator<Item = u32>) -> Option<i64> {
    cols.collect::<BTreeSet<_>>().into_iter().map(|col| sample.at(row, col as usize)).sum()
}

/// Tries every combination of the robots' moves in every row.
fn search_all_moves(sample: &Sample, starts: &[u32]) -> Option<i64> {
    let mut totals =
        BTreeMap::from([(starts.to_vec(), row_gain(sample, 0, starts.iter().copied())?)]);
    for row in 1..sample.rows() {
        let mut next = BTreeMap::new();
        for (cols, total) in totals {
            for moves in 0..3u32.pow(cols.len() as u32) {
                let step =
                    |(robot, col): (u32, &u32)| (col + moves / 3u32.pow(robot) % 3).wrapping_sub(1);
                let mut moved: Vec<u32> = (0..).zip(&cols).map(step).collect();
                moved.sort();
                if moved.iter().all(|&col| (col as usize) < sample.cols)
                    && let Some(gain) = row_gain(sample, row, moved.iter().copied())
                {
                    let best = next.entry(moved).or_insert(0);
                    *best = (total + gain).max(*best);
                }
            }
        }
        totals = next;
    }
    totals.into_values().max()
}

fn check(sample: &Sample, starts: &[u32], expected: Option<i64>, rng: &mut Rng) {
    let fits_a_float = sample.cells.iter().flatten().all(|&cell| cell < 1 << 36);
    // A narrow grid would otherwise seldom reach the flow.
    let longs: Vec<i64> = sample.cells.iter().map(|cell| cell.unwrap_or(-1)).collect();
    let longs = Grid::new(&longs, sample.cols).unwrap().with_wall(-1.0);
    assert_eq!(flow_total(&longs, starts, 64), expected.map(Total::Exact));
    for grid in sample.encodings(rng) {
        let real = grid.cell_type().is_real();
        for with_path in [false, true].into_iter().filter(|_| !real || fits_a_float) {
            let harvest = Harvest::new().start_cols(starts).with_path(with_path);
            let solution = at_every_level(|level, meter| harvest.run(&grid, level, meter)).unwrap();
            let total = expected
                .map(|total| if real { Total::Real(total as f64) } else { Total::Exact(total) });
            assert_eq!(
                solution.as_ref().map(|solution| solution.total),
                total,
                "{grid:?}, {harvest:?}"
            );
            let Some(HarvestSolution { paths, .. }) = solution.filter(|_| with_path) else {
                continue;
            };
            assert_eq!(paths.iter().map(|path| path[0]).collect::<Vec<_>>(), starts);
            assert!(paths.iter().all(|path| path.len() == sample.rows()));
            assert!(
                paths
                    .iter()
                    .flat_map(|path| path.windows(2))
                    .all(|step| step[0].abs_diff(step[1]) <= 1)
            );
            let gains = (0..sample.rows())
                .map(|row| row_gain(sample, row, paths.iter().map(|path| path[row])));
            assert_eq!(gains.sum::<Option<i64>>(), expected);
        }
    }
}

/// Random cells, or a ridge that makes the robots compete.
fn random_sample(rng: &mut Rng, rows: usize, cols: usize, robots: usize) -> Sample {
    let limit = EXACT_LIMIT / (rows * robots.min(cols)) as i64;
    let greatest = [1, 9, 100, 255, 65535, 1 << 20, (1 << 32) - 1, limit][rng.usize(..8)];
    if rng.bool() {
        return Sample::random(rng, rows, cols, 0, greatest);
    }
    let mut sample = Sample::random(rng, rows, cols, 0, greatest / 5);
    let mut col = cols / 2;
    for row in 0..rows {
        sample.cells[row * cols + col] = Some(greatest);
        col = (col + rng.usize(..3)).saturating_sub(1).min(cols - 1);
    }
    sample
}

fn check_against_textbook(sample: &Sample, rng: &mut Rng) {
    let expected = textbook::most_for_two(&sample.values(), sample.cols);
    check(sample, &[0, sample.cols as u32 - 1], Some(expected), rng);
}

proptest! {
    #![proptest_config(seeded(250))]

    #[test]
    fn agrees_with_the_textbook(rows in size(90), cols in size(70), seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        check_against_textbook(&random_sample(rng, rows, cols, 2), rng);
    }

    #[test]
    fn any_robots_and_walls_agree_with_a_search_of_all_moves(rows in 1..=9usize, cols in 1..=7usize, robots in 1..=4usize, seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        for walls in [0, 10, 30] {
            let sample = random_sample(rng, rows, cols, robots).with_walls(rng, walls);
            let starts: Vec<u32> = (0..robots).map(|_| rng.u32(..cols as u32)).collect();
            check(&sample, &starts, search_all_moves(&sample, &starts), rng);
        }
    }

    #[test]
    fn robots_far_apart_agree_with_a_search_of_all_moves(rows in 1..=4usize, cols in 8..=30usize, robots in 1..=4usize, seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        for walls in [0, 20] {
            let sample = random_sample(rng, rows, cols, robots).with_walls(rng, walls);
            let starts: Vec<u32> = (0..robots).map(|_| rng.u32(..cols as u32)).collect();
            check(&sample, &starts, search_all_moves(&sample, &starts), rng);
        }
    }

    #[test]
    fn table_and_flow_agree_from_any_two_starts(rows in size(300), cols in size(70), seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let sample = random_sample(rng, rows, cols, 2);
        let (cells, starts) = (sample.values(), [(); 2].map(|()| rng.u32(..cols as u32)));
        let grid = Grid::new(&cells, cols).unwrap();
        let total = |with_path| {
            let harvest = Harvest::new().start_cols(starts).with_path(with_path);
            at_every_level(|level, meter| harvest.run(&grid, level, meter)).unwrap().unwrap().total
        };
        assert_eq!(total(false), total(true));
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    /// With no budget for tightening, the flow is Dijkstra's search alone. With a small one,
    /// tightening gives up midway.
    #[test]
    fn tightening_changes_no_total(rows in 20..150usize, cols in 4..100usize, robots in 2..=20usize, seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let walls = [0, 2, 15][rng.usize(..3)];
        let sample = random_sample(rng, rows, cols, robots).with_walls(rng, walls);
        let open: Vec<u32> = (0..cols as u32).filter(|&col| sample.at(0, col as usize).is_some()).collect();
        let starts: Vec<u32> = (0..robots).map(|_| *rng.choice(&open).unwrap()).collect();
        let whole: Vec<i64> = sample.cells.iter().map(|cell| cell.unwrap_or(-1)).collect();
        let tenths: Vec<f64> = sample.cells.iter().map(|cell| cell.map_or(f64::NAN, |cell| cell as f64 * 0.1)).collect();
        let whole = Grid::new(&whole, cols).unwrap().with_wall(-1.0);
        let tenths = Grid::new(&tenths, cols).unwrap();

        let searched = flow_total(&whole, &starts, 0);
        check(&sample, &starts, searched.map(|total| total.exact().unwrap()), rng);
        for budget in [1, 4, 10_000] {
            assert_eq!(flow_total(&whole, &starts, budget), searched);
            let [real, exact] = [flow_total(&tenths, &starts, budget), searched].map(|total| total.map_or(-1.0, Total::to_f64));
            assert!(real == exact || (real / (0.1 * exact) - 1.0).abs() < 1e-9, "{real} for {exact} tenths");
        }
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    /// Hot pixels send robots far out of their way, so corrections cross many tiles.
    #[test]
    fn tightening_across_many_tiles_changes_no_total(rows in 120..330usize, cols in 120..260usize, robots in 2..=24usize, seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let greatest = [0, 1, 255][rng.usize(..3)];
        let walls = [0, 10][rng.usize(..2)];
        let sample = Sample::random(rng, rows, cols, 0, greatest).with_walls(rng, walls);
        let mut cells: Vec<i64> = sample.cells.iter().map(|cell| cell.unwrap_or(-1)).collect();
        cells[..3 * cols].fill(0);
        for _ in 0..[0, 20, 500][rng.usize(..3)] {
            cells[rng.usize(..rows * cols)] = rng.i64(90_000..100_000);
        }
        let grid = Grid::new(&cells, cols).unwrap().with_wall(-1.0);
        let starts: Vec<u32> = (0..robots).map(|_| rng.u32(..cols as u32)).collect();
        let harvest = Harvest::new().start_cols(starts.clone());
        let solution = at_every_level(|level, meter| harvest.run(&grid, level, meter)).unwrap();
        assert_eq!(solution.map(|solution| solution.total), flow_total(&grid, &starts, 0));
    }
}

proptest! {
    #![proptest_config(seeded(50))]

    #[test]
    fn a_narrow_grid_has_the_total_of_the_flow(rows in size(150), cols in 1..=32usize, robots in size(64), seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let greatest = [1, 9, 1 << 30][rng.usize(..3)];
        let walls = [0, 2, 15][rng.usize(..3)];
        let sample = Sample::random(rng, rows, cols, 0, greatest).with_walls(rng, walls);
        let starts: Vec<u32> = (0..robots).map(|_| rng.u32(..cols as u32)).collect();
        let tenths: Vec<f64> = sample.cells.iter().map(|cell| cell.map_or(f64::NAN, |cell| cell as f64 * 0.1)).collect();
        let grid = Grid::new(&tenths, cols).unwrap();
        let solution = at_every_level(|level, meter| {
            let job = HarvestJob { grid: &grid, level, starts: &starts, with_path: true };
            narrow::solve(&job, meter).ok().expect("no way runs far back")
        });
        let flowed = flow_total(&grid, &starts, 0).map(Total::to_f64);
        assert_eq!(solution.is_some(), flowed.is_some());
        if let Some((solution, flowed)) = solution.zip(flowed) {
            assert!((solution.total.to_f64() - flowed).abs() <= 1e-12 * flowed);
            check(&sample, &starts, Some((flowed * 10.0).round() as i64), rng);
        }
    }
}

#[test]
fn whole_cells_past_what_a_float_holds_stay_exact_on_a_narrow_grid() {
    let rng = &mut Rng::with_seed(5);
    for greatest in [1 << 49, (1 << 49) + 1, 1 << 51, 1 << 52, (1 << 52) + 1, 1 << 55] {
        let sample = Sample::random(rng, 8, 5, greatest - 3, greatest);
        check(&sample, &[1, 1, 3], search_all_moves(&sample, &[1, 1, 3]), rng);
    }
}

fn flow_total(grid: &Grid, starts: &[u32], budget: usize) -> Option<Total> {
    let job = HarvestJob { grid, level: Level::new(), starts, with_path: false };
    let solve = match grid.is_exact() {
        true => flow::solve_with_budget::<i64>,
        false => flow::solve_with_budget::<f64>,
    };
    let solution = solve(&job, budget, &mut Meter::new(&mut unwatched));
    solution.ok().expect("the cells fit").map(|solution| solution.total)
}

#[test]
fn totals_past_the_lanes_of_the_table_stay_exact() {
    let rng = &mut Rng::with_seed(1);
    for (rows, cols, least, greatest) in
        [(900, 20, 0, 255), (300, 96, 200, 255), (300, 97, 200, 255), (4500, 5, 1 << 19, 1 << 20)]
    {
        check_against_textbook(&Sample::random(rng, rows, cols, least, greatest), rng);
    }
    // The pair that is best for a long time is not the one that wins.
    let switch = Sample::from_fn(700, 60, |row, col| {
        if (row < 400 && col < 2) || (row > 420 && col > 57) { 255 } else { 0 }
    });
    check_against_textbook(&switch, rng);
}

#[test]
fn paths_around_the_limit_of_narrow_lanes_stay_exact() {
    let rng = &mut Rng::with_seed(4);
    // Each path gains nearly 2^30, or more, and three robots together far more.
    for (rows, greatest) in [1, 2, 8]
        .into_iter()
        .flat_map(|rows| [0, 1, 9].map(|more| (rows, (1 << 30) / rows - 1 + more)))
    {
        for least in [0, greatest - 3] {
            let sample = Sample::random(rng, rows as usize, 5, least, greatest);
            check(&sample, &[1, 1, 3], search_all_moves(&sample, &[1, 1, 3]), rng);
        }
    }
}

#[test]
fn sixty_four_robots_from_one_cell_collect_their_whole_cone() {
    let rng = &mut Rng::with_seed(2);
    let sample = Sample::random(rng, 40, 64, 1, 99);
    // No more cells can be visited than this cone has, and 64 robots can cover each of its rows.
    let cone = (0..40).flat_map(|row| (0..=row).map(move |col| (row, col)));
    check(&sample, &[0; 64], cone.map(|(row, col)| sample.at(row, col)).sum(), rng);
}

#[test]
fn fractions_are_best_up_to_rounding() {
    let rng = &mut Rng::with_seed(3);
    let whole = Sample::random(rng, 120, 30, 0, 1000).values();
    let fractions: Vec<f64> = whole.iter().map(|&cell| cell as f64 * 0.1).collect();
    let harvest = Harvest::new().start_cols([3, 3, 9, 15, 16, 29]);
    let total =
        |grid: Result<Grid, Error>| harvest.solve(&grid.unwrap()).unwrap().unwrap().total.to_f64();
    assert!((total(Grid::new(&fractions, 30)) - 0.1 * total(Grid::new(&whole, 30))).abs() < 1e-6);
}

#[test]
fn a_cell_that_rounds_the_others_away_does_not_stall_the_flow() {
    let rows =
        [[0., 1., 3.], [8., 1., 3.], [8., 7., 6.], [4., 8., 1e18], [8., 9., 1.], [5., 2., 6.]];
    let grid = Grid::new::<f64>(rows.as_flattened(), 3).unwrap();
    let total = Harvest::new().start_cols([2, 0, 1, 2]).solve(&grid).unwrap().unwrap().total;
    assert!((total.to_f64() / 1e18 - 1.0).abs() < 1e-15, "{total}");
}

#[test]
fn totals_past_the_limit_are_refused() {
    let solve = |grid: Result<Grid, Error>| Harvest::new().solve(&grid.unwrap());
    assert_overflows(solve(Grid::new(&[(1i64 << 61) + 1, 0, 0], 3)), "2^62");
    assert_overflows(solve(Grid::new(&[1e308, 1e308], 2)), "1e307");
}
