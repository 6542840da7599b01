//! The gRPC server.
//!
//! ```
//! use gridpath::server::{Config, Server};
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
//! # let shutdown = async {};
//! Server::new(Config::default())?.serve(listener, shutdown).await;
//! # Ok(()) }
//! ```

mod access;
mod admission;
mod call;
mod config;
mod connection;
mod gzip;
mod inbox;
mod metrics;
mod outbox;
mod pipeline;
mod reply;
mod request;
mod runner;
mod solver;
mod standard;
#[cfg(test)]
mod tests;
mod watch;

use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

pub use config::{Config, ConfigError, Tls};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

use self::admission::Admission;
use self::metrics::Metrics;
use self::pipeline::Pipeline;
use self::standard::StandardServices;
use crate::schedule::Scheduler;

const MOST_CONNECTIONS: usize = 4096;
/// Out of descriptors, `accept` fails at once, and would spin.
const PAUSE_AFTER_FAILED_ACCEPT: Duration = Duration::from_millis(100);
/// How long the last statuses have to get out, after the drain timeout.
const LAST_WORDS: Duration = Duration::from_secs(1);

/// The `gridpath.v1.Solver` service, with health checks and reflection.
pub struct Server {
    shared: Arc<Shared>,
    metrics_listener: Option<TcpListener>,
}

/// What connections and calls share.
struct Shared {
    resources: Arc<Resources>,
    scheduler: Scheduler<Pipeline>,
    standard: StandardServices,
    tls: Option<TlsAcceptor>,
    /// Shutdown has begun, and no new call is taken.
    draining: CancellationToken,
    /// The drain timeout has passed.
    out_of_time: CancellationToken,
}

/// What workers need too.
struct Resources {
    config: Config,
    admission: Admission,
    metrics: Metrics,
}

impl Server {
    /// Checks the configuration, and starts the workers' threads.
    pub fn new(mut config: Config) -> Result<Self, ConfigError> {
        config.check()?;
        config.max_job_time = config.max_job_time.min(config::LONGEST_TIME);
        let shared = Shared {
            tls: config.tls.as_ref().map(access::tls_acceptor).transpose()?,
            scheduler: Scheduler::new(config.workers).map_err(|cause| {
                ConfigError(format!("cannot start {} --workers: {cause}", config.workers))
            })?,
            standard: StandardServices::new(),
            resources: Arc::new(Resources {
                admission: Admission::new(&config),
                metrics: Metrics::new(),
                config,
            }),
            draining: CancellationToken::new(),
            out_of_time: CancellationToken::new(),
        };
        Ok(Self { shared: Arc::new(shared), metrics_listener: None })
    }

    /// Also answers `GET /metrics` on `listener`, in Prometheus's text format.
    #[must_use]
    pub fn with_metrics(self, listener: TcpListener) -> Self {
        Self { metrics_listener: Some(listener), ..self }
    }

    /// Serves until `shutdown` completes, then lets open calls finish for up to the drain timeout.
    pub async fn serve(self, listener: TcpListener, shutdown: impl Future<Output = ()>) {
        let Self { shared, metrics_listener } = self;
        // Dropping the set ends the task.
        let mut scrapes = JoinSet::new();
        if let Some(listener) = metrics_listener {
            scrapes.spawn(metrics::serve(listener, shared.clone()));
        }
        shared.standard.set_serving(true).await;
        announce(&listener, &shared.resources.config);

        let door = Door::new(listener, MOST_CONNECTIONS);
        let (mut connections, mut shutdown) = (JoinSet::new(), pin!(shutdown));
        loop {
            tokio::select! {
                () = &mut shutdown => break,
                Some(_) = connections.join_next() => {}
                (socket, peer, place) = door.accept() => {
                    connections.spawn(connection::serve(socket, peer, place, shared.clone()));
                }
            }
        }

        tracing::info!("shutting down");
        shared.standard.set_serving(false).await;
        shared.draining.cancel();
        drop(door);
        let mut all_closed = pin!(async { while connections.join_next().await.is_some() {} });
        if tokio::time::timeout(shared.resources.config.drain_timeout, &mut all_closed)
            .await
            .is_err()
        {
            tracing::warn!("the drain timeout has passed; ending the open calls");
            shared.out_of_time.cancel();
            let _ = tokio::time::timeout(LAST_WORDS, all_closed).await;
        }
    }
}

fn announce(listener: &TcpListener, config: &Config) {
    let Ok(address) = listener.local_addr() else { return };
    tracing::info!(%address, workers = config.workers, simd = solver::simd_name(), "listening");
    if access::is_open_to_strangers(address.ip(), config) {
        tracing::warn!(
            "anybody who can reach this address may call; consider --token-file or --tls-client-ca"
        );
    }
}

/// A listener with a limit on its open connections. Past it, callers wait in the backlog.
struct Door {
    listener: TcpListener,
    places: Arc<Semaphore>,
}

impl Door {
    fn new(listener: TcpListener, most_connections: usize) -> Self {
        Self { listener, places: Arc::new(Semaphore::new(most_connections)) }
    }

    async fn accept(&self) -> (TcpStream, SocketAddr, OwnedSemaphorePermit) {
        let place = self.places.clone().acquire_owned().await.expect("the door is never closed");
        loop {
            match self.listener.accept().await {
                Ok((socket, peer)) => return (socket, peer, place),
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    tokio::time::sleep(PAUSE_AFTER_FAILED_ACCEPT).await;
                }
            }
        }
    }
}
