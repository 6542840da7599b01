//! Reads what a request's headers say about its call.

use std::time::Duration;

use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderName};

use crate::server::config::LONGEST_TIME;
use crate::server::printable::printable;
use crate::wire::CallError;

// A name given as text would be parsed at every lookup.
pub(super) static ACCEPT_ENCODING: HeaderName = HeaderName::from_static("grpc-accept-encoding");
pub(super) static ENCODING: HeaderName = HeaderName::from_static("grpc-encoding");
static TIMEOUT: HeaderName = HeaderName::from_static("grpc-timeout");
static PRIORITY: HeaderName = HeaderName::from_static("gridpath-priority");
static TRACEPARENT: HeaderName = HeaderName::from_static("traceparent");
static REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

fn value<'a>(headers: &'a HeaderMap, name: &HeaderName) -> Option<&'a [u8]> {
    headers.get(name).map(|value| value.as_bytes())
}

pub(super) fn is_grpc(head: &http::request::Parts) -> bool {
    let content_type = value(&head.headers, &CONTENT_TYPE);
    let suffix = content_type.and_then(|value| value.strip_prefix(b"application/grpc"));
    head.method == http::Method::POST
        && suffix.is_some_and(|suffix| matches!(suffix, b"" | b"+proto" | [b';', ..]))
}

pub(super) fn timeout(headers: &HeaderMap) -> Result<Option<Duration>, CallError> {
    let parse = |value: &[u8]| {
        let (unit, digits) = value.split_last()?;
        let count: u32 = str::from_utf8(digits).ok()?.parse().ok()?;
        let unit = match unit {
            b'H' => Duration::from_secs(3600),
            b'M' => Duration::from_secs(60),
            b'S' => Duration::from_secs(1),
            b'm' => Duration::from_millis(1),
            b'u' => Duration::from_micros(1),
            b'n' => Duration::from_nanos(1),
            _ => return None,
        };
        Some((unit * count).min(LONGEST_TIME))
    };
    let invalid =
        CallError::Framing("grpc-timeout is not a number followed by one of H, M, S, m, u and n");
    value(headers, &TIMEOUT).map(|value| parse(value).ok_or(invalid)).transpose()
}

/// Whether the request's messages may be compressed.
pub(super) fn sends_gzip(headers: &HeaderMap) -> Result<bool, CallError> {
    match value(headers, &ENCODING) {
        None | Some(b"identity") => Ok(false),
        Some(b"gzip") => Ok(true),
        Some(_) => Err(CallError::UnknownEncoding),
    }
}

pub(super) fn accepts_gzip(headers: &HeaderMap) -> bool {
    let lists = headers.get_all(&ACCEPT_ENCODING).iter().filter_map(|list| list.to_str().ok());
    lists.flat_map(|names| names.split(',')).any(|name| name.trim() == "gzip")
}

pub(super) fn is_bulk(headers: &HeaderMap) -> Result<bool, CallError> {
    match value(headers, &PRIORITY) {
        None => Ok(false),
        Some(priority) if priority.eq_ignore_ascii_case(b"bulk") => Ok(true),
        Some(_) => Err(CallError::UnknownPriority),
    }
}

/// The trace of a W3C `traceparent`, if that is well formed.
pub(super) fn trace_id(headers: &HeaderMap) -> Option<String> {
    let mut parts = headers.get(&TRACEPARENT)?.to_str().ok()?.split('-');
    let mut hex = |len| {
        let is_digit = |digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f');
        parts.next().filter(|part| part.len() == len && part.bytes().all(is_digit))
    };
    let version = hex(2)?;
    let trace = hex(32)?;
    let parent = hex(16)?;
    let _flags = hex(2)?;
    let is_zero = |id: &str| id.bytes().all(|digit| digit == b'0');
    let has_stray_part = version == "00" && parts.next().is_some();
    let is_valid = version != "ff" && !is_zero(trace) && !is_zero(parent) && !has_stray_part;
    is_valid.then(|| trace.to_owned())
}

pub(super) fn request_id(headers: &HeaderMap) -> Option<String> {
    value(headers, &REQUEST_ID).map(printable)
}
