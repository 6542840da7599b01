//! The other end of a call's connection.

use std::sync::Arc;

use http::Extensions;
use tonic::transport::server::{TcpConnectInfo, TlsConnectInfo};

use super::certificate::tenant_name;
use super::shared::Shared;
use super::tenants::Tenant;

pub(super) struct Peer {
    pub address: String,
    /// The tenant of its calls where there are no tokens.
    pub tenant: Arc<Tenant>,
}

impl Peer {
    /// `certificate` is the client's own, in DER, and has been verified.
    pub fn new(address: String, certificate: Option<&[u8]>, shared: &Shared) -> Arc<Self> {
        let named = certificate.and_then(tenant_name).map(|name| shared.tenant_named(&name));
        Arc::new(Self { address, tenant: named.unwrap_or_else(|| shared.anonymous.clone()) })
    }

    /// What a tonic server has noted on a request.
    pub fn noted_by_tonic(extensions: &Extensions, shared: &Shared) -> Arc<Self> {
        let tls = extensions.get::<TlsConnectInfo<TcpConnectInfo>>();
        let tcp = tls.map(TlsConnectInfo::get_ref).or_else(|| extensions.get());
        let address = tcp.and_then(TcpConnectInfo::remote_addr);
        let certificates = tls.and_then(TlsConnectInfo::peer_certs);
        let certificate = certificates.as_ref().and_then(|chain| chain.first());
        let address = address.map_or("unknown".into(), |address| address.to_string());
        Self::new(address, certificate.map(|der| &der[..]), shared)
    }
}
