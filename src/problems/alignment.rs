//! `Alignment`, `AlignmentSolution` and `Span`.

use fearless_simd::Level;

use super::answer::{Answer, Score, StepPenalties};
use super::definition::{Definition, Positions, copy, no_path};
use crate::checkpoint::Meter;
use crate::proto::job_result::Outcome;
use crate::{Alignment, AlignmentSolution, Error, Grid, Span, proto};

pub(super) const SCORES: &[&str] = &["total"];

impl From<Vec<Vec<u32>>> for proto::Phrase {
    fn from(words: Vec<Vec<u32>>) -> Self {
        Self { words: words.into_iter().map(|tokens| proto::Word { tokens }).collect() }
    }
}

impl From<&proto::Span> for Span {
    fn from(&proto::Span { start, end, confidence }: &proto::Span) -> Self {
        Self::new(start.zip(end).map(|(start, end)| start..end), confidence)
    }
}

fn solver(message: &proto::Alignment, meter: &mut Meter) -> Result<Alignment, Error> {
    let proto::Alignment { phrases, blank, separator, gap_penalty, skip_penalty } = message;
    let mut lists = meter.with_capacity(phrases.len())?;
    for proto::Phrase { words } in phrases {
        let mut list = meter.with_capacity(words.len())?;
        for proto::Word { tokens } in words {
            list.push(copy(tokens, meter)?);
            meter.tick(10)?;
        }
        lists.push(list);
        meter.tick(10)?;
    }
    Ok(Alignment::new()
        .phrases(lists)
        .blank(*blank)
        .separator(*separator)
        .gap_penalty(gap_penalty.unwrap_or(Alignment::DEFAULT_GAP_PENALTY))
        .skip_penalty(skip_penalty.unwrap_or(Alignment::DEFAULT_SKIP_PENALTY)))
}

fn write_spans(spans: Vec<Span>, meter: &mut Meter) -> Result<Vec<proto::Span>, Error> {
    let mut messages = meter.with_capacity(spans.len())?;
    for Span { frames, confidence } in spans {
        let (start, end) = frames.map(|frames| (frames.start, frames.end)).unzip();
        messages.push(proto::Span { start, end, confidence });
        meter.tick(2)?;
    }
    Ok(messages)
}

impl Definition for proto::Alignment {
    fn cost_per_cell(&self) -> u64 {
        50
    }

    fn smaller_job(&self, _: bool) -> &'static str {
        "a shorter recording, or a shorter transcript"
    }

    fn validate(&self, meter: &mut Meter) -> Result<(), Error> {
        solver(self, meter)?.validate()
    }

    fn positions(&mut self) -> Vec<Positions<'_>> {
        vec![Positions::of_columns("blank", std::slice::from_mut(&mut self.blank))]
    }

    fn solve(&self, grid: &Grid, with_path: bool, meter: &mut Meter) -> Result<Outcome, Error> {
        let alignment = solver(self, meter)?.with_path(with_path);
        let Some(AlignmentSolution { total, words, tokens }) =
            alignment.run(grid, Level::new(), meter)?
        else {
            return alignment.why_no_path(grid, meter).map(no_path);
        };
        let words = write_spans(words, meter)?;
        let tokens = write_spans(tokens, meter)?;
        Ok(Outcome::Alignment(proto::AlignmentSolution { total: Some(total), words, tokens }))
    }

    fn take_answer(&self, outcome: &mut Outcome) -> Option<Answer> {
        let Outcome::Alignment(solution) = outcome else { return None };
        solution.tokens.clear();
        let words = Some(solution.words.iter().map(Span::from).collect());
        Some(Answer { words, ..Answer::new(Score::total(None, solution.total), []) })
    }

    fn penalties(&self) -> Option<StepPenalties<'_>> {
        None
    }
}
