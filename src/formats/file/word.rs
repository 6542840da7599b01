//! The words that other programs write for a cell.

use crate::formats::number::{self, MAX_NUMBER_BYTES, Value};

/// Beside `x`, `nan` and the infinities. NumPy prints a masked cell as `--`.
const WALLS: [&[u8]; 7] = [b"null", b"na", b"n/a", b"#n/a", b"<na>", b"none", b"--"];

const MINUS_SIGN: &[u8] = "\u{2212}".as_bytes();

/// The fault of `5.00-10.00`, where a minus sign has filled the space between columns of fixed width.
const RUN_TOGETHER: &str =
    "is not a number, and may be several that have run together; put a space between them";

/// Reads a number, a wall or a truth value. The error completes a sentence about `word`.
pub(super) fn parse(word: &[u8]) -> Result<Value, &'static str> {
    number::parse(word).or_else(|fault| {
        let is = |name: &[u8]| word.eq_ignore_ascii_case(name);
        match word.strip_prefix(MINUS_SIGN) {
            Some(magnitude) if word.len() <= MAX_NUMBER_BYTES => {
                number::parse(&[b"-", magnitude].concat())
            }
            _ if word.is_empty() => Err("is an empty cell; write a number, or x or nan for a wall"),
            _ if WALLS.into_iter().any(is) => Ok(Value::Wall),
            _ if let Some(value) = as_windows_prints(word) => Ok(value),
            _ if is(b"true") || is(b"false") => Ok(Value::Whole(is(b"true").into())),
            _ if is(b"...") => Err(
                "stands for cells that were left out in printing; use numpy.save or numpy.savetxt",
            ),
            _ if word.len() > MAX_NUMBER_BYTES || !starts_like_number(word) => Err(fault),
            _ if is_run_together(word) => Err(RUN_TOGETHER),
            _ => with_fortran_exponent(word).ok_or(fault),
        }
    })
}

/// Windows' C libraries print `-nan(ind)`, and older ones `1.#QNAN` and `1.#INF`. Those round the
/// letters as if they were digits, which gives such words as `-1.#J`.
fn as_windows_prints(word: &[u8]) -> Option<Value> {
    let sign = if word.starts_with(b"-") { -1.0 } else { 1.0 };
    match word.strip_prefix(b"-").or(word.strip_prefix(b"+")).unwrap_or(word) {
        [b'1', b'.', b'#', b'I', b'N', b'F', rest @ ..]
            if rest.iter().all(|byte| b"0e+".contains(byte)) =>
        {
            Some(Value::Infinite(sign * f64::INFINITY))
        }
        [b'1', b'.', b'#', kind @ ..]
            if !kind.is_empty()
                && kind.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'+') =>
        {
            Some(Value::Nan)
        }
        b"nan(ind)" | b"nan(snan)" | b"NAN(IND)" | b"NAN(SNAN)" => Some(Value::Nan),
        _ => None,
    }
}

/// Reads `0.5D+01`. Fortran writes the point or the sign, which tells it from a name such as `2d6`.
fn with_fortran_exponent(word: &[u8]) -> Option<Value> {
    let at = memchr::memchr2(b'D', b'd', word)?;
    let is_marked = word[1..].iter().any(|byte| b".+-".contains(byte)) || word[0] == b'.';
    number::parse(&[&word[..at], b"e", &word[at + 1..]].concat()).ok().filter(|_| is_marked)
}

pub(super) fn starts_like_number(word: &[u8]) -> bool {
    let word = word.strip_prefix(MINUS_SIGN).unwrap_or(word);
    matches!(word, [b'0'..=b'9', ..] | [b'+' | b'-' | b'.', b'0'..=b'9' | b'.', ..])
}

/// Whether it can name a row: it is no cell, and not several that have run together.
pub(super) fn is_label(word: &[u8]) -> bool {
    !word.is_empty() && parse(word).is_err() && !is_run_together(word)
}

/// Whether it is several words, as `Lot 4` is.
pub(super) fn is_phrase(field: &[u8]) -> bool {
    field.contains(&b' ') && has_letter(field)
}

fn is_run_together(word: &[u8]) -> bool {
    word.iter().all(|byte| b"0123456789.+-eEdD".contains(byte))
        && word.contains(&b'.')
        && word.windows(2).any(|pair| matches!(pair, [b'0'..=b'9' | b'.', b'-']))
}

/// Whether it has a letter of any script, other than an exponent's.
pub(super) fn has_letter(word: &[u8]) -> bool {
    let is_exponent = |at: usize| {
        let around = word.get(at.wrapping_sub(1)..at + 2);
        matches!(
            around,
            Some([b'0'..=b'9' | b'.', b'e' | b'E' | b'd' | b'D', b'0'..=b'9' | b'+' | b'-'])
        )
    };
    // Bytes that are not UTF-8 are letters of a legacy encoding.
    str::from_utf8(word).map_or(true, |word| {
        word.char_indices().any(|(at, character)| character.is_alphabetic() && !is_exponent(at))
    })
}
