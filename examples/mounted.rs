//! Mounts the solver in a tonic server of your own: beside another service, behind an interceptor,
//! and open to browsers through gRPC-Web.
//!
//! `cargo run --example mounted 127.0.0.1:50051`

use gridpath::server::{Config, Server};
use tonic::service::interceptor::InterceptedService;
use tonic::transport::server::TcpIncoming;
use tonic::{Request, Status};
use tonic_web::GrpcWebLayer;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let address = std::env::args().nth(1).unwrap_or_else(|| "127.0.0.1:50051".into());
    let incoming = TcpIncoming::bind(address.parse()?)?.with_nodelay(Some(true));
    println!("listening on {}", incoming.local_addr()?);

    let solver = Server::new(Config::default())?.service();
    let (_reporter, health) = tonic_health::server::health_reporter();
    tonic::transport::Server::builder()
        .accept_http1(true)
        // A call that waits keeps its window full, so each needs its own part of the connection's.
        .initial_connection_window_size(512 << 20)
        .max_concurrent_streams(256)
        .layer(GrpcWebLayer::new())
        .add_service(InterceptedService::new(solver, require_team))
        .add_service(health)
        .serve_with_incoming(incoming)
        .await?;
    Ok(())
}

/// Stands for whatever your other services ask of their callers.
fn require_team(request: Request<()>) -> Result<Request<()>, Status> {
    match request.metadata().contains_key("x-team") {
        true => Ok(request),
        false => Err(Status::permission_denied("name your team in the header x-team")),
    }
}
