//! Results as the rows of a table.

use std::time::Duration;

use serde_json::{Value, json};

use crate::escaped::Escaped;
use crate::problems::{Answer, Route};
use crate::proto::JobResult;

const FIRST_COLUMNS: [&str; 5] = ["index", "id", "status", "error", "compute_seconds"];

#[derive(Default)]
pub(in crate::cli) struct Table {
    pub scores: Vec<&'static str>,
    pub has_path: bool,
    /// Then control characters are escaped. In a file they stay, so that ids still name their files.
    pub is_terminal: bool,
}

impl Table {
    pub fn header(&self) -> Vec<u8> {
        line(FIRST_COLUMNS.iter().chain(&self.scores).chain(self.has_path.then_some(&"path")))
    }

    pub fn row(&self, result: &JobResult, answer: Result<&Answer, &str>) -> Vec<u8> {
        let (status, error, scores) = match answer {
            Ok(answer) if answer.scores.is_empty() => ("no_path", "", &[][..]),
            Ok(answer) => ("solved", "", &answer.scores[..]),
            Err(message) => ("error", message, &[][..]),
        };
        let computed = result.compute_time.and_then(|time| Duration::try_from(time).ok());
        let seconds = computed.map_or(String::new(), |time| format!("{:.9}", time.as_secs_f64()));
        let first = [
            result.index().to_string(),
            self.text(&result.id),
            status.into(),
            self.text(error),
            seconds,
        ];
        let score = |name: &&str| {
            scores
                .iter()
                .find(|score| score.name == *name)
                .map_or(String::new(), ToString::to_string)
        };
        let solution = answer.ok().filter(|_| !scores.is_empty());
        let path = self
            .has_path
            .then(|| solution.map_or(String::new(), |answer| paths(answer).to_string()));
        line(first.into_iter().chain(self.scores.iter().map(score)).chain(path))
    }

    /// A spreadsheet would run text that begins like a formula.
    fn text(&self, text: &str) -> String {
        let guard = if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { "'" } else { "" };
        if self.is_terminal {
            format!("{guard}{}", Escaped(text))
        } else {
            format!("{guard}{text}")
        }
    }
}

fn paths(answer: &Answer) -> Value {
    let steps = |route: &Route| match route.rows {
        Some(_) => json!(Vec::from_iter(route.cells())),
        None => json!(route.states()),
    };
    match (&answer.words, &answer.routes[..]) {
        (Some(words), _) => words
            .iter()
            .map(|word| json!(word.frames.as_ref().map(|frames| [frames.start, frames.end])))
            .collect(),
        (None, [only]) if only.name == "path" => steps(only),
        (None, routes) if answer.is_joint => routes.iter().map(steps).collect(),
        (None, routes) => routes.iter().map(|route| (&route.name[..], steps(route))).collect(),
    }
}

fn line(fields: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<u8> {
    let mut line = Vec::new();
    let mut writer = csv::WriterBuilder::new().buffer_capacity(256).from_writer(&mut line);
    writer.write_record(fields).expect("a vector grows");
    drop(writer);
    line
}
