//! The paths of a result, in one form for all three problems.

use crate::proto::{JobResult, job_result::Outcome};

/// One path, in the grid as solved.
pub(super) struct Route {
    /// Such as "max" or "robot 2".
    pub name: String,
    /// The rows that the path lands on, if it jumps. Otherwise it has one cell in each row.
    pub rows: Option<Vec<u32>>,
    pub cols: Vec<u32>,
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

/// Empty unless the job asked for paths, and has one.
pub(super) fn of(result: &JobResult) -> Vec<Route> {
    let stepping = |name: String, cols: &[u32]| Route { name, rows: None, cols: cols.to_vec() };
    match &result.outcome {
        Some(Outcome::Booster(booster)) if !booster.cols.is_empty() => {
            vec![Route {
                rows: Some(booster.rows.clone()),
                ..stepping("path".to_owned(), &booster.cols)
            }]
        }
        Some(Outcome::Descent(descent)) => [("max", &descent.max), ("min", &descent.min)]
            .into_iter()
            .filter_map(|(name, path)| {
                Some((name, path.as_ref().filter(|path| !path.cols.is_empty())?))
            })
            .map(|(name, path)| stepping(name.to_owned(), &path.cols))
            .collect(),
        Some(Outcome::Harvest(harvest)) => (1..)
            .zip(&harvest.paths)
            .map(|(robot, path)| stepping(format!("robot {robot}"), &path.cols))
            .collect(),
        _ => Vec::new(),
    }
}

/// Leaves the result as it would be had the job not asked for paths.
pub(super) fn clear(result: &mut JobResult) {
    match &mut result.outcome {
        Some(Outcome::Booster(booster)) => (booster.rows, booster.cols) = Default::default(),
        Some(Outcome::Descent(descent)) => {
            descent.max.iter_mut().chain(&mut descent.min).for_each(|path| path.cols.clear())
        }
        Some(Outcome::Harvest(harvest)) => harvest.paths.clear(),
        _ => {}
    }
}
