//! Numbers with a decimal comma, or with marks between their thousands.

use super::records::Record;
use crate::Error;
use crate::formats::file::options::{Decimal, Options};
use crate::formats::file::word;
use crate::formats::number::{self, MAX_NUMBER_BYTES, Value};
use crate::formats::scanner::{Place, quote};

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
pub(in crate::formats::file) fn parse_leniently(field: &[u8]) -> Option<Value> {
    Decimal::Point.parse(field).or_else(|_| Decimal::Comma.parse(field)).ok()
}

/// Where semicolons separate, a point may well stand between thousands.
fn has_doubtful_mark(text: &[u8], separator: u8) -> bool {
    text.contains(&b',') || (separator == b';' && text.contains(&b'.'))
}

/// The decimal mark, if it is known without a look at the fields.
pub(super) fn settled(text: &[u8], separator: u8, options: &Options) -> Option<Decimal> {
    let is_point =
        || !has_doubtful_mark(text, separator) || (separator == b',' && !text.contains(&b'"'));
    options.decimal.or_else(|| is_point().then_some(Decimal::Point))
}

/// The first number that only one mark fits decides.
pub(super) fn find<'a>(
    rows: impl Iterator<Item = Record<'a>>,
    separator: u8,
    index_fields: usize,
    notes: &mut Vec<String>,
) -> Result<Decimal, Error> {
    let mut doubt = None;
    for row in rows {
        let cells = row.fields().zip(1..).skip(index_fields);
        for (field, column) in cells.filter(|(cell, _)| memchr::memchr2(b'.', b',', cell).is_some())
        {
            match (Decimal::Point.parse(field), Decimal::Comma.parse(field)) {
                (Ok(_), Err(_)) => return Ok(Decimal::Point),
                (Err(_), Ok(_)) => {
                    let (line, field) = (row.line, quote(field));
                    notes.push(format!("line {line}: read {field} with a decimal comma"));
                    return Ok(Decimal::Comma);
                }
                (Ok(_), Ok(_)) if doubt.is_none() && has_doubtful_mark(field, separator) => {
                    doubt = Some(Place { line: row.line, column }.error(format!(
                        "{} may have a fraction or thousands; pass --decimal point or --decimal comma",
                        quote(field)
                    )));
                }
                _ => {}
            }
        }
    }
    doubt.map_or(Ok(Decimal::Point), Err)
}
