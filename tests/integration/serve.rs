//! `gridpath serve` as a process: its flags, log, metrics, TLS and signals.

use std::net::TcpStream;
use std::process::Command;
use std::time::Duration;

use gridpath::proto::{GetServerInfoRequest, Job};
use rustix::process::Signal;
use serde_json::Value;
use tokio_stream::StreamExt;
use tonic::Code;

use crate::grids::{batch, long_job, score, tiny_job};
use crate::process::{GRIDPATH, ServerProcess};
use crate::workdir::{Ran, Workdir};

#[test]
fn flags_that_cannot_work_stop_the_start() {
    let dir = Workdir::new()
        .with("empty", "\n \n")
        .with("clash", "0123456789abcdef\ntoken-1 fedcba9876543210");
    for (flags, cause) in [
        ("--memory-budget 256MiB --max-request-size 200MiB", "at least twice --max-request-size"),
        ("--memory-budget 1", "at least 8 MiB"),
        ("--max-request-size 3GiB --memory-budget 16GiB", "less than 2 GiB"),
        ("--workers 0", "--workers"),
        ("--max-batch-jobs 0", "--max-batch-jobs"),
        ("--max-job-time 0s", "--max-job-time"),
        ("--drain-timeout soon", "--drain-timeout"),
        ("--metrics-listen 9090", "a host and a port"),
        ("--token-file empty", "holds no token"),
        ("--token-file clash", "token-N"),
        ("--listen unix:", "the path of a socket"),
        ("--token-file missing", "cannot read --token-file"),
        ("--tls-cert empty", "--tls-key"),
        ("--tls-client-ca empty", "--tls-cert"),
        ("--tls-cert empty --tls-key empty", "no PEM private key"),
    ] {
        let mut command = dir.command(&format!("serve {flags}"));
        command.env("GRIDPATH_LISTEN", "127.0.0.1:0");
        Ran::of(command, "").assert_says(2, &[cause]);
    }
    let taken = ServerProcess::start(&[]);
    dir.run(&format!("serve --listen {}", taken.address)).assert_says(1, &["cannot use --listen"]);
}

#[tokio::test]
async fn flags_and_the_environment_set_the_limits_that_the_server_reports() {
    let mut command = ServerProcess::command(&[
        "--workers",
        "3",
        "--max-batch-jobs",
        "7",
        "--max-job-time",
        "1500ms",
    ]);
    command
        .env("GRIDPATH_MEMORY_BUDGET", "64MiB")
        .env("GRIDPATH_MAX_REQUEST_SIZE", "1MiB")
        .env("GRIDPATH_WORKERS", "9");
    let server = ServerProcess::spawn(command);
    let info =
        server.client().await.get_server_info(GetServerInfoRequest {}).await.unwrap().into_inner();
    assert_eq!(
        (info.workers, info.max_batch_jobs, info.memory_budget_bytes, info.max_request_bytes),
        (3, 7, 64 << 20, 1 << 20)
    );
    assert_eq!(
        (info.max_job_time, &info.version[..]),
        (Some(Duration::from_millis(1500).into()), env!("CARGO_PKG_VERSION"))
    );
    assert!(!info.simd.is_empty());
}

