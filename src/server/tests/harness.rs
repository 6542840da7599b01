//! A server on a free port, and the jobs and calls that tests send it.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use h2::client::{ResponseFuture, SendRequest};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use tonic::transport::{Channel, Endpoint};
use tonic::{Code, Status, Streaming};

use super::gate::Gate;
use crate::proto::job::Problem;
use crate::proto::job_result::Outcome;
use crate::proto::solver_client::SolverClient;
use crate::proto::{Batch, CellType, Descent, Grid, Job, JobError, JobResult};
use crate::schedule::Load;
use crate::server::call::jobs::Solve;
use crate::server::shared::Shared;
use crate::server::{Config, Reloader, Server};

const LONGEST_TEST: Duration = Duration::from_secs(180);
const NEVER: Duration = Duration::from_secs(24 * 3600);

pub struct Running {
    pub address: SocketAddr,
    pub channel: Channel,
    pub gate: Arc<Gate>,
    pub shutdown: CancellationToken,
    pub served: JoinHandle<()>,
    shared: Arc<Shared>,
}

pub async fn start(workers: usize) -> Running {
    start_with(|config| config.workers = workers).await
}

pub async fn start_with(adjust: impl FnOnce(&mut Config)) -> Running {
    start_on(adjust, |server, listener, shutdown| async {
        server.serve(listener, shutdown.cancelled_owned()).await.unwrap()
    })
    .await
}

/// The service alone, in a tonic server with its default settings.
pub async fn start_mounted(adjust: impl FnOnce(&mut Config)) -> Running {
    start_on(adjust, |server, listener, _| async move {
        let incoming =
            tonic::transport::server::TcpIncoming::from(listener).with_nodelay(Some(true));
        let router = tonic::transport::Server::builder().add_service(server.service());
        router.serve_with_incoming(incoming).await.unwrap();
    })
    .await
}

async fn start_on<Served: Future<Output = ()> + Send + 'static>(
    adjust: impl FnOnce(&mut Config),
    serve: impl FnOnce(Server, TcpListener, CancellationToken) -> Served,
) -> Running {
    let gate = Arc::new(Gate::default());
    // No limit ends a job or an upload unless its test says so, or it would hide a missing rule.
    let mut config = Config { workers: 2, max_job_time: NEVER, ..Config::default() };
    config.timeouts.upload = NEVER;
    adjust(&mut config);
    let in_jobs = gate.clone();
    let solve: Solve = Arc::new(move |job, cells, meter| {
        in_jobs.pass(&job.id, meter)?;
        crate::wire::solve(job, cells, meter)
    });
    let server =
        Server { shared: Arc::new(Shared::new(config, solve).unwrap()), metrics_listener: None };
    let shutdown = CancellationToken::new();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    let shared = server.shared.clone();
    // A test that would hang loses its server, and fails.
    let served = tokio::time::timeout(LONGEST_TEST, serve(server, listener, shutdown.clone()));
    let served = tokio::spawn(async { served.await.expect("the test hangs") });
    Running { address, channel: endpoint(address).connect_lazy(), gate, shutdown, served, shared }
}

pub fn endpoint(address: SocketAddr) -> Endpoint {
    Channel::from_shared(format!("http://{address}")).unwrap()
}

impl Running {
    /// All of these share one connection.
    pub fn client(&self) -> SolverClient<Channel> {
        SolverClient::new(self.channel.clone()).max_decoding_message_size(usize::MAX)
    }

    pub async fn batch(&self, jobs: impl IntoIterator<Item = Job>) -> Streaming<JobResult> {
        self.client().solve_batch(batch(jobs)).await.unwrap().into_inner()
    }

    pub fn reloader(&self) -> Reloader {
        Reloader(self.shared.clone())
    }

    pub fn metrics(&self) -> String {
        self.shared.metrics.render(&self.shared.engine)
    }

    pub fn sent_bytes(&self) -> u64 {
        self.shared.metrics.sent_bytes.get()
    }

    pub fn load(&self) -> Load {
        self.shared.engine.load()
    }

    pub fn budget_in_use(&self) -> usize {
        self.shared.engine.budget.in_use()
    }

    pub async fn until_held(&self, jobs: usize) {
        until(|| self.gate.held() == jobs).await;
    }

    pub async fn until_idle(&self) {
        until(|| self.load() == Load::default() && self.budget_in_use() == 0).await;
    }

    /// Until a call's results have filled its windows and its outbox.
    pub async fn until_paused(&self) {
        let mut before = None;
        for _ in 0..1200 {
            tokio::time::sleep(Duration::from_millis(50)).await;
            let load = self.load();
            if load.running == 0 && load.queued > 0 && before.replace(load) == Some(load) {
                return;
            }
        }
        panic!("the call never paused");
    }

    /// A bare HTTP/2 connection, for what a gRPC client would never send.
    pub async fn raw(&self) -> Raw {
        let socket = TcpStream::connect(self.address).await.unwrap();
        // By default this client would hang up on some hundred results that a test leaves unread.
        let handshake = h2::client::Builder::new().data_frame_budget(32 << 20).handshake(socket);
        let (requests, connection) = handshake.await.unwrap();
        Raw { requests, connection: tokio::spawn(connection) }
    }
}

pub struct Raw {
    pub requests: SendRequest<Bytes>,
    pub connection: JoinHandle<Result<(), h2::Error>>,
}

