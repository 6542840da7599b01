//! The HTTP/2 connection, its credentials, and the gRPC framing of a call.

use std::convert::Infallible;
use std::fmt;
use std::net::IpAddr;
use std::time::Duration;

use bytes::Bytes;
use http::header::{AUTHORIZATION, CONTENT_TYPE, TE};
use http::{HeaderMap, HeaderValue, Method, Request, StatusCode, Uri};
use http_body::Frame;
use http_body_util::StreamBody;
use tokio_rustls::rustls::pki_types::{CertificateDer, pem::PemObject};
use tonic::body::Body;
use tonic::codec::BufferSettings;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Identity};
use tonic::{Code, Status, Streaming};
use tonic_prost::ProstDecoder;
use tower::ServiceExt;

use super::remedy::explain;
use crate::stream::{Error, ErrorKind};
use crate::tls_advice::root_cause;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(4);
/// A long job is silent, and so is a dead peer. Pings tell them apart.
const PING_INTERVAL: Duration = Duration::from_secs(10);
const PING_TIMEOUT: Duration = Duration::from_secs(20);

/// How to trust the server, and how to be let in. The default is the system's roots and no proof.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Credentials {
    /// PEM certificates to trust instead of the system's roots.
    pub tls_ca: Option<Vec<u8>>,
    /// A PEM certificate chain for mutual TLS. It needs `tls_key`.
    pub tls_cert: Option<Vec<u8>>,
    /// The PEM private key of `tls_cert`.
    pub tls_key: Option<Vec<u8>>,
    /// A bearer token, sent with every call.
    pub token: Option<String>,
    /// Lets the token go without TLS to a server beyond loopback, where others could read it.
    pub insecure: bool,
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Credentials").finish_non_exhaustive()
    }
}

#[derive(Clone, Debug)]
pub(super) struct Connection {
    pub(super) url: String,
    channel: Channel,
    authorization: Option<HeaderValue>,
}

impl Connection {
    /// Checks the settings. The first call connects.
    pub(super) fn new(url: &str, credentials: Credentials) -> Result<Self, Error> {
        let url = &without_login(url);
        let authorization = credentials.token.as_deref().map(bearer).transpose()?;
        let socket_path = url.strip_prefix("unix:");
        let has_tls_files = credentials.tls_ca.is_some() || credentials.tls_cert.is_some();
        let address = match socket_path {
            Some("") => return Err(misconfigured("expected the path of a socket after unix:")),
            Some(_) if has_tls_files => "https://localhost",
            Some(_) => "http://localhost",
            None => url,
        };
        let endpoint = endpoint(address, credentials)?
            .connect_timeout(CONNECT_TIMEOUT)
            .http2_keep_alive_interval(PING_INTERVAL)
            .keep_alive_timeout(PING_TIMEOUT)
            .initial_stream_window_size(4 << 20)
            .initial_connection_window_size(16 << 20)
            .max_frame_size(256 << 10);
        let channel = match socket_path {
            Some(path) => over_unix_socket(&endpoint, path)?,
            None => endpoint.connect_lazy(),
        };
        Ok(Self { url: url.into(), channel, authorization })
    }

    pub(super) fn unreachable(&self, status: &Status) -> Error {
        Error::new(
            ErrorKind::Unreachable,
            format!("cannot reach {}: {}", self.url, explain(status)),
        )
    }

    pub(super) async fn call_without_fields<Reply: prost::Message + Default + 'static>(
        &self,
        path: &'static str,
    ) -> Result<Streaming<Reply>, Status> {
        self.call(path, vec![Bytes::from_static(&[0; 5])], 1 << 20, HeaderMap::new()).await
    }

    /// Sends `chunks`, which together are one length-prefixed message, and returns the replies.
    ///
    /// The generated stub would take the message by value and copy all of it on every attempt.
    pub(super) async fn call<Reply: prost::Message + Default + 'static>(
        &self,
        path: &'static str,
        chunks: Vec<Bytes>,
        max_reply_bytes: usize,
        headers: HeaderMap,
    ) -> Result<Streaming<Reply>, Status> {
        let frames = chunks.into_iter().map(|chunk| Ok::<_, Infallible>(Frame::data(chunk)));
        let mut request = Request::new(Body::new(StreamBody::new(tokio_stream::iter(frames))));
        *request.method_mut() = Method::POST;
        *request.uri_mut() = Uri::from_static(path);
        *request.headers_mut() = headers;
        let headers = request.headers_mut();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/grpc"));
        headers.insert(TE, HeaderValue::from_static("trailers"));
        headers.extend(self.authorization.clone().map(|value| (AUTHORIZATION, value)));

        let response = self.channel.clone().oneshot(request).await;
        let (head, body) = response.map_err(|error| Status::from_error(error.into()))?.into_parts();
        let decoder = ProstDecoder::new(BufferSettings::default());
        match Status::from_header_map(&head.headers) {
            Some(status) if status.code() != Code::Ok => Err(status),
            Some(_) => Ok(Streaming::new_empty(decoder, body)),
            None if head.status == StatusCode::PAYLOAD_TOO_LARGE => {
                Err(Status::resource_exhausted(
                    "a proxy refused the request as too large (HTTP 413); raise its limit on bodies, which in nginx is client_max_body_size",
                ))
            }
            None => {
                // A proxy's error page holds no messages. Its HTTP status alone gives the code.
                let body = if head.status.is_success() { body } else { Body::empty() };
                Ok(Streaming::new_response(decoder, body, head.status, None, Some(max_reply_bytes)))
            }
        }
    }
}