#[tokio::test]
async fn a_call_gets_one_log_line_and_its_metrics_and_neither_holds_the_callers_text() {
    let dir = Workdir::new()
        .with("tokens", "\u{feff}first-secret-0123456789\r\n\r\nsecond-secret-0123456789\r\n");
    let server = ServerProcess::start(&[
        "--log-format",
        "json",
        "--token-file",
        dir.path().join("tokens").to_str().unwrap(),
    ]);
    let jobs =
        vec![tiny_job(), tiny_job(), Job { id: "callers-text\n".into(), grid: None, ..tiny_job() }];
    for (token, answers) in
        [("Bearer wrong-secret", None), ("Bearer first-secret-0123456789", Some(3))]
    {
        let mut request = tonic::Request::new(batch(jobs.clone()));
        request.metadata_mut().insert("authorization", token.parse().unwrap());
        match server.client().await.solve_batch(request).await {
            Ok(results) => {
                assert_eq!(Some(results.into_inner().collect::<Vec<_>>().await.len()), answers)
            }
            Err(status) => assert_eq!((status.code(), answers), (Code::Unauthenticated, None)),
        }
    }
    let line: Value = serde_json::from_str(&server.log_line(r#""status":"OK""#)).unwrap();
    assert_eq!(
        (&line["method"], &line["jobs"], &line["failures"]),
        (&"SolveBatch".into(), &3.into(), &1.into())
    );
    assert!(
        line["peer"].as_str().unwrap().starts_with("127.0.0.1:") && line["duration"].is_string()
    );
    assert_eq!(line["failure_code"], "INVALID_ARGUMENT");
    assert!(line["failure"].as_str().unwrap().starts_with("the job has no grid"));
    assert!(server.log().lines().all(|line| serde_json::from_str::<Value>(line).is_ok()));
    assert_eq!(server.log().matches(r#""message":"call""#).count(), 2);

    for (metric, value) in [
        (r#"gridpath_calls_total{method="SolveBatch",status="UNAUTHENTICATED"}"#, 1.0),
        (r#"gridpath_calls_total{method="SolveBatch",status="OK"}"#, 1.0),
        (r#"gridpath_jobs_total{problem="harvest",outcome="solved"}"#, 2.0),
        (r#"gridpath_jobs_total{problem="harvest",outcome="invalid_argument"}"#, 1.0),
        ("gridpath_job_queue_seconds_count", 3.0),
        (r#"gridpath_job_compute_seconds_count{problem="harvest"}"#, 3.0),
        (r#"grpc_server_handling_seconds_count{grpc_method="SolveBatch"}"#, 2.0),
        (concat!(r#"gridpath_build_info{version=""#, env!("CARGO_PKG_VERSION"), r#""}"#), 1.0),
    ] {
        assert_eq!(server.metric(metric), value, "{metric}");
    }
    for metric in ["gridpath_received_bytes_total", "gridpath_sent_bytes_total"] {
        assert!((50.0..1000.0).contains(&server.metric(metric)), "{metric}");
    }
    #[cfg(target_os = "linux")]
    assert!(server.metric("process_resident_memory_bytes") > 1e6);
    let everything = server.log() + &server.metrics();
    assert!(!everything.contains("secret") && !everything.contains("callers-text"));
}

#[test]
fn tls_lets_in_only_callers_with_a_certificate_that_it_trusts() {
    let [ours, known, stranger] = ["127.0.0.1", "known", "stranger"]
        .map(|name| rcgen::generate_simple_self_signed([name.to_owned()]).unwrap());
    let mut dir = Workdir::new().with("grid", "1 2\n");
    for (name, made) in [("server", ours), ("known", known), ("stranger", stranger)] {
        dir = dir
            .with(&format!("{name}.pem"), made.cert.pem())
            .with(&format!("{name}.key"), made.signing_key.serialize_pem());
    }
    let mut command = ServerProcess::command(&[
        "--tls-cert",
        "server.pem",
        "--tls-key",
        "server.key",
        "--tls-client-ca",
        "known.pem",
    ]);
    command.current_dir(dir.path());
    let server = ServerProcess::spawn(command);
    let call = |scheme: &str, flags: &str| {
        dir.run(&format!("harvest grid --server {scheme}://{} {flags}", server.address)).status
    };
    assert_eq!(call("https", "--tls-ca server.pem --tls-cert known.pem --tls-key known.key"), 0);
    assert_eq!(
        call("https", "--tls-ca server.pem --tls-cert stranger.pem --tls-key stranger.key"),
        1
    );
    assert_eq!(call("https", "--tls-ca server.pem"), 1);
    assert_eq!(call("http", ""), 1);
    dir.run("serve --listen 127.0.0.1:0 --tls-cert server.pem --tls-key known.key")
        .assert_says(2, &["--tls-key with --tls-cert"]);
}

#[tokio::test]
async fn a_signal_lets_open_calls_finish_and_exits_zero() {
    for signal in [Signal::TERM, Signal::INT] {
        let mut server = ServerProcess::start(&["--drain-timeout", "1h"]);
        let (sender, receiver) = tokio::sync::mpsc::channel(1);
        let batches = tokio_stream::wrappers::ReceiverStream::new(receiver);
        let mut results = server.client().await.solve_stream(batches).await.unwrap().into_inner();
        assert_eq!(
            ["gridpath_open_calls", "gridpath_open_connections"].map(|m| server.metric(m)),
            [1.0; 2]
        );
        server.signal(signal);
        server.log_line("shutting down");
        sender.send(batch(vec![tiny_job()])).await.unwrap();
        drop(sender);
        assert_eq!(score(&results.message().await.unwrap().unwrap().results[0]), Some(24));
        assert_eq!(results.message().await.unwrap(), None);
        assert_eq!(server.exit_status().await.code(), Some(0));
    }
}

#[tokio::test]
async fn the_drain_timeout_or_a_second_signal_ends_what_is_left() {
    for (drain_timeout, exit_code) in [("50ms", 0), ("1h", 143)] {
        let mut server = ServerProcess::start(&["--drain-timeout", drain_timeout]);
        let endless = tokio_stream::once(batch(vec![long_job(); 4])).chain(tokio_stream::pending());
        let mut results = server.client().await.solve_stream(endless).await.unwrap().into_inner();
        server.signal(Signal::TERM);
        server.log_line("shutting down");
        if exit_code != 0 {
            server.signal(Signal::TERM);
        }
        let status = loop {
            match results.next().await.expect("the call must not end in OK") {
                Ok(_) => {}
                Err(status) => break status,
            }
        };
        assert!(exit_code != 0 || status.code() == Code::Unavailable, "{status}");
        assert_eq!(server.exit_status().await.code(), Some(exit_code));
    }
}

#[tokio::test]
async fn out_of_descriptors_it_pauses_and_then_recovers() {
    let mut command = Command::new("sh");
    command
        .args(["-c", r#"ulimit -n 32 && exec "$0" serve --listen 127.0.0.1:0"#, GRIDPATH])
        .env_remove("RUST_LOG");
    let (server, began) = (ServerProcess::spawn(command), std::time::Instant::now());
    let crowd: Vec<_> = (0..40).map(|_| TcpStream::connect(&server.address).unwrap()).collect();
    server.log_line("too low for 4096 connections");
    server.log_line("cannot accept");
    std::thread::sleep(Duration::from_millis(200));
    // However slow the machine, failures are a pause apart.
    let failures = server.log().matches("cannot accept").count();
    assert!(failures as u128 <= 1 + began.elapsed().as_millis() / 100, "{failures}");
    drop(crowd);
    assert_eq!(score(server.client().await.solve(tiny_job()).await.unwrap().get_ref()), Some(24));
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn resident_memory_stays_near_the_budget_under_many_large_callers() {
    let server = ServerProcess::start(&[
        "--workers",
        "2",
        "--memory-budget",
        "256MiB",
        "--max-request-size",
        "32MiB",
    ]);
    let (job, mut calls) = (
        crate::grids::job(crate::grids::descent(), &vec![1u8; 24_000_000], 4000),
        tokio::task::JoinSet::new(),
    );
    for _ in 0..64 {
        let (mut client, job) = (server.client().await, job.clone());
        calls.spawn(async move { client.solve(job).await });
    }
    let mut answered = 0;
    for outcome in calls.join_all().await {
        match outcome {
            Ok(result) => answered += usize::from(score(result.get_ref()) == Some(6000)),
            Err(status) => assert!(
                status.code() == Code::Unavailable
                    && status.metadata().contains_key("grpc-retry-pushback-ms")
            ),
        }
    }
    assert!(answered >= 4, "{answered}");
    let peak_mib = server.status_field("VmHWM") / 1024;
    assert!(peak_mib <= 256 + 128, "{peak_mib} MiB");
}
