//! What harvest costs in work and memory, on the inputs that are hardest for it.

use fastrand::Rng;
use gridpath::{Error, Grid, Harvest, Total};

use crate::cost::Cost;

fn cost(grid: &Grid, starts: &[u32]) -> Cost {
    let mut cost = Cost::default();
    Harvest::new().start_cols(starts).solve_with(grid, &mut cost).unwrap().unwrap();
    cost
}

fn noise(cells: usize) -> Vec<u32> {
    let mut rng = Rng::with_seed(1);
    (0..cells).map(|_| rng.u32(..255)).collect()
}

fn evenly_spaced(robots: u32, cols: usize) -> Vec<u32> {
    (0..robots).map(|robot| robot * (cols as u32 - 1) / (robots - 1)).collect()
}

#[test]
fn crowded_robots_cost_little_more_for_each_row_of_a_taller_grid() {
    let cols = 300;
    let starts = evenly_spaced(24, 300);
    let [short, tall] =
        [150, 1500].map(|rows| cost(&Grid::new(&noise(rows * cols), cols).unwrap(), &starts));
    assert!(tall.checks <= 25 * short.checks, "{short:?}, {tall:?}");
}

#[test]
fn hot_pixels_cost_a_few_times_the_work_of_noise_and_no_wider_lanes() {
    let side = 1000;
    let mut rng = Rng::with_seed(2);
    let mut cells = noise(side * side);
    let starts = evenly_spaced(8, side);
    let plain = cost(&Grid::new(&cells, side).unwrap(), &starts);
    for _ in 0..50 {
        cells[rng.usize(..side * side)] = 10_000_000;
    }
    let hot = cost(&Grid::new(&cells, side).unwrap(), &starts);
    assert!(hot.checks <= 3 * plain.checks, "{plain:?}, {hot:?}");
    assert!(hot.bytes <= 18 * cells.len(), "{hot:?}");
}

#[test]
fn a_wide_grid_takes_memory_only_for_the_columns_that_robots_can_reach() {
    let rows = 40;
    let cols = 100_000;
    let cells = vec![1u8; rows * cols];
    let plain = Grid::new(&cells, cols).unwrap();
    let transposed = Grid::new(&cells, rows).unwrap().transposed();
    for starts in [evenly_spaced(2, cols), evenly_spaced(64, cols), vec![50_000; 5]] {
        let bytes = cost(&plain, &starts).bytes;
        assert!(bytes <= 32 * rows * 2 * rows, "{bytes} bytes for {starts:?}");
        // Reading a transposed grid takes a buffer as well.
        assert!(cost(&transposed, &starts).bytes <= bytes + (4 << 20));
    }
}

#[test]
fn a_wide_grid_has_the_same_answer_when_it_is_stored_transposed() {
    let rows = 70;
    let cols = 10_000;
    let cells = noise(rows * cols);
    let stored: Vec<u32> = (0..cells.len()).map(|at| cells[at % rows * cols + at / rows]).collect();
    let transposed = Grid::new(&stored, rows).unwrap().transposed();
    // One strip of columns for each robot, and one strip that is read in several windows.
    for starts in [evenly_spaced(3, cols), (0..64).map(|robot| 500 + 130 * robot).collect()] {
        let harvest = Harvest::new().start_cols(starts).with_path(true);
        assert_eq!(harvest.solve(&transposed), harvest.solve(&Grid::new(&cells, cols).unwrap()));
    }
}

#[test]
fn the_first_bad_cell_is_an_error_even_where_no_robot_can_go() {
    let cols = 10_000;
    let mut cells = vec![1i64; 3 * cols];
    let solve = |cells: &[i64]| Harvest::new().solve(&Grid::new(cells, cols).unwrap());
    cells[5000] = 1 << 40;
    assert_eq!(solve(&cells).unwrap().unwrap().total, Total::Exact(6));
    cells[5000] = 1 << 61;
    assert!(matches!(solve(&cells), Err(Error::Overflow { .. })));
    cells[5000] = 1;
    cells[cols + 9000] = -1;
    cells[2 * cols + 100] = -2;
    assert!(matches!(solve(&cells), Err(Error::Cell { row: 1, col: 9000, .. })));
}
