//! One caller, who behaves differently on each call.

use std::collections::BTreeMap;
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use gridpath::proto::solver_client::SolverClient;
use gridpath::proto::{JobResult, Results};
use hyper_util::rt::TokioIo;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_stream::StreamExt;
use tonic::codec::CompressionEncoding::Gzip;
use tonic::codegen::BoxStream;
use tonic::metadata::MetadataMap;
use tonic::transport::{Channel, Endpoint};
use tonic::{Code, Status};

use crate::grids::batch;
use crate::jobs::{Known, TINY};

pub type Counts = BTreeMap<&'static str, u64>;
pub const MUST_HAPPEN: [&str; 9] = [
    "calls answered",
    "calls cancelled",
    "calls of a burst answered",
    "calls of a burst shed",
    "compressed connections",
    "disconnects",
    "reloads",
    "results checked",
    "stalls",
];
pub const TOKENS: [&str; 3] =
    ["first-secret-0123456789", "second-secret-0123456789", "third-secret-0123456789"];

pub struct Caller {
    rng: Rng,
    address: String,
    stock: Arc<Vec<Known>>,
    pub counts: Counts,
}

impl Caller {
    pub fn new(seed: u64, address: String, stock: Arc<Vec<Known>>) -> Self {
        Self { rng: Rng::with_seed(seed), address, stock, counts: Counts::new() }
    }

    /// Connects, makes a few calls, and leaves.
    pub async fn call(&mut self) {
        let (client, socket) = self.connect().await;
        if self.rng.u8(..12) == 0 {
            return self.burst(client).await;
        }
        for _ in 0..self.rng.usize(1..6) {
            let patience = Duration::from_millis(if self.rng.u8(..4) == 0 {
                self.rng.u64(..60)
            } else {
                1 << 30
            });
            match timeout(patience, self.exchange(client.clone())).await {
                Ok(Ok(())) => self.count("calls answered"),
                Ok(Err(status)) => {
                    assert!(is_refusal(&status), "{status:?}");
                    self.count("calls refused as overload");
                }
                Err(_) if self.rng.bool() => self.count("calls cancelled"),
                Err(_) => {
                    // Before the connection's task can send the cancel.
                    socket.shutdown(Shutdown::Both).unwrap();
                    return self.count("disconnects");
                }
            }
        }
    }

    /// More long jobs at once than can meet their deadline.
    async fn burst(&mut self, client: SolverClient<Channel>) {
        let (stock, mut calls) = (self.stock.clone(), JoinSet::new());
        let long = stock.iter().find(|known| known.is_for_bursts).unwrap();
        let headers = self.headers();
        for mut client in vec![client; 100] {
            let mut request = with_headers(&headers, long.job.clone());
            request.set_timeout(Duration::from_millis(400));
            calls.spawn(async move { client.solve(request).await });
        }
        for outcome in calls.join_all().await {
            match outcome {
                Ok(result) => {
                    long.check(result.get_ref());
                    self.count("calls of a burst answered");
                }
                Err(status) if is_refusal(&status) => self.count("calls of a burst shed"),
                Err(status) => {
                    // The second is from tonic's own timer.
                    assert!(
                        [Code::DeadlineExceeded, Code::Cancelled].contains(&status.code()),
                        "{status:?}"
                    );
                    self.count("calls of a burst late");
                }
            }
        }
    }

    fn headers(&mut self) -> MetadataMap {
        let (mut headers, token) = (MetadataMap::new(), TOKENS[self.rng.usize(..TOKENS.len())]);
        headers.insert("authorization", format!("Bearer {token}").parse().unwrap());
        if self.rng.u8(..4) == 0 {
            headers.insert("gridpath-priority", "bulk".parse().unwrap());
        }
        headers
    }

    /// A client, and a second handle on its socket.
    async fn connect(&mut self) -> (SolverClient<Channel>, TcpStream) {
        let socket = TcpStream::connect(&self.address).unwrap();
        socket.set_nonblocking(true).unwrap();
        socket.set_nodelay(true).unwrap();
        let handle = socket.try_clone().unwrap();
        let connector = tower::service_fn(move |_| {
            std::future::ready(
                socket.try_clone().and_then(tokio::net::TcpStream::from_std).map(TokioIo::new),
            )
        });
        let endpoint = Endpoint::from_static("http://soak").initial_stream_window_size(65_535);
        let client = SolverClient::new(endpoint.connect_with_connector(connector).await.unwrap());
        (
            if self.rng.u8(..8) == 0 {
                self.count("compressed connections");
                client.send_compressed(Gzip).accept_compressed(Gzip)
            } else {
                client
            },
            handle,
        )
    }

    async fn exchange(&mut self, mut client: SolverClient<Channel>) -> Result<(), Status> {
        let (stock, headers) = (self.stock.clone(), self.headers());
        let (count, kinds) = if self.rng.bool() {
            (self.rng.usize(1..3000), TINY)
        } else {
            (self.rng.usize(1..=2), stock.len())
        };
        let known: Vec<_> = (0..count).map(|_| &stock[self.rng.usize(..kinds)]).collect();
        let mut jobs: Vec<_> = known.iter().map(|known| known.job.clone()).collect();
        let lone = |result: Result<JobResult, Status>| {
            result.map(|result| Results { results: vec![result] })
        };
        let mut messages: BoxStream<Results> = match self.rng.bool() {
            _ if count == 1 && known[0].expected.is_ok() => Box::pin(tokio_stream::once(lone(
                client
                    .solve(with_headers(&headers, jobs.remove(0)))
                    .await
                    .map(tonic::Response::into_inner),
            ))),
            true => Box::pin(
                client
                    .solve_batch(with_headers(&headers, batch(jobs)))
                    .await?
                    .into_inner()
                    .map(lone),
            ),
            false => {
                let batches: Vec<_> =
                    jobs.chunks(self.rng.usize(1..500)).map(|jobs| batch(jobs.to_vec())).collect();
                Box::pin(
                    client
                        .solve_stream(with_headers(&headers, tokio_stream::iter(batches)))
                        .await?
                        .into_inner(),
                )
            }
        };
        if self.rng.u8(..8) == 0 {
            self.count("stalls");
            sleep(Duration::from_millis(self.rng.u64(..1000))).await;
        }
        let mut unanswered: Vec<_> = known.into_iter().map(Some).collect();
        while let Some(message) = messages.next().await {
            for result in message?.results {
                unanswered[result.index() as usize]
                    .take()
                    .expect("a job got two results")
                    .check(&result);
                self.count("results checked");
            }
        }
        assert!(unanswered.iter().all(Option::is_none), "a call ended in OK with results missing");
        Ok(())
    }

    fn count(&mut self, what: &'static str) {
        *self.counts.entry(what).or_default() += 1;
    }
}

fn with_headers<T>(headers: &MetadataMap, message: T) -> tonic::Request<T> {
    tonic::Request::from_parts(headers.clone(), Default::default(), message)
}

fn is_refusal(status: &Status) -> bool {
    status.code() == Code::Unavailable && status.metadata().contains_key("grpc-retry-pushback-ms")
}
