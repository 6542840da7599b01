//! Turns a transition matrix into a table of steps for each state.

use super::step_table::StepTable;
use crate::checkpoint::{Meter, unwatched};
use crate::solve::blame::bad_cell;
use crate::solve::scores::are_probabilities;
use crate::{Error, Grid};

/// `log_transitions` scores the step from each row's state to each column's.
pub(super) fn step_tables(log_transitions: &Grid) -> Result<Vec<StepTable>, Error> {
    let rows = log_transitions.rows();
    let states = log_transitions.cols();
    if rows != states {
        let cause = format!("is {rows} x {states}, but it must be square");
        return Err(Error::invalid_option("log_transitions", cause));
    }
    let mut checkpoint = unwatched;
    let meter = &mut Meter::new(&mut checkpoint);
    for value in [f64::NAN, f64::INFINITY] {
        if let Some(place) = log_transitions.find(value, meter)? {
            let rule = "log_transitions takes logarithms, with -inf for a step that cannot occur";
            return Err(bad_cell(log_transitions, place, rule));
        }
    }
    if are_probabilities(log_transitions, meter)? {
        let cause = "holds probabilities, since every row sums to 1; take the logarithm";
        return Err(Error::invalid_option("log_transitions", cause));
    }
    let table = |state: usize| {
        let score = |source| log_transitions.get::<f64>(source, state);
        // The highest source takes the step of the least length.
        let highest = (0..states).rfind(|&source| score(source).is_some()).unwrap_or(0);
        let lowest = (0..highest).find(|&source| score(source).is_some()).unwrap_or(highest);
        let penalty = |source| score(source).map_or(f64::INFINITY, |score| 0.0 - score);
        let penalties: Vec<_> = (lowest..=highest).rev().map(penalty).collect();
        StepTable::new(state as i32 - highest as i32, penalties)
    };
    Ok((0..states).map(table).collect())
}
