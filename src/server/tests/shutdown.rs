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
use crate::proto::solver_client::SolverClient;

const NEVER: Duration = Duration::from_secs(3600);

async fn finishes(server: Running) {
    tokio::time::timeout(Duration::from_secs(30), server.served)
        .await
        .expect("shutdown hangs")
        .unwrap();
}

#[tokio::test]
async fn open_calls_finish_and_new_connections_are_refused() {
    let server = start_with(|config| config.drain_timeout = NEVER).await;
    let held = server.batch([heavy("hold 1"), heavy("hold 2"), heavy("hold 3")]).await;
    let unread = server.batch(flood()).await;
    server.shutdown.cancel();
    while TcpStream::connect(server.address).await.is_ok() {
        tokio::task::yield_now().await;
    }
    let mut newcomer = SolverClient::new(endpoint(server.address).connect_lazy());
    assert!(newcomer.solve(job("late")).await.is_err());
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
        start_with(|config| (config.drain_timeout, config.timeouts.handshake) = (NEVER, NEVER))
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

/// The type and the stream of the next HTTP/2 frame.
async fn next_frame(socket: &mut TcpStream) -> (u8, u32) {
    let mut head = [0; 9];
    socket.read_exact(&mut head).await.unwrap();
    let mut payload = vec![0; u32::from_be_bytes([0, head[0], head[1], head[2]]) as usize];
    socket.read_exact(&mut payload).await.unwrap();
    (head[3], u32::from_be_bytes(head[5..].try_into().unwrap()))
}

#[tokio::test]
async fn a_call_that_crosses_the_first_goaway_is_served() {
    const DATA: u8 = 0;
    const GOAWAY: u8 = 7;
    let server = start_with(|config| config.drain_timeout = NEVER).await;
    let mut socket = TcpStream::connect(server.address).await.unwrap();
    socket.write_all(GREETING).await.unwrap();
    next_frame(&mut socket).await;
    server.shutdown.cancel();
    while next_frame(&mut socket).await.0 != GOAWAY {}

    // POST and http from HPACK's table, then :path and content-type as literals.
    let headers = b"\x83\x86\x04\x19/gridpath.v1.Solver/Solve\x0f\x10\x10application/grpc";
    let frame = |kind, flags, payload: &[u8]| {
        [&[0, 0, payload.len() as u8, kind, flags, 0, 0, 0, 1], payload].concat()
    };
    let call = [frame(1, 4, headers), frame(DATA, 1, &framed(&job("crossing")))].concat();
    socket.write_all(&call).await.unwrap();
    while next_frame(&mut socket).await != (DATA, 1) {}
    assert!(server.metrics().contains(r#"method="Solve",status="OK""#));
}

#[tokio::test]
async fn a_connection_that_still_waits_to_be_accepted_is_served() {
    let server = start_with(|config| config.drain_timeout = NEVER).await;
    // The server shares this thread, so it sees the connection and the shutdown together.
    let sockets: Vec<_> =
        (0..8).map(|_| std::net::TcpStream::connect(server.address).unwrap()).collect();
    server.shutdown.cancel();
    for socket in sockets {
        socket.set_nonblocking(true).unwrap();
        let mut socket = TcpStream::from_std(socket).unwrap();
        socket.write_all(GREETING).await.unwrap();
        const SETTINGS: u8 = 4;
        assert_eq!(next_frame(&mut socket).await, (SETTINGS, 0));
    }
}

#[tokio::test]
async fn a_drain_goes_on_finishing_jobs_a_few_at_a_time() {
    let server = start_with(|config| config.drain_timeout = NEVER).await;
    let mut calls = Vec::new();
    for call in 0..20 {
        calls.push(server.batch([heavy(&format!("hold {call}"))]).await);
    }
    server.shutdown.cancel();
    until(|| server.gate.held() >= 2).await;
    assert!(server.load().started < 20);
    server.gate.release("hold");
    for call in calls {
        all_results(call, 1).await;
    }
    finishes(server).await;
}
