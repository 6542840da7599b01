//! Reads a nested list, such as `[[1,2],[3,4]]`. Two levels need no recursion.

use super::rows::RowBuilder;
use super::scanner::{ReadWord, Scanner};
use crate::Error;
use crate::checkpoint::Meter;

/// What differs between the lists of programming languages.
#[derive(Clone, Copy)]
pub(super) struct Syntax {
    pub open: u8,
    pub close: u8,
    pub read_word: ReadWord,
}

/// Reads a list of rows, from its opening bracket to its closing one.
pub(super) fn read_rows(
    scanner: &mut Scanner,
    syntax: Syntax,
    rows: &mut RowBuilder,
    meter: &mut Meter,
) -> Result<(), Error> {
    read_items(scanner, syntax, meter, |scanner, meter| {
        if scanner.peek() != Some(syntax.open) {
            return Err(scanner
                .expected(&format!("a row that starts with \"{}\"", char::from(syntax.open))));
        }
        read_row(scanner, syntax, rows, meter)
    })
}

/// Reads a list of cells, from its opening bracket to its closing one.
pub(super) fn read_row(
    scanner: &mut Scanner,
    syntax: Syntax,
    rows: &mut RowBuilder,
    meter: &mut Meter,
) -> Result<(), Error> {
    let start = scanner.place();
    let mut separators = Separators::default();
    let mut previous_end = None;
    read_items(scanner, syntax, meter, |scanner, meter| {
        if scanner.peek() == Some(syntax.open) {
            return Err(scanner
                .place()
                .error("this list is nested too deeply; a grid has two levels"));
        }
        if let Some(comma) = previous_end {
            separators.record(comma, scanner)?;
        }
        let value = scanner.value(syntax.read_word, meter)?;
        scanner.skip_space(meter)?;
        previous_end = Some(scanner.peek() == Some(b','));
        rows.push(value, meter)
    })?;
    rows.end_row(start)
}

#[inline(always)]
fn read_items(
    scanner: &mut Scanner,
    syntax: Syntax,
    meter: &mut Meter,
    mut read_item: impl FnMut(&mut Scanner, &mut Meter) -> Result<(), Error>,
) -> Result<(), Error> {
    scanner.advance(1);
    loop {
        scanner.skip_space(meter)?;
        if scanner.take(syntax.close) {
            return Ok(());
        }
        if scanner.peek().is_none() {
            return Err(scanner.expected(&format!("\"{}\"", char::from(syntax.close))));
        }
        read_item(scanner, meter)?;
        scanner.skip_space(meter)?;
        scanner.take(b',');
    }
}

/// Refuses cells parted now by commas and now by spaces alone: `1,5 2,5` may be two numbers or four.
#[derive(Default)]
pub(super) struct Separators {
    commas: Option<bool>,
}

impl Separators {
    /// Notes whether a comma came before the cell at `scanner`.
    #[inline(always)]
    pub fn record(&mut self, comma: bool, scanner: &Scanner) -> Result<(), Error> {
        if *self.commas.get_or_insert(comma) == comma {
            return Ok(());
        }
        Err(scanner
            .place()
            .error("some cells are separated by commas and others by spaces; use one or the other"))
    }
}
