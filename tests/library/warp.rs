//! Warps with known answers, their errors, and their cost.

use gridpath::{Grid, Objective, Total, Warp, WarpSteps};

use crate::cost::Cost;
use crate::grids::random_cells;
use crate::solvers::assert_obeys_checkpoints;

/// The exact total, and the path's rows and columns.
fn solve(warp: Warp, grid: &str) -> Option<(i64, Vec<u32>, Vec<u32>)> {
    let best = warp.with_path(true).solve(&Grid::parse(grid).unwrap()).unwrap()?;
    Some((best.total.exact().unwrap(), best.rows, best.cols))
}

fn total(warp: Warp, grid: &str) -> Option<i64> {
    solve(warp, grid).map(|(total, ..)| total)
}

fn stepping(steps: WarpSteps) -> Warp {
    Warp::new().steps(steps)
}

#[test]
fn each_kind_of_step_has_its_known_total() {
    assert_eq!(total(stepping(WarpSteps::NoDiagonal), "[[1,3,1],[1,5,1],[4,2,1]]"), Some(7));
    assert_eq!(total(Warp::new(), "[[1,9,9],[9,2,9],[9,1,1]]"), Some(4));
    assert_eq!(total(stepping(WarpSteps::DoubleDiagonal), "[[1,9,9],[9,2,9],[9,1,1]]"), Some(7));
}

#[test]
fn a_tie_goes_backwards_to_the_diagonal() {
    assert_eq!(solve(Warp::new(), "[[0,0,0],[0,0,0]]"), Some((0, vec![0, 0, 1], vec![0, 1, 2])));
}

#[test]
fn a_subsequence_starts_and_ends_anywhere_and_on_a_tie_starts_late() {
    let free = || Warp::new().subsequence(true);
    assert_eq!(solve(free(), "[[9,1,9,9],[9,9,1,9]]"), Some((2, vec![0, 1], vec![1, 2])));
    assert_eq!(solve(free(), "[[0,0,9],[9,9,0]]"), Some((0, vec![0, 1], vec![1, 2])));
}

#[test]
fn cells_outside_a_band_may_hold_anything() {
    let max = || Warp::new().objective(Objective::Max);
    assert_eq!(total(max().band(1), "[[0,0,9],[0,0,0],[0,0,0]]"), Some(0));
    assert_eq!(total(max(), "[[0,0,9],[0,0,0],[0,0,0]]"), Some(9));
    let cells = [1.0, 1.0, f64::INFINITY, 1.0, 1.0, 1.0, f64::MAX, 1.0, 1.0];
    let best = max().band(1).solve(&Grid::new(&cells, 3).unwrap()).unwrap().unwrap();
    assert_eq!(best.total, Total::Real(5.0));
}

#[test]
fn only_a_diagonal_step_passes_between_two_walls() {
    assert_eq!(total(Warp::new(), "[[1,x],[x,1]]"), Some(2));
    assert_eq!(total(stepping(WarpSteps::NoDiagonal), "[[1,x],[x,1]]"), None);
}

#[test]
fn it_seeks_one_total() {
    let error = Warp::new().objective(Objective::Both).solve(&Grid::parse("1").unwrap());
    assert_eq!(error.unwrap_err().to_string(), "objective must be max or min");
}

#[test]
fn a_warp_obeys_its_checkpoint() {
    let grid = Grid::from_vec(random_cells(400 * 500), 500).unwrap();
    assert_obeys_checkpoints(&Warp::new().subsequence(true).with_path(true), &grid);
    assert_obeys_checkpoints(&Warp::new().band(30).with_path(true), &grid.transposed());
}

#[test]
fn work_and_memory_are_in_step_with_the_cells_in_the_band() {
    let side = 2000;
    let grid = Grid::from_vec(random_cells(side * side), side).unwrap();
    let cost = |warp: Warp| {
        let mut cost = Cost::default();
        warp.solve_with(&grid, &mut cost).unwrap().unwrap();
        cost
    };
    let whole = cost(Warp::new().with_path(true));
    assert!(whole.bytes < side * side / 3, "{whole:?}");
    assert!(cost(Warp::new()).bytes < 4 * 8 * side);
    let mut whisper = Cost::default();
    let attention = Grid::from_vec(random_cells(100 * 1500), 1500).unwrap();
    Warp::new().with_path(true).solve_with(&attention, &mut whisper).unwrap();
    assert!(whisper.bytes <= 100 * 1500 / 2, "{whisper:?}");
    let tenth = cost(Warp::new().band(100).with_path(true));
    assert!(5 * tenth.checks < whole.checks && 5 * tenth.bytes < whole.bytes, "{tenth:?}");
}
