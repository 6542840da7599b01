//! Parts a text into phrases and words.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use super::timestamps::{Timed, Timestamps};
use crate::{Error, Span};

const LINE_ENDS: [char; 7] = ['\n', '\u{b}', '\u{c}', '\r', '\u{85}', '\u{2028}', '\u{2029}'];
/// No frame lasts longer, and past some such limit times would overflow.
const LONGEST_FRAME_SECONDS: f64 = 3600.0;

/// A text in phrases of words.
///
/// White space parts words. What has no letter or digit is no word, and joins the text of the word
/// before it in its phrase, or else of the one after.
#[derive(Clone, Debug)]
pub struct Transcript {
    text: String,
    phrases: Vec<Vec<Word>>,
}

/// Places in the text.
#[derive(Clone, Debug)]
struct Word {
    spoken: Range<usize>,
    /// With what has joined it.
    written: Range<usize>,
}

impl Transcript {
    /// A phrase ends with its line, and after a word that ends a sentence by Unicode's rules.
    pub fn new(text: &str) -> Self {
        Self::part(text, |line| {
            line.split_sentence_bound_indices().map(|(start, _)| start).collect()
        })
    }

    /// A phrase ends only with its line.
    pub fn by_lines(text: &str) -> Self {
        Self::part(text, |_| vec![0])
    }

    fn part(text: &str, phrase_starts: impl Fn(&str) -> Vec<usize>) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        let place = |part: &str| part.as_ptr().addr() - text.as_ptr().addr();
        let mut phrases: Vec<Vec<Word>> = Vec::new();
        for line in text.split(LINE_ENDS) {
            let starts = phrase_starts(line);
            let earlier_phrases = phrases.len();
            // The start of a phrase that has no word yet.
            let mut opened = None;
            for chunk in line.split_whitespace() {
                let spoken = place(chunk)..place(chunk) + chunk.len();
                let is_start = starts.binary_search(&(spoken.start - place(line))).is_ok();
                if is_start || phrases.len() == earlier_phrases {
                    opened.get_or_insert(spoken.start);
                }
                if !chunk.contains(char::is_alphanumeric) {
                    if opened.is_none() {
                        extend_last(&mut phrases, spoken.end);
                    }
                    continue;
                }
                let word = Word { written: opened.unwrap_or(spoken.start)..spoken.end, spoken };
                match phrases.last_mut().filter(|_| opened.is_none()) {
                    Some(phrase) => phrase.push(word),
                    None => phrases.push(vec![word]),
                }
                opened = None;
            }
            extend_last(&mut phrases[earlier_phrases..], place(line) + line.trim_end().len());
        }
        Self { text: text.into(), phrases }
    }

    /// What `spell` makes of each word, by phrases, as [`Alignment::phrases`](crate::Alignment::phrases) takes it.
    pub fn spell<T>(&self, mut spell: impl FnMut(&str) -> T) -> Vec<Vec<T>> {
        let mut spell = |word: &Word| spell(&self.text[word.spoken.clone()]);
        self.phrases.iter().map(|words| words.iter().map(&mut spell).collect()).collect()
    }

    /// Puts the `words` of a solution to the text.
    pub fn timestamps(&self, words: &[Span], frame_seconds: f64) -> Result<Timestamps, Error> {
        Self::check_frame_seconds(frame_seconds)?;
        let count = self.phrases.iter().map(Vec::len).sum::<usize>();
        if words.len() != count {
            let cause = format!("has {} words, but the transcript has {count}", words.len());
            return Err(Error::invalid_option("the solution", cause));
        }
        // Rounding to nanoseconds makes 35 frames of 0.02 s come to 0.7, and not a little more.
        let seconds = |frame: u32| (f64::from(frame) * frame_seconds * 1e9).round() / 1e9;
        let timed = |words: &[Word], spans: &[Span]| {
            let frames = || spans.iter().filter_map(|span| span.frames.as_ref());
            let spelled = || spans.iter().map(|span| span.confidence).filter(|&sure| sure > 0.0);
            Timed {
                text: self.text[words[0].written.start..words[words.len() - 1].written.end].into(),
                seconds: frames()
                    .next()
                    .zip(frames().next_back())
                    .map(|(first, last)| seconds(first.start)..seconds(last.end)),
                confidence: spelled().fold(0.0, |sum, sure| sum + sure)
                    / spelled().count().max(1) as f32,
            }
        };
        let mut timestamps = Timestamps::default();
        for phrase in &self.phrases {
            let spans = &words[timestamps.words.len()..][..phrase.len()];
            timestamps.phrases.push(timed(phrase, spans));
            timestamps.words.extend(
                phrase.chunks(1).zip(spans.chunks(1)).map(|(word, span)| timed(word, span)),
            );
        }
        Ok(timestamps)
    }

    /// The check that [`timestamps`](Self::timestamps) makes, for those who want it before solving.
    pub fn check_frame_seconds(seconds: f64) -> Result<(), Error> {
        if seconds > 0.0 && seconds <= LONGEST_FRAME_SECONDS {
            return Ok(());
        }
        let cause = format!(
            "is {seconds:?}, but it must be more than 0, and at most {LONGEST_FRAME_SECONDS}"
        );
        Err(Error::invalid_option("frame_seconds", cause))
    }
}

fn extend_last(phrases: &mut [Vec<Word>], end: usize) {
    if let Some(word) = phrases.last_mut().and_then(|phrase| phrase.last_mut()) {
        word.written.end = end;
    }
}
