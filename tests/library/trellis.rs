//! Trellises with known answers, their errors, and their cost.

use gridpath::{Descent, Error, Grid, Objective, StepTable, Total, Trellis};

use crate::cost::Cost;
use crate::grids::random_cells;
use crate::solvers::assert_obeys_checkpoints;

const X: f64 = f64::NAN;

fn stepping(objective: Objective, first: i32, penalties: &[f64]) -> Trellis {
    Trellis::new().objective(objective).steps([StepTable::new(first, penalties)])
}

/// The exact total, and the column that the path scores in each row.
fn solve(trellis: Trellis, grid: &str) -> Option<(i64, Vec<u32>)> {
    let trellis = trellis.with_path(true);
    let best = trellis.solve(&Grid::parse(grid).unwrap()).unwrap()?;
    let cols = best.states.iter().map(|&state| trellis.col_of(state).unwrap());
    Some((best.total.exact().unwrap(), cols.collect()))
}

fn ctc(tokens: &[u32]) -> Trellis {
    Trellis::ctc(tokens, 0).unwrap()
}

#[test]
fn a_monotonic_path_stays_or_advances_from_the_first_state_to_the_last() {
    let grid = "[[1,0,0],[0,0,9],[9,1,0],[0,0,1]]";
    let by_hand = stepping(Objective::Max, 0, &[0.0, 0.0]).start_states([0]).end_states([2]);
    assert_eq!(solve(by_hand, grid), Some((3, vec![0, 0, 1, 2])));
    assert_eq!(solve(Trellis::monotonic(), grid), Some((3, vec![0, 0, 1, 2])));
    assert_eq!(solve(Trellis::monotonic().end_states([]), grid), Some((10, vec![0, 0, 0, 0])));
    assert_eq!(solve(Trellis::monotonic(), "[[1,1,1],[1,1,1]]"), None);
}

#[test]
fn a_forbidden_step_makes_the_path_change_column() {
    let trellis = stepping(Objective::Min, -2, &[0.0, 0.0, X, 0.0, 0.0]);
    assert_eq!(solve(trellis, "[[1,2,3],[4,5,6],[7,8,9]]"), Some((13, vec![0, 1, 0])));
}

#[test]
fn a_penalty_worsens_the_total_and_a_reward_improves_it() {
    let linear = stepping(Objective::Max, -3, &[3.0, 2.0, 1.0, 0.0, 1.0, 2.0, 3.0]);
    assert_eq!(solve(linear, "[[9,0,0,0],[0,0,0,9]]"), Some((15, vec![0, 3])));
    let reward = stepping(Objective::Min, 0, &[0.0, -3.0]);
    assert_eq!(solve(reward, "[[1,1],[1,1]]"), Some((-1, vec![0, 1])));
}

#[test]
fn a_tie_goes_to_the_lowest_state_in_the_bottom_row() {
    let trellis = stepping(Objective::Max, -1, &[0.0, X, 0.0]);
    assert_eq!(solve(trellis, "[[0,0],[0,0]]"), Some((0, vec![1, 0])));
}

#[test]
fn ctc_needs_a_blank_only_between_repeated_tokens() {
    assert_eq!(solve(ctc(&[1, 2]), "[[-5,-1,-4],[-5,-4,-1]]"), Some((-2, vec![1, 2])));
    assert_eq!(solve(ctc(&[1, 1]), "[[-3,-1],[-3,-1],[-3,-1]]"), Some((-5, vec![1, 0, 1])));
    assert_eq!(solve(ctc(&[1, 1]), "[[-3,-1],[-3,-1]]"), None);
    assert_eq!(solve(ctc(&[]), "[[-3,-1],[-3,-1]]"), Some((-6, vec![0, 0])));
}

#[test]
fn a_table_with_no_usable_step_allows_only_one_row() {
    for (first, penalty) in [(0, X), (2, 0.0), (i32::MAX, 1e308), (i32::MIN, 1e308)] {
        let trellis = stepping(Objective::Max, first, &[penalty; 2]);
        assert_eq!(solve(trellis.clone(), "[[1,2]]"), Some((2, vec![1])));
        assert_eq!(solve(trellis, "[[1,2],[3,4]]"), None);
    }
}

