//! Decides which lines and columns of a table are its cells.
//!
//! From the top, a table may have titles, then a header or its size, and then its rows. From the
//! left, it may have empty columns, then labels or an index, and then its cells.

use std::ops::Range;

use super::records::{Record, SPACES, head, records};
use crate::Error;
use crate::formats::file::decimal::{is_number, parse_leniently};
use crate::formats::file::options::Options;
use crate::formats::file::size::Size;
use crate::formats::file::word;
use crate::formats::scanner::{Place, quote};

pub(super) struct Layout<'a> {
    /// The last line above the rows.
    pub above: Option<Record<'a>>,
    pub has_header: bool,
    pub size: Option<Size>,
    pub first_row: Record<'a>,
    /// The empty columns on the left.
    pub margin: usize,
    /// Whether the column after those is dropped for holding words.
    pub has_labels: bool,
    /// The columns of cells, of which `--columns` may leave some out.
    pub cells: Range<usize>,
}

/// One of the first records, and the kinds of its fields. A wall is neither a number nor a word.
struct Line<'a> {
    record: Record<'a>,
    /// The first field after the margin, where a label or an index would stand.
    front: &'a [u8],
    width: usize,
    numbers: usize,
    words: usize,
}

impl<'a> Line<'a> {
    fn new(record: Record<'a>, margin: usize, options: &Options) -> Self {
        let front = record.fields().nth(margin).unwrap_or_default();
        let mut line = Self { record, front, width: 0, numbers: 0, words: 0 };
        for (column, field) in record.fields().enumerate() {
            if !field.is_empty() && options.has_column(column) {
                line.width = column + 1;
                let value = parse_leniently(field);
                line.numbers += usize::from(value.is_some_and(|value| value.to_f64().is_finite()));
                line.words += usize::from(value.is_none());
            }
        }
        line
    }

    /// Whether it has a field for each of `row`, as a header does.
    fn spans(&self, row: &Line) -> bool {
        (row.width..=row.record.fields().count()).contains(&self.width)
    }

    /// Whether it may be a row like `row` with a fault in it, and so must not be dropped unasked.
    fn may_be_row(&self, row: &Line) -> bool {
        let is_name = |field| word::has_letter(field) && parse_leniently(field).is_none();
        let is_wordless = !self.record.fields().any(is_name);
        if !self.spans(row) {
            let has_digit = self.record.text.iter().any(u8::is_ascii_digit);
            (is_wordless && has_digit)
                || (self.numbers > self.words && (self.width > row.width || !is_name(self.front)))
        } else if self.front.is_empty() {
            // Beside an empty corner, dates are names too, and so are pandas' 0, 1, 2.
            let mut names = self.record.fields().skip_while(|name| name.is_empty()).zip(0..);
            self.numbers > 0 && !names.all(|(name, at)| name == at.to_string().as_bytes())
        } else {
            self.numbers > 0
                || is_wordless
                || (self.width == 1 && word::starts_like_number(self.front))
        }
    }
}

