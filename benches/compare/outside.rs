//! Measurements with programs in other languages: Python, ghz and C++.

use std::fs::File;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::process::{GRIDPATH, ServerProcess};
use crate::report::{by_turns, duration, ratio, row, table, time_for};
use crate::{grids, peers, service};

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub fn output(command: &mut Command) -> (String, String) {
    let output = command
        .output()
        .unwrap_or_else(|cause| panic!("cannot run {command:?}: {cause}; see benches/run"));
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{command:?} failed: {stderr}");
    (stdout, stderr)
}

pub fn callers() {
    let server = ServerProcess::start(&["--workers", "2"]);
    table("From grpcio", &["workload", "`Solve`", "`SolveStream`", "speed-up"]);
    let (times, _) = output(
        peers::python("caller.py").expect("benches/run sets up Python").arg(&server.address),
    );
    let times: Vec<f64> =
        times.split_whitespace().map(|seconds| seconds.parse().unwrap()).collect();
    row!(
        "100,000 jobs of 4 x 3",
        duration(times[0]),
        duration(times[1]),
        ratio(times[0] / times[1])
    );

    table(
        "By ghz, 10,000 `Solve` calls of 4 x 3",
        &["callers", "p50", "p99", "calls a second", "the floor's", "time over the floor"],
    );
    let floor = service::baseline("floor");
    for callers in [1, 50] {
        let mut latencies = Vec::new();
        let mut ours = || {
            let report = ghz(&server, callers);
            latencies.push([50, 99].map(|percent| latency(&report, percent)));
            seconds_a_call(&report)
        };
        let [ours, floor] = by_turns([&mut ours, &mut || seconds_a_call(&ghz(&floor, callers))]);
        let [p50, p99] = latencies.into_iter().min_by(|a, b| a[0].total_cmp(&b[0])).unwrap();
        let rate = |seconds: f64| format!("{:.0}", seconds.recip());
        row!(callers, duration(p50), duration(p99), rate(ours), rate(floor), ratio(ours / floor));
    }
}

fn ghz(server: &ServerProcess, callers: usize) -> Value {
    let mut ghz = Command::new("ghz");
    ghz.args(["--insecure", "--format", "json", "--call", "gridpath.v1.Solver.Solve"]);
    ghz.args(["--proto", &format!("{ROOT}/proto/gridpath/v1/gridpath.proto")]);
    ghz.args(["-d", &serde_json::to_string(&grids::tiny_job()).unwrap()]);
    ghz.args(["-n", "10000", "-c", &callers.to_string(), &server.address]);
    let report: Value = serde_json::from_str(&output(&mut ghz).0).unwrap();
    assert_eq!(report["statusCodeDistribution"]["OK"], 10_000);
    report
}

fn seconds_a_call(report: &Value) -> f64 {
    report["rps"].as_f64().unwrap().recip()
}

fn latency(report: &Value, percent: u64) -> f64 {
    let mut points = report["latencyDistribution"].as_array().unwrap().iter();
    points.find(|point| point["percentage"] == percent).unwrap()["latency"].as_f64().unwrap() / 1e9
}

/// The Python package beside its peers, in the environment that has them all.
pub fn package() {
    let server = ServerProcess::start(&["--workers", "2"]);
    let python = std::env::var_os("BENCH_TRELLIS_PYTHON").expect("benches/run sets up Python");
    let script = format!("{ROOT}/benches/package.py");
    print!("{}", output(Command::new(python).args([&script, &server.address])).0);
}

/// The command beside `numpy.load` and a numba loop.
pub fn arrays() {
    let mut script = peers::python("arrays.py").expect("benches/run sets up Python");
    print!("{}", output(script.arg(GRIDPATH)).0);
}

pub fn judge() {
    let folder = tempfile::tempdir().unwrap();
    let (input, solution) = (folder.path().join("input.txt"), folder.path().join("descent"));
    let lines = grids::uniform::<u8>(100_000, 3, 0..=9)
        .chunks(3)
        .map(|row| format!("{} {} {}\n", row[0], row[1], row[2]))
        .collect::<String>();
    std::fs::write(&input, format!("100000\n{lines}")).unwrap();
    output(
        Command::new("g++")
            .args(["-O2", &format!("{ROOT}/benches/descent.cpp"), "-o"])
            .arg(&solution),
    );

    let measure = |program: &Path, arguments: &[&str]| {
        let run = |command: &mut Command| {
            output(command.args(arguments).stdin(File::open(&input).unwrap()))
        };
        let (seconds, (answer, _)) = time_for(2.0, || run(&mut Command::new(program)));
        let peak_kib: f64 =
            run(Command::new("time").args(["-f", "%M"]).arg(program)).1.trim().parse().unwrap();
        (seconds, answer, format!("{:.1} MiB", peak_kib / 1024.0))
    };
    let (ours, theirs) =
        (measure(Path::new(GRIDPATH), &["descent", "--judge"]), measure(&solution, &[]));
    assert_eq!(ours.1, theirs.1);
    table("A whole process on 100,000 x 3", &["program", "time", "peak memory", "speed-up"]);
    row!("C++ with `scanf`", duration(theirs.0), theirs.2, "");
    row!("`gridpath descent --judge`", duration(ours.0), ours.2, ratio(theirs.0 / ours.0));
}
