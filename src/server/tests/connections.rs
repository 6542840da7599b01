//! Sockets, tokens and the standard services.

use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tonic::Code;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_client::HealthClient;

use super::harness::*;

/// The preface of HTTP/2 and an empty SETTINGS frame.
pub const GREETING: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0";

#[tokio::test]
async fn a_socket_that_never_speaks_idles_or_ignores_pings_is_closed() {
    const BRIEF: Duration = Duration::from_millis(30);
    let servers = [
        (start_with(|config| config.timeouts.handshake = BRIEF).await, &b""[..]),
        (start_with(|config| config.timeouts.idle = BRIEF).await, GREETING),
        (
            start_with(|config| {
                (config.timeouts.keepalive, config.timeouts.reader) = (BRIEF, BRIEF)
            })
            .await,
            GREETING,
        ),
    ];
    for (server, sent) in servers {
        let mut socket = TcpStream::connect(server.address).await.unwrap();
        socket.write_all(sent).await.unwrap();
        let closed =
            tokio::time::timeout(Duration::from_secs(8), socket.read_to_end(&mut Vec::new())).await;
        assert!(closed.is_ok());
    }
}

#[tokio::test]
async fn a_connection_with_a_long_job_is_not_idle_and_takes_further_calls() {
    let server = start_with(|config| config.timeouts.idle = Duration::from_millis(200)).await;
    let raw = server.raw().await;
    let _long = raw.call("Solve", &[], &framed(&job("hold"))).await;
    tokio::time::sleep(Duration::from_millis(600)).await;
    // A bare connection does not reconnect after a GOAWAY.
    assert_eq!(status_of(raw.call("Solve", &[], &framed(&job(""))).await).await.code(), Code::Ok);
}

#[tokio::test]
async fn a_caller_who_cancels_many_calls_keeps_the_rest() {
    let server = start(1).await;
    let raw = server.raw().await;
    let kept = raw.call("Solve", &[], &framed(&job("hold"))).await;
    server.until_held(1).await;
    for _ in 0..10 {
        let mut calls = Vec::new();
        for _ in 0..200 {
            calls.push(raw.open("SolveStream", &[], &framed(&batch([job("")]))).await);
        }
        tokio::task::yield_now().await;
        calls.iter_mut().for_each(|(_, request)| request.send_reset(h2::Reason::CANCEL));
    }
    server.gate.release("hold");
    assert_eq!(status_of(kept).await.code(), Code::Ok);
    server.until_idle().await;
}

#[tokio::test]
async fn tokens_are_checked_before_the_body_on_everything_but_health() {
    let server = start_with(|config| {
        config.tokens = Some(vec!["first-0123456789".into(), "second-0123456789".into()])
    })
    .await;
    let raw = server.raw().await;
    for method in ["Solve", "SolveBatch", "SolveStream", "GetServerInfo", "Unknown"] {
        for header in [
            ("x-other", "first-0123456789"),
            ("authorization", "first-0123456789"),
            ("authorization", "Bearer first-012345678"),
            ("authorization", "Bearer "),
        ] {
            let (response, _unsent) = raw.open(method, &[header], &prefix(false, 1 << 20)).await;
            assert_status(&status_of(response).await, Code::Unauthenticated, "Bearer");
        }
    }
    for value in ["Bearer first-0123456789", "bearer second-0123456789"] {
        assert_eq!(
            status_of(raw.call("Solve", &[("authorization", value)], &framed(&job(""))).await)
                .await
                .code(),
            Code::Ok
        );
    }
    assert!(
        HealthClient::new(server.channel.clone())
            .check(HealthCheckRequest::default())
            .await
            .is_ok()
    );
    let mut reflection =
        tonic_reflection::pb::v1::server_reflection_client::ServerReflectionClient::new(
            server.channel.clone(),
        );
    assert_eq!(
        reflection.server_reflection_info(tokio_stream::empty()).await.unwrap_err().code(),
        Code::Unauthenticated
    );
}

#[tokio::test]
async fn what_is_not_a_known_grpc_call_is_refused() {
    let server = start(1).await;
    let mut raw = server.raw().await;
    assert_eq!(status_of(raw.call("Nothing", &[], &[]).await).await.code(), Code::Unimplemented);
    assert_status(
        &status_of(raw.call("Solve", &[("grpc-timeout", "soon")], &[]).await).await,
        Code::InvalidArgument,
        "grpc-timeout",
    );
    let (response, _) = raw
        .requests
        .send_request(http::Request::get("http://test/").body(()).unwrap(), true)
        .unwrap();
    assert_eq!(response.await.unwrap().status(), 415);
}

