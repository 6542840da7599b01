//! Why a job has no path.

use gridpath::{
    Alignment, Booster, Descent, Grid, Harvest, Ridges, Solver, Trellis, Warp, WarpSteps,
};

fn reason(solver: impl Solver, grid: &Grid) -> String {
    assert!(solver.solve(grid).unwrap().is_none());
    solver.explain_no_path(grid, &mut || Ok(())).unwrap()
}

fn parse(text: &str) -> Grid<'static> {
    Grid::parse(text).unwrap()
}

#[test]
fn a_row_of_walls_is_named_however_far_down_it_lies() {
    for row in [0, 617, 899] {
        let mut cells = vec![1f32; 900 * 50];
        cells[row * 50..][..50].fill(f32::NEG_INFINITY);
        let grid = Grid::new(&cells, 50).unwrap();
        let alignment = Alignment::new().phrases([vec![[1, 2].repeat(100)]]);
        for reason in [
            reason(Booster::new(), &grid),
            reason(Descent::new(), &grid),
            reason(Harvest::new(), &grid),
            reason(Ridges::new().count(3), &grid),
            reason(Trellis::monotonic(), &grid),
            reason(Trellis::ctc(&[1, 2].repeat(100), 0).unwrap(), &grid),
            reason(alignment, &grid),
            reason(Warp::new().objective(gridpath::Objective::Max), &grid),
        ] {
            assert!(reason.ends_with(&format!("row {row}, which is all walls")), "{reason}");
        }
    }
}

#[test]
fn a_transposed_array_has_too_few_frames() {
    let tokens = [1, 2, 2].repeat(35);
    let grid = Grid::from_vec(vec![-1f32; 32 * 500], 500).unwrap();
    let expected = "a path needs at least 140 frames, one a row, but the grid has 32; if its frames are columns, transpose it";
    assert_eq!(reason(Trellis::ctc(&tokens, 0).unwrap(), &grid), expected);
    let alignment = Alignment::new().phrases([vec![tokens]]).skip_penalty(f64::INFINITY);
    assert_eq!(reason(alignment, &grid), expected);
    assert!(reason(Trellis::monotonic(), &parse("1 2 3")).contains("at least 3 frames"));
}

#[test]
fn an_end_out_of_reach_is_told_from_a_row_out_of_reach() {
    let expected = "paths reach the last row, 1, but none ends where it must";
    let grid = parse("[[1,1,1],[1,1,x]]");
    assert_eq!(reason(Descent::new().end_col(2), &grid), expected);
    assert_eq!(reason(Booster::new(), &grid), expected);
    assert_eq!(reason(Warp::new(), &grid), expected);
    let alignment = Alignment::new().phrases([vec![vec![1, 2]]]).skip_penalty(f64::INFINITY);
    assert_eq!(reason(alignment, &grid), expected);
    assert_eq!(reason(Booster::new(), &parse("[[2],[x],[0],[1]]")), "no path reaches row 3");
}

#[test]
fn options_that_leave_no_room_are_named() {
    let grid = parse("[[1,1,1],[1,x,x],[1,1,1]]");
    assert_eq!(
        reason(Ridges::new().count(2).min_gap(3), &grid),
        "2 ridges with a min_gap of 3 need 4 columns, but the grid has 3"
    );
    assert_eq!(
        reason(Ridges::new().count(2), &grid),
        "for 2 ridges together, no path reaches row 1"
    );
    assert_eq!(
        reason(Harvest::new(), &grid),
        "for the robot that starts in column 2, no path reaches row 1"
    );
    assert!(reason(Warp::new().band(0).steps(WarpSteps::NoDiagonal), &grid).contains("band of 0"));
}
