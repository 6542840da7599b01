//! Decides which lines of a table are its cells.

use super::decimal::{is_one_grouped_number, parse_leniently};
use super::index::{self, Index};
use super::records::{HEAD_RECORDS, Records, SPACES};
use super::survey::{Size, Survey};
use crate::Error;
use crate::formats::file::Options;
use crate::formats::scanner::{Place, quote};
use crate::grid::count_cells;

const HEADER_FLAGS: &str = "pass --header to drop it, or --no-header to keep it";

pub(super) struct Layout {
    /// The line of the first row of cells.
    pub first_line: usize,
    /// The fields of a row, its index included.
    pub width: usize,
    pub index: Index,
    /// The line that gives the size, and the rows that it promises.
    pub promised_rows: Option<(usize, usize)>,
}

pub(super) fn find(
    text: &[u8],
    separator: u8,
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Layout, Error> {
    let head: Vec<_> =
        Records::filled(text, separator).take(HEAD_RECORDS).map(Survey::new).collect();
    if head.is_empty() {
        return Err(
            Place { line: 1, column: 1 }.error("expected rows of numbers, but the file has none")
        );
    }
    let has_labels = options.index.is_none() && index::has_labels(&head);
    let mut guesser = Guesser {
        text,
        separator,
        options,
        notes,
        head: &head,
        start: 0,
        header: None,
        size: None,
        may_have_passed_header: false,
    };
    let may_have_header = options.header != Some(false);
    if options.judge && may_have_header {
        guesser.demand_size()?;
    } else {
        guesser.skip_titles_and_names(has_labels || options.index == Some(true))?;
        if may_have_header {
            guesser.skip_numeric_header(has_labels)?;
        }
    }
    guesser.finish()
}

struct Guesser<'a> {
    text: &'a [u8],
    separator: u8,
    options: &'a Options,
    notes: &'a mut Vec<String>,
    head: &'a [Survey<'a>],
    /// The records of `head` that are known not to be cells.
    start: usize,
    header: Option<&'a Survey<'a>>,
    size: Option<(usize, Size)>,
    /// Whether a dropped line could be the one that `--header` means. A title of one field is not.
    may_have_passed_header: bool,
}

impl<'a> Guesser<'a> {
    fn skip(&mut self, what: &str) {
        let record = &self.head[self.start].record;
        self.notes.push(format!("line {}: dropped the {what} {}", record.line, record.quoted()));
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
        self.size = Some((first.record.line, size));
        self.start += 1;
        Ok(())
    }

    /// Passes the lines with words that come before the first line without.
    fn skip_titles_and_names(&mut self, has_index: bool) -> Result<(), Error> {
        let is_data =
            |survey: &Survey| survey.words == 0 || (has_index && survey.is_labelled_row());
        let Some(end) = self.head.iter().position(is_data) else {
            if self.options.header == Some(false) {
                return Ok(());
            }
            // Reading the likeliest row of cells will show what is wrong with it.
            let has_digits =
                |survey: &Survey| survey.numbers > 0 || survey.has_only_faulty_numbers();
            let first = &self.head[0];
            let only_words = || {
                first
                    .error(format!("expected rows of numbers, but found {}", first.record.quoted()))
            };
            self.start = self.head.iter().position(has_digits).ok_or_else(only_words)?;
            return Ok(());
        };
        let data = &self.head[end];
        for survey in &self.head[..end] {
            let spans_the_table = (data.width..=data.padded_width).contains(&survey.width)
                || survey.has_space_for_corner(data);
            let may_be_cells = if spans_the_table {
                survey.numbers > 0 || survey.has_only_faulty_numbers()
            } else {
                !survey.is_prose(data.width)
            };
            if self.options.header == Some(false) && (spans_the_table || may_be_cells) {
                break;
            }
            self.may_have_passed_header |= spans_the_table || may_be_cells || survey.width > 1;
            if may_be_cells && self.options.header.is_none() {
                let mut fields = survey.record.fields().zip(1..);
                let word =
                    fields.find(|(field, _)| !field.is_empty() && parse_leniently(field).is_none());
                let (word, column) = word.unwrap_or_default();
                let cause = format!(
                    "{} is not a number; if this line is a header, pass --header",
                    quote(word)
                );
                return Err(Place { line: survey.record.line, column }.error(cause));
            }
            if spans_the_table { self.skip_header() } else { self.skip("title") }
        }
        Ok(())
    }

