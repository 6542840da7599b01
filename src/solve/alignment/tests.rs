use std::ops::Range;

use fastrand::Rng;
use proptest::prelude::*;

use super::textbook::{Text, highest_total};
use super::*;
use crate::solve::samples::{Sample, at_every_level, forced_pruning, seeded, size};

const NONE: f64 = f64::NEG_INFINITY;

fn scores(sample: &Sample, frame: usize) -> Vec<f64> {
    (0..sample.cols).map(|col| sample.at(frame, col).map_or(NONE, |cell| cell as f64)).collect()
}

fn pause_score(alignment: &Alignment, scores: &[f64]) -> f64 {
    let separator = alignment.separator.unwrap_or(alignment.blank);
    scores[alignment.blank as usize].max(scores[separator as usize])
}

fn gap_score(alignment: &Alignment, scores: &[f64]) -> f64 {
    let speech = scores.iter().copied().fold(NONE, f64::max) - alignment.gap_penalty;
    pause_score(alignment, scores).max(speech)
}

fn by_textbook(sample: &Sample, alignment: &Alignment) -> Option<f64> {
    let Alignment { blank, separator, gap_penalty, skip_penalty, .. } = *alignment;
    let text = Text { phrases: &alignment.phrases, blank, separator, gap_penalty, skip_penalty };
    highest_total(&text, (0..sample.rows()).map(|frame| scores(sample, frame)))
}

/// Consecutive frames that score one column, or a gap's score.
struct Part {
    col: Option<u32>,
    fewest_frames: usize,
    /// The frames that it is known to take, at least.
    known: Option<Range<u32>>,
}

/// What a path must consist of if it speaks the phrases that are `spoken`, and what it pays for
/// the others. `tokens` are the spans that are known.
fn parts(alignment: &Alignment, spoken: &[bool], tokens: &[Span]) -> (Vec<Part>, f64) {
    let part = |col, fewest_frames| Part { col, fewest_frames, known: None };
    let mut spans = tokens.iter();
    let mut parts = Vec::new();
    let mut penalty = 0.0;
    for (words, &is_spoken) in alignment.phrases.iter().zip(spoken) {
        let mut own = Vec::new();
        for word in words {
            own.extend(
                alignment.separator.filter(|_| !own.is_empty()).map(|col| part(Some(col), 1)),
            );
            for index in 0..word.len().max(1) {
                let known = spans.next().and_then(|span| span.frames.clone());
                own.push(Part { known, ..part(word.get(index).copied(), 1) });
                penalty += if is_spoken { 0.0 } else { alignment.skip_penalty };
            }
        }
        for (index, token) in own.into_iter().enumerate().filter(|_| is_spoken) {
            let before: Option<&Part> = parts.last();
            parts.push(match before {
                _ if index == 0 => part(None, usize::from(before.is_some())),
                _ => part(Some(alignment.blank), usize::from(before.unwrap().col == token.col)),
            });
            parts.push(token);
        }
    }
    parts.push(part(None, 0));
    (parts, penalty)
}

fn score(sample: &Sample, alignment: &Alignment, part: &Part, frame: usize) -> f64 {
    let scores = scores(sample, frame);
    part.col.map_or_else(|| gap_score(alignment, &scores), |col| scores[col as usize])
}

/// Tries every set of phrases, and every way to share out the frames.
fn search_all_paths(sample: &Sample, alignment: &Alignment) -> Option<f64> {
    fn best(sample: &Sample, alignment: &Alignment, parts: &[Part], first: usize) -> f64 {
        let Some((part, rest)) = parts.split_first() else {
            return if first == sample.rows() { 0.0 } else { NONE };
        };
        let total = |end: usize| {
            let own = (first..end).map(|frame| score(sample, alignment, part, frame));
            own.sum::<f64>() + best(sample, alignment, rest, end)
        };
        (first + part.fewest_frames..=sample.rows()).map(total).fold(NONE, f64::max)
    }
    let phrases = alignment.phrases.len();
    let total = |set: u32| {
        let spoken: Vec<_> = (0..phrases).map(|phrase| set >> phrase & 1 == 1).collect();
        let (parts, penalty) = parts(alignment, &spoken, &[]);
        best(sample, alignment, &parts, 0) - penalty
    };
    Some((0..1 << phrases).map(total).fold(NONE, f64::max)).filter(|&total| total > NONE)
}

