//! Warns when the servers have gone silent, long before the client gives up on them.

use std::sync::Arc;
use std::time::Duration;

use super::feed::Invocation;
use crate::client::Client;

const INTERVAL: Duration = Duration::from_millis(100);

pub(super) async fn watch(client: Client, invocation: Arc<Invocation>) {
    let mut known = Vec::new();
    loop {
        tokio::time::sleep(INTERVAL).await;
        let frozen = client.frozen_servers();
        for server in frozen.iter().filter(|server| !known.contains(*server)) {
            invocation.console.warn(format_args!("no answer from {server}; still trying"));
        }
        known = frozen;
    }
}
