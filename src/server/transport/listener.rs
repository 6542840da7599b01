//! A TCP or Unix listener with a limit on its open connections. Past it, callers wait in the backlog.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use socket2::SockRef;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
#[cfg(unix)]
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// Out of descriptors, `accept` fails at once, and would spin.
const PAUSE_AFTER_FAILED_ACCEPT: Duration = Duration::from_millis(100);

pub(in crate::server) trait Socket:
    AsyncRead + AsyncWrite + Unpin + Send
{
}

impl<T: AsyncRead + AsyncWrite + Unpin + Send> Socket for T {}

pub(in crate::server) struct Listener {
    bound: Bound,
    permits: Arc<Semaphore>,
}

enum Bound {
    Tcp(TcpListener),
    #[cfg(unix)]
    Unix(UnixListener),
}

pub(in crate::server) struct Accepted {
    pub socket: Box<dyn Socket>,
    /// The peer's, for the log.
    pub address: String,
    pub permit: OwnedSemaphorePermit,
}

impl Listener {
    pub fn tcp(listener: TcpListener, most_connections: usize) -> Self {
        // The usual backlog of 128 overflows in a burst, whose callers are then reset or wait a second.
        // Listening again changes only its length, and where that fails the old one still serves.
        let _ = SockRef::from(&listener).listen(most_connections as i32);
        Self { bound: Bound::Tcp(listener), permits: Arc::new(Semaphore::new(most_connections)) }
    }

    #[cfg(unix)]
    pub fn unix(listener: UnixListener, most_connections: usize) -> Self {
        Self { bound: Bound::Unix(listener), permits: Arc::new(Semaphore::new(most_connections)) }
    }

    pub fn address(&self) -> String {
        let address = match &self.bound {
            Bound::Tcp(listener) => listener.local_addr().ok().map(|address| address.to_string()),
            #[cfg(unix)]
            Bound::Unix(listener) => listener
                .local_addr()
                .ok()
                .and_then(|address| Some(format!("unix:{}", address.as_pathname()?.display()))),
        };
        address.unwrap_or_else(|| "unknown".into())
    }

    pub async fn accept(&self) -> Accepted {
        let permit = self.permits.clone().acquire_owned().await.expect("it is never closed");
        loop {
            let incoming = match &self.bound {
                Bound::Tcp(listener) => listener.accept().await.map(|(socket, _)| tcp(socket)),
                #[cfg(unix)]
                Bound::Unix(listener) => listener.accept().await.map(|(socket, _)| unix(socket)),
            };
            match incoming {
                Ok((socket, address)) => return Accepted { socket, address, permit },
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    tokio::time::sleep(PAUSE_AFTER_FAILED_ACCEPT).await;
                }
            }
        }
    }

    /// Stops listening, and returns the connections in the backlog. Their callers may have sent
    /// calls already, which closing would reset.
    pub fn close(self) -> Vec<Accepted> {
        let next = || {
            let permit = self.permits.clone().try_acquire_owned().ok()?;
            let (socket, address) = self.accept_now().ok()?;
            Some(Accepted { socket, address, permit })
        };
        std::iter::from_fn(next).collect()
    }

    /// tokio could take the backlog for empty until its next poll, so this asks the system.
    fn accept_now(&self) -> io::Result<(Box<dyn Socket>, String)> {
        let accept = |listener: SockRef| {
            listener.accept().and_then(|(socket, _)| socket.set_nonblocking(true).map(|()| socket))
        };
        match &self.bound {
            Bound::Tcp(listener) => TcpStream::from_std(accept(listener.into())?.into()).map(tcp),
            #[cfg(unix)]
            Bound::Unix(listener) => {
                UnixStream::from_std(accept(listener.into())?.into()).map(unix)
            }
        }
    }
}

fn tcp(socket: TcpStream) -> (Box<dyn Socket>, String) {
    let _ = socket.set_nodelay(true);
    let address = socket.peer_addr().map_or("unknown".into(), |address| address.to_string());
    (Box::new(socket), address)
}

#[cfg(unix)]
fn unix(socket: UnixStream) -> (Box<dyn Socket>, String) {
    (Box::new(socket), "unix".into())
}
