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
mod outbox;
mod patience;
mod results;

use std::time::Duration;

use tokio_stream::Stream;

use crate::proto::Job;
use connection::Connection;
use limits::Limits;

pub use connection::Credentials;
pub use error::{Error, ErrorKind, Unanswered};
pub use results::Results;

/// A connection to a server, or to a load balancer in front of several.
///
/// It reconnects when it has to. Clones share the connection.
#[derive(Clone, Debug)]
pub struct Client {
    connection: Connection,
    limits: Limits,
}

impl Client {
    /// Connects to `http://host:port` or `https://host:port`, and asks the server for its limits.
    ///
    /// # Errors
    ///
    /// Within five seconds, if the URL or the credentials are malformed, nothing answers there, or
    /// the server refuses the caller.
    pub async fn connect(url: &str, credentials: Credentials) -> Result<Self, Error> {
        let connection = Connection::new(url, credentials)?;
        let limits = Limits::ask(&connection, url).await?;
        Ok(Self { connection, limits })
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
        dispatch::start(self.clone(), jobs, options)
    }
}

/// How [`Client::solve`] runs its jobs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The most jobs that run at once, over all calls and replicas. The default, 0, sets no limit.
    ///
    /// The client keeps up to 32 calls open, or two for each of one server's workers. A larger
    /// value here raises that, up to 512, which is how to keep many replicas busy.
    pub max_concurrency: u32,
    /// After the first result that is an error, cancel the rest and end with
    /// [`ErrorKind::Stopped`].
    pub stop_on_error: bool,
    /// How long to go on resubmitting after a call broke, while no result arrives. The default is
    /// one minute. A call that stays open counts as broken only after a silence of this plus twice
    /// the server's `max_job_time`, so a long job is not cut off.
    pub patience: Duration,
}

impl Default for Options {
    fn default() -> Self {
        Self { max_concurrency: 0, stop_on_error: false, patience: Duration::from_secs(60) }
    }
}
