//! Warns when the servers have gone silent, long before the client gives up on them.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tokio::time::{sleep, timeout};

use super::feed::Context;
use crate::client::Client;

const INTERVAL: Duration = Duration::from_millis(1500);
const ANSWER_TIME: Duration = Duration::from_secs(2);

/// A long job is silent too, but its server still answers a question.
pub(super) async fn watch(client: Client, context: Arc<Context>) {
    let results = || context.counts.results.load(Relaxed);
    let mut has_warned = false;
    loop {
        let before = results();
        sleep(INTERVAL).await;
        let is_waiting = || results() == before && context.counts.unanswered() > 0;
        let is_silent = is_waiting()
            && !matches!(timeout(ANSWER_TIME, client.info()).await, Ok(Ok(_)))
            && is_waiting();
        if is_silent && !has_warned {
            let servers = context.args.remote.server().unwrap_or_default();
            context.console.warn(format_args!("no answer from {servers}; still trying"));
        }
        has_warned = is_silent;
    }
}
