//! Reads a message in proto3 JSON, and says what is wrong with one.

use std::sync::LazyLock;

use prost_reflect::{DescriptorPool, DynamicMessage};
use serde::de::{DeserializeOwned, Error as _};
use serde_json::Error;

use crate::proto::DESCRIPTORS;

static POOL: LazyLock<DescriptorPool> =
    LazyLock::new(|| DescriptorPool::decode(DESCRIPTORS).expect("it was compiled with the crate"));

/// `name` is that of `M` in the proto file.
///
/// The generated reader is several times as fast as prost-reflect, but refuses some valid JSON, such
/// as `null` for a field and `1.0` for an integer. So prost-reflect has the last word on those.
pub(super) fn parse<M>(name: &str, text: &[u8]) -> Result<M, Error>
where
    M: prost::Message + Default + DeserializeOwned,
{
    serde_json::from_slice(text).or_else(|refusal| {
        let descriptor = POOL.get_message_by_name(&format!("gridpath.v1.{name}"));
        let mut json = serde_json::Deserializer::from_slice(text);
        match DynamicMessage::deserialize(descriptor.expect("the proto file has it"), &mut json) {
            Ok(message) => json.end().and_then(|()| message.transcode_to().map_err(Error::custom)),
            // The generated reader also lists the fields that there are.
            Err(_) if refusal.to_string().starts_with("unknown field") => Err(refusal),
            Err(error) => Err(error),
        }
    })
}

/// The error with its line in the file.
pub(super) fn describe(error: &Error, first_line: usize) -> String {
    let line = first_line + error.line().saturating_sub(1);
    format!("line {line}, column {}: {}", error.column(), cause(error))
}

/// The error without its position. serde quotes input of any length, so a long cause is cut.
pub(super) fn cause(error: &Error) -> String {
    const MAX_CAUSE_BYTES: usize = 300;
    let text = error.to_string();
    let cause = text.rsplit_once(" at line ").map_or(&text[..], |(cause, _)| cause);
    let shown = &cause[..cause.floor_char_boundary(MAX_CAUSE_BYTES)];
    format!("{shown}{}", if shown == cause { "" } else { "..." })
}

/// Says how to write a wall, if that is what `text` tried where the error is.
pub(super) fn hint(error: &Error, text: &[u8]) -> &'static str {
    let line = text.split(|&byte| byte == b'\n').nth(error.line().saturating_sub(1));
    let line = line.unwrap_or_default();
    let at = error.column().saturating_sub(1).min(line.len());
    let is_delimiter = |byte: &u8| b"[],:{} \t".contains(byte);
    let start = line[..at].iter().rposition(is_delimiter).map_or(0, |index| index + 1);
    let value = line[start..].split(is_delimiter).next().unwrap_or_default().to_ascii_lowercase();
    let is_in_list = line[..start].trim_ascii_end().last() != Some(&b':');
    let value = String::from_utf8_lossy(&value);
    match value.trim_matches(['"', '-', '+']) {
        "nan" | "inf" | "infinity" | "x" | "null" | "none" if is_in_list => {
            "; a wall is \"NaN\", with its quotes, in realCells"
        }
        _ => "",
    }
}
