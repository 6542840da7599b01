//! The flags of `gridpath serve`, and the files that they name.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::log::LogFormat;
use crate::cli::limit_args::LimitArgs;
use crate::cli::token_file;
use crate::server::{Config, Tls, Token};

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
    /// How long open calls may go on after SIGTERM or SIGINT
    #[arg(long, env = "GRIDPATH_DRAIN_TIMEOUT", value_name = "TIME", default_value = "25s", value_parser = humantime::parse_duration)]
    pub(super) drain_timeout: Duration,
    /// Serve Prometheus metrics at /metrics on this address
    #[arg(long, env = "GRIDPATH_METRICS_LISTEN", value_name = "ADDR", value_parser = address)]
    pub(super) metrics_listen: Option<String>,
    /// Serve over TLS, with this PEM certificate chain
    #[arg(long, env = "GRIDPATH_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    pub(super) tls_cert: Option<PathBuf>,
    /// The PEM private key of --tls-cert
    #[arg(long, env = "GRIDPATH_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    pub(super) tls_key: Option<PathBuf>,
    /// Require client certificates that this PEM authority has signed
    #[arg(long, env = "GRIDPATH_TLS_CLIENT_CA", value_name = "FILE", requires = "tls_cert")]
    pub(super) tls_client_ca: Option<PathBuf>,
    /// Require a bearer token from this file, whose lines are TOKEN, NAME TOKEN or NAME TOKEN WEIGHT
    #[arg(long, env = "GRIDPATH_TOKEN_FILE", value_name = "FILE")]
    pub(super) token_file: Option<PathBuf>,
    /// The form of the log on stderr, which RUST_LOG filters
    #[arg(long, env = "GRIDPATH_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    pub(super) log_format: LogFormat,
}

impl ServeArgs {
    pub(super) fn config(&self) -> Result<Config, String> {
        let mut config = Config {
            max_batch_jobs: self.max_batch_jobs,
            drain_timeout: self.drain_timeout,
            named_tokens: self.read_tokens()?.unwrap_or_default(),
            tls: self.read_tls()?,
            ..Config::default()
        };
        self.limits.apply(&mut config);
        Ok(config)
    }

    pub(super) fn read_tokens(&self) -> Result<Option<Vec<Token>>, String> {
        self.token_file.as_deref().map(token_file::read).transpose()
    }

    pub(super) fn read_tls(&self) -> Result<Option<Tls>, String> {
        let read = |path: &Path, flag| {
            std::fs::read(path).map_err(|cause| format!("cannot read {flag} {path:?}: {cause}"))
        };
        let (Some(certificates), Some(key)) = (&self.tls_cert, &self.tls_key) else {
            return Ok(None);
        };
        let tls = Tls::new(read(certificates, "--tls-cert")?, read(key, "--tls-key")?);
        Ok(Some(match &self.tls_client_ca {
            Some(authority) => tls.with_client_ca(read(authority, "--tls-client-ca")?),
            None => tls,
        }))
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
