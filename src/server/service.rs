//! The `Solver` service as a tower service.

use std::convert::Infallible;
use std::fmt;
use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::Bytes;
use http::{Request, Response};
use tonic::body::Body;
use tonic::codegen::{BoxFuture, StdError};
use tonic::server::NamedService;

use super::call::respond::respond;
use super::shared::Shared;
use crate::proto::solver_server::SERVICE_NAME;

/// The `gridpath.v1.Solver` service, from [`Server::service`](super::Server::service).
///
/// The budget, the sharing of workers, deadlines and tokens hold wherever it is mounted, and OK
/// always means that every job got its result. Connections, TLS and shutdown are the host's, so
/// [`Config::tls`](super::Config::tls) and the drain timeout do not apply.
///
/// ```no_run
/// use gridpath::server::{Config, Server};
///
/// # async fn example() -> Result<(), Box<dyn std::error::Error>> {
/// let solver = Server::new(Config::default())?.service();
/// tonic::transport::Server::builder()
///     // A call that waits keeps its window full, so each needs its own part of the connection's.
///     .initial_connection_window_size(512 << 20)
///     .max_concurrent_streams(256)
///     .add_service(solver)
///     .serve("127.0.0.1:50051".parse()?)
///     .await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct SolverService {
    shared: Arc<Shared>,
}

impl SolverService {
    pub(super) fn new(shared: Arc<Shared>) -> Self {
        Self { shared }
    }

    /// The service's metrics, in Prometheus's text format.
    pub fn metrics(&self) -> String {
        self.shared.metrics.render(&self.shared.engine)
    }
}

impl NamedService for SolverService {
    const NAME: &'static str = SERVICE_NAME;
}

impl<B> tower::Service<Request<B>> for SolverService
where
    B: http_body::Body<Data = Bytes> + Send + 'static,
    B::Error: Into<StdError>,
{
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<Response<Body>, Infallible>;

    /// Always ready: overload is refused call by call, with a hint for when to retry.
    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let response = respond(request.map(Body::new), self.shared.clone());
        Box::pin(async { Ok(response.await) })
    }
}

impl fmt::Debug for SolverService {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("SolverService").field(&self.shared.config).finish()
    }
}
