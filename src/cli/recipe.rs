//! What a problem's flags come to: a message for each grid.

use std::path::Path;

use crate::proto::job::Problem;
use crate::transcript::Transcript;
use crate::{Error, Grid};

pub(super) trait Rules: Send + Sync {
    /// The problem for `grid`, as it is solved. An alignment also has the text that it times.
    fn problem(
        &self,
        grid: &Grid,
        file: Option<&Path>,
    ) -> Result<(Problem, Option<Transcript>), String>;

    /// Whether the cells must be log probabilities, among which NaN is a fault and not a wall.
    fn takes_log_probs(&self) -> bool {
        false
    }
}

impl Rules for Problem {
    fn problem(
        &self,
        grid: &Grid,
        _: Option<&Path>,
    ) -> Result<(Problem, Option<Transcript>), String> {
        Ok((self.resolve(grid.cols()).map_err(by_flags)?, None))
    }
}

/// Rules that are the same for every grid. What is wrong whatever the grid is refused now.
pub(super) fn fixed(problem: Problem) -> Result<Box<dyn Rules>, String> {
    problem.validate().map_err(by_flags)?;
    Ok(Box::new(problem))
}

/// The library's message, with the flags that stand for its options.
pub(super) fn by_flags(error: Error) -> String {
    let is_about_option = matches!(error, Error::InvalidOption { .. });
    let word = |(place, word): (usize, &str)| {
        let is_option = word.contains('_') || (place == 0 && is_about_option);
        if is_option { format!("--{}", word.replace('_', "-")) } else { word.into() }
    };
    error.to_string().split(' ').enumerate().map(word).collect::<Vec<_>>().join(" ")
}
