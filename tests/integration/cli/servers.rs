use std::future;

use gridpath::server::{Config, Server, Tls};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

use super::{CHERRIES, lines, ridge, slow_job};
use crate::workdir::{Ran, Workdir};

/// A server that wants the token "open-sesame-0123456789", and its URL. It ends with the runtime.
fn guarded_server(tls: Option<Tls>) -> (Runtime, String) {
    let scheme = if tls.is_some() { "https" } else { "http" };
    let mut config = Config::default();
    config.tls = tls;
    config.tokens = Some(vec!["open-sesame-0123456789".into()]);
    let runtime = Runtime::new().unwrap();
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("{scheme}://{}", listener.local_addr().unwrap());
    runtime.spawn(Server::new(config).unwrap().serve(listener, future::pending()));
    (runtime, url)
}

#[test]
fn a_remote_server_gets_the_token() {
    let (_runtime, url) = guarded_server(None);
    let dir = Workdir::new().with("token", "open-sesame-0123456789\n");
    assert_eq!(
        dir.pipe(CHERRIES, &format!("harvest --judge --server {url} --token-file token")).answer(),
        "24\n"
    );
    dir.pipe(CHERRIES, &format!("harvest --server {url} --token-file missing"))
        .assert_says(2, &["missing"]);
}

#[test]
fn a_remote_server_is_reached_over_mutual_tls() {
    let [ours, theirs] = ["client", "127.0.0.1"]
        .map(|name| rcgen::generate_simple_self_signed([name.to_owned()]).unwrap());
    let tls = Tls::new(theirs.cert.pem(), theirs.signing_key.serialize_pem())
        .with_client_ca(ours.cert.pem());
    let (_runtime, url) = guarded_server(Some(tls));
    let dir = Workdir::new().with("token", "open-sesame-0123456789").with("ca", theirs.cert.pem());
    let dir = dir.with("cert", ours.cert.pem()).with("key", ours.signing_key.serialize_pem());
    let flags =
        format!("--server {url} --token-file token --tls-ca ca --tls-cert cert --tls-key key");
    assert_eq!(dir.pipe(CHERRIES, &format!("harvest --judge {flags}")).answer(), "24\n");
}

#[test]
fn the_environment_names_the_server_unless_it_is_empty() {
    let (_runtime, url) = guarded_server(None);
    let dir = Workdir::new();
    let run = |server: &str| {
        let mut command = dir.command("harvest --judge");
        command.env("GRIDPATH_SERVER", server).env("GRIDPATH_WORKERS", "1");
        Ran::of(command, CHERRIES)
    };
    run(&url).assert_says(1, &["refused", "Unauthenticated"]);
    assert_eq!(run("").answer(), "24\n");
}

#[test]
fn a_server_that_does_not_listen_is_reported() {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    Workdir::new()
        .pipe(CHERRIES, &format!("harvest --server {url}"))
        .assert_says(1, &["cannot reach", &url]);
}

#[test]
fn solving_in_process_keeps_to_the_limits_it_is_given() {
    let dir = Workdir::new().with("large", ridge(100)).with("small", CHERRIES);
    dir.run("harvest large small --max-request-size 4KiB")
        .assert_says(1, &["error: large: ", "1 solved, 1 failed"]);
    let ran = dir.pipe(lines([slow_job("slow")]), "batch --json --max-job-time 1ms");
    assert_eq!(ran.results()[0]["error"]["code"], "ERROR_CODE_DEADLINE_EXCEEDED");
}

#[cfg(unix)]
#[test]
fn a_server_that_hangs_gets_a_warning_and_its_answer_still_counts() {
    use std::io::{BufRead, BufReader, Write};
    use std::process::Stdio;

    use rustix::process::Signal;

    let (server, dir) = (crate::process::ServerProcess::start(&[]), Workdir::new());
    let mut command = dir.command(&format!("batch --server {}", server.url()));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut results = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut messages = BufReader::new(child.stderr.take().unwrap()).lines();
    let submit = |id| writeln!(child.stdin.as_ref().unwrap(), "{}", super::small_job(id)).unwrap();
    submit("first");
    results.next().unwrap().unwrap();
    server.signal(Signal::STOP);
    submit("second");
    let message = messages.next().unwrap().unwrap();
    server.signal(Signal::CONT);
    assert_eq!(message, format!("warning: no answer from {}; still trying", server.url()));
    assert!(results.next().unwrap().unwrap().starts_with("second: collected 24"));
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_job_time_and_a_deadline_reach_the_server() {
    let server = crate::process::ServerProcess::start(&[]);
    let run = |flags: &str| {
        let args = format!("batch --json --server {} {flags}", server.url());
        let job = serde_json::to_value(crate::grids::long_job()).unwrap();
        Workdir::new().pipe(lines([job]), &args)
    };
    let timed_out = &run("--max-job-time 1ms").results()[0]["error"];
    assert_eq!(timed_out["code"], "ERROR_CODE_DEADLINE_EXCEEDED");
    run("--deadline 50ms").assert_says(1, &["--deadline 50ms has passed"]);
}

#[test]
fn no_bare_answer_takes_the_line_of_a_job_that_has_none() {
    let server = crate::process::ServerProcess::start(&["--workers", "2"]);
    let jobs = [serde_json::to_value(crate::grids::long_job()).unwrap(), super::small_job("small")];
    let args = format!("batch --judge --deadline 300ms --server {}", server.url());
    let ran = Workdir::new().pipe(lines(jobs), &args);
    assert_eq!((ran.status, &ran.stdout[..]), (1, ""));
}

#[test]
fn help_shows_no_password_of_the_environment() {
    let mut command = Workdir::new().command("descent --help");
    command.current_dir(".").env("GRIDPATH_SERVER", "http://ann:hunter2@localhost");
    assert!(!Ran::of(command, "").answer().contains("hunter2"));
}
