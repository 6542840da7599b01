//! `gridpath align`: its flags, and the job that a grid makes with its transcript.

mod args;

use std::path::Path;

use serde_json::Value;

pub(super) use self::args::{AlignArgs, TimedFormat};
use super::input::{read_text, transcript_beside};
use super::rules::{Rules, by_flags};
use crate::Grid;
use crate::proto::job::Problem;
use crate::proto::{self, Phrase};
use crate::transcript::{Transcript, Vocabulary};

pub(super) struct Aligner {
    args: AlignArgs,
    vocabulary: Vocabulary,
    /// That of `--transcript`.
    shared: Option<Transcript>,
}

impl Aligner {
    pub fn new(args: &AlignArgs) -> Result<Self, String> {
        let path = &args.vocabulary;
        let tokens =
            read_vocabulary(path).map_err(|cause| format!("{}: {cause}", path.display()))?;
        let tokens = tokens.iter().map(|(token, col)| (&token[..], *col));
        let blank = args.blank.map(i32::cast_unsigned);
        let vocabulary = Vocabulary::new(tokens, blank, args.separator.unwrap_or_default());
        let shared = args.transcript.as_deref().map(|path| read_transcript(path, args.lines));
        let aligner = Self {
            args: args.clone(),
            vocabulary: vocabulary.map_err(by_flags)?,
            shared: shared.transpose()?,
        };
        aligner.message(Vec::new()).validate().map_err(by_flags)?;
        Ok(aligner)
    }

    fn message(&self, phrases: Vec<Vec<Vec<u32>>>) -> Problem {
        Problem::Alignment(proto::Alignment {
            phrases: phrases.into_iter().map(Phrase::from).collect(),
            blank: self.vocabulary.blank(),
            separator: self.vocabulary.separator(),
            gap_penalty: self.args.gap_penalty,
            skip_penalty: self.args.skip_penalty,
        })
    }
}

impl Rules for Aligner {
    fn problem(
        &self,
        grid: &Grid,
        file: Option<&Path>,
    ) -> Result<(Problem, Option<Transcript>), String> {
        let transcript = match (&self.shared, file) {
            (Some(shared), _) => shared.clone(),
            (None, Some(file)) => read_transcript(&transcript_beside(file), self.args.lines)?,
            (None, None) => return Err("no transcript lies beside it; pass --transcript".into()),
        };
        let message = self.message(transcript.spell(|word| self.vocabulary.spell(word)));
        Ok((message.resolve(grid.cols()).map_err(by_flags)?, Some(transcript)))
    }

    fn takes_log_probs(&self) -> bool {
        true
    }
}

fn read_transcript(path: &Path, by_lines: bool) -> Result<Transcript, String> {
    let refuse = |cause: &str| format!("cannot read the transcript {}: {cause}", path.display());
    let text = read_text(path).map_err(|error| refuse(&error.to_string()))?;
    // In any other encoding, letters would be lost or misspelled.
    if text.contains([char::REPLACEMENT_CHARACTER, '\0']) {
        return Err(refuse("it is not UTF-8; save it as that"));
    }
    Ok(if by_lines { Transcript::by_lines(&text) } else { Transcript::new(&text) })
}

fn read_vocabulary(path: &Path) -> Result<Vec<(String, u32)>, String> {
    const FORM: &str =
        "a vocabulary is a JSON object from token to column, or a JSON list of tokens";
    let text = read_text(path).map_err(|error| error.to_string())?;
    let tokens: Option<Vec<_>> = match serde_json::from_str(&text) {
        Ok(Value::Object(tokens)) => {
            let entry = |(token, col): (_, Value)| Some((token, col.as_u64()?.try_into().ok()?));
            tokens.into_iter().map(entry).collect()
        }
        Ok(Value::Array(tokens)) => {
            tokens.iter().zip(0..).map(|(token, col)| Some((token.as_str()?.into(), col))).collect()
        }
        Ok(_) => None,
        Err(error) => return Err(format!("{error}; {FORM}")),
    };
    tokens.ok_or_else(|| FORM.into())
}
