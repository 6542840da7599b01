//! Alignment: when each word of a transcript is spoken.
//!
//! The [`transcript`] becomes a chain of states, whose best path the [`ctc`](super::ctc) search
//! finds. [`spans`] turns that path into words.

mod frames;
mod spans;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod textbook;
mod transcript;

use fearless_simd::Level;

use self::frames::Frames;
pub use self::spans::{AlignmentSolution, Span};
use self::transcript::Transcript;
use super::attempt::AttemptError;
use super::blame::Summation;
use super::ctc::{FrameCosts, Search, Tuning};
use super::no_path::too_few_frames;
use super::objective::Objective;
use super::scores::refuse_nan_and_probabilities;
use super::solver::impl_solver;
use crate::checkpoint::{Meter, unwatched};
use crate::{Error, Grid};

/// Finds when each word of a transcript is spoken: CTC forced alignment, for transcripts that are
/// not quite right.
///
/// Rows are frames, columns are tokens, and cells are log probabilities or logits. A wall has the
/// probability 0. NaN is an error, and so are probabilities.
///
/// Within a phrase the path follows the rules of CTC. Before, between and after the phrases lie
/// *gaps*, which take up silence and any speech that the transcript lacks. A phrase that was never
/// spoken is left out. The answer is the exact optimum.
///
/// ```
/// use gridpath::{Alignment, Grid};
///
/// // The frames say 1, blank, 2. Nobody says the second of the three phrases.
/// let scores = Grid::parse("[[-9,0,-9],[0,-9,-9],[-9,-9,0]]")?;
/// let phrases = [vec![vec![1]], vec![vec![2, 2]], vec![vec![2]]];
/// let best = Alignment::new().phrases(phrases).solve(&scores)?.expect("a path");
/// let frames: Vec<_> = best.words.into_iter().map(|word| word.frames).collect();
/// assert_eq!((best.total, frames), (-4.0, vec![Some(0..1), None, Some(2..3)]));
/// # Ok::<(), gridpath::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Alignment {
    pub(crate) phrases: Vec<Vec<Vec<u32>>>,
    pub(crate) blank: u32,
    pub(crate) separator: Option<u32>,
    pub(crate) gap_penalty: f64,
    pub(crate) skip_penalty: f64,
    with_path: bool,
}

impl Default for Alignment {
    fn default() -> Self {
        Self::new()
    }
}

impl_solver!(Alignment => AlignmentSolution);

impl Alignment {
    /// The [`gap_penalty`](Self::gap_penalty) unless another is given.
    pub const DEFAULT_GAP_PENALTY: f64 = 3.0;
    /// The [`skip_penalty`](Self::skip_penalty) unless another is given.
    pub const DEFAULT_SKIP_PENALTY: f64 = 2.0;

    /// No phrases, the blank in column 0, no separator, the default penalties, and no spans of
    /// tokens.
    pub fn new() -> Self {
        Self {
            phrases: Vec::new(),
            blank: 0,
            separator: None,
            gap_penalty: Self::DEFAULT_GAP_PENALTY,
            skip_penalty: Self::DEFAULT_SKIP_PENALTY,
            with_path: false,
        }
    }

    /// The transcript in spoken order: phrases of words of tokens. A phrase is a sentence, or a line
    /// of subtitles, and has at least one word. A token is a column, other than the blank and the
    /// separator.
    ///
    /// A word with no tokens is *unspelled*, as "1999" is in a vocabulary of letters. All such words
    /// are one and the same token, which scores as a gap does.
    pub fn phrases(self, phrases: impl Into<Vec<Vec<Vec<u32>>>>) -> Self {
        Self { phrases: phrases.into(), ..self }
    }

    /// The column of the blank.
    pub fn blank(self, blank: u32) -> Self {
        Self { blank, ..self }
    }

    /// The column of a token that must come between the words of a phrase, such as "|".
    pub fn separator(self, separator: impl Into<Option<u32>>) -> Self {
        Self { separator: separator.into(), ..self }
    }

    /// A frame in a gap scores the highest of the blank, the separator, and its row's highest cell
    /// less this. 0 or more. Infinity allows no speech in gaps.
    pub fn gap_penalty(self, gap_penalty: f64) -> Self {
        Self { gap_penalty, ..self }
    }

