//! Who gets into `gridpath serve`, and how that changes with its files.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::symlink;
use std::time::Duration;

use gridpath::client::{Client, Credentials, ErrorKind};
use gridpath::proto::solver_client::SolverClient;
use rustix::process::Signal;
use tokio_stream::wrappers::ReceiverStream;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Identity};
use tonic::{Code, Request};

use crate::grids::{batch, tiny_job};
use crate::operating::{serve_in, with_certificate};
use crate::process::ServerProcess;
use crate::workdir::Workdir;

const ANN: &str = "3f9c0a7e51d2a6b8";
const BOB: &str = "b81e6d04c977f00d";

async fn is_let_in(server: &ServerProcess, token: &str) -> bool {
    let mut request = Request::new(tiny_job());
    request.metadata_mut().insert("authorization", format!("Bearer {token}").parse().unwrap());
    match server.client().await.solve(request).await {
        Ok(_) => true,
        Err(status) if status.code() == Code::Unauthenticated => false,
        Err(status) => panic!("{status}"),
    }
}

#[tokio::test]
async fn a_comment_is_never_a_token_or_a_name() {
    let hashes = "#".repeat(20);
    let lines = format!("#production-cluster\n{hashes}\n{ANN} #speech-recognition\n");
    let dir = Workdir::new().with("tokens", lines);
    let server = serve_in(&dir, "--token-file tokens");
    for comment in ["#production-cluster", &hashes, "#speech-recognition"] {
        assert!(!is_let_in(&server, comment).await);
    }
    assert!(is_let_in(&server, ANN).await);
    server.log_line("token-1");
    assert!(!(server.log() + &server.metrics()).contains(ANN));
}

#[test]
fn a_bad_line_stops_the_start_and_is_named_without_its_words() {
    for (bad, cause) in [
        (format!("{ANN} speech"), "the name goes before the token"),
        (format!("{ANN} 3"), "the name goes before the token"),
        ("speech 3f9c0a7e51d2".into(), "openssl rand"),
        (format!("speech {ANN} 1001"), "weight"),
        (format!("speech {ANN} 1 more"), "is not TOKEN"),
        (format!("bob {ANN} 3"), "another weight"),
        (format!("speech {BOB}"), "to another tenant"),
    ] {
        let dir = Workdir::new().with("tokens", format!("bob {BOB} 2\n\n{bad}\n"));
        let ran = dir.run("serve --listen 127.0.0.1:0 --token-file tokens");
        ran.assert_says(2, &["line 3", cause]);
        assert!(["3f9c", "b81e", "speech"].iter().all(|word| !ran.stderr.contains(word)));
    }
}

#[tokio::test]
async fn a_changed_file_is_noticed_even_through_a_swapped_link_and_only_its_good_lines_hold() {
    let dir = Workdir::new().with("first", format!("ann {ANN}\nbob {BOB}"));
    let dir = dir.with("second", format!("ann {ANN} heavy\nbob {BOB}"));
    let [link, new_link] = ["tokens", "new"].map(|name| dir.path().join(name));
    symlink("first", &link).unwrap();
    let server = serve_in(&dir, "--token-file tokens");
    assert!(is_let_in(&server, ANN).await);

    symlink("second", &new_link).unwrap();
    fs::rename(&new_link, &link).unwrap();
    assert!(server.log_line("only what is good").contains("line 1"));
    assert!(!is_let_in(&server, ANN).await && is_let_in(&server, BOB).await);

    fs::remove_file(&link).unwrap();
    server.log_line("cannot read --token-file");
    assert!(!is_let_in(&server, BOB).await);
}

#[tokio::test]
async fn sighup_reloads_at_once_and_an_empty_file_admits_nobody() {
    let dir = Workdir::new().with("tokens", ANN);
    let server = serve_in(&dir, "--token-file tokens");
    fs::write(dir.path().join("tokens"), "").unwrap();
    server.signal(Signal::HUP);
    server.log_line("holds no token");
    assert!(!is_let_in(&server, ANN).await);
}

