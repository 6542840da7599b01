//! The two services that gridpath's is measured against, both on a default tonic server.
//!
//! The *textbook service* has a semaphore, one `spawn_blocking` a job, and the textbook solvers. The
//! *floor* decodes each job and answers at once, solving nothing.

use std::sync::Arc;

use gridpath::proto::job::Problem;
use gridpath::proto::job_result::Outcome;
use gridpath::proto::solver_server::{Solver, SolverServer};
use gridpath::proto::*;
use tokio::sync::{Semaphore, mpsc};
use tokio_stream::wrappers::ReceiverStream;
use tonic::codegen::BoxStream;
use tonic::transport::server::{Server, TcpIncoming};
use tonic::{Request, Response, Status, Streaming};

use crate::textbook;

/// With no workers, it is the floor.
#[derive(Clone)]
struct Baseline {
    workers: Option<Arc<Semaphore>>,
}

#[tokio::main]
pub async fn serve(name: &str) {
    let workers = (name == "textbook").then(|| Arc::new(Semaphore::new(2)));
    let incoming = TcpIncoming::bind(([127, 0, 0, 1], 0).into()).unwrap().with_nodelay(Some(true));
    eprintln!("listening on {}", incoming.local_addr().unwrap());
    let service = SolverServer::new(Baseline { workers }).max_decoding_message_size(usize::MAX);
    Server::builder().serve_with_incoming(service, incoming).await.unwrap();
}

#[tonic::async_trait]
impl Solver for Baseline {
    type SolveBatchStream = BoxStream<JobResult>;
    type SolveStreamStream = BoxStream<Results>;

    async fn solve(&self, request: Request<Job>) -> Result<Response<JobResult>, Status> {
        let job = request.into_inner();
        let Some(workers) = &self.workers else { return Ok(Response::new(unsolved(0, job))) };
        let _worker = workers.acquire().await.unwrap();
        Ok(Response::new(tokio::task::spawn_blocking(|| solved(0, job)).await.unwrap()))
    }

    async fn solve_batch(
        &self,
        request: Request<Batch>,
    ) -> Result<Response<Self::SolveBatchStream>, Status> {
        let jobs = (0..).zip(request.into_inner().jobs);
        let Some(workers) = self.workers.clone() else {
            let results = jobs.map(|(index, job)| Ok(unsolved(index, job)));
            return Ok(Response::new(Box::pin(tokio_stream::iter(results))));
        };
        let (sender, receiver) = mpsc::channel(1024);
        tokio::spawn(async move {
            for (index, job) in jobs {
                let (worker, sender) =
                    (workers.clone().acquire_owned().await.unwrap(), sender.clone());
                tokio::task::spawn_blocking(move || {
                    drop((sender.blocking_send(Ok(solved(index, job))), worker))
                });
            }
        });
        Ok(Response::new(Box::pin(ReceiverStream::new(receiver))))
    }

    async fn solve_stream(
        &self,
        _: Request<Streaming<Batch>>,
    ) -> Result<Response<Self::SolveStreamStream>, Status> {
        Err(Status::unimplemented("no workload streams to a baseline"))
    }

    async fn get_server_info(
        &self,
        _: Request<GetServerInfoRequest>,
    ) -> Result<Response<ServerInfo>, Status> {
        Err(Status::unimplemented("no workload asks a baseline"))
    }
}

fn unsolved(index: u64, job: Job) -> JobResult {
    JobResult {
        id: job.id,
        index: Some(index),
        outcome: Some(Outcome::NoPath(NoPath::default())),
        ..Default::default()
    }
}

fn solved(index: u64, job: Job) -> JobResult {
    let (grid, problem) = (job.grid.as_ref().unwrap(), job.problem.as_ref().unwrap());
    let outcome = match grid.packed_type() {
        CellType::Uint8 => outcome(problem, &grid.packed, grid.cols as usize),
        _ => {
            let cells: Vec<u16> =
                grid.packed.as_chunks().0.iter().map(|&cell| u16::from_le_bytes(cell)).collect();
            outcome(problem, &cells, grid.cols as usize)
        }
    };
    JobResult { outcome: Some(outcome), ..unsolved(index, job) }
}

fn outcome<T: gridpath::Cell + Into<i64>>(problem: &Problem, cells: &[T], cols: usize) -> Outcome {
    match problem {
        Problem::Booster(_) => match textbook::booster::fewest_jumps(cells, cols) {
            None => Outcome::NoPath(NoPath::default()),
            jumps => Outcome::Booster(BoosterSolution { jumps, ..Default::default() }),
        },
        Problem::Descent(_) => {
            let path = |total| {
                Some(ScoredPath {
                    total: Some(total as f64),
                    exact_total: Some(total),
                    cols: Vec::new(),
                })
            };
            let (max, min) = textbook::descent::max_and_min(cells, cols);
            Outcome::Descent(DescentSolution { max: path(max), min: path(min) })
        }
        Problem::Trellis(_) | Problem::Ridges(_) | Problem::Alignment(_) | Problem::Warp(_) => {
            panic!("no workload sends one to a baseline")
        }
        Problem::Harvest(Harvest { start_cols }) => {
            // The textbook has only two robots, so with more the services differ in nothing but their queues.
            let total = if start_cols.is_empty() {
                textbook::harvest::most_for_two(cells, cols)
            } else {
                let harvest = gridpath::Harvest::new().start_cols(&start_cols[..]);
                let solution = harvest.solve(&gridpath::Grid::new(cells, cols).unwrap());
                solution.unwrap().unwrap().total.exact().unwrap()
            };
            Outcome::Harvest(HarvestSolution {
                total: Some(total as f64),
                exact_total: Some(total),
                paths: Vec::new(),
            })
        }
    }
}
