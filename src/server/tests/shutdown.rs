//! Shutdown lets open calls finish, and waits for nothing else.

use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tonic::Code;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;

use super::connections::GREETING;
use super::harness::*;

const NEVER: Duration = Duration::from_secs(3600);

async fn finishes(server: Running) {
    tokio::time::timeout(Duration::from_secs(30), server.served)
        .await
        .expect("shutdown hangs")
        .unwrap();
}

#[tokio::test]
async fn open_calls_finish_and_new_ones_are_refused() {
    let server = start_with(|config| config.drain_timeout = NEVER).await;
    let (held, unread) = (
        server.batch([heavy("hold 1"), heavy("hold 2"), heavy("hold 3")]).await,
        server.batch(flood()).await,
    );
    server.shutdown.cancel();
    while TcpStream::connect(server.address).await.is_ok() {
        tokio::task::yield_now().await;
    }
    assert!(server.client().solve(job("late")).await.is_err());
    server.gate.release("hold");
    all_results(held, 3).await;
    all_results(unread, 10_000).await;
    finishes(server).await;
}

#[tokio::test]
async fn what_is_left_at_the_drain_timeout_ends_as_unavailable() {
    let server = start_with(|config| config.drain_timeout = Duration::from_millis(50)).await;
    let _stalled = server.batch(flood()).await;
    let held = server.batch([job("hold")]).await;
    server.shutdown.cancel();
    assert_status(&collect(held).await.1, Code::Unavailable, "shutting down");
    server.until_idle().await;
    finishes(server).await;
}

#[tokio::test]
async fn idle_sockets_and_health_watches_do_not_delay_it() {
    let server =
        start_with(|config| (config.drain_timeout, config.patience.handshake) = (NEVER, NEVER))
            .await;
    let _mute = TcpStream::connect(server.address).await.unwrap();
    let mut deaf = TcpStream::connect(server.address).await.unwrap();
    deaf.write_all(GREETING).await.unwrap();
    deaf.read_u8().await.unwrap();
    let mut watches = Vec::new();
    for service in ["", "gridpath.v1.Solver"] {
        let request = HealthCheckRequest { service: service.into() };
        let mut watch =
            HealthClient::new(server.channel.clone()).watch(request).await.unwrap().into_inner();
        assert_eq!(watch.message().await.unwrap().unwrap().status(), ServingStatus::Serving);
        watches.push(watch);
    }
    server.shutdown.cancel();
    for watch in watches {
        let (updates, status) = collect(watch).await;
        assert_eq!(
            updates.iter().map(|update| update.status()).collect::<Vec<_>>(),
            [ServingStatus::NotServing]
        );
        assert_eq!(status.code(), Code::Unavailable);
    }
    finishes(server).await;
}
