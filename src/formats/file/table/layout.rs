//! Decides which lines of a table are its cells.
//!
//! From the top, a table may have titles, then names for its columns or its size, and then its rows.

use super::decimal::is_one_grouped_number;
use super::index::{self, Index};
use super::records::{HEAD_RECORDS, Record, Records, SPACES};
use super::rules;
use super::size::Size;
use super::survey::Survey;
use crate::Error;
use crate::formats::file::options::Options;
use crate::formats::scanner::Place;
use crate::grid::count_cells;

pub(super) struct Layout<'a> {
    /// The text up to the end of the last row.
    pub text: &'a [u8],
    /// The line of the first row of cells.
    pub first_line: usize,
    /// The fields of a row, its index included.
    pub width: usize,
    pub index: Index,
    pub size: Option<Size>,
}

pub(super) fn find<'a>(
    text: &'a [u8],
    separator: u8,
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Layout<'a>, Error> {
    let mut head: Vec<_> =
        Records::filled(text, separator).take(HEAD_RECORDS).map(Survey::new).collect();
    let rules::Ruled { text, underlined, has_spanning_rule } =
        rules::remove(&mut head, text, notes);
    if head.is_empty() {
        return Err(
            Place { line: 1, column: 1 }.error("expected rows of numbers, but the file has none")
        );
    }
    let comment = Records::new(text, separator)
        .take_while(Record::is_empty)
        .filter_map(|record| record.comment())
        .last()
        .map(Survey::new);
    // Names such as `%sand %clay` look like a comment.
    let may_be_names = |line: &Survey| line.record.text().starts_with(b"%") && line.spans(&head[0]);
    let mut guesser = Guesser {
        text,
        separator,
        options,
        notes,
        head: &head,
        has_labels: options.index.is_none() && index::has_labels(&head),
        underlined,
        start: 0,
        header: None,
        size: None,
        may_have_passed_header: has_spanning_rule || comment.as_ref().is_some_and(may_be_names),
    };
    match options.header {
        Some(false) => guesser.skip_words()?,
        _ if options.judge => guesser.demand_size()?,
        _ => {
            guesser.skip_words()?;
            guesser.skip_numbers()?;
        }
    }
    let Guesser { start, header, size, .. } = guesser;

    let (above, rows) = head.split_at(start);
    let Some(first) = rows.first() else {
        let what = if size.is_some() { "size" } else { "header" };
        return Err(head[start - 1].error(format!("no rows of numbers follow the {what}")));
    };
    // A separator at the end of the first row is an empty cell if another line has something there.
    let widths = rows.iter().chain(header).map(|survey| survey.width);
    let width = widths.filter(|&width| width <= first.padded_width).fold(first.width, usize::max);
    let index = match options.index {
        Some(true) => Index::declared(header, first),
        None if size.is_none() => index::guess(above, header, comment.as_ref(), rows, notes)?,
        _ => Index::None,
    };
    notes.extend(index.note());
    if header.is_some() && first.record.fields().all(|field| matches!(field, b"--" | b"")) {
        notes.push(first.read_as("a row of walls; if it only underlines the names, remove it"));
    }
    let is_width_stated = header.is_some() || size.is_some();
    if width > 1
        && !is_width_stated
        && rows.iter().all(|row| is_one_grouped_number(row.record.text()))
    {
        notes.push(first.read_as(&format!(
            "{width} cells; if each line is one number, remove the marks between its thousands"
        )));
    }
    let width = size.and_then(|size| size.cols).map_or(width, |cols| cols + index.fields());
    Ok(Layout { text, first_line: first.record.line, width, index, size })
}

/// Passes the lines above the rows, one at a time.
struct Guesser<'a, 'n> {
    text: &'a [u8],
    separator: u8,
    options: &'a Options,
    notes: &'n mut Vec<String>,
    head: &'a [Survey<'a>],
    has_labels: bool,
    /// The line of numbers that has a rule below it.
    underlined: Option<usize>,
    /// The records of `head` that are known not to be cells.
    start: usize,
    header: Option<&'a Survey<'a>>,
    size: Option<Size>,
    /// Whether a dropped line could be the one that `--header` means. A title of one field is not.
    may_have_passed_header: bool,
}

impl Guesser<'_, '_> {
    fn skip(&mut self, what: &str) {
        self.notes.push(self.head[self.start].dropped(what));
        self.start += 1;
    }

    fn skip_header(&mut self) {
        self.header = self.header.or(Some(&self.head[self.start]));
        self.skip("header");
    }

    fn demand_size(&mut self) -> Result<(), Error> {
        while let [title, _, ..] = &self.head[self.start..]
            && title.starts_with_word
            && title.words >= title.numbers
            && !title.is_numbers_and_signs()
        {
            self.skip("title");
        }
        let first = &self.head[self.start];
        let size = first.size().ok_or_else(|| {
            let found = first.record.quoted();
            first.error(format!("expected the size, \"N M\" or \"N\", but found {found}; if there is none, pass --no-header"))
        })?;
        count_cells(size.rows, size.cols.unwrap_or(1))
            .map_err(|error| first.error(error.to_string()))?;
        self.size = Some(size);
        self.start += 1;
        Ok(())
    }