#[cfg(unix)]
fn over_unix_socket(endpoint: &Endpoint, path: &str) -> Result<Channel, Error> {
    let path = std::path::PathBuf::from(path);
    Ok(endpoint.connect_with_connector_lazy(tower::service_fn(move |_| {
        let socket = tokio::net::UnixStream::connect(path.clone());
        async { socket.await.map(hyper_util::rt::TokioIo::new) }
    })))
}

#[cfg(not(unix))]
fn over_unix_socket(_: &Endpoint, _: &str) -> Result<Channel, Error> {
    Err(misconfigured("this system has no Unix sockets"))
}

fn endpoint(url: &str, credentials: Credentials) -> Result<Endpoint, Error> {
    let malformed = || {
        misconfigured(format!(
            "{url:?} is not of the form http://host:port, https://host:port or unix:PATH"
        ))
    };
    let uri: Uri = url.parse().map_err(|_| malformed())?;
    let Credentials { tls_ca, tls_cert, tls_key, token, insecure } = credentials;
    // An IPv6 address is bracketed in a URL, and bare in a certificate.
    let host = uri.host().ok_or_else(malformed)?.trim_matches(['[', ']']);
    match uri.scheme_str() {
        Some("http") if tls_ca.is_some() || tls_cert.is_some() || tls_key.is_some() => {
            Err(misconfigured(format!("TLS files were given, but {url} is not an https:// URL")))
        }
        Some("http") if token.is_some() && !insecure && !is_loopback(host) => {
            Err(misconfigured(format!(
                "the token would go to {url} in the clear; use https://, or allow that with the option `insecure`"
            )))
        }
        Some("http") => Ok(Endpoint::from(uri)),
        Some("https") => {
            let tls = ClientTlsConfig::new().domain_name(host).timeout(CONNECT_TIMEOUT);
            let tls = match tls_ca {
                Some(pem) if CertificateDer::from_pem_slice(&pem).is_err() => {
                    return Err(misconfigured("the CA file holds no PEM certificate"));
                }
                Some(pem) => tls.ca_certificate(Certificate::from_pem(pem)),
                None => tls.with_native_roots(),
            };
            let tls = match (tls_cert, tls_key) {
                (Some(cert), Some(key)) => tls.identity(Identity::from_pem(cert, key)),
                (None, None) => tls,
                _ => return Err(misconfigured("a client certificate and its key go together")),
            };
            Endpoint::from(uri).tls_config(tls).map_err(|error| {
                misconfigured(format!("cannot set up TLS: {}", root_cause(&error)))
            })
        }
        _ => Err(malformed()),
    }
}

fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.parse().is_ok_and(|address: IpAddr| address.to_canonical().is_loopback())
}

/// gRPC has no use for a URL's `user:password@`, and errors quote the URL.
pub fn without_login(url: &str) -> String {
    match url.rsplit_once('@').filter(|_| !url.starts_with("unix:")) {
        Some((login, place)) => login
            .split_once("://")
            .map_or(place.into(), |(scheme, _)| format!("{scheme}://{place}")),
        None => url.into(),
    }
}

fn bearer(token: &str) -> Result<HeaderValue, Error> {
    let mut value = HeaderValue::try_from(format!("Bearer {token}"))
        .map_err(|_| misconfigured("the token holds a control character"))?;
    value.set_sensitive(true);
    Ok(value)
}

fn misconfigured(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Config, message)
}
