//! Texts in, and their spellings, times and files out.

use gridpath::Span;
use gridpath::transcript::{self, Separator, Timed, Timestamps};
use pyo3::prelude::*;

use crate::errors::invalid_job;
use crate::grid::Grid;

/// The text, the start and the end in seconds, and the confidence.
type TimedFields = (String, Option<f64>, Option<f64>, f32);

#[pyclass(frozen, module = "pygridpath._core")]
pub struct Vocabulary(transcript::Vocabulary);

#[pymethods]
impl Vocabulary {
    /// A negative `blank` counts from the last column.
    #[new]
    fn new(
        tokens: Vec<(String, u32)>,
        blank: Option<i32>,
        separator: Option<u32>,
        finds_separator: bool,
    ) -> PyResult<Self> {
        let unless_given = if finds_separator { Separator::Auto } else { Separator::None };
        let separator = separator.map_or(unless_given, Separator::Column);
        let tokens = tokens.iter().map(|(token, col)| (&token[..], *col));
        let vocabulary =
            transcript::Vocabulary::new(tokens, blank.map(i32::cast_unsigned), separator);
        vocabulary.map(Self).map_err(invalid_job)
    }

    fn check_shape(&self, scores: &Grid) -> PyResult<()> {
        self.0.check_shape(scores.cells()).map_err(invalid_job)
    }

    #[getter]
    fn blank(&self) -> i32 {
        self.0.blank().cast_signed()
    }

    #[getter]
    fn separator(&self) -> Option<u32> {
        self.0.separator()
    }
}

#[pyclass(frozen, module = "pygridpath._core")]
pub struct Transcript(transcript::Transcript);

#[pymethods]
impl Transcript {
    #[new]
    fn new(text: &str, by_lines: bool) -> Self {
        let part =
            if by_lines { transcript::Transcript::by_lines } else { transcript::Transcript::new };
        Self(part(text))
    }

    fn words(&self) -> Vec<Vec<String>> {
        self.0.spell(str::to_owned)
    }

    fn spell(&self, vocabulary: &Vocabulary) -> Vec<Vec<Vec<u32>>> {
        self.0.spell(|word| vocabulary.0.spell(word))
    }

    /// The words, and the phrases.
    fn timestamps(
        &self,
        words: Vec<(Option<u32>, Option<u32>, f32)>,
        frame_seconds: f64,
    ) -> PyResult<[Vec<TimedFields>; 2]> {
        let span = |(start, end, confidence): (Option<u32>, _, _)| {
            Span::new(start.zip(end).map(|(start, end)| start..end), confidence)
        };
        let spans: Vec<_> = words.into_iter().map(span).collect();
        let timed = self.0.timestamps(&spans, frame_seconds).map_err(invalid_job)?;
        let fields = |Timed { text, seconds, confidence }| {
            let (start, end) = seconds.map(|seconds| (seconds.start, seconds.end)).unzip();
            (text, start, end, confidence)
        };
        Ok([timed.words, timed.phrases].map(|all| all.into_iter().map(fields).collect()))
    }
}

/// Words and phrases, to be written in some format.
#[pyclass(frozen, module = "pygridpath._core")]
pub struct Writer(Timestamps);

#[pymethods]
impl Writer {
    #[new]
    fn new(words: Vec<TimedFields>, phrases: Vec<TimedFields>) -> Self {
        let timed = |(text, start, end, confidence): TimedFields| Timed {
            text,
            seconds: start.zip(end).map(|(start, end)| start..end),
            confidence,
        };
        let [words, phrases] = [words, phrases].map(|all| all.into_iter().map(timed).collect());
        Self(Timestamps { words, phrases })
    }

    fn srt(&self) -> String {
        self.0.srt()
    }

    fn vtt(&self) -> String {
        self.0.vtt()
    }

    fn ctm(&self, name: &str) -> String {
        self.0.ctm(name)
    }

    fn textgrid(&self) -> String {
        self.0.textgrid()
    }
}
