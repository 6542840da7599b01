//! Reports the lines that were passed over, but may have held cells.

use super::decimal::parse_leniently;
use super::records::Record;
use super::survey::Survey;

/// A sheet may end in a million empty rows, so a note counts them all and lists this many.
const LISTED_LINES: usize = 8;

#[derive(Default)]
pub(super) struct Dropped {
    /// pandas writes a row of NaN in the same way as a spreadsheet writes a blank line.
    empty_rows: Tally,
    /// `#` is also a wall in a maze, and starts a spreadsheet's errors in every language.
    comments: Tally,
}

impl Dropped {
    /// Takes a record that is empty or has a comment, from a table of `width` fields.
    #[cold]
    pub fn inspect(&mut self, record: &Record, width: usize) {
        if record.is_empty() && !record.is_blank() {
            self.empty_rows.add(record.line, || "a row of empty cells".to_owned());
        }
        let Some(comment) = record.comment().map(Survey::new) else { return };
        let may_be_cells = if record.is_blank() && width > 1 {
            comment.width == width && comment.record.fields().skip(1).all(may_be_cell)
        } else {
            (!record.is_blank() || comment.width == 1) && comment.record.fields().all(may_be_cell)
        };
        if may_be_cells {
            self.comments.add(record.line, || {
                format!("the comment {}, which looks like cells", comment.record.quoted())
            });
        }
    }

    pub fn into_notes(self) -> impl Iterator<Item = String> {
        [self.empty_rows, self.comments].into_iter().filter_map(Tally::into_note)
    }
}

fn may_be_cell(field: &[u8]) -> bool {
    match field {
        [] => true,
        [b'#', rest @ ..] => !rest.iter().any(u8::is_ascii_whitespace),
        _ => parse_leniently(field).is_some(),
    }
}

/// The dropped lines of one kind.
#[derive(Default)]
struct Tally {
    first: Option<String>,
    later: usize,
    later_lines: Vec<String>,
}

impl Tally {
    fn add(&mut self, line: usize, describe: impl FnOnce() -> String) {
        if self.first.is_none() {
            self.first = Some(format!("line {line}: dropped {}", describe()));
            return;
        }
        self.later += 1;
        if self.later <= LISTED_LINES {
            self.later_lines.push(line.to_string());
        }
    }

    fn into_note(self) -> Option<String> {
        let (first, lines) = (self.first?, self.later_lines.join(", "));
        Some(match self.later {
            0 => first,
            1 => format!("{first}, and another on line {lines}"),
            later @ ..=LISTED_LINES => format!("{first}, and {later} more on lines {lines}"),
            later => format!("{first}, and {later} more on lines {lines}, ..."),
        })
    }
}
