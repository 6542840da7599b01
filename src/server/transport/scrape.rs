//! The HTTP endpoint that Prometheus scrapes.

use std::convert::Infallible;
use std::time::Duration;

use http::{Response, StatusCode, header};
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;

use super::listener::{Accepted, Listener};
use crate::server::service::SolverService;

const MOST_SCRAPERS: usize = 16;
const SCRAPE_TIMEOUT: Duration = Duration::from_secs(5);

pub(in crate::server) async fn serve(listener: TcpListener, service: SolverService) {
    let listener = Listener::tcp(listener, MOST_SCRAPERS);
    tracing::info!(url = %format!("http://{}/metrics", listener.address()), "serving metrics");
    loop {
        let Accepted { socket, permit, .. } = listener.accept().await;
        let service = service.clone();
        let answer = hyper::service::service_fn(move |request| {
            let response = match request.uri().path() {
                "/metrics" => Response::builder()
                    .header(header::CONTENT_TYPE, "text/plain; version=0.0.4")
                    .body(service.metrics()),
                _ => Response::builder()
                    .status(StatusCode::NOT_FOUND)
                    .body("the metrics are at /metrics\n".into()),
            };
            async { Ok::<_, Infallible>(response.expect("the headers are constants")) }
        });
        let connection = hyper::server::conn::http1::Builder::new()
            .keep_alive(false)
            .serve_connection(TokioIo::new(socket), answer);
        tokio::spawn(async move {
            let _ = tokio::time::timeout(SCRAPE_TIMEOUT, connection).await;
            drop(permit);
        });
    }
}