macro_rules! reflection_describes_everything {
    ($version:ident) => {
        #[tokio::test]
        async fn $version() {
            use tonic_reflection::pb::$version::ServerReflectionRequest;
            use tonic_reflection::pb::$version::server_reflection_client::ServerReflectionClient;
            use tonic_reflection::pb::$version::server_reflection_request::MessageRequest::*;
            use tonic_reflection::pb::$version::server_reflection_response::MessageResponse::*;

            let server = start(1).await;
            let questions = [
                ListServices(String::new()),
                FileContainingSymbol("gridpath.v1.Solver".into()),
                FileContainingSymbol("grpc.health.v1.Health".into()),
                FileByFilename("google/protobuf/duration.proto".into()),
            ];
            let requests = questions.map(|question| ServerReflectionRequest {
                host: String::new(),
                message_request: Some(question),
            });
            let answers = ServerReflectionClient::new(server.channel.clone())
                .server_reflection_info(tokio_stream::iter(requests))
                .await;
            let (answers, status) = collect(answers.unwrap().into_inner()).await;
            assert_eq!((answers.len(), status.code()), (4, Code::Ok));
            let Some(ListServicesResponse(list)) = &answers[0].message_response else {
                panic!("no list")
            };
            assert!(list.service.iter().any(|service| service.name == "gridpath.v1.Solver"));
            assert!(
                answers[1..].iter().all(|answer| matches!(
                    answer.message_response,
                    Some(FileDescriptorResponse(_))
                ))
            );
        }
    };
}

mod reflection_describes_everything_in {
    use super::*;

    reflection_describes_everything!(v1);
    reflection_describes_everything!(v1alpha);
}

#[test]
fn listening_beyond_loopback_needs_tls_and_a_check_of_callers_or_else_consent() {
    use crate::server::{Config, Tls};
    let config = |tls: Option<&Tls>, has_tokens: bool| Config {
        tls: tls.cloned(),
        tokens: has_tokens.then(Vec::new),
        ..Config::default()
    };
    let tls = Tls::new("", "");
    for (address, config, lacks) in [
        ("127.0.0.1", config(None, false), None),
        ("::ffff:127.0.0.1", config(None, false), None),
        ("0.0.0.0", config(None, false), Some("--tls-key, with --token-file")),
        ("0.0.0.0", config(None, true), Some("needs --tls-cert and --tls-key;")),
        ("::", config(Some(&tls), false), Some("needs --token-file or --tls-client-ca")),
        ("::", config(Some(&tls), true), None),
        ("0.0.0.0", config(Some(&tls.clone().with_client_ca("")), false), None),
        ("0.0.0.0", Config { insecure: true, ..config(None, false) }, None),
    ] {
        match (config.check_address(address.parse().unwrap()), lacks) {
            (Err(error), Some(lacks)) => assert!(error.to_string().contains(lacks), "{error}"),
            (outcome, _) => assert!(outcome.is_ok() && lacks.is_none(), "{address}"),
        }
    }
}

#[tokio::test]
async fn a_priority_that_is_not_known_is_refused() {
    let server = start(1).await;
    let request = with_headers(job(""), &[("gridpath-priority", "low")]);
    assert_status(
        &server.client().solve(request).await.unwrap_err(),
        Code::InvalidArgument,
        "bulk",
    );
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn hundreds_of_callers_connect_while_the_server_is_too_busy_to_accept() {
    let server = start(1).await;
    server.client().solve(job("")).await.unwrap();
    // These calls block the one thread that the server runs on.
    let connect = |_| std::net::TcpStream::connect_timeout(&server.address, Duration::from_secs(5));
    assert!((0..300).map(connect).all(|connected| connected.is_ok()));
}

#[tokio::test]
async fn a_connection_past_the_limit_waits_until_another_closes() {
    let socket = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = socket.local_addr().unwrap();
    let listener = crate::server::transport::listener::Listener::tcp(socket, 2);
    let mut callers = Vec::new();
    let mut accepted = Vec::new();
    for _ in 0..2 {
        callers.push(TcpStream::connect(address).await.unwrap());
        accepted.push(listener.accept().await);
    }
    let last = TcpStream::connect(address).await.unwrap();
    assert!(tokio::time::timeout(Duration::from_millis(100), listener.accept()).await.is_err());
    accepted.pop();
    assert_eq!(listener.accept().await.address, last.local_addr().unwrap().to_string());
}
