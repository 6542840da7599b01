//! The gRPC service, and a server that runs it.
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
//!
//! To run the service in a tonic server of your own, see [`SolverService`].

mod call;
mod certificate;
mod config;
mod connection;
mod headers;
mod listener;
mod method;
mod metrics;
mod peer;
mod record;
mod reply;
mod request;
mod rpc;
mod scrape;
mod service;
mod shared;
mod standard;
mod tenants;
#[cfg(test)]
mod tests;
mod tls;

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

pub use config::{Config, ConfigError, Tls, Token};
pub use service::SolverService;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use self::listener::Listener;
use self::shared::Shared;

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
        Ok(Self { shared: Arc::new(Shared::new(config)?), metrics_listener: None })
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
    pub async fn serve(self, listener: TcpListener, shutdown: impl Future<Output = ()>) {
        let address = listener.local_addr().ok();
        let is_open = address.is_some_and(|address| self.shared.config.is_open_at(address.ip()));
        self.run(Listener::tcp(listener, MOST_CONNECTIONS), is_open, shutdown).await;
    }

    /// As [`serve`](Self::serve), on a Unix socket.
    #[cfg(unix)]
    pub async fn serve_unix(
        self,
        listener: tokio::net::UnixListener,
        shutdown: impl Future<Output = ()>,
    ) {
        self.run(Listener::unix(listener, MOST_CONNECTIONS), false, shutdown).await;
    }

    async fn run(self, listener: Listener, is_open: bool, shutdown: impl Future<Output = ()>) {
        let Self { shared, metrics_listener } = self;
        // Dropping the set ends the task.
        let mut scrapes = JoinSet::new();
        if let Some(listener) = metrics_listener {
            scrapes.spawn(scrape::serve(listener, SolverService::new(shared.clone())));
        }
        shared.standard.set_serving(true).await;
        let (address, workers) = (listener.address(), shared.config.workers);
        tracing::info!(%address, workers, simd = rpc::simd_name(), "listening");
        if is_open {
            tracing::warn!(
                "anybody who can reach this address may call; consider --token-file or --tls-client-ca"
            );
        }

        let (mut connections, mut shutdown) = (JoinSet::new(), pin!(shutdown));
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

/// Changes a running server's tokens and certificates. Open calls go on, and after an error the
/// old setting stays.
#[derive(Clone)]
pub struct Reloader(Arc<Shared>);

impl Reloader {
    /// From now on, a new call needs one of these tokens.
    pub fn set_tokens(&self, tokens: &[Token]) -> Result<(), ConfigError> {
        self.0.set_tokens(tokens)
    }

    /// From now on, new connections use these certificates. The server must have begun with TLS.
    pub fn set_tls(&self, tls: &Tls) -> Result<(), ConfigError> {
        if self.0.config.tls.is_none() {
            return Err(ConfigError("the server was started without TLS".into()));
        }
        *self.0.tls.write() = Some(tls::acceptor(tls)?);
        Ok(())
    }
}
