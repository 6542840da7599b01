//! Notes on answers that could mislead: a total with penalties, and an alignment of few words.

use crate::problems::{Answer, Route, Score, StepPenalties, spell_real};
use crate::transcript::Timestamps;
use crate::{CellType, Grid};

/// Each total as the sum of its cells and its penalties.
pub(super) fn totals(penalties: &StepPenalties, grid: &Grid, answer: &Answer) -> Vec<String> {
    let note = |(score, routes): (&Score, &[Route])| {
        let cells = routes.iter().flat_map(Route::cells);
        let cells = sum(cells.map(|(row, col)| spell_cell(grid, row, col)));
        let steps = routes.iter().flat_map(|route| route.states().array_windows());
        let paid =
            sum(steps.filter_map(|&[from, to]| (penalties.of_step)(from, to)).map(spell_real));
        let sign = if penalties.are_added_to(score) { '+' } else { '-' };
        format!("{} {score} = cells ({cells}) {sign} penalties ({paid})", score.name)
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
