//! Grids that would give a wrong answer in silence are refused, with the cause.

use gridpath::{
    Booster, Descent, Error, Grid, Harvest, Objective, Ridges, StepTable, Total, Trellis, Warp,
    check_log_probs, check_scores,
};

const INF: f64 = f64::INFINITY;

/// A total, and the columns of its paths.
type Answer = Result<Option<(f64, Vec<u32>)>, Error>;
type Solve = Box<dyn Fn(&Grid) -> Answer>;

/// Each method that finds one total by steps of one column or more.
fn solvers(objective: Objective) -> Vec<Solve> {
    let mut solvers: Vec<Solve> = Vec::new();
    for max_step in [1, 2, 30] {
        let descent = Descent::new().objective(objective).max_step(max_step).with_path(true);
        solvers.push(Box::new(move |grid| {
            let path = descent.solve(grid)?.and_then(|paths| paths.max.or(paths.min));
            Ok(path.map(|path| (path.total.to_f64(), path.cols)))
        }));
    }
    let free = Trellis::new().steps([StepTable::new(-1, [0.0; 3])]);
    for trellis in [free.clone().start_states([0]), free.state_cols([0, 1, 0, 1])] {
        let trellis = trellis.objective(objective).with_path(true);
        solvers.push(Box::new(move |grid| {
            Ok(trellis.solve(grid)?.map(|best| (best.total.to_f64(), best.states)))
        }));
    }
    let warp = Warp::new().objective(objective).with_path(true);
    solvers.push(Box::new(move |grid| {
        Ok(warp.solve(grid)?.map(|best| (best.total.to_f64(), best.cols)))
    }));
    let ridges = Ridges::new().objective(objective).count(2).with_path(true);
    solvers.push(Box::new(move |grid| {
        let best = ridges.solve(grid)?;
        Ok(best.map(|best| (best.total.to_f64(), best.ridges[1].cols.clone())))
    }));
    solvers
}

/// The cells as `f64` and as `f32`, stored by rows and by columns.
fn layouts(cells: &[f64], cols: usize) -> [Grid<'static>; 4] {
    let rows = cells.len() / cols;
    let by_cols: Vec<_> = (0..cells.len()).map(|at| cells[at % rows * cols + at / rows]).collect();
    let narrow = |cells: &[f64]| cells.iter().map(|&cell| cell as f32).collect::<Vec<_>>();
    [
        Grid::from_vec(cells.to_vec(), cols).unwrap(),
        Grid::from_vec(narrow(cells), cols).unwrap(),
        Grid::from_vec(narrow(&by_cols), rows).unwrap().transposed(),
        Grid::from_vec(by_cols, rows).unwrap().transposed(),
    ]
}

