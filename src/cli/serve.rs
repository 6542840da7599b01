//! `gridpath serve`: its flags, its log and its signals.

use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use bytesize::ByteSize;
use tokio::net::TcpListener;
use tracing_subscriber::EnvFilter;
use tracing_subscriber::filter::LevelFilter;

use crate::hints::limit_heaps;
use crate::server::{Config, Server, Tls};

#[derive(clap::Args)]
pub(super) struct ServeArgs {
    /// Where to listen; port 0 picks a free port, which the log names
    #[arg(long, env = "GRIDPATH_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:50051", value_parser = address)]
    listen: String,
    #[command(flatten)]
    limits: LimitArgs,
    /// The most jobs in one Batch
    #[arg(long, env = "GRIDPATH_MAX_BATCH_JOBS", value_name = "N", default_value = "1000000")]
    max_batch_jobs: usize,
    /// How long open calls may go on after SIGTERM or SIGINT
    #[arg(long, env = "GRIDPATH_DRAIN_TIMEOUT", value_name = "TIME", default_value = "25s", value_parser = humantime::parse_duration)]
    drain_timeout: Duration,
    /// Serve Prometheus metrics at /metrics on this address
    #[arg(long, env = "GRIDPATH_METRICS_LISTEN", value_name = "ADDR", value_parser = address)]
    metrics_listen: Option<String>,
    /// Serve over TLS, with this PEM certificate chain
    #[arg(long, env = "GRIDPATH_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The PEM private key of --tls-cert
    #[arg(long, env = "GRIDPATH_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Require client certificates that this PEM authority has signed
    #[arg(long, env = "GRIDPATH_TLS_CLIENT_CA", value_name = "FILE", requires = "tls_cert")]
    tls_client_ca: Option<PathBuf>,
    /// Require one of these bearer tokens, one a line; health checks need none
    #[arg(long, env = "GRIDPATH_TOKEN_FILE", value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// The form of the log on stderr, which RUST_LOG filters
    #[arg(long, env = "GRIDPATH_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    log_format: LogFormat,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

// The limits that an embedded server takes too. A doc comment here would show in `--help`.
#[derive(clap::Args)]
pub(super) struct LimitArgs {
    /// The most jobs computing at once [default: the cores available]
    #[arg(long, env = "GRIDPATH_WORKERS", value_name = "N")]
    pub workers: Option<NonZeroUsize>,
    /// The largest message, after decompression [default for serve: 256MiB]
    #[arg(long, env = "GRIDPATH_MAX_REQUEST_SIZE", value_name = "SIZE")]
    pub max_request_size: Option<ByteSize>,
    /// Requests, scratch space and unsent results together [default for serve: 2GiB]
    #[arg(long, env = "GRIDPATH_MEMORY_BUDGET", value_name = "SIZE")]
    pub memory_budget: Option<ByteSize>,
    /// The computing time of one job [default for serve: 60s]
    #[arg(long, env = "GRIDPATH_MAX_JOB_TIME", value_name = "TIME", value_parser = humantime::parse_duration)]
    pub max_job_time: Option<Duration>,
}

impl LimitArgs {
    /// Overrides only what was given.
    pub(super) fn apply(&self, config: &mut Config) {
        let bytes = |size: ByteSize| usize::try_from(size.0).unwrap_or(usize::MAX);
        config.workers = self.workers.map_or(config.workers, NonZeroUsize::get);
        config.max_request_bytes = self.max_request_size.map_or(config.max_request_bytes, bytes);
        config.memory_budget_bytes = self.memory_budget.map_or(config.memory_budget_bytes, bytes);
        config.max_job_time = self.max_job_time.unwrap_or(config.max_job_time);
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

pub(super) fn run(args: ServeArgs) -> ExitCode {
    start_logging(args.log_format);
    let server = config(&args).and_then(|config| {
        limit_heaps(config.workers.saturating_add(1));
        Server::new(config).map_err(|error| error.to_string())
    });
    let (cause, status) = match server.map(|server| serve(server, &args)) {
        Ok(Ok(())) => return ExitCode::SUCCESS,
        Ok(Err(cause)) => (cause, 1),
        Err(cause) => (cause, 2),
    };
    let _ = io::Write::write_all(&mut io::stderr(), format!("gridpath: {cause}\n").as_bytes());
    ExitCode::from(status)
}

fn config(args: &ServeArgs) -> Result<Config, String> {
    let mut config = Config {
        max_batch_jobs: args.max_batch_jobs,
        drain_timeout: args.drain_timeout,
        ..Config::default()
    };
    args.limits.apply(&mut config);
    config.tokens = args.token_file.as_deref().map(read_tokens).transpose()?;
    if let (Some(certificates), Some(key)) = (&args.tls_cert, &args.tls_key) {
        let tls = Tls::new(read(certificates, "--tls-cert")?, read(key, "--tls-key")?);
        config.tls = Some(match &args.tls_client_ca {
            Some(authority) => tls.with_client_ca(read(authority, "--tls-client-ca")?),
            None => tls,
        });
    }
    Ok(config)
}

fn read(path: &Path, flag: &str) -> Result<Vec<u8>, String> {
    std::fs::read(path).map_err(|cause| format!("cannot read {flag} {path:?}: {cause}"))
}

/// One token a line, and at least one. No error quotes the file.
pub(super) fn read_tokens(path: &Path) -> Result<Vec<String>, String> {
    let bytes = read(path, "--token-file")?;
    let text = String::from_utf8_lossy(&bytes);
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
    if let Some(index) =
        lines.clone().position(|line| !line.bytes().all(|byte| byte.is_ascii_graphic()))
    {
        return Err(format!(
            "line {} of --token-file {path:?} is not one token of printable ASCII",
            index + 1
        ));
    }
    let tokens: Vec<String> = lines.filter(|line| !line.is_empty()).map(String::from).collect();
    if tokens.is_empty() {
        return Err(format!("--token-file {path:?} holds no token"));
    }
    Ok(tokens)
}

fn start_logging(format: LogFormat) {
    let filter =
        EnvFilter::builder().with_default_directive(LevelFilter::INFO.into()).from_env_lossy();
    let log = tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(io::stderr)
        .with_target(false)
        .log_internal_errors(false);
    match format {
        LogFormat::Text => log
            .with_ansi(io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none())
            .init(),
        LogFormat::Json => log.json().flatten_event(true).init(),
    }
    // The default hook would put lines into the log that are not in its format.
    std::panic::set_hook(Box::new(|panic| tracing::error!(cause = ?panic.to_string(), "panic")));
}

fn serve(mut server: Server, args: &ServeArgs) -> Result<(), String> {
    // These threads only move bytes, so half the cores keep up with all the workers.
    let io_threads =
        std::thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(2));
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(io_threads).enable_all().build();
    runtime.map_err(|cause| format!("cannot start: {cause}"))?.block_on(async {
        let mut signals =
            Signals::new().map_err(|cause| format!("cannot watch for signals: {cause}"))?;
        let listener = bind(&args.listen, "--listen").await?;
        if let Some(address) = &args.metrics_listen {
            server = server.with_metrics(bind(address, "--metrics-listen").await?);
        }
        let shutdown = async move {
            signals.next().await;
            tokio::spawn(async move {
                let number = signals.next().await;
                tracing::warn!("a second signal; exiting at once");
                std::process::exit(128 + number);
            });
        };
        server.serve(listener, shutdown).await;
        Ok(())
    })
}

async fn bind(address: &str, flag: &str) -> Result<TcpListener, String> {
    TcpListener::bind(address)
        .await
        .map_err(|cause| format!("cannot use {flag} {address:?}: {cause}"))
}

/// SIGINT and SIGTERM.
#[cfg(unix)]
struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Signals {
    fn new() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    /// Waits for a signal, and returns its number.
    async fn next(&mut self) -> i32 {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => 2,
            _ = terminate.recv() => 15,
        }
    }
}

/// Ctrl-C.
#[cfg(not(unix))]
struct Signals(tokio::signal::windows::CtrlC);

#[cfg(not(unix))]
impl Signals {
    fn new() -> io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn next(&mut self) -> i32 {
        self.0.recv().await;
        2
    }
}
