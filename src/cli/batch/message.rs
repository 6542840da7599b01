//! Reads a message in proto3 JSON, or says which field is wrong and what it takes.
//!
//! It goes by the proto file's descriptors, so a new field needs no code here. The generated serde
//! readers refuse valid JSON, such as `null` or `1.0` for an integer, and are slow on long lists.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use prost::Message;
use prost::encoding::{self, WireType, bytes};
use prost_types::field_descriptor_proto::{Label, Type};
use prost_types::{DescriptorProto, FieldDescriptorProto, FileDescriptorProto, FileDescriptorSet};
use serde_json::value::RawValue;

use crate::cli::input::MAX_ID_BYTES;
use crate::formats::number::{self, Value};
use crate::proto::DESCRIPTORS;

const MAX_SHOWN_BYTES: usize = 40;

/// The proto file comes after its imports.
static PROTO: LazyLock<FileDescriptorProto> = LazyLock::new(|| {
    let files = FileDescriptorSet::decode(DESCRIPTORS).ok().and_then(|mut set| set.file.pop());
    files.expect("it was compiled with the crate")
});

pub(super) struct Fault<'a> {
    /// The part of the text that begins where the fault is.
    at: &'a [u8],
    pub cause: String,
}

impl Fault<'_> {
    /// The cause with its place, given that `json` starts on `first_line`.
    pub fn describe(&self, json: &[u8], first_line: usize) -> String {
        let before = &json[..self.at.as_ptr().addr() - json.as_ptr().addr()];
        let line = first_line + memchr::memchr_iter(b'\n', before).count();
        let column = before.iter().rev().take_while(|&&byte| byte != b'\n').count() + 1;
        format!("line {line}, column {column}: {}", self.cause)
    }
}

/// `name` is that of `M` in the proto file.
pub(super) fn read<'a, M: Message + Default>(name: &str, json: &'a [u8]) -> Result<M, Fault<'a>> {
    let mut encoded = Vec::new();
    let mut rest = json.trim_ascii_start();
    let read = encode_message(descriptor(name), "", &mut rest, &mut encoded);
    if read.is_err() || !rest.is_empty() {
        check_syntax(json.trim_ascii_end())?;
    }
    read?;
    // Given `Bytes`, packed cells stay where they are.
    M::decode(prost::bytes::Bytes::from(encoded))
        .map_err(|error| Fault { at: json, cause: error.to_string() })
}

pub(super) fn has_field(message: &str, key: &[u8]) -> bool {
    str::from_utf8(key).is_ok_and(|key| find_field(descriptor(message), key).is_some())
}

/// The id of a job, if it stands before any break in the JSON.
pub(super) fn id(json: &[u8]) -> Option<String> {
    let mut rest = json.trim_ascii_start();
    while take(&mut rest, b'{') || take(&mut rest, b',') {
        let key = take_key(&mut rest)?;
        let value = take_value(&mut rest)?;
        if key == "id" {
            return serde_json::from_str(value)
                .ok()
                .filter(|id: &String| (1..=MAX_ID_BYTES).contains(&id.len()));
        }
    }
    None
}

pub(super) fn check_syntax(json: &[u8]) -> Result<(), Fault<'_>> {
    let Err(error) = serde_json::from_slice::<&RawValue>(json) else { return Ok(()) };
    let lines_before =
        json.split_inclusive(|&byte| byte == b'\n').take(error.line().saturating_sub(1));
    let offset = lines_before.map(<[u8]>::len).sum::<usize>() + error.column().saturating_sub(1);
    let at = &json[offset.min(json.len())..];
    let cause = match at {
        _ if error.is_eof() => "the JSON is cut short".into(),
        [b'N' | b'I', ..] => "JSON has no such number; a wall is \"NaN\", with its quotes".into(),
        _ => format!("this is not JSON: {}", shown(at)),
    };
    Err(Fault { at, cause })
}

fn descriptor(name: &str) -> &'static DescriptorProto {
    let name = name.rsplit('.').next();
    let found = PROTO.message_type.iter().find(|message| message.name.as_deref() == name);
    found.expect("the proto file has it")
}

fn find_field<'a>(message: &'a DescriptorProto, key: &str) -> Option<&'a FieldDescriptorProto> {
    message.field.iter().find(|field| field.json_name() == key || field.name() == key)
}

/// Passes `byte` and the blanks after it, if it is next.
fn take(rest: &mut &[u8], byte: u8) -> bool {
    rest.strip_prefix(&[byte]).map(|after| *rest = after.trim_ascii_start()).is_some()
}

