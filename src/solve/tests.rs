use fastrand::Rng;

use super::*;
use crate::checkpoint::unwatched;
use crate::solve::samples::{Sample, assert_overflows};
use crate::{Error, Grid};

/// Text of whole numbers is stored like this if it holds an infinity.
#[test]
fn whole_numbers_that_are_stored_as_reals_have_exact_totals_or_none() {
    let totals = |cell: f64| {
        let cells = [1.0, f64::NEG_INFINITY, 300.0, 1.0, cell, 2.0];
        let grid = Grid::new(&cells, 3).unwrap().demand_exact();
        [
            Descent::new().solve_max(&grid).map(|best| best.unwrap().total),
            Harvest::new().solve(&grid).map(|best| best.unwrap().total),
            Ridges::new().count(2).solve(&grid).map(|best| best.unwrap().total),
        ]
    };
    let greatest = (1i64 << 53) - 1;
    let expected = [300, 303, 303].map(|rest| Ok(Total::Exact(greatest + rest)));
    assert_eq!(totals(greatest as f64), expected);
    for total in totals(greatest as f64 + 1.0) {
        assert_overflows(total, "2^62");
    }
    for total in totals(f64::INFINITY) {
        assert!(matches!(total, Err(Error::Cell { row: 1, col: 1, .. })), "{total:?}");
    }
}

#[test]
fn options_are_validated_without_a_grid() {
    let table = || [StepTable::new(0, [0.0])];
    for (validated, message) in [
        (Descent::new().step_penalty(-1.0).validate(), "step_penalty is -1.0"),
        (Harvest::new().start_cols([0; 65]).validate(), "start_cols names 65 robots"),
        (Ridges::new().count(0).validate(), "count is 0"),
        (Warp::new().band(1).subsequence(true).validate(), "band cannot go with subsequence"),
        (Alignment::new().gap_penalty(-1.0).validate(), "gap_penalty is -1.0"),
        (Trellis::new().validate(), "steps has 0 tables"),
        (Trellis::new().steps(table()).state_cols([0]).end_states([1]).validate(), "end_states[0]"),
    ] {
        assert!(validated.unwrap_err().to_string().starts_with(message), "{message}");
    }
    assert_eq!(Trellis::new().steps(table()).end_states([99]).validate(), Ok(()));
}

#[test]
fn the_reason_names_the_first_row_that_has_no_path_down_to_it() {
    fn check(solver: &impl Solver, sample: &Sample) -> bool {
        let cells: Vec<_> = sample.cells.iter().map(|cell| cell.unwrap_or(-1)).collect();
        let top = |rows: usize| {
            Grid::new(&cells[..rows * sample.cols], sample.cols).unwrap().with_wall(-1.0)
        };
        let dead_row =
            (0..sample.rows()).find(|row| solver.solve(&top(row + 1)).unwrap().is_none());
        if let Some(row) = dead_row {
            let reason = solver.explain_no_path(&top(sample.rows()), &mut unwatched).unwrap();
            assert!(
                reason.split(", ").any(|part| part.ends_with(&format!("row {row}"))),
                "{reason}, not {row}"
            );
        }
        dead_row.is_some()
    }
    let rng = &mut Rng::with_seed(1);
    let mut explained = [0; 3];
    for _ in 0..600 {
        let rows = rng.usize(1..40);
        let cols = rng.usize(8..30);
        let sample = Sample::random(rng, rows, cols, 0, 9).with_walls(rng, 45);
        let start = rng.u32(..cols as u32);
        let max_step = rng.u32(..4);
        let max_gap = rng.bool().then_some(rng.u32(2..6));
        let ridges = Ridges::new().count(rng.u32(1..5)).min_gap(rng.u32(1..3)).max_gap(max_gap);
        explained[0] +=
            usize::from(check(&Descent::new().start_col(start).max_step(max_step), &sample));
        explained[1] += usize::from(check(&Harvest::new().start_cols([start, start]), &sample));
        explained[2] += usize::from(check(&ridges.max_step(max_step), &sample));
    }
    assert!(explained.iter().all(|&count| count > 100), "{explained:?}");
}
