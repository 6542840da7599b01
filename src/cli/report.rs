//! Prints results in the format that was asked for, and keeps count of them.

use std::fmt::Display;
use std::io;
use std::sync::atomic::Ordering::Relaxed;

use super::feed::Context;
use super::format::Format;
use super::output::{Output, recording_name};
use super::ticket::Ticket;
use super::{explain, human, plot};
use crate::problems::Answer;
use crate::proto::JobResult;
use crate::proto::job_result::Outcome;
use crate::transcript::Timestamps;

pub(super) struct Report<'a> {
    context: &'a Context,
    output: Output,
    solved: u64,
    without_path: u64,
    failed: u64,
    plot_failed: bool,
}

impl<'a> Report<'a> {
    pub fn new(context: &'a Context, output: Output) -> Self {
        Self { context, output, solved: 0, without_path: 0, failed: 0, plot_failed: false }
    }

    pub fn result(&mut self, mut result: JobResult, ticket: Ticket) -> io::Result<()> {
        result.index = Some(ticket.index);
        self.context.counts.results.fetch_add(1, Relaxed);
        let format = self.context.args.format();
        let (mut answer, timed) = match self.read(&result, &ticket) {
            Ok(read) => read,
            Err(message) => return self.fail(&result, &ticket, message),
        };
        let mut notes = match &ticket.grid {
            Some(grid) if ticket.explained => explain::notes(grid, &answer),
            _ => Vec::new(),
        };
        if let Some(Outcome::NoPath(none)) = &result.outcome {
            self.without_path += 1;
            match format {
                Format::Json | Format::Judge => {}
                _ if none.reason.is_empty() => {}
                Format::Csv => self.context.console.note_reading(&ticket.id, &none.reason),
                Format::Human | Format::Timed => notes.push(none.reason.clone()),
            }
        } else {
            self.solved += 1;
            notes.extend(timed.as_ref().and_then(explain::poor_fit));
        }
        // A job without a path is plotted too: the picture shows what blocks it.
        let plot = ticket.plotted.then(|| self.plot(&ticket, &answer, timed.as_ref())).flatten();
        if !ticket.wants_path {
            result.outcome.iter_mut().for_each(Outcome::clear_paths);
            answer.routes.clear();
        }

        let text = self.text(&result, &answer, timed.as_ref(), &ticket)?;
        self.push(ticket.index, text)?;
        let notes = notes.iter().map(|note| format!("note: {}: {note}", human::name(&result)));
        for message in notes.chain(plot) {
            self.flush()?;
            self.context.console.say(message);
        }
        Ok(())
    }

    /// The answer, and the times of its transcript, which are saved if the job has a file of its own.
    fn read(
        &self,
        result: &JobResult,
        ticket: &Ticket,
    ) -> Result<(Answer, Option<Timestamps>), String> {
        let answer = match &result.outcome {
            Some(Outcome::Error(error)) => return Err(error.message.clone()),
            Some(Outcome::NoPath(_)) => {
                self.output.discard(ticket.index, &ticket.id)?;
                return Ok((Answer::default(), None));
            }
            outcome => {
                outcome.as_ref().and_then(|outcome| ticket.problem.as_ref()?.answer(outcome))
            }
        };
        let answer = answer.ok_or("the result is of a kind that this version does not know")?;
        let (Some(transcript), Some(words), Some(align)) =
            (&ticket.transcript, &answer.words, &self.context.args.align)
        else {
            return Ok((answer, None));
        };
        let timed =
            transcript.timestamps(words, align.frame_seconds).map_err(|error| error.to_string())?;
        if let Some(format) = align.format.filter(|_| align.output_dir.is_some()) {
            let name = recording_name(&self.context.args, ticket.id.as_ref());
            self.output.save(ticket.index, &ticket.id, &format.write(&timed, &name))?;
        }
        Ok((answer, Some(timed)))
    }

    fn text(
        &self,
        result: &JobResult,
        answer: &Answer,
        timed: Option<&Timestamps>,
        ticket: &Ticket,
    ) -> io::Result<Vec<u8>> {
        let args = &self.context.args;
        let mut text = Vec::new();
        match args.format() {
            Format::Json => text = json_line(result)?,
            Format::Csv => text = self.output.table().row(result, Ok(answer)),
            Format::Judge => text = judge_line(answer).into(),
            Format::Timed => {
                let file = args.timed_format().zip(timed).map(|(format, timed)| {
                    format.write(timed, &recording_name(args, ticket.id.as_ref()))
                });
                text = file.unwrap_or_default().into();
            }
            Format::Human => {
                human::write(
                    &mut text,
                    result,
                    answer,
                    ticket.grid.as_deref().filter(|_| ticket.drawn),
                )?;
                match timed {
                    Some(timed) if args.output_dir().is_none() => {
                        human::write_words(&mut text, &timed.words)?
                    }
                    Some(_) => {}
                    None => human::write_frames(&mut text, answer)?,
                }
            }
        }
        Ok(text)
    }

    fn fail(&mut self, result: &JobResult, ticket: &Ticket, message: String) -> io::Result<()> {
        self.failed += 1;
        let has_own_error =
            !ticket.is_unreadable && matches!(result.outcome, Some(Outcome::Error(_)));
        if has_own_error && self.context.args.format() == Format::Json {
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
        let text = match self.context.args.format() {
            Format::Csv => self.output.table().row(result, Err(message)),
            Format::Judge => b"error\n".into(),
            Format::Human | Format::Json | Format::Timed => Vec::new(),
        };
        self.push(result.index(), text)
    }

    fn push(&mut self, index: u64, text: Vec<u8>) -> io::Result<()> {
        self.output.push(index, text);
        self.context.counts.is_backed_up.store(self.output.is_backed_up(), Relaxed);
        if self.output.is_full() { self.flush() } else { Ok(()) }
    }

    /// Returns what to tell the user.
    fn plot(
        &mut self,
        ticket: &Ticket,
        answer: &Answer,
        timed: Option<&Timestamps>,
    ) -> Option<String> {
        let args = &self.context.args;
        let (grid, file) = ticket.grid.as_ref().zip(args.plot.as_ref())?;
        let plot = match (&answer.words, timed.zip(args.align.as_ref())) {
            (_, Some((timed, align))) => {
                plot::save_words(&timed.words, grid.rows() as f64 * align.frame_seconds, file)
            }
            (Some(words), None) => plot::save_spans(words, grid.rows(), file),
            (None, None) => {
                plot::save(grid, ticket.is_transposed, &answer.routes, args.plot_origin, file)
            }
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

    pub fn has_failures(&self) -> bool {
        self.failed > 0 || self.plot_failed
    }

    /// A program that reads stdout gets no summary, unless something could pass unseen.
    pub fn summarize(&self, is_interrupted: bool) {
        let Context { args, console, counts, began } = self.context;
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
            self.context.console.note("to solve the rest, run the same command with --resume");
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