pub(super) fn find<'a>(
    text: &'a [u8],
    separator: u8,
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Layout<'a>, Error> {
    let mut head: Vec<_> = head(text, separator).collect();
    // Markdown has a rule under its header, whatever that holds.
    let is_markdown = separator == b'|' && head.get(1).is_some_and(Record::is_rule);
    let is_told = options.header.unwrap_or(is_markdown);
    head.retain(|record| !record.is_rule());
    let empty_fields =
        |record: &Record| record.fields().take_while(|field| field.is_empty()).count();
    let margin =
        head.iter().filter(|record| record.width() > 1).map(empty_fields).min().unwrap_or(0);
    let mut lines: Vec<_> = head.iter().map(|&record| Line::new(record, margin, options)).collect();
    // Between spaces, pandas writes the empty name of its index as one more space.
    for at in 1..lines.len() {
        let (names, row) = (lines[at - 1].record, lines[at].record);
        if separator == SPACES
            && names.text.starts_with(b" ")
            && row.text.starts_with(b"0 ")
            && names.width() + 1 == row.width()
            && lines.get(at + 1).is_some_and(|next| next.front == b"1")
        {
            lines[at - 1].front = b"";
            lines[at - 1].width = lines[at].width;
        }
    }
    let no_rows = || {
        Place { line: 1, column: 0 }
            .error("expected rows of numbers; if they start further down, pass --skip-rows")
    };
    let last = lines.iter().rfind(|line| line.numbers > 0 || line.words == 0);
    let last =
        last.or_else(|| lines.iter().find(|line| line.may_be_row(line))).ok_or_else(no_rows)?;

    let is_labelled =
        |line: &Line| line.words == 1 && line.width > margin + 1 && word::is_label(line.front);
    let has_labels = lines.len() > 1
        && options.columns.is_none()
        && options.index != Some(false)
        && is_labelled(last)
        && !lines.iter().any(|line| line.words == 0 && is_number(line.front));
    let is_row = |line: &Line| match has_labels {
        true => {
            line.words == usize::from(is_labelled(line))
                && line.spans(last)
                && !line.front.is_empty()
        }
        // `--columns` may hide the corner by which a header is known.
        false => {
            line.words == 0
                && line.width > 0
                && (parse_leniently(line.front).is_some() || !is_number(last.front))
        }
    };
    // Where every line has a fault, reading the first that is like the last will name it.
    let start = lines
        .iter()
        .position(|line| is_row(line) || (!line.front.is_empty() && line.record.size().is_some()));
    let start = start
        .or_else(|| lines.iter().position(|line| line.numbers > 0 && line.spans(last)))
        .unwrap_or(0);
    let row = lines
        .get(start + 1)
        .filter(|_| lines[start].record.size().is_some())
        .unwrap_or(&lines[start]);
    let mut start = count_titles(&lines[..start], row, is_told, options)?;
    let mut header = lines[..start].iter().find(|line| line.spans(row));

    let may_be_header = |line: &Line| line.may_be_row(row) || line.record.lacks_corner(row.width);
    let size = find_size(&lines[start..], is_told && header.is_none(), options)?;
    if size.is_some() {
        start += 1;
    } else if is_told && header.is_none() && !lines[..start].iter().any(may_be_header) {
        refuse_names_above(text, lines[start].record)?;
        header = Some(&lines[start]);
        start += 1;
    }
    let (above, rows @ [first, ..]) = lines.split_at(start) else { return Err(no_rows()) };
    for (at, line @ Line { record, .. }) in (1..).zip(above) {
        let what = match size {
            Some(_) if at == start && options.judge => continue,
            Some(_) if at == start => "size",
            _ if line.spans(first) => "header",
            _ => "title",
        };
        notes.push(format!("line {}: dropped the {what} {}", record.line, record.quoted()));
    }

    // A separator at the end of the first row is an empty cell if another line has something there.
    let widths = rows.iter().chain(header).filter(|line| line.spans(first)).map(|line| line.width);
    let width = widths.fold(first.width, usize::max);
    // pandas leaves its index without a name, and calls it `Unnamed: 0` after another trip.
    let names = header.iter().flat_map(|line| {
        [line.front]
            .into_iter()
            .chain(line.record.fields().skip(margin + 1))
            .take(line.width.saturating_sub(margin + 1))
    });
    let unnamed =
        names.take_while(|name| name.is_empty() || name.starts_with(b"Unnamed: ")).count();
    let index = match options.index {
        Some(false) => 0,
        told => unnamed.max(usize::from(told.is_some() || has_labels)),
    };
    let cells = match (&options.columns, size.and_then(|size| size.cols)) {
        (Some(columns), _) => columns.span(width),
        (None, None) => margin + index..width,
        (None, Some(cols)) => margin + index..cols.saturating_add(margin + index),
    };
    if index > 0 && options.columns.is_none() {
        notes.push(format!("dropped the index, which is left of column {}", cells.start));
    }
    Ok(Layout {
        above: above.last().map(|line| line.record),
        has_header: header.is_some(),
        size,
        first_row: first.record,
        margin,
        has_labels: has_labels && unnamed == 0 && options.index.is_none(),
        cells,
    })
}

