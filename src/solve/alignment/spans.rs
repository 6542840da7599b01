//! Turns the best path into its total, and the spans of its words and tokens.

use std::ops::Range;

use super::frames::Frames;
use super::transcript::{Transcript, token_count};
use crate::Total;
use crate::checkpoint::Meter;
use crate::solve::attempt::AttemptError;
use crate::solve::ctc::{Chain, State};
use crate::solve::mask::{Visit, check_masks, may_be_masked};

/// The best total, and when each word is spoken.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct AlignmentSolution {
    /// The scores of all frames, less the penalties for phrases left out.
    pub total: f64,
    /// One for each word, in order.
    pub words: Vec<Span>,
    /// One for each token of those words, in order, left out or not. An unspelled word is one
    /// token. Empty unless asked for.
    pub tokens: Vec<Span>,
}

/// When a word or a token is spoken.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Span {
    /// `None` if its phrase was left out. A word runs from its first token to its last. An unspelled
    /// word is trimmed of the frames at either end in which the blank or the separator is highest,
    /// unless that leaves none.
    pub frames: Option<Range<u32>>,
    /// The mean, over the frames that its tokens take, of that token's probability after a softmax
    /// of the row. 0 if it is unspelled or left out.
    pub confidence: f32,
}

impl Span {
    /// A span, as a solver or a server gave it.
    pub fn new(frames: Option<Range<u32>>, confidence: f32) -> Self {
        Self { frames, confidence }
    }

    fn spoken(frames: Range<usize>, confidence: f64) -> Self {
        Self::new(Some(frames.start as u32..frames.end as u32), confidence as f32)
    }
}

/// A transcript with its best path.
pub(super) struct Aligned<'a> {
    pub transcript: Transcript<'a>,
    pub chain: &'a Chain,
    pub path: &'a [State],
}

