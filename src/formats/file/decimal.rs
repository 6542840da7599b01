//! Numbers with a decimal comma, or with marks between their thousands.

use super::options::Decimal;
use super::word;
use crate::formats::number::{self, MAX_NUMBER_BYTES, Value};

/// These stand between thousands: the usual one, the narrow one, and that of Latin-1.
const NO_BREAK_SPACES: [&[u8]; 3] = ["\u{a0}".as_bytes(), "\u{202f}".as_bytes(), b"\xa0"];

/// A field's value under either mark.
pub(super) fn parse_leniently(field: &[u8]) -> Option<Value> {
    Decimal::Point.parse(field).or_else(|_| Decimal::Comma.parse(field)).ok()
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

    fn parse_respelled(self, field: &[u8]) -> Result<Value, &'static str> {
        if field.len() > MAX_NUMBER_BYTES || !field.iter().any(u8::is_ascii_digit) {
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
        let mut spelled = field.to_vec();
        for space in NO_BREAK_SPACES.into_iter().filter(|_| !field.is_ascii()) {
            while let Some(at) = spelled.windows(space.len()).position(|bytes| bytes == space) {
                spelled.splice(at..at + space.len(), [thousands_mark]);
            }
        }
        let point = spelled.iter().position(|&byte| byte == fraction_mark);
        let (integer, fraction) = spelled.split_at(point.unwrap_or(spelled.len()));
        // `1,` is a number and a separator, not a number with an empty fraction.
        if fraction == b","
            || fraction.contains(&thousands_mark)
            || (integer.contains(&thousands_mark) && !is_grouped(integer, thousands_mark))
        {
            return Err(fault);
        }
        spelled.retain(|&byte| byte != thousands_mark);
        spelled.iter_mut().filter(|byte| **byte == b',').for_each(|mark| *mark = b'.');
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