/// The best total of a path that has the solution's spans. A spelled token must take just its
/// span, and an unspelled one, which was trimmed, at least its span.
fn total_with_spans(sample: &Sample, alignment: &Alignment, solution: &AlignmentSolution) -> f64 {
    let mut words = solution.words.iter();
    let is_spoken = |phrase: &Vec<_>| {
        let spoken = words.by_ref().take(phrase.len()).filter(|word| word.frames.is_some()).count();
        assert!(spoken == 0 || spoken == phrase.len());
        spoken > 0
    };
    let spoken: Vec<_> = alignment.phrases.iter().map(is_spoken).collect();
    let (parts, penalty) = parts(alignment, &spoken, &solution.tokens);
    let mut owners = vec![None; sample.rows()];
    for (index, part) in parts.iter().enumerate() {
        for frame in part.known.clone().unwrap_or_default() {
            assert_eq!(owners[frame as usize].replace(index), None);
        }
    }
    // The best total of the parts so far, by the frames that they take.
    let mut totals = vec![NONE; sample.rows() + 1];
    totals[0] = 0.0;
    for (index, part) in parts.iter().enumerate() {
        let is_fixed = part.known.is_some() && part.col.is_some();
        let mut taken = vec![NONE; totals.len()];
        for (frame, owner) in owners.iter().enumerate() {
            let before = taken[frame].max(totals[frame]);
            if before > NONE && owner.map_or(!is_fixed, |owner| owner == index) {
                taken[frame + 1] = before + score(sample, alignment, part, frame);
            }
        }
        for (total, taken) in totals.iter_mut().zip(taken) {
            *total = if part.fewest_frames == 0 { taken.max(*total) } else { taken };
        }
    }
    totals[sample.rows()] - penalty
}

/// Holds two encodings of the sample, at every level, with and without pruning, to the oracle.
fn check(sample: &Sample, alignment: &Alignment, rng: &mut Rng, expected: Option<f64>) {
    let mut grids = sample.encodings(rng);
    rng.shuffle(&mut grids);
    for (grid, tuning) in grids.into_iter().zip([Tuning::default(), forced_pruning(rng)]) {
        // Walls that are NaN have to be declared.
        let grid = grid.with_wall(f64::NAN);
        let found = at_every_level(|level, meter| alignment.run_tuned(&grid, level, tuning, meter));
        let found = found.unwrap();
        assert_eq!(found.as_ref().map(|best| best.total), expected, "{alignment:?}, {tuning:?}");
        if let Some(solution) = found {
            let total = total_with_spans(sample, alignment, &solution);
            assert_eq!(total, solution.total, "{alignment:?}, {tuning:?}, {solution:?}");
        }
    }
}

fn random_phrase(rng: &mut Rng, cols: u32, longest: usize) -> Vec<Vec<u32>> {
    let word = |rng: &mut Rng| (0..rng.usize(..=longest)).map(|_| rng.u32(2..cols)).collect();
    (0..rng.usize(1..=longest)).map(|_| word(rng)).collect()
}

fn random_options(rng: &mut Rng) -> Alignment {
    let blank = rng.u32(..2);
    Alignment::new()
        .blank(blank)
        .separator(rng.bool().then_some(1 - blank))
        .gap_penalty([0.0, 0.5, 3.0, 3.0, f64::INFINITY][rng.usize(..5)])
        .skip_penalty([0.0, 0.25, 2.0, 2.0, f64::INFINITY][rng.usize(..5)])
        .with_path(true)
}

/// A recording of the transcript, but for some phrases and tokens, and with some others.
fn recording(rng: &mut Rng, alignment: &Alignment, cols: u32) -> Sample {
    let mut labels = vec![alignment.blank];
    for phrase in &alignment.phrases {
        let spoken = match rng.u8(..8) {
            0 => Vec::new(),
            1 => [random_phrase(rng, cols, 4), phrase.clone()].concat(),
            _ => phrase.clone(),
        };
        for word in spoken {
            for token in word.into_iter().chain(alignment.separator) {
                let heard = if rng.u8(..20) == 0 { rng.u32(..cols) } else { token };
                labels.extend(vec![heard; rng.usize(1..3)]);
                labels.extend(vec![alignment.blank; rng.usize(..4)]);
            }
        }
    }
    Sample::from_fn(labels.len(), cols as usize, |row, col| {
        if labels[row] == col as u32 { -1 } else { rng.i64(-12..-2) }
    })
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn every_mixture_of_options_agrees_with_a_search_of_all_paths(frames in 1..=7usize, phrases in 0..=3usize, seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        for walls in [0, 0, 20] {
            let phrases: Vec<_> = (0..phrases).map(|_| random_phrase(rng, 4, 2)).collect();
            let alignment = random_options(rng).phrases(phrases);
            let sample = Sample::random(rng, frames, 4, -9, -1).with_walls(rng, walls);
            let expected = search_all_paths(&sample, &alignment);
            assert_eq!(by_textbook(&sample, &alignment), expected, "{alignment:?}");
            check(&sample, &alignment, rng, expected);
        }
    }

    #[test]
    fn imperfect_transcripts_and_noise_agree_with_the_textbook(phrases in size(24), cols in 3..12u32, seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let phrases: Vec<_> = (0..phrases).map(|_| random_phrase(rng, cols, 4)).collect();
        let alignment = random_options(rng).phrases(phrases);
        let spoken = recording(rng, &alignment, cols);
        let sample = match rng.u8(..6) {
            0 => Sample::random(rng, spoken.rows(), spoken.cols, -30, -1),
            1 => spoken.with_walls(rng, 5),
            _ => spoken,
        };
        check(&sample, &alignment, rng, by_textbook(&sample, &alignment));
    }
}
