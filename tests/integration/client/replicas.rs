//! Several replicas, with no proxy.

use gridpath::client::{Client, Credentials, ErrorKind, Options};
use tokio_stream::StreamExt;

use super::*;
use crate::grids::{self, score};
use crate::process::ServerProcess;

/// Keeps a port from being handed out, and refuses connections to it.
fn closed_port() -> (tokio::net::TcpSocket, String) {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    (socket, url)
}

#[tokio::test]
async fn calls_are_spread_and_no_result_is_lost_when_a_replica_is_down_or_dies() {
    let mut servers = Vec::from([(); 3].map(|()| ServerProcess::start(&["--workers", "1"])));
    let (_port, down) = closed_port();
    let urls = servers.iter().map(ServerProcess::url).chain([down]);
    let client = Client::connect_to_replicas(urls, Credentials::default()).await.unwrap();
    // By its shape, each of these travels alone.
    let job = grids::job(grids::harvest(vec![0; 64]), &[1u8; 4096], 2048);
    let mut results = client.solve(Ready(std::iter::repeat_n(job, 600)), Options::default());

    let mut indexes = Vec::new();
    while let Some(result) = results.next().await {
        let result = result.unwrap();
        assert_eq!(score(&result), Some(3));
        indexes.push(result.index());
        if indexes.len() == 300 {
            assert!(servers.iter().all(|server| server.metric("gridpath_jobs_total") >= 10.0));
            servers.pop();
        }
    }
    indexes.sort();
    assert!(indexes.into_iter().eq(0..600));
}

#[tokio::test]
async fn if_no_replica_answers_the_error_names_each() {
    let [(_first_port, first), (_second_port, second)] = [(); 2].map(|()| closed_port());
    let error =
        Client::connect_to_replicas([&first, &second], Credentials::default()).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unreachable);
    assert!(error.to_string().contains(&first) && error.to_string().contains(&second), "{error}");
    let none = Client::connect_to_replicas([""; 0], Credentials::default()).await;
    assert_eq!(none.unwrap_err().kind(), ErrorKind::Config);
}

#[tokio::test]
async fn a_bulk_run_says_so_in_its_calls() {
    use gridpath::server::{Config, Server};

    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let (seen, mut priorities) = tokio::sync::mpsc::channel(16);
    let note = move |request: tonic::Request<()>| {
        seen.try_send(request.metadata().get("gridpath-priority").cloned()).unwrap();
        Ok(request)
    };
    let service = Server::new(Config::default()).unwrap().service();
    let service = tonic::service::interceptor::InterceptedService::new(service, note);
    let incoming = tonic::transport::server::TcpIncoming::from(listener);
    tokio::spawn(
        tonic::transport::Server::builder().add_service(service).serve_with_incoming(incoming),
    );

    let client = Client::connect(&url, Credentials::default()).await.unwrap();
    assert_eq!(priorities.recv().await.unwrap(), None);
    for bulk in [true, false] {
        let results = client.solve(small_jobs(1), options(|options| options.bulk = bulk));
        assert_each_answered_once(results, 1).await;
        assert_eq!(priorities.recv().await.unwrap().is_some_and(|value| value == "bulk"), bulk);
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_replica_that_freezes_is_reported_and_another_takes_over_its_jobs() {
    let servers = [(); 2].map(|()| ServerProcess::start(&["--workers", "1"]));
    let urls = servers.iter().map(ServerProcess::url);
    let client = Client::connect_to_replicas(urls, Credentials::default()).await.unwrap();
    servers[0].signal(rustix::process::Signal::STOP);
    let job = grids::job(grids::harvest(vec![0; 64]), &[1u8; 4096], 2048);
    let results = client.solve(Ready(std::iter::repeat_n(job, 200)), Options::default());

    let (answered, error) = drain(results).await;
    assert_eq!((answered.len(), error.is_none()), (200, true));
    assert_eq!(client.frozen_servers(), [servers[0].url()]);
}

#[tokio::test]
async fn a_timeout_ends_a_stream_that_gets_no_answer_and_names_its_jobs() {
    let mut mock = mock::Mock::start().await;
    let options = options(|options| options.timeout = Some(std::time::Duration::from_millis(300)));
    let results = mock.client().await.solve(small_jobs(2), options);
    let _open = mock.call().await;
    let error = drain(results).await.1.unwrap();
    assert_eq!((error.kind(), unanswered(&error)), (ErrorKind::TimedOut, vec![0, 1]));
}
