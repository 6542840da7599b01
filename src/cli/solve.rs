//! Runs a solving command: one thread reads jobs, while this one prints their results.

use std::collections::HashMap;
use std::future::poll_fn;
use std::io::{self, IsTerminal};
use std::pin::pin;
use std::process::ExitCode;
use std::sync::Arc;
use std::task::Poll;
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::mpsc;
use tokio::time::{Instant, Interval, MissedTickBehavior, interval_at};
use tokio_stream::StreamExt;
use tokio_stream::wrappers::ReceiverStream;

use super::args::SolveArgs;
use super::console::Console;
use super::endpoint;
use super::failure::{Failure, USAGE};
use super::feed::{Feed, InputCounts, JobSeries};
use super::input::Input;
use super::report::Report;
use crate::client::{Client, ErrorKind};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

/// Solves the jobs that `submit` finds in each input.
pub(super) fn run(
    args: SolveArgs,
    submit: impl Fn(&Input, &mut Feed) + Send + 'static,
) -> ExitCode {
    let args = Arc::new(args);
    let inputs = Input::all(&args.files);
    let is_typed =
        io::stdin().is_terminal() && inputs.iter().any(|input| matches!(input, Input::Stdin));
    let console = Arc::new(Console::new(!is_typed));
    let counts = Arc::new(InputCounts::default());
    let mut report = Report::new(&args, &console, &counts);

    let read = move |feed: &mut Feed| inputs.iter().for_each(|input| submit(input, feed));
    let outcome = read_and_solve(&args, &console, &counts, read, &mut report);
    console.end_progress();
    match outcome {
        Ok(()) => {
            report.summarize();
            ExitCode::from(u8::from(report.has_failures() || report.unanswered() > 0))
        }
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => {
            ExitCode::from(u8::from(report.has_failures()))
        }
        Err(failure) => {
            console.error(&failure);
            match failure {
                Failure::Usage(_) => ExitCode::from(USAGE),
                Failure::Client(error) if error.kind() == ErrorKind::Config => {
                    ExitCode::from(USAGE)
                }
                _ => ExitCode::FAILURE,
            }
        }
    }
}

fn read_and_solve(
    args: &Arc<SolveArgs>,
    console: &Arc<Console>,
    counts: &Arc<InputCounts>,
    read: impl FnOnce(&mut Feed) + Send + 'static,
    report: &mut Report,
) -> Result<(), Failure> {
    // One thread for the client and one for the embedded server's sockets. Neither computes.
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
    let runtime = runtime.map_err(Failure::Start)?;
    let (mut feed, runs) =
        Feed::new(args.clone(), console.clone(), counts.clone(), runtime.handle().clone());
    let reader = thread::Builder::new().spawn(move || read(&mut feed)).map_err(Failure::Start)?;
    let outcome = runtime.block_on(solve_runs(args, runs, report));
    // After a failure, the reader may be waiting for input and the workers may be computing.
    runtime.shutdown_background();
    outcome.and_then(|()| reader.join().map_err(|_| Failure::ReaderPanicked))
}

async fn solve_runs(
    args: &SolveArgs,
    mut runs: mpsc::Receiver<JobSeries>,
    report: &mut Report<'_>,
) -> Result<(), Failure> {
    let client = endpoint::connect(args).await?;
    let mut progress = interval_at(Instant::now() + PROGRESS_INTERVAL, PROGRESS_INTERVAL);
    progress.set_missed_tick_behavior(MissedTickBehavior::Delay);
    while let Some(mut run) = wait(runs.recv(), &mut progress, report).await? {
        run.options.bulk = args.remote.bulk;
        let outcome = solve_run(&client, run, &mut progress, report).await;
        report.end_run()?;
        match outcome {
            Err(Failure::Client(error)) if error.kind() == ErrorKind::Stopped => {
                report.console().error(error)
            }
            outcome => outcome?,
        }
    }
    Ok(())
}

async fn solve_run(
    client: &Client,
    run: JobSeries,
    progress: &mut Interval,
    report: &mut Report<'_>,
) -> Result<(), Failure> {
    let tickets = Arc::new(Mutex::new(HashMap::new()));
    let (issued, mut sent) = (Arc::clone(&tickets), 0_u64);
    let jobs = ReceiverStream::new(run.jobs).map(move |(job, ticket)| {
        issued.lock().insert(sent, ticket);
        sent += 1;
        job
    });
    let mut results = client.solve(jobs, run.options);
    while let Some(result) = wait(results.next(), progress, report).await? {
        let result = result?;
        let ticket = tickets.lock().remove(&result.index());
        // The client yields each index once. Otherwise the summary shows a job without a result.
        if let Some(ticket) = ticket {
            report.result(result, ticket)?;
        }
    }
    Ok(())
}

/// Waits for `next`. Results that arrive together share a write, and none stays unwritten during a wait.
async fn wait<T>(
    next: impl Future<Output = T>,
    progress: &mut Interval,
    report: &mut Report<'_>,
) -> io::Result<T> {
    let mut next = pin!(next);
    poll_fn(|context| {
        if let Poll::Ready(output) = next.as_mut().poll(context) {
            return Poll::Ready(Ok(output));
        }
        report.flush()?;
        while progress.poll_tick(context).is_ready() {
            report.show_progress();
        }
        Poll::Pending
    })
    .await
}
