//! Checks a transcript, and lays it out as a chain of states.

use crate::Error;
use crate::checkpoint::Meter;
use crate::grid::MAX_CELLS;
use crate::solve::ctc::Chain;

#[derive(Clone, Copy)]
pub(super) struct Transcript<'a> {
    pub phrases: &'a [Vec<Vec<u32>>],
    pub blank: u32,
    pub separator: Option<u32>,
    pub skip_penalty: f64,
}

/// The tokens that a word counts as. An unspelled word is one.
pub(super) fn token_count(word: &[u32]) -> usize {
    word.len().max(1)
}

impl Transcript<'_> {
    /// Checks it against a vocabulary of `cols` tokens.
    pub fn check(self, cols: usize, meter: &mut Meter) -> Result<(), Error> {
        for (option, col) in [("blank", Some(self.blank)), ("separator", self.separator)] {
            if let Some(col) = col.filter(|&col| col as usize >= cols) {
                return Err(Error::Column { option, col, cols });
            }
        }
        if self.separator == Some(self.blank) {
            let cause = format!("is {}, but that is the blank", self.blank);
            return Err(Error::invalid_option("separator", cause));
        }
        for (phrase, words) in self.phrases.iter().enumerate() {
            if words.is_empty() {
                let field = format!("phrases[{phrase}].words");
                return Err(Error::invalid_option(
                    field,
                    "is empty, but it needs at least one word",
                ));
            }
            for (word, tokens) in words.iter().enumerate() {
                for (index, &token) in tokens.iter().enumerate() {
                    if let Some(fault) = self.fault(token, cols) {
                        let field = format!("phrases[{phrase}].words[{word}].tokens[{index}]");
                        return Err(Error::invalid_option(
                            field,
                            format!("is {token}, but {fault}"),
                        ));
                    }
                    meter.tick(2)?;
                }
                meter.tick(5)?;
            }
        }
        Ok(())
    }

    fn fault(self, token: u32, cols: usize) -> Option<String> {
        if token == self.blank {
            Some("that is the blank".into())
        } else if Some(token) == self.separator {
            Some("that is the separator, which belongs to no word".into())
        } else if token as usize >= cols {
            Some(format!("the grid's columns are 0 to {}", cols - 1))
        } else {
            None
        }
    }

    /// What leaving a phrase out costs.
    pub fn skip_cost(self, words: &[Vec<u32>]) -> f64 {
        self.skip_penalty * words.iter().map(|word| token_count(word)).sum::<usize>() as f64
    }

    /// The tokens of a phrase in the chain, separators included.
    pub fn chained_tokens(self, words: &[Vec<u32>]) -> usize {
        let separators = if self.separator.is_some() { words.len() - 1 } else { 0 };
        separators + words.iter().map(|word| token_count(word)).sum::<usize>()
    }

    pub fn chain(self, cols: usize, meter: &mut Meter) -> Result<Chain, Error> {
        let mut tokens = 0;
        for words in self.phrases {
            tokens += self.chained_tokens(words);
            meter.tick(5 + words.len())?;
        }
        if tokens > MAX_CELLS {
            let cause = format!("have {tokens} tokens, but the limit is {MAX_CELLS}");
            return Err(Error::invalid_option("phrases", cause));
        }
        let mut chain = Chain::new(cols, self.blank, tokens, self.phrases.len(), meter)?;
        for words in self.phrases {
            // A blank must come between equal tokens. An unspelled token is `None`.
            let mut previous = None;
            for (index, word) in words.iter().enumerate() {
                let separator = self.separator.filter(|_| index > 0).map(Some);
                let own = (0..token_count(word)).map(|at| word.get(at).copied());
                for token in separator.into_iter().chain(own) {
                    chain.push_token(token, token != previous);
                    previous = token;
                    meter.tick(10)?;
                }
            }
            chain.end_phrase(self.skip_cost(words));
        }
        Ok(chain)
    }
}
