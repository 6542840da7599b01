//! Who a caller is, by its bearer token.

use std::collections::HashMap;
use std::sync::Arc;

use http::HeaderMap;
use subtle::{ConditionallySelectable, ConstantTimeEq};

use super::config::{ConfigError, Token};
use super::metrics::{Metrics, TenantMetrics};
use crate::engine::{self, Engine};

pub(super) struct Tenant {
    pub in_engine: engine::Tenant,
    pub metrics: Arc<TenantMetrics>,
}

impl Tenant {
    pub fn new(name: &str, weight: u32, engine: &Engine, metrics: &Metrics) -> Arc<Self> {
        let metrics = metrics.of_tenant(name);
        Arc::new(Self { in_engine: engine.tenant(name, weight, metrics.clone()), metrics })
    }
}

pub(super) struct TokenTable(Vec<(String, Arc<Tenant>)>);

impl TokenTable {
    pub fn new(tokens: &[Token], engine: &Engine, metrics: &Metrics) -> Result<Self, ConfigError> {
        let weights = Token::weights_by_name(tokens)?;
        let mut tenants = HashMap::new();
        let entries = tokens.iter().map(|Token { name, secret, .. }| {
            let tenant = || Tenant::new(name, weights[name.as_str()], engine, metrics);
            (secret.clone(), tenants.entry(name).or_insert_with(tenant).clone())
        });
        Ok(Self(entries.collect()))
    }

    /// Compares with every token, in a time that does not depend on how much of one matches.
    pub fn find(&self, headers: &HeaderMap) -> Option<&Arc<Tenant>> {
        let value = headers.get(http::header::AUTHORIZATION)?.as_bytes();
        let (scheme, given) = value.split_at_checked("Bearer ".len())?;
        let mut found = u64::MAX;
        for (index, (secret, _)) in self.0.iter().enumerate().rev() {
            found.conditional_assign(&(index as u64), secret.as_bytes().ct_eq(given.trim_ascii()));
        }
        let (_, tenant) = self.0.get(usize::try_from(found).ok()?)?;
        scheme.eq_ignore_ascii_case(b"Bearer ").then_some(tenant)
    }
}
