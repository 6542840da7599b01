//! The service, the command and the package beside those of an earlier build, by turns.

use std::process::Command;

use crate::outside::output;
use crate::process::{GRIDPATH, ServerProcess};
use crate::report::{by_turns, duration, ratio, row, table, time};
use crate::service::{race, workloads};
use crate::{grids, peers};

#[tokio::main(flavor = "current_thread")]
pub async fn compare() {
    let released = std::env::var("GRIDPATH_RELEASED").expect("benches/run builds the release");
    let flags = ["--workers", "2"];
    let servers = [
        ServerProcess::start(&flags),
        ServerProcess::spawn(ServerProcess::command_of(&released, &flags)),
    ];
    table("Against the last release", &["workload", "now", "released", "ratio"]);
    for workload in workloads() {
        let [(now, answers), (before, expected)] =
            race(&servers, workload.calls, workload.callers, &workload.jobs, 21).await;
        assert_eq!(answers, expected);
        row!(workload.name, duration(now), duration(before), ratio(now / before));
    }
    drop(servers);
    command(&released);
    package();
}

fn command(released: &str) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let job = serde_json::to_string(&grids::tiny_job()).unwrap() + "\n";
    std::fs::write(&file, job.repeat(100_000)).unwrap();
    let run = |program: &str| {
        let mut command = Command::new(program);
        command.args(["batch", "--json"]).arg(file.path());
        let (seconds, (results, _)) = time(|| output(&mut command));
        assert_eq!(results.matches(r#""exactTotal":"24""#).count(), 100_000);
        seconds
    };
    let [now, before] = by_turns([&mut || run(GRIDPATH), &mut || run(released)]);
    row!(
        "100,000 jobs of 4 x 3 through the command",
        duration(now),
        duration(before),
        ratio(now / before)
    );
}

fn package() {
    let mut best = [[f64::INFINITY; 2]; 2];
    for _ in 0..5 {
        for (build, variable) in ["PYGRIDPATH", "PYGRIDPATH_RELEASED"].into_iter().enumerate() {
            let folder = std::env::var_os(variable).expect("benches/run installs both packages");
            let mut script = peers::python("tiny_batch.py").expect("benches/run sets up Python");
            let times = output(script.env("PYTHONPATH", folder)).0;
            for (workload, seconds) in best.iter_mut().zip(times.split_whitespace()) {
                workload[build] = workload[build].min(seconds.parse().unwrap());
            }
        }
    }
    let names = ["the same through `solve_batch`", "a generator of 2,000 fresh arrays of 150²"];
    for (name, [now, before]) in names.into_iter().zip(best) {
        row!(name, duration(now), duration(before), ratio(now / before));
    }
}
