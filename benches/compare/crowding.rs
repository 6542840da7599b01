//! Callers who hold memory without using it, on a server with the default limits.

use std::io::Write;
use std::time::{Duration, Instant};

use bytes::Bytes;
use gridpath::proto::Job;
use prost::Message;
use tokio::task::JoinSet;
use tokio::time::sleep;
use tokio_stream::wrappers::ReceiverStream;

use crate::grids::{self, batch, job, score};
use crate::process::ServerProcess;
use crate::report::{duration, row, table};

const MIB: usize = 1 << 20;

#[tokio::main(flavor = "current_thread")]
pub async fn measure() {
    table("Memory is charged as it is used, on a default server", &["load", "outcome", "peak"]);
    let start = || ServerProcess::start(&["--workers", "2"]);
    let peak = |server: &ServerProcess| format!("{} MiB", server.status_field("VmHWM") / 1024);
    let server = start();
    row!("64 gzip uploads of 3 MB, each over 3 s", gzip_uploads(&server).await, peak(&server));
    for (size, rows) in [("16 MB", 4000), ("200 MB", 50_000)] {
        let job = job(grids::descent(), &vec![1u8; rows * 4000], 4000);
        for (sent, part) in [(MIB, "begun"), (250 * MIB, "nearly whole")] {
            // Once they are nearly whole, the budget has no 200 MB left for requests.
            if sent == MIB || rows == 4000 {
                let server = start();
                let outcome = beside_slow_uploads(&server, sent, job.clone()).await;
                row!(
                    format!("a {size} job beside three slow uploads of 252 MiB, {part}"),
                    outcome,
                    peak(&server)
                );
            }
        }
        let server = start();
        let outcome = beside_stalled_readers(&server, job).await;
        row!(
            format!("a {size} job beside three stalled readers of 252 MiB"),
            outcome,
            peak(&server)
        );
    }
    let server = start();
    row!("10,000 streams, each a tiny job a second", many_streams(&server).await, peak(&server));
}

/// Starts a `Solve` on a bare connection, whose pace the caller sets.
async fn open(
    server: &ServerProcess,
    encoding: &str,
) -> (h2::client::ResponseFuture, h2::SendStream<Bytes>) {
    let socket = tokio::net::TcpStream::connect(&server.address).await.unwrap();
    let (mut requests, connection) = h2::client::handshake(socket).await.unwrap();
    tokio::spawn(connection);
    let request = http::Request::post("http://bench/gridpath.v1.Solver/Solve")
        .header("content-type", "application/grpc")
        .header("grpc-encoding", encoding);
    requests.send_request(request.body(()).unwrap(), false).unwrap()
}

fn prefix(is_compressed: bool, len: usize) -> Bytes {
    [&[is_compressed.into()][..], &(len as u32).to_be_bytes()].concat().into()
}

async fn gzip_uploads(server: &ServerProcess) -> String {
    let job = job(grids::descent(), &grids::uniform::<u8>(3000, 1000, 0..=255), 1000);
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(&job.encode_to_vec()).unwrap();
    let (message, mut uploads, began) =
        (Bytes::from(encoder.finish().unwrap()), JoinSet::new(), Instant::now());
    for _ in 0..64 {
        let ((response, mut request), mut rest) = (open(server, "gzip").await, message.clone());
        uploads.spawn(async move {
            request.send_data(prefix(true, rest.len()), false).unwrap();
            while !rest.is_empty() {
                sleep(Duration::from_millis(100)).await;
                request.send_data(rest.split_to(rest.len().min(100_000)), rest.is_empty()).unwrap();
            }
            !response.await.unwrap().headers().contains_key("grpc-status")
        });
    }
    let answered = uploads.join_all().await.into_iter().filter(|&is_answered| is_answered).count();
    format!("{answered} answered in {}", duration(began.elapsed().as_secs_f64()))
}

async fn solve(server: &ServerProcess, job: Job) -> String {
    let began = Instant::now();
    match server.client().await.solve(job).await {
        Ok(_) => format!("answered in {}", duration(began.elapsed().as_secs_f64())),
        Err(status) => format!("**{:?}**", status.code()),
    }
}

async fn beside_slow_uploads(server: &ServerProcess, sent: usize, job: Job) -> String {
    let (zeros, mut uploads) = (Bytes::from(vec![0; sent]), JoinSet::new());
    for _ in 0..3 {
        let ((response, mut request), zeros) = (open(server, "identity").await, zeros.clone());
        uploads.spawn(async move {
            request.send_data(prefix(false, 252 * MIB), false).unwrap();
            request.send_data(zeros.clone(), false).unwrap();
            for _ in 0..100 {
                sleep(Duration::from_millis(100)).await;
                request.send_data(zeros.slice(..16 << 10), false).unwrap();
            }
            drop(response);
        });
    }
    sleep(Duration::from_secs(3)).await;
    solve(server, job).await
}

async fn beside_stalled_readers(server: &ServerProcess, job: Job) -> String {
    let tall = Job { with_path: true, ..grids::job(grids::descent(), &[1u8; 16_000], 4) };
    let jobs = batch(vec![tall.clone(); 252 * MIB / (tall.encoded_len() + 3)]);
    let mut stalled = Vec::new();
    for _ in 0..3 {
        stalled.push(server.client().await.solve_batch(jobs.clone()).await.unwrap());
    }
    sleep(Duration::from_secs(3)).await;
    let outcome = solve(server, job).await;
    format!(
        "{outcome}; readers ended: {}",
        server.metric(r#"gridpath_shed_calls_total{reason="stalled_reader"}"#)
    )
}

async fn many_streams(server: &ServerProcess) -> String {
    let mut streams = JoinSet::new();
    for _ in 0..50 {
        for mut client in vec![server.client().await; 200] {
            streams.spawn(async move {
                let (sender, batches) = tokio::sync::mpsc::channel(1);
                let mut results =
                    client.solve_stream(ReceiverStream::new(batches)).await.ok()?.into_inner();
                for _ in 0..5 {
                    sleep(Duration::from_secs(1)).await;
                    sender.send(batch(vec![grids::tiny_job()])).await.ok()?;
                    assert_eq!(score(&results.message().await.ok()??.results[0]), Some(24));
                }
                Some(())
            });
        }
    }
    format!("{} had all five answered", streams.join_all().await.into_iter().flatten().count())
}
