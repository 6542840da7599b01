//! Spells words in a model's tokens.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use crate::{Error, Grid};

/// What models call their blank, in the order in which it is looked for.
const BLANKS: [&str; 4] = ["<blank>", "<blk>", "<pad>", "[PAD]"];
const SEPARATORS: [&str; 2] = ["|", " "];

/// The token that must come between the words of a phrase.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Separator {
    /// The token `|`, or else a space, if there is one.
    #[default]
    Auto,
    /// Nothing need come between words.
    None,
    /// The token in this column.
    Column(u32),
}

/// A model's tokens of one character, with its blank and its separator.
#[derive(Clone, Debug)]
pub struct Vocabulary {
    columns: HashMap<char, u32>,
    blank: u32,
    separator: Option<u32>,
    /// One past the highest column.
    size: usize,
}

impl Vocabulary {
    /// Takes each token with its column. Without a `blank`, that is the first there is of `<blank>`,
    /// `<blk>`, `<pad>` and `[PAD]`.
    pub fn new<'a>(
        tokens: impl IntoIterator<Item = (&'a str, u32)>,
        blank: Option<u32>,
        separator: Separator,
    ) -> Result<Self, Error> {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let column =
            |name: &&str| tokens.iter().find(|(token, _)| token == name).map(|found| found.1);
        let blank = blank.or_else(|| BLANKS.iter().find_map(column)).ok_or_else(|| {
            let cause = format!("must be given, since no token is {}", BLANKS.join(" or "));
            Error::invalid_option("blank", cause)
        })?;
        let separator = match separator {
            Separator::Auto => SEPARATORS.iter().filter_map(column).find(|&col| col != blank),
            Separator::None => None,
            Separator::Column(col) => Some(col),
        };
        let size = tokens.iter().map(|&(_, col)| col as usize + 1).max().unwrap_or(0);
        let mut columns = HashMap::new();
        for (token, col) in
            tokens.into_iter().filter(|&(_, col)| col != blank && Some(col) != separator)
        {
            let Some(character) = only(normalized(token)) else { continue };
            // Of two tokens that read alike, the one in the normal form is meant.
            if token.chars().eq([character]) || !columns.contains_key(&character) {
                columns.insert(character, col);
            }
        }
        Ok(Self { columns, blank, separator, size })
    }

    /// Refuses scores that look like vocabulary x frames, for which most phrases would be left out.
    pub fn check_shape(&self, scores: &Grid) -> Result<(), Error> {
        // The blank may have a column past the tokens.
        let fitting = self.size..=self.size + 1;
        if !fitting.contains(&scores.rows()) || scores.cols() <= *fitting.end() {
            return Ok(());
        }
        let cause = format!(
            "is {} x {}, with a row for each of the {} tokens; transpose it to frames x vocabulary, or list all its columns in the vocabulary",
            scores.rows(),
            scores.cols(),
            self.size
        );
        Err(Error::invalid_option("the grid", cause))
    }

    /// The blank's column.
    pub fn blank(&self) -> u32 {
        self.blank
    }

    /// The separator's column.
    pub fn separator(&self) -> Option<u32> {
        self.separator
    }

    /// The column of each character, or else that of its other case. A letter or digit that has
    /// none leaves the word unspelled, which is empty. Any other such character is passed over.
    pub fn spell(&self, word: &str) -> Vec<u32> {
        let mut spelling = Vec::new();
        for character in normalized(word) {
            let cases =
                [Some(character), only(character.to_lowercase()), only(character.to_uppercase())];
            match cases.iter().flatten().find_map(|case| self.columns.get(case)) {
                Some(&col) => spelling.push(col),
                None if character.is_alphanumeric() => return Vec::new(),
                None => {}
            }
        }
        spelling
    }
}

fn normalized(text: &str) -> impl Iterator<Item = char> {
    text.nfc().map(|character| if character == '’' { '\'' } else { character })
}

fn only(mut characters: impl Iterator<Item = char>) -> Option<char> {
    characters.next().filter(|_| characters.next().is_none())
}
