//! The service beside its baselines, each in a process of its own, with a Rust caller.

use std::process::Command;
use std::time::Instant;

use gridpath::proto::Job;
use gridpath::proto::job_result::Outcome;
use gridpath::proto::solver_client::SolverClient;
use tokio::task::JoinSet;
use tonic::transport::Channel;

use crate::grids::{self, batch, job};
use crate::process::ServerProcess;
use crate::report::{by_turns, duration, percentile, ratio, row, table, time};
use crate::solvers;

const ROUNDS: usize = 7;

#[derive(Clone, Copy, PartialEq)]
pub enum Calls {
    Batch,
    Unary,
}

pub fn baseline(name: &str) -> ServerProcess {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["serve-baseline", name]);
    ServerProcess::spawn(command)
}

pub struct Workload {
    pub name: &'static str,
    pub calls: Calls,
    pub callers: usize,
    /// Each caller's.
    pub jobs: Vec<Job>,
}

pub fn workloads() -> [Workload; 4] {
    let contest = [
        job(grids::booster(), &grids::uniform::<u16>(300, 300, 1..=300), 300),
        job(grids::descent(), &grids::uniform::<u8>(100_000, 3, 0..=9), 3),
        job(grids::harvest(Vec::new()), &grids::uniform::<u8>(70, 70, 0..=100), 70),
    ];
    let large = job(grids::descent(), &grids::uniform::<u8>(4096, 4096, 0..=255), 4096);
    [
        (
            "100,000 jobs of 4 x 3 in one `SolveBatch`",
            Calls::Batch,
            1,
            vec![grids::tiny_job(); 100_000],
        ),
        (
            "180 contest-size jobs",
            Calls::Batch,
            1,
            contest.iter().cycle().take(180).cloned().collect(),
        ),
        ("8 descents of 4096² u8, two callers", Calls::Batch, 2, vec![large; 4]),
        ("16,000 unary calls, 32 callers", Calls::Unary, 32, vec![grids::tiny_job(); 500]),
    ]
    .map(|(name, calls, callers, jobs)| Workload { name, calls, callers, jobs })
}

#[tokio::main(flavor = "current_thread")]
pub async fn compare() {
    let servers =
        [ServerProcess::start(&["--workers", "2"]), baseline("textbook"), baseline("floor")];
    table(
        "The service, with two workers",
        &[
            "workload",
            "gridpath",
            "textbook service",
            "floor",
            "over the textbook service",
            "time over the floor",
        ],
    );
    for Workload { name, calls, callers, jobs } in workloads() {
        let [(ours, answers), (textbook, expected), (floor, _)] =
            race(&servers, calls, callers, &jobs, ROUNDS).await;
        assert_eq!(answers, expected);
        row!(
            name,
            duration(ours),
            duration(textbook),
            duration(floor),
            ratio(textbook / ours),
            ratio(ours / floor)
        );
    }

    table(
        "Two workers against one",
        &["workload", "one", "two", "speed-up", "the same for two bare threads"],
    );
    let jobs =
        vec![job(grids::harvest(grids::evenly_spaced(8, 400)), &grids::ridge(400, 400), 400); 200];
    let [(one, _), (two, _)] = race(
        &["1", "2"].map(|workers| ServerProcess::start(&["--workers", workers])),
        Calls::Batch,
        1,
        &jobs,
        ROUNDS,
    )
    .await;
    row!(
        "200 harvests of 400², 8 robots",
        duration(one),
        duration(two),
        ratio(one / two),
        ratio(bare_speed_up())
    );

    table("A call against solving in process", &["job", "in process", "one `Solve` call", "ratio"]);
    let mut client = servers[0].client().await;
    let square = grids::uniform::<u8>(4096, 4096, 0..=255);
    let (tiny, tall) = (grids::uniform::<u8>(4, 3, 0..=9), grids::uniform::<u8>(100_000, 3, 0..=9));
    for (name, cells, cols, calls) in [
        ("descent 4 x 3", &tiny, 3, 2000),
        ("descent 100,000 x 3 u8", &tall, 3, 500),
        ("descent 4096² u8", &square, 4096, 20),
    ] {
        let (job, mut times) = (job(grids::descent(), cells, cols), Vec::new());
        for _ in 0..calls {
            let began = Instant::now();
            client.solve(job.clone()).await.unwrap();
            times.push(began.elapsed().as_secs_f64());
        }
        let (direct, call) =
            (time(|| solvers::max_and_min(cells, cols)).0, percentile(&mut times, 50));
        row!(name, duration(direct), duration(call), ratio(call / direct));
    }
}

/// Each server's best time and its outcomes. They take turns, so that drift hits them alike.
pub async fn race<const N: usize>(
    servers: &[ServerProcess; N],
    calls: Calls,
    callers: usize,
    jobs: &[Job],
    rounds: usize,
) -> [(f64, Vec<Option<Outcome>>); N] {
    let mut best = [(); N].map(|()| (f64::INFINITY, Vec::new()));
    for _ in 0..rounds {
        for (server, best) in servers.iter().zip(&mut best) {
            let client = server.client().await;
            let work: Vec<_> =
                (0..callers).map(|_| caller(client.clone(), calls, jobs.to_vec())).collect();
            let began = Instant::now();
            let outcomes = JoinSet::from_iter(work).join_all().await.concat();
            *best = (best.0.min(began.elapsed().as_secs_f64()), outcomes);
        }
    }
    best
}

async fn caller(
    mut client: SolverClient<Channel>,
    calls: Calls,
    jobs: Vec<Job>,
) -> Vec<Option<Outcome>> {
    let mut outcomes = vec![None; jobs.len()];
    if calls == Calls::Unary {
        for (job, slot) in jobs.into_iter().zip(&mut outcomes) {
            *slot = client.solve(job).await.unwrap().into_inner().outcome;
        }
        return outcomes;
    }
    let mut results = client.solve_batch(batch(jobs)).await.unwrap().into_inner();
    while let Some(result) = results.message().await.unwrap() {
        let index = result.index() as usize;
        outcomes[index] = result.outcome;
    }
    assert!(outcomes.iter().all(|outcome| !matches!(outcome, None | Some(Outcome::Error(_)))));
    outcomes
}

/// What the machine itself gains from a second thread, on the same work and with no server.
fn bare_speed_up() -> f64 {
    let cells = grids::ridge(400, 400);
    let on_threads = |threads: usize| {
        let share = || (0..200 / threads).for_each(|_| _ = solvers::eight_robots(&cells, 400));
        time(|| std::thread::scope(|scope| (0..threads).for_each(|_| _ = scope.spawn(share)))).0
    };
    let [one, two] = by_turns([&mut || on_threads(1), &mut || on_threads(2)]);
    one / two
}
