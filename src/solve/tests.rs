use super::*;
use crate::solve::samples::assert_overflows;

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
        (Trellis::new().validate(), "steps has 0 tables"),
        (Trellis::new().steps(table()).state_cols([0]).end_states([1]).validate(), "end_states[0]"),
    ] {
        assert!(validated.unwrap_err().to_string().starts_with(message), "{message}");
    }
    assert_eq!(Trellis::new().steps(table()).end_states([99]).validate(), Ok(()));
}
