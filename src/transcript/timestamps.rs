//! Words and phrases with their times, and the formats in which other programs read them.

use std::ops::Range;

/// A word or a phrase.
#[derive(Clone, Debug, PartialEq)]
pub struct Timed {
    /// As it was written.
    pub text: String,
    /// `None` if it was never spoken.
    pub seconds: Option<Range<f64>>,
    /// A word's is that of its [`Span`](crate::Span). A phrase's is the mean over its spelled words.
    pub confidence: f32,
}

/// A transcript with its times. The formats leave out what was never spoken.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Timestamps {
    /// In the order of the text.
    pub words: Vec<Timed>,
    /// In the order of the text.
    pub phrases: Vec<Timed>,
}

impl Timestamps {
    /// SubRip subtitles, with a cue for each phrase.
    pub fn srt(&self) -> String {
        let cue = |(number, (text, Range { start, end })): (u64, (String, _))| {
            format!(
                "{number}\n{} --> {}\n{}\n\n",
                clock(start, ','),
                clock(end, ','),
                defuse(&text)
            )
        };
        (1..).zip(spoken(&self.phrases)).map(cue).collect()
    }

    /// WebVTT subtitles, with a cue for each phrase.
    pub fn vtt(&self) -> String {
        let cues = spoken(&self.phrases).map(|(text, Range { start, end })| {
            let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
            format!("{} --> {}\n{text}\n\n", clock(start, '.'), clock(end, '.'))
        });
        "WEBVTT\n\n".to_owned() + &cues.collect::<String>()
    }

    /// A CTM line for each word of the recording called `name`. White space parts its fields, so
    /// within one it becomes `_`.
    pub fn ctm(&self, name: &str) -> String {
        let field = |text: &str| one_line(text).split_whitespace().collect::<Vec<_>>().join("_");
        let name = field(name);
        // A line that begins with `;;` is a comment.
        let guard = if name.is_empty() || name.starts_with(';') { "_" } else { "" };
        let line = |Timed { text, seconds, confidence }: &Timed| {
            let Range { start, end } = seconds.clone()?;
            let duration = end - start;
            let word = field(text);
            Some(format!("{guard}{name} 1 {start:.3} {duration:.3} {word} {confidence:.3}\n"))
        };
        self.words.iter().filter_map(line).collect()
    }

    /// A Praat TextGrid with the tiers `phrases` and `words`. It ends with the last word.
    pub fn textgrid(&self) -> String {
        // Praat refuses a TextGrid that lasts no time.
        let end = spoken(&self.phrases).map(|(_, seconds)| seconds.end).last().unwrap_or(1.0);
        let mut file = format!(
            "File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n\n\
             xmin = 0\nxmax = {end}\ntiers? <exists>\nsize = 2\nitem []:\n"
        );
        for (number, name, tier) in [(1, "phrases", &self.phrases), (2, "words", &self.words)] {
            let intervals = intervals(tier, end);
            file += &format!("    item [{number}]:\n");
            file += &format!("        class = \"IntervalTier\"\n        name = \"{name}\"\n");
            file += &format!("        xmin = 0\n        xmax = {end}\n");
            file += &format!("        intervals: size = {}\n", intervals.len());
            for (number, (text, Range { start, end })) in (1_u64..).zip(intervals) {
                file += &format!("        intervals [{number}]:\n");
                file += &format!("            xmin = {start}\n            xmax = {end}\n");
                file += &format!("            text = \"{}\"\n", text.replace('"', "\"\""));
            }
        }
        file
    }
}

fn spoken(items: &[Timed]) -> impl Iterator<Item = (String, Range<f64>)> {
    items.iter().filter_map(|item| Some((one_line(&item.text), item.seconds.clone()?)))
}

/// A tier covers all of its time, so silence has intervals too.
fn intervals(tier: &[Timed], end: f64) -> Vec<(String, Range<f64>)> {
    let mut intervals = Vec::new();
    let mut reached = 0.0;
    for (text, seconds) in spoken(tier).chain([(String::new(), end..end)]) {
        let silence = reached..seconds.start;
        reached = seconds.end;
        intervals.extend([(String::new(), silence), (text, seconds)]);
    }
    intervals.retain(|(_, seconds)| !seconds.is_empty());
    intervals
}

fn one_line(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}'), " ")
}

/// SubRip has no escapes. An invisible word joiner keeps players from seeing a tag or an arrow.
fn defuse(text: &str) -> String {
    let mut defused = String::new();
    for character in text.chars() {
        let is_markup = (defused.ends_with('<')
            && (character.is_ascii_alphabetic() || character == '/'))
            || (defused.ends_with('{') && character == '\\')
            || (defused.ends_with("--") && character == '>');
        defused.extend(is_markup.then_some('\u{2060}'));
        defused.push(character);
    }
    defused
}

fn clock(seconds: f64, mark: char) -> String {
    let millis = (seconds * 1e3).round() as u64;
    let hours = millis / 3_600_000;
    let minutes = millis / 60_000 % 60;
    let seconds = millis / 1000 % 60;
    format!("{hours:02}:{minutes:02}:{seconds:02}{mark}{:03}", millis % 1000)
}
