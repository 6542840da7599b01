//! A solution's scores and routes, in one form for all problems. Every output is made from this.

#![cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the command shows answers"))]

use std::fmt;
use std::mem::take;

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

pub(crate) struct Score {
    /// `jumps`, `max`, `min` or `total`.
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

    /// Rows and columns.
    pub fn cells(&self) -> impl Iterator<Item = (usize, usize)> {
        self.cols.iter().enumerate().filter_map(|(step, &col)| match &self.rows {
            Some(rows) => Some((*rows.get(step)? as usize, col as usize)),
            None => Some((step, col as usize)),
        })
    }
}
