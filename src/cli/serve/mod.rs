//! `gridpath serve`: the server as a process.

mod args;
mod log;
mod signals;
#[cfg(unix)]
mod unix_socket;

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Arc;

pub(super) use args::ServeArgs;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use self::signals::{Signal, Signals};
use super::failure::USAGE;
use crate::hints::limit_heaps;
use crate::server::{MOST_CONNECTIONS, Reloader, Server};

/// The descriptors that are not connections: listeners, scrapes, the runtime's own, and files.
const OTHER_DESCRIPTORS: u64 = 64;

pub(super) fn run(args: ServeArgs) -> ExitCode {
    let (log, dropped_lines) = log::start(args.log_format);
    let server = args.config().and_then(|config| {
        let workers = config.workers;
        limit_heaps(workers.saturating_add(1));
        Server::new(config).map(|server| (server, workers)).map_err(|error| error.to_string())
    });
    let outcome = server.map_err(|cause| (cause, USAGE)).and_then(|(server, workers)| {
        server.count_dropped_log_lines(move || dropped_lines.dropped_lines() as u64);
        serve(server, workers, Arc::new(args)).map_err(|cause| (cause, 1))
    });
    log::finish(log);
    ExitCode::from(outcome.unwrap_or_else(|(cause, status)| {
        let _ = io::stderr().write_all(format!("gridpath: {cause}\n").as_bytes());
        status
    }))
}

/// Returns the exit status.
fn serve(server: Server, workers: usize, args: Arc<ServeArgs>) -> Result<u8, String> {
    raise_descriptor_limit();
    // These threads only move bytes, so one keeps up with two workers.
    let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get());
    let io_threads = workers.min(cores).div_ceil(2);
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(io_threads).enable_all().build();
    let runtime = runtime.map_err(|cause| format!("cannot start: {cause}"))?;
    let status = runtime.block_on(async {
        let signals =
            Signals::new().map_err(|cause| format!("cannot watch for signals: {cause}"))?;
        let (shutdown, reloader) = (CancellationToken::new(), server.reloader());
        tokio::select! {
            served = listen(server, &args, shutdown.cancelled()) => served.map(|()| 0),
            number = handle_signals(signals, &shutdown, &args, &reloader) => Ok(128 + number),
        }
    });
    // A reload may hang on its file.
    runtime.shutdown_background();
    status
}

async fn listen(
    mut server: Server,
    args: &ServeArgs,
    shutdown: impl Future<Output = ()>,
) -> Result<(), String> {
    let unusable = |flag, address, cause| format!("cannot use {flag} {address:?}: {cause}");
    if let Some(address) = &args.metrics_listen {
        let listener = TcpListener::bind(address).await;
        server = server
            .with_metrics(listener.map_err(|cause| unusable("--metrics-listen", address, cause))?);
    }
    let unusable = |cause| unusable("--listen", &args.listen, cause);
    match args.listen.strip_prefix("unix:") {
        None => {
            server.serve(TcpListener::bind(&args.listen).await.map_err(unusable)?, shutdown).await
        }
        #[cfg(unix)]
        Some(path) => {
            let (listener, _file) = unix_socket::bind(path.as_ref()).await.map_err(unusable)?;
            server.serve_unix(listener, shutdown).await;
        }
        #[cfg(not(unix))]
        Some(_) => return Err(unusable(io::ErrorKind::Unsupported.into())),
    }
    Ok(())
}

/// Returns the number of a second signal to stop, which ends the drain.
async fn handle_signals(
    mut signals: Signals,
    shutdown: &CancellationToken,
    args: &Arc<ServeArgs>,
    reloader: &Reloader,
) -> u8 {
    // One reload at a time, so that an older reading never replaces a newer one.
    let reloading = Arc::new(parking_lot::Mutex::new(()));
    loop {
        match signals.next().await {
            Signal::Reload => {
                let (args, reloader, reloading) =
                    (args.clone(), reloader.clone(), reloading.clone());
                tokio::task::spawn_blocking(move || {
                    let _guard = reloading.lock();
                    reload(&args, &reloader);
                });
            }
            Signal::Stop(_) if !shutdown.is_cancelled() => shutdown.cancel(),
            Signal::Stop(number) => {
                tracing::warn!("a second signal; exiting at once");
                return number;
            }
        }
    }
}

fn reload(args: &ServeArgs, reloader: &Reloader) {
    let tokens = args.read_tokens().transpose().map(|tokens| {
        reloader.set_tokens(&tokens?).map_err(|error| format!("in --token-file, {error}"))
    });
    let tls = args.read_tls().transpose();
    let tls = tls.map(|tls| reloader.set_tls(&tls?).map_err(|error| error.to_string()));
    if tokens.is_none() && tls.is_none() {
        tracing::info!("there are no token or TLS files to reload");
    }
    for (files, outcome) in [("tokens", tokens), ("tls", tls)] {
        match outcome {
            Some(Ok(())) => tracing::info!(files, "reloaded"),
            Some(Err(cause)) => {
                tracing::error!(files, cause, "cannot reload; keeping the old setting")
            }
            None => {}
        }
    }
}

fn raise_descriptor_limit() {
    let needed = MOST_CONNECTIONS as u64 + OTHER_DESCRIPTORS;
    match rlimit::increase_nofile_limit(u64::MAX) {
        Ok(limit) if limit >= needed => {}
        Ok(limit) => tracing::warn!(
            limit,
            needed,
            "the hard limit on open files is too low for {MOST_CONNECTIONS} connections; raise it with `ulimit -Hn` or LimitNOFILE"
        ),
        Err(error) => tracing::warn!(%error, "cannot raise the limit on open files"),
    }
}
