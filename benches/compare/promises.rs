//! How soon work stops, how fairly it is shared, and how much memory the server takes.

use std::time::{Duration, Instant};

use gridpath::proto::job_result::Outcome;
use gridpath::proto::solver_client::SolverClient;
use gridpath::proto::{GetServerInfoRequest, Grid, Job};
use tokio::task::JoinSet;
use tokio::time::sleep;
use tokio_stream::StreamExt;
use tonic::Code;
use tonic::transport::Channel;

use crate::grids::{self, batch, job, score};
use crate::overload::timed_harvest;
use crate::process::ServerProcess;
use crate::report::{computed, duration, percentile, ratio, row, table};

#[tokio::main(flavor = "current_thread")]
pub async fn measure() {
    stopping().await;
    sharing().await;
    overtaking().await;
    memory().await;
}

async fn stopping() {
    table(
        "Until the worker is free, worst of 10",
        &["job", "after its `timeout`", "after a cancel"],
    );
    let server = ServerProcess::start(&["--workers", "2"]);
    let mut client = server.client().await;
    let cells = grids::uniform::<u8>(6000, 6000, 1..=3);
    let bent =
        gridpath::proto::Descent { max_step: Some(1000), step_penalty: 0.5, ..Default::default() };
    let with_grid = |grid| Job { grid: Some(grid), ..grids::tiny_job() };
    let jobs = [
        ("booster 6000²", Job { with_path: true, ..job(grids::booster(), &cells, 6000) }),
        (
            "descent 6000², `max_step` 1000",
            job(gridpath::proto::job::Problem::Descent(bent), &cells, 6000),
        ),
        ("descent 1 x 36,000,000", job(grids::descent(), &cells, cells.len())),
        ("harvest 1500², 64 robots", grids::long_job()),
        ("harvest 375,000 x 96, two robots", job(grids::harvest(Vec::new()), &cells, 96)),
        ("harvest 6000², two robots", job(grids::harvest(Vec::new()), &cells, 6000)),
        ("trellis 6000²", Job { with_path: true, ..job(grids::trellis(), &cells, 6000) }),
        ("ridges 2000², two", job(grids::ridges(2), &cells[..4_000_000], 2000)),
        (
            "40 MB of text",
            with_grid(Grid {
                text: "1.5 22 333 4 55 666\n".repeat(2_000_000),
                ..Default::default()
            }),
        ),
    ];
    for (name, job) in jobs {
        let (mut after_timeout, mut after_cancel) = (0f64, 0f64);
        for round in 0..10 {
            let allowed = Duration::from_micros(1000 + 500 * round);
            let timed = Job { timeout: Some(allowed.into()), ..job.clone() };
            let result = client
                .solve_batch(batch(vec![timed]))
                .await
                .unwrap()
                .into_inner()
                .message()
                .await
                .unwrap()
                .unwrap();
            assert_eq!(score(&result), None, "{name} ended before its timeout");
            after_timeout = after_timeout.max(computed(&result) - allowed.as_secs_f64());

            let results = client.solve_batch(batch(vec![job.clone()])).await.unwrap();
            sleep(allowed).await;
            let cancelled = Instant::now();
            drop(results);
            while client
                .get_server_info(GetServerInfoRequest {})
                .await
                .unwrap()
                .get_ref()
                .running_jobs
                > 0
            {}
            after_cancel = after_cancel.max(cancelled.elapsed().as_secs_f64());
        }
        row!(name, duration(after_timeout), duration(after_cancel));
    }
}

pub async fn time_small_calls(client: &mut SolverClient<Channel>) {
    let contest = job(grids::booster(), &grids::uniform::<u16>(300, 300, 1..=300), 300);
    for (name, small) in [("harvest 4 x 3", grids::tiny_job()), ("booster 300²", contest)] {
        let mut times = Vec::new();
        for _ in 0..1000 {
            sleep(Duration::from_millis(2)).await;
            let began = Instant::now();
            client.solve(small.clone()).await.unwrap();
            times.push(began.elapsed().as_secs_f64());
        }
        row!(
            name,
            times.len(),
            duration(percentile(&mut times, 50)),
            duration(percentile(&mut times, 99))
        );
    }
}

async fn sharing() {
    table(
        "A small call while another caller's long jobs have both workers",
        &["small job", "calls", "p50", "p99"],
    );
    let server = ServerProcess::start(&["--workers", "2"]);
    let mut client = server.client().await;
    let busy = server.client().await.solve_batch(batch(vec![grids::long_job(); 40])).await.unwrap();
    time_small_calls(&mut client).await;
    drop(busy);

    table(
        "Two busy callers' shares of the workers",
        &["one caller's jobs", "the other's", "shares"],
    );
    let sized = |side, robots| {
        job(grids::harvest(grids::evenly_spaced(robots, side)), &grids::ridge(side, side), side)
    };
    for (small, count) in [(sized(40, 3), 100_000), (sized(250, 8), 2000)] {
        // The long jobs end by their timeout, which makes their time known exactly.
        let long = Job { timeout: Some(Duration::from_secs(2).into()), ..grids::long_job() };
        let mut small_results = server
            .client()
            .await
            .solve_batch(batch(vec![small; count]))
            .await
            .unwrap()
            .into_inner();
        let mut long_results = client.solve_batch(batch(vec![long; 2])).await.unwrap().into_inner();
        let (mut long_time, mut small_time, mut small_jobs) = (0.0, 0.0, 0.0);
        loop {
            tokio::select! {
                Some(result) = small_results.next() => (small_time, small_jobs) = (small_time + computed(&result.unwrap()), small_jobs + 1.0),
                result = long_results.next() => match result {
                    Some(result) => long_time += computed(&result.unwrap()),
                    None => break,
                },
            }
        }
        let percent = 100.0 * long_time / (long_time + small_time);
        row!(
            duration(long_time / 2.0),
            duration(small_time / small_jobs),
            format!("{percent:.0}% and {:.0}%", 100.0 - percent)
        );
    }
}

