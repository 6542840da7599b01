//! The flags of `gridpath serve`.

use std::time::Duration;

use super::log::LogFormat;
use super::secrets::{SecretFiles, Secrets};
use crate::cli::limit_args::{LimitArgs, Memory};
use crate::server::{Config, DRAIN_MARGIN};

#[derive(clap::Args)]
pub(in crate::cli) struct ServeArgs {
    /// Where to listen: HOST:PORT or unix:PATH; port 0 picks a free port, which the log names
    #[arg(long, env = "GRIDPATH_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:50051", value_parser = address_or_path)]
    pub(super) listen: String,
    #[command(flatten)]
    pub(super) limits: LimitArgs,
    /// The most jobs in one Batch
    #[arg(long, env = "GRIDPATH_MAX_BATCH_JOBS", value_name = "N", default_value = "1000000")]
    pub(super) max_batch_jobs: usize,
    /// How long open calls may go on after SIGTERM or SIGINT [default: 5s more than --max-job-time]
    #[arg(long, env = "GRIDPATH_DRAIN_TIMEOUT", value_name = "TIME", value_parser = humantime::parse_duration)]
    pub(super) drain_timeout: Option<Duration>,
    /// Serve Prometheus metrics at /metrics on this address
    #[arg(long, env = "GRIDPATH_METRICS_LISTEN", value_name = "ADDR", value_parser = address)]
    pub(super) metrics_listen: Option<String>,
    #[command(flatten)]
    pub(super) secret_files: SecretFiles,
    /// Listen beyond loopback without TLS, or with neither tokens nor client certificates
    #[arg(long, env = "GRIDPATH_INSECURE", value_parser = clap::builder::BoolishValueParser::new())]
    insecure: bool,
    /// The form of the log on stderr, which RUST_LOG filters
    #[arg(long, env = "GRIDPATH_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    pub(super) log_format: LogFormat,
}

impl ServeArgs {
    pub(super) fn config(&self, secrets: &Secrets) -> Result<Config, String> {
        secrets.unreadable.clone().map_or(Ok(()), Err)?;
        let limits = self.limits.for_server(Memory::of_this_process())?;
        Ok(Config {
            max_batch_jobs: self.max_batch_jobs,
            drain_timeout: self
                .drain_timeout
                .unwrap_or(limits.max_job_time.saturating_add(DRAIN_MARGIN)),
            tokens: secrets
                .tokens()
                .map(|(tokens, verdict)| verdict.map(|()| tokens))
                .transpose()?,
            tls: secrets.tls.clone(),
            insecure: self.insecure,
            ..limits
        })
    }
}

fn address_or_path(text: &str) -> Result<String, &'static str> {
    match text.strip_prefix("unix:") {
        Some("") => Err("expected the path of a socket after unix:"),
        Some(_) => Ok(text.into()),
        None => address(text),
    }
}

fn address(text: &str) -> Result<String, &'static str> {
    match text.rsplit_once(':') {
        Some((host, port)) if !host.is_empty() && port.parse::<u16>().is_ok() => Ok(text.into()),
        _ => Err(
            "expected a host and a port, such as 127.0.0.1:50051, or 0.0.0.0:50051 for every interface",
        ),
    }
}