    /// Passes a line that could be cells, but is a size or names the columns.
    fn skip_numeric_header(&mut self, has_labels: bool) -> Result<(), Error> {
        let is_told = self.options.header == Some(true);
        let (first, next) = match &self.head[self.start..] {
            [first, next, ..] if first.words == 0 || first.is_labelled_row() => (first, next),
            [_] if is_told && self.start == 0 => {
                return Err(self.head[0].error("no rows of numbers follow the header"));
            }
            _ => return Ok(()),
        };
        if self.header.is_some() && first.width == next.width {
            return Ok(());
        }
        let has_corner = first.first_field().is_empty() && !next.first_field().is_empty();
        let is_over_index = (has_corner && (first.counts_columns(1) || has_labels))
            || (first.has_space_for_corner(next) && first.counts_columns(0));
        let doubt = if is_over_index {
            self.skip_header();
            return Ok(());
        } else if has_corner {
            Some("starts with an empty cell, as a header over an index column does")
        } else if has_labels && first.is_labelled_row() {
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
        match doubt {
            Some(_) if is_told => self.skip_header(),
            Some(doubt) => {
                return Err(
                    first.error(format!("{} {doubt}; {HEADER_FLAGS}", first.record.quoted()))
                );
            }
            None => {
                self.skip_size()?;
                if self.size.is_none() {
                    self.settle_plain_row(first);
                }
            }
        }
        Ok(())
    }

    /// `first` has nothing but cells, so only `--header` drops it.
    fn settle_plain_row(&mut self, first: &Survey) {
        let is_told = self.options.header == Some(true);
        // Only with spaces does "0 1" get here. Too many grids start so to refuse them all.
        let counts_columns = self.header.is_none() && first.counts_columns(0);
        let doubt = if is_told && (counts_columns || !self.may_have_passed_header) {
            return self.skip_header();
        } else if counts_columns {
            "but it may number the columns, as pandas does; --header drops it"
        } else if is_told && self.header.is_none() {
            "since --header was taken to mean the line above"
        } else {
            return;
        };
        let record = &first.record;
        self.notes.push(format!(
            "line {}: read {} as a row, {doubt}",
            record.line,
            record.quoted()
        ));
    }

    fn skip_size(&mut self) -> Result<(), Error> {
        let Some(size) = self.head[self.start].size() else { return Ok(()) };
        let (first, next) = (&self.head[self.start], &self.head[self.start + 1]);
        let could_be_cells = first.width == next.width;
        // `--header` must not hide a wrong size, but names may span the table or all but its index.
        let can_only_be_size =
            self.options.header == Some(true) && !could_be_cells && first.width + 1 != next.width;
        // Contests have no commas, so "2,2" over two rows of two is a row.
        if (size.cols.is_some_and(|cols| cols != next.width) && !can_only_be_size)
            || (could_be_cells && !self.separator.is_ascii_whitespace())
        {
            return Ok(());
        }
        if could_be_cells {
            if Records::filled(self.text, self.separator).count() - self.start - 1 != size.rows {
                return Ok(());
            }
            if self.options.header.is_none() {
                let doubt = format!("{} may be the size or the first row", first.record.quoted());
                return Err(first.error(format!(
                    "{doubt}; pass --judge or --header for a size, or --no-header for a row"
                )));
            }
        }
        self.size = Some((first.record.line, size));
        self.skip("size");
        Ok(())
    }

    fn finish(self) -> Result<Layout, Error> {
        let rows = &self.head[self.start..];
        let Some(first) = rows.first() else {
            return Err(self.head[self.start - 1].error("no rows of numbers follow the size"));
        };
        // A separator at the end of the first row is an empty cell if another line has something there.
        let widths = rows.iter().chain(self.header).map(|survey| survey.width);
        let width =
            widths.filter(|&width| width <= first.padded_width).fold(first.width, usize::max);
        let index = match self.options.index {
            Some(true) => Index::declared(self.header, first),
            Some(false) => Index::None,
            None if self.size.is_some() => Index::None,
            None => index::guess(&self.head[..self.start], self.header, rows, self.notes)?,
        };
        let skipped = index.fields();
        match skipped {
            0 => {}
            1 => self.notes.push("dropped the first column, which is an index".to_owned()),
            _ => {
                self.notes.push(format!("dropped the first {skipped} columns, which are an index"))
            }
        }
        let is_width_stated = self.header.is_some() || self.size.is_some();
        if width > 1
            && !is_width_stated
            && rows.iter().all(|row| is_one_grouped_number(row.record.text()))
        {
            let (line, text) = (first.record.line, first.record.quoted());
            self.notes.push(format!(
                "line {line}: read {text} as {width} cells; if each line is one number, remove the marks between its thousands"
            ));
        }
        Ok(Layout {
            first_line: first.record.line,
            width: self.size.and_then(|(_, size)| size.cols).map_or(width, |cols| cols + skipped),
            index,
            promised_rows: self.size.map(|(line, size)| (line, size.rows)),
        })
    }
}
