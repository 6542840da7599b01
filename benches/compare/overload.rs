//! What the server finishes when it is offered more than it can do, and how tenants share it.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use gridpath::proto::solver_client::SolverClient;
use gridpath::proto::{Job, JobResult};
use tokio::task::JoinSet;
use tokio::time::{sleep, sleep_until};
use tonic::transport::Channel;
use tonic::{Code, Request, Status};

use crate::grids::{self, batch, job};
use crate::process::{GRIDPATH, ServerProcess};
use crate::report::{computed, duration, percentile, ratio, row, table, time};

const WORKERS: f64 = 2.0;
const TIMEOUT: Duration = Duration::from_secs(10);
type Client = SolverClient<Channel>;

/// A harvest on a square ridge, and the seconds that it takes in process.
pub fn timed_harvest(side: usize, robots: u32) -> (Job, f64) {
    let (cells, starts) = (grids::ridge(side, side), grids::evenly_spaced(robots, side));
    let (grid, harvest) = (
        gridpath::Grid::new(&cells, side).unwrap(),
        gridpath::Harvest::new().start_cols(&starts[..]),
    );
    (job(grids::harvest(starts), &cells, side), time(|| harvest.solve(&grid)).0)
}

#[tokio::main(flavor = "current_thread")]
pub async fn measure() {
    let (job, seconds) = timed_harvest(256, 48);
    answers_under_overload(&job, seconds).await;
}

#[tokio::main(flavor = "current_thread")]
pub async fn sharing() {
    let (job, _) = timed_harvest(256, 48);
    first_result(&job);
    small_job_beside_a_backlog().await;
    tenants(&job).await;
}

#[derive(Clone, Copy)]
enum Rpc {
    Solve,
    SolveBatch,
    SolveStream,
}

#[derive(Default)]
struct Tally {
    answers: usize,
    useful_seconds: f64,
    refused: usize,
    late: usize,
}

/// The results that a call got, and how it ended.
async fn call(
    mut client: Client,
    rpc: Rpc,
    jobs: Vec<Job>,
    timeout: Option<Duration>,
) -> (Vec<JobResult>, Result<(), Status>) {
    fn timed<T>(message: T, timeout: Option<Duration>) -> Request<T> {
        let mut request = Request::new(message);
        timeout.into_iter().for_each(|timeout| request.set_timeout(timeout));
        request
    }
    let mut results = Vec::new();
    let exchange = async {
        match rpc {
            Rpc::Solve => {
                results.push(client.solve(timed(jobs[0].clone(), timeout)).await?.into_inner())
            }
            Rpc::SolveBatch => {
                let mut stream =
                    client.solve_batch(timed(batch(jobs), timeout)).await?.into_inner();
                while let Some(result) = stream.message().await? {
                    results.push(result);
                }
            }
            Rpc::SolveStream => {
                let batches = tokio_stream::iter(jobs.into_iter().map(|job| batch(vec![job])));
                let mut stream = client.solve_stream(timed(batches, timeout)).await?.into_inner();
                while let Some(message) = stream.message().await? {
                    results.extend(message.results);
                }
            }
        }
        Ok(())
    };
    let ending = exchange.await;
    (results, ending)
}

async fn clients(server: &ServerProcess, count: usize) -> Vec<Client> {
    let mut clients = Vec::new();
    for _ in 0..count {
        clients.push(server.client().await);
    }
    clients
}

async fn answers_under_overload(job: &Job, seconds: f64) {
    table(
        "Four times the capacity",
        &[
            "load",
            "job",
            "calls",
            "connections",
            "jobs answered",
            "calls refused",
            "calls late",
            "workers' time in answers",
            "threads",
        ],
    );
    let (long, short) = ((job.clone(), seconds), timed_harvest(128, 16));
    let (second, minute) = (Duration::from_secs(1), Duration::from_secs(60));
    for (rpc, (job, seconds), connections, lasting, timeout) in [
        (Rpc::Solve, &long, 400, Duration::ZERO, Some(TIMEOUT)),
        (Rpc::Solve, &long, 1, Duration::ZERO, Some(TIMEOUT)),
        (Rpc::SolveBatch, &long, 1, Duration::ZERO, Some(TIMEOUT)),
        (Rpc::SolveStream, &long, 200, Duration::ZERO, Some(TIMEOUT)),
        (Rpc::Solve, &long, 200, minute, Some(TIMEOUT)),
        (Rpc::SolveBatch, &long, 200, minute, Some(TIMEOUT)),
        (Rpc::SolveStream, &long, 1, minute, Some(TIMEOUT)),
        (Rpc::Solve, &short, 20, TIMEOUT, Some(second)),
        (Rpc::Solve, &long, 200, Duration::ZERO, None),
    ] {
        let server = ServerProcess::start(&["--workers", "2"]);
        let clients = clients(&server, connections).await;
        let (name, jobs_a_call) = match rpc {
            Rpc::Solve => ("`Solve`", 1),
            Rpc::SolveBatch => ("`SolveBatch` of 4", 4),
            Rpc::SolveStream => ("`SolveStream` of 4", 4),
        };
        // A burst is four times what fits its deadline.
        let offered_for = if lasting.is_zero() { timeout.unwrap_or(2 * second) } else { lasting };
        let count = (4.0 * WORKERS * offered_for.as_secs_f64() / seconds) as usize / jobs_a_call;
        let (began, mut calls, mut threads) = (Instant::now(), JoinSet::new(), 0);
        for index in 0..count {
            sleep_until((began + lasting.mul_f64(index as f64 / count as f64)).into()).await;
            calls.spawn(call(
                clients[index % connections].clone(),
                rpc,
                vec![job.clone(); jobs_a_call],
                timeout,
            ));
        }
        let mut tally = Tally::default();
        while let Some(joined) = calls.join_next().await {
            let (results, ending) = joined.unwrap();
            assert!(results.iter().all(|result| grids::score(result).is_some()));
            tally.answers += results.len();
            tally.useful_seconds += results.iter().map(computed).sum::<f64>();
            match ending {
                Ok(()) => assert_eq!(results.len(), jobs_a_call),
                Err(status) if status.metadata().contains_key("grpc-retry-pushback-ms") => {
                    tally.refused += 1
                }
                Err(status) => {
                    // The second is from tonic's own timer.
                    assert!(
                        timeout.is_some()
                            && [Code::DeadlineExceeded, Code::Cancelled].contains(&status.code()),
                        "{status:?}"
                    );
                    tally.late += 1;
                }
            }
            if calls.len() % 50 == 0 {
                threads = threads.max(server.status_field("Threads"));
            }
        }
        // Idle time counts against it too, up to the deadline.
        let available = WORKERS * began.elapsed().max(offered_for).as_secs_f64();
        let load = match (lasting.as_secs(), timeout) {
            (0, Some(timeout)) => format!("a burst, deadline {} s", timeout.as_secs()),
            (lasting, Some(timeout)) => format!("{lasting} s, deadline {} s", timeout.as_secs()),
            (_, None) => "a burst, no deadline".into(),
        };
        let Tally { answers, useful_seconds, refused, late } = tally;
        let useful = format!("{:.0}%", 100.0 * useful_seconds / available);
        row!(
            load,
            duration(*seconds),
            format!("{count} {name}"),
            connections,
            answers,
            refused,
            late,
            useful,
            threads
        );
    }
}

