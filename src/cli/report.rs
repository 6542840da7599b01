//! Prints results in the format that was asked for, and keeps count of them.

use std::fmt::Display;
use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::answer::{self, Answer, Route};
use super::feed::{Context, Unsolved};
use super::format::Format;
use super::output::Output;
use super::ticket::Ticket;
use super::{explain, human, plot};
use crate::proto::JobResult;

pub(super) struct Report<'a> {
    context: &'a Context,
    output: Output,
    began: Instant,
    solved: u64,
    without_path: u64,
    failed: u64,
    plot_failed: bool,
}

impl<'a> Report<'a> {
    pub fn new(context: &'a Context, output: Output, began: Instant) -> Self {
        Self { context, output, began, solved: 0, without_path: 0, failed: 0, plot_failed: false }
    }

    pub fn result(&mut self, mut result: JobResult, ticket: Ticket) -> io::Result<()> {
        result.index = Some(ticket.index);
        let mut answer = Answer::of(&result, &ticket.state_cols);
        self.context.counts.results.fetch_add(1, Relaxed);
        match &answer {
            Err(_) => self.failed += 1,
            Ok(answer) if answer.scores.is_empty() => self.without_path += 1,
            Ok(_) => self.solved += 1,
        }
        let notes = match (&ticket.explained, &ticket.grid, &answer) {
            (Some(problem), Some(grid), Ok(answer)) => explain::notes(problem, grid, answer),
            _ => Vec::new(),
        };
        // A job without a path is plotted too: the picture shows what blocks it.
        let plotted =
            answer.as_ref().ok().filter(|_| ticket.plotted).map(|answer| answer.routes.clone());
        if !ticket.wants_path {
            answer::clear_paths(&mut result);
            answer.iter_mut().for_each(|answer| answer.routes.clear());
        }

        self.write(&result, &answer, &ticket)?;
        for note in notes {
            self.flush()?;
            self.context.console.note(format_args!("{}: {note}", human::name(&result)));
        }
        plotted.map_or(Ok(()), |routes| self.plot(&ticket, &routes))
    }

    fn write(
        &mut self,
        result: &JobResult,
        answer: &Result<Answer, String>,
        ticket: &Ticket,
    ) -> io::Result<()> {
        let (format, mut text) = (self.context.args.format(), Vec::new());
        match (format, answer) {
            (Format::Json, _) => {
                serde_json::to_writer(&mut text, result)?;
                text.push(b'\n');
            }
            (Format::Csv, _) => text = self.output.table().row(result, answer),
            (Format::Judge, _) => text = judge_line(answer).into(),
            (Format::Human, Ok(answer)) => {
                let grid = ticket.grid.as_deref().filter(|_| ticket.drawn);
                human::write(&mut text, result, answer, grid)?;
            }
            (Format::Human, Err(_)) => {}
        }
        if let (Err(message), false) = (answer, format == Format::Json) {
            self.error(format_args!("{}: {message}", human::name(result)))?;
        }
        self.push(ticket.index, text)
    }

    /// In a format with an order, a job that has no result still has its line.
    pub fn unsolved(&mut self, Unsolved { index, id, cause }: Unsolved) -> io::Result<()> {
        let result = JobResult { id, index: Some(index), ..JobResult::default() };
        match self.context.args.format() {
            Format::Csv => self.push(index, self.output.table().row(&result, &Err(cause))),
            Format::Judge => self.push(index, judge_line(&Err(cause)).into()),
            Format::Human | Format::Json => Ok(()),
        }
    }

    fn push(&mut self, index: u64, text: Vec<u8>) -> io::Result<()> {
        self.output.push(index, text);
        self.context.counts.is_backed_up.store(self.output.is_backed_up(), Relaxed);
        if self.output.is_full() { self.flush() } else { Ok(()) }
    }

    fn plot(&mut self, ticket: &Ticket, routes: &[Route]) -> io::Result<()> {
        let Context { args, console, .. } = self.context;
        let (Some(grid), Some(file)) = (&ticket.grid, &args.plot) else { return Ok(()) };
        let plot = plot::save(grid, ticket.is_transposed, routes, args.plot_origin, file);
        self.plot_failed = plot.is_err();
        let flushed = self.flush();
        match plot {
            Ok(legend) => console.say(format_args!("wrote {}: {legend}", file.display())),
            Err(error) => console.error(format_args!("cannot write {}: {error}", file.display())),
        }
        flushed
    }

    /// Says `message` after the results so far.
    pub fn error(&mut self, message: impl Display) -> io::Result<()> {
        self.flush()?;
        self.context.console.error(message);
        Ok(())
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.output.flush(&self.context.console)
    }

    /// Writes all that is left, also after a job that got no result.
    pub fn finish(&mut self, is_complete: bool) -> io::Result<()> {
        self.output.finish(is_complete, &self.context.console)
    }

    pub fn show_progress(&self) {
        let Context { console, counts, .. } = self.context;
        console.show_progress(counts.finished(), counts.jobs.load(Relaxed));
    }

    fn failures(&self) -> u64 {
        self.failed + self.context.counts.unreadable.load(Relaxed)
    }

    pub fn has_failures(&self) -> bool {
        self.failures() > 0 || self.plot_failed
    }

    /// A program that reads stdout gets no summary, unless something could pass unseen.
    pub fn summarize(&self, is_interrupted: bool) {
        let Context { args, console, counts } = self.context;
        let is_wanted = match args.format() {
            Format::Human => true,
            Format::Json | Format::Csv => self.failures() > 0 || args.output.is_some(),
            Format::Judge => false,
        };
        if !is_wanted && !is_interrupted {
            return;
        }
        let mut summary = format!(
            "{}{} in {}: {} solved",
            if is_interrupted { "interrupted after reading " } else { "" },
            human::count(counts.jobs.load(Relaxed), "job"),
            human::time(self.began.elapsed()),
            self.solved
        );
        for (count, what) in [
            (self.without_path, "without a path"),
            (counts.kept.load(Relaxed), "kept from before"),
            (self.failures(), "failed"),
            (counts.unanswered(), "stopped"),
        ] {
            if count > 0 {
                summary += &format!(", {count} {what}");
            }
        }
        console.say(summary);
        if is_interrupted && !self.output.can_resume() {
            console.note(
                "a run on files, with --output FILE and --csv or --json, can go on with --resume",
            );
        } else if is_interrupted {
            self.say_how_to_resume();
        }
    }

    pub fn say_how_to_resume(&self) {
        if self.output.can_resume() {
            self.context.console.note("to solve the rest, run the same command with --resume");
        }
    }
}

fn judge_line(answer: &Result<Answer, String>) -> String {
    match answer.as_ref().map(|answer| &answer.scores[..]) {
        Err(_) => "error\n".to_owned(),
        Ok([]) => "-1\n".to_owned(),
        Ok(scores) => scores.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ") + "\n",
    }
}
