//! What a server's connections and calls have in common.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::auth::Access;
use super::call::jobs::Solve;
use super::call::standard::StandardServices;
use super::config::{Config, ConfigError};
use super::metrics::Metrics;
use crate::engine::Engine;

pub(super) struct Shared {
    pub config: Config,
    pub engine: Engine,
    pub solve: Solve,
    pub access: Access,
    pub metrics: Arc<Metrics>,
    pub standard: StandardServices,
    /// Shutdown has begun.
    pub draining: CancellationToken,
    /// The drain timeout has passed.
    pub out_of_time: CancellationToken,
}

impl Shared {
    pub fn new(mut config: Config, solve: Solve) -> Result<Self, ConfigError> {
        let engine = config.start_engine()?;
        config.max_job_time = engine.limits.max_job_time;
        let metrics = Arc::new(Metrics::new());
        let access = Access::new(config.tls.as_ref(), metrics.clone()).map_err(ConfigError)?;
        match config.tokens.as_deref() {
            None => {}
            Some([]) => Err(ConfigError("there must be at least one token".into()))?,
            Some(tokens) => access.set_tokens(tokens).map_err(ConfigError)?,
        }
        Ok(Self {
            config,
            engine,
            solve,
            access,
            metrics,
            standard: StandardServices::default(),
            draining: CancellationToken::new(),
            out_of_time: CancellationToken::new(),
        })
    }
}
