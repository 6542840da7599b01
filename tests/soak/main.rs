//! Mixed callers of several tenants who cancel, stall, disconnect, send bad jobs and come in
//! bursts, against a real server on loopback that keeps reloading its tokens.
//! Every result is checked, and afterwards the server must be back where it began. Linux only.
//!
//! `cargo test --release --test soak -- SECONDS`

mod callers;
mod jobs;
#[path = "../support/mod.rs"]
mod support;

use std::sync::Arc;
use std::time::{Duration, Instant};

use callers::{Caller, Counts};
use process::ServerProcess;
use support::{grids, process};
use tokio::task::JoinSet;

const CALLERS: u64 = 16;
/// A call that takes longer has hung.
const LONGEST_CALL: Duration = Duration::from_secs(120);

#[derive(Debug, PartialEq)]
struct Footprint {
    budget_in_use: f64,
    jobs: f64,
    threads: u64,
    descriptors: usize,
}

fn footprint(server: &ServerProcess) -> Footprint {
    Footprint {
        // Counted first, while no scrape has a socket open.
        descriptors: std::fs::read_dir(format!("/proc/{}/fd", server.id())).unwrap().count(),
        threads: server.status_field("Threads"),
        budget_in_use: server.metric("gridpath_memory_budget_used_bytes"),
        jobs: server.metric("gridpath_running_jobs") + server.metric("gridpath_queued_jobs"),
    }
}

/// The callers' tokens with other weights each time, and one token that is never used.
fn tokens(reloads: usize) -> String {
    let line = |(tenant, token)| format!("tenant{tenant} {token} {}\n", 1 + (tenant + reloads) % 5);
    callers::TOKENS.iter().enumerate().map(line).collect::<String>()
        + &format!("unused-0123456789{reloads}\n")
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let seconds =
        std::env::args().nth(1).map_or(20, |seconds| seconds.parse().expect("a number of seconds"));
    let folder = tempfile::tempdir().unwrap();
    let token_file = folder.path().join("tokens");
    std::fs::write(&token_file, tokens(0)).unwrap();
    let server = ServerProcess::start(&[
        "--workers",
        "2",
        "--memory-budget",
        "64MiB",
        "--max-request-size",
        "8MiB",
        "--token-file",
        token_file.to_str().unwrap(),
    ]);
    let (before, stock) = (footprint(&server), Arc::new(jobs::stock()));
    let end = Instant::now() + Duration::from_secs(seconds);

    let mut callers = JoinSet::new();
    for seed in 0..CALLERS {
        let mut caller = Caller::new(seed, server.address.clone(), stock.clone());
        callers.spawn(async move {
            while Instant::now() < end {
                tokio::time::timeout(LONGEST_CALL, caller.call()).await.expect("a call hangs");
            }
            caller.counts
        });
    }
    let (mut counts, mut reloads) = (Counts::new(), 0);
    while Instant::now() < end {
        tokio::time::sleep(Duration::from_millis(500)).await;
        reloads += 1;
        // Every fourth file has a bad line, which must cost the others nothing.
        let next = folder.path().join("next");
        std::fs::write(&next, tokens(reloads) + if reloads % 4 == 0 { "a bad line" } else { "" })
            .unwrap();
        std::fs::rename(next, &token_file).unwrap();
        server.signal(rustix::process::Signal::HUP);
    }
    for (what, count) in callers.join_all().await.into_iter().flatten() {
        *counts.entry(what).or_default() += count;
    }

    counts.insert("reloads", server.log().matches("reloaded").count() as u64);

    for _ in 0..100 {
        tokio::time::sleep(Duration::from_millis(100)).await;
        if footprint(&server) == before {
            break;
        }
    }
    tokio::time::sleep(Duration::from_millis(100)).await;
    let after = footprint(&server);
    println!("{seconds} s, {CALLERS} callers: {counts:#?}");
    let peak_mib = server.status_field("VmHWM") / 1024;
    println!("before: {before:?}\nafter:  {after:?}\npeak resident memory: {peak_mib} MiB");
    assert_eq!(after, before);
    assert!(peak_mib <= 64 + 128, "the peak is past the budget plus 128 MiB");
    assert!(!server.log().contains("panic"), "the server panicked");
    assert!(callers::TOKENS.iter().all(|token| !server.log().contains(token)));
    for what in callers::MUST_HAPPEN {
        assert!(
            counts.get(what).is_some_and(|&count| count > 0),
            "the run was too short for any {what}"
        );
    }
}
