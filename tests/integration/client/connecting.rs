//! What `Client::connect` says when it cannot.

use gridpath::client::{Client, Credentials, ErrorKind, Options};
use tokio::net::{TcpListener, TcpSocket};
use tonic::Status;

use super::mock::{Call, Mock, overloaded};
use super::*;

fn credentials(change: impl FnOnce(&mut Credentials)) -> Credentials {
    let mut credentials = Credentials::default();
    change(&mut credentials);
    credentials
}

#[tokio::test]
async fn malformed_settings_are_named() {
    let none = Credentials::default;
    let pem = || Some(b"not a certificate".to_vec());
    let cases = [
        ("127.0.0.1:1", none(), "http://host:port"),
        ("ftp://127.0.0.1:1", none(), "http://host:port"),
        ("http://", none(), "http://host:port"),
        ("", none(), "http://host:port"),
        ("http://127.0.0.1:1", credentials(|c| c.tls_ca = pem()), "not an https:// URL"),
        ("https://127.0.0.1:1", credentials(|c| c.tls_ca = pem()), "no PEM certificate"),
        ("https://127.0.0.1:1", credentials(|c| c.tls_cert = pem()), "go together"),
        ("http://127.0.0.1:1", credentials(|c| c.token = Some("se\ncret".into())), "token"),
    ];
    for (url, credentials, cause) in cases {
        let error = Client::connect(url, credentials).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Config, "{url}: {error}");
        assert!(error.to_string().contains(cause), "{url}: {error}");
    }
}

#[tokio::test]
async fn a_port_where_nothing_listens_is_reported() {
    // Bound, so that nobody else can have it, but not listening.
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());

    let error = Client::connect(&url, Credentials::default()).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unreachable);
    assert!(error.to_string().starts_with(&format!("cannot reach {url}: ")), "{error}");
}

#[tokio::test(start_paused = true)]
async fn a_listener_that_never_speaks_is_reported_within_seconds() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let start = tokio::time::Instant::now();

    let error = Client::connect(&url, Credentials::default()).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unreachable);
    assert!(start.elapsed().as_secs() <= 5);
}

#[tokio::test]
async fn a_server_that_refuses_the_caller_says_why() {
    let mock = Mock::with_info(Err(Status::unauthenticated("unknown token"))).await;
    let url = format!("http://{}", mock.address);
    let error = Client::connect(&url, Credentials::default()).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Refused);
    assert!(error.to_string().contains("unknown token"), "{error}");
}

#[tokio::test]
async fn a_server_too_busy_to_state_its_limits_is_used_all_the_same() {
    let mock = Mock::with_info(Err(overloaded("10"))).await;
    let results = mock.client().await.solve(small_jobs(3), Options::default());
    mock.run(Call::answer_all);
    assert_each_answered_once(results, 3).await;
}

#[tokio::test]
async fn debug_output_holds_no_secret() {
    let mock = Mock::start().await;
    let credentials = credentials(|c| c.token = Some("s3cret".into()));
    let client = Client::connect(&format!("http://{}", mock.address), credentials.clone()).await;
    assert!(!format!("{credentials:?} {:?}", client.unwrap()).contains("s3cret"));
}
