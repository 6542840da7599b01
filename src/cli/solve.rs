//! Runs a solving command: other threads read jobs, while this one prints their results.

use std::future::poll_fn;
use std::io::{self, IsTerminal};
use std::pin::pin;
use std::process::ExitCode;
use std::sync::Arc;
use std::task::Poll;
use std::thread;
use std::time::Duration;

use fnv::FnvHashMap;
use tokio::runtime::Builder;
use tokio::sync::mpsc;
use tokio::time::{Instant, Interval, MissedTickBehavior, interval_at, timeout};
use tokio_stream::StreamExt;

use super::args::SolveArgs;
use super::console::Console;
use super::endpoint::Endpoint;
use super::failure::Failure;
use super::feed::{Feed, Invocation, Series};
use super::input::Inputs;
use super::interrupt::CtrlC;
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
) -> Result<ExitCode, Failure> {
    let inputs = Inputs::new(&args.files, args.written_files(), args.align.is_some());
    let console = Console::new(!(io::stdin().is_terminal() && inputs.has_stdin()));
    let began = std::time::Instant::now();
    let invocation = Arc::new(Invocation { args, console, counts: Default::default(), began });

    // A client needs a thread that goes on while this one is stuck writing.
    let mut builder = match invocation.args.remote.server() {
        Some(_) => Builder::new_multi_thread(),
        None => Builder::new_current_thread(),
    };
    let runtime = builder.worker_threads(1).enable_all().build().map_err(Failure::Start)?;
    let outcome = runtime.block_on(read_and_solve(&invocation, inputs, submit));
    // After a failure, the reader may be waiting for input and the workers may be computing.
    runtime.shutdown_background();
    outcome
}

async fn read_and_solve(
    invocation: &Arc<Invocation>,
    mut inputs: Inputs,
    submit: impl FnOnce(&Inputs, &mut Feed) + Send + 'static,
) -> Result<ExitCode, Failure> {
    let job_files = output::check_files(&invocation.args).map_err(Failure::Usage)?;
    let deadline = invocation.args.remote.deadline.unwrap_or(Duration::MAX);
    let endpoint = timeout(deadline, Endpoint::connect(&invocation.args)).await;
    let endpoint =
        endpoint.map_err(|_| Failure::Deadline(deadline, " while connecting".into()))??;
    if let Some(client) = endpoint.client() {
        tokio::spawn(silence::watch(client.clone(), invocation.clone()));
    }
    let output = Output::open(&invocation.args, &mut inputs, job_files)?;
    let (mut feed, series) = Feed::new(invocation.clone(), endpoint, output.kept.clone());
    let mut ticks = interval_at(Instant::now() + TICK, TICK);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let ctrl_c = CtrlC::catch().map_err(Failure::Start)?;
    let mut printer = Printer { report: Report::new(invocation, output), ticks, ctrl_c };

    let reader = thread::Builder::new().spawn(move || submit(&inputs, &mut feed));
    let reader = reader.map_err(Failure::Start)?;
    let solved = printer.print_all(series).await.map_err(|failure| match failure {
        Failure::Client(error) if error.kind() == ErrorKind::TimedOut => {
            Failure::Deadline(deadline, error.to_string().replacen(&error.reason(), "", 1))
        }
        other => other,
    });
    let solved = solved.and_then(|()| reader.join().map_err(|_| Failure::ReaderPanicked));
    let solved = solved.and_then(|()| match invocation.counts.misplaced.get() {
        Some(id) => Err(Failure::Usage(format!(
            "cannot resume: the output has another job in the place of {id}, as happens when a file of many grids could be read in only one of the runs; start again with --force, and without --resume"
        ))),
        None => Ok(()),
    });
    let Printer { mut report, ctrl_c, .. } = printer;
    let written = report.finish(solved.is_ok());
    invocation.console.end_progress();
    match solved.and(written.map_err(Failure::Output)) {
        Ok(()) => {
            report.summarize(false);
            Ok(u8::from(report.has_failures() || invocation.counts.unanswered() > 0).into())
        }
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => {
            Ok(u8::from(report.has_failures()).into())
        }
        Err(Failure::Interrupted) => {
            report.summarize(true);
            Ok(ctrl_c.end_process())
        }
        Err(failure @ Failure::Usage(_)) => Err(failure),
        Err(failure) => {
            invocation.console.error(failure);
            report.say_how_to_resume();
            Ok(ExitCode::FAILURE)
        }
    }
}

struct Printer<'a> {
    report: Report<'a>,
    ticks: Interval,
    ctrl_c: CtrlC,
}

impl Printer<'_> {
    async fn print_all(&mut self, mut all_series: mpsc::Receiver<Series>) -> Result<(), Failure> {
        while let Some(series) = self.wait(all_series.recv()).await? {
            self.print_series(series).await?;
        }
        Ok(())
    }

    async fn print_series(
        &mut self,
        Series { mut results, mut tickets }: Series,
    ) -> Result<(), Failure> {
        // By the stream's index, which is the count of tickets before each.
        let mut waiting = FnvHashMap::default();
        let mut received = 0;
        while let Some(result) = self.wait(results.next()).await? {
            let result = match result {
                Ok(result) => result,
                Err(error) if error.kind() == ErrorKind::Stopped => {
                    self.report.error(error)?;
                    break;
                }
                Err(error) => return Err(error.into()),
            };
            while received <= result.index()
                && let Ok(Some(ticket)) = tickets.try_recv()
            {
                waiting.insert(received, ticket);
                received += 1;
            }
            let ticket =
                waiting.remove(&result.index()).expect("a job has one ticket and one result");
            self.report.result(result, ticket)?;
        }
        waiting.into_values().try_for_each(|ticket| self.report.stopped(ticket))?;
        while let Some(Some(ticket)) = self.wait(tickets.recv()).await? {
            self.report.stopped(ticket)?;
        }
        Ok(())
    }

    /// Waits for `next`. Results that arrive together share a write, and none stays unwritten
    /// during a wait.
    async fn wait<T>(&mut self, next: impl Future<Output = T>) -> Result<T, Failure> {
        let mut next = pin!(next);
        poll_fn(|context| {
            if self.ctrl_c.has_come() {
                return Poll::Ready(Err(Failure::Interrupted));
            }
            if let Poll::Ready(output) = next.as_mut().poll(context) {
                return Poll::Ready(Ok(output));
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
