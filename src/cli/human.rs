//! Results as people read them.

use std::collections::HashSet;
use std::io::{self, Write};
use std::time::Duration;

use super::explain::spell_cell;
use crate::Grid;
use crate::escaped::Escaped;
use crate::problems::{Answer, Route, Score};
use crate::proto::JobResult;
use crate::transcript::Timed;

/// A drawing fits one screen.
pub(super) const MAX_DRAWN_ROWS: usize = 32;
const MAX_DRAWN_WIDTH: usize = 100;
/// No larger grid is kept for drawing. It is enough for a screen of 64-bit cells.
pub(super) const MAX_DRAWN_BYTES: usize = 8 << 10;

/// A line with the answer, then the paths, each drawn if `grid` is small.
pub(super) fn write(
    out: &mut impl Write,
    result: &JobResult,
    answer: &Answer,
    grid: Option<&Grid>,
) -> io::Result<()> {
    write!(out, "{}: {}", Escaped(&name(result)), headline(answer))?;
    match result.compute_time.map(Duration::try_from) {
        Some(Ok(computed)) => writeln!(out, " ({})", time(computed))?,
        _ => writeln!(out)?,
    }
    for routes in answer.solutions() {
        for route in routes {
            write_route(out, route)?;
        }
        if let Some(grid) = grid {
            draw(out, grid, routes)?;
        }
    }
    Ok(())
}

/// A line for each word, with its start, its end and its confidence.
pub(super) fn write_words(out: &mut impl Write, words: &[Timed]) -> io::Result<()> {
    words.iter().try_for_each(|Timed { text, seconds, confidence }| match seconds {
        Some(time) => {
            writeln!(out, "{:9.3} {:9.3} {confidence:5.2}  {}", time.start, time.end, Escaped(text))
        }
        None => writeln!(out, "{:>9} {:>9} {:>5}  {}", "-", "-", "-", Escaped(text)),
    })
}

/// The frames of an alignment's words, where their text is not known.
pub(super) fn write_frames(out: &mut impl Write, answer: &Answer) -> io::Result<()> {
    let Some(words) = &answer.words else { return Ok(()) };
    write!(out, "  words: frames")?;
    words.iter().try_for_each(|word| match &word.frames {
        Some(frames) => write!(out, " {}-{}", frames.start, frames.end),
        None => write!(out, " none"),
    })?;
    writeln!(out)
}

/// The job's id, or its index if it has none.
pub(super) fn name(result: &JobResult) -> String {
    if result.id.is_empty() { format!("job {}", result.index()) } else { result.id.clone() }
}

fn headline(answer: &Answer) -> String {
    let phrase = |score: &Score| match score.name {
        "jumps" => count(score.exact.unwrap_or_default() as u64, "jump"),
        _ => format!("{} {score}", score.label),
    };
    match &answer.scores[..] {
        [] => "no path".to_owned(),
        scores => scores.iter().map(phrase).collect::<Vec<_>>().join(", "),
    }
}

fn write_route(out: &mut impl Write, route: &Route) -> io::Result<()> {
    if route.rows.is_some() {
        write!(out, "  {}:", route.name)?;
        route.cells().try_for_each(|(row, col)| write!(out, " ({row},{col})"))?;
    } else {
        if let Some(states) = &route.states {
            write!(out, "  {}: states", route.name)?;
            states.iter().try_for_each(|state| write!(out, " {state}"))?;
            writeln!(out)?;
        }
        write!(out, "  {}: columns", route.name)?;
        route.cols.iter().try_for_each(|col| write!(out, " {col}"))?;
    }
    writeln!(out)
}

/// The grid with the cells of `routes` in brackets, if it fits.
fn draw(out: &mut impl Write, grid: &Grid, routes: &[Route]) -> io::Result<()> {
    if grid.rows() > MAX_DRAWN_ROWS || grid.cols() > MAX_DRAWN_WIDTH {
        return Ok(());
    }
    let spell_row = |row| (0..grid.cols()).map(|col| spell_cell(grid, row, col)).collect();
    let cells: Vec<Vec<String>> = (0..grid.rows()).map(spell_row).collect();
    let width = cells.iter().flatten().map(String::len).max().unwrap_or(0);
    if grid.cols() * (width + 2) > MAX_DRAWN_WIDTH {
        return Ok(());
    }
    let visited: HashSet<_> = routes.iter().flat_map(Route::cells).collect();
    for (row, cells) in cells.iter().enumerate() {
        let mark = |(col, cell)| match visited.contains(&(row, col)) {
            true => format!("[{cell:>width$}]"),
            false => format!(" {cell:>width$} "),
        };
        writeln!(out, "    {}", cells.iter().enumerate().map(mark).collect::<String>().trim_end())?;
    }
    Ok(())
}

pub(super) fn count(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(super) fn time(time: Duration) -> String {
    format!("{time:.1?}")
}
