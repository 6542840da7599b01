//! Reads `--token-file`, whose lines are `TOKEN`, `NAME TOKEN` or `NAME TOKEN WEIGHT`.

use std::fs::File;
use std::io;
use std::path::Path;

use crate::formats::file::{self, Limit};
use crate::server::Token;

const LARGEST_FILE: Limit = Limit { bytes: 4 << 20, what: "for a token or TLS file" };

/// The tokens of a file's lines, and what is wrong with the first bad line. No error quotes the file.
pub(super) fn parse(bytes: &[u8], path: &Path) -> (Vec<Token>, Result<(), String>) {
    let text = String::from_utf8_lossy(bytes);
    let mut tokens = Vec::new();
    let mut lines = Vec::new();
    let mut faults = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        let words = line.split_whitespace().take_while(|word| !word.starts_with('#'));
        tokens.push(match words.collect::<Vec<_>>()[..] {
            [] => continue,
            [secret] => secret.into(),
            [name, secret] => Token::new(name, secret),
            [name, secret, weight] => {
                Token::new(name, secret).with_weight(weight.parse().unwrap_or(0))
            }
            _ => {
                faults.push((number, "is not TOKEN, NAME TOKEN or NAME TOKEN WEIGHT"));
                continue;
            }
        });
        lines.push(number);
    }
    faults.extend(Token::sift(&tokens).1.into_iter().map(|(index, fault)| (lines[index], fault)));
    let verdict = match faults.into_iter().min() {
        Some((line, fault)) => Err(format!("line {line} of --token-file {path:?} {fault}")),
        None if tokens.is_empty() => Err(format!("--token-file {path:?} holds no token")),
        None => Ok(()),
    };
    (tokens, verdict)
}

/// Reads a token or TLS file. It stops at a size that none has, since `path` may be endless.
pub(super) fn read_secret(path: &Path) -> io::Result<Vec<u8>> {
    LARGEST_FILE.read_all(file::decode(File::open(path)?))
}
