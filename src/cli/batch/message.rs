//! Reads a message in proto3 JSON, or says which field is wrong and what it takes.
//!
//! It goes by the proto file's descriptors, so a new field needs no code here. The generated serde
//! readers refuse valid JSON, such as `null` or `1.0` for an integer, and are slow on long lists.

use std::borrow::Cow;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use prost::Message;
use prost::encoding::{self, WireType, bytes};
use prost_types::field_descriptor_proto::{Label, Type};
use prost_types::{DescriptorProto, FieldDescriptorProto, FileDescriptorProto, FileDescriptorSet};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::cli::input::MAX_ID_BYTES;
use crate::formats::number::{self, Value};
use crate::proto::DESCRIPTORS;

const MAX_SHOWN_BYTES: usize = 40;
/// How the full names of the proto file's own types begin.
const PACKAGE: &str = ".gridpath.v1.";
/// Room for a small job, so that its buffer never has to grow.
const FIRST_CAPACITY: usize = 128;

/// Spells a field's place in its job. Only a fault needs that.
type FieldPath<'a> = &'a dyn Fn(&str) -> String;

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

impl<'a> Fault<'a> {
    fn wrong_type(at: &'a [u8], field: &str, takes: &str) -> Self {
        let value = shown(take_value(&mut { at }).unwrap_or_default().as_bytes());
        Self { at, cause: format!("{field} is {value}, but it takes {takes}") }
    }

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
    let mut encoded = Vec::with_capacity(FIRST_CAPACITY);
    let mut rest = json.trim_ascii_start();
    let read = encode_message(descriptor(name), &str::to_owned, &mut rest, &mut encoded);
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
        if take_key(&mut rest)? == "id" {
            return take_json(&mut rest)
                .filter(|id: &String| (1..=MAX_ID_BYTES).contains(&id.len()));
        }
        take_value(&mut rest)?;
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
    let name = name.strip_prefix(PACKAGE).unwrap_or(name);
    PROTO.message_type.iter().find(|message| message.name() == name).expect("the proto file has it")
}

fn find_field<'a>(message: &'a DescriptorProto, key: &str) -> Option<&'a FieldDescriptorProto> {
    message.field.iter().find(|field| field.json_name() == key || field.name() == key)
}

/// Passes `byte` and the blanks after it, if it is next.
fn take(rest: &mut &[u8], byte: u8) -> bool {
    rest.strip_prefix(&[byte]).map(|after| *rest = after.trim_ascii_start()).is_some()
}

/// Passes a value and the blanks after it, if it is a `T`.
fn take_json<'a, T: Deserialize<'a>>(rest: &mut &'a [u8]) -> Option<T> {
    let mut values = serde_json::Deserializer::from_slice(rest).into_iter();
    let value = values.next()?.ok()?;
    *rest = rest[values.byte_offset()..].trim_ascii_start();
    Some(value)
}

/// A value of any kind, as it is written.
fn take_value<'a>(rest: &mut &'a [u8]) -> Option<&'a str> {
    take_json(rest).map(RawValue::get)
}

/// A string is copied only if it has escapes.
fn take_text<'a>(rest: &mut &'a [u8]) -> Option<Cow<'a, str>> {
    take_json(rest).map(Cow::Borrowed).or_else(|| take_json(rest).map(Cow::Owned))
}

fn take_key<'a>(rest: &mut &'a [u8]) -> Option<Cow<'a, str>> {
    take_text(rest).filter(|_| take(rest, b':'))
}

/// Appends the message that `rest` starts with as protobuf.
fn encode_message<'a>(
    message: &DescriptorProto,
    path: FieldPath,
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
        let Some(field) = find_field(message, &key) else {
            let names = Vec::from_iter(message.field.iter().map(|field| field.json_name()));
            let known = format!("a {} has [{}]", message.name(), names.join(", "));
            let cause = format!("unknown field `{}`; {known}", path(&shown(key.as_bytes())));
            return Err(Fault { at, cause });
        };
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
                format!("{} follows {}, but only one may be given", path(&key), other.json_name());
            return Err(Fault { at, cause });
        }
        given.push(field);
        let name = || path(field.json_name());
        match field.label() {
            Label::Repeated => encode_list(field, &name, rest, encoded)?,
            _ => encode_value(field, &name, rest, encoded)?,
        }
    }
    Ok(())
}

fn encode_list<'a>(
    field: &FieldDescriptorProto,
    name: &dyn Fn() -> String,
    rest: &mut &'a [u8],
    encoded: &mut Vec<u8>,
) -> Result<(), Fault<'a>> {
    let at = *rest;
    let malformed = || Fault::wrong_type(at, &name(), "a list");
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
        encode_value(field, &|| format!("{}[{index}]", name()), rest, encoded)?;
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
        let path = |inner: &str| format!("{}.{inner}", name());
        return delimited(field, encoded, |encoded| encode_message(message, &path, rest, encoded));
    }
    encode_scalar(field, rest, encoded).ok_or_else(|| Fault::wrong_type(at, &name(), &takes(field)))
}

/// `None` if the next value is not of the field's type.
fn encode_scalar(
    field: &FieldDescriptorProto,
    rest: &mut &[u8],
    encoded: &mut Vec<u8>,
) -> Option<()> {
    let tag = field.number() as u32;
    match field.r#type() {
        Type::Sint32 => encoding::sint32::encode(tag, &whole(take_word(rest)?)?, encoded),
        Type::Uint32 => encoding::uint32::encode(tag, &whole(take_word(rest)?)?, encoded),
        Type::Double => {
            let word = take_word(rest)?;
            let real: f64 = fast_float2::parse(word).ok()?;
            // Only a word stands for an infinity. `1e999` is too large.
            let is_meant = real.is_finite() || !word.contains(|c: char| c.is_ascii_digit());
            encoding::double::encode(tag, is_meant.then_some(&real)?, encoded);
        }
        Type::Bool => encoding::bool::encode(tag, &take_json(rest)?, encoded),
        Type::String => encoding::string::encode(tag, &take_json(rest)?, encoded),
        Type::Bytes => {
            let text = take_text(rest)?;
            let alphabet =
                if text.contains(['-', '_']) { URL_SAFE_NO_PAD } else { STANDARD_NO_PAD };
            bytes::encode(tag, &alphabet.decode(text.trim_end_matches('=')).ok()?, encoded);
        }
        Type::Enum => {
            let word = take_word(rest)?;
            let number = whole(word);
            let is_meant = |&(name, value): &(&str, i32)| name == word || number == Some(value);
            encoding::int32::encode(tag, &enum_values(field).find(is_meant)?.1, encoded);
        }
        Type::Message if is_duration(field) => {
            let duration: prost_types::Duration = take_text(rest)?.parse().ok()?;
            encoding::message::encode(tag, &duration, encoded);
        }
        _ => return None,
    }
    Some(())
}

/// A number or a name, which may be quoted.
fn take_word<'a>(rest: &mut &'a [u8]) -> Option<&'a str> {
    Some(take_value(rest)?.trim_matches('"'))
}

/// A whole number may also be written as `1.0` or `1e2`.
fn whole<T: TryFrom<i64>>(word: &str) -> Option<T> {
    match number::parse(word.as_bytes()) {
        Ok(Value::Whole(whole)) => whole.try_into().ok(),
        _ => None,
    }
}

fn is_duration(field: &FieldDescriptorProto) -> bool {
    field.type_name() == ".google.protobuf.Duration"
}

fn enum_values(field: &FieldDescriptorProto) -> impl Iterator<Item = (&str, i32)> {
    let name = field.type_name().strip_prefix(PACKAGE);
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
