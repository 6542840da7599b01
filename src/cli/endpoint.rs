//! Connects to the server that `--server` names, or to one inside this process.

use std::net::Ipv4Addr;
use std::path::Path;
use std::time::Duration;
use std::{fs, future, io};

use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};
use tokio::net::TcpListener;

use super::args::{RemoteArgs, SolveArgs};
use super::failure::Failure;
use super::limit_args::LimitArgs;
use super::token_file;
use crate::client::{Client, Credentials};
use crate::server::{Config, Server};

/// Nobody else waits for the embedded server, and its user can press Ctrl-C.
const EMBEDDED_JOB_TIME: Duration = Duration::from_secs(24 * 60 * 60);

pub(super) async fn connect(args: &SolveArgs) -> Result<Client, Failure> {
    let (urls, credentials) = match args.remote.server() {
        Some(urls) => (urls.to_owned(), read_credentials(&args.remote).map_err(Failure::Usage)?),
        None => embed(&args.limits).await?,
    };
    Ok(Client::connect_to_replicas(urls.split(',').map(str::trim), credentials).await?)
}

fn read_credentials(args: &RemoteArgs) -> Result<Credentials, String> {
    let read = |path: &Path| fs::read(path).map_err(|error| format!("{}: {error}", path.display()));
    let tokens = args.token_file.as_deref().map(token_file::read).transpose()?;
    Ok(Credentials {
        tls_ca: args.tls_ca.as_deref().map(read).transpose()?,
        tls_cert: args.tls_cert.as_deref().map(read).transpose()?,
        tls_key: args.tls_key.as_deref().map(read).transpose()?,
        token: tokens.and_then(|tokens| tokens.into_iter().next()).map(|token| token.secret),
    })
}

/// Starts the real service, which lives as long as the runtime.
async fn embed(limits: &LimitArgs) -> Result<(String, Credentials), Failure> {
    // The machine's other users can reach a loopback port too.
    let token = random_token().map_err(Failure::Start)?;
    let config =
        Config { tokens: Some(vec![token.clone()]), ..embedded_config(limits, usable_memory()) };
    let server = Server::new(config).map_err(|error| Failure::Usage(error.to_string()))?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(Failure::Start)?;
    let url = format!("http://{}", listener.local_addr().map_err(Failure::Start)?);
    tokio::spawn(server.serve(listener, future::pending()));
    Ok((url, Credentials { token: Some(token), ..Credentials::default() }))
}

/// Half of `memory` is left for the files, and for the client's copy of each grid.
fn embedded_config(limits: &LimitArgs, memory: Option<usize>) -> Config {
    let mut config = Config { max_job_time: EMBEDDED_JOB_TIME, ..Config::default() };
    if let Some(memory) = memory {
        config.memory_budget_bytes = memory / 2;
    }
    limits.apply(&mut config);
    // A limit that was not given makes way for one that was.
    if limits.max_request_size.is_none() {
        config.max_request_bytes = (config.memory_budget_bytes / 2).min(i32::MAX as usize);
    } else if limits.memory_budget.is_none() {
        config.memory_budget_bytes =
            config.memory_budget_bytes.max(config.max_request_bytes.saturating_mul(2));
    }
    config
}

/// The machine's memory, or the limit of this process's control group if that is less.
fn usable_memory() -> Option<usize> {
    let mut system = System::new().ok()?;
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let group = sysinfo::get_current_pid().ok().and_then(|pid| {
        let nothing = ProcessRefreshKind::nothing().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, nothing);
        system.process(pid)?.cgroup_limits()
    });
    let bytes = system.total_memory().min(group.map_or(u64::MAX, |limits| limits.total_memory));
    (bytes > 0).then(|| usize::try_from(bytes).unwrap_or(usize::MAX))
}

fn random_token() -> io::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    #[derive(Parser)]
    struct Flags {
        #[command(flatten)]
        limits: LimitArgs,
    }

    #[test]
    fn embedded_limits_fit_the_memory_and_each_other() {
        for (flag, budget_and_request_mib) in [
            ("--workers=1", (256, 128)),
            ("--memory-budget=16MiB", (16, 8)),
            ("--max-request-size=1MiB", (256, 1)),
            ("--max-request-size=1GiB", (2048, 1024)),
        ] {
            let config =
                embedded_config(&Flags::parse_from(["gridpath", flag]).limits, Some(512 << 20));
            assert_eq!(
                (config.memory_budget_bytes >> 20, config.max_request_bytes >> 20),
                budget_and_request_mib
            );
        }
    }
}
