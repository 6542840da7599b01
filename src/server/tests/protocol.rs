//! Where real clients and proxies differ from the simplest reading of the protocol.

use std::time::Duration;

use bytes::Bytes;
use prost::Message;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tonic::Code;

use super::connections::GREETING;
use super::harness::*;

const GZIP: [(&str, &str); 1] = [("grpc-encoding", "gzip")];

/// Sends `bytes` as the server takes them. False if it resets the stream first.
async fn upload(request: &mut h2::SendStream<Bytes>, mut bytes: usize) -> bool {
    static ZEROS: [u8; MIB] = [0; MIB];
    while bytes > 0 {
        request.reserve_capacity(bytes.min(MIB));
        let Some(Ok(capacity)) =
            std::future::poll_fn(|context| request.poll_capacity(context)).await
        else {
            return false;
        };
        let len = capacity.min(bytes).min(MIB);
        if request.send_data(Bytes::from_static(&ZEROS[..len]), false).is_err() {
            return false;
        }
        bytes -= len;
    }
    true
}

#[tokio::test]
async fn a_refused_upload_gets_its_status_and_is_discarded_up_to_a_limit_rather_than_reset() {
    let server = start_with(tight).await;
    let raw = server.raw().await;
    let (response, mut request) = raw.open("Solve", &[], &prefix(false, 1 << 30)).await;
    assert_status(&status_of(response).await, Code::ResourceExhausted, "--max-request-size");
    assert!(upload(&mut request, 64 * MIB).await);
    assert_eq!(server.budget_in_use(), 0);
    assert!(!upload(&mut request, 300 * MIB).await);
}

#[tokio::test]
async fn one_job_past_the_limit_is_not_told_to_send_smaller_batches() {
    let server = start_with(tight).await;
    let status = server.client().solve(ones("", 3000, 3000)).await.unwrap_err();
    assert_status(&status, Code::ResourceExhausted, "raise that limit");
    assert!(!status.message().contains("batch"), "{status}");
    let status = server.client().solve_batch(batch([ones("", 3000, 3000)])).await.unwrap_err();
    assert_status(&status, Code::ResourceExhausted, "if one job is that large, raise that limit");
}

#[tokio::test]
async fn damaged_gzip_is_an_invalid_argument_whatever_size_it_states() {
    let server = start_with(tight).await;
    let mut rng = fastrand::Rng::with_seed(1);
    let noise: Vec<u8> = (0..20_000).map(|_| rng.u8(..)).collect();
    let whole = gzipped(&noise)[5..].to_vec();
    let stating = |size: u32| [&whole[..whole.len() - 4], &size.to_le_bytes()].concat();
    let raw = server.raw().await;
    for damaged in [
        b"not gzip at all".to_vec(),
        noise.clone(),
        whole[..whole.len() / 2].to_vec(),
        [&whole[..], b"more"].concat(),
        [&whole[..], &whole[..]].concat(),
        stating(u32::MAX),
        stating(4 * MIB as u32),
        stating(20_001),
        stating(0),
    ] {
        let message = [prefix(true, damaged.len()), damaged].concat();
        let status = status_of(raw.call("Solve", &GZIP, &message).await).await;
        assert_status(&status, Code::InvalidArgument, "gzip");
    }
    server.until_idle().await;
}

#[tokio::test]
async fn a_compressed_message_of_no_bytes_is_an_empty_message() {
    let server = start(1).await;
    let stream = [prefix(true, 0), gzipped(&batch([job("after")]).encode_to_vec())].concat();
    let (body, status) =
        body_of(server.raw().await.call("SolveStream", &GZIP, &stream).await).await;
    assert_eq!(status.code(), Code::Ok, "{status}");
    assert_eq!(crate::proto::Results::decode(&body[5..]).unwrap().results[0].id, "after");
}

#[tokio::test]
async fn a_health_check_with_no_message_is_answered_and_a_broken_one_is_no_internal_error() {
    let server = start(1).await;
    let mut raw = server.raw().await;
    for (body, code) in [(&b""[..], Code::Ok), (b"\0\0\0\0\x01\xff", Code::InvalidArgument)] {
        let request = http::Request::post("http://test/grpc.health.v1.Health/Check")
            .header("content-type", "application/grpc");
        let (response, mut stream) =
            raw.requests.send_request(request.body(()).unwrap(), body.is_empty()).unwrap();
        if !body.is_empty() {
            stream.send_data(Bytes::from_static(body), true).unwrap();
        }
        assert_eq!(status_of(response).await.code(), code);
    }
    assert!(!server.metrics().contains("INTERNAL"));
}

#[tokio::test]
async fn a_peer_that_answers_no_ping_is_kept_for_as_long_as_a_reader_may_pause() {
    let server = start_with(|config| config.timeouts.keepalive = Duration::from_millis(10)).await;
    let mut socket = TcpStream::connect(server.address).await.unwrap();
    socket.write_all(GREETING).await.unwrap();
    let mut received = Vec::new();
    let closed =
        tokio::time::timeout(Duration::from_millis(500), socket.read_to_end(&mut received));
    assert!(closed.await.is_err());
}

#[tokio::test]
async fn a_flood_of_tiny_batches_on_a_paused_stream_keeps_its_connection() {
    let server = start(1).await;
    let raw = server.raw().await;
    let (response, mut request) =
        raw.open("SolveStream", &[], &framed(&batch([job("hold")]))).await;
    let tiny = Bytes::from(framed(&batch([job("")])));
    for _ in 0..30_000 {
        request.send_data(tiny.clone(), false).unwrap();
    }
    request.send_data(Bytes::new(), true).unwrap();
    server.until_held(1).await;
    server.gate.release("hold");
    assert_eq!(status_of(response).await.code(), Code::Ok);
    assert!(
        server
            .metrics()
            .contains(r#"problem="descent",outcome="solved",tenant="anonymous"} 30001"#)
    );
}
