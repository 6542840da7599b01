//! Listeners and connections, for a server that has its own.

pub(super) mod connection;
pub(super) mod listener;
pub(super) mod scrape;
