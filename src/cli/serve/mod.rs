//! `gridpath serve`: the server as a process.

mod args;
mod log;
mod secrets;
mod signals;
#[cfg(unix)]
mod unix_socket;

use std::process::ExitCode;
use std::sync::mpsc;
use std::thread;

pub(super) use args::ServeArgs;
use tokio::net::TcpListener;
use tokio_stream::StreamExt;
use tokio_util::sync::CancellationToken;

use super::failure::Failure;
use crate::hints::limit_heaps;
use crate::server::{Config, MOST_CONNECTIONS, Server};

/// The descriptors that are not connections: listeners, scrapes, the runtime's own, and files.
const OTHER_DESCRIPTORS: u64 = 64;

pub(super) fn run(args: &ServeArgs) -> Result<ExitCode, Failure> {
    let (log, dropped_lines) = log::start(args.log_format);
    let outcome = serve(args, move || dropped_lines.dropped_lines() as u64);
    log::finish(log);
    outcome
}

fn serve(
    args: &ServeArgs,
    dropped_log_lines: impl Fn() -> u64 + Send + Sync + 'static,
) -> Result<ExitCode, Failure> {
    let secrets = args.secret_files.read();
    let config = args.config(&secrets).map_err(Failure::Usage)?;
    // The runtime's threads only move bytes, so one keeps up with two workers.
    let io_threads = config.workers.min(Config::default().workers).div_ceil(2);
    limit_heaps(config.workers.saturating_add(1));
    let server = Server::new(config)?;
    server.count_dropped_log_lines(dropped_log_lines);
    raise_descriptor_limit();

    let (hangup, hangups) = mpsc::sync_channel(1);
    let files = args.secret_files.clone();
    let reloader = server.reloader();
    let watcher = thread::Builder::new().name("gridpath-reload".into());
    watcher.spawn(move || files.watch(secrets, &reloader, &hangups)).map_err(Failure::Start)?;

    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    let runtime =
        runtime.worker_threads(io_threads).enable_all().build().map_err(Failure::Start)?;
    let status = runtime.block_on(async {
        // If a hangup is waiting already, it will read the files as they are now.
        let mut stops = signals::catch()
            .map_err(Failure::Start)?
            .filter(|&number| (number == signals::HANGUP).then(|| hangup.try_send(())).is_none());
        let shutdown = CancellationToken::new();
        let second_stop = async {
            stops.next().await;
            shutdown.cancel();
            stops.next().await.inspect(|_| tracing::warn!("a second signal; exiting at once"))
        };
        tokio::select! {
            served = listen(server, args, shutdown.cancelled()) => served.map(|()| ExitCode::SUCCESS),
            Some(number) = second_stop => Ok((128 + number).into()),
        }
    });
    runtime.shutdown_background();
    status
}

async fn listen(
    mut server: Server,
    args: &ServeArgs,
    shutdown: impl Future<Output = ()>,
) -> Result<(), Failure> {
    if let Some(address) = &args.metrics_listen {
        let unusable = |cause| Failure::Address("--metrics-listen", address.clone(), cause);
        server = server.with_metrics(TcpListener::bind(address).await.map_err(unusable)?);
    }
    let unusable = |cause| Failure::Address("--listen", args.listen.clone(), cause);
    match args.listen.strip_prefix("unix:") {
        None => {
            let listener = TcpListener::bind(&args.listen).await.map_err(unusable)?;
            Ok(server.serve(listener, shutdown).await?)
        }
        #[cfg(unix)]
        Some(path) => {
            let (listener, _file) = unix_socket::bind(path.as_ref()).await.map_err(unusable)?;
            server.serve_unix(listener, shutdown).await;
            Ok(())
        }
        #[cfg(not(unix))]
        Some(_) => Err(unusable(std::io::ErrorKind::Unsupported.into())),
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
