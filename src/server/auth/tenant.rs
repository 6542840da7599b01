//! Callers who count as one when the server is shared.

use std::sync::Arc;

use crate::engine::tenant_id;
use crate::server::metrics::{Metrics, TenantMetrics};

pub(in crate::server) struct Tenant {
    pub name: String,
    pub id: u64,
    pub weight: u32,
    pub metrics: Arc<TenantMetrics>,
}

impl Tenant {
    pub fn new(name: &str, weight: u32, metrics: &Metrics) -> Arc<Self> {
        let metrics = metrics.of_tenant(name);
        Arc::new(Self { name: name.into(), id: tenant_id(name), weight, metrics })
    }
}
