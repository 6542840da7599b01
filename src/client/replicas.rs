//! Spreads calls over servers: each goes to the one with the fewest open, among those that work.
//!
//! tonic's balancer would go on sending its share to a replica that is down, since a channel that
//! reconnects is always ready. It also cannot tell that a replica asked to be left alone.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::connection::{Connection, Credentials};
use super::error::{Error, ErrorKind};

/// How long a replica is left out after a call to it broke. Then it gets one call at a time.
const PAUSE_AFTER_BREAK: Duration = Duration::from_secs(1);

#[derive(Clone, Debug)]
pub(super) struct Replicas(Arc<[Replica]>);

#[derive(Debug)]
struct Replica {
    connection: Connection,
    health: Mutex<Health>,
}

#[derive(Debug, Default)]
struct Health {
    open_calls: usize,
    last_picked: Option<Instant>,
    /// Set from a failed call until a call succeeds.
    avoided_until: Option<Instant>,
}

/// Counts as an open call until it is dropped.
pub(super) struct Picked<'a>(&'a Replica);

impl Replicas {
    pub(super) fn new(
        urls: impl IntoIterator<Item = impl AsRef<str>>,
        credentials: &Credentials,
    ) -> Result<Self, Error> {
        let replicas = urls.into_iter().map(|url| {
            let connection = Connection::new(url.as_ref(), credentials.clone())?;
            Ok(Replica { connection, health: Mutex::default() })
        });
        match replicas.collect::<Result<Arc<[_]>, Error>>()? {
            none if none.is_empty() => Err(Error::new(ErrorKind::Config, "no server was named")),
            replicas => Ok(Self(replicas)),
        }
    }

    pub(super) fn connections(&self) -> impl Iterator<Item = &Connection> {
        self.0.iter().map(|replica| &replica.connection)
    }

    /// If all are avoided, it is still one of them.
    pub(super) fn pick(&self) -> Picked<'_> {
        let now = Instant::now();
        let rank = |replica: &&Replica| {
            let Health { open_calls, last_picked, avoided_until } = *replica.health.lock();
            (
                avoided_until.is_some_and(|until| now < until || open_calls > 0),
                open_calls,
                last_picked,
            )
        };
        let replica = self.0.iter().min_by_key(rank).expect("there is at least one");
        let mut health = replica.health.lock();
        (health.open_calls, health.last_picked) = (health.open_calls + 1, Some(now));
        Picked(replica)
    }
}

impl Picked<'_> {
    pub(super) fn connection(&self) -> &Connection {
        &self.0.connection
    }

    /// The call failed. `hint` is how long the server asked its callers to wait.
    pub(super) fn avoid(&self, hint: Option<Duration>) {
        let pause = hint.unwrap_or(PAUSE_AFTER_BREAK).min(PAUSE_AFTER_BREAK);
        self.0.health.lock().avoided_until = Some(Instant::now() + pause);
    }

    pub(super) fn trust(&self) {
        self.0.health.lock().avoided_until = None;
    }
}

impl Drop for Picked<'_> {
    fn drop(&mut self) {
        self.0.health.lock().open_calls -= 1;
    }
}
