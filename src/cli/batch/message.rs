//! Reads a message in proto3 JSON, or says which field is wrong and what it takes.
//!
//! It goes by the proto file's descriptors, so a new field needs no code here. The generated serde
//! readers refuse valid JSON, such as `null` or `1.0` for an integer, and are slow on long lists.

use std::fmt;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use prost::Message;
use prost::encoding::{self, WireType, bytes};
use prost_types::field_descriptor_proto::{Label, Type};
use prost_types::{DescriptorProto, FieldDescriptorProto, FileDescriptorProto, FileDescriptorSet};
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::cli::input::MAX_ID_BYTES;
use crate::formats::file::{self, Value};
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
    encode_message(descriptor(name), "", json.trim_ascii(), &mut encoded)?;
    // Given `Bytes`, packed cells stay where they are.
    M::decode(prost::bytes::Bytes::from(encoded))
        .map_err(|error| Fault { at: json, cause: error.to_string() })
}

pub(super) fn has_field(message: &str, key: &[u8]) -> bool {
    str::from_utf8(key).is_ok_and(|key| find_field(descriptor(message), key).is_some())
}

/// The id of a job, if it stands before any break in the JSON.
pub(super) fn id(json: &[u8]) -> Option<String> {
    let (_, id) = entries(json).0.into_iter().find(|(key, _)| key == "id")?;
    serde_json::from_str(id).ok().filter(|id: &String| (1..=MAX_ID_BYTES).contains(&id.len()))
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

/// An object's keys and values up to any fault, and whether there was none.
fn entries(json: &[u8]) -> (Vec<(String, &str)>, bool) {
    struct Entries<'a, 'de>(&'a mut Vec<(String, &'de str)>);
    impl<'de> Visitor<'de> for Entries<'_, 'de> {
        type Value = ();

        fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            formatter.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
            while let Some((key, value)) = object.next_entry::<String, &RawValue>()? {
                self.0.push((key, value.get()));
            }
            Ok(())
        }
    }
    let mut entries = Vec::new();
    let mut parser = serde_json::Deserializer::from_slice(json);
    let is_whole =
        parser.deserialize_map(Entries(&mut entries)).and_then(|()| parser.end()).is_ok();
    (entries, is_whole)
}

/// Appends the message as protobuf. `path` names it within its job, and ends in a point unless it is empty.
fn encode_message<'a>(
    message: &DescriptorProto,
    path: &str,
    json: &'a [u8],
    encoded: &mut Vec<u8>,
) -> Result<(), Fault<'a>> {
    let (entries, true) = entries(json) else {
        check_syntax(json)?;
        return Err(Fault {
            at: json,
            cause: format!("expected a {} in braces, but found {}", message.name(), shown(json)),
        });
    };
    let mut given: Vec<&FieldDescriptorProto> = Vec::new();
    for (key, value) in entries {
        let fault = |cause| Fault { at: value.as_bytes(), cause };
        let field = find_field(message, &key).ok_or_else(|| {
            let names =
                Vec::from_iter(message.field.iter().map(|field| field.json_name())).join(", ");
            fault(format!(
                "unknown field `{path}{}`; a {} has [{names}]",
                shown(key.as_bytes()),
                message.name()
            ))
        })?;
        if value == "null" {
            continue;
        }
        let excludes = |other: &&&FieldDescriptorProto| {
            other.number == field.number
                || (other.oneof_index.is_some() && other.oneof_index == field.oneof_index)
        };
        if let Some(other) = given.iter().find(excludes) {
            return Err(fault(format!(
                "{path}{key} follows {}, but only one may be given",
                other.json_name()
            )));
        }
        given.push(field);
        encode_field(field, path, value, encoded)?;
    }
    Ok(())
}

fn encode_field<'a>(
    field: &FieldDescriptorProto,
    path: &str,
    json: &'a str,
    encoded: &mut Vec<u8>,
) -> Result<(), Fault<'a>> {
    let is_list = field.label() == Label::Repeated;
    let name = |index: Option<usize>| match index {
        Some(index) => format!("{path}{}[{index}]", field.json_name()),
        None => format!("{path}{}", field.json_name()),
    };
    let mut encode = |index, json: &'a str| {
        if field.r#type() == Type::Message && !is_duration(field) && json.starts_with('{') {
            encoding::encode_key(field.number() as u32, WireType::LengthDelimited, encoded);
            let start = encoded.len();
            encode_message(
                descriptor(field.type_name()),
                &(name(index) + "."),
                json.as_bytes(),
                encoded,
            )?;
            let mut length = Vec::new();
            encoding::encode_varint((encoded.len() - start) as u64, &mut length);
            encoded.splice(start..start, length);
        } else if encode_scalar(field, json, encoded).is_none() {
            let cause = format!(
                "{} is {}, but it takes {}",
                name(index),
                shown(json.as_bytes()),
                takes(field)
            );
            return Err(Fault { at: json.as_bytes(), cause });
        }
        Ok(())
    };
    match json.strip_prefix('[').and_then(|list| list.strip_suffix(']')) {
        _ if !is_list => encode(None, json),
        None => {
            let cause =
                format!("{} is {}, but it takes a list", name(None), shown(json.as_bytes()));
            Err(Fault { at: json.as_bytes(), cause })
        }
        Some(list) if list.trim_ascii().is_empty() => Ok(()),
        Some(_) if matches!(field.r#type(), Type::Message | Type::String) => {
            let items: Vec<&RawValue> = serde_json::from_str(json).unwrap_or_default();
            (0..).zip(items).try_for_each(|(index, item)| encode(Some(index), item.get()))
        }
        // No number has a comma in it, and anything else is a fault wherever it is cut.
        Some(list) => (0..)
            .zip(list.split(','))
            .try_for_each(|(index, item)| encode(Some(index), item.trim_ascii())),
    }
}

/// `None` if `json` is not of the field's type.
fn encode_scalar(field: &FieldDescriptorProto, json: &str, encoded: &mut Vec<u8>) -> Option<()> {
    let tag = field.number() as u32;
    let text = || serde_json::from_str::<String>(json).ok();
    // A number may be quoted, and a whole one may be written as `1.0` or `1e2`.
    let number = json.trim_matches('"');
    let whole = || match file::parse_number(number.as_bytes()) {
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
