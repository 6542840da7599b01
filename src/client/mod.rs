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

mod call;
mod connection;
mod cutter;
mod delivery;
mod dispatch;
mod encoded;
mod error;
mod limits;
mod options;
mod progress;
mod replicas;
mod results;
mod results_channel;

use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_stream::Stream;

use crate::proto::{Job, ServerInfo};
use limits::{ASK_TIMEOUT, Limits, server_info};
use replicas::Replicas;

pub use connection::Credentials;
pub use error::{Error, ErrorKind, Unanswered};
pub use options::Options;
pub use results::Results;

/// A connection to a server or a load balancer, or one to each of several replicas.
///
/// It reconnects when it has to. Clones share the connections.
#[derive(Clone, Debug)]
pub struct Client {
    replicas: Replicas,
    limits: Limits,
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
        Ok(Self { limits: Limits::ask_all(&replicas).await?, replicas })
    }

    /// Asks a server for its version, limits and load. Of several, it is the first that answers.
    ///
    /// # Errors
    ///
    /// If none answers within five seconds.
    pub async fn info(&self) -> Result<ServerInfo, Error> {
        let ask = async |connection: connection::Connection| {
            let cause = match timeout(ASK_TIMEOUT, server_info(&connection)).await {
                Ok(Ok(info)) => return Ok(info),
                Ok(Err(status)) => error::explain(&status),
                Err(_) => format!("no answer in {ASK_TIMEOUT:?}"),
            };
            Err(format!("cannot ask {}: {cause}", connection.url))
        };
        let mut answers: JoinSet<_> = self.replicas.connections().cloned().map(ask).collect();
        let mut complaints = Vec::new();
        while let Some(answer) = answers.join_next().await {
            match answer.map_err(|_| Error::runtime_gone())? {
                Ok(info) => return Ok(info),
                Err(complaint) => complaints.push(complaint),
            }
        }
        Err(Error::new(ErrorKind::Unreachable, complaints.join("; ")))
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
        dispatch::start(self.replicas.clone(), self.limits, jobs, options)
    }
}