/// How many of `lines`, which are not all cells, are titles and names. The others are faulty rows.
fn count_titles(
    lines: &[Line],
    row: &Line,
    is_told: bool,
    options: &Options,
) -> Result<usize, Error> {
    if options.header == Some(false) {
        return Ok(lines
            .iter()
            .take_while(|line| !line.spans(row) && !line.may_be_row(row))
            .count());
    }
    // No row stands above the names, or above a size.
    let below_names = lines
        .iter()
        .rposition(|line| line.spans(row) && !line.may_be_row(row))
        .map_or(0, |at| at + 1);
    match (below_names..lines.len()).find(|&at| lines[at].may_be_row(row)) {
        Some(_) if is_told || options.judge => Ok(lines.len()),
        Some(at) if below_names > 0 || (at > 0 && lines[at - 1].spans(&lines[at])) => Ok(at),
        Some(at) => {
            let record = lines[at].record;
            let mut fields = record.fields().enumerate().take(lines[at].width);
            let (column, field) =
                fields.find(|(_, field)| parse_leniently(field).is_none()).unwrap_or_default();
            let fault = word::parse(field).err().unwrap_or_default();
            Err(record.error(
                column,
                format!("{} {fault}; if this line is a header, pass --header", quote(field)),
            ))
        }
        None => Ok(lines.len()),
    }
}

/// `--header` would drop `first`, but may mean names in a comment, or names with spaces in them.
fn refuse_names_above(text: &[u8], first: Record) -> Result<(), Error> {
    let above = records(text, first.separator, 1).take_while(|record| record.line < first.line);
    let may_be_names = |above: &Record| match above.comment {
        [_, names @ ..] if above.is_blank() => {
            Record { text: names, ..*above }.width() == first.width()
        }
        _ => above.width() > first.width(),
    };
    let Some(above) = above.last().filter(may_be_names) else { return Ok(()) };
    let flags = format!("--skip-rows {} or --skip-rows {}", above.line, first.line);
    Err(above
        .error(0, format!("--header may mean this line or the next; in its place, pass {flags}")))
}

/// The first of `lines` is the size if `--judge` says so, or if it is not as wide as the next.
fn find_size(lines: &[Line], is_told: bool, options: &Options) -> Result<Option<Size>, Error> {
    let first = lines[0].record;
    match (first.size(), lines.get(1).map(|next| next.record)) {
        _ if options.header == Some(false) => Ok(None),
        (Some(size), _) if options.judge => size.check_limit().map(|()| Some(size)),
        (None, _) if options.judge => {
            let found = first.quoted();
            let advice = "if there is none, pass --no-header";
            Err(first.error(
                0,
                format!("expected the size, \"N M\" or \"N\", but found {found}; {advice}"),
            ))
        }
        (Some(size), Some(next)) if first.fields().count() != next.fields().count() => {
            let fits =
                size.cols.unwrap_or(next.width()) == next.width() && next.width() != first.width();
            // With `--columns`, a row may be longer than the first by a remark.
            let has_word = options.columns.is_some() && next.fields().any(word::is_label);
            Ok((is_told || (fits && !has_word)).then_some(size))
        }
        // `--header` must not hide a size that is wrong. But `1 2` numbers two columns.
        (Some(size @ Size { rows: 2.., cols: Some(2), .. }), _)
            if is_told && first.separator <= SPACES =>
        {
            Ok(Some(size))
        }
        _ => Ok(None),
    }
}
