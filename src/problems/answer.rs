//! A solution's scores and routes, in one form for all problems. Every output is made from this.

#![cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the command shows answers"))]

use std::fmt;

use crate::Span;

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

#[derive(Default)]
pub(crate) struct Score {
    /// `jumps`, `max`, `min` or `total`.
    pub name: &'static str,
    /// What people read before it.
    pub label: &'static str,
    pub exact: Option<i64>,
    pub rounded: f64,
    /// Penalties raise it, rather than lower it.
    pub is_min: bool,
}

/// One path, in the grid as solved.
#[derive(Clone, Default)]
pub(crate) struct Route {
    /// Such as "max" or "robot 2".
    pub name: String,
    /// The rows that the path stands on, unless it has one cell in each.
    pub rows: Option<Vec<u32>>,
    pub cols: Vec<u32>,
    /// The states that stand for those columns, where they are not the columns themselves.
    pub states: Option<Vec<u32>>,
    /// That of each step, if the problem has any.
    pub penalties: Option<Vec<f64>>,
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
    pub(super) fn total(exact: Option<i64>, rounded: Option<f64>, is_min: bool) -> Self {
        Self { name: "total", label: "total", exact, rounded: rounded.unwrap_or(0.0), is_min }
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
    /// A path with one cell in each row, whose step of d columns costs `step_penalty * d * d`.
    pub(super) fn down(name: String, cols: &[u32], step_penalty: f64) -> Self {
        let penalty = |step: &[u32]| step_penalty * f64::from(step[0].abs_diff(step[1])).powi(2);
        let penalties = (step_penalty != 0.0).then(|| cols.windows(2).map(penalty).collect());
        Self { name, cols: cols.to_vec(), penalties, ..Self::default() }
    }

    pub(super) fn through(name: String, rows: &[u32], cols: &[u32]) -> Self {
        Self { name, rows: Some(rows.to_vec()), cols: cols.to_vec(), ..Self::default() }
    }

    /// Rows and columns.
    pub fn cells(&self) -> impl Iterator<Item = (usize, usize)> {
        self.cols.iter().enumerate().filter_map(|(step, &col)| match &self.rows {
            Some(rows) => Some((*rows.get(step)? as usize, col as usize)),
            None => Some((step, col as usize)),
        })
    }
}