    /// A phrase may be left out for this much for each token of its words. 0 or more. Infinity
    /// allows none to be.
    pub fn skip_penalty(self, skip_penalty: f64) -> Self {
        Self { skip_penalty, ..self }
    }

    /// Whether to return the span of each token as well as that of each word.
    pub fn with_path(self, with_path: bool) -> Self {
        Self { with_path, ..self }
    }

    /// Checks the options that need no grid.
    #[cfg_attr(not(test), allow(dead_code, reason = "`run` makes the same checks, with its meter"))]
    pub(crate) fn validate(&self) -> Result<(), Error> {
        self.check_options(None, &mut Meter::new(&mut unwatched))
    }

    pub(crate) fn run(
        &self,
        grid: &Grid,
        level: Level,
        meter: &mut Meter,
    ) -> Result<Option<AlignmentSolution>, Error> {
        self.run_tuned(grid, level, Tuning::default(), meter)
    }

    fn run_tuned(
        &self,
        grid: &Grid,
        level: Level,
        tuning: Tuning,
        meter: &mut Meter,
    ) -> Result<Option<AlignmentSolution>, Error> {
        self.attempt(grid, level, meter, |frames, meter| {
            let transcript = self.transcript();
            let chain = transcript.chain(grid.cols(), meter)?;
            let found = meter.scope(|meter| {
                let costs = FrameCosts::new(grid, level, &chain, &frames.gap_scores, meter)?;
                Search::new(&chain, costs, level, tuning, meter)?.best_path(meter)
            })?;
            let Some((cost, path)) = found else { return Ok(None) };
            meter.hold(size_of_val(&path[..]))?;
            let aligned = spans::Aligned { transcript, chain: &chain, path: &path };
            aligned.check_masks(cost, frames, meter)?;
            aligned.solution(frames, self.with_path, meter).map(Some)
        })
    }

    /// Why [`run`](Self::run) found no path.
    pub(crate) fn why_no_path(&self, grid: &Grid, meter: &mut Meter) -> Result<String, Error> {
        let level = Level::new();
        self.attempt(grid, level, meter, |frames, meter| {
            let chain = self.transcript().chain(grid.cols(), meter)?;
            if chain.fewest_frames() > grid.rows() {
                return Ok(too_few_frames(chain.fewest_frames(), grid));
            }
            let costs = FrameCosts::new(grid, level, &chain, &frames.gap_scores, meter)?;
            let mut search = Search::new(&chain, costs, level, Tuning::default(), meter)?;
            Ok(search.dead_end(meter)?.describe(grid, meter)?)
        })
    }

    /// Checks the options and the grid, and does `work` on its frames.
    fn attempt<T>(
        &self,
        grid: &Grid,
        level: Level,
        meter: &mut Meter,
        work: impl FnOnce(&mut Frames, &mut Meter) -> Result<T, AttemptError>,
    ) -> Result<T, Error> {
        self.check_options(Some(grid.cols()), meter)?;
        refuse_nan_and_probabilities(grid, meter)?;
        let done = meter.scope(|meter| {
            let pauses = (self.blank, self.separator.unwrap_or(self.blank));
            work(&mut Frames::new(grid, level, pauses, self.gap_penalty, meter)?, meter)
        });
        done.map_err(|error| match error {
            AttemptError::Failed(error) => error,
            AttemptError::Outgrown => {
                Summation { objective: Objective::Max, exact: false, terms: grid.rows() }
                    .out_of_range(grid, meter)
            }
        })
    }

    fn transcript(&self) -> Transcript<'_> {
        let Self { blank, separator, skip_penalty, .. } = *self;
        Transcript { phrases: &self.phrases, blank, separator, skip_penalty }
    }

    /// `cols` is the grid's width, if that is known.
    fn check_options(&self, cols: Option<usize>, meter: &mut Meter) -> Result<(), Error> {
        for (field, penalty) in
            [("gap_penalty", self.gap_penalty), ("skip_penalty", self.skip_penalty)]
        {
            if penalty.is_nan() || penalty < 0.0 {
                let cause = format!("is {penalty:?}, but it must be 0 or more");
                return Err(Error::invalid_option(field, cause));
            }
        }
        self.transcript().check(cols.unwrap_or(usize::MAX), meter)
    }
}
