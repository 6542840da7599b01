//! Alignment as a textbook has it: the oracle of the tests.

/// A transcript. An unspelled word has no tokens.
pub struct Text<'a> {
    pub phrases: &'a [Vec<Vec<u32>>],
    pub blank: u32,
    pub separator: Option<u32>,
    pub gap_penalty: f64,
    pub skip_penalty: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// With the penalty for leaving out the phrase before it.
    Gap(f64),
    Blank,
    Token(Option<u32>),
}

fn states(text: &Text) -> Vec<Kind> {
    let mut states = vec![Kind::Gap(f64::INFINITY)];
    for words in text.phrases {
        let mut tokens = Vec::new();
        for word in words {
            tokens.extend(text.separator.filter(|_| !tokens.is_empty()).map(Some));
            tokens.extend(word.iter().copied().map(Some));
            tokens.extend(word.is_empty().then_some(None));
        }
        states.extend(tokens.into_iter().flat_map(|token| [Kind::Token(token), Kind::Blank]));
        let size: usize = words.iter().map(|word| word.len().max(1)).sum();
        *states.last_mut().unwrap() = Kind::Gap(text.skip_penalty * size as f64);
    }
    states
}

/// The highest total, from every state in every frame. A wall is -infinity.
pub fn highest_total(text: &Text, frames: impl Iterator<Item = Vec<f64>>) -> Option<f64> {
    const NONE: f64 = f64::NEG_INFINITY;
    let states = states(text);
    let skip_phrases = |sums: &mut [f64]| {
        let mut before = NONE;
        for (sum, kind) in sums.iter_mut().zip(&states) {
            if let Kind::Gap(penalty) = kind {
                *sum = sum.max(before - penalty);
                before = *sum;
            }
        }
    };
    let mut sums = vec![NONE; states.len()];
    sums[0] = 0.0;
    skip_phrases(&mut sums);
    for scores in frames {
        let blank = scores[text.blank as usize];
        let separator = text.separator.map_or(NONE, |col| scores[col as usize]);
        let speech = scores.iter().copied().fold(NONE, f64::max) - text.gap_penalty;
        let gap = blank.max(separator).max(speech);
        for state in (0..states.len()).rev() {
            let jumps = state >= 2
                && states[state - 1] == Kind::Blank
                && states[state - 2] != states[state];
            let sources = &sums[state.saturating_sub(1 + usize::from(jumps))..=state];
            sums[state] = sources.iter().copied().fold(NONE, f64::max)
                + match states[state] {
                    Kind::Blank => blank,
                    Kind::Gap(_) | Kind::Token(None) => gap,
                    Kind::Token(Some(col)) => scores[col as usize],
                };
        }
        skip_phrases(&mut sums);
    }
    // A path may end on a phrase's last token, and leave out all that follow.
    for state in 1..states.len() {
        if let Kind::Gap(_) = states[state] {
            sums[state] = sums[state].max(sums[state - 1]);
        }
    }
    skip_phrases(&mut sums);
    sums.pop().filter(|&total| total > NONE)
}
