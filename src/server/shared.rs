//! What a server's connections and calls have in common.

use std::sync::Arc;

use http::HeaderMap;
use parking_lot::RwLock;
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

use super::config::{Config, ConfigError, LONGEST_TIME, Token};
use super::metrics::Metrics;
use super::standard::StandardServices;
use super::tenants::{Tenant, TokenTable};
use super::tls;
use crate::engine::{ANONYMOUS, Engine};

pub(super) struct Shared {
    pub config: Config,
    pub engine: Engine,
    pub metrics: Metrics,
    pub standard: StandardServices,
    pub anonymous: Arc<Tenant>,
    /// `None` if calls need no token.
    tokens: RwLock<Option<TokenTable>>,
    pub tls: RwLock<Option<TlsAcceptor>>,
    /// Shutdown has begun.
    pub draining: CancellationToken,
    /// The drain timeout has passed.
    pub out_of_time: CancellationToken,
}

impl Shared {
    pub fn new(mut config: Config) -> Result<Self, ConfigError> {
        config.max_job_time = config.max_job_time.min(LONGEST_TIME);
        let engine = config.start_engine()?;
        let tls = config.tls.as_ref().map(tls::acceptor).transpose()?;
        let metrics = Metrics::default();
        let shared = Self {
            anonymous: Tenant::new(ANONYMOUS, 1, &engine, &metrics),
            config,
            engine,
            metrics,
            standard: StandardServices::new(),
            tokens: RwLock::new(None),
            tls: RwLock::new(tls),
            draining: CancellationToken::new(),
            out_of_time: CancellationToken::new(),
        };
        if let Some(tokens) = shared.config.all_tokens() {
            shared.set_tokens(&tokens)?;
        }
        Ok(shared)
    }

    pub fn set_tokens(&self, tokens: &[Token]) -> Result<(), ConfigError> {
        *self.tokens.write() = Some(TokenTable::new(tokens, &self.engine, &self.metrics)?);
        Ok(())
    }

    /// The tenant that a client certificate with this name stands for.
    pub fn tenant_named(&self, name: &str) -> Arc<Tenant> {
        Tenant::new(name, 1, &self.engine, &self.metrics)
    }

    /// The tenant of a call's token, or `unnamed` where none is needed. `None` keeps the call out.
    pub fn authenticate(&self, headers: &HeaderMap, unnamed: &Arc<Tenant>) -> Option<Arc<Tenant>> {
        self.tokens.read().as_ref().map_or(Some(unnamed), |tokens| tokens.find(headers)).cloned()
    }
}
