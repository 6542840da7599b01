//! A server that hands each call to the test, which decides how it goes.

use std::net::SocketAddr;
use std::time::Duration;

use gridpath::client::{Client, Credentials};
use gridpath::proto::job_result::Outcome;
use gridpath::proto::solver_server::{Solver, SolverServer};
use gridpath::proto::{Batch, GetServerInfoRequest, Job, JobResult, NoPath, Results, ServerInfo};
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio_stream::wrappers::{ReceiverStream, TcpListenerStream};
use tokio_stream::{Stream, StreamExt};
use tonic::{Request, Response, Status, Streaming};

pub struct Mock {
    pub address: SocketAddr,
    calls: mpsc::Receiver<Call>,
}

impl Mock {
    /// With no limits stated.
    pub async fn start() -> Self {
        Self::with_info(Ok(ServerInfo::default())).await
    }

    pub async fn with_info(info: Result<ServerInfo, Status>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let (sender, calls) = mpsc::channel(1024);
        let service = SolverServer::new(Script { info, calls: sender });
        let sockets = TcpListenerStream::new(listener)
            .map(|socket| socket.inspect(|socket| socket.set_nodelay(true).unwrap()));
        tokio::spawn(
            tonic::transport::Server::builder()
                .add_service(service.max_decoding_message_size(usize::MAX))
                .serve_with_incoming(sockets),
        );
        Self { address, calls }
    }

    pub async fn client(&self) -> Client {
        connect(self.address).await
    }

    pub async fn call(&mut self) -> Call {
        let next = tokio::time::timeout(Duration::from_secs(120), self.calls.recv());
        next.await.expect("the client made no call").unwrap()
    }

    pub async fn calls(&mut self, count: usize) -> Vec<Call> {
        let mut calls = Vec::new();
        for _ in 0..count {
            calls.push(self.call().await);
        }
        calls.sort_by_key(|call| call.ids()[0]);
        calls
    }

    /// A busy machine can hide a call from this, but never make one up.
    pub async fn assert_no_call(&mut self) {
        tokio::time::sleep(Duration::from_millis(150)).await;
        assert_eq!(self.calls.try_recv().ok().map(|call| call.ids()), None);
    }

    /// Treats every further call with `script`.
    pub fn run(mut self, mut script: impl FnMut(Call) + Send + 'static) {
        tokio::spawn(async move {
            while let Some(call) = self.calls.recv().await {
                script(call);
            }
        });
    }
}

pub async fn connect(address: SocketAddr) -> Client {
    Client::connect(&format!("http://{address}"), Credentials::default()).await.unwrap()
}

/// An open call. Dropping it ends it with OK.
pub struct Call {
    pub batch: Batch,
    replies: mpsc::Sender<Result<Results, Status>>,
}

impl Call {
    pub fn ids(&self) -> Vec<u64> {
        self.batch.jobs.iter().map(|job| job.id.parse().unwrap()).collect()
    }

    pub fn result(&self, position: usize, outcome: Outcome) -> JobResult {
        JobResult {
            id: self.batch.jobs[position].id.clone(),
            index: Some(position as u64),
            outcome: Some(outcome),
            ..Default::default()
        }
    }

    pub fn send(&self, results: Vec<JobResult>) {
        _ = self.replies.try_send(Ok(Results { results }));
    }

    pub fn answer(&self, positions: impl IntoIterator<Item = usize>) {
        let answer = |position| self.result(position, Outcome::NoPath(NoPath::default()));
        self.send(positions.into_iter().map(answer).collect());
    }

    pub fn answer_all(self) {
        self.answer(0..self.batch.jobs.len());
    }

    /// Before any result, this refuses the call without sending headers.
    pub fn fail(self, status: Status) {
        _ = self.replies.try_send(Err(status));
    }

    pub async fn cancelled(&self) {
        self.replies.closed().await;
    }
}

pub fn overloaded(hint: &str) -> Status {
    let mut status = Status::unavailable("overloaded");
    status.metadata_mut().insert("grpc-retry-pushback-ms", hint.parse().unwrap());
    status
}

struct Script {
    info: Result<ServerInfo, Status>,
    calls: mpsc::Sender<Call>,
}

type Replies<T> = std::pin::Pin<Box<dyn Stream<Item = Result<T, Status>> + Send>>;

#[tonic::async_trait]
impl Solver for Script {
    type SolveBatchStream = Replies<JobResult>;
    type SolveStreamStream = Replies<Results>;

    async fn solve(&self, _: Request<Job>) -> Result<Response<JobResult>, Status> {
        Err(Status::unimplemented("the client uses SolveStream"))
    }

    async fn solve_batch(&self, _: Request<Batch>) -> Result<Response<Replies<JobResult>>, Status> {
        Err(Status::unimplemented("the client uses SolveStream"))
    }

    async fn solve_stream(
        &self,
        request: Request<Streaming<Batch>>,
    ) -> Result<Response<Replies<Results>>, Status> {
        let batch = request.into_inner().message().await?.unwrap();
        let (replies, mut queue) = mpsc::channel(1 << 16);
        _ = self.calls.send(Call { batch, replies }).await;
        let first = tokio_stream::iter(queue.recv().await.transpose()?.map(Ok));
        Ok(Response::new(Box::pin(first.chain(ReceiverStream::new(queue)))))
    }

    async fn get_server_info(
        &self,
        _: Request<GetServerInfoRequest>,
    ) -> Result<Response<ServerInfo>, Status> {
        self.info.clone().map(Response::new)
    }
}
