//! Solves a batch on a gridpath server. Usage: `cargo run --example client [URL]`

use gridpath::client::{Client, Credentials, Error, Options};
use gridpath::proto::{Booster, Descent, Grid, Harvest, Job, job::Problem, job_result::Outcome};
use tokio_stream::StreamExt;

fn job(id: &str, problem: Problem, cols: u32, cells: &[i32]) -> Job {
    let grid = Grid { cols, cells: cells.to_vec(), ..Default::default() };
    Job { id: id.into(), grid: Some(grid), problem: Some(problem), ..Default::default() }
}

fn describe(outcome: Option<Outcome>) -> String {
    match outcome {
        Some(Outcome::Booster(booster)) => format!("{} jumps", booster.jumps()),
        Some(Outcome::Descent(descent)) => {
            let [max, min] =
                [descent.max, descent.min].map(|path| path.unwrap_or_default().total());
            format!("max {max}, min {min}")
        }
        Some(Outcome::Harvest(harvest)) => format!("total {}", harvest.total()),
        Some(Outcome::NoPath(none)) => format!("no path: {}", none.reason),
        Some(Outcome::Error(error)) => format!("{}: {}", error.code().as_str_name(), error.message),
        _ => "an outcome that this client does not know".into(),
    }
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    let harvest = || Problem::Harvest(Harvest::default());
    let reals = Grid { cols: 2, real_cells: vec![0.5, 2.0], ..Default::default() };
    let jobs = [
        job("booster", Problem::Booster(Booster::default()), 3, &[1, 1, 1, 2, 1, 1, 1, 1, 1]),
        job("descent", Problem::Descent(Descent::default()), 3, &[1, 2, 3, 4, 5, 6, 4, 9, 0]),
        job("harvest", harvest(), 3, &[3, 1, 1, 2, 5, 1, 1, 5, 5, 2, 1, 1]),
        Job { grid: Some(reals), ..job("reals", harvest(), 0, &[]) },
        job("bad", harvest(), 2, &[1, -1]),
    ];

    let url = std::env::args().nth(1).unwrap_or_else(|| "http://127.0.0.1:50051".into());
    let client = Client::connect(&url, Credentials::default()).await?;
    let mut options = Options::default();
    options.timeout = Some(std::time::Duration::from_secs(60));
    let mut results = client.solve(tokio_stream::iter(jobs), options);
    // The stream ends without an error only when no result is missing.
    while let Some(result) = results.try_next().await? {
        println!("{}: {}", result.id, describe(result.outcome));
    }
    Ok(())
}
