//! Checks each call against the tokens and authorities of the moment.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use http::HeaderMap;
use parking_lot::RwLock;
use subtle::{ConditionallySelectable, ConstantTimeEq};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::{CertificateDer, UnixTime};

use super::certificate::tenant_name;
use super::tenant::Tenant;
use super::tls::{Tls, Verifier};
use super::token::Token;
use crate::engine::ANONYMOUS;
use crate::server::metrics::Metrics;
use crate::wire::CallError;

/// The other end of a call's connection.
pub(in crate::server) struct Peer {
    pub address: String,
    /// The tenant of its calls where there are no tokens.
    pub tenant: Arc<Tenant>,
    /// Its certificate and those that lead to its authority, if this server checks them.
    chain: Option<Vec<CertificateDer<'static>>>,
    /// The last [`TlsState::version`] under which that chain was good.
    verified_in: AtomicU64,
}

/// Each secret, and whose it is.
type TokenTable = Vec<(String, Arc<Tenant>)>;

pub(in crate::server) struct Access {
    metrics: Arc<Metrics>,
    anonymous: Arc<Tenant>,
    /// `None` if calls need no token.
    tokens: RwLock<Option<TokenTable>>,
    tls: RwLock<Option<TlsState>>,
}

struct TlsState {
    acceptor: TlsAcceptor,
    /// The last whose certificate and key could be used.
    identity: Tls,
    /// `None` trusts no certificate.
    verifier: Option<Verifier>,
    version: u64,
}

impl Access {
    pub fn new(tls: Option<&Tls>, metrics: Arc<Metrics>) -> Result<Self, String> {
        let tls = tls.map(|tls| {
            let (verifier, outcome) = tls.verifier();
            let acceptor = tls.acceptor(verifier.clone())?;
            let state = TlsState { acceptor, identity: tls.clone(), verifier, version: 1 };
            if tls.checks_clients() { outcome.map(|()| state) } else { Ok(state) }
        });
        let anonymous = Tenant::new(ANONYMOUS, 1, &metrics);
        Ok(Self {
            metrics,
            anonymous,
            tokens: RwLock::default(),
            tls: RwLock::new(tls.transpose()?),
        })
    }

    /// The good ones hold from now on, even if others are bad.
    pub fn set_tokens(&self, tokens: &[Token]) -> Result<(), String> {
        let (grants, faults) = Token::sift(tokens);
        let table = grants.iter().map(|grant| {
            (grant.secret.to_owned(), Tenant::new(&grant.tenant, grant.weight, &self.metrics))
        });
        *self.tokens.write() = Some(table.collect());
        faults.first().map_or(Ok(()), |(index, fault)| Err(format!("token {} {fault}", index + 1)))
    }

    /// The good authorities hold from now on. A bad certificate or key keeps the old ones.
    pub fn set_tls(&self, tls: &Tls) -> Result<(), String> {
        let mut state = self.tls.write();
        let state = state.as_mut().ok_or("the server was started without TLS")?;
        if tls.checks_clients() != state.identity.checks_clients() {
            return Err("client certificates cannot be turned on or off in a running server".into());
        }
        let (verifier, authorities) = tls.verifier();
        state.verifier = verifier.clone();
        state.version += 1;
        let identity = tls.acceptor(verifier.clone()).map(|_| state.identity = tls.clone());
        state.acceptor = state.identity.acceptor(verifier)?;
        if tls.checks_clients() { authorities.and(identity) } else { identity }
    }

    pub fn acceptor(&self) -> Option<TlsAcceptor> {
        Some(self.tls.read().as_ref()?.acceptor.clone())
    }

    /// The peer of a connection that this server has accepted, with the certificates that it sent.
    /// It sent none if it came while no authority could be read, and must then connect anew.
    pub fn own_peer(&self, address: String, chain: &[CertificateDer<'static>]) -> io::Result<Peer> {
        let is_checked = self.tls.read().as_ref().is_some_and(|tls| tls.identity.checks_clients());
        if is_checked && chain.is_empty() {
            return Err(io::Error::other("no client certificate is trusted"));
        }
        Ok(Peer { chain: is_checked.then(|| chain.to_vec()), ..self.trusted_peer(address, chain) })
    }

    /// The peer of a connection whose certificates somebody else checks.
    pub fn trusted_peer(&self, address: String, chain: &[CertificateDer]) -> Peer {
        let name = chain.first().and_then(|certificate| tenant_name(certificate));
        let tenant = name
            .map_or_else(|| self.anonymous.clone(), |name| Tenant::new(&name, 1, &self.metrics));
        Peer { address, tenant, chain: None, verified_in: AtomicU64::new(0) }
    }

    /// The tenant of a call that may come in.
    pub fn admit(&self, headers: &HeaderMap, peer: &Peer) -> Result<Arc<Tenant>, CallError> {
        if let Some(chain) = &peer.chain
            && let Some(tls) = &*self.tls.read()
            && peer.verified_in.load(Relaxed) != tls.version
        {
            let (own, intermediates) = chain.split_first().ok_or(CallError::Revoked)?;
            let verifier = tls.verifier.as_ref().ok_or(CallError::Revoked)?;
            let verified = verifier.verify_client_cert(own, intermediates, UnixTime::now());
            verified.map_err(|_| CallError::Revoked)?;
            peer.verified_in.store(tls.version, Relaxed);
        }
        match &*self.tokens.read() {
            Some(tokens) => find(tokens, headers).cloned().ok_or(CallError::Unauthenticated),
            None => Ok(peer.tenant.clone()),
        }
    }
}

/// Compares with every token, in a time that does not depend on how much of one matches.
fn find<'a>(tokens: &'a TokenTable, headers: &HeaderMap) -> Option<&'a Arc<Tenant>> {
    let value = headers.get(http::header::AUTHORIZATION)?.as_bytes();
    let (scheme, given) = value.split_at_checked("Bearer ".len())?;
    let mut found = u64::MAX;
    for (index, (secret, _)) in tokens.iter().enumerate().rev() {
        found.conditional_assign(&(index as u64), secret.as_bytes().ct_eq(given.trim_ascii()));
    }
    let (_, tenant) = tokens.get(usize::try_from(found).ok()?)?;
    scheme.eq_ignore_ascii_case(b"Bearer ").then_some(tenant)
}
