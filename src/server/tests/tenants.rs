//! Tenants share the server, however many calls each opens.

use tonic::{Code, Streaming};

use super::harness::*;
use crate::proto::{Job, JobResult};
use crate::server::Token;

const ANN: (&str, &str) = ("authorization", "Bearer ann-secret-0123456789");
const BOB: (&str, &str) = ("authorization", "Bearer bob-secret-0123456789");
const BULK: (&str, &str) = ("gridpath-priority", "bulk");

fn tokens() -> Vec<Token> {
    vec![
        Token::new("ann", "ann-secret-0123456789"),
        Token::new("bob", "bob-secret-0123456789").with_weight(3),
    ]
}

async fn call(
    server: &Running,
    headers: &[(&'static str, &str)],
    jobs: Vec<Job>,
) -> Streaming<JobResult> {
    server.client().solve_batch(with_headers(batch(jobs), headers)).await.unwrap().into_inner()
}

#[tokio::test]
async fn long_jobs_get_past_two_hundred_calls_of_another_tenant_or_priority() {
    for (crowd, own) in [(&[ANN][..], &[BOB][..]), (&[ANN, BULK], &[ANN]), (&[ANN], &[ANN, BULK])] {
        let server = start_with(|config| config.tokens = Some(tokens())).await;
        let mut waiting = Vec::new();
        for _ in 0..200 {
            waiting.push(call(&server, crowd, vec![heavy("hold crowd")]).await);
        }
        // Each of these computes for a while, and then ends by its timeout.
        let long =
            Job { timeout: Some(std::time::Duration::from_millis(20).into()), ..heavy("hold own") };
        let results = all_results(call(&server, own, vec![long; 4]).await, 4).await;
        assert!(results.iter().all(|result| error(result).message.contains("timeout")));
    }
}

#[tokio::test]
async fn the_weight_of_a_token_sets_its_tenants_share() {
    let server = start_with(|config| {
        config.workers = 1;
        config.tokens = Some(vec![tokens()[0].clone(), tokens()[1].clone().with_weight(20)]);
    })
    .await;
    let _bob = call(&server, &[BOB], vec![heavy("hold bob")]).await;
    let _ann = call(&server, &[ANN], vec![heavy("hold ann")]).await;
    server.until_held(2).await;
    let before = server.gate.turns("hold bob");
    until(|| server.gate.turns("hold bob") > before + 2000).await;
    let ann = server.gate.turns("hold ann");
    assert!((1..700).contains(&ann), "{ann}");
}

#[tokio::test]
async fn a_tenant_that_fills_the_budget_leaves_another_enough_to_begin() {
    let server = start_with(|config| {
        config.memory_budget_bytes = 64 * MIB;
        config.max_request_bytes = 8 * MIB;
        config.tokens = Some(tokens());
        config.timeouts.admission = std::time::Duration::from_millis(50);
    })
    .await;
    let mut held = Vec::new();
    for cols in [1000, 100, 10] {
        let job = || with_headers(batch([ones("hold", 3000, cols)]), &[ANN]);
        // The last size outlasts the calls that one connection may have.
        let mut client =
            crate::proto::solver_client::SolverClient::new(endpoint(server.address).connect_lazy());
        for _ in 0..250 {
            match client.solve_batch(job()).await {
                Ok(call) => held.push(call),
                Err(status) => {
                    assert_status(&status, Code::Unavailable, "memory budget");
                    break;
                }
            }
        }
    }
    assert!(server.budget_in_use() > 16 * MIB);
    let results = all_results(call(&server, &[BOB], vec![ones("", 2000, 3000)]).await, 1).await;
    assert_eq!(highest(&results[0]), 2000);
}

async fn code_of(server: &Running, header: (&'static str, &str)) -> Code {
    let answer = server.client().solve(with_headers(job(""), &[header])).await;
    answer.map_or_else(|status| status.code(), |_| Code::Ok)
}

#[tokio::test]
async fn a_removed_token_starts_no_call_and_no_batch_but_its_accepted_jobs_are_answered() {
    let server = start_with(|config| config.tokens = Some(tokens())).await;
    let (sender, batches) = tokio::sync::mpsc::channel(1);
    let request = with_headers(tokio_stream::wrappers::ReceiverStream::new(batches), &[ANN]);
    let stream = server.client().solve_stream(request).await.unwrap().into_inner();
    sender.send(batch([job("hold")])).await.unwrap();
    server.until_held(1).await;

    server.reloader().set_tokens(&tokens()[1..]).unwrap();
    assert_eq!(code_of(&server, ANN).await, Code::Unauthenticated);
    assert_eq!(code_of(&server, BOB).await, Code::Ok);
    sender.send(batch([job("later")])).await.unwrap();
    server.gate.release("hold");
    let (messages, status) = collect(stream).await;
    let ids: Vec<_> = messages.iter().flat_map(|message| &message.results).map(|r| &r.id).collect();
    assert_eq!((ids, status.code()), (vec![&"hold".to_owned()], Code::Unauthenticated));
}

#[tokio::test]
async fn on_a_reload_the_good_tokens_hold_and_a_bad_one_admits_nobody() {
    let server = start_with(|config| config.tokens = Some(tokens())).await;
    let secret = "ann-secret-0123456789";
    for (bad, cause) in [
        (Token::new("bob", secret).with_weight(2), "token 2 has another weight"),
        (Token::new("ann", secret).with_weight(0), "1 to 1000"),
        (Token::new(secret, secret), "1 to 15 characters"),
    ] {
        let error =
            server.reloader().set_tokens(&[tokens().remove(1), bad]).unwrap_err().to_string();
        assert!(error.contains(cause) && !error.contains("secret"), "{error}");
        assert_eq!(code_of(&server, ANN).await, Code::Unauthenticated);
        assert_eq!(code_of(&server, BOB).await, Code::Ok);
    }
    server.reloader().set_tokens(&[]).unwrap();
    assert_eq!(code_of(&server, BOB).await, Code::Unauthenticated);
}

#[test]
fn no_debug_output_holds_a_secret() {
    use crate::server::{Config, Tls};
    let tokens = Some(vec![Token::new("swapped-secret", "ann"), "bare-secret".into()]);
    let config = Config { tokens, tls: Some(Tls::new("", "secret")), ..Config::default() };
    let shown = format!("{config:?}");
    assert!(!shown.contains("secret") && !shown.contains("115, 101, 99"), "{shown}");
}

#[tokio::test]
async fn tenants_past_the_hundredth_share_one_label() {
    let server = start_with(|config| {
        config.tokens = Some((0..150).map(|n| format!("0123456789-secret{n}").into()).collect())
    })
    .await;
    for token in
        ["Bearer 0123456789-secret0", "Bearer 0123456789-secret140", "Bearer 0123456789-secret149"]
    {
        server.client().solve(with_headers(job(""), &[("authorization", token)])).await.unwrap();
    }
    let metrics = server.metrics();
    assert_eq!(metrics.matches("gridpath_wasted_compute_seconds_total{").count(), 101);
    for series in [r#"status="OK",tenant="token-1"} 1"#, r#"status="OK",tenant="other tenants"} 2"#]
    {
        assert!(metrics.contains(series), "{series}");
    }
    assert!(!metrics.contains("secret"));
}
