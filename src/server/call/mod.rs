//! One gRPC call: its messages in, through the engine, and its results and status out.

mod framing;
mod gzip;
mod headers;
mod intake;
pub(super) mod jobs;
mod method;
mod record;
mod reply;
mod request;
pub(super) mod respond;
mod results;
mod rpc;
pub(super) mod standard;
