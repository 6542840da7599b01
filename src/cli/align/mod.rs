//! `gridpath align`: its flags, and the job that a grid makes with its transcript.

mod args;

use std::path::Path;

use serde_json::Value;

pub(super) use self::args::{AlignArgs, TimedFormat};
use super::failure::by_flags;
use super::input::{read_text, transcript_beside};
use crate::Grid;
use crate::proto::job::Problem;
use crate::proto::{self, Phrase};
use crate::transcript::{Transcript, Vocabulary};

pub(super) struct Aligner {
    args: AlignArgs,
    tokens: Vec<(String, u32)>,
    /// That of `--transcript`.
    shared: Option<Transcript>,
}

impl Aligner {
    pub fn new(args: AlignArgs) -> Result<Self, String> {
        Transcript::check_frame_seconds(args.frame_seconds).map_err(by_flags)?;
        let path = &args.vocabulary;
        let tokens =
            read_vocabulary(path).map_err(|cause| format!("{}: {cause}", path.display()))?;
        let shared = args.transcript.as_deref().map(|path| read_transcript(path, args.lines));
        let aligner = Self { tokens, shared: shared.transpose()?, args };
        let vocabulary = aligner.vocabulary(0)?;
        aligner.message(&vocabulary, &Transcript::new("")).validate().map_err(by_flags)?;
        Ok(aligner)
    }

    /// A blank that counts from the end is found among `cols` columns, so that it spells nothing.
    fn vocabulary(&self, cols: u32) -> Result<Vocabulary, String> {
        let tokens = self.tokens.iter().map(|(token, col)| (&token[..], *col));
        let blank = self.args.blank.map(|blank| {
            let from_end = cols.checked_add_signed(blank).filter(|_| blank < 0);
            from_end.unwrap_or(blank.cast_unsigned())
        });
        Vocabulary::new(tokens, blank, self.args.separator.unwrap_or_default()).map_err(by_flags)
    }

    fn message(&self, vocabulary: &Vocabulary, transcript: &Transcript) -> Problem {
        let phrases = transcript.spell(|word| vocabulary.spell(word));
        Problem::Alignment(proto::Alignment {
            phrases: phrases.into_iter().map(Phrase::from).collect(),
            blank: vocabulary.blank(),
            separator: vocabulary.separator(),
            gap_penalty: self.args.gap_penalty,
            skip_penalty: self.args.skip_penalty,
        })
    }

    pub fn problem(
        &self,
        grid: &Grid,
        file: Option<&Path>,
    ) -> Result<(Problem, Option<Transcript>), String> {
        let transcript = match (&self.shared, file) {
            (Some(shared), _) => shared.clone(),
            (None, Some(file)) => read_transcript(&transcript_beside(file), self.args.lines)?,
            (None, None) => return Err("no transcript lies beside it; pass --transcript".into()),
        };
        let vocabulary = self.vocabulary(grid.cols() as u32)?;
        vocabulary.check_shape(grid).map_err(|error| error.to_string())?;
        let message = self.message(&vocabulary, &transcript);
        Ok((message.resolve(grid.cols()).map_err(by_flags)?, Some(transcript)))
    }
}

fn read_transcript(path: &Path, by_lines: bool) -> Result<Transcript, String> {
    let refuse = |cause: &str| format!("cannot read the transcript {}: {cause}", path.display());
    let text = read_text(path).map_err(|error| refuse(&error.to_string()))?;
    // In any other encoding, letters would be lost or misspelled.
    let is_damaged = |line: &str| line.contains([char::REPLACEMENT_CHARACTER, '\0']);
    if let Some(line) = text.lines().position(is_damaged) {
        let line = line + 1;
        return Err(refuse(&format!("line {line} is not UTF-8, or has U+FFFD for a lost letter")));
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
