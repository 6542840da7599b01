//! Tenants share the server, however many calls each opens.

use tonic::{Code, Streaming};

use super::harness::*;
use crate::proto::{Job, JobResult};
use crate::server::Token;

const ANN: (&str, &str) = ("authorization", "Bearer ann-secret");
const BOB: (&str, &str) = ("authorization", "Bearer bob-secret");
const BULK: (&str, &str) = ("gridpath-priority", "bulk");

fn tokens() -> Vec<Token> {
    vec![Token::new("ann", "ann-secret"), Token::new("bob", "bob-secret").with_weight(3)]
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
        let server = start_with(|config| config.named_tokens = tokens()).await;
        let mut waiting = Vec::new();
        for _ in 0..200 {
            waiting.push(call(&server, crowd, vec![heavy("hold crowd")]).await);
        }
        // Each of these computes for longer than a trial, and then ends by its timeout.
        let long =
            Job { timeout: Some(std::time::Duration::from_millis(20).into()), ..heavy("hold own") };
        let results = all_results(call(&server, own, vec![long; 4]).await, 4).await;
        assert!(results.iter().all(|result| error(result).message.contains("timeout")));
        assert!(server.load().started <= 8);
    }
}

#[tokio::test]
async fn a_tenant_that_fills_the_budget_leaves_another_enough_to_begin() {
    let server = start_with(|config| {
        (config.memory_budget_bytes, config.max_request_bytes) = (64 * MIB, 8 * MIB);
        (config.named_tokens, config.timeouts.admission) =
            (tokens(), std::time::Duration::from_millis(50));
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

#[tokio::test]
async fn new_tokens_replace_the_old_without_touching_open_calls() {
    let server = start_with(|config| config.named_tokens = tokens()).await;
    let open = call(&server, &[ANN], vec![job("hold")]).await;
    let reloader = server.reloader();
    for (bad, cause) in [
        (vec![], "at least one token"),
        (
            vec![Token::new("a", "x").with_weight(2), Token::new("a", "y").with_weight(3)],
            "token 2 has another weight",
        ),
        (vec![Token::new("a", "x").with_weight(0)], "1 to 1000"),
        (vec![Token::new("a", "x"), Token::new("x", "y")], "also a token"),
    ] {
        assert!(reloader.set_tokens(&bad).unwrap_err().to_string().contains(cause));
    }
    all_results(call(&server, &[ANN], vec![job("")]).await, 1).await;
    reloader.set_tokens(&tokens()[1..]).unwrap();
    let refused = server.client().solve(with_headers(job(""), &[ANN])).await.unwrap_err();
    assert_eq!(refused.code(), Code::Unauthenticated);
    all_results(call(&server, &[BOB], vec![job("")]).await, 1).await;
    server.gate.release("hold");
    all_results(open, 1).await;
}

#[tokio::test]
async fn tenants_past_the_hundredth_share_one_label() {
    let server =
        start_with(|config| config.tokens = Some((0..150).map(|n| format!("secret{n}")).collect()))
            .await;
    for token in ["Bearer secret0", "Bearer secret140", "Bearer secret149"] {
        server.client().solve(with_headers(job(""), &[("authorization", token)])).await.unwrap();
    }
    let metrics = server.metrics();
    assert_eq!(metrics.matches("gridpath_job_queue_seconds_count{").count(), 101);
    for series in [r#"status="OK",tenant="token-1"} 1"#, r#"status="OK",tenant="other tenants"} 2"#]
    {
        assert!(metrics.contains(series), "{series}");
    }
    assert!(!metrics.contains("secret"));
}
