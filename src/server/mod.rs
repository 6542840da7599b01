//! The gRPC service, and a server that runs it.
//!
//! ```
//! use gridpath::server::{Config, Server};
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
//! # let shutdown = async {};
//! Server::new(Config::default())?.serve(listener, shutdown).await?;
//! # Ok(()) }
//! ```
//!
//! To run the service in a tonic server of your own, see [`SolverService`].

mod auth;
mod call;
mod config;
mod metrics;
mod printable;
mod service;
mod shared;
#[cfg(test)]
mod tests;
mod transport;

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

pub use auth::{Tls, Token};
pub use config::{Config, ConfigError};
#[cfg(feature = "cli")]
pub(crate) use config::{DRAIN_MARGIN, LEAST_BUDGET};
pub use service::SolverService;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use self::shared::Shared;
use self::transport::listener::Listener;
use self::transport::{connection, scrape};
use crate::solve::vector_levels;
use crate::wire;

/// The most connections that [`Server::serve`] has open at once.
pub(crate) const MOST_CONNECTIONS: usize = 4096;
/// How long the last statuses have to get out, after the drain timeout.
const GRACE_PERIOD: Duration = Duration::from_secs(1);

/// The `gridpath.v1.Solver` service, with health checks and reflection.
pub struct Server {
    shared: Arc<Shared>,
    metrics_listener: Option<TcpListener>,
}

impl Server {
    /// Checks the configuration, and starts the workers' threads.
    pub fn new(config: Config) -> Result<Self, ConfigError> {
        let shared = Arc::new(Shared::new(config, Arc::new(wire::solve))?);
        Ok(Self { shared, metrics_listener: None })
    }

    /// Also answers `GET /metrics` on `listener`, in Prometheus's text format.
    #[must_use]
    pub fn with_metrics(self, listener: TcpListener) -> Self {
        Self { metrics_listener: Some(listener), ..self }
    }

    /// The `Solver` service alone, to mount in a server of your own. All that this returns share
    /// the workers and the budget, with each other and with [`serve`](Self::serve).
    pub fn service(&self) -> SolverService {
        SolverService::new(self.shared.clone())
    }

    /// A handle that changes the tokens and certificates while the server runs.
    pub fn reloader(&self) -> Reloader {
        Reloader(self.shared.clone())
    }

    /// Reports `count` in the metrics, as the log lines that were dropped.
    #[cfg(feature = "cli")]
    pub(crate) fn count_dropped_log_lines(&self, count: impl Fn() -> u64 + Send + Sync + 'static) {
        self.shared.metrics.dropped_log_lines.get_or_init(|| Box::new(count));
    }

    /// Serves until `shutdown` completes, then lets open calls finish for up to the drain timeout.
    ///
    /// # Errors
    ///
    /// At once, if `listener` is beyond loopback and the server is not safe there: see
    /// [`Config::insecure`].
    pub async fn serve(
        self,
        listener: TcpListener,
        shutdown: impl Future<Output = ()>,
    ) -> Result<(), ConfigError> {
        let address = listener.local_addr().map_err(|cause| ConfigError(cause.to_string()))?;
        self.shared.config.check_address(address.ip())?;
        self.run(Listener::tcp(listener, MOST_CONNECTIONS), shutdown).await;
        Ok(())
    }

    /// As [`serve`](Self::serve), on a Unix socket.
    #[cfg(unix)]
    pub async fn serve_unix(
        self,
        listener: tokio::net::UnixListener,
        shutdown: impl Future<Output = ()>,
    ) {
        self.run(Listener::unix(listener, MOST_CONNECTIONS), shutdown).await;
    }

    async fn run(self, listener: Listener, shutdown: impl Future<Output = ()>) {
        let Self { shared, metrics_listener } = self;
        // Dropping the set ends the task.
        let mut scrapes = JoinSet::new();
        if let Some(listener) = metrics_listener {
            scrapes.spawn(scrape::serve(listener, SolverService::new(shared.clone())));
        }
        shared.standard.set_serving(true).await;
        let Config { workers, memory_budget_bytes, .. } = shared.config;
        let simd = vector_levels()[0].0;
        tracing::info!(address = %listener.address(), workers, simd, memory_budget_bytes, "listening");

        let mut connections = JoinSet::new();
        let mut shutdown = pin!(shutdown);
        loop {
            tokio::select! {
                () = &mut shutdown => break,
                Some(_) = connections.join_next() => {}
                accepted = listener.accept() => {
                    connections.spawn(connection::serve(accepted, shared.clone()));
                }
            }
        }

        tracing::info!("shutting down");
        shared.standard.set_serving(false).await;
        for accepted in listener.close() {
            connections.spawn(connection::serve(accepted, shared.clone()));
        }
        shared.draining.cancel();
        let mut all_closed = pin!(async { while connections.join_next().await.is_some() {} });
        if tokio::time::timeout(shared.config.drain_timeout, &mut all_closed).await.is_err() {
            tracing::warn!("the drain timeout has passed; ending the open calls");
            shared.out_of_time.cancel();
            let _ = tokio::time::timeout(GRACE_PERIOD, all_closed).await;
        }
    }
}

/// Changes a running server's tokens and certificates. A caller who is no longer let in starts no
/// call on any connection, and its streams take no new batch. Jobs that were accepted go on.
#[derive(Clone)]
pub struct Reloader(Arc<Shared>);

impl Reloader {
    /// From now on, a call needs one of these tokens. With none, nobody gets in.
    ///
    /// # Errors
    ///
    /// If a token breaks the rules of [`Token`]. It admits nobody, and the others hold all the same.
    pub fn set_tokens(&self, tokens: &[Token]) -> Result<(), ConfigError> {
        self.0.access.set_tokens(tokens).map_err(ConfigError)
    }

    /// From now on, new connections get this certificate, and every call needs a client certificate
    /// from these authorities, if the server began with some. It must have begun with TLS.
    ///
    /// # Errors
    ///
    /// If a part cannot be used. A bad certificate or key keeps the old ones, and a bad authority
    /// admits nobody. The other parts hold all the same.
    pub fn set_tls(&self, tls: &Tls) -> Result<(), ConfigError> {
        self.0.access.set_tls(tls).map_err(ConfigError)
    }
}
