//! Prints results in the format that was asked for, and keeps count of them.

use std::fmt::Display;
use std::io;
use std::sync::atomic::Ordering::Relaxed;

use super::feed::Invocation;
use super::format::Format;
use super::output::{Output, recording_name};
use super::ticket::Ticket;
use super::{explain, human, plot};
use crate::problems::Answer;
use crate::proto::JobResult;
use crate::proto::job_result::Outcome;
use crate::transcript::Timestamps;

pub(super) struct Report<'a> {
    invocation: &'a Invocation,
    output: Output,
    solved: u64,
    without_path: u64,
    failed: u64,
    plot_failed: bool,
}

impl<'a> Report<'a> {
    pub fn new(invocation: &'a Invocation, output: Output) -> Self {
        Self { invocation, output, solved: 0, without_path: 0, failed: 0, plot_failed: false }
    }

    pub fn result(&mut self, mut result: JobResult, ticket: Ticket) -> io::Result<()> {
        result.index = Some(ticket.index);
        let Invocation { args, console, counts, .. } = self.invocation;
        counts.results.fetch_add(1, Relaxed);
        let format = args.format();
        // Taking the answer strips the paths.
        let whole = (format == Format::Json && ticket.wants_path).then(|| json_line(&result));
        let (mut answer, timed) = match self.take_answer(&mut result, &ticket) {
            Ok(taken) => taken,
            Err(message) => return self.fail(&result, &ticket, message),
        };
        let explained = ticket.problem.as_ref().filter(|_| ticket.explained);
        let mut notes = match (explained.and_then(|p| p.definition().penalties()), &ticket.grid) {
            (Some(penalties), Some(grid)) => explain::totals(&penalties, grid, &answer),
            _ => Vec::new(),
        };
        if let Some(Outcome::NoPath(none)) = &result.outcome {
            self.without_path += 1;
            match format {
                Format::Json | Format::Judge => {}
                _ if none.reason.is_empty() => {}
                Format::Csv => console.note_reading(&ticket.id, &none.reason),
                Format::Human | Format::Timed => notes.push(none.reason.clone()),
            }
        } else {
            self.solved += 1;
            notes.extend(timed.as_ref().and_then(explain::poor_fit));
        }
        // A job without a path is plotted too: the picture shows what blocks it.
        let plot = ticket.plotted.then(|| self.plot(&ticket, &answer, timed.as_ref())).flatten();
        answer.routes.retain(|_| ticket.wants_path);

        let text = match format {
            Format::Json => whole.unwrap_or_else(|| json_line(&result))?,
            Format::Csv => self.output.table.row(&result, Ok(&answer)),
            Format::Judge => judge_line(&answer).into(),
            Format::Timed => self.timed_text(timed.as_ref(), &ticket).unwrap_or_default().into(),
            Format::Human => {
                let mut text = Vec::new();
                let grid = ticket.grid.as_deref().filter(|_| ticket.drawn);
                human::write(&mut text, &result, &answer, grid)?;
                match &timed {
                    Some(_) if args.output_dir().is_some() => {}
                    Some(timed) => human::write_words(&mut text, &timed.words)?,
                    None => human::write_frames(&mut text, &answer)?,
                }
                text
            }
        };
        self.push(ticket.index, text)?;
        let notes = notes.iter().map(|note| format!("note: {}: {note}", human::name(&result)));
        for message in notes.chain(plot) {
            self.flush()?;
            console.say(message);
        }
        Ok(())
    }

    /// The answer, and the times of its transcript, which are saved if the job has a file of its own.
    fn take_answer(
        &self,
        result: &mut JobResult,
        ticket: &Ticket,
    ) -> Result<(Answer, Option<Timestamps>), String> {
        let answer = match (&mut result.outcome, &ticket.problem) {
            (Some(Outcome::Error(error)), _) => return Err(error.message.clone()),
            (Some(Outcome::NoPath(_)), _) | (Some(_), None) => Some(Answer::default()),
            (Some(outcome), Some(problem)) => problem.definition().take_answer(outcome),
            (None, _) => None,
        };
        let answer = answer.ok_or("the result is of a kind that this version does not know")?;
        let (Some(transcript), Some(align)) = (&ticket.transcript, &self.invocation.args.align)
        else {
            return Ok((answer, None));
        };
        let times = |words: &Vec<_>| transcript.timestamps(words, align.frame_seconds);
        let timed = answer.words.as_ref().map(times).transpose().map_err(|e| e.to_string())?;
        if align.output_dir.is_some() {
            self.output.save(ticket.index, &ticket.id, self.timed_text(timed.as_ref(), ticket))?;
        }
        Ok((answer, timed))
    }

