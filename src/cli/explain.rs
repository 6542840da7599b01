//! Notes on answers that could mislead: a total with penalties, and an alignment of few words.

use crate::problems::{Answer, Route, Score, spell_real};
use crate::proto::job::Problem;
use crate::proto::{Descent, Objective, Ridges, Trellis};
use crate::transcript::Timestamps;
use crate::{CellType, Grid};

/// Whether a total is more than the sum of its cells.
pub(super) fn has_penalties(problem: &Problem) -> bool {
    match problem {
        Problem::Trellis(Trellis { steps, .. }) => {
            steps.iter().flat_map(|table| &table.penalties).any(|penalty| penalty.is_normal())
        }
        other => penalty(other, 0, 1).is_some_and(|penalty| penalty != 0.0),
    }
}

/// That of a step from one state or column to another.
fn penalty(problem: &Problem, from: u32, to: u32) -> Option<f64> {
    let step = i64::from(to) - i64::from(from);
    match problem {
        Problem::Descent(Descent { step_penalty, .. })
        | Problem::Ridges(Ridges { step_penalty, .. }) => {
            Some(step_penalty * (step as f64).powi(2))
        }
        Problem::Trellis(Trellis { steps, state_steps, .. }) => {
            let table = steps.get(state_steps.get(to as usize).map_or(0, |&at| at as usize))?;
            table.penalties.get(usize::try_from(step - i64::from(table.first)).ok()?).copied()
        }
        _ => None,
    }
}

/// Each total as the sum of its cells and its penalties.
pub(super) fn totals(problem: &Problem, grid: &Grid, answer: &Answer) -> Vec<String> {
    let is_min = match problem {
        Problem::Trellis(Trellis { objective, .. }) | Problem::Ridges(Ridges { objective, .. }) => {
            *objective == Objective::Min as i32
        }
        _ => false,
    };
    let note = |(score, routes): (&Score, &[Route])| {
        let cells = routes.iter().flat_map(Route::cells);
        let cells = sum(cells.map(|(row, col)| spell_cell(grid, row, col)));
        let steps =
            routes.iter().flat_map(|r| r.states.as_ref().unwrap_or(&r.cols).array_windows());
        let penalties =
            sum(steps.filter_map(|&[from, to]| penalty(problem, from, to)).map(spell_real));
        let sign = if is_min || score.name == "min" { '+' } else { '-' };
        format!("{} {score} = cells ({cells}) {sign} penalties ({penalties})", score.name)
    };
    answer.scores.iter().zip(answer.solutions()).map(note).collect()
}

/// The transcript may be of another recording, or of another language than the vocabulary.
pub(super) fn poor_fit(timed: &Timestamps) -> Option<String> {
    let words = timed.words.len();
    let unspoken = timed.words.iter().filter(|word| word.seconds.is_none()).count();
    let heard = timed.words.iter().filter(|word| word.confidence > 0.0).count();
    let unspelled = words - unspoken - heard;
    (words == 0 || 2 * heard < words).then(|| {
        format!("of the transcript's {words} words, {unspoken} were never spoken, and {unspelled} more could not be spelled")
    })
}

/// A cell with every digit that it has, or `x` for a wall.
pub(super) fn spell_cell(grid: &Grid, row: usize, col: usize) -> String {
    let spelled = match grid.cell_type() {
        CellType::F32 => grid.cell::<f32>(row, col).map(|cell| cell.to_string()),
        CellType::F64 => grid.cell(row, col).map(spell_real),
        _ => grid.cell::<i64>(row, col).map(|cell| cell.to_string()),
    };
    spelled.unwrap_or_else(|| "x".to_owned())
}

fn sum(terms: impl Iterator<Item = String>) -> String {
    let terms: Vec<_> = terms.collect();
    if terms.is_empty() { "0".into() } else { terms.join(" + ").replace("+ -", "- ") }
}
