//! Operating `gridpath serve`: tenants in the log, reloads, Unix sockets, and a log that stalls.
#![cfg(unix)]

use std::fs;
use std::io::{BufRead, BufReader};

use rcgen::{CertificateParams, DnType, IsCa, KeyPair};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::grids::tiny_job;
use crate::process::{GRIDPATH, ServerProcess, address_in};
use crate::workdir::Workdir;

pub fn serve_in(dir: &Workdir, flags: &str) -> ServerProcess {
    let mut command = ServerProcess::command(&flags.split(' ').collect::<Vec<_>>());
    command.current_dir(dir.path());
    ServerProcess::spawn(command)
}

pub fn with_certificate(
    dir: Workdir,
    file: &str,
    names: &[&str],
    change: impl FnOnce(&mut CertificateParams),
) -> Workdir {
    let mut params =
        CertificateParams::new(names.iter().map(|&name| name.into()).collect::<Vec<String>>())
            .unwrap();
    change(&mut params);
    let key = KeyPair::generate().unwrap();
    let pem = params.self_signed(&key).unwrap().pem();
    dir.with(&format!("{file}.pem"), pem).with(&format!("{file}.key"), key.serialize_pem())
}

#[tokio::test]
async fn the_log_names_the_tenant_the_trace_and_the_request_and_bounds_the_callers_text() {
    let dir = Workdir::new().with(
        "tokens",
        "# who may call\n#\nann ann-secret-0123456789 5\nbare#secret-0123456789 #speech\n",
    );
    let server = serve_in(&dir, "--log-format json --token-file tokens");
    const TRACE: &str = "4bf92f3577b34da6a3ce929d0e0e4736";
    let long_id = [&b"a \"quote\"\t\xff"[..], &[b'x'; 5000]].concat();
    for (token, parent, id) in [
        ("ann-secret-0123456789", format!("00-{TRACE}-00f067aa0ba902b7-01"), &b"request-7"[..]),
        ("bare#secret-0123456789", format!("ff-{TRACE}-00f067aa0ba902b7-01"), &long_id),
    ] {
        let mut headers = http::HeaderMap::new();
        headers.insert("authorization", format!("Bearer {token}").parse().unwrap());
        headers.insert("traceparent", parent.parse().unwrap());
        headers.insert("x-request-id", http::HeaderValue::from_bytes(id).unwrap());
        let metadata = tonic::metadata::MetadataMap::from_headers(headers);
        let request = tonic::Request::from_parts(metadata, Default::default(), tiny_job());
        server.client().await.solve(request).await.unwrap();
    }
    let [ann, bare] = [r#""tenant":"ann""#, r#""tenant":"token-2""#]
        .map(|tenant| serde_json::from_str::<Value>(&server.log_line(tenant)).unwrap());
    assert_eq!((&ann["trace_id"], &ann["request_id"]), (&TRACE.into(), &"request-7".into()));
    assert!(ann["duration_seconds"].as_f64().unwrap() > 0.0);
    let shown = bare["request_id"].as_str().unwrap();
    assert!(
        bare["trace_id"].is_null()
            && shown.starts_with(r#"a "quote"\x09\xffxx"#)
            && shown.len() < 150
    );
    assert_eq!(server.metric(r#"gridpath_jobs_total{outcome="solved",tenant="ann"}"#), 1.0);
    assert!(!(server.log() + &server.metrics()).contains("secret"));
}

#[test]
fn a_client_certificate_names_its_tenant() {
    let mut dir =
        with_certificate(Workdir::new().with("grid", "1"), "server", &["127.0.0.1"], |_| {});
    dir = with_certificate(dir, "named", &["first.example", "second.example"], |_| {});
    dir = with_certificate(dir, "common", &[], |params| {
        params.distinguished_name.push(DnType::CommonName, "the \"lab\"\n")
    });
    let both =
        ["named.pem", "common.pem"].map(|name| fs::read(dir.path().join(name)).unwrap()).concat();
    let dir = dir.with("clients.pem", both);
    let server =
        serve_in(&dir, "--tls-cert server.pem --tls-key server.key --tls-client-ca clients.pem");
    for (file, label) in [("named", "first.example"), ("common", r#"the \"lab\"\\x0a"#)] {
        let flags = format!("--tls-ca server.pem --tls-cert {file}.pem --tls-key {file}.key");
        dir.run(&format!("descent grid --server https://{} {flags}", server.address)).answer();
        assert_eq!(server.metric(&format!(r#"gridpath_jobs_total{{tenant="{label}"}}"#)), 1.0);
    }
}

#[test]
fn a_certificate_that_is_marked_as_an_authority_is_explained_on_both_sides() {
    let as_authority = |params: &mut CertificateParams| {
        params.is_ca = IsCa::Ca(rcgen::BasicConstraints::Unconstrained)
    };
    let dir = with_certificate(Workdir::new().with("grid", "1"), "good", &["127.0.0.1"], |_| {});
    let dir = with_certificate(dir, "marked", &["127.0.0.1"], as_authority);
    let server = serve_in(&dir, "--tls-cert marked.pem --tls-key marked.key");
    dir.run(&format!("descent grid --server https://{} --tls-ca marked.pem", server.address))
        .assert_says(1, &["marked as an authority", "basicConstraints=CA:FALSE"]);
    let server =
        serve_in(&dir, "--tls-cert good.pem --tls-key good.key --tls-client-ca marked.pem");
    let flags = "--tls-ca good.pem --tls-cert marked.pem --tls-key marked.key";
    assert_eq!(
        dir.run(&format!("descent grid --server https://{} {flags}", server.address)).status,
        1
    );
    assert!(server.log_line("refused a client certificate").contains("basicConstraints=CA:FALSE"));
}

#[test]
fn sighup_reloads_the_certificate_unless_its_key_does_not_match() {
    let mut dir = Workdir::new().with("grid", "1");
    for file in ["old", "new"] {
        dir = with_certificate(dir, file, &["127.0.0.1"], |params| {
            params.distinguished_name.push(DnType::CommonName, file)
        });
    }
    let install = |file: &str| {
        let served = format!("served.{}", file.rsplit('.').next().unwrap());
        fs::copy(dir.path().join(file), dir.path().join(served)).unwrap();
    };
    ["old.pem", "old.key"].into_iter().for_each(install);
    let server = serve_in(&dir, "--tls-cert served.pem --tls-key served.key");
    let status = |ca| {
        dir.run(&format!("descent grid --server https://{} --tls-ca {ca}", server.address)).status
    };
    install("new.pem");
    server.signal(Signal::HUP);
    assert!(server.log_line("only what is good").contains("--tls-key with --tls-cert"));
    assert_eq!(status("old.pem"), 0);
    install("new.key");
    server.signal(Signal::HUP);
    server.log_line("reloaded files");
    assert_eq!(status("new.pem"), 0);
}

#[tokio::test]
async fn a_unix_socket_is_served_replaced_after_a_kill_and_removed_at_the_end() {
    let dir = Workdir::new().with("grid", "[[1,2]]").with("file", "precious");
    drop(serve_in(&dir, "--listen unix:solver.sock"));
    let mut server = serve_in(&dir, "--listen unix:solver.sock");
    assert_eq!(dir.run("descent grid --judge --bulk --server unix:solver.sock").answer(), "2 1\n");
    for taken in ["solver.sock", "file"] {
        dir.run(&format!("serve --listen unix:{taken}")).assert_says(1, &["cannot use --listen"]);
    }
    server.signal(Signal::TERM);
    assert!(server.exit_status().await.success());
    assert!(!dir.path().join("solver.sock").exists() && dir.path().join("file").exists());
    dir.run("descent grid --server unix:solver.sock")
        .assert_says(1, &["cannot reach unix:solver.sock"]);
}

#[tokio::test]
async fn a_log_that_nobody_reads_loses_lines_and_nothing_else() {
    /// Killed when dropped.
    struct Running(std::process::Child);
    impl Drop for Running {
        fn drop(&mut self) {
            let _ = (self.0.kill(), self.0.wait());
        }
    }
    let mut command = ServerProcess::command(&[]);
    let (log, pipe) = std::io::pipe().unwrap();
    let mut server =
        Running(command.stdout(pipe.try_clone().unwrap()).stderr(pipe).spawn().unwrap());
    let mut log = BufReader::new(log);
    let lines: Vec<_> = (&mut log).lines().take(2).map(Result::unwrap).collect();
    let address = |words| address_in(lines.iter().find(|line| line.contains(words)).unwrap());
    let url = format!("http://{}", address("listening"));
    let client = gridpath::proto::solver_client::SolverClient::connect(url).await.unwrap();
    let callers = vec![client; 20].into_iter().map(|mut client| async move {
        for _ in 0..500 {
            client.solve(tiny_job()).await.unwrap();
        }
    });
    callers.collect::<tokio::task::JoinSet<_>>().join_all().await;
    let metrics = crate::process::scrape(&address("serving metrics"));
    let dropped =
        metrics.lines().find_map(|line| line.strip_prefix("gridpath_dropped_log_lines_total "));
    assert!(dropped.unwrap().parse::<u64>().unwrap() > 1000);
    kill_process(Pid::from_child(&server.0), Signal::TERM).unwrap();
    assert!(
        crate::process::exit_status(&mut server.0).await.expect("it ignores SIGTERM").success()
    );
}

#[tokio::test]
async fn the_last_lines_of_the_log_are_written_before_the_exit() {
    let mut server = ServerProcess::start(&[]);
    let mut client = server.client().await;
    for _ in 0..200 {
        client.solve(tiny_job()).await.unwrap();
    }
    server.signal(Signal::TERM);
    assert!(server.exit_status().await.success());
    assert_eq!(server.log().matches("status=OK").count(), 200);
    assert!(server.log().contains("shutting down"));
}

#[cfg(target_os = "linux")]
#[test]
fn the_soft_limit_on_descriptors_is_raised_and_the_threads_follow_the_workers() {
    let mut command = std::process::Command::new("sh");
    command.args([
        "-c",
        r#"ulimit -Sn 64 && exec "$0" serve --listen 127.0.0.1:0 --workers 1"#,
        GRIDPATH,
    ]);
    command.env_remove("RUST_LOG");
    let server = ServerProcess::spawn(command);
    let limits = fs::read_to_string(format!("/proc/{}/limits", server.id())).unwrap();
    let words: Vec<_> = limits
        .lines()
        .find(|line| line.contains("open files"))
        .unwrap()
        .split_whitespace()
        .collect();
    assert_eq!(words[3], words[4]);
    // The main thread, the log's, the reloader's, a worker, and one for I/O.
    assert_eq!(server.status_field("Threads"), 5);
}