impl Aligned<'_> {
    pub fn solution(
        &self,
        frames: &mut Frames,
        with_tokens: bool,
        meter: &mut Meter,
    ) -> Result<AlignmentSolution, AttemptError> {
        let phrases = self.transcript.phrases;
        let words = phrases.iter().map(Vec::len).sum();
        let mut solution = AlignmentSolution {
            total: self.sum_of_scores(frames, meter)?,
            words: meter.with_capacity(words)?,
            tokens: meter.with_capacity(if with_tokens { self.chain.tokens() } else { 0 })?,
        };
        let mut add_token = |span| solution.tokens.extend(with_tokens.then_some(span));
        let runs = self.token_runs(meter)?;
        let mut pair = 0;
        for words in phrases {
            if runs[pair].is_empty() {
                solution.total -= self.transcript.skip_cost(words);
            }
            for (index, word) in words.iter().enumerate() {
                pair += usize::from(index > 0 && self.transcript.separator.is_some());
                let runs = &runs[pair..pair + token_count(word)];
                pair += runs.len();
                meter.tick(10 * runs.len())?;
                solution.words.push(if runs[0].is_empty() {
                    runs.iter().for_each(|_| add_token(Span::default()));
                    Span::default()
                } else if word.is_empty() {
                    let span = Span::spoken(trim(runs[0].clone(), frames, meter)?, 0.0);
                    add_token(span.clone());
                    span
                } else {
                    spelled_word(word, runs, frames, &mut add_token, meter)?
                });
            }
        }
        Ok(solution)
    }

    fn sum_of_scores(&self, frames: &Frames, meter: &mut Meter) -> Result<f64, AttemptError> {
        let mut sum = 0.0;
        for (frame, &state) in self.path.iter().enumerate() {
            let cell =
                self.chain.col_of(state).and_then(|col| frames.grid.get(frame, col as usize));
            sum += cell.unwrap_or(frames.gap_scores[frame]);
            meter.tick(20)?;
        }
        Ok(sum)
    }

    /// The frames that each token of the chain takes. A token that is left out has none.
    ///
    /// An unspelled token scores as a gap does, so the search may split their frames anywhere. Here
    /// the token gets them all, but for the one frame that a gap between two phrases must keep.
    fn token_runs(&self, meter: &mut Meter) -> Result<Vec<Range<usize>>, AttemptError> {
        let mut runs = meter.with_capacity(self.chain.tokens())?;
        let mut last_token = None;
        let mut gap_start = None;
        for (frame, &state) in self.path.iter().enumerate() {
            meter.tick(10)?;
            if !state.is_token() {
                if gap_start.is_none() && self.chain.col_of(state).is_none() {
                    gap_start = Some(frame);
                }
                continue;
            }
            runs.resize(state.pair() + 1, frame..frame);
            runs[state.pair()].end = frame + 1;
            if let Some(gap_start) = gap_start.take() {
                match last_token {
                    Some(before) if self.is_unspelled(before) => {
                        runs[before.pair()].end = frame - 1
                    }
                    _ if !self.is_unspelled(state) => {}
                    Some(_) => runs[state.pair()].start = gap_start + 1,
                    None => runs[state.pair()].start = 0,
                }
            }
            last_token = Some(state);
        }
        if let Some(last) = last_token.filter(|&last| self.is_unspelled(last)) {
            runs[last.pair()].end = self.path.len();
        }
        runs.resize(self.chain.tokens(), 0..0);
        Ok(runs)
    }

    fn is_unspelled(&self, token: State) -> bool {
        self.chain.col_of(token).is_none()
    }

    /// Refuses a path whose `cost` holds a mask. A frame that is masked whole costs nothing.
    pub fn check_masks(
        &self,
        cost: f64,
        frames: &mut Frames,
        meter: &mut Meter,
    ) -> Result<(), AttemptError> {
        if !may_be_masked(Total::Real(cost)) {
            return Ok(());
        }
        let grid = frames.grid;
        let mut visits = meter.with_capacity(self.path.len())?;
        let mut next_pair = 0;
        for (row, &state) in self.path.iter().enumerate() {
            let cell = |col| grid.get::<f64>(row, col).unwrap_or_default();
            // A frame's cost is the difference of two cells, and either may be the huge one.
            let best = frames.best_col(row, meter)?;
            let own = self.chain.col_of(state).map(|col| col as usize);
            let col = own.filter(|&own| cell(own).abs() >= cell(best).abs()).unwrap_or(best);
            let in_gap = if own.is_none() { cell(best) - frames.gap_scores[row] } else { 0.0 };
            let is_last = row + 1 == self.path.len();
            let has_skipped = state.pair() > next_pair
                || (is_last && state.pair() + usize::from(state.is_token()) < self.chain.tokens());
            let skipped = if has_skipped { self.transcript.skip_penalty } else { 0.0 };
            next_pair = state.pair() + usize::from(state.is_token());
            visits.push(Visit { row, col, penalty: in_gap + skipped });
        }
        Ok(check_masks(grid, visits.iter().copied(), &|_| 0..grid.cols(), meter)?)
    }
}

/// The span of a word whose tokens take the frames `runs`.
fn spelled_word(
    word: &[u32],
    runs: &[Range<usize>],
    frames: &mut Frames,
    mut add_token: impl FnMut(Span),
    meter: &mut Meter,
) -> Result<Span, AttemptError> {
    let mut word_sum = 0.0;
    let mut word_frames = 0;
    for (&token, run) in word.iter().zip(runs) {
        let mut sum = 0.0;
        for frame in run.clone() {
            sum += f64::from(frames.probability(frame, token as usize, meter)?);
        }
        add_token(Span::spoken(run.clone(), sum / run.len() as f64));
        word_sum += sum;
        word_frames += run.len();
    }
    Ok(Span::spoken(runs[0].start..runs[runs.len() - 1].end, word_sum / word_frames as f64))
}

/// From the first frame of speech in `run` to the last, or all of it if it has none.
fn trim(
    run: Range<usize>,
    frames: &mut Frames,
    meter: &mut Meter,
) -> Result<Range<usize>, AttemptError> {
    let mut speech: Option<Range<usize>> = None;
    for frame in run.clone() {
        if !frames.is_pause(frame, meter)? {
            speech = Some(speech.map_or(frame, |speech| speech.start)..frame + 1);
        }
    }
    Ok(speech.unwrap_or(run))
}
