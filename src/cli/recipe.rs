//! What a problem's flags come to: a message for each grid.

use std::path::Path;

use super::align::Aligner;
use super::failure::by_flags;
use crate::checkpoint::unwatched;
use crate::proto::job::Problem;
use crate::transcript::Transcript;
use crate::{Grid, check_log_probs, proto};

pub(super) enum Recipe {
    /// The same for every grid, but for the columns that count from the end.
    Fixed(Problem),
    Ctc {
        tokens: Vec<u32>,
        blank: i32,
        objective: i32,
    },
    Align(Aligner),
}

impl Recipe {
    /// What is wrong whatever the grid is refused now.
    pub fn fixed(problem: Problem) -> Result<Self, String> {
        problem.validate().map_err(by_flags).map(|()| Self::Fixed(problem))
    }

    pub fn ctc(tokens: Vec<u32>, blank: i32, objective: i32) -> Result<Self, String> {
        ctc(&tokens, blank.cast_unsigned(), objective).map(|_| Self::Ctc {
            tokens,
            blank,
            objective,
        })
    }

    /// The problem for `grid`, as it is solved. An alignment also has the text that it times.
    pub fn problem(
        &self,
        grid: &Grid,
        file: Option<&Path>,
    ) -> Result<(Problem, Option<Transcript>), String> {
        let (tokens, blank, objective) = match self {
            Self::Fixed(problem) => {
                return Ok((problem.resolve(grid.cols()).map_err(by_flags)?, None));
            }
            Self::Align(aligner) => return aligner.problem(grid, file),
            Self::Ctc { tokens, blank, objective } => (tokens, i64::from(*blank), *objective),
        };
        check_log_probs(grid, &mut unwatched).map_err(|error| error.to_string())?;
        let cols = grid.cols() as i64;
        let columns = tokens.iter().map(|&token| ("a token of --ctc", token.into()));
        match columns.chain([("--blank", blank)]).find(|(_, col)| !(-cols..cols).contains(col)) {
            Some((what, col)) => {
                Err(format!("{what} is {col}, but the grid's columns are 0 to {}", cols - 1))
            }
            None => Ok((ctc(tokens, blank.rem_euclid(cols) as u32, objective)?, None)),
        }
    }
}

fn ctc(tokens: &[u32], blank: u32, objective: i32) -> Result<Problem, String> {
    let highest =
        proto::Trellis::ctc(tokens, blank).map_err(|error| format!("in --ctc, {error}"))?;
    Ok(Problem::Trellis(proto::Trellis { objective, ..highest }))
}
