//! Who gets in, and as which tenant: by a bearer token, by a client certificate, or by both.

mod access;
mod certificate;
mod tenant;
mod tls;
mod token;

pub(super) use access::{Access, Peer};
pub(super) use tenant::Tenant;
pub use tls::Tls;
pub(super) use tls::explain_refusal;
pub use token::Token;