fn first_result(job: &Job) {
    table(
        "24 equal jobs from the command line, with two workers",
        &["first result", "whole run", "part of the run"],
    );
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, (serde_json::to_string(job).unwrap() + "\n").repeat(24)).unwrap();
    let began = Instant::now();
    let mut command = Command::new(GRIDPATH);
    command.args(["batch", "--json", "--workers", "2"]).arg(file.path()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let times: Vec<_> = lines.map(|_| began.elapsed().as_secs_f64()).collect();
    assert!(child.wait().unwrap().success() && times.len() == 24);
    row!(duration(times[0]), duration(times[23]), format!("{:.0}%", 100.0 * times[0] / times[23]));
}

async fn small_job_beside_a_backlog() {
    table(
        "A small call beside 1,000 waiting calls of long jobs",
        &["small job", "calls", "p50", "p99"],
    );
    let server = ServerProcess::start(&["--workers", "2"]);
    let (long, _) = timed_harvest(400, 64);
    let mut backlog = JoinSet::new();
    // Each is sent again once it is answered, so that their number holds.
    for mut client in clients(&server, 10).await.into_iter().cycle().take(1000) {
        let long = long.clone();
        backlog.spawn(async move { while client.solve(long.clone()).await.is_ok() {} });
    }
    while server.metric("gridpath_queued_jobs") < 990.0 {
        sleep(Duration::from_millis(100)).await;
    }
    crate::promises::time_small_calls(&mut server.client().await).await;
    assert!(backlog.try_join_next().is_none());
}

async fn tenants(job: &Job) {
    const RUNS: usize = 3;
    table(
        "A batch beside 200 calls",
        &[
            "batch",
            "the 200 calls",
            "alone",
            "beside them",
            "ratio",
            "their jobs answered meanwhile",
        ],
    );
    let tokens = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&tokens, "ann ann-secret-0123456789\nbob bob-secret-0123456789\n").unwrap();
    let request = |jobs, headers: &[(&'static str, &str)]| {
        let mut request = Request::new(batch(jobs));
        for &(name, value) in headers {
            request.metadata_mut().insert(name, value.parse().unwrap());
        }
        request
    };
    let (ann, bob) = (
        ("authorization", "Bearer ann-secret-0123456789"),
        ("authorization", "Bearer bob-secret-0123456789"),
    );
    for (own, count) in [(job.clone(), 24), (timed_harvest(100, 4).0, 5000)] {
        for (crowd, headers) in [
            ("of another tenant", &[bob][..]),
            ("its own, bulk", &[ann, ("gridpath-priority", "bulk")]),
        ] {
            let server = ServerProcess::start(&[
                "--workers",
                "2",
                "--token-file",
                tokens.path().to_str().unwrap(),
            ]);
            let (mut client, mut crowd_client) = (server.client().await, server.client().await);
            let mut time_batch = async || {
                let (mut times, mut each) = (Vec::new(), 0.0);
                for _ in 0..RUNS {
                    let began = Instant::now();
                    let results =
                        client.solve_batch(request(vec![own.clone(); count], &[ann])).await;
                    let mut results = results.unwrap().into_inner();
                    while let Some(result) = results.message().await.unwrap() {
                        each += computed(&result) / (RUNS * count) as f64;
                    }
                    times.push(began.elapsed().as_secs_f64());
                }
                (percentile(&mut times, 50), each)
            };
            let (alone, each) = time_batch().await;
            let mut open = Vec::new();
            for _ in 0..200 {
                open.push(
                    crowd_client.solve_batch(request(vec![job.clone(); 4], headers)).await.unwrap(),
                );
            }
            let before = server.metric("gridpath_jobs_total");
            let (beside, _) = time_batch().await;
            let theirs = server.metric("gridpath_jobs_total") - before - (RUNS * count) as f64;
            row!(
                format!("{count} jobs of {}", duration(each)),
                crowd,
                duration(alone),
                duration(beside),
                ratio(beside / alone),
                (theirs / RUNS as f64).round()
            );
        }
    }
}
