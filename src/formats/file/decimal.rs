//! Numbers with a decimal comma, or with marks between their thousands.

use super::options::Decimal;
use super::word;
use crate::formats::number::{self, MAX_NUMBER_BYTES, Value};

/// These stand between thousands in French, among others.
const NO_BREAK_SPACES: [char; 2] = ['\u{a0}', '\u{202f}'];

/// A field's value under either mark.
pub(super) fn parse_leniently(field: &[u8]) -> Option<Value> {
    Decimal::Point.parse(field).or_else(|_| Decimal::Comma.parse(field)).ok()
}

/// Whether a field is a number or a wall, under either mark.
pub(super) fn is_cell(field: &[u8]) -> bool {
    parse_leniently(field).is_some()
}

/// Whether a field is a number under either mark, and not a wall or a word.
pub(super) fn is_number(field: &[u8]) -> bool {
    parse_leniently(field).is_some_and(|value| value.to_f64().is_finite())
}

impl Decimal {
    /// Reads a field. The error completes a sentence about it.
    #[inline(always)]
    pub(super) fn parse(self, field: &[u8]) -> Result<Value, &'static str> {
        match number::leading_integer(field) {
            Some((whole, len)) if len == field.len() => Ok(Value::Whole(whole)),
            _ if self == Self::Point => word::parse(field).or_else(|_| self.parse_respelled(field)),
            _ => self.parse_respelled(field),
        }
    }

    /// Takes a bare number and the separator after it off `rest`, which is `None` after the last.
    #[inline(always)]
    pub(super) fn take_number(self, rest: &mut Option<&[u8]>, separator: u8) -> Option<Value> {
        let mut text = (*rest)?;
        while let [b' ', after @ ..] = text {
            text = after;
        }
        let ends_at = |len| text.get(len).is_none_or(|&next: &u8| next == separator);
        let (value, len) = match number::leading_integer(text) {
            Some((whole, len)) if ends_at(len) => (Value::Whole(whole), len),
            _ if self == Self::Comma => return None,
            _ => number::leading_real(text).filter(|&(_, len)| ends_at(len))?,
        };
        *rest = text.get(len + 1..);
        Some(value)
    }

    fn parse_respelled(self, field: &[u8]) -> Result<Value, &'static str> {
        let is_numeric =
            field.last().is_some_and(u8::is_ascii_digit) || word::starts_like_number(field);
        if field.len() > MAX_NUMBER_BYTES || !is_numeric {
            return word::parse(field);
        }
        let (fraction_mark, thousands_mark, fault) = match self {
            Self::Point => (
                b'.',
                b',',
                "is not a number with a decimal point; for decimal commas, pass --decimal comma",
            ),
            Self::Comma => (
                b',',
                b'.',
                "is not a number with a decimal comma; for decimal points, pass --decimal point",
            ),
        };
        if !field.is_ascii() {
            // Latin-1 has each character's number for its byte.
            let latin_1 = |_| field.iter().copied().map(char::from).collect();
            let text: String = str::from_utf8(field).map_or_else(latin_1, String::from);
            let marked = text.replace(NO_BREAK_SPACES, &char::from(thousands_mark).to_string());
            return if marked.is_ascii() {
                self.parse_respelled(marked.as_bytes())
            } else {
                word::parse(field)
            };
        }
        let point = field.iter().position(|&byte| byte == fraction_mark).unwrap_or(field.len());
        let (integer, fraction) = field.split_at(point);
        let has_mark = |part: &[u8]| part.contains(&thousands_mark);
        // `1,` is a number and a separator, not a number with an empty fraction.
        if fraction == b","
            || has_mark(fraction)
            || (has_mark(integer) && !is_grouped(integer, thousands_mark))
        {
            return Err(fault);
        }
        let mut spelled = Vec::with_capacity(field.len());
        let kept = field.iter().filter(|&&byte| byte != thousands_mark);
        spelled.extend(kept.map(|&byte| if byte == fraction_mark { b'.' } else { byte }));
        word::parse(&spelled)
    }
}

/// Whether `number` is like `12,345,678` up to any fraction, with `mark` between its thousands.
pub(super) fn is_grouped(number: &[u8], mark: u8) -> bool {
    let unsigned = number.strip_prefix(b"-").unwrap_or(number);
    let len = unsigned.iter().take_while(|&&byte| byte.is_ascii_digit() || byte == mark).count();
    let mut groups = unsigned[..len].split(|&byte| byte == mark);
    matches!(unsigned[len..], [] | [b'.' | b',', ..])
        && groups.next().is_some_and(|first| {
            matches!(first, [b'1'..=b'9', ..]) && first.len() <= 3 && first.len() < len
        })
        && groups.all(|group| group.len() == 3)
}
