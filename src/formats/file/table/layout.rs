//! Decides which lines and columns of a table are its cells.
//!
//! From the top, a table may have titles, then a header or its size, and then its rows. From the
//! left, it may have empty columns, then labels or an index, and then its cells.

use std::ops::Range;

use super::records::{Record, SPACES, head, records};
use crate::Error;
use crate::formats::file::decimal::{is_cell, is_number};
use crate::formats::file::options::Options;
use crate::formats::file::size::Size;
use crate::formats::file::word;
use crate::formats::scanner::{Place, quote};

pub(super) struct Layout<'a> {
    pub header: Option<Record<'a>>,
    /// Whether the line above the rows may name all the columns but the first.
    pub lacks_corner: bool,
    /// Whether `--header` would drop the first row.
    pub may_lack_header: bool,
    pub size: Option<Size>,
    /// The first rows, of which there is at least one.
    pub rows: Vec<Record<'a>>,
    /// Whether the first is unlike the later ones, as a header with numbers in it is.
    pub is_first_row_odd: bool,
    /// The empty columns on the left.
    pub margin: usize,
    /// Whether the column after those is dropped for holding words.
    pub has_labels: bool,
    /// The columns of cells, of which `--columns` may leave some out.
    pub cells: Range<usize>,
}

/// One of the first records, and the kinds of its fields. A wall is neither a number nor a word.
struct Sample<'a> {
    record: Record<'a>,
    /// The first field after the margin, where a label or an index would stand.
    front: &'a [u8],
    width: usize,
    numbers: usize,
    /// Those after the front.
    words: usize,
}

impl<'a> Sample<'a> {
    fn new(record: Record<'a>, margin: usize, options: &Options) -> Self {
        let front = record.fields().nth(margin).unwrap_or_default();
        let mut line = Self { record, front, width: 0, numbers: 0, words: 0 };
        for (column, field) in record.fields().enumerate() {
            if !field.is_empty() && options.has_column(column) {
                line.width = column + 1;
                line.numbers += usize::from(is_number(field));
                line.words += usize::from(column > margin && !is_cell(field));
            }
        }
        line
    }

    /// Whether it has a field for each of `row`, as a header does.
    fn spans(&self, row: &Sample) -> bool {
        (row.width..=row.record.fields().count()).contains(&self.width)
    }

    /// Whether it is all cells, but for a front of the kind that `row` has.
    fn is_row(&self, row: &Sample) -> bool {
        let kind = |line: &Sample| (is_cell(line.front), line.front.is_empty());
        let has_fit_front = kind(self).0 || (kind(self) == kind(row) && self.spans(row));
        self.words == 0 && self.width > 0 && has_fit_front
    }

