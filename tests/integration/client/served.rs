//! The client against the real server.

use std::net::SocketAddr;
use std::time::Duration;

use gridpath::client::{Client, Credentials, ErrorKind, Options};
use gridpath::proto::job_result::Outcome;
use gridpath::proto::{CellType, ErrorCode, JobResult};
use gridpath::server::{Config, Server, Tls};
use tokio::net::TcpListener;
use tokio_stream::StreamExt;

use super::mock::connect;
use super::relay::{Fault, Relay};
use super::*;

async fn serve(change: impl FnOnce(&mut Config)) -> SocketAddr {
    let mut config = Config::default();
    change(&mut config);
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(Server::new(config).unwrap().serve(listener, std::future::pending()));
    address
}

fn highest_total(result: &JobResult) -> i64 {
    match &result.outcome {
        Some(Outcome::Descent(descent)) => descent.max.as_ref().unwrap().exact_total(),
        other => panic!("job {} got {other:?}", result.id),
    }
}

/// One column of ones.
fn tall_job(index: u64, rows: u32) -> Job {
    let (packed, packed_type) = (vec![1; rows as usize].into(), CellType::Uint8.into());
    let grid = Grid { rows, cols: 1, packed, packed_type, ..Default::default() };
    Job { grid: Some(grid), ..small_job(index) }
}

#[tokio::test]
async fn every_job_gets_its_own_answer_while_connections_keep_breaking() {
    const JOBS: u64 = 200_000;
    let relay = Relay::to(serve(|_| ()).await).await;
    let mut results = connect(relay.address).await.solve(small_jobs(JOBS), Options::default());

    let mut answered = vec![false; JOBS as usize];
    for count in 0..JOBS {
        if count % 25_000 == 1 {
            relay.inflict(Fault::Close);
        }
        let result = results.next().await.unwrap().unwrap();
        assert_eq!(highest_total(&result), result.index() as i64 + 1);
        assert!(!std::mem::replace(&mut answered[result.index() as usize], true));
    }
    assert!(results.next().await.is_none());
}

#[tokio::test]
async fn only_a_job_past_the_request_limit_fails_on_a_small_server() {
    let address = serve(|config| {
        config.max_request_bytes = 1 << 20;
        config.max_batch_jobs = 10;
        config.memory_budget_bytes = 8 << 20;
    });
    let rows = |index| if index == 50 { 1 << 20 } else { (index as u32 % 8) * 100_000 + 1 };
    let jobs = Ready((0..100).map(move |index| tall_job(index, rows(index))));
    let results = connect(address.await).await.solve(jobs, Options::default());

    for result in assert_each_answered_once(results, 100).await {
        match &result.outcome {
            Some(Outcome::Error(error)) if result.index() == 50 => {
                assert_eq!(error.code(), ErrorCode::ResourceExhausted);
            }
            _ => assert_eq!(highest_total(&result), i64::from(rows(result.index()))),
        }
    }
}

#[tokio::test]
async fn a_path_past_the_default_limit_of_grpc_arrives() {
    let job = Job { with_path: true, max_result_bytes: 16 << 20, ..tall_job(0, 3 << 20) };
    let client = connect(serve(|_| ()).await).await;
    let results = client.solve(tokio_stream::once(job), Options::default());
    let result = &assert_each_answered_once(results, 1).await[0];
    assert_eq!(highest_total(result), 3 << 20);
    assert!(prost::Message::encoded_len(result) > 6 << 20);
}

#[tokio::test]
async fn one_job_at_a_time_stops_exactly_at_the_first_bad_one() {
    let job =
        |index| Job { grid: small_job(index).grid.filter(|_| index != 5), ..small_job(index) };
    let options = options(|options| (options.max_concurrency, options.stop_on_error) = (1, true));
    let results = connect(serve(|_| ()).await).await.solve(Ready((0..9).map(job)), options);

    let (answered, error) = drain(results).await;
    assert_eq!((answered.len(), unanswered(&error.unwrap())), (6, vec![6, 7, 8]));
}

#[tokio::test]
async fn a_server_that_starts_a_moment_late_is_found() {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = socket.local_addr().unwrap();
    tokio::spawn(async move {
        tokio::time::sleep(Duration::from_millis(50)).await;
        let server = Server::new(Config::default()).unwrap();
        server.serve(socket.listen(16).unwrap(), std::future::pending()).await.unwrap();
    });
    let results = connect(address).await.solve(small_jobs(2), Options::default());
    assert_each_answered_once(results, 2).await;
}

#[tokio::test]
async fn mutual_tls_and_a_token_let_in_only_a_caller_with_all_three() {
    let pair = |name: &str| {
        let made = rcgen::generate_simple_self_signed([name.to_owned()]).unwrap();
        (made.cert.pem().into_bytes(), made.signing_key.serialize_pem().into_bytes())
    };
    let ((server_cert, server_key), (cert, key)) = (pair("127.0.0.1"), pair("caller"));
    let address = serve(|config| {
        config.tls = Some(Tls::new(server_cert.clone(), server_key).with_client_ca(cert.clone()));
        config.tokens = Some(vec!["open-sesame-0123456789".into()]);
    });
    let url = format!("https://{}", address.await);

    let mut right = Credentials::default();
    right.tls_ca = Some(server_cert);
    (right.tls_cert, right.tls_key) = (Some(cert.clone()), Some(key));
    right.token = Some("open-sesame-0123456789".into());
    let client = Client::connect(&url, right.clone()).await.unwrap();
    assert_each_answered_once(client.solve(small_jobs(2), Options::default()), 2).await;

    let [mut distrustful, mut anonymous, mut mistaken] = [(); 3].map(|()| right.clone());
    distrustful.tls_ca = Some(cert);
    (anonymous.tls_cert, anonymous.tls_key) = (None, None);
    mistaken.token = Some("open-barley".into());
    let failure = async |credentials| Client::connect(&url, credentials).await.unwrap_err();
    let errors = tokio::join!(failure(distrustful), failure(anonymous), failure(mistaken));
    assert!(errors.0.to_string().contains("certificate"), "{}", errors.0);
    assert_eq!(errors.1.kind(), ErrorKind::Unreachable);
    assert_eq!(errors.2.kind(), ErrorKind::Refused);
}
