//! TLS, with or without client certificates.

use std::fmt::Display;
use std::sync::Arc;

use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::server::WebPkiClientVerifier;
use tokio_rustls::rustls::{self, RootCertStore, ServerConfig, crypto};

use super::config::{ConfigError, Tls};

pub(super) fn acceptor(tls: &Tls) -> Result<TlsAcceptor, ConfigError> {
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum ciphers, but tonic's client uses it too, and it builds anywhere"
    )]
    let provider = Arc::new(crypto::ring::default_provider());
    let verifier = match &tls.client_ca {
        None => WebPkiClientVerifier::no_client_auth(),
        Some(pem) => {
            const FLAG: &str = "--tls-client-ca";
            let mut roots = RootCertStore::empty();
            for authority in certificates(pem, FLAG)? {
                roots.add(authority).map_err(unusable(FLAG))?;
            }
            WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone())
                .build()
                .map_err(unusable(FLAG))?
        }
    };
    // The parser's own error could quote the key.
    let key = PrivateKeyDer::from_pem_slice(&tls.key)
        .map_err(|_| unusable("--tls-key")("it holds no PEM private key"))?;
    let mut config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(unusable("TLS"))?
        .with_client_cert_verifier(verifier)
        .with_single_cert(certificates(&tls.certificates, "--tls-cert")?, key)
        .map_err(unusable("--tls-key with --tls-cert"))?;
    config.alpn_protocols = vec![b"h2".to_vec()];
    Ok(Arc::new(config).into())
}

fn certificates(
    pem: &[u8],
    flag: &'static str,
) -> Result<Vec<CertificateDer<'static>>, ConfigError> {
    let certificates = CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>();
    certificates
        .ok()
        .filter(|found| !found.is_empty())
        .ok_or_else(|| unusable(flag)("it holds no PEM certificate"))
}

fn unusable<Cause: Display>(flag: &'static str) -> impl Fn(Cause) -> ConfigError {
    move |cause| ConfigError(format!("cannot use {flag}: {cause}"))
}

/// Why a caller's certificate was refused, and how to make one that works. `None` for other failures.
pub(super) fn explain_refusal(error: &std::io::Error) -> Option<String> {
    let error @ rustls::Error::InvalidCertificate(_) = error.get_ref()?.downcast_ref()? else {
        return None;
    };
    Some(crate::tls_advice::explain(&error.to_string()))
}
