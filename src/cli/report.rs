//! Prints results in the format that was asked for, and keeps count of them.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::answer::{self, Answer};
use super::args::SolveArgs;
use super::console::Console;
use super::feed::{InputCounts, Ticket};
use super::{human, plot};
use crate::proto::JobResult;

const WRITE_BYTES: usize = 64 << 10;

pub(super) struct Report<'a> {
    args: &'a SolveArgs,
    console: &'a Console,
    input: &'a InputCounts,
    start: Instant,
    unwritten: Vec<u8>,
    /// With `--judge`: the lines of this run that came before their turn, and whose turn it is.
    early_lines: BTreeMap<u64, String>,
    turn: u64,
    solved: u64,
    without_path: u64,
    failed: u64,
    plot_failed: bool,
}

impl<'a> Report<'a> {
    pub fn new(args: &'a SolveArgs, console: &'a Console, input: &'a InputCounts) -> Self {
        Self {
            args,
            console,
            input,
            start: Instant::now(),
            unwritten: Vec::new(),
            early_lines: BTreeMap::new(),
            turn: 0,
            solved: 0,
            without_path: 0,
            failed: 0,
            plot_failed: false,
        }
    }

    pub fn console(&self) -> &Console {
        self.console
    }

    pub fn result(&mut self, mut result: JobResult, ticket: Ticket) -> io::Result<()> {
        let position_in_run = result.index();
        result.index = Some(ticket.index);
        let mut answer = Answer::of(&result, &ticket.state_cols);
        match &answer {
            Err(_) => self.failed += 1,
            Ok(answer) if answer.scores.is_empty() => self.without_path += 1,
            Ok(_) => self.solved += 1,
        }
        // A job without a path is plotted too: the picture shows what blocks it.
        let plotted =
            answer.as_ref().ok().filter(|_| ticket.plotted).map(|answer| answer.routes.clone());
        if !ticket.wants_path {
            answer::clear_paths(&mut result);
            answer.iter_mut().for_each(|answer| answer.routes.clear());
        }

        if self.args.json {
            serde_json::to_writer(&mut self.unwritten, &result)?;
            self.unwritten.push(b'\n');
        } else if let Err(message) = &answer {
            self.flush()?;
            self.console.error(format_args!("{}: {message}", human::name(&result)));
        } else if let (Ok(answer), false) = (&answer, self.args.judge) {
            human::write(&mut self.unwritten, &result, answer, ticket.grid.as_deref())?;
        }
        if self.args.judge {
            // A failed job has no line.
            self.early_lines
                .insert(position_in_run, answer.as_ref().map_or(String::new(), judge_line));
            while let Some(line) = self.early_lines.remove(&self.turn) {
                self.unwritten.extend(line.bytes());
                self.turn += 1;
            }
        }

        if let (Some(routes), Some(grid), Some(file)) = (plotted, &ticket.grid, &self.args.plot) {
            let plot = plot::save(grid, &routes, self.args.plot_origin, file);
            self.plot_failed = plot.is_err();
            let flushed = self.flush();
            match plot {
                Ok(legend) => self.console.say(format_args!("wrote {}: {legend}", file.display())),
                Err(error) => {
                    self.console.error(format_args!("cannot write {}: {error}", file.display()))
                }
            }
            flushed?;
        }
        if self.unwritten.len() >= WRITE_BYTES { self.flush() } else { Ok(()) }
    }

    /// Writes all that is left, also after a job that got no result.
    pub fn end_run(&mut self) -> io::Result<()> {
        self.unwritten.extend(
            std::mem::take(&mut self.early_lines).into_values().flat_map(String::into_bytes),
        );
        self.turn = 0;
        self.flush()
    }

    pub fn flush(&mut self) -> io::Result<()> {
        if self.unwritten.is_empty() {
            return Ok(());
        }
        let mut stdout = io::stdout();
        let written = self
            .console
            .without_bar(|| stdout.write_all(&self.unwritten).and_then(|()| stdout.flush()));
        self.unwritten.clear();
        written
    }

    pub fn show_progress(&self) {
        self.console.show_progress(self.finished(), self.input.jobs.load(Relaxed));
    }

    fn failures(&self) -> u64 {
        self.failed + self.input.unreadable.load(Relaxed)
    }

    /// The jobs that were read and have no result.
    pub fn unanswered(&self) -> u64 {
        self.input.jobs.load(Relaxed).saturating_sub(self.finished())
    }

    fn finished(&self) -> u64 {
        self.solved + self.without_path + self.failures()
    }

    pub fn has_failures(&self) -> bool {
        self.failures() > 0 || self.plot_failed
    }

    /// Output for programs gets no summary, unless its failures could pass unseen.
    pub fn summarize(&self) {
        if self.args.judge || (self.args.json && self.failures() == 0) {
            return;
        }
        let jobs = self.input.jobs.load(Relaxed);

        let mut summary = format!(
            "{} in {}: {} solved",
            human::count(jobs, "job"),
            human::time(self.start.elapsed()),
            self.solved
        );
        for (count, what) in [
            (self.without_path, "without a path"),
            (self.failures(), "failed"),
            (self.unanswered(), "stopped"),
        ] {
            if count > 0 {
                summary += &format!(", {count} {what}");
            }
        }
        self.console.say(summary);
    }
}

fn judge_line(answer: &Answer) -> String {
    match &answer.scores[..] {
        [] => "-1\n".to_owned(),
        scores => scores.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ") + "\n",
    }
}