/// Passes a value of any kind and the blanks after it, and returns its text.
fn take_value<'a>(rest: &mut &'a [u8]) -> Option<&'a str> {
    let value: &RawValue = serde_json::Deserializer::from_slice(rest).into_iter().next()?.ok()?;
    *rest = rest[value.get().len()..].trim_ascii_start();
    Some(value.get())
}

fn take_key(rest: &mut &[u8]) -> Option<String> {
    serde_json::from_str(take_value(rest)?).ok().filter(|_| take(rest, b':'))
}

/// Appends the message that `rest` starts with as protobuf. `path` names it within its job, and
/// ends in a point unless it is empty.
fn encode_message<'a>(
    message: &DescriptorProto,
    path: &str,
    rest: &mut &'a [u8],
    encoded: &mut Vec<u8>,
) -> Result<(), Fault<'a>> {
    let start = *rest;
    let malformed = || Fault {
        at: start,
        cause: format!("expected a {} in braces, but found {}", message.name(), shown(start)),
    };
    let mut given: Vec<&FieldDescriptorProto> = Vec::new();
    let mut opening = b'{';
    while opening == b'{' || !take(rest, b'}') {
        if !take(rest, opening) {
            return Err(malformed());
        } else if opening == b'{' && take(rest, b'}') {
            break;
        }
        opening = b',';
        let key = take_key(rest).ok_or_else(malformed)?;
        let at = *rest;
        let field = find_field(message, &key).ok_or_else(|| {
            let names =
                Vec::from_iter(message.field.iter().map(|field| field.json_name())).join(", ");
            let key = shown(key.as_bytes());
            Fault {
                at,
                cause: format!("unknown field `{path}{key}`; a {} has [{names}]", message.name()),
            }
        })?;
        if let Some(after) = rest.strip_prefix(b"null") {
            *rest = after.trim_ascii_start();
            continue;
        }
        let excludes = |other: &&&FieldDescriptorProto| {
            other.number == field.number
                || (other.oneof_index.is_some() && other.oneof_index == field.oneof_index)
        };
        if let Some(other) = given.iter().find(excludes) {
            let cause =
                format!("{path}{key} follows {}, but only one may be given", other.json_name());
            return Err(Fault { at, cause });
        }
        given.push(field);
        match field.label() {
            Label::Repeated => encode_list(field, path, rest, encoded)?,
            _ => encode_value(field, &|| format!("{path}{}", field.json_name()), rest, encoded)?,
        }
    }
    Ok(())
}

fn encode_list<'a>(
    field: &FieldDescriptorProto,
    path: &str,
    rest: &mut &'a [u8],
    encoded: &mut Vec<u8>,
) -> Result<(), Fault<'a>> {
    let at = *rest;
    let name = field.json_name();
    let malformed = || Fault {
        at,
        cause: format!(
            "{path}{name} is {}, but it takes a list",
            shown(take_value(&mut { at }).unwrap_or_default().as_bytes())
        ),
    };
    if !take(rest, b'[') {
        return Err(malformed());
    }
    let mut index = 0;
    while !take(rest, b']') {
        if index > 0 && !take(rest, b',') {
            return Err(malformed());
        }
        if field.r#type() == Type::Sint32 {
            index += delimited(field, encoded, |encoded| encode_plain_integers(rest, encoded));
        }
        encode_value(field, &|| format!("{path}{name}[{index}]"), rest, encoded)?;
        index += 1;
    }
    Ok(())
}

/// Packs the integers that stand right before a comma, as nearly all cells do, and counts them.
fn encode_plain_integers(rest: &mut &[u8], encoded: &mut Vec<u8>) -> usize {
    let mut count = 0;
    while let Some((whole, len)) = number::leading_integer(rest)
        && let (Ok(whole), Some(b',')) = (i32::try_from(whole), rest.get(len))
    {
        encoding::encode_varint(u64::from(((whole << 1) ^ (whole >> 31)).cast_unsigned()), encoded);
        *rest = rest[len + 1..].trim_ascii_start();
        count += 1;
    }
    count
}

/// Appends `field`, with what `write` appends for its content.
fn delimited<T>(
    field: &FieldDescriptorProto,
    encoded: &mut Vec<u8>,
    write: impl FnOnce(&mut Vec<u8>) -> T,
) -> T {
    encoding::encode_key(field.number() as u32, WireType::LengthDelimited, encoded);
    let start = encoded.len();
    let output = write(encoded);
    let len = encoded.len() - start;
    encoding::encode_varint(len as u64, encoded);
    let length_bytes = encoding::encoded_len_varint(len as u64);
    encoded[start..].rotate_right(length_bytes);
    output
}