#[track_caller]
fn assert_names<T: std::fmt::Debug>(solved: Result<T, Error>, words: &[&str]) {
    let message = solved.unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

#[test]
fn an_infinity_that_would_be_the_best_cell_is_named_wherever_it_lies() {
    for (objective, infinity) in [(Objective::Max, INF), (Objective::Min, -INF)] {
        for (rows, cols) in [(2, 3), (70, 5), (40, 20), (70, 100)] {
            for (row, col) in [(0, 0), (0, cols - 1), (1, cols - 1), (rows - 1, 1), (rows / 2, 2)] {
                let with = |cell: f64| {
                    let mut cells: Vec<_> = (0..rows * cols).map(|at| (at % 7) as f64).collect();
                    cells[row * cols + col] = cell;
                    layouts(&cells, cols)
                };
                let place = format!("row {row}, column {col} is {infinity}");
                for solve in solvers(objective) {
                    let walled = solve(&with(f64::NAN)[0]);
                    for (best, worst) in with(infinity).into_iter().zip(with(-infinity)) {
                        assert_names(solve(&best), &[&place, "wall"]);
                        assert_eq!(solve(&best.with_wall(infinity)), walled);
                        assert_eq!(solve(&worst), walled);
                    }
                }
            }
        }
    }
}

#[test]
fn an_infinity_in_text_is_refused_too_and_as_a_wall_leaves_the_total_exact() {
    let max = |grid: Grid| Descent::new().solve_max(&grid).map(|path| path.unwrap().total);
    let grid = Grid::parse("[[1,inf],[1,2],[x,0]]").unwrap();
    assert_names(max(grid.clone()), &["row 0, column 1 is inf", "wall"]);
    assert_eq!(max(grid.with_wall(INF)), Ok(Total::Exact(3)));
    assert_eq!(max(Grid::parse("[[1,-inf],[1,2]]").unwrap()), Ok(Total::Exact(3)));
}

#[test]
fn an_infinite_wall_holds_beside_another_in_either_order() {
    for grid in layouts(&[1.0, INF, 1.0, 2.0, 9.0, 0.0], 2) {
        for walls in [[INF, 9.0], [9.0, INF]] {
            let grid = grid.clone().with_wall(walls[0]).with_wall(walls[1]);
            assert_eq!(Descent::new().solve_max(&grid).unwrap().unwrap().total, Total::Real(3.0));
        }
        assert_names(Descent::new().solve_max(&grid.with_wall(9.0)), &["row 0, column 1"]);
    }
}

#[test]
fn both_infinities_are_walls_where_neither_is_best() {
    for grid in layouts(&[1.0, INF, -INF, 1.0, 2.0, 1.0], 3) {
        let both = Descent::new().solve(&grid).unwrap().unwrap();
        assert_eq!(both.max.unwrap().total, Total::Real(3.0));
        assert_eq!(both.min.unwrap().total, Total::Real(2.0));
        assert_eq!(Booster::new().solve(&grid).unwrap().unwrap().jumps, 3);
    }
}

#[test]
fn a_harvest_refuses_the_highest_infinity_and_avoids_the_lowest() {
    let [high, low] = [INF, -INF].map(|cell| layouts(&[1.0, cell, 1.0, 1.0, 2.0, 0.0], 3));
    for (high, low) in high.into_iter().zip(low) {
        assert_names(Harvest::new().solve(&high), &["row 0, column 1 is inf", "wall"]);
        for grid in [high.with_wall(INF), low] {
            assert_eq!(Harvest::new().solve(&grid).unwrap().unwrap().total, Total::Real(5.0));
        }
    }
}

#[test]
fn a_huge_mask_that_the_path_must_cross_is_named() {
    for mask in [-1e12, -1e30, f32::MIN.into()] {
        for grid in layouts(&[1.5, 2.0, 9.0, mask, mask, mask, 1.0, 2.0, 9.0], 3) {
            for solve in solvers(Objective::Max) {
                assert_names(solve(&grid), &["row 1, column", "wall"]);
            }
        }
    }
    let frames = [0.0, 0.0, 0.0, 1.0, f32::MIN, f32::MIN, 5.0, 1.0, 0.0, 0.0];
    let solved = Trellis::monotonic().with_path(true).solve(&Grid::new(&frames, 2).unwrap());
    assert_names(solved, &["row 2, column", "-3.4028235e38", "wall"]);

    let rich = Grid::new(&[1.0, 1e30, 1.0, 1.0, 2.0, 9.0], 3).unwrap();
    let solved = Harvest::new().start_cols([1]).with_path(true).solve(&rich);
    assert_names(solved, &["row 0, column 1 is 1e30", "wall"]);
}

#[test]
fn a_huge_penalty_that_the_path_must_pay_is_named() {
    let grid = Grid::new(&[1.5, 2.0, 1.0, 9.0, 1.0, 2.0], 2).unwrap();
    let trellis = Trellis::monotonic().steps([StepTable::new(0, [0.0, 1e30])]).with_path(true);
    assert_names(trellis.solve(&grid), &["penalty of 1e30"]);
    let descent = Descent::new().step_penalty(1e30).start_col(0).end_col(1).with_path(true);
    assert_names(descent.solve(&grid), &["penalty of 1e30"]);
}

#[test]
fn scaled_grids_and_harmless_masks_are_solved() {
    let plain = [1.5, 2.0, 9.0, -1e4, -1e4, -1e4, 1.0, 2.0, 9.0, 0.0, 1e-3, 0.5];
    let avoidable = [1.5, -1e30, 9.0, 1.0, 2.0, 9.0, -1e30, 2.0, 1.0];
    for solve in solvers(Objective::Max) {
        let path = |grid: &Grid| solve(grid).unwrap().unwrap().1;
        let expected = path(&layouts(&plain, 3)[0]);
        for scale in [2f64.powi(100), 2f64.powi(-100)] {
            for grid in layouts(&plain.map(|cell| cell * scale), 3) {
                assert_eq!(path(&grid), expected);
            }
        }
        for grid in layouts(&avoidable, 3) {
            assert_eq!(solve(&grid), solve(&grid.clone().with_wall(-1e30)));
        }
    }
}

#[test]
fn a_cell_too_large_is_named() {
    let grid = Grid::new(&[1.0, 2.0, 3.0, f64::MAX], 2).unwrap();
    let words = ["overflow", "row 1, column 1 is 1.7976931348623157e308", "wall"];
    for solve in solvers(Objective::Min) {
        assert_names(solve(&grid), &words);
        assert!(solve(&grid.clone().with_wall(f64::MAX)).is_ok());
    }
    assert_names(Harvest::new().solve(&grid), &words);
    let whole = Grid::new(&[1, i64::MIN], 1).unwrap();
    assert_names(Descent::new().solve(&whole), &["row 1, column 0 is -9223372036854775808"]);
    let small = Grid::new(&[1; 4], 2).unwrap();
    assert_names(Descent::new().step_penalty(1e300).solve(&small), &["penalties are too large"]);
}

#[test]
fn nan_from_a_model_is_refused_with_its_first_frame() {
    let mut cells = vec![-1.0; 9000 * 3];
    cells[8000 * 3] = f64::NAN;
    cells[5000 * 3 + 2] = f64::NAN;
    for grid in layouts(&cells, 3) {
        for check in [check_scores, check_log_probs] {
            assert_names(check(&grid, &mut || Ok(())), &["frame 5000 ", "-inf"]);
            assert_eq!(check(&grid.clone().with_wall(f64::NAN), &mut || Ok(())), Ok(()));
        }
    }
}

#[test]
fn probabilities_are_refused_and_their_logarithms_pass() {
    let probabilities = [0.2, 0.4, 0.4, 0.2, 0.5, 0.3, 0.0, 0.895, 0.1];
    for grid in layouts(&probabilities, 3) {
        assert_names(check_log_probs(&grid, &mut || Ok(())), &["take the logarithm"]);
        assert_eq!(check_scores(&grid, &mut || Ok(())), Ok(()));
    }
    let logits = [0.2, 0.4, 0.4, 0.2, 0.5, 0.3, 2.0, 7.0, 1.0];
    for grid in [probabilities.map(f64::ln), logits].iter().flat_map(|cells| layouts(cells, 3)) {
        assert_eq!(check_log_probs(&grid, &mut || Ok(())), Ok(()));
    }
}