    fn timed_text(&self, timed: Option<&Timestamps>, ticket: &Ticket) -> Option<String> {
        let args = &self.invocation.args;
        Some(args.timed_format()?.write(timed?, &recording_name(args, ticket.id.as_ref())))
    }

    fn fail(&mut self, result: &JobResult, ticket: &Ticket, message: String) -> io::Result<()> {
        self.failed += 1;
        let has_own_error =
            !ticket.is_unreadable && matches!(result.outcome, Some(Outcome::Error(_)));
        if has_own_error && self.invocation.args.format() == Format::Json {
            return self.push(ticket.index, json_line(result)?);
        }
        self.error(format_args!("{}: {message}", human::name(result)))?;
        self.push_failure(result, &message)
    }

    /// A job that `stopOnError` has passed over.
    pub fn stopped(&mut self, Ticket { index, id, .. }: Ticket) -> io::Result<()> {
        let result = JobResult { id, index: Some(index), ..JobResult::default() };
        self.push_failure(&result, "not solved, since another job of its batch failed")
    }

    /// A job without an answer still has its place, so that later ones do not shift.
    fn push_failure(&mut self, result: &JobResult, message: &str) -> io::Result<()> {
        let text = match self.invocation.args.format() {
            Format::Csv => self.output.table.row(result, Err(message)),
            Format::Judge => b"error\n".into(),
            Format::Human | Format::Json | Format::Timed => Vec::new(),
        };
        self.push(result.index(), text)
    }

    fn push(&mut self, index: u64, text: Vec<u8>) -> io::Result<()> {
        self.output.push(index, text);
        self.invocation.counts.is_backed_up.store(self.output.is_backed_up(), Relaxed);
        if self.output.is_full() { self.flush() } else { Ok(()) }
    }

    /// Returns what to tell the user.
    fn plot(
        &mut self,
        ticket: &Ticket,
        answer: &Answer,
        timed: Option<&Timestamps>,
    ) -> Option<String> {
        let args = &self.invocation.args;
        let (grid, file) = ticket.grid.as_ref().zip(args.plot.as_ref())?;
        let frames = grid.rows() as f64;
        let plot = match (&answer.words, timed.zip(args.align.as_ref())) {
            (_, Some((timed, align))) => {
                plot::save_words(&timed.words, frames * align.frame_seconds, "seconds", file)
            }
            (Some(spans), None) => plot::save_words(&plot::untitled(spans), frames, "frame", file),
            _ => plot::save(grid, ticket.is_transposed, &answer.routes, args.plot_origin, file),
        };
        self.plot_failed = plot.is_err();
        Some(match plot {
            Ok(legend) => format!("wrote {}: {legend}", file.display()),
            Err(error) => format!("error: cannot write {}: {error}", file.display()),
        })
    }

    /// Says `message` after the results so far.
    pub fn error(&mut self, message: impl Display) -> io::Result<()> {
        self.flush()?;
        self.invocation.console.error(message);
        Ok(())
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.output.flush(&self.invocation.console)
    }

    /// Writes all that is left, also after a job that got no result.
    pub fn finish(&mut self, is_complete: bool) -> io::Result<()> {
        self.output.finish(is_complete, &self.invocation.console)
    }

    pub fn show_progress(&self) {
        let Invocation { console, counts, .. } = self.invocation;
        console.show_progress(counts.finished(), counts.jobs.load(Relaxed));
    }

    pub fn has_failures(&self) -> bool {
        self.failed > 0 || self.plot_failed
    }

    /// A program that reads stdout gets no summary, unless something could pass unseen.
    pub fn summarize(&self, is_interrupted: bool) {
        let Invocation { args, console, counts, began } = self.invocation;
        let is_wanted = match args.format() {
            Format::Human => true,
            Format::Json | Format::Csv | Format::Timed => self.failed > 0 || args.output.is_some(),
            Format::Judge => false,
        };
        if !is_wanted && !is_interrupted {
            return;
        }
        let mut summary = format!(
            "{}{} in {}: {} solved",
            if is_interrupted { "interrupted after reading " } else { "" },
            human::count(counts.jobs.load(Relaxed), "job"),
            human::time(began.elapsed()),
            self.solved
        );
        for (count, what) in [
            (self.without_path, "without a path"),
            (counts.kept.load(Relaxed), "kept from before"),
            (self.failed, "failed"),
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
            self.invocation.console.note("to solve the rest, run the same command with --resume");
        }
    }
}

fn json_line(result: &JobResult) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(result)?;
    line.push(b'\n');
    Ok(line)
}

fn judge_line(answer: &Answer) -> String {
    match &answer.scores[..] {
        [] => "-1\n".to_owned(),
        scores => scores.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ") + "\n",
    }
}
