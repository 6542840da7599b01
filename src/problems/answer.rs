//! A solution's scores and routes, in one form for all problems. Every output is made from this.

#![cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the command shows answers"))]

use std::fmt;
use std::mem::take;

use crate::{Span, proto};

/// With no scores, there is no path.
#[derive(Default)]
pub(crate) struct Answer {
    pub scores: Vec<Score>,
    /// Empty unless the job asked for paths.
    pub routes: Vec<Route>,
    /// The routes are one solution together, rather than one each.
    pub is_joint: bool,
    /// What an alignment has in place of routes.
    pub words: Option<Vec<Span>>,
}

pub(crate) struct Score {
    /// One of its problem's `SCORES`, which are the columns of a table.
    pub name: &'static str,
    /// What people read before it.
    pub label: &'static str,
    pub exact: Option<i64>,
    pub rounded: f64,
}

/// One path, in the grid as solved.
pub(crate) struct Route {
    /// Such as "max" or "robot 2".
    pub name: String,
    /// The rows that the path stands on, unless it has one cell in each.
    pub rows: Option<Vec<u32>>,
    pub cols: Vec<u32>,
    /// The states that stand for those columns, where they are not the columns themselves.
    pub states: Option<Vec<u32>>,
}

/// What a total holds besides its cells.
pub(crate) struct StepPenalties<'a> {
    /// That of the job, as in its message.
    pub(super) objective: i32,
    /// That of a step from one state or column to another.
    pub of_step: Box<dyn Fn(u32, u32) -> Option<f64> + 'a>,
}

impl StepPenalties<'_> {
    /// A step of d columns costs `factor * d * d`.
    pub(super) fn squared(factor: f64, objective: i32) -> Option<Self> {
        let of_step = move |from: u32, to| Some(factor * f64::from(from.abs_diff(to)).powi(2));
        (factor != 0.0).then(|| Self { objective, of_step: Box::new(of_step) })
    }

    /// They worsen a score, so they are added to one that is the lowest.
    pub fn are_added_to(&self, score: &Score) -> bool {
        self.objective == proto::Objective::Min as i32 || score.name == "min"
    }
}

impl Answer {
    /// One score for all of `routes`.
    pub(super) fn new(score: Score, routes: impl IntoIterator<Item = Route>) -> Self {
        let routes = routes.into_iter().filter(|route| !route.cols.is_empty()).collect();
        Self { scores: vec![score], routes, is_joint: true, words: None }
    }

    /// The routes of each score.
    pub fn solutions(&self) -> impl Iterator<Item = &[Route]> {
        self.routes.chunks(if self.is_joint { usize::MAX } else { 1 })
    }
}

impl Score {
    pub(super) fn total(exact: Option<i64>, rounded: Option<f64>) -> Self {
        Self { name: "total", label: "total", exact, rounded: rounded.unwrap_or(0.0) }
    }
}

impl fmt::Display for Score {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.exact {
            Some(exact) => exact.fmt(formatter),
            None => formatter.write_str(&spell_real(self.rounded)),
        }
    }
}

/// A number with every digit that it has, and no run of zeros.
pub(crate) fn spell_real(number: f64) -> String {
    let is_plain = number == 0.0 || (1e-5..1e16).contains(&number.abs());
    if is_plain { number.to_string() } else { format!("{number:e}") }
}

impl Route {
    /// A path with one cell in each row.
    pub(super) fn down(name: impl Into<String>, cols: &mut Vec<u32>) -> Self {
        Self { name: name.into(), rows: None, cols: take(cols), states: None }
    }

    pub(super) fn through(rows: &mut Vec<u32>, cols: &mut Vec<u32>) -> Self {
        Self { rows: Some(take(rows)), ..Self::down("path", cols) }
    }

    /// Where there are no others, the states are the columns.
    pub fn states(&self) -> &[u32] {
        self.states.as_ref().unwrap_or(&self.cols)
    }

    /// Rows and columns.
    pub fn cells(&self) -> impl Iterator<Item = (usize, usize)> {
        self.cols.iter().enumerate().filter_map(|(step, &col)| match &self.rows {
            Some(rows) => Some((*rows.get(step)? as usize, col as usize)),
            None => Some((step, col as usize)),
        })
    }
}