#[test]
fn a_malformed_option_is_named_with_its_entry() {
    let valid = || stepping(Objective::Max, 0, &[0.0]);
    let table = || StepTable::new(0, [0.0]);
    let mut long = vec![0; 5000];
    long[4999] = 3;
    for (trellis, message) in [
        (valid().objective(Objective::Both), "objective must be max or min"),
        (valid().steps([]), "steps has 0 tables, but it needs at least one"),
        (
            valid().steps([table(), StepTable::new(0, [])]),
            "steps[1].penalties is empty, but it needs at least one entry",
        ),
        (valid().state_cols(long), "state_cols[4999] is 3, but the grid's columns are 0 to 2"),
        (
            valid().state_steps([0, 0]),
            "state_steps has a length of 2, but it needs one entry for each of the 3 states, or none",
        ),
        (valid().state_steps([0, 1, 0]), "state_steps[1] is 1, but the tables in steps are 0 to 0"),
        (valid().start_states([0, 3]), "start_states[1] is 3, but the states are 0 to 2"),
        (valid().state_cols([1]).end_states([1]), "end_states[0] is 1, but the states are 0 to 0"),
    ] {
        let error = trellis.solve(&Grid::new(&[1u8; 6], 3).unwrap()).unwrap_err();
        assert_eq!(error.to_string(), message);
    }
    assert_eq!(
        Trellis::ctc(&[1, 7], 7).unwrap_err().to_string(),
        "tokens[1] is 7, but that is the blank"
    );
}

#[test]
fn totals_are_exact_up_to_the_limit_and_refused_past_it() {
    let total = |cells: &[i64], penalty: f64| {
        let trellis = stepping(Objective::Max, 0, &[penalty]);
        trellis.solve(&Grid::new(cells, 1).unwrap()).map(|best| best.unwrap().total)
    };
    let half = 1 << 61;
    assert_eq!(total(&[half, half], 0.0), Ok(Total::Exact(1 << 62)));
    assert_eq!(total(&[half / 2; 2], -(half as f64)), Ok(Total::Exact(1 << 62)));
    assert_eq!(total(&[1, 2], 0.5), Ok(Total::Real(2.5)));
    for (cell, penalty) in [(half + 1, 0.0), (half, -1.0), (0, 1e300), (0, -1e300)] {
        assert!(matches!(total(&[cell, 0], penalty), Err(Error::Overflow { .. })));
    }
    let reals = stepping(Objective::Min, 0, &[-1e308]).solve(&Grid::new(&[0f32; 2], 1).unwrap());
    assert!(matches!(reals, Err(Error::Overflow { .. })));
}

#[test]
fn a_huge_cell_is_refused_even_where_no_path_goes() {
    for (row, col) in [(0, 199), (1, 199), (299, 0)] {
        let mut cells = vec![0i64; 300 * 200];
        cells[row * 200 + col] = i64::MAX;
        for trellis in [Trellis::monotonic(), Trellis::monotonic().state_cols([1, 2])] {
            let refused = trellis.solve(&Grid::new(&cells, 200).unwrap());
            assert!(matches!(refused, Err(Error::Overflow { .. })), "{row}, {col}");
        }
    }
}

#[test]
fn a_trellis_obeys_its_checkpoint() {
    let grid = Grid::from_vec(random_cells(300 * 400), 400).unwrap().transposed();
    let table = |shape: fn(f64) -> f64| {
        StepTable::new(-60, (-60..=60).map(|length| shape(length.into())).collect::<Vec<_>>())
    };
    let short = (0..253).map(|index| StepTable::new(-9, [f64::from(index); 9]));
    let tables: Vec<_> =
        [table(f64::abs), table(f64::sin), table(|_| 1.0)].into_iter().chain(short).collect();
    let state_steps: Vec<u32> =
        (0..3000).map(|state| if state < 2000 { state % 3 } else { state % 256 }).collect();
    let mixed = Trellis::new()
        .objective(Objective::Min)
        .state_cols(vec![7; 3000])
        .steps(tables)
        .state_steps(state_steps);
    for trellis in [Trellis::monotonic(), ctc(&[1, 2, 2, 3].repeat(50)), mixed] {
        assert_obeys_checkpoints(&trellis.with_path(true), &grid);
    }
}

