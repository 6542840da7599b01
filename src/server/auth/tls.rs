//! TLS, with or without client certificates.

use std::fmt::{self, Display};
use std::sync::Arc;

use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::crypto::{self, CryptoProvider};
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::server::WebPkiClientVerifier;
use tokio_rustls::rustls::server::danger::ClientCertVerifier;
use tokio_rustls::rustls::{self, RootCertStore, ServerConfig};

/// Checks that one of the clients' authorities has signed a certificate.
pub(super) type Verifier = Arc<dyn ClientCertVerifier>;

/// A server's TLS identity, in PEM.
#[derive(Clone, PartialEq)]
pub struct Tls {
    certificates: Vec<u8>,
    key: Vec<u8>,
    client_ca: Option<Vec<u8>>,
}

impl Tls {
    /// A certificate chain and its private key.
    pub fn new(certificates: impl Into<Vec<u8>>, key: impl Into<Vec<u8>>) -> Self {
        Self { certificates: certificates.into(), key: key.into(), client_ca: None }
    }

    /// Lets in only the callers whose certificate one of these authorities has signed.
    #[must_use]
    pub fn with_client_ca(self, certificates: impl Into<Vec<u8>>) -> Self {
        Self { client_ca: Some(certificates.into()), ..self }
    }

    pub(in crate::server) fn checks_clients(&self) -> bool {
        self.client_ca.is_some()
    }

    /// The verifier for the authorities that can be read, if any can, and whether all could.
    pub(super) fn verifier(&self) -> (Option<Verifier>, Result<(), String>) {
        let mut roots = RootCertStore::empty();
        let mut outcome = Ok(());
        for entry in CertificateDer::pem_slice_iter(self.client_ca.as_deref().unwrap_or_default()) {
            if entry.ok().and_then(|authority| roots.add(authority).ok()).is_none() {
                outcome = Err("one of its certificates is damaged");
            }
        }
        let builder = WebPkiClientVerifier::builder_with_provider(roots.into(), provider());
        let verifier = builder.build().ok();
        let outcome = outcome.and(verifier.as_ref().map(drop).ok_or(NO_CERTIFICATE));
        (verifier, outcome.map_err(unusable("--tls-client-ca")))
    }

    pub(super) fn acceptor(&self, verifier: Option<Verifier>) -> Result<TlsAcceptor, String> {
        let chain =
            CertificateDer::pem_slice_iter(&self.certificates).collect::<Result<Vec<_>, _>>();
        let chain = chain.ok().filter(|chain| !chain.is_empty()).ok_or(NO_CERTIFICATE);
        // The parser's own error could quote the key.
        let key =
            PrivateKeyDer::from_pem_slice(&self.key).map_err(|_| "it holds no PEM private key");
        let key = key.map_err(unusable("--tls-key"))?;
        let mut config = ServerConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()
            .map_err(unusable("TLS"))?
            .with_client_cert_verifier(
                verifier.unwrap_or_else(WebPkiClientVerifier::no_client_auth),
            )
            .with_single_cert(chain.map_err(unusable("--tls-cert"))?, key)
            .map_err(unusable("--tls-key with --tls-cert"))?;
        config.alpn_protocols = vec![b"h2".to_vec()];
        Ok(Arc::new(config).into())
    }
}

/// Leaves out the key.
impl fmt::Debug for Tls {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Tls").finish_non_exhaustive()
    }
}

const NO_CERTIFICATE: &str = "it holds no PEM certificate";

#[allow(
    deprecated,
    reason = "ring lacks post-quantum ciphers, but tonic's client uses it too, and it builds anywhere"
)]
fn provider() -> Arc<CryptoProvider> {
    Arc::new(crypto::ring::default_provider())
}

fn unusable<Cause: Display>(flag: &'static str) -> impl Fn(Cause) -> String {
    move |cause| format!("cannot use {flag}: {cause}")
}

/// Why a caller's certificate was refused, and how to make one that works. `None` for other failures.
pub(in crate::server) fn explain_refusal(error: &std::io::Error) -> Option<String> {
    let error @ rustls::Error::InvalidCertificate(_) = error.get_ref()?.downcast_ref()? else {
        return None;
    };
    Some(crate::tls_advice::explain(&error.to_string()))
}
