//! Finds what separates the cells of a table.

use super::decimal::{is_grouped, parse_leniently};
use super::records::{HEAD_RECORDS, Record, Records, SPACES};
use crate::formats::file::options::{Decimal, Options};

/// A tie goes to the earlier one. Tabs come before spaces, since only they can show an empty cell.
const CANDIDATES: [u8; 5] = [b'\t', SPACES, b',', b';', b'|'];

const SAMPLE_FIELDS: usize = 16;

/// The separator that cuts the first records into the most numbers and the fewest other things.
pub(super) fn find(text: &[u8], options: &Options) -> u8 {
    let sample = |separator| Records::filled(text, separator).take(HEAD_RECORDS);
    let is_possible = |&separator: &u8| match separator {
        b'\t' => !options.judge,
        b',' if options.decimal == Some(Decimal::Comma) => text.contains(&b'"'),
        // Cutting "1 234<tab>5 678" at its spaces would give twice the columns.
        SPACES => options.judge || !sample(b'\t').any(|record| has_spaced_thousands(&record)),
        _ => true,
    };
    let candidates = CANDIDATES.into_iter().rev().filter(is_possible);
    candidates
        .max_by_key(|&separator| sample(separator).map(|record| score(&record)).sum::<usize>())
        .unwrap_or(SPACES)
}

/// Never below zero, so that a long title does not outvote a small table.
fn score(record: &Record) -> usize {
    let (mut cells, mut others) = (0_usize, 0);
    for field in record.fields().take(SAMPLE_FIELDS).filter(|field| !field.is_empty()) {
        match parse_leniently(field) {
            Some(_) => cells += 1,
            None => others += 1,
        }
    }
    (2 * cells).saturating_sub(others)
}

fn has_spaced_thousands(record: &Record) -> bool {
    let integer_is_grouped = |field: &[u8]| {
        field
            .split(|byte| b".,".contains(byte))
            .next()
            .is_some_and(|integer| is_grouped(integer, b' '))
    };
    record.fields().filter(|field| !field.is_empty()).nth(1).is_some()
        && record.fields().take(SAMPLE_FIELDS).any(integer_is_grouped)
}