impl Raw {
    /// Starts a call and sends `body`, without ending the request.
    pub async fn open(
        &self,
        method: &str,
        headers: &[(&str, &str)],
        body: &[u8],
    ) -> (ResponseFuture, h2::SendStream<Bytes>) {
        let request = http::Request::post(format!("http://test/gridpath.v1.Solver/{method}"))
            .header("content-type", "application/grpc");
        let request =
            headers.iter().fold(request, |request, &(name, value)| request.header(name, value));
        let mut requests = self.requests.clone().ready().await.unwrap();
        let (response, mut stream) =
            requests.send_request(request.body(()).unwrap(), false).unwrap();
        stream.send_data(Bytes::copy_from_slice(body), false).unwrap();
        (response, stream)
    }

    pub async fn call(
        &self,
        method: &str,
        headers: &[(&str, &str)],
        body: &[u8],
    ) -> ResponseFuture {
        let (response, mut stream) = self.open(method, headers, body).await;
        let _ = stream.send_data(Bytes::new(), true);
        response
    }
}

/// Reads a raw response to its end.
pub async fn body_of(response: ResponseFuture) -> (Vec<u8>, Status) {
    let ((head, mut body), mut bytes) = (response.await.unwrap().into_parts(), Vec::new());
    while let Some(Ok(data)) = body.data().await {
        body.flow_control().release_capacity(data.len()).unwrap();
        bytes.extend(data);
    }
    let status = match Status::from_header_map(&head.headers) {
        Some(status) => status,
        None => Status::from_header_map(&body.trailers().await.unwrap().unwrap()).unwrap(),
    };
    (bytes, status)
}

pub async fn status_of(response: ResponseFuture) -> Status {
    body_of(response).await.1
}

pub fn prefix(compressed: bool, len: usize) -> Vec<u8> {
    [&[compressed.into()][..], &(len as u32).to_be_bytes()].concat()
}

pub fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut encoder, bytes).unwrap();
    let compressed = encoder.finish().unwrap();
    [prefix(true, compressed.len()), compressed].concat()
}

pub fn with_headers<T>(message: T, headers: &[(&'static str, &str)]) -> tonic::Request<T> {
    let mut request = tonic::Request::new(message);
    for &(name, value) in headers {
        request.metadata_mut().insert(name, value.parse().unwrap());
    }
    request
}

pub fn framed(message: &impl prost::Message) -> Vec<u8> {
    [prefix(false, message.encoded_len()), message.encode_to_vec()].concat()
}

/// Waits for a state that must come. The limit only turns a hang into a failure.
pub async fn until(mut reached: impl FnMut() -> bool) {
    for _ in 0..30_000 {
        if reached() {
            return;
        }
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    panic!("the state was never reached");
}

pub const MIB: usize = 1 << 20;

/// Leaves 4 MiB for requests and 3 MiB for work.
pub fn tight(config: &mut Config) {
    config.memory_budget_bytes = 8 * MIB;
    config.max_request_bytes = 4 * MIB;
    config.max_batch_jobs = 10_000;
}

pub fn batch(jobs: impl IntoIterator<Item = Job>) -> Batch {
    Batch { jobs: jobs.into_iter().collect(), ..Default::default() }
}

/// A tiny descent whose highest total is 6.
pub fn job(id: &str) -> Job {
    let grid = Grid { cols: 2, cells: vec![1, 2, 3, 4], ..Default::default() };
    Job {
        id: id.into(),
        grid: Some(grid),
        problem: Some(Problem::Descent(Descent::default())),
        ..Default::default()
    }
}

/// A descent through ones, whose totals are `rows`.
pub fn ones(id: &str, rows: u32, cols: u32) -> Job {
    let packed = vec![1; (rows * cols) as usize].into();
    Job {
        grid: Some(Grid {
            rows,
            cols,
            packed,
            packed_type: CellType::Uint8.into(),
            ..Default::default()
        }),
        ..job(id)
    }
}

/// Too large to share a task with others.
pub fn heavy(id: &str) -> Job {
    ones(id, 6, 20_000)
}

pub fn bad(id: &str) -> Job {
    Job { problem: None, ..job(id) }
}

/// So many results that a reader who takes none soon pauses them.
pub fn flood() -> impl Iterator<Item = Job> {
    std::iter::repeat_n(job(&"x".repeat(1000)), 10_000)
}

pub fn highest(result: &JobResult) -> i64 {
    match &result.outcome {
        Some(Outcome::Descent(solution)) => solution.max.as_ref().unwrap().exact_total.unwrap(),
        other => panic!("{other:?} is no descent"),
    }
}

pub fn error(result: &JobResult) -> &JobError {
    match &result.outcome {
        Some(Outcome::Error(error)) => error,
        other => panic!("{other:?} is no error"),
    }
}

/// The messages of a stream, and the status that ended it.
pub async fn collect<T>(mut stream: Streaming<T>) -> (Vec<T>, Status) {
    let mut messages = Vec::new();
    loop {
        match stream.message().await {
            Ok(Some(message)) => messages.push(message),
            Ok(None) => return (messages, Status::ok("")),
            Err(status) => return (messages, status),
        }
    }
}

/// The results of a call that must succeed with exactly one for each job, in the order of the jobs.
pub async fn all_results(stream: Streaming<JobResult>, jobs: usize) -> Vec<JobResult> {
    let (mut results, status) = collect(stream).await;
    assert_eq!(status.code(), Code::Ok, "{status}");
    results.sort_by_key(|result| result.index);
    assert!(results.iter().map(|result| result.index).eq((0..jobs as u64).map(Some)));
    results
}

#[track_caller]
pub fn assert_status(status: &Status, code: Code, words: &str) {
    assert_eq!(status.code(), code, "{status}");
    assert!(status.message().contains(words) && status.message().len() < 500, "{status}");
}