    /// Passes the titles and names: the lines with words that come before the first line without.
    fn skip_words(&mut self) -> Result<(), Error> {
        let has_index = self.has_labels || self.options.index == Some(true);
        // Among commas, the size `2 3` is one word.
        let is_data = |line: &Survey| {
            line.words == 0 || line.size().is_some() || (has_index && line.is_labelled_row())
        };
        let Some(end) = self.head.iter().position(is_data) else {
            // Reading the likeliest row of cells will show what is wrong with it.
            if self.options.header != Some(false) {
                let (first, found) = (&self.head[0], self.head[0].record.quoted());
                self.start =
                    self.head.iter().position(|line| line.may_be_faulty_row(line)).ok_or_else(
                        || first.error(format!("expected rows of numbers, but found {found}")),
                    )?;
            }
            return Ok(());
        };
        let data = &self.head[end];
        for line in &self.head[..end] {
            let (spans, may_be_row) = (line.spans(data), line.may_be_faulty_row(data));
            match self.options.header {
                Some(false) if spans || may_be_row => break,
                None if may_be_row && !self.is_markdown_header(line) => {
                    return Err(line.fault("if this line is a header, pass --header"));
                }
                _ if spans => self.skip_header(),
                _ => self.skip("title"),
            }
            self.may_have_passed_header |= spans || may_be_row || line.width > 1;
        }
        Ok(())
    }

    fn is_markdown_header(&self, line: &Survey) -> bool {
        self.underlined == Some(line.record.line) && line.record.is_piped()
    }

    /// Passes a line that could be a row, but names the columns or is the size.
    fn skip_numbers(&mut self) -> Result<(), Error> {
        let is_told = self.options.header == Some(true);
        let (first, next) = match &self.head[self.start..] {
            [first, next, ..] if first.could_be_row() || first.size().is_some() => (first, next),
            [_] if is_told && self.start == 0 => {
                self.skip_header();
                return Ok(());
            }
            _ => return Ok(()),
        };
        let is_underlined = self.underlined == Some(first.record.line);
        if self.header.is_some() && first.width == next.width && !is_underlined {
            return Ok(());
        }
        let has_corner = first.first_field().is_empty() && !next.first_field().is_empty();
        let is_header = (has_corner && (first.counts_columns(1) || self.has_labels))
            || (first.has_space_for_corner(next) && first.counts_columns(0))
            || self.is_markdown_header(first);
        let doubt = if has_corner {
            Some("starts with an empty cell, as a header over an index column does")
        } else if is_underlined || (self.has_labels && first.is_labelled_row()) {
            Some("may name the columns or be the first row")
        } else if self.separator != SPACES && first.counts_columns(0) {
            Some("may number the columns, as pandas does, or be the first row")
        } else if first.width == 1
            && next.numbers == 1
            && first.first_field().eq_ignore_ascii_case(b"x")
        {
            Some("may name the column or be a wall")
        } else {
            None
        };
        if is_header || (is_told && doubt.is_some()) {
            self.skip_header();
        } else if let Some(doubt) = doubt {
            let flags = "pass --header to drop it, or --no-header to keep it";
            return Err(first.error(format!("{} {doubt}; {flags}", first.record.quoted())));
        } else if let Some(size) = self.find_size(first, next)? {
            self.size = Some(size);
            self.skip("size");
        } else {
            self.settle_plain_row(first);
        }
        Ok(())
    }

    /// `first` has nothing but cells, so only `--header` drops it.
    fn settle_plain_row(&mut self, first: &Survey) {
        let is_told = self.options.header == Some(true);
        // Only with spaces does "0 1" get here. Too many grids start so to refuse them all.
        let counts_columns = self.header.is_none() && first.counts_columns(0);
        if is_told && (counts_columns || !self.may_have_passed_header) {
            self.skip_header();
        } else if counts_columns {
            let how = "a row, but it may number the columns, as pandas does; --header drops it";
            self.notes.push(first.read_as(how));
        } else if is_told && self.header.is_none() {
            let how = "a row, since --header was taken to mean the line above";
            self.notes.push(first.read_as(how));
        }
    }

    fn find_size(&self, first: &Survey, next: &Survey) -> Result<Option<Size>, Error> {
        let Some(size) = first.size() else { return Ok(None) };
        let is_told = self.options.header == Some(true);
        let fits_width = size.cols.is_none_or(|cols| cols == next.width);
        if first.width != next.width {
            // `--header` must not hide a wrong size, but names may span all but the index.
            return Ok((fits_width || (is_told && first.width + 1 != next.width)).then_some(size));
        }
        let rows = Records::filled(self.text, self.separator).filter(|row| row.line > size.line);
        // Contests have no commas, so "2,2" over two rows of two is a row.
        if fits_width && is_told && self.separator == SPACES && self.start == 0 && size.rows > 1 {
            Ok(Some(size))
        } else if !fits_width || !self.separator.is_ascii_whitespace() || rows.count() != size.rows
        {
            Ok(None)
        } else if is_told {
            Ok(Some(size))
        } else {
            Err(first.error(format!(
                "{} may be the size or the first row; pass --judge or --header for a size, or --no-header for a row",
                first.record.quoted()
            )))
        }
    }
}
