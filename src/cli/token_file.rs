//! Reads `--token-file`, whose lines are `TOKEN`, `NAME TOKEN` or `NAME TOKEN WEIGHT`.

use std::collections::HashMap;
use std::path::Path;

use crate::server::Token;

/// At least one token. No error quotes the file.
pub(super) fn read(path: &Path) -> Result<Vec<Token>, String> {
    let bytes = std::fs::read(path)
        .map_err(|cause| format!("cannot read --token-file {path:?}: {cause}"))?;
    match parse(&String::from_utf8_lossy(&bytes)) {
        Ok(tokens) if tokens.is_empty() => Err(format!("--token-file {path:?} holds no token")),
        Ok(tokens) => Ok(tokens),
        Err((line, fault)) => Err(format!("line {line} of --token-file {path:?} {fault}")),
    }
}

fn parse(text: &str) -> Result<Vec<Token>, (usize, &'static str)> {
    let mut tokens = Vec::new();
    // For each secret its name, if it has one, and for each name whether it is a bare token's.
    let (mut names, mut are_bare) = (HashMap::new(), HashMap::new());
    for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
        let words: Vec<_> = line.split_whitespace().collect();
        let (token, name, secret) = match words[..] {
            [] | ["#"] => continue,
            _ if line.trim_start().starts_with('#')
                && line.trim_start().contains(char::is_whitespace) =>
            {
                continue;
            }
            _ if !words
                .iter()
                .flat_map(|word| word.bytes())
                .all(|byte| byte.is_ascii_graphic()) =>
            {
                return Err((number, "is not printable ASCII"));
            }
            [secret] => (Token::bare(tokens.len() + 1, secret), None, secret),
            // It is far more likely a bare token with a weight, and names are shown in metrics.
            [_, word] if matches!(word.parse(), Ok(1..=1000)) => {
                return Err((number, "has a weight but no name; write NAME TOKEN WEIGHT"));
            }
            [name, secret] => (Token::new(name, secret), Some(name), secret),
            [name, secret, weight] => match weight.parse() {
                Ok(weight @ 1..=1000) => {
                    (Token::new(name, secret).with_weight(weight), Some(name), secret)
                }
                _ => return Err((number, "has a third word that is not a weight of 1 to 1000")),
            },
            _ => return Err((number, "is not TOKEN, NAME TOKEN or NAME TOKEN WEIGHT")),
        };
        if *names.entry(secret).or_insert(name) != name {
            return Err((number, "gives an earlier line's token to another tenant"));
        }
        if *are_bare.entry(token.name.clone()).or_insert(name.is_none()) != name.is_none() {
            return Err((number, "makes a named token and a bare one share the name token-N"));
        }
        tokens.push(token);
    }
    Ok(tokens)
}
