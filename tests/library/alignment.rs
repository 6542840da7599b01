//! Alignments with known answers, their errors, and their cost.

use std::ops::Range;

use gridpath::{Alignment, AlignmentSolution, Grid, Solver, Trellis};

use crate::cost::Cost;
use crate::solvers::assert_obeys_checkpoints;
use crate::speech::{BLANK, SEPARATOR, Speech, VOCABULARY, ctc_tokens};

const INF: f64 = f64::INFINITY;
const LABELS: &str = "_abc";

/// Each frame's label scores 0, and its other cells -10.
fn recording(labels: &str) -> Vec<f64> {
    let frame = |label| LABELS.chars().map(move |other| if other == label { 0.0 } else { -10.0 });
    labels.chars().flat_map(frame).collect()
}

/// A slash parts phrases, and `?` is an unspelled word.
fn of(transcript: &str) -> Alignment {
    let word =
        |word: &str| word.chars().filter_map(|label| Some(LABELS.find(label)? as u32)).collect();
    let phrase = |phrase: &str| phrase.split(' ').map(word).collect();
    Alignment::new().phrases(transcript.split_terminator('/').map(phrase).collect::<Vec<_>>())
}

fn solve(alignment: &Alignment, cells: &[f64]) -> Result<Option<AlignmentSolution>, String> {
    alignment.solve(&Grid::new(cells, LABELS.len()).unwrap()).map_err(|error| error.to_string())
}

fn spans(spans: &[gridpath::Span]) -> String {
    let span = |Range { start, end }| format!("{start}-{end}");
    let spans = spans.iter().map(|word| word.frames.clone().map_or("none".into(), span));
    spans.collect::<Vec<_>>().join(" ")
}

#[test]
fn known_recordings_have_their_known_words() {
    for (labels, alignment, expected) in [
        ("_aab_c_", of("ab c"), Some((0.0, "1-4 5-6"))),
        ("cc_ab_c", of("ab"), Some((-9.0, "3-5"))),
        ("a__b", of("a/cc/b"), Some((-4.0, "0-1 none 3-4"))),
        ("a_b", of("a/cc/b"), Some((-4.0, "0-1 none 2-3"))),
        ("a_cc_c_b", of("a ? b"), Some((-9.0, "0-1 2-6 7-8"))),
        ("__cc_c_b", of("? b"), Some((-9.0, "2-6 7-8"))),
        ("a_cc_c__", of("a ?"), Some((-9.0, "0-1 2-6"))),
        ("a_cc_c_b", of("a/? b"), Some((-9.0, "0-1 2-6 7-8"))),
        ("a_cc_c_b", of("a ?/b"), Some((-9.0, "0-1 2-6 7-8"))),
        ("a_cc_c_b", of("a/?/b"), Some((-9.0, "0-1 2-6 7-8"))),
        ("a_b", of("a ? b"), Some((0.0, "0-1 1-2 2-3"))),
        ("cc", of("? ?").skip_penalty(INF), None),
        ("acb", of("a b").separator(3), Some((0.0, "0-1 2-3"))),
        ("a_b", of("a b").separator(3).skip_penalty(INF), Some((-10.0, "0-1 2-3"))),
        ("_a_", of(""), Some((-3.0, ""))),
        ("aa", of("aa").skip_penalty(INF), None),
    ] {
        let best = solve(&alignment, &recording(labels)).unwrap();
        let found = best.map(|best| (best.total, spans(&best.words)));
        assert_eq!(found, expected.map(|(total, words)| (total, words.into())), "{labels}");
    }
    let no_speech = solve(&of("ab").gap_penalty(INF), &recording("cc_ab_c"));
    assert_eq!(no_speech.unwrap().unwrap().total, -30.0);
}

#[test]
fn every_token_has_a_span_if_the_path_is_asked_for() {
    let alignment = of("ab ?/cc");
    let cells = recording("aa_b_c");
    assert_eq!(solve(&alignment, &cells).unwrap().unwrap().tokens, []);
    let best = solve(&alignment.with_path(true), &cells).unwrap().unwrap();
    assert_eq!(spans(&best.tokens), "0-2 3-4 5-6 none none");
}

#[test]
fn confidence_is_the_mean_probability_over_the_frames_of_tokens() {
    let frames =
        [[0.1, 0.9, 0.0, 0.0], [0.2, 0.6, 0.1, 0.1], [0.9, 0.0, 0.0, 0.1], [0.1, 0.1, 0.6, 0.2]];
    // Logits may be shifted by any amount.
    let logits: Vec<f64> = frames.as_flattened().iter().map(|&p| f64::ln(p) + 5.0).collect();
    let best = solve(&of("ab/cc").with_path(true), &logits).unwrap().unwrap();
    let confidences = best.words.iter().chain(&best.tokens).map(|span| span.confidence);
    let rounded: Vec<_> = confidences.map(|confidence| (1e4 * confidence).round() / 1e4).collect();
    assert_eq!(rounded, [0.7, 0.0, 0.75, 0.6, 0.0, 0.0]);
}