#[test]
fn a_linear_penalty_over_the_whole_width_costs_about_as_much_as_a_long_step() {
    let grid = Grid::from_vec(random_cells(50 * 4000), 4000).unwrap();
    let penalties: Vec<f64> = (-3999..4000).map(|length| 0.1 * f64::from(length).abs()).collect();
    let mut linear = Cost::default();
    let mut quadratic = Cost::default();
    stepping(Objective::Min, -3999, &penalties).solve_with(&grid, &mut linear).unwrap();
    let descent = Descent::new().objective(Objective::Min).max_step(3999).step_penalty(0.1);
    descent.solve_with(&grid, &mut quadratic).unwrap();
    assert!((1..=2 * quadratic.checks).contains(&linear.checks));
}

#[test]
fn a_long_alignment_is_found_in_well_under_a_bit_for_each_state_and_frame() {
    let frames = 24_000;
    let vocabulary = 32;
    let mut rng = fastrand::Rng::with_seed(1);
    let tokens: Vec<u32> = (0..frames / 5).map(|_| rng.u32(1..vocabulary as u32)).collect();
    // Each token is spoken for three frames, and followed by two of the blank.
    let spoken: Vec<u32> =
        (0..frames as u32).map(|frame| frame / 5 * 2 + 1 + frame % 5 / 3).collect();
    let trellis = ctc(&tokens).with_path(true);
    let mut log_probs = vec![-9f32; frames * vocabulary];
    for (frame, &state) in log_probs.chunks_mut(vocabulary).zip(&spoken) {
        frame[trellis.col_of(state).unwrap() as usize] = -0.5;
    }
    let mut cost = Cost::default();
    let best = trellis.solve_with(&Grid::new(&log_probs, vocabulary).unwrap(), &mut cost);
    let best = best.unwrap().unwrap();
    assert_eq!(best.total, Total::Real(-0.5 * frames as f64));
    assert!(best.states == spoken);
    assert!(cost.bytes < frames * (2 * tokens.len() + 1) / 8 * 2 / 3, "{} bytes", cost.bytes);
}

#[test]
fn a_matrix_scores_the_step_from_its_row_to_its_column() {
    let model = |matrix| Trellis::from_matrix(&Grid::parse(matrix).unwrap()).unwrap();
    assert_eq!(
        solve(model("[[0,-5],[-1,0]]"), "[[-2,0],[0,-3],[-1,0]]"),
        Some((-2, vec![1, 0, 0]))
    );
    let cycle = "[[x,0,x],[x,x,-1],[-2,x,x]]";
    assert_eq!(
        solve(model(cycle), "[[9,0,0],[0,0,0],[0,0,0],[0,0,0]]"),
        Some((6, vec![0, 1, 2, 0]))
    );
    assert_eq!(solve(model("[[x,0],[x,x]]"), "[[1,1],[1,1],[1,1]]"), None);
}

#[test]
fn a_matrix_must_be_a_square_of_logarithms() {
    for (cells, words) in [
        (&[0.0, 0.0][..], "is 1 x 2, but it must be square"),
        (&[0.9, 0.1, 0.5, 0.5], "take the logarithm"),
        (&[0.0, X, 0.0, 0.0], "row 0, column 1 is NaN"),
        (&[0.0, 0.0, f64::INFINITY, 0.0], "row 1, column 0 is inf"),
    ] {
        let message = Trellis::from_matrix(&Grid::new(cells, 2).unwrap()).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn a_dense_matrix_obeys_its_checkpoint() {
    let scores = |len| random_cells(len).into_iter().map(|cell| -0.1 * f32::from(cell)).collect();
    let model = Trellis::from_matrix(&Grid::from_vec(scores(360 * 360), 360).unwrap()).unwrap();
    assert_obeys_checkpoints(
        &model.with_path(true),
        &Grid::from_vec(scores(99 * 360), 360).unwrap(),
    );
}