fn encode_value<'a>(
    field: &FieldDescriptorProto,
    name: &dyn Fn() -> String,
    rest: &mut &'a [u8],
    encoded: &mut Vec<u8>,
) -> Result<(), Fault<'a>> {
    let at = *rest;
    if field.r#type() == Type::Message && !is_duration(field) && at.starts_with(b"{") {
        let message = descriptor(field.type_name());
        return delimited(field, encoded, |encoded| {
            encode_message(message, &(name() + "."), rest, encoded)
        });
    }
    let json = take_value(rest).unwrap_or_default();
    encode_scalar(field, json, encoded).ok_or_else(|| {
        let cause =
            format!("{} is {}, but it takes {}", name(), shown(json.as_bytes()), takes(field));
        Fault { at, cause }
    })
}

/// `None` if `json` is not of the field's type.
fn encode_scalar(field: &FieldDescriptorProto, json: &str, encoded: &mut Vec<u8>) -> Option<()> {
    let tag = field.number() as u32;
    let text = || serde_json::from_str::<String>(json).ok();
    // A number may be quoted, and a whole one may be written as `1.0` or `1e2`.
    let number = json.trim_matches('"');
    let whole = || match number::parse(number.as_bytes()) {
        Ok(Value::Whole(whole)) => Some(whole),
        _ => None,
    };
    match field.r#type() {
        Type::Sint32 => encoding::sint32::encode(tag, &whole()?.try_into().ok()?, encoded),
        Type::Uint32 => encoding::uint32::encode(tag, &whole()?.try_into().ok()?, encoded),
        Type::Double => {
            let real: f64 = fast_float2::parse(number).ok()?;
            // Only a word stands for an infinity. `1e999` is too large.
            let is_meant = real.is_finite() || !number.contains(|c: char| c.is_ascii_digit());
            encoding::double::encode(tag, is_meant.then_some(&real)?, encoded);
        }
        Type::Bool => encoding::bool::encode(tag, &json.parse().ok()?, encoded),
        Type::String => encoding::string::encode(tag, &text()?, encoded),
        Type::Bytes => {
            let text = text()?;
            let alphabet =
                if text.contains(['-', '_']) { URL_SAFE_NO_PAD } else { STANDARD_NO_PAD };
            bytes::encode(tag, &alphabet.decode(text.trim_end_matches('=')).ok()?, encoded);
        }
        Type::Enum => {
            let is_meant =
                |&(name, value): &(&str, i32)| name == number || whole() == Some(value.into());
            encoding::int32::encode(tag, &enum_values(field).find(is_meant)?.1, encoded);
        }
        Type::Message if is_duration(field) => {
            encoding::message::encode(
                tag,
                &text()?.parse::<prost_types::Duration>().ok()?,
                encoded,
            );
        }
        _ => return None,
    }
    Some(())
}

fn is_duration(field: &FieldDescriptorProto) -> bool {
    field.type_name() == ".google.protobuf.Duration"
}

fn enum_values(field: &FieldDescriptorProto) -> impl Iterator<Item = (&str, i32)> {
    let name = field.type_name().rsplit('.').next();
    let found = PROTO.enum_type.iter().filter(move |found| found.name.as_deref() == name);
    found.flat_map(|found| &found.value).map(|value| (value.name(), value.number()))
}

fn takes(field: &FieldDescriptorProto) -> String {
    match field.r#type() {
        Type::Sint32 if field.name() == "cells" => {
            "a whole number of 32 bits; fractions go in realCells, where a wall is \"NaN\"".into()
        }
        Type::Sint32 => format!("a whole number from {} to {}", i32::MIN, i32::MAX),
        Type::Uint32 => format!("a whole number from 0 to {}", u32::MAX),
        Type::Double if field.name() == "real_cells" => "a number; a wall is \"NaN\"".into(),
        Type::Double => "a number".into(),
        Type::Bool => "true or false".into(),
        Type::String => "text in quotes".into(),
        Type::Bytes => "base64 in quotes".into(),
        Type::Enum => {
            Vec::from_iter(enum_values(field).map(|(name, _)| format!("{name:?}"))).join(" or ")
        }
        _ if is_duration(field) => "seconds, such as \"1.5s\"".into(),
        _ if field.name() == "grid" => "an object, such as {\"text\": \"[[1,2],[3,4]]\"}".into(),
        _ => "an object, such as {}".into(),
    }
}

fn shown(json: &[u8]) -> String {
    let start = String::from_utf8_lossy(&json[..json.len().min(MAX_SHOWN_BYTES)]);
    format!("{}{}", start.trim_end(), if json.len() > MAX_SHOWN_BYTES { "..." } else { "" })
}
