//! Walks the fields of an encoded protobuf message without copying them.

use bytes::BufMut;
use prost::encoding::{WireType, decode_key, decode_varint, encode_key, encode_varint, key_len};

use super::failure::Malformed;

/// prost's own limit.
const DEEPEST_GROUP: i32 = 100;

#[derive(Clone, Copy, Debug)]
pub(crate) enum FieldValue<'a> {
    Varint(u64),
    Fixed64([u8; 8]),
    Bytes(&'a [u8]),
    /// Nothing that is read by hand: 32 bits, the start or end of a group, or a field within one.
    Other,
}

/// The fields of a message that have not been read yet.
pub(crate) struct Fields<'a> {
    pub rest: &'a [u8],
    open_groups: i32,
}

impl<'a> Fields<'a> {
    pub fn new(message: &'a [u8]) -> Self {
        Self { rest: message, open_groups: 0 }
    }

    /// The next field's number and value. A group comes a field at a time, so no call is slow.
    #[inline]
    pub fn next(&mut self) -> Result<Option<(u32, FieldValue<'a>)>, Malformed> {
        if self.rest.is_empty() {
            return Ok(None);
        }
        let (number, wire_type) = decode_key(&mut self.rest)?;
        let value = match wire_type {
            WireType::Varint => FieldValue::Varint(decode_varint(&mut self.rest)?),
            WireType::SixtyFourBit => FieldValue::Fixed64(self.take(8)?.as_chunks().0[0]),
            WireType::ThirtyTwoBit => self.take(4).map(|_| FieldValue::Other)?,
            WireType::LengthDelimited => {
                let len = decode_varint(&mut self.rest)?;
                FieldValue::Bytes(self.take(len)?)
            }
            WireType::StartGroup | WireType::EndGroup => {
                self.open_groups += if wire_type == WireType::StartGroup { 1 } else { -1 };
                FieldValue::Other
            }
        };
        match self.open_groups {
            0 => Ok(Some((number, value))),
            1..=DEEPEST_GROUP => Ok(Some((number, FieldValue::Other))),
            ..0 => Err(Malformed::Protobuf("a group ends that never began")),
            _ => Err(Malformed::Protobuf("it nests groups too deeply")),
        }
    }

    #[inline]
    fn take(&mut self, len: u64) -> Result<&'a [u8], Malformed> {
        let taken = usize::try_from(len).ok().and_then(|len| self.rest.split_off(..len));
        taken.ok_or(Malformed::Protobuf("a field runs past the end of its message"))
    }
}

/// The size of the field `number` when it holds `len` bytes.
#[inline]
pub(crate) fn field_len(number: u32, len: usize) -> usize {
    key_len(number) + prost::length_delimiter_len(len) + len
}

/// Writes what comes before the `len` bytes of the field `number`.
#[inline]
pub(crate) fn begin_field(number: u32, len: usize, output: &mut impl BufMut) {
    encode_key(number, WireType::LengthDelimited, output);
    encode_varint(len as u64, output);
}
