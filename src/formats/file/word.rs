//! The words that other programs write for a cell.

use crate::formats::number::{self, MAX_NUMBER_BYTES, Value};

/// Beside `x`, `nan` and the infinities. NumPy prints a masked cell as `--`.
const WALLS: [&[u8]; 7] = [b"null", b"na", b"n/a", b"#n/a", b"<na>", b"none", b"--"];

const MINUS_SIGN: &[u8] = "\u{2212}".as_bytes();

/// Reads a number, a wall or a truth value. The error completes a sentence about `word`.
pub(super) fn parse(word: &[u8]) -> Result<Value, &'static str> {
    number::parse(word).or_else(|fault| {
        let is = |name: &[u8]| word.eq_ignore_ascii_case(name);
        match word.strip_prefix(MINUS_SIGN) {
            Some(magnitude) if word.len() <= MAX_NUMBER_BYTES => {
                number::parse(&[b"-", magnitude].concat())
            }
            _ if WALLS.into_iter().any(is) => Ok(Value::Wall),
            _ if is(b"true") || is(b"false") => Ok(Value::Whole(is(b"true").into())),
            _ if is(b"...") => Err(
                "stands for cells that were left out in printing; use numpy.save or numpy.savetxt",
            ),
            _ => Err(fault),
        }
    })
}
