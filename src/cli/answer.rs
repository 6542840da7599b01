//! A result's scores and routes, in one form for all problems. Every output is made from this.

use std::fmt;

use crate::proto::job::Problem;
use crate::proto::job_result::Outcome;
use crate::proto::{JobResult, ScoredPath};

/// With no scores, there is no path.
#[derive(Default)]
pub(super) struct Answer {
    pub scores: Vec<Score>,
    /// Empty unless the job asked for paths.
    pub routes: Vec<Route>,
    /// The routes are one solution together, rather than one each.
    pub is_joint: bool,
}

pub(super) struct Score {
    /// `jumps`, `max`, `min` or `total`.
    pub name: &'static str,
    /// What people read before it.
    pub label: &'static str,
    pub exact: Option<i64>,
    rounded: f64,
}

/// One path, in the grid as solved.
#[derive(Clone)]
pub(super) struct Route {
    /// Such as "max" or "robot 2".
    pub name: String,
    /// The rows that the path lands on, if it jumps. Otherwise it has one cell in each row.
    pub rows: Option<Vec<u32>>,
    pub cols: Vec<u32>,
    /// The states that stand for those columns, where they are not the columns themselves.
    pub states: Option<Vec<u32>>,
}

impl Answer {
    /// An error is the message of a job that failed.
    pub fn of(result: &JobResult, state_cols: &[u32]) -> Result<Self, String> {
        let mut answer = Self::default();
        match &result.outcome {
            Some(Outcome::Booster(booster)) => {
                answer.add_score("jumps", "jumps", Some(booster.jumps().into()), 0.0);
                answer.add_route(|| "path".into(), Some(&booster.rows), &booster.cols);
            }
            Some(Outcome::Descent(descent)) => {
                for (name, path) in [("max", &descent.max), ("min", &descent.min)] {
                    let Some(path @ ScoredPath { exact_total, cols, .. }) = path else { continue };
                    answer.add_score(name, name, *exact_total, path.total());
                    answer.add_route(|| name.into(), None, cols);
                }
            }
            Some(Outcome::Harvest(harvest)) => {
                answer.add_score("total", "collected", harvest.exact_total, harvest.total());
                for (robot, path) in (1..).zip(&harvest.paths) {
                    answer.add_route(|| format!("robot {robot}"), None, &path.cols);
                }
                answer.is_joint = true;
            }
            Some(Outcome::Trellis(trellis)) => {
                answer.add_score("total", "total", trellis.exact_total, trellis.total());
                let col = |&state: &u32| state_cols.get(state as usize).copied().unwrap_or(state);
                answer.add_route(
                    || "path".into(),
                    None,
                    &Vec::from_iter(trellis.states.iter().map(col)),
                );
                if let Some(route) = answer.routes.first_mut().filter(|_| !state_cols.is_empty()) {
                    route.states = Some(trellis.states.clone());
                }
            }
            Some(Outcome::Ridges(ridges)) => {
                answer.add_score("total", "total", ridges.exact_total, ridges.total());
                for (number, ridge) in (1..).zip(&ridges.ridges) {
                    answer.add_route(|| format!("ridge {number}"), None, &ridge.cols);
                }
                answer.is_joint = true;
            }
            Some(Outcome::NoPath(_)) => {}
            Some(Outcome::Error(error)) => return Err(error.message.clone()),
            None => return Err("the result is of a kind that this version does not know".into()),
        }
        Ok(answer)
    }

    fn add_score(
        &mut self,
        name: &'static str,
        label: &'static str,
        exact: Option<i64>,
        rounded: f64,
    ) {
        self.scores.push(Score { name, label, exact, rounded });
    }

    fn add_route(&mut self, name: impl FnOnce() -> String, rows: Option<&[u32]>, cols: &[u32]) {
        if !cols.is_empty() {
            self.routes.push(Route {
                name: name(),
                rows: rows.map(Vec::from),
                cols: cols.to_vec(),
                states: None,
            });
        }
    }
}

/// Leaves the result as it would be had the job not asked for paths.
pub(super) fn clear_paths(result: &mut JobResult) {
    match &mut result.outcome {
        Some(Outcome::Booster(booster)) => (booster.rows, booster.cols) = Default::default(),
        Some(Outcome::Descent(descent)) => {
            descent.max.iter_mut().chain(&mut descent.min).for_each(|path| path.cols.clear())
        }
        Some(Outcome::Harvest(harvest)) => harvest.paths.clear(),
        Some(Outcome::Trellis(trellis)) => trellis.states.clear(),
        Some(Outcome::Ridges(ridges)) => {
            ridges.ridges.iter_mut().for_each(|ridge| ridge.cols.clear())
        }
        Some(Outcome::NoPath(_) | Outcome::Error(_)) | None => {}
    }
}

/// The column of each state. Empty if a path's numbers are columns already.
pub(super) fn state_cols(problem: &Problem) -> &[u32] {
    match problem {
        Problem::Trellis(trellis) => &trellis.state_cols,
        Problem::Booster(_) | Problem::Descent(_) | Problem::Harvest(_) | Problem::Ridges(_) => &[],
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
pub(super) fn spell_real(number: f64) -> String {
    let is_plain = number == 0.0 || (1e-5..1e16).contains(&number.abs());
    if is_plain { number.to_string() } else { format!("{number:e}") }
}

impl Route {
    /// Rows and columns.
    pub fn cells(&self) -> impl Iterator<Item = (usize, usize)> {
        self.cols.iter().enumerate().filter_map(|(step, &col)| match &self.rows {
            Some(rows) => Some((*rows.get(step)? as usize, col as usize)),
            None => Some((step, col as usize)),
        })
    }
}
