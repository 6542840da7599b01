//! A client that takes any number of jobs and yields each one's result exactly once.
//!
//! A load balancer spreads calls, not messages. So the client cuts its jobs into many calls, keeps
//! a bounded number of them open, and when one breaks, resubmits the jobs that have no result.
//!
//! ```no_run
//! use gridpath::client::{Client, Credentials, Options};
//! use gridpath::proto::{Grid, Harvest, Job, job::Problem};
//! use tokio_stream::StreamExt;
//!
//! # async fn example() -> Result<(), gridpath::client::Error> {
//! let job = Job {
//!     grid: Some(Grid { text: "[[3,1,1],[2,5,1]]".into(), ..Default::default() }),
//!     problem: Some(Problem::Harvest(Harvest::default())),
//!     ..Default::default()
//! };
//! let client = Client::connect("http://127.0.0.1:50051", Credentials::default()).await?;
//! let mut results = client.solve(tokio_stream::iter([job]), Options::default());
//! while let Some(result) = results.next().await {
//!     println!("{:?}", result?.outcome);
//! }
//! # Ok(())
//! # }
//! ```

mod connection;
mod delivery;
mod dispatch;
mod encoded;
mod limits;
mod progress;
mod remedy;
mod replicas;

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{OptionFuture, select_ok};
use tokio::time::{Instant, sleep_until};
use tokio_stream::Stream;
use tokio_util::task::AbortOnDropHandle;

use self::connection::Connection;
pub use self::connection::Credentials;
#[doc(hidden)]
pub use self::connection::without_login;
use self::delivery::Dispatch;
use self::limits::{ServerLimits, server_info};
use self::progress::Progress;
use self::replicas::Replicas;
use crate::proto::{Job, ServerInfo};
use crate::stream::{self, Tally};
pub use crate::stream::{Error, ErrorKind, JobSender, Options, Results, Unanswered};

/// A longer timeout is none in practice, and could overflow a clock.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 3600);

/// A connection to a server or a load balancer, or one to each of several replicas.
///
/// It reconnects when it has to. Clones share the connections.
#[derive(Clone, Debug)]
pub struct Client {
    replicas: Replicas,
    limits: ServerLimits,
}

impl Client {
    /// Connects to `http://host:port`, `https://host:port` or `unix:PATH`, and asks the server for
    /// its limits.
    ///
    /// # Errors
    ///
    /// Within five seconds, if the URL or the credentials are malformed, nothing answers there, or
    /// the server refuses the caller.
    pub async fn connect(url: &str, credentials: Credentials) -> Result<Self, Error> {
        Self::connect_to_replicas([url], credentials).await
    }

    /// Connects to several servers, and spreads calls over them with no proxy. One that is down,
    /// now or later, is left out until it is back.
    ///
    /// # Errors
    ///
    /// As [`connect`](Self::connect), if none of them answers, or if one refuses the caller.
    pub async fn connect_to_replicas(
        urls: impl IntoIterator<Item = impl AsRef<str>>,
        credentials: Credentials,
    ) -> Result<Self, Error> {
        let replicas = Replicas::new(urls, &credentials)?;
        Ok(Self { limits: ServerLimits::ask_all(&replicas).await?, replicas })
    }

    /// Asks a server for its version, limits and load. Of several, it is the first that answers.
    ///
    /// # Errors
    ///
    /// If none answers within five seconds.
    pub async fn info(&self) -> Result<ServerInfo, Error> {
        let ask = async |connection: &Connection| {
            let answer = server_info(connection, Instant::now()).await;
            answer.map_err(|status| connection.unreachable(&status))
        };
        let answers = self.replicas.connections().map(|connection| Box::pin(ask(connection)));
        Ok(select_ok(answers).await?.0)
    }

    /// The URLs of the servers that have jobs under way, and have answered nothing for some seconds.
    /// Other replicas take over those jobs, if there are any.
    pub fn frozen_servers(&self) -> Vec<String> {
        self.replicas.frozen().map(String::from).collect()
    }

    /// In bytes.
    #[cfg(feature = "cli")]
    pub(crate) fn largest_job(&self) -> usize {
        self.limits.request_bytes
    }

    /// Solves `jobs` and yields their results in order of finishing.
    ///
    /// A result's `index` is its job's position in `jobs`. Jobs are read only as fast as results
    /// are taken, so memory stays bounded, and a job is sent without waiting for the next one.
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime.
    pub fn solve(
        &self,
        jobs: impl Stream<Item = Job> + Send + 'static,
        options: Options,
    ) -> Results {
        let (sender, results) = self.open(options);
        // The sender outlives a source that panics, so that the panic comes before the stream's end.
        let sender = Arc::new(sender);
        let lent = sender.clone();
        let reading = in_background(async move { lent.send_all(jobs).await });
        results.with(async move {
            reading.await;
            sender.abandon();
        })
    }

    /// As [`solve`](Self::solve), for jobs that are handed over one at a time, and may hold their
    /// grids outside their messages.
    pub fn open(&self, options: Options) -> (JobSender, Results) {
        let read_ahead = self.limits.read_ahead(options.max_concurrency);
        stream::open(read_ahead, &options, |tally| {
            let work = in_background(self.clone().deliver(tally.clone(), options.clone()));
            async move {
                work.await;
                // If jobs are left, it is because the task was cancelled.
                tally.end_if_unanswered(Error::new(ErrorKind::NoProgress, "the runtime shut down"));
            }
        })
    }

    fn deliver(self, tally: Arc<Tally>, options: Options) -> impl Future<Output = ()> {
        let Self { replicas, limits } = self;
        let deadline = options.timeout.map(|timeout| Instant::now() + timeout.min(LONGEST_TIMEOUT));
        let progress = Progress::new(options.patience);
        let dispatch = Arc::new(Dispatch { replicas, limits, options, deadline, progress, tally });
        async move {
            tokio::select! {
                () = dispatch::run(dispatch.clone()) => {}
                () = dispatch.replicas.watch() => {}
                () = dispatch.tally.until_ended() => {}
                Some(()) = OptionFuture::from(deadline.map(sleep_until)) => {
                    let timeout = dispatch.options.timeout.unwrap_or_default();
                    let message = format!("no result within the timeout of {timeout:.1?}");
                    dispatch.tally.end(Error::new(ErrorKind::TimedOut, message));
                }
            }
        }
    }
}

/// Starts `work` as a task, which ends when the future is dropped. Its panic becomes the future's.
fn in_background(work: impl Future<Output = ()> + Send + 'static) -> impl Future<Output = ()> {
    let task = AbortOnDropHandle::new(tokio::spawn(work));
    async {
        if let Some(panic) = task.await.err().and_then(|error| error.try_into_panic().ok()) {
            std::panic::resume_unwind(panic);
        }
    }
}
