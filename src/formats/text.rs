//! The text form of a grid, as `Grid.text` carries it. Nothing here is guessed.

use super::cells::Walls;
use super::list::{self, Separators, Syntax};
use super::number::{self, Value};
use super::rows::RowBuilder;
use super::scanner::Scanner;
use crate::checkpoint::{Meter, unwatched};
use crate::{Error, Grid};

const SYNTAX: Syntax = Syntax { open: b'[', close: b']', read_word: number::parse };

impl Grid<'static> {
    /// Reads a nested list such as `[[1,2],[3,4]]`, or one row per line with spaces or commas
    /// between the numbers. There is no header. A wall is `x`, `nan` or `inf`.
    ///
    /// If all the numbers are whole, totals are exact.
    ///
    /// ```
    /// let grid = gridpath::Grid::parse("1 2 x\n4 5 6")?;
    /// assert_eq!((grid.rows(), grid.cols()), (2, 3));
    /// # Ok::<(), gridpath::Error>(())
    /// ```
    pub fn parse(text: &str) -> Result<Self, Error> {
        parse(text.as_bytes(), None, &mut Meter::new(&mut unwatched))
    }
}

/// [`Grid::parse`] for bytes that may be invalid UTF-8. Cells equal to `wall` become walls.
///
/// The meter goes on counting the bytes of the grid.
pub(crate) fn parse(
    text: &[u8],
    wall: Option<f64>,
    meter: &mut Meter,
) -> Result<Grid<'static>, Error> {
    let walls = Walls { value: wall.map(Value::from_f64), keeps_nan: true };
    let mut rows = RowBuilder::new(text, walls, meter)?;
    let mut scanner = Scanner::new(text);
    scanner.skip_space(meter)?;
    if scanner.peek() == Some(SYNTAX.open) {
        list::read_rows(&mut scanner, SYNTAX, &mut rows, meter)?;
        scanner.skip_space(meter)?;
        if !scanner.rest().is_empty() {
            return Err(scanner.expected("nothing after the list"));
        }
    } else {
        read_lines(&mut scanner, &mut rows, meter)?;
    }
    rows.finish(meter)
}

fn read_lines(
    scanner: &mut Scanner,
    rows: &mut RowBuilder,
    meter: &mut Meter,
) -> Result<(), Error> {
    let mut separators = Separators::default();
    while scanner.peek().is_some() {
        let start = scanner.place();
        loop {
            rows.push(scanner.value(SYNTAX.read_word, meter)?, meter)?;
            scanner.skip_blanks(meter)?;
            if matches!(scanner.peek(), None | Some(b'\r' | b'\n')) {
                break;
            }
            let comma = scanner.take(b',');
            scanner.skip_blanks(meter)?;
            separators.record(comma, scanner)?;
        }
        rows.end_row(start)?;
        scanner.skip_space(meter)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests;