async fn overtaking() {
    table(
        "A short job behind 24 of the same tenant, worst of 10",
        &["the long jobs", "alone", "behind them", "ratio", "long jobs answered meanwhile"],
    );
    let (short, _) = timed_harvest(170, 26);
    let (long, long_seconds) = timed_harvest(1500, 64);
    let server = ServerProcess::start(&["--workers", "2"]);
    let mut client = server.client().await;
    let mut time_short = async |pause| {
        let mut times = Vec::new();
        for _ in 0..10 {
            sleep(pause).await;
            let began = Instant::now();
            client.solve(short.clone()).await.unwrap();
            times.push(began.elapsed().as_secs_f64());
        }
        times
    };
    let alone = percentile(&mut time_short(Duration::ZERO).await, 50);
    let _busy = server.client().await.solve_batch(batch(vec![long; 24])).await.unwrap();
    let behind =
        percentile(&mut time_short(Duration::from_secs_f64(long_seconds / 2.0)).await, 100);
    let answered = server.metric("gridpath_jobs_total") - 20.0;
    row!(
        duration(long_seconds),
        duration(alone),
        duration(behind),
        ratio(behind / alone),
        answered
    );
}

async fn memory() {
    table(
        "Peak resident memory, with `--memory-budget 256MiB --max-request-size 32MiB`",
        &["load", "peak", "outcome"],
    );
    let flags = ["--workers", "2", "--memory-budget", "256MiB", "--max-request-size", "32MiB"];
    let peak = |server: &ServerProcess| format!("{} MiB", server.status_field("VmHWM") / 1024);
    let cells = grids::uniform::<u8>(6000, 4000, 1..=3);
    for (name, problem) in [("descent", grids::descent()), ("booster", grids::booster())] {
        let (server, mut calls) = (ServerProcess::start(&flags), JoinSet::new());
        let job = Job { with_path: true, ..job(problem, &cells, 4000) };
        for _ in 0..64 {
            let (mut client, job) = (server.client().await, job.clone());
            calls.spawn(async move { client.solve(job).await });
        }
        let refusals: Vec<_> = calls.join_all().await.into_iter().filter_map(Result::err).collect();
        for status in &refusals {
            assert!(
                status.code() == Code::Unavailable
                    && status.metadata().contains_key("grpc-retry-pushback-ms"),
                "{status}"
            );
        }
        let outcome = format!("{} answered, {} UNAVAILABLE", 64 - refusals.len(), refusals.len());
        row!(format!("64 callers, each a 24 MB {name} with its path"), peak(&server), outcome);
    }

    let server = ServerProcess::start(&[]);
    let outcome = align_an_hour(&server);
    row!("on a default server: an hour of speech, aligned by CTC", peak(&server), outcome);

    let server = ServerProcess::start(&flags);
    let batches =
        tokio_stream::iter(std::iter::repeat_n(batch(vec![grids::tiny_job(); 10_000]), 5000));
    let mut messages = server.client().await.solve_stream(batches).await.unwrap().into_inner();
    let (began, mut answered, mut milestone) = (Instant::now(), 0, 5_000_000);
    while let Some(message) = messages.message().await.unwrap() {
        assert!(message.results.iter().all(|result| score(result) == Some(24)));
        answered += message.results.len();
        if answered >= milestone {
            let outcome = format!("answered in {}", duration(began.elapsed().as_secs_f64()));
            row!(
                format!("one `SolveStream`, after {} million jobs", milestone / 1_000_000),
                peak(&server),
                outcome
            );
            milestone *= 10;
        }
    }
    assert_eq!(answered, 50_000_000);
}

/// 180,000 frames of 32 log probabilities and 34,000 tokens, from a `.npy` file by the command line.
fn align_an_hour(server: &ServerProcess) -> String {
    let folder = tempfile::tempdir().unwrap();
    let header =
        format!("{:117}\n", "{'descr': '<f4', 'fortran_order': False, 'shape': (180000, 32)}");
    let cells = crate::trellis::log_probs(180_000 * 32);
    let npy = crate::npy_file::with_header(&header, bytemuck::cast_slice(&cells));
    std::fs::write(folder.path().join("hour.npy"), npy).unwrap();
    std::fs::write(folder.path().join("tokens"), format!("{:?}", crate::trellis::tokens(34_000)))
        .unwrap();
    let mut command = std::process::Command::new(crate::process::GRIDPATH);
    command.args([
        "trellis",
        "hour.npy",
        "--ctc=@tokens",
        "--path",
        "--json",
        "--server",
        &server.url(),
    ]);
    let result =
        serde_json::from_str(&crate::outside::output(command.current_dir(&folder)).0).unwrap();
    let gridpath::proto::JobResult { outcome: Some(Outcome::Trellis(path)), .. } = &result else {
        panic!("{result:?}")
    };
    assert_eq!(path.states.len(), 180_000);
    format!("answered with its path in {}", duration(computed(&result)))
}
