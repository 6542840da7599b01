//! Small grids of kinds that have broken other programs, through a real server in every form.

use gridpath::proto::job::Problem;
use gridpath::proto::job_result::Outcome;
use gridpath::proto::{CellType, Descent, Grid, Job, Objective, WarpSteps};

use crate::grids::{booster, harvest, warp};
use crate::process::ServerProcess;

const X: f64 = f64::NAN;

fn descent(objective: Objective, options: Descent) -> Problem {
    Problem::Descent(Descent { objective: objective.into(), ..options })
}

fn min() -> Problem {
    descent(Objective::Min, Descent::default())
}

/// The grid as `real_cells`, `text`, `cells` and packed `int64`, which have -7 for a wall.
fn forms(rows: &[&[f64]], wall: Option<f64>) -> [Grid; 4] {
    let (cells, cols) = (rows.concat(), rows[0].len() as u32);
    let whole = cells.iter().map(|&cell| if cell.is_nan() { -7 } else { cell as i32 });
    let marked = Grid { cols, wall: wall.or(Some(-7.0)), ..Default::default() };
    let packed = whole.clone().flat_map(|cell| i64::from(cell).to_le_bytes()).collect();
    [
        Grid { cols, wall, real_cells: cells.clone(), ..Default::default() },
        Grid { wall, text: format!("{rows:?}"), ..Default::default() },
        Grid { cells: whole.collect(), ..marked.clone() },
        Grid { rows: rows.len() as u32, packed, packed_type: CellType::Int64.into(), ..marked },
    ]
}

fn float32(cells: &[f32], wall: Option<f64>) -> Grid {
    let packed = cells.iter().flat_map(|cell| cell.to_le_bytes()).collect();
    Grid {
        rows: cells.len() as u32 / 2,
        cols: 2,
        packed,
        packed_type: CellType::Float32.into(),
        wall,
        ..Default::default()
    }
}

/// The score, and a descent's columns.
async fn solve(server: &ServerProcess, problem: &Problem, grid: Grid) -> Option<(f64, Vec<u32>)> {
    let job = Job {
        grid: Some(grid),
        problem: Some(problem.clone()),
        with_path: true,
        ..Default::default()
    };
    match server.client().await.solve(job).await.unwrap().into_inner().outcome.unwrap() {
        Outcome::Booster(solution) => Some((solution.jumps().into(), Vec::new())),
        Outcome::Descent(solution) => {
            solution.max.or(solution.min).map(|path| (path.total(), path.cols))
        }
        Outcome::Harvest(solution) => Some((solution.total(), Vec::new())),
        Outcome::Trellis(solution) => Some((solution.total(), solution.states)),
        Outcome::Ridges(solution) => Some((solution.total(), Vec::new())),
        Outcome::Alignment(solution) => Some((solution.total(), Vec::new())),
        Outcome::Warp(solution) => Some((solution.total(), solution.cols)),
        Outcome::NoPath(none) => {
            assert!(!none.reason.is_empty());
            None
        }
        Outcome::Error(error) => panic!("{error:?}"),
    }
}

#[tokio::test]
async fn known_grids_have_their_known_scores_in_every_form() {
    let two = || harvest(Vec::new());
    let from_left = descent(Objective::Min, Descent { start_col: Some(0), ..Default::default() });
    let striding = descent(Objective::Min, Descent { max_step: Some(2), ..Default::default() });
    let (far, long_row) = ([50_000.], [50_000.; 100_000]);
    let long_column = vec![&far[..]; 100_000];
    #[rustfmt::skip]
    let cases: [(_, _, &[&[f64]], _); _] = [
        ("published", two(), &[&[3., 1., 1.], &[2., 5., 1.], &[1., 5., 5.], &[2., 1., 1.]], Some(24.)),
        ("published", two(), &[
            &[1., 0., 0., 0., 0., 0., 1.], &[2., 0., 0., 0., 0., 3., 0.], &[2., 0., 9., 0., 0., 0., 0.],
            &[0., 3., 0., 5., 4., 0., 0.], &[1., 0., 2., 3., 0., 0., 6.],
        ], Some(28.)),
        ("one robot after the other is not optimal", two(),
            &[&[0., 0., 0., 0.], &[0., 0., 3., 2.], &[0., 1., 3., 0.], &[1., 3., 0., 2.]], Some(12.)),
        ("both robots start on one cell", two(), &[&[4.], &[5.]], Some(9.)),
        ("a wall is no large number", min(), &[&[1500., X], &[1500., X]], Some(3000.)),
        ("a row of walls", min(), &[&[1., 1.], &[X, X], &[1., 1.]], None),
        ("the start is a wall", from_left, &[&[X, 1.], &[1., 1.]], None),
        ("a step too wide", min(), &[&[1., X, X], &[X, X, 1.]], None),
        ("a wider step", striding, &[&[1., X, X], &[X, X, 1.]], Some(2.)),
        ("zeros stop a greedy search", booster(), &[&[2., 0., 2., 0.], &[2., 3., 0., 3.]], Some(3.)),
        ("long jumps along a row", booster(), &[&long_row], Some(2.)),
        ("long jumps down a column", booster(), &long_column, Some(2.)),
        ("published", warp(WarpSteps::NoDiagonal), &[&[1., 3., 1.], &[1., 5., 1.], &[4., 2., 1.]], Some(7.)),
        ("a diagonal between walls", warp(WarpSteps::Unspecified), &[&[1., X], &[X, 1.]], Some(2.)),
        ("no way between walls", warp(WarpSteps::NoDiagonal), &[&[1., X], &[X, 1.]], None),
        ("the start is the goal", booster(), &[&[0.]], Some(0.)),
        ("rows are not columns", booster(), &[&[1., 1., 1.]], Some(2.)),
        ("rows are not columns", booster(), &[&[1., 1., 1.], &[2., 1., 1.], &[1., 1., 1.]], Some(3.)),
    ];
    let server = ServerProcess::start(&[]);
    for (kind, problem, rows, expected) in cases {
        for (form, grid) in forms(rows, None).into_iter().enumerate() {
            assert_eq!(
                solve(&server, &problem, grid).await.map(|(score, _)| score),
                expected,
                "{kind}, form {form}"
            );
        }
    }
    for grid in forms(&[&[1., -1., 1.], &[-1., 5., -1.]], Some(-1.)) {
        assert_eq!(
            solve(&server, &two(), grid).await.unwrap().0,
            7.,
            "a wall outside the problem's range"
        );
    }
}

#[tokio::test]
async fn a_tie_goes_to_the_leftmost_path_of_the_grid_as_solved() {
    let (server, max) = (ServerProcess::start(&[]), descent(Objective::Max, Descent::default()));
    let transposed = forms(&[&[5., 0.], &[0., 9.], &[5., 0.]], None)
        .map(|grid| Grid { transpose: true, ..grid });
    for grid in forms(&[&[5., 0., 5.], &[0., 9., 0.]], None).into_iter().chain(transposed) {
        assert_eq!(solve(&server, &max, grid).await, Some((14., vec![0, 1])));
    }
}

#[tokio::test]
async fn float32_cells_are_summed_wider_and_their_wall_is_rounded() {
    let server = ServerProcess::start(&[]);
    let (total, cols) =
        solve(&server, &min(), float32(&[16777216., 16777216., 1., 0.], None)).await.unwrap();
    assert_eq!((total, cols[1]), (16777216., 1));
    assert_eq!(
        solve(&server, &min(), float32(&[-9999.9, 2.], Some(-9999.9))).await,
        Some((2., vec![1]))
    );
}
