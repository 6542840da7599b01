//! Standard error: messages, and a progress bar that keeps out of their way.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;

use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;

use crate::escaped::Escaped;

pub(super) struct Console {
    may_draw_bar: bool,
    /// Made at the first report of progress, so that a quick command never flickers.
    bar: OnceLock<ProgressBar>,
    reading_notes: Mutex<Vec<ReadingNote>>,
}

/// The first note of its kind on how a grid was read, and how many grids had such a note.
struct ReadingNote {
    kind: String,
    text: String,
    grids: u64,
}

impl Console {
    pub fn new(wants_bar: bool) -> Self {
        let may_draw_bar = wants_bar && io::stderr().is_terminal();
        Self { may_draw_bar, bar: OnceLock::new(), reading_notes: Mutex::default() }
    }

    /// Prints one line. If stderr is closed there is nobody to tell.
    pub fn say(&self, message: impl Display) {
        let line = format!("{}\n", Escaped(&message.to_string()));
        let _ = self.without_bar(|| io::stderr().write_all(line.as_bytes()));
    }

    pub fn note(&self, message: impl Display) {
        self.say(format_args!("note: {message}"));
    }

    /// Keeps a note for the end. Those that differ only in numbers and quotations are one.
    pub fn note_reading(&self, id: &str, note: &str) {
        let before = note.split('"').next().unwrap_or_default();
        let after = note.rsplit_once('"').unwrap_or_default().1;
        let kind = [before, after].concat().replace(char::is_numeric, "");
        let mut notes = self.reading_notes.lock();
        match notes.iter_mut().find(|earlier| earlier.kind == kind) {
            Some(earlier) => earlier.grids += 1,
            None => notes.push(ReadingNote { kind, text: format!("{id}: {note}"), grids: 1 }),
        }
    }

    pub fn warn(&self, message: impl Display) {
        self.say(format_args!("warning: {message}"));
    }

    pub fn error(&self, message: impl Display) {
        self.say(format_args!("error: {message}"));
    }

    /// Hides the bar while `write` uses the terminal.
    pub fn without_bar<T>(&self, write: impl FnOnce() -> T) -> T {
        match self.bar.get() {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }

    /// `read` grows while the input lasts.
    pub fn show_progress(&self, done: u64, read: u64) {
        if self.may_draw_bar {
            self.bar.get_or_init(new_bar).update(|state| {
                state.set_len(read.max(1));
                state.set_pos(done);
            });
        }
    }

    /// Takes the bar away, and prints the notes that were kept.
    pub fn end_progress(&self) {
        if let Some(bar) = self.bar.get() {
            bar.finish_and_clear();
        }
        for ReadingNote { text, grids, .. } in self.reading_notes.lock().drain(..) {
            match grids {
                1 => self.note(text),
                _ => self.note(format_args!("{grids} grids, such as {text}")),
            }
        }
    }
}

fn new_bar() -> ProgressBar {
    let style = ProgressStyle::with_template(
        "{spinner} {wide_bar} {human_pos}/{human_len} jobs, {elapsed}",
    );
    ProgressBar::new(1).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}
