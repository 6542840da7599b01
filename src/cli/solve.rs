//! Runs a solving command: other threads read jobs, while this one prints their results.

use std::future::poll_fn;
use std::io::{self, IsTerminal};
use std::pin::pin;
use std::process::ExitCode;
use std::sync::Arc;
use std::task::Poll;
use std::thread;
use std::time::Duration;

use tokio::runtime::Builder;
use tokio::sync::mpsc;
use tokio::time::{Instant, Interval, MissedTickBehavior, interval_at};
use tokio_stream::StreamExt;

use super::args::SolveArgs;
use super::console::Console;
use super::endpoint::Endpoint;
use super::failure::{Failure, USAGE};
use super::feed::{Context, Feed, JobSeries, STOPPED, Unsolved};
use super::input::Inputs;
use super::interrupt::Interrupt;
use super::output::{self, Output};
use super::report::Report;
use super::silence;
use crate::client::ErrorKind;

/// How often the progress bar moves, and Ctrl-C is looked for.
const TICK: Duration = Duration::from_millis(100);

/// Solves the jobs that `submit` finds in the inputs.
pub(super) fn run(
    args: SolveArgs,
    submit: impl FnOnce(&Inputs, &mut Feed) + Send + 'static,
) -> ExitCode {
    let inputs = Inputs::new(&args.files, args.written_files());
    let console = Console::new(!(io::stdin().is_terminal() && inputs.has_stdin()));
    let context = Arc::new(Context { args, console, counts: Default::default() });

    // A client needs a thread that goes on while this one is stuck writing.
    let mut builder = match context.args.remote.server() {
        Some(_) => Builder::new_multi_thread(),
        None => Builder::new_current_thread(),
    };
    let runtime = builder.worker_threads(1).enable_all().build().map_err(Failure::Start);
    let outcome = runtime.and_then(|runtime| {
        let outcome = runtime.block_on(read_and_solve(&context, inputs, submit));
        // After a failure, the reader may be waiting for input and the workers may be computing.
        runtime.shutdown_background();
        outcome
    });
    context.console.end_progress();
    outcome.unwrap_or_else(|failure| {
        context.console.error(&failure);
        match failure {
            Failure::Usage(_) => ExitCode::from(USAGE),
            Failure::Client(error) if error.kind() == ErrorKind::Config => ExitCode::from(USAGE),
            _ => ExitCode::FAILURE,
        }
    })
}

async fn read_and_solve(
    context: &Arc<Context>,
    mut inputs: Inputs,
    submit: impl FnOnce(&Inputs, &mut Feed) + Send + 'static,
) -> Result<ExitCode, Failure> {
    let began = std::time::Instant::now();
    output::check_files(&context.args).map_err(Failure::Usage)?;
    let endpoint = Endpoint::connect(&context.args).await?;
    if let Endpoint::Remote(client) = &endpoint {
        tokio::spawn(silence::watch(client.clone(), context.clone()));
    }
    let output = Output::open(&context.args, &mut inputs)?;
    let (mut feed, series, unsolved) =
        Feed::new(context.clone(), endpoint.capacity(), output.kept());
    let mut ticks = interval_at(Instant::now() + TICK, TICK);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let interrupt = Interrupt::catch().map_err(Failure::Start)?;
    let mut printer =
        Printer { report: Report::new(context, output, began), unsolved, ticks, interrupt };

    let reader = thread::Builder::new().spawn(move || submit(&inputs, &mut feed));
    let reader = reader.map_err(Failure::Start)?;
    let solved = printer.solve_all(&endpoint, series, context.args.remote.bulk).await;
    let solved = solved.and_then(|()| reader.join().map_err(|_| Failure::ReaderPanicked));
    let solved = solved.and_then(|()| match context.counts.misplaced.get() {
        Some(id) => Err(Failure::Usage(format!(
            "cannot resume: the output has another job in the place of {id}, as happens when a file of many grids could be read in only one of the runs; start again with --force, and without --resume"
        ))),
        None => Ok(()),
    });
    let Printer { mut report, interrupt, .. } = printer;
    let written = report.finish(solved.is_ok());
    context.console.end_progress();
    match solved.and(written.map_err(Failure::Output)) {
        Ok(()) => {
            report.summarize(false);
            Ok(u8::from(report.has_failures() || context.counts.unanswered() > 0).into())
        }
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => {
            Ok(u8::from(report.has_failures()).into())
        }
        Err(Failure::Interrupted) => {
            report.summarize(true);
            Ok(interrupt.end_process())
        }
        Err(failure @ Failure::Usage(_)) => Err(failure),
        Err(failure) => {
            context.console.error(failure);
            report.say_how_to_resume();
            Ok(ExitCode::FAILURE)
        }
    }
}

struct Printer<'a> {
    report: Report<'a>,
    unsolved: mpsc::Receiver<Unsolved>,
    ticks: Interval,
    interrupt: Interrupt,
}

impl Printer<'_> {
    async fn solve_all(
        &mut self,
        endpoint: &Endpoint,
        mut all_series: mpsc::Receiver<JobSeries>,
        is_bulk: bool,
    ) -> Result<(), Failure> {
        while let Some(mut series) = self.wait(all_series.recv()).await? {
            series.options.bulk = is_bulk;
            self.solve_series(endpoint, series).await?;
        }
        // The feed is gone, so nothing more can be left unsolved.
        self.wait(async {}).await
    }

    async fn solve_series(
        &mut self,
        endpoint: &Endpoint,
        series: JobSeries,
    ) -> Result<(), Failure> {
        let JobSeries { options, jobs, tickets } = series;
        let mut results = endpoint.solve(jobs, options);
        while let Some(result) = self.wait(results.next()).await? {
            match result {
                Ok(result) => {
                    let ticket = tickets.lock().remove(&result.index());
                    // Each index comes once. Otherwise the summary shows a job without a result.
                    ticket.map_or(Ok(()), |ticket| self.report.result(result, ticket))?;
                }
                Err(error) if error.kind() == ErrorKind::Stopped => self.report.error(error)?,
                Err(error) => return Err(error.into()),
            }
        }
        drop(results);
        for (_, ticket) in std::mem::take(&mut *tickets.lock()) {
            self.report.unsolved(Unsolved {
                index: ticket.index,
                id: ticket.id,
                cause: STOPPED.into(),
            })?;
        }
        Ok(())
    }

    /// Waits for `next`. Results that arrive together share a write, and none stays unwritten
    /// during a wait.
    async fn wait<T>(&mut self, next: impl Future<Output = T>) -> Result<T, Failure> {
        let mut next = pin!(next);
        poll_fn(|context| {
            if self.interrupt.has_come() {
                return Poll::Ready(Err(Failure::Interrupted));
            }
            while let Ok(unsolved) = self.unsolved.try_recv() {
                self.report.unsolved(unsolved)?;
            }
            if let Poll::Ready(output) = next.as_mut().poll(context) {
                return Poll::Ready(Ok(output));
            }
            while let Poll::Ready(Some(unsolved)) = self.unsolved.poll_recv(context) {
                self.report.unsolved(unsolved)?;
            }
            self.report.flush()?;
            while self.ticks.poll_tick(context).is_ready() {
                self.report.show_progress();
            }
            Poll::Pending
        })
        .await
    }
}