    /// Whether it may be a row like `row` with a fault in it, and so must not be dropped unasked.
    fn may_be_row(&self, row: &Sample) -> bool {
        let is_name = |field| word::has_letter(field) && !is_cell(field);
        let is_wordless = !self.record.fields().any(is_name);
        if !self.spans(row) {
            let has_title = is_name(self.front) && (self.words > 0 || !is_name(row.front));
            (is_wordless && self.record.text.iter().any(u8::is_ascii_digit))
                || self.numbers > self.words + usize::from(has_title)
        } else if self.front.is_empty() {
            // Beside an empty corner, dates are names too, and so are pandas' 0, 1, 2.
            let mut names = self.record.fields().skip_while(|name| name.is_empty()).zip(0..);
            self.numbers > 0 && !names.all(|(name, at)| name == at.to_string().as_bytes())
        } else {
            let is_misspelled = self.width == 1 && word::starts_like_number(self.front);
            self.numbers > 0 || is_wordless || is_misspelled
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
    head.retain(|record| !record.is_rule());
    let indent = |record: &Record| record.fields().take_while(|field| field.is_empty()).count();
    let margin = head.iter().filter(|record| record.width() > 1).map(indent).min().unwrap_or(0);
    let mut lines: Vec<_> = head.iter().map(|&line| Sample::new(line, margin, options)).collect();
    if let Some(at) = head.array_windows().position(starts_with_pandas_names) {
        lines[at] = Sample { front: b"", width: lines[at + 1].width, ..lines[at] };
    }
    let cause = "expected rows of numbers; if they start further down, pass --skip-rows";
    let no_rows = || Place { line: 1, column: 0 }.error(cause);
    let row = lines.iter().rfind(|line| line.numbers > 0).or(lines.last());
    let row = row.filter(|row| row.numbers > 0 || row.may_be_row(row)).ok_or_else(no_rows)?;

    // No row stands above the names. Below them, the rows start with the first line that may be one.
    let sure = lines.iter().position(|line| line.is_row(row)).unwrap_or(lines.len());
    let is_names = |line: &Sample| line.spans(row) && !line.may_be_row(row);
    let names = lines[..sure].iter().position(is_names).filter(|_| options.header != Some(false));
    let is_units = |line: &Sample| is_names(line) && (line.words > 0 || row.width == margin + 1);
    let below = names.map_or(0, |at| lines[..sure].iter().rposition(is_units).unwrap_or(at) + 1);
    let may_start = |line: &Sample| match options.judge && options.header != Some(false) {
        true => Size::parse(0, line.record.fields()).is_some(),
        false => line.spans(row) || line.may_be_row(row) || (names.is_some() && line.numbers > 0),
    };
    let mut start = (below..sure).find(|&at| may_start(&lines[at])).unwrap_or(sure);
    let first = lines.get(start).ok_or_else(no_rows)?.record;

    let lacks_corner = |at: usize| at > 0 && lines[at - 1].record.lacks_corner(row.width);
    let mut header = names.map(|at| &lines[at]);
    let is_told = options.header.unwrap_or(is_markdown) && names.is_none() && !lacks_corner(start);
    let size = find_size(&lines[start..], is_told, options)?;
    if is_told && size.is_none() {
        refuse_names_above(text, first)?;
        header = Some(&lines[start]).filter(|line| line.width + 1 >= row.width);
    }
    start += usize::from(is_told || size.is_some());
    let (above, rows @ [first, ..]) = lines.split_at(start) else { return Err(no_rows()) };
    for (at, line @ Sample { record: Record { line: number, text, .. }, .. }) in (1..).zip(above) {
        let what = match size {
            Some(_) if at == start && options.judge => continue,
            Some(_) if at == start => "size",
            _ if line.spans(row) => "header",
            _ => "title",
        };
        notes.push(format!("line {number}: dropped the {what} {}", quote(text.trim_ascii())));
    }

    // A separator at the end of the first row is an empty cell if another line has something there.
    let widths = rows.iter().chain(header).filter(|line| line.spans(first)).map(|line| line.width);
    let width = widths.fold(first.width, usize::max);
    let unnamed = header.filter(|_| options.index != Some(false));
    let unnamed = unnamed.map_or(0, |names| count_unnamed(names, margin));
    let is_labelled = row.words == 0 && row.width > margin + 1 && word::is_label(row.front);
    let is_numbered = rows.iter().any(|line| line.words == 0 && is_number(line.front));
    let has_labels = is_labelled && !is_numbered && lines.len() > 1 && options.columns.is_none();
    let index = unnamed.max(usize::from(options.index.unwrap_or(has_labels)));
    let cells = match (&options.columns, size.and_then(|size| size.cols)) {
        (Some(columns), _) => columns.span(width),
        (None, None) => margin + index..width,
        (None, Some(cols)) => margin + index..cols.saturating_add(margin + index),
    };
    if index > 0 && options.columns.is_none() {
        notes.push(format!("dropped the index, which is left of column {}", cells.start));
    }
    let is_widest = !above.iter().any(|line| line.spans(first));
    Ok(Layout {
        header: header.map(|line| line.record),
        lacks_corner: lacks_corner(start),
        may_lack_header: is_widest && size.is_none() && options.header.is_none(),
        size,
        rows: rows.iter().map(|line| line.record).collect(),
        is_first_row_odd: start < sure || (is_numbered && !is_cell(first.front)),
        margin,
        has_labels: has_labels && unnamed == 0 && options.index.is_none(),
        cells,
    })
}

/// Between spaces, pandas writes the empty name of its index as one more space.
fn starts_with_pandas_names([names, zero, one]: &[Record; 3]) -> bool {
    let is_indexed = zero.text.starts_with(b"0 ") && one.text.starts_with(b"1 ");
    is_indexed && names.text.starts_with(b" ") && names.width() + 1 == zero.width()
}

/// pandas leaves its index without a name, and calls it `Unnamed: 0` after another trip.
fn count_unnamed(header: &Sample, margin: usize) -> usize {
    let names = [header.front].into_iter().chain(header.record.fields().skip(margin + 1));
    let unnamed = names.take_while(|name| name.is_empty() || name.starts_with(b"Unnamed: "));
    unnamed.take(header.width.saturating_sub(margin + 1)).count()
}

/// `--header` would drop `first`, but may mean names in a comment, or names with spaces in them.
fn refuse_names_above(text: &[u8], first: Record) -> Result<(), Error> {
    let may_be_names = |above: &Record| match above.comment {
        [_, text @ ..] if above.is_blank() => Record { text, ..*above }.width() == first.width(),
        _ => above.width() > 1 && above.width() + 1 >= first.width(),
    };
    let above = records(text, first.separator).take_while(|row| row.line < first.line).last();
    let Some(above) = above.filter(may_be_names) else { return Ok(()) };
    let flags = format!("--skip-rows {} or --skip-rows {}", above.line, first.line);
    Err(above.error(0, format!("--header may mean this line or the next; instead, pass {flags}")))
}

/// The first of `lines` is the size if `--judge` says so, or if it is not as wide as the next.
fn find_size(lines: &[Sample], is_told: bool, options: &Options) -> Result<Option<Size>, Error> {
    let first = lines[0].record;
    let size = Size::parse(first.line, first.fields()).filter(|_| options.header != Some(false));
    if options.judge && options.header != Some(false) {
        let cause = "expected the size, \"N M\" or \"N\"; pass --skip-rows to it, or --no-header";
        return size.ok_or_else(|| first.error(0, cause))?.check_limit().map(|()| size);
    }
    let Some((size, Sample { record: next, .. })) = size.zip(lines.get(1)) else { return Ok(None) };
    let is_size = if first.fields().count() == next.fields().count() {
        // `--header` must not hide a size that is wrong. But `1 2` numbers two columns.
        is_told && size.rows > 1 && size.cols == Some(2) && first.separator <= SPACES
    } else {
        let fits = size.cols.is_none_or(|cols| cols == next.width());
        // With `--columns`, a row may be longer than the first by a remark.
        let has_remark = options.columns.is_some() && next.fields().any(word::is_label);
        is_told || (fits && next.width() != first.width() && !has_remark)
    };
    Ok(is_size.then_some(size))
}