#[tokio::test]
async fn saving_the_file_as_editors_do_locks_nobody_out() {
    let dir = Workdir::new().with("tokens", ANN);
    let server = serve_in(&dir, "--token-file tokens");
    let path = dir.path().join("tokens");
    for save in 0..2 {
        match save {
            0 => fs::write(&path, "").unwrap(),
            _ => fs::remove_file(&path).unwrap(),
        }
        // The server looks at the file in the meantime.
        tokio::time::sleep(Duration::from_millis(400)).await;
        fs::write(&path, format!("{ANN}\n# saved {save}")).unwrap();
        server.await_log_lines("reloaded", save + 1);
        assert!(is_let_in(&server, ANN).await);
    }
    assert!(!server.log().contains("only what is good"), "{}", server.log());
}

#[tokio::test]
async fn a_removed_authority_starts_no_call_and_no_batch_on_an_open_connection() {
    let mut dir = Workdir::new();
    for (file, name) in [("server", "127.0.0.1"), ("old", "old"), ("new", "new")] {
        dir = with_certificate(dir, file, &[name], |_| {});
    }
    let read = |name: &str| fs::read(dir.path().join(name)).unwrap();
    let trust = |pem: &[u8]| fs::write(dir.path().join("clients.pem"), pem).unwrap();
    trust(&read("old.pem"));
    let server =
        serve_in(&dir, "--tls-cert server.pem --tls-key server.key --tls-client-ca clients.pem");
    let client = |name: &str| {
        let identity =
            Identity::from_pem(read(&format!("{name}.pem")), read(&format!("{name}.key")));
        let tls = ClientTlsConfig::new().ca_certificate(Certificate::from_pem(read("server.pem")));
        let endpoint = Channel::from_shared(format!("https://{}", server.address)).unwrap();
        SolverClient::new(endpoint.tls_config(tls.identity(identity)).unwrap().connect_lazy())
    };
    let mut old = client("old");
    let (sender, batches) = tokio::sync::mpsc::channel(1);
    let mut stream = old.solve_stream(ReceiverStream::new(batches)).await.unwrap().into_inner();

    trust(&read("new.pem"));
    server.log_line("reloaded");
    assert_eq!(old.solve(tiny_job()).await.unwrap_err().code(), Code::Unauthenticated);
    sender.send(batch(vec![tiny_job()])).await.unwrap();
    assert_eq!(stream.message().await.unwrap_err().code(), Code::Unauthenticated);
    let mut new = client("new");
    new.solve(tiny_job()).await.unwrap();

    trust(b"");
    server.log_line("no PEM certificate");
    let mut early = client("new");
    for client in [&mut new, &mut early, &mut client("server")] {
        assert!(client.solve(tiny_job()).await.is_err());
    }

    // One that connected meanwhile was asked for no certificate, and must not be stuck without one.
    trust(&read("new.pem"));
    server.await_log_lines("reloaded", 3);
    early.solve(tiny_job()).await.unwrap();
}

#[test]
fn listening_beyond_loopback_in_the_clear_stops_the_start() {
    let dir = Workdir::new().with("tokens", ANN);
    for flags in ["", " --token-file tokens"] {
        dir.run(&format!("serve --listen 0.0.0.0:0{flags}"))
            .assert_says(2, &["--tls-cert", "--insecure"]);
    }
}

#[tokio::test]
async fn a_client_sends_no_token_in_the_clear_beyond_loopback_and_quotes_no_password() {
    // These are refused before any connection is made.
    let mut credentials = Credentials::default();
    credentials.token = Some(ANN.into());
    for url in ["http://ann:hunter2@server.invalid:1", "ftp://ann:hunter2@server.invalid"] {
        let error = Client::connect(url, credentials.clone()).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Config);
        assert!(!format!("{error:?}").contains("hunter2"), "{error:?}");
    }
    let dir = Workdir::new().with("tokens", ANN).with("grid", "1");
    dir.run("descent grid --server http://server.invalid:1 --token-file tokens")
        .assert_says(2, &["in the clear", "insecure"]);

    let server = serve_in(&dir, "--token-file tokens");
    let url = format!("http://ann:hunter2@{}", server.address);
    let shown = format!("{:?}", Client::connect(&url, credentials).await.unwrap());
    assert!(!shown.contains("hunter2") && !shown.contains(ANN), "{shown}");
}

#[tokio::test]
async fn tokens_from_a_pipe_outlast_a_reload() {
    let dir = Workdir::new();
    let pipe = dir.path().join("tokens");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    std::thread::spawn(move || fs::write(pipe, ANN));
    let server = serve_in(&dir, "--token-file tokens");
    server.signal(Signal::HUP);
    server.log_line("reloaded");
    assert!(is_let_in(&server, ANN).await);
}
