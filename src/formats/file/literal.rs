//! Reads a nested list as source code has it, or as NumPy prints it.

use super::lines::line_len;
use super::unread::Context;
use super::{matlab, word};
use crate::checkpoint::Meter;
use crate::formats::list::{self, Syntax};
use crate::formats::number::Value;
use crate::formats::rows::RowBuilder;
use crate::formats::scanner::Scanner;
use crate::{Error, Grid};

/// The most code before a list, in bytes.
const MAX_PREFIX: usize = 200;

/// A list, found but not yet read.
pub(super) struct Literal<'a> {
    /// At the opening bracket.
    scanner: Scanner<'a>,
    syntax: Syntax,
    nested: bool,
    /// Whether the list is the argument of a call, such as `array(`.
    in_call: bool,
}

/// Looks for a list after such code as `grid =`, `int g[2][2] =`, `new int[][]` or `np.array(`.
pub(super) fn find<'a>(text: &'a [u8], meter: &mut Meter) -> Result<Option<Literal<'a>>, Error> {
    let mut scanner = Scanner::new(text);
    skip_comments(&mut scanner, meter)?;
    // An equals sign after the list has begun belongs to a keyword argument or a comment.
    if let code @ [b'A'..=b'Z' | b'a'..=b'z' | b'_', ..] = prefix(&scanner)
        && let Some(at) = memchr::memchr3(b'=', b'(', b'{', code).filter(|&at| code[at] == b'=')
    {
        scanner.advance(at + 1);
        scanner.skip_space(meter)?;
    }
    let code = prefix(&scanner);
    let name_len =
        code.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"._".contains(byte)).count();
    let in_call = code.get(name_len) == Some(&b'(');
    if in_call {
        scanner.advance(name_len + 1);
    } else if code.starts_with(b"new ") || code.starts_with(b"[][]") {
        scanner.advance(code.iter().take_while(|&&byte| byte != b'{').count());
    }
    scanner.skip_space(meter)?;

    let (open, close) = match scanner.peek() {
        Some(b'[') => (b'[', b']'),
        Some(b'{') => (b'{', b'}'),
        _ => return Ok(None),
    };
    let mut inside = scanner.clone();
    inside.advance(1);
    inside.skip_space(meter)?;
    let nested = inside.peek() == Some(open);
    // A table's title or header may start with a bracket too, as in "[m/s]".
    let is_list = nested
        || matches!(inside.word(), b"" | b"...")
        || inside.rest().starts_with(b"% ")
        || word::parse(inside.word()).is_ok();
    let syntax = Syntax { open, close, read_word };
    Ok(is_list.then_some(Literal { scanner, syntax, nested, in_call }))
}

impl Literal<'_> {
    /// A list that is not nested is one row, unless it is MATLAB's.
    pub fn read(self, context: &mut Context) -> Result<Grid<'static>, Error> {
        let Self { mut scanner, syntax, nested, in_call } = self;
        let meter = &mut context.meter;
        let mut rows = RowBuilder::new(scanner.rest(), context.options.walls(), meter)?;
        let outcome = if nested {
            list::read_rows(&mut scanner, syntax, &mut rows, meter)
        } else if matlab::is_matrix(&scanner)? {
            matlab::read(&mut scanner, &mut rows, meter)
        } else {
            list::read_row(&mut scanner, syntax, &mut rows, meter)
        };
        if let Err(error) = outcome {
            // Rows that NumPy left out deserve the same message as cells that it left out.
            if scanner.word() == b"..." {
                scanner.value(word::parse, meter)?;
            }
            return Err(error);
        }
        if in_call {
            skip_keyword_arguments(&mut scanner, meter)?;
        }
        scanner.skip_space(meter)?;
        scanner.take(b';');
        skip_comments(&mut scanner, meter)?;
        if !scanner.rest().is_empty() {
            return Err(scanner.expected("nothing after the list"));
        }
        rows.finish(meter)
    }
}

/// JSON has to quote NaN, and some programs quote every cell.
fn read_word(word: &[u8]) -> Result<Value, &'static str> {
    match word {
        [b'"', quoted @ .., b'"'] | [b'\'', quoted @ .., b'\''] => word::parse(quoted),
        _ => word::parse(word),
    }
}

/// The start of the current line.
fn prefix<'a>(scanner: &Scanner<'a>) -> &'a [u8] {
    let rest = scanner.rest();
    &rest[..line_len(&rest[..rest.len().min(MAX_PREFIX)])]
}

/// A Markdown fence, which often comes along with a pasted list, counts as a comment.
fn skip_comments(scanner: &mut Scanner, meter: &mut Meter) -> Result<(), Error> {
    scanner.skip_space(meter)?;
    while let [b'#' | b'%', ..] | [b'/', b'/', ..] | [b'`', b'`', b'`', ..] = scanner.rest() {
        scanner.advance(line_len(scanner.rest()));
        scanner.skip_space(meter)?;
    }
    Ok(())
}

/// Passes `, shape=(2, 2), dtype=uint8)`, but not a second list, such as a mask.
fn skip_keyword_arguments(scanner: &mut Scanner, meter: &mut Meter) -> Result<(), Error> {
    let mut depth = 1_usize;
    while depth > 0 {
        scanner.skip_space(meter)?;
        match scanner.peek() {
            None | Some(b'[' | b'{') => return Err(scanner.expected("\")\"")),
            Some(b'(') => depth += 1,
            Some(b')') => depth -= 1,
            Some(_) => {}
        }
        scanner.advance(1);
    }
    Ok(())
}
