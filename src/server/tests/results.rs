//! Exactly one result per job, or a status other than OK.

use prost::Message;
use tokio_stream::wrappers::ReceiverStream;
use tonic::Code;
use tonic::codec::CompressionEncoding::Gzip;

use super::harness::*;
use crate::proto::{Batch, ErrorCode, GetServerInfoRequest, Job, JobResult};

#[tokio::test]
async fn a_bad_job_or_a_panic_costs_that_job_alone() {
    let server = start(1).await;
    let results =
        all_results(server.batch([job("a"), bad("b"), job("panic"), job("d")]).await, 4).await;
    assert_eq!(
        results.iter().map(|result| &result.id[..]).collect::<Vec<_>>(),
        ["a", "b", "panic", "d"]
    );
    assert_eq!((highest(&results[0]), highest(&results[3])), (6, 6));
    assert_eq!(error(&results[1]).code(), ErrorCode::InvalidArgument);
    assert_eq!(error(&results[2]).code(), ErrorCode::Internal);
    assert!(
        results.iter().all(|result| result.queue_time.is_some() && result.compute_time.is_some())
    );
    server.until_idle().await;
}

#[tokio::test]
async fn a_job_that_is_not_protobuf_costs_that_job_alone() {
    let server = start(1).await;
    let message = [batch([job("a")]).encode_to_vec(), b"\x0a\x02\x12\x7f".to_vec()].concat();
    let response = server
        .raw()
        .await
        .call("SolveBatch", &[], &[prefix(false, message.len()), message].concat())
        .await;
    let body = http_body_util::Full::new(bytes::Bytes::from(body_of(response).await.0));
    let decoder =
        tonic::codec::Codec::decoder(&mut tonic_prost::ProstCodec::<Job, JobResult>::default());
    let results = all_results(tonic::Streaming::new_request(decoder, body, None, None), 2).await;
    assert_eq!(highest(&results[0]), 6);
    assert!(error(&results[1]).message.contains("not valid protobuf"));
}

#[tokio::test]
async fn a_unary_jobs_error_is_the_status_of_its_call() {
    let server = start(1).await;
    let result = server.client().solve(job("a")).await.unwrap().into_inner();
    assert_eq!((highest(&result), result.index), (6, Some(0)));
    assert_status(
        &server.client().solve(bad("b")).await.unwrap_err(),
        Code::InvalidArgument,
        "no problem",
    );
    assert_status(&server.client().solve(job("panic")).await.unwrap_err(), Code::Internal, "bug");
}

#[tokio::test]
async fn an_empty_batch_or_stream_succeeds() {
    let server = start(1).await;
    all_results(server.batch([]).await, 0).await;
    for batches in [vec![], vec![batch([])]] {
        let (messages, status) = collect(
            server.client().solve_stream(tokio_stream::iter(batches)).await.unwrap().into_inner(),
        )
        .await;
        assert_eq!((messages.len(), status.code()), (0, Code::Ok));
    }
}

#[tokio::test]
async fn stop_on_error_sends_the_error_and_stops_the_other_jobs() {
    let server = start(2).await;
    let jobs = Batch { stop_on_error: true, ..batch([heavy("hold"), bad("bad"), job("never")]) };
    let (results, status) =
        collect(server.client().solve_batch(jobs).await.unwrap().into_inner()).await;
    assert_eq!(results.last().unwrap().id, "bad");
    assert_status(&status, Code::InvalidArgument, "job 1");
    server.until_idle().await;
}

#[tokio::test]
async fn a_stream_counts_on_across_batches_and_takes_its_options_from_the_first() {
    let server = start(2).await;
    let (sender, receiver) = tokio::sync::mpsc::channel(1);
    // The headers come before any batch is sent.
    let mut stream =
        server.client().solve_stream(ReceiverStream::new(receiver)).await.unwrap().into_inner();
    for index in 0..3 {
        sender.send(Batch { stop_on_error: index > 0, ..batch([bad("bad")]) }).await.unwrap();
        assert_eq!(stream.message().await.unwrap().unwrap().results[0].index, Some(index));
    }
    drop(sender);
    assert_eq!(stream.message().await.unwrap(), None);
}

