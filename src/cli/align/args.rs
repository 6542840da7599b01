//! The flags of `gridpath align`. The doc comments are the text of `--help`.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum, ValueHint};

use crate::transcript::{Separator, Timestamps};

#[derive(Args, Clone)]
pub(in crate::cli) struct AlignArgs {
    /// The model's tokens: a JSON object from token to column, or a JSON list
    #[arg(long, value_name = "FILE")]
    pub vocabulary: PathBuf,
    /// How long a frame lasts, such as 0.02
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    pub frame_seconds: f64,
    /// The text that is spoken [default: NAME.txt beside NAME.npy]
    #[arg(long, value_name = "FILE")]
    pub transcript: Option<PathBuf>,
    /// The blank's column, counted from 0, or from -1 at the end [default: that of <blank>, <blk>, <pad> or [PAD]]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    #[allow(rustdoc::invalid_html_tags, rustdoc::broken_intra_doc_links)]
    pub blank: Option<i32>,
    /// The column of the token between words [default: that of | or a space]
    #[arg(long, value_name = "N|none", value_parser = parse_separator)]
    pub separator: Option<Separator>,
    /// A phrase ends only with its line, and not with a sentence
    #[arg(long)]
    pub lines: bool,
    /// The cost of a frame of speech that the transcript lacks; inf allows none [default: 3]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    pub gap_penalty: Option<f64>,
    /// The cost, for each token, of a phrase that was never spoken; inf allows none [default: 2]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    pub skip_penalty: Option<f64>,
    /// Write subtitles, CTM or a TextGrid [default: a line for each word]
    #[arg(long, help_heading = "Output")]
    pub format: Option<TimedFormat>,
    /// Write a file for each job here, at its path below the folder given
    #[arg(long, help_heading = "Output", value_name = "DIR", requires = "format", conflicts_with = "output", value_hint = ValueHint::DirPath)]
    pub output_dir: Option<PathBuf>,
}

fn parse_separator(text: &str) -> Result<Separator, &'static str> {
    match text {
        "none" => Ok(Separator::None),
        _ => text.parse().map(Separator::Column).map_err(|_| "it must be a column, or none"),
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(in crate::cli) enum TimedFormat {
    Srt,
    Vtt,
    Ctm,
    Textgrid,
}

impl TimedFormat {
    pub fn ending(self) -> &'static str {
        match self {
            Self::Srt => "srt",
            Self::Vtt => "vtt",
            Self::Ctm => "ctm",
            Self::Textgrid => "TextGrid",
        }
    }

    pub fn write(self, timestamps: &Timestamps, recording: &Path) -> String {
        match self {
            Self::Srt => timestamps.srt(),
            Self::Vtt => timestamps.vtt(),
            Self::Ctm => timestamps.ctm(&recording.to_string_lossy()),
            Self::Textgrid => timestamps.textgrid(),
        }
    }
}
