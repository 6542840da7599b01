//! Numbers with a decimal comma, or with marks between their thousands.

use crate::formats::file::{Decimal, Value, word};
use crate::formats::number::{self, MAX_NUMBER_BYTES};

impl Decimal {
    /// The mark before the fraction, and the one between thousands.
    fn marks(self) -> (u8, u8) {
        match self {
            Self::Point => (b'.', b','),
            Self::Comma => (b',', b'.'),
        }
    }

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
        let (fraction_mark, thousands_mark) = self.marks();
        let is_numeric = field.last().is_some_and(u8::is_ascii_digit)
            || field.first().is_some_and(u8::is_ascii_digit);
        if field.len() > MAX_NUMBER_BYTES || !is_numeric {
            return word::parse(field);
        }
        let (integer, fraction) =
            field.split_at(memchr::memchr(fraction_mark, field).unwrap_or(field.len()));
        let grouped = integer.contains(&thousands_mark);
        // `1,` is a number and a separator, not a number with an empty fraction.
        if fraction == b","
            || fraction.contains(&thousands_mark)
            || (grouped && !is_grouped(integer, thousands_mark))
        {
            return Err(match self {
                Self::Point => {
                    "is not a number with a decimal point; for decimal commas, pass --decimal comma"
                }
                Self::Comma => {
                    "is not a number with a decimal comma; for decimal points, pass --decimal point"
                }
            });
        }
        let digits = field.iter().filter(|&&byte| byte != thousands_mark);
        word::parse(
            &digits
                .map(|&byte| if byte == fraction_mark { b'.' } else { byte })
                .collect::<Vec<_>>(),
        )
    }
}

/// Whether `integer` is like `12,345,678`.
pub(super) fn is_grouped(integer: &[u8], mark: u8) -> bool {
    let mut groups = integer.strip_prefix(b"-").unwrap_or(integer).split(|&byte| byte == mark);
    let digits = |group: &[u8]| group.iter().all(u8::is_ascii_digit);
    integer.contains(&mark)
        && groups.next().is_some_and(|first| {
            matches!(first, [b'1'..=b'9', ..]) && first.len() <= 3 && digits(first)
        })
        && groups.all(|group| group.len() == 3 && digits(group))
}

/// Whether all of `line` could be one number with thousands, such as `12,250` or `1 234,5`.
pub(super) fn is_one_grouped_number(line: &[u8]) -> bool {
    let marks = [(b',', b'.'), (b'.', b','), (b' ', b'.'), (b' ', b',')];
    marks.into_iter().any(|(thousands_mark, fraction_mark)| {
        let mut parts = line.trim_ascii().splitn(2, |&byte| byte == fraction_mark);
        parts.next().is_some_and(|integer| is_grouped(integer, thousands_mark))
            && parts.all(|fraction| !fraction.is_empty() && fraction.iter().all(u8::is_ascii_digit))
    })
}

/// A field's value under either mark.
pub(super) fn parse_leniently(field: &[u8]) -> Option<Value> {
    Decimal::Point.parse(field).or_else(|_| Decimal::Comma.parse(field)).ok()
}

/// What a field says about its table's decimal mark.
pub(super) enum Evidence {
    None,
    Proves(Decimal),
    /// As `1,234` does.
    FitsBoth,
}

pub(super) fn evidence(field: &[u8]) -> Evidence {
    if memchr::memchr2(b'.', b',', field).is_none() {
        return Evidence::None;
    }
    match (Decimal::Point.parse(field), Decimal::Comma.parse(field)) {
        (Ok(_), Ok(_)) => Evidence::FitsBoth,
        (Ok(_), Err(_)) => Evidence::Proves(Decimal::Point),
        (Err(_), Ok(_)) => Evidence::Proves(Decimal::Comma),
        (Err(_), Err(_)) => Evidence::None,
    }
}