#[tokio::test]
async fn only_a_lone_result_makes_a_message_larger_than_a_mebibyte() {
    let server = start(2).await;
    let large = Job { with_path: true, ..ones("large", 600_000, 1) };
    let batches = tokio_stream::iter([batch(flood()), batch([large]), batch(flood())]);
    let (messages, status) =
        collect(server.client().solve_stream(batches).await.unwrap().into_inner()).await;
    assert_eq!(status.code(), Code::Ok);
    let oversized: Vec<_> = messages
        .iter()
        .filter(|message| message.encoded_len() > 1 << 20)
        .map(|message| message.results.len())
        .collect();
    assert_eq!(oversized, [1]);
    let mut indexes: Vec<_> = messages
        .iter()
        .flat_map(|message| &message.results)
        .map(|result| result.index.unwrap())
        .collect();
    indexes.sort();
    assert!(indexes.into_iter().eq(0..20_001));
}

#[tokio::test]
async fn a_broken_input_never_ends_in_ok() {
    let server = start(1).await;
    let raw = server.raw().await;
    let good = framed(&batch([job("a")]));
    for (method, body, cause) in [
        ("SolveStream", [&good[..], &good[..9]].concat(), "middle of a message"),
        ("SolveStream", [&good[..], &prefix(false, 1), &[0xff]].concat(), "protobuf"),
        ("SolveBatch", [&good[..], &good].concat(), "more than one message"),
        ("SolveBatch", prefix(true, 0), "compressed"),
        ("Solve", Vec::new(), "no message"),
    ] {
        assert_status(
            &status_of(raw.call(method, &[], &body).await).await,
            Code::InvalidArgument,
            cause,
        );
    }
}

#[tokio::test]
async fn gzip_works_in_both_directions() {
    let server = start(1).await;
    let mut client = server.client().send_compressed(Gzip).accept_compressed(Gzip);
    let tall = Job { with_path: true, ..ones("tall", 50_000, 2) };
    let only_sending = server.client().send_compressed(Gzip).solve(tall.clone()).await;
    assert_eq!(highest(only_sending.unwrap().get_ref()), 50_000);
    let response = client.solve_batch(batch([tall.clone(), job("small")])).await.unwrap();
    assert_eq!(response.metadata().get("grpc-encoding").unwrap(), "gzip");
    let results = all_results(response.into_inner(), 2).await;
    assert_eq!(results[0].outcome, server.client().solve(tall).await.unwrap().into_inner().outcome);
    assert_eq!(highest(&client.solve(job("a")).await.unwrap().into_inner()), 6);
    assert_eq!(
        client.get_server_info(GetServerInfoRequest {}).await.unwrap().into_inner().workers,
        1
    );
    server.until_idle().await;
}

#[tokio::test]
async fn a_stream_whose_jobs_are_slow_sends_empty_messages_meanwhile() {
    let server =
        start_with(|config| config.timeouts.heartbeat = std::time::Duration::from_millis(10)).await;
    let batches = tokio_stream::iter([batch([]), batch([job("hold")])]);
    let mut stream = server
        .client()
        .solve_stream(tokio_stream::StreamExt::chain(batches, tokio_stream::pending()))
        .await
        .unwrap()
        .into_inner();
    for _ in 0..3 {
        assert_eq!(stream.message().await.unwrap().unwrap().results, []);
    }
    server.gate.release("hold");
    while stream.message().await.unwrap().unwrap().results.is_empty() {}
}

#[tokio::test]
async fn a_long_id_is_echoed_as_far_as_it_may_be() {
    let server = start(1).await;
    let results = all_results(server.batch([job(&"€".repeat(100_000))]).await, 1).await;
    assert_eq!(results[0].id, "€".repeat(341));
    assert!(error(&results[0]).message.contains("at most 1024"));
}
