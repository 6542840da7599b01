//! Notes on a small grid's answer: how penalties make up its total, or where all paths end.

use super::answer::{Answer, Route, Score, spell_real};
use crate::checkpoint::unwatched;
use crate::proto::job::Problem;
use crate::proto::job_result::Outcome;
use crate::{CellType, Grid, local, proto};

pub(super) fn has_penalties(problem: &Problem) -> bool {
    match problem {
        Problem::Descent(proto::Descent { step_penalty, .. })
        | Problem::Ridges(proto::Ridges { step_penalty, .. }) => *step_penalty != 0.0,
        Problem::Trellis(trellis) => {
            let mut penalties = trellis.steps.iter().flat_map(|table| &table.penalties);
            penalties.any(|&penalty| penalty.is_finite() && penalty != 0.0)
        }
        Problem::Booster(_) | Problem::Harvest(_) => false,
    }
}

pub(super) fn notes(problem: &Problem, grid: &Grid, answer: &Answer) -> Vec<String> {
    if answer.scores.is_empty() {
        return vec![dead_end(problem, grid)];
    }
    if !has_penalties(problem) {
        return Vec::new();
    }
    let routes = answer.routes.chunks(if answer.is_joint { usize::MAX } else { 1 });
    let note = |(score, routes): (&Score, &[Route])| {
        let cells =
            routes.iter().flat_map(Route::cells).map(|(row, col)| spell_cell(grid, row, col));
        let penalties = routes.iter().flat_map(|route| penalties(problem, route));
        let sign = if is_min(problem, score.name) { '+' } else { '-' };
        let (cells, penalties) = (sum(cells), sum(penalties.map(spell_real)));
        format!("{} {score} = cells ({cells}) {sign} penalties ({penalties})", score.name)
    };
    answer.scores.iter().zip(routes).map(note).collect()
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

fn is_min(problem: &Problem, score: &str) -> bool {
    match problem {
        Problem::Trellis(proto::Trellis { objective, .. })
        | Problem::Ridges(proto::Ridges { objective, .. }) => {
            *objective == proto::Objective::Min as i32
        }
        Problem::Booster(_) | Problem::Descent(_) | Problem::Harvest(_) => score == "min",
    }
}

/// The penalty of each step. One that the job does not allow, which only a faulty server could
/// return, is NaN.
fn penalties<'a>(problem: &'a Problem, route: &'a Route) -> impl Iterator<Item = f64> + 'a {
    route.states.as_ref().unwrap_or(&route.cols).windows(2).map(move |step| {
        let length = i64::from(step[1]) - i64::from(step[0]);
        match problem {
            Problem::Descent(proto::Descent { step_penalty, .. })
            | Problem::Ridges(proto::Ridges { step_penalty, .. }) => {
                step_penalty * (length as f64).powi(2)
            }
            Problem::Trellis(trellis) => {
                let table = trellis.state_steps.get(step[1] as usize).copied().unwrap_or(0);
                let penalty = trellis.steps.get(table as usize).and_then(|table| {
                    table.penalties.get(usize::try_from(length - i64::from(table.first)).ok()?)
                });
                penalty.copied().unwrap_or(f64::NAN)
            }
            Problem::Booster(_) | Problem::Harvest(_) => 0.0,
        }
    })
}

fn dead_end(problem: &Problem, grid: &Grid) -> String {
    let mut open_ended = problem.clone();
    match &mut open_ended {
        Problem::Descent(descent) => descent.end_col = None,
        Problem::Trellis(trellis) => trellis.end_states.clear(),
        Problem::Booster(_) | Problem::Harvest(_) | Problem::Ridges(_) => {}
    }
    let reached = match problem {
        Problem::Booster(_) => rows_within_jumps(grid),
        _ => rows_with_a_path(&open_ended, grid),
    };
    match reached {
        0 => "no path can start in row 0".into(),
        rows if rows < grid.rows() => format!("no path gets past row {}", rows - 1),
        rows => format!("paths reach the last row, {}, but none ends where it must", rows - 1),
    }
}

/// The most rows from the top that have a path when they are solved alone.
fn rows_with_a_path(problem: &Problem, grid: &Grid) -> usize {
    // Only the walls matter.
    let cells: Vec<u8> = grid.cells::<f64>().map(|cell| cell.is_none().into()).collect();
    let heights: Vec<_> = (1..=grid.rows()).collect();
    heights.partition_point(|rows| {
        Grid::new(&cells[..rows * grid.cols()], grid.cols()).is_ok_and(|top| {
            let outcome = local::solve(problem, &top.with_wall(1.0), false, &mut unwatched);
            !matches!(outcome, Outcome::NoPath(_))
        })
    })
}

/// The rows down to the lowest that a booster's jumps land in.
fn rows_within_jumps(grid: &Grid) -> usize {
    // For each column, the last row that a jump down it can reach.
    let (mut down, mut reached) = (vec![None; grid.cols()], 0);
    for row in 0..grid.rows() {
        let mut right = (row == 0).then_some(0);
        for (col, down) in down.iter_mut().enumerate() {
            let is_in_reach = right >= Some(col) || *down >= Some(row);
            if let Some(length) = grid.cell::<f64>(row, col).filter(|_| is_in_reach) {
                right = right.max(Some(col.saturating_add(length as usize)));
                *down = (*down).max(Some(row.saturating_add(length as usize)));
                reached = row + 1;
            }
        }
    }
    reached
}
