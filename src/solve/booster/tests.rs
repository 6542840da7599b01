use fastrand::Rng;
use proptest::prelude::*;

use super::*;
use crate::solve::samples::{Sample, at_every_level, seeded, size};

/// Families that keep the stacks empty, busy, and deep.
fn random_sample(rng: &mut Rng, rows: usize, cols: usize) -> Sample {
    let family = rng.u8(..8);
    let mut sample = Sample::from_fn(rows, cols, |_, _| match family {
        0 => 1,
        1 => rng.i64(1..=3),
        2 => rng.i64(0..=3),
        3 => rng.i64(0..=30),
        4 => {
            if rng.u8(..10) < 7 {
                0
            } else {
                rng.i64(1..=12)
            }
        }
        5 => {
            if rng.u8(..50) == 0 {
                rng.i64(1..=100)
            } else {
                rng.i64(1..=3)
            }
        }
        6 => 300 / rng.i64(1..=400),
        _ => [0, 0, 0, 1, 1, 2, 255, 32768, 65535, (1 << 32) - 1, 1 << 62][rng.usize(..11)],
    });
    sample.cells[0] = sample.cells[0].max(Some(rng.i64(0..8)));
    let walls = [0, 0, 3, 20][rng.usize(..4)];
    sample.with_walls(rng, walls)
}

fn check(sample: &Sample, rng: &mut Rng) {
    let goal = (sample.rows() - 1, sample.cols - 1);
    let expected =
        sample.at(goal.0, goal.1).and(textbook::fewest_jumps(&sample.values(), sample.cols));
    for grid in sample.encodings(rng) {
        let solve = |with_path| {
            at_every_level(|level, meter| {
                Booster::new().with_path(with_path).run(&grid, level, meter)
            })
            .unwrap()
        };
        assert_eq!(
            solve(false),
            expected.map(|jumps| BoosterSolution { jumps, path: Vec::new() }),
            "{grid:?}"
        );
        let solution = solve(true);
        assert_eq!(solution.as_ref().map(|solution| solution.jumps), expected);
        let Some(BoosterSolution { jumps, path }) = solution else { continue };
        assert_eq!(path.len(), jumps as usize + 1);
        assert_eq!((path[0], path[jumps as usize]), ((0, 0), (goal.0 as u32, goal.1 as u32)));
        for pair in path.windows(2) {
            let (row, col) = pair[0];
            let (next_row, next_col) = pair[1];
            let down = next_row - row;
            let right = next_col - col;
            assert!((down == 0) != (right == 0), "{pair:?} is not straight");
            assert!(Some(i64::from(down + right)) <= sample.at(row as usize, col as usize));
        }
    }
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn agrees_with_the_textbook(rows in size(260), cols in size(140), seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        check(&random_sample(rng, rows, cols), rng);
    }
}

#[test]
fn long_grids_agree_with_the_textbook() {
    let rng = &mut Rng::with_seed(1);
    let narrow = [(33_000, 13), (13, 33_000), (32_600, 12), (12, 17_000), (3, 2000), (2000, 1)];
    for (rows, cols) in narrow.into_iter().chain([(49, 33_000), (32_590, 49)]) {
        let sample = Sample::from_fn(rows, cols, |_, _| {
            if rng.u8(..40) == 0 { rng.i64(0..60) } else { rng.i64(1..=3) }
        });
        check(&sample, rng);
    }
}

#[test]
fn tall_grids_of_every_width_agree_with_the_textbook() {
    let rng = &mut Rng::with_seed(2);
    for cols in 7..=49 {
        for rows in [4 * cols, rng.usize(4 * cols..2500)] {
            let (rows, cols) = if rng.bool() { (rows, cols) } else { (cols, rows) };
            check(&random_sample(rng, rows, cols), rng);
        }
    }
    // Too long for 16-bit lanes.
    check(&Sample::from_fn(32_700, 33, |_, _| 100 / rng.i64(1..=100)), rng);
}

#[test]
fn a_tie_between_right_and_down_does_not_depend_on_the_sweep() {
    for (rows, cols, last_jump_is_down) in
        [(100, 17, false), (17, 100, false), (17, 20, false), (9, 100, true), (17, 17_000, true)]
    {
        let grid = Grid::from_vec(vec![1u8; rows * cols], cols).unwrap();
        let path = Booster::new().with_path(true).solve(&grid).unwrap().unwrap().path;
        assert_eq!(path[path.len() - 2].1 as usize == cols - 1, last_jump_is_down, "{grid:?}");
    }
}

#[test]
fn long_jumps_cost_no_more_checkpoints_than_short_ones() {
    let checks = |length: u32, cols| {
        let (cells, mut checks) = (vec![length; 100_000], 0);
        let mut count = || {
            checks += 1;
            Ok(())
        };
        let solution = Booster::new().solve_with(&Grid::new(&cells, cols).unwrap(), &mut count);
        (solution.unwrap().unwrap().jumps, checks)
    };
    for cols in [1, 100_000] {
        let (two, long) = checks(50_000, cols);
        let (many, short) = checks(1, cols);
        assert_eq!((two, many), (2, 99_999));
        assert!(long <= short && long > 0);
    }
}

#[test]
fn a_bad_cell_is_named_where_the_caller_sees_it() {
    for (rows, cols) in [(2, 50), (50, 2), (40, 50), (17, 900), (900, 17)] {
        for bad in [-1.0, 0.5] {
            let mut cells = vec![1.0; rows * cols];
            cells[(rows - 1) * cols + 1] = bad;
            let error = Booster::new().solve(&Grid::new(&cells, cols).unwrap()).unwrap_err();
            let expected =
                format!("the cell at row {}, column 1 is {bad:?}, but booster needs", rows - 1);
            assert!(error.to_string().starts_with(&expected), "{error}");
        }
    }
}

#[test]
fn of_two_bad_cells_the_one_in_the_higher_row_is_named() {
    for (rows, cols) in [(2, 5000), (17, 900), (900, 17), (60, 70)] {
        let mut cells = vec![1i8; rows * cols];
        cells[cols - 1] = -1;
        cells[cols] = -1;
        let error = Booster::new().solve(&Grid::new(&cells, cols).unwrap()).unwrap_err();
        assert!(matches!(error, Error::Cell { row: 0, col, .. } if col == cols - 1), "{error}");
    }
}
