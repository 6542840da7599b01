//! Spreads calls over servers: each goes to the one with the fewest open, among those that work.
//!
//! tonic's balancer would go on sending its share to a replica that is down, since a channel that
//! reconnects is always ready. It also cannot tell that a replica asked to be left alone.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::time::{sleep, timeout};

use super::connection::{Connection, Credentials};
use crate::stream::{Error, ErrorKind};

/// How long a replica is left out after a call to it broke. Then it gets one call at a time.
const PAUSE_AFTER_BREAK: Duration = Duration::from_secs(1);
/// A long job is silent too, so a replica that is silent for this long is asked a question.
const QUIET: Duration = Duration::from_secs(1);
/// If it does not answer that in time, it counts as frozen.
const ANSWER_TIME: Duration = Duration::from_millis(2500);
const POLL_INTERVAL: Duration = Duration::from_millis(100);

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
    /// It has sent something since this was last cleared.
    was_heard: bool,
    is_frozen: bool,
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
            let health = replica.health.lock();
            (health.is_frozen, health.is_avoided(now), health.open_calls, health.last_picked)
        };
        let replica = self.0.iter().min_by_key(rank).expect("there is at least one");
        let mut health = replica.health.lock();
        health.open_calls += 1;
        health.last_picked = Some(now);
        Picked(replica)
    }

    /// Notices which replicas freeze and thaw, for as long as it is polled.
    pub(super) async fn watch(&self) {
        join_all(self.0.iter().map(Replica::watch)).await;
    }

    pub(super) fn frozen(&self) -> impl Iterator<Item = &str> {
        let frozen = self.0.iter().filter(|replica| replica.health.lock().is_frozen);
        frozen.map(|replica| &replica.connection.url[..])
    }

    /// Completes when `picked` has frozen, and another replica could take over its call.
    pub(super) async fn until_replaceable(&self, picked: &Picked<'_>) {
        let works = |replica: &Replica| {
            let health = replica.health.lock();
            !health.is_frozen && !health.is_avoided(Instant::now())
        };
        while !picked.0.health.lock().is_frozen || !self.0.iter().any(works) {
            sleep(POLL_INTERVAL).await;
        }
    }
}

impl Replica {
    async fn watch(&self) {
        loop {
            self.health.lock().was_heard = false;
            sleep(QUIET).await;
            let Health { was_heard, open_calls, is_frozen, .. } = *self.health.lock();
            if !is_frozen && (was_heard || open_calls == 0) {
                continue;
            }
            // Any answer will do, even a refusal. A broken connection is its calls' to report.
            let question =
                self.connection.call_without_fields::<()>("/grpc.health.v1.Health/Check");
            let has_answered = timeout(ANSWER_TIME, question).await.is_ok();
            let mut health = self.health.lock();
            health.is_frozen = !has_answered && !health.was_heard;
            if health.is_frozen && !is_frozen {
                tracing::warn!(url = self.connection.url, "no answer from a server");
            }
        }
    }
}

impl Health {
    fn is_avoided(&self, now: Instant) -> bool {
        self.avoided_until.is_some_and(|until| now < until || self.open_calls > 0)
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

    pub(super) fn note_message(&self) {
        let mut health = self.0.health.lock();
        health.was_heard = true;
        health.is_frozen = false;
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