#[test]
fn a_bad_option_is_named_with_its_phrase_word_and_token() {
    for (alignment, message) in [
        (of("a/b a_"), "phrases[1].words[1].tokens[1] is 0, but that is the blank"),
        (of("ac").separator(3), "phrases[0].words[0].tokens[1] is 3, but that is the separator"),
        (
            of("").phrases([vec![vec![4]]]),
            "phrases[0].words[0].tokens[0] is 4, but the grid's columns are 0 to 3",
        ),
        (of("").phrases([vec![]]), "phrases[0].words is empty"),
        (of("a").blank(4), "blank is 4, but the grid's columns are 0 to 3"),
        (of("a").separator(9), "separator is 9, but the grid's columns"),
        (of("a").separator(0), "separator is 0, but that is the blank"),
        (of("a").gap_penalty(f64::NAN), "gap_penalty is NaN"),
        (of("a").skip_penalty(-1.0), "skip_penalty is -1.0"),
    ] {
        let error = solve(&alignment, &recording("a")).unwrap_err();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn bad_scores_are_refused_with_their_cause() {
    for (cell, words) in
        [(f64::NAN, "frame 1 has NaN"), (INF, "row 1, column 3 is inf"), (-1e308, "overflow")]
    {
        let mut cells = recording("a_b");
        cells[7] = cell;
        let error = solve(&of("a b"), &cells).unwrap_err();
        assert!(error.contains(words), "{error}");
    }
    assert!(solve(&of("a"), &[0.25; 8]).unwrap_err().contains("take the logarithm"));
}

#[test]
fn a_masked_frame_does_no_harm_and_a_mask_that_decides_the_path_is_named() {
    let mut cells = recording("_a___b");
    cells[12..16].fill(-1e30);
    assert_eq!(spans(&solve(&of("a b"), &cells).unwrap().unwrap().words), "1-2 5-6");

    let mut cells = recording("_a__b_");
    cells.iter_mut().skip(3).step_by(4).for_each(|cell| *cell = -1e30);
    let error = solve(&of("a c b").skip_penalty(INF), &cells).unwrap_err();
    assert!(error.contains("column 3 is -1e30") && error.contains("wall"), "{error}");
    let error = solve(&of("a/abababab/b").skip_penalty(1e30), &recording("_a__b_")).unwrap_err();
    assert!(error.contains("penalty of 1e30"), "{error}");
}

#[test]
fn an_alignment_obeys_its_checkpoint() {
    let speech = Speech::new(200);
    let grid = Grid::new(&speech.scores, VOCABULARY).unwrap();
    for phrases in [speech.misheard(0.3), speech.phrases[..1].to_vec()] {
        let alignment = Alignment::new().separator(SEPARATOR).phrases(phrases).with_path(true);
        assert_obeys_checkpoints(&alignment, &grid);
    }
}

#[test]
fn phrases_that_are_missing_or_never_spoken_move_no_other_word() {
    let speech = Speech::new(600);
    let grid = Grid::new(&speech.scores, VOCABULARY).unwrap();
    let timed = |phrases: &[Vec<Vec<u32>>]| {
        let best = Alignment::new().separator(SEPARATOR).phrases(phrases).solve(&grid);
        let mut words = best.unwrap().unwrap().words.into_iter().map(|word| word.frames);
        let of_phrase = |phrase: &Vec<_>| words.by_ref().take(phrase.len()).collect::<Vec<_>>();
        phrases.iter().map(of_phrase).collect::<Vec<_>>()
    };
    let right = timed(&speech.phrases);
    let edited = speech.edited();
    for (phrase, frames) in edited.iter().zip(timed(&edited)) {
        match speech.phrases.iter().position(|spoken| spoken == phrase) {
            Some(index) => assert!(frames == right[index] && frames[0].is_some()),
            None => assert!(frames.iter().all(Option::is_none)),
        }
    }
}

#[test]
fn the_work_for_a_right_transcript_is_in_step_with_its_length() {
    fn checks(solver: impl Solver, speech: &Speech) -> usize {
        let mut cost = Cost::default();
        let grid = Grid::new(&speech.scores, VOCABULARY).unwrap();
        assert!(solver.solve_with(&grid, &mut cost).unwrap().is_some());
        cost.checks
    }
    let [short, long] = [120, 1200].map(|seconds| {
        let speech = Speech::new(seconds);
        let alignment = Alignment::new().separator(SEPARATOR).phrases(speech.phrases.clone());
        let ctc = Trellis::ctc(&ctc_tokens(&speech.phrases), BLANK).unwrap();
        [checks(alignment, &speech), checks(ctc, &speech)]
    });
    assert!(long[0] < 12 * short[0] && long[1] < 12 * short[1], "{short:?}, {long:?}");
}
