//! Sets aside the lines of dashes that Markdown and tabulate draw above and below the rows.
//!
//! `--` is also a wall, so a line of dashes among the rows is never taken for a rule.

use super::survey::Survey;
use crate::formats::file::lines::lines_from_end;
use crate::formats::scanner::quote;

/// What the rules of a table say about it.
pub(super) struct Ruled<'a> {
    /// The table without the rule that closes it.
    pub text: &'a [u8],
    /// The line that could be a row, if it did not stand right above a rule.
    pub underlined: Option<usize>,
    /// Whether a rule had a field for each column, and so could be what `--header` means.
    pub has_spanning_rule: bool,
}

/// Takes the rules out of `head`, the first records of `text`.
pub(super) fn remove<'a>(
    head: &mut Vec<Survey>,
    text: &'a [u8],
    notes: &mut Vec<String>,
) -> Ruled<'a> {
    let (last_line, before_last_line) = lines_from_end(text).next().unwrap_or_default();
    let is_closed = is_rule(last_line);
    let (mut has_rule, mut underlined, mut at) = (false, None, 0);
    let mut has_spanning_rule = false;
    while let [rule, next, ..] = &head[at..] {
        let above = head[..at].last().filter(|above| above.width == next.width);
        let is_row = |line: &Survey| line.width == next.width && line.could_be_row();
        // Dashes that read as walls are a rule only under names, or if they also close the table.
        let is_drawn = rule.words > 0
            || rule.record.is_piped()
            || above.map_or(is_closed, |above| !is_row(above));
        if is_rule(rule.record.text())
            && is_drawn
            && underlined.is_none()
            && !head[..at.saturating_sub(1)].iter().any(is_row)
        {
            notes.push(rule.dropped("rule"));
            has_rule = true;
            has_spanning_rule |= rule.width == next.width;
            underlined = above.filter(|above| is_row(above)).map(|above| above.record.line);
            head.remove(at);
        } else {
            at += 1;
        }
    }
    if !(has_rule && is_closed) {
        return Ruled { text, underlined, has_spanning_rule };
    }
    notes.push(format!("dropped the rule {} below the table", quote(last_line)));
    head.pop_if(|last| is_rule(last.record.text()));
    Ruled { text: before_last_line, underlined, has_spanning_rule }
}

fn is_rule(line: &[u8]) -> bool {
    line.iter().all(|byte| b"-=+:| ".contains(byte)) && line.iter().any(|byte| b"-=".contains(byte))
}
