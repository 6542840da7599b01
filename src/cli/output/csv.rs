//! Results as the rows of a table.

use std::time::Duration;

use serde_json::{Value, json};

use crate::cli::answer::{Answer, Route};
use crate::cli::console::Escaped;
use crate::proto::JobResult;
use crate::proto::job_result::Outcome;

const FIRST_COLUMNS: [&str; 5] = ["index", "id", "status", "error", "compute_seconds"];

#[derive(Default)]
pub(in crate::cli) struct Table {
    pub scores: &'static [&'static str],
    pub has_path: bool,
    /// Then control characters are escaped. In a file they stay, so that ids still name their files.
    pub is_terminal: bool,
}

impl Table {
    pub fn header(&self) -> Vec<u8> {
        line(FIRST_COLUMNS.iter().chain(self.scores).chain(self.has_path.then_some(&"path")))
    }

    pub fn row(&self, result: &JobResult, answer: &Result<Answer, String>) -> Vec<u8> {
        let (status, error, scores) = match answer {
            Ok(answer) if answer.scores.is_empty() => ("no_path", "", &[][..]),
            Ok(answer) => ("solved", "", &answer.scores[..]),
            Err(message) => ("error", &message[..], &[][..]),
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
        let path = self.has_path.then(|| {
            let paths = answer.as_ref().ok().and_then(|answer| paths(result, &answer.routes));
            paths.map_or(String::new(), |paths| paths.to_string())
        });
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

fn paths(result: &JobResult, routes: &[Route]) -> Option<Value> {
    Some(match result.outcome.as_ref()? {
        Outcome::Booster(_) => json!(Vec::from_iter(routes.first()?.cells())),
        Outcome::Descent(_) => {
            routes.iter().map(|route| (&route.name[..], json!(route.cols))).collect()
        }
        Outcome::Harvest(_) | Outcome::Ridges(_) => {
            routes.iter().map(|route| json!(route.cols)).collect()
        }
        Outcome::Trellis(trellis) => json!(trellis.states),
        Outcome::NoPath(_) | Outcome::Error(_) => return None,
    })
}

fn line(fields: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<u8> {
    let mut line = Vec::new();
    let mut writer = csv::WriterBuilder::new().buffer_capacity(256).from_writer(&mut line);
    writer.write_record(fields).expect("a vector grows");
    drop(writer);
    line
}
