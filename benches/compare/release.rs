//! The service's workloads beside those of an earlier build, by turns.

use crate::process::ServerProcess;
use crate::report::{duration, ratio, row, table};
use crate::service::{race, workloads};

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
}
