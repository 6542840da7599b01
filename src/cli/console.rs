//! Standard error: messages, and a progress bar that keeps out of their way.

use std::fmt::{self, Display, Write as _};
use std::io::{self, IsTerminal, Write as _};
use std::sync::OnceLock;

use indicatif::{ProgressBar, ProgressStyle};

pub(super) struct Console {
    may_draw_bar: bool,
    /// Made at the first report of progress, so that a quick command never flickers.
    bar: OnceLock<ProgressBar>,
}

impl Console {
    pub fn new(wants_bar: bool) -> Self {
        Self { may_draw_bar: wants_bar && io::stderr().is_terminal(), bar: OnceLock::new() }
    }

    /// Prints one line. If stderr is closed there is nobody to tell.
    pub fn say(&self, message: impl Display) {
        let line = format!("{}\n", Escaped(&message.to_string()));
        let _ = self.without_bar(|| io::stderr().write_all(line.as_bytes()));
    }

    pub fn note(&self, message: impl Display) {
        self.say(format_args!("note: {message}"));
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

    pub fn end_progress(&self) {
        if let Some(bar) = self.bar.get() {
            bar.finish_and_clear();
        }
    }
}

fn new_bar() -> ProgressBar {
    let style = ProgressStyle::with_template(
        "{spinner} {wide_bar} {human_pos}/{human_len} jobs, {elapsed}",
    );
    ProgressBar::new(1).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

/// Text that can neither steer a terminal nor forge a line.
pub(super) struct Escaped<'a>(pub &'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for character in self.0.chars() {
            // The ranges hold the line separators, and the marks that reverse text.
            if character.is_control()
                || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
            {
                write!(formatter, "{}", character.escape_default())?;
            } else {
                formatter.write_char(character)?;
            }
        }
        Ok(())
    }
}
